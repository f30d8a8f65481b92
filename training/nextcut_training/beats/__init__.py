"""Trains the beat network.

`grooves` composes MIDI songs in many styles. `arranging` varies those and others, and `synthesis`
plays them. `grid` labels real recordings that were made to a click. `examples` gathers both kinds,
`augment` changes their sound, and `fit` trains on them.
"""
