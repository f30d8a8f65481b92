"""Finds what can be taken out of talk: long pauses, fillers and retakes."""
