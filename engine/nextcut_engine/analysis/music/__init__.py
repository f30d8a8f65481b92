"""Measures a piece of music: where it sounds, its beats, bars and phrases, and its intensity.

`features` reduces the samples to a few curves as they are decoded. `beats` finds the tempo and the
beats in those, and `metre` says how strong each beat is. Both look for the `changes` in the sound.
`structure` puts the results together.
"""
