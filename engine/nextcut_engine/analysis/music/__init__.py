"""Measures a piece of music: where it sounds, its beats, bars and phrases, and its intensity.

`features` reduces the samples to a few curves as they are decoded, and `changes` compares them over
time. From those, the beat network gives `activations`. `beats` finds the tempo and the beats in
them, helped by `click` where the tempo is constant, and `metre` says how strong each beat is. Where
there is no pulse, `onsets` finds the notes. `structure` puts the results together.
"""
