"""Data sets, training and evaluation. They run in a process of their own."""
