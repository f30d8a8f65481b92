"""Covers a talk with footage that shows what is said. `pipeline.py` runs the steps."""
