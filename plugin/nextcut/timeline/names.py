"""Chooses names for the timelines and bins that nextcut adds, and lists names in notes."""

import re
from collections.abc import Collection, Sequence
from itertools import count

_COPY = re.compile(r" \(nextcut(?: \d+)?\)$")


def is_our_copy(name: str) -> bool:
    """Whether a name came from `copy_name`. A copy that the user has renamed counts as theirs."""
    return _COPY.search(name) is not None


def copy_name(name: str, taken: Collection[str]) -> str:
    """Returns the first of `name (nextcut)`, `name (nextcut 2)` and so on that is not taken."""
    names = (f"{name} (nextcut{f' {n}' if n > 1 else ''})" for n in count(1))
    return next(name for name in names if name not in taken)


def unused_name(name: str, taken: Collection[str]) -> str:
    """Returns the first of `name`, `name 2`, `name 3` and so on that is not taken.

    Case is ignored, as it is in the names of files and folders on Windows and macOS.
    """
    names = (f"{name} {n}" if n > 1 else name for n in count(1))
    folded = {other.casefold() for other in taken}
    return next(name for name in names if name.casefold() not in folded)


def format_names(names: Sequence[str]) -> str:
    """Lists names in a note for the user: the first eight, and how many more there are."""
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "")
