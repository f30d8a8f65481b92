"""Changes a transcript's words as the user wants, and keeps their times.

`phrases` finds and replaces text. On top of it, `applying` carries out corrections, `differences`
reads them off an edited transcript, and `spelling` mends near misses of names and terms.
"""
