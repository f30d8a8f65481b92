"""Stories: found on the coarse tier, with each edge then settled on the sound and the frames."""

from nextcut_engine.jobs.stories.job import find_stories

__all__ = ["find_stories"]
