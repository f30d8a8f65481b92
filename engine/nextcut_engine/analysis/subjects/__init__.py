"""Finds what a crop must keep: faces and their lips, text, and the panels of a composed picture.

`chunks.py` runs the other modules in one pass over the frames.
"""
