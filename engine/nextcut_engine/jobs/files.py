"""Probing and indexing many files."""

from pathlib import Path

from nextcut_engine.analysis.library import Library
from nextcut_engine.each_file import each_file
from nextcut_engine.recording.mix import Mix
from nextcut_engine.task import Task
from nextcut_proto.values import FilesRequest, FilesResult, MediaInfo


def probe_files(library: Library, request: FilesRequest, task: Task) -> FilesResult:
    files, skipped = each_file(request.paths, lambda p, part: library.probe(p, part).info, task)
    return FilesResult(tuple(files), tuple(skipped))


def index_files(library: Library, request: FilesRequest, task: Task) -> FilesResult:
    def index(path: Path, part: Task) -> MediaInfo:
        media = library.open(path, part)
        if media.info.picture:
            library.looks(media, part.part(0, 2))
        if media.info.audio_tracks:
            Mix.of_file(library, media, part).soundscape(library, part.part(1, 2))
        return media.info

    files, skipped = each_file(request.paths, index, task)
    return FilesResult(tuple(files), tuple(skipped))
