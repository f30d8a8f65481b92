"""Editors' files, to and from OpenTimelineIO."""
