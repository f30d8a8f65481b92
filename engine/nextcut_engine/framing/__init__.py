"""Chooses how each shot of a recording is fitted into a frame of another shape.

`pipeline.py` is the place to start. Boxes are arrays of left, top, right and bottom, in pixels of
the recording's frame, until `panes.py` turns them into the fractions of the result.
"""
