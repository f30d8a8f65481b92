"""Measures a piece of music: where it sounds, its beats, bars and phrases, and its intensity.

`features` reduces the samples to a few curves as they are decoded. `beats` finds the tempo and the
beats in those, `metre` says how strong each beat is, and `structure` puts the results together.
"""
