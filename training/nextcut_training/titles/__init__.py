"""Trains what gives stories their titles."""
