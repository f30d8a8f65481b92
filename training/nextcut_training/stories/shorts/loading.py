"""Reads judged shorts from the user's reviews and from podcast files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import embed_in_context
from nextcut_engine.models.trunet.shorts.proposals import LengthRange
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.shorts import with_second_look
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.values import ReviewedShorts, Skipped, StoryExample, StorySource
from nextcut_training.stories.loading import read_each, sources_of
from nextcut_training.stories.podcasts import is_show
from nextcut_training.stories.shorts.corpus import read_shorts_examples
from nextcut_training.stories.shorts.examples import JudgedShorts
from nextcut_training.stories.shorts.labels import DROPPED, KEPT, ShortsLabels
from nextcut_training.stories.shorts.recipes import LABELLED_LENGTHS


def read_judged_shorts(
    store: AnalysisStore, labelled: Sequence[StoryExample], task: Task
) -> tuple[list[JudgedShorts], list[Skipped]]:
    """Returns the recordings sorted by name, and the files that were skipped as unusable."""

    def read(item: StoryExample, subtask: Task) -> list[JudgedShorts]:
        path = item.source.path
        if item.shorts:
            return [_read_review(store, item.source, item.shorts, subtask)]
        if not is_show(path):
            raise UnreadableFileError("is no podcast file, so it has no shorts.", path=path)
        return _read_show(store, path, subtask)

    return read_each(labelled, read, task)


def _read_show(store: AnalysisStore, path: Path, task: Task) -> list[JudgedShorts]:
    examples = read_shorts_examples(store, path, task, with_highlights=False)
    if not examples:
        raise UnreadableFileError("has no episode with shorts.", path=path)
    return [
        JudgedShorts(
            e.name,
            e.sources,
            e.streams,
            e.context,
            e.labels,
            LABELLED_LENGTHS,
            partial(with_second_look, store, texts=e.texts, task=task.silent()),
        )
        for e in examples
        if e.context is not None
    ]


def _read_review(
    store: AnalysisStore, source: StorySource, review: ReviewedShorts, task: Task
) -> JudgedShorts:
    lengths = LengthRange(float(review.shortest_seconds), float(review.longest_seconds))
    if lengths.story_share == 1:
        raise UnreadableFileError(
            "has shorts of many minutes, which follow the chapters. Review those instead.",
            path=source.path,
        )
    recording = open_composition(store, source, task)
    inputs = StoryInputs.of(store, recording, task, with_markers=False)
    if not inputs.streams.is_spoken:
        raise UnreadableFileError(
            "has too little speech, so its shorts follow the scenes. Review those instead.",
            path=source.path,
        )
    times = [(float(span.start), float(span.end)) for span in (*review.kept, *review.dropped)]
    spans = inputs.to_stream_time(np.array(times).reshape(-1, 2))
    grades = np.repeat([KEPT, DROPPED], [len(review.kept), len(review.dropped)])
    if not (is_there := np.diff(spans)[:, 0] >= 1).any():
        raise UnreadableFileError("has nothing to hear where its shorts are.", path=source.path)
    texts = [sentence.text for sentence in inputs.sentences]
    return JudgedShorts(
        name=str(source.path),
        sources=sources_of(recording),
        streams=inputs.streams,
        context=embed_in_context(store, texts, task),
        labels=ShortsLabels(spans[is_there], grades[is_there], is_complete=False),
        lengths=lengths,
        second_look=partial(with_second_look, store, texts=texts, task=task.silent()),
    )
