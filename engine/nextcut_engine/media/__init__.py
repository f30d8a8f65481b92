"""Reading media files with PyAV, on one clock that starts at the first picture."""
