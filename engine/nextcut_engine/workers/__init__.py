"""Processes for the work that can crash, hang or not be interrupted."""
