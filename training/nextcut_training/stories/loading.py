"""Reads examples for TruNet from programme files, podcast files and labelled recordings."""

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.media.embedded import embedded_chapters
from nextcut_engine.media.isolated import call_in_worker
from nextcut_engine.models.trunet.inputs import Streams, VideoStream
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.runtime.parallel import map_files
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_proto.errors import NothingFoundError, UnreadableFileError
from nextcut_proto.time import Span, format_clock
from nextcut_proto.values import Skipped, StoryExample
from nextcut_training.common.programmes import is_programme, read_programme
from nextcut_training.stories.examples import Example
from nextcut_training.stories.podcasts import is_show, read_show_examples

# Programme files do not store their frame rate.
_PROGRAMME_RATE = 25


class _Named(Protocol):
    @property
    def name(self) -> str: ...


_NamedT = TypeVar("_NamedT", bound=_Named)


def read_examples(
    store: AnalysisStore, labelled: Sequence[StoryExample], task: Task
) -> tuple[list[Example], list[Skipped]]:
    """Returns the examples sorted by name, and the files that were skipped as unusable."""

    def read(item: StoryExample, subtask: Task) -> list[Example]:
        if is_show(path := item.source.path):
            return read_show_examples(store, path, subtask)
        if is_programme(path):
            return [read_programme_example(path)]
        return [_read_recording(store, item, subtask)]

    return read_each(labelled, read, task)


def read_each(
    labelled: Sequence[StoryExample],
    read: Callable[[StoryExample, Task], list[_NamedT]],
    task: Task,
) -> tuple[list[_NamedT], list[Skipped]]:
    """Returns all that `read` returns, sorted by name, and the files that it could not use."""
    remaining = iter(labelled)

    def read_next(path: Path, subtask: Task) -> list[_NamedT]:
        try:
            return read(next(remaining), subtask)
        except NothingFoundError as error:
            raise UnreadableFileError.from_skipped(error.as_skipped(path)) from error

    by_file, skipped = map_files(
        [example.source.path for example in labelled], read_next, task, max_threads=1
    )
    examples = [example for found in by_file for example in found]
    return sorted(examples, key=lambda e: (Path(e.name).name, e.name)), skipped


def sources_of(recording: Composition) -> frozenset[str]:
    """Returns the SHA-256 digests of a recording's media files, or of its subtitle file."""
    sources = frozenset(media.sha256 for media in recording.files)
    return sources or frozenset([hashlib.sha256(recording.source.path.read_bytes()).hexdigest()])


def read_programme_example(path: Path) -> Example:
    """Reads a programme file as a video-only example whose stories are its scenes."""
    programme = read_programme(path)
    frames, scene_starts = programme.shot_frames, programme.scene_starts
    if frames is None or scene_starts is None:
        raise UnreadableFileError("needs `shots` and `scene_starts` arrays, in order.", path=path)
    starts, seconds = (
        frames[:, 0] / _PROGRAMME_RATE,
        math.ceil((frames[-1, 1] + 1) / _PROGRAMME_RATE),
    )
    streams = Streams(seconds, VideoStream(starts, programme.embeddings, programme.hue))
    scenes = np.stack([starts[scene_starts], [*starts[scene_starts[1:]], seconds]], 1)
    return Example(str(path), frozenset([programme.digest]), streams, scenes)


def _read_recording(store: AnalysisStore, labelled: StoryExample, task: Task) -> Example:
    """Analyses a recording and labels it with the given stories, else with its embedded chapters.

    If the labels end before the recording does, the rest of it is left out.
    """
    path, recording = labelled.source.path, open_composition(store, labelled.source, task)
    spans: Sequence[Span] = labelled.stories
    if not spans and recording.media:
        spans = call_in_worker(task, path, embedded_chapters, recording.media.source)
    if not spans:
        raise UnreadableFileError(
            "has no chapters, and no chapter list or .json file of its name beside it.", path=path
        )
    inputs = StoryInputs.of(store, recording, task)
    if spans[-1].start > inputs.duration + 60:
        last, end = format_clock(spans[-1].start), format_clock(inputs.duration)
        raise UnreadableFileError(
            f"ends at {end}, before its story at {last}. Check them.", path=path
        )
    until = float(min(labelled.labelled_until or inputs.duration, inputs.duration))
    truth = np.array([(float(s.start), float(s.end)) for s in spans]).clip(0, until)
    truth = truth[truth[:, 1] > truth[:, 0]]
    stories = inputs.to_stream_time(truth)
    stories = stories[np.diff(stories)[:, 0] >= 1]
    if not len(stories):
        raise UnreadableFileError("has nothing to see or hear where its stories are.", path=path)
    is_labelled, streams = inputs.recording_seconds < until, inputs.streams
    if not is_labelled.all():
        sentences = streams.words and streams.words.take(streams.words.ends <= is_labelled.sum())
        breaks = tuple(second for second in streams.breaks if second < is_labelled.sum())
        streams = replace(
            replace(streams, words=sentences or None).splice(is_labelled), breaks=breaks
        )
    return Example(
        str(path),
        sources_of(recording),
        streams,
        stories,
        original_timing=(inputs.recording_seconds, truth),
    )
