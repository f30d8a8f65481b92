"""Trains the model that matches speech with pictures."""
