"""The `Step` type: one call to the engine that an edit by hand is waiting for."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from nextcut.client.engine import Engine


@dataclass(frozen=True)
class Step:
    """A question for the engine. Steps with the same key ask the same."""

    key: Hashable
    # What the user is told meanwhile.
    stage: str
    # Asks, and returns a quick function that takes the answer in. Only that one needs a lock.
    ask: Callable[[Engine], Callable[[], None]]
