"""The home page: new and recent projects, their queue of jobs, and the settings."""
