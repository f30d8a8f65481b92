"""Jobs that go through many files, where a bad one is listed and the rest go on."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from nextcut_engine.analysis.library import Library
from nextcut_engine.task import Task
from nextcut_proto.errors import FileError
from nextcut_proto.values import FilesRequest, FilesResult, MediaInfo, Skipped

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


def probe_files(library: Library, request: FilesRequest, task: Task) -> FilesResult:
    files, skipped = each_file(request.paths, lambda p, part: library.probe(p, part).info, task)
    return FilesResult(tuple(files), tuple(skipped))


def index_files(library: Library, request: FilesRequest, task: Task) -> FilesResult:
    def index(path: Path, part: Task) -> MediaInfo:
        media = library.open(path, part)
        if media.info.picture:
            library.looks(media, part.part(0, 2))
        library.soundscape(media, part.part(1, 2))
        return media.info

    files, skipped = each_file(request.paths, index, task)
    return FilesResult(tuple(files), tuple(skipped))
