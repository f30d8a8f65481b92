"""The benchmark of speed and memory, with a module for each of its parts."""
