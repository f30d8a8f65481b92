"""Trains and scores TruNet's networks for shorts."""
