"""Keeps one large model in memory at a time, since any two would exceed the engine's 2.5 GB."""

from collections.abc import Callable

from nextcut_engine.runtime.task import Task

# For each large model, the function that frees it if it is idle, and the task that used it last.
_users: dict[Callable[[], None], Task] = {}


def make_room_for(free: Callable[[], None], task: Task) -> None:
    """Frees the other large models, as a task is about to use the one that `free` frees.

    A model that another running job has used stays. Else two jobs would reload theirs at each step.
    """
    for free_other, user in _users.copy().items():
        if free_other != free and (user.is_of_same_job(task) or user.has_ended):
            free_other()
    _users[free] = task
