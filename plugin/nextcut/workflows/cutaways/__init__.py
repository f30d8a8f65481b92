"""Covers a talk with B-roll, and writes the result."""
