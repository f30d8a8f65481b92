"""The workflow that writes the whole transcript of a recording, and keeps its corrections."""
