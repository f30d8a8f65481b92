"""The launcher that opens the home page from the system's list of applications."""
