"""Measurements on real footage. Run one with `uv run python -m benchmarks.NAME FOLDER`."""
