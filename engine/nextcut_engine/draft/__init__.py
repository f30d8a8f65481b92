"""Cuts the footage in a bin into a whole film."""
