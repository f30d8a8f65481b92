"""Gives stories their titles.

`titler` has the title model write some for each English story, from its `excerpts`, and chooses
among those that pass the `checks`. Every other story gets `keyphrases`.
"""
