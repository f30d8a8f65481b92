"""Next shot: all of the bin is ranked on the coarse tier, and the best are cut on the exact one."""

from nextcut_engine.jobs.next_shot.job import suggest_next

__all__ = ["suggest_next"]
