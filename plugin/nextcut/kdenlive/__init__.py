"""Kdenlive: its project files, and its clip jobs."""
