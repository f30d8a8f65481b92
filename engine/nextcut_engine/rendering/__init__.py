"""Turns a stretch of a recording into an MP4 file."""
