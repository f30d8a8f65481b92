"""TruNet: streams become rows, rows become proposals, and proposals become stories."""
