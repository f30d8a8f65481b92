"""Cuts a bin into a first draft, and writes the result."""
