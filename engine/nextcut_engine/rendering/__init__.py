"""Renders the kept ranges of a recording to an MP4 file, optionally reframed and with captions.

`pipeline` is the entry point. Sizes are (width, height) in pixels, images are RGB arrays of shape
(height, width, 3), and a position is a time in seconds on the recording's clock.
"""
