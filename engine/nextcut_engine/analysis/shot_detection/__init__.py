"""Detects cuts, jump cuts, dissolves, fades, wipes and slides, to the exact frame."""
