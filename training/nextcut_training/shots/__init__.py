"""Trains the shot detector on edits that are made up from real footage."""
