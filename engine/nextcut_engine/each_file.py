"""Goes through many files, where a bad one is listed and the rest go on."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from nextcut_engine.task import Task
from nextcut_proto.errors import FileError
from nextcut_proto.values import Skipped

Result = TypeVar("Result")


def each_file(
    paths: Sequence[Path], work: Callable[[Path, Task], Result], task: Task
) -> tuple[list[Result], list[Skipped]]:
    results, skipped = [], []
    for index, path in enumerate(paths):
        try:
            results.append(work(path, task.part(index, len(paths))))
        except FileError as error:
            skipped.append(error.as_skipped(path))
    return results, skipped
