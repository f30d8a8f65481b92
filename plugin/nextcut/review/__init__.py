"""The review page: its choices, its two jobs and its server."""
