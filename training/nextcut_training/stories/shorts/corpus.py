"""Reads the podcasts' shorts and highlights as training data."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import build_text_stream, embed_in_context
from nextcut_engine.arrays import Floats
from nextcut_engine.models.trunet.inputs import Streams
from nextcut_engine.runtime.task import Task
from nextcut_training.stories.podcasts import Episode, read_show_file
from nextcut_training.stories.shorts.labels import ShortsLabels

# Model-labelled shorts for episodes that the podcasts' own files have none for.
_MORE_LABELS = Path(__file__).with_name("labels.csv")


@dataclass(frozen=True)
class ShortsExample:
    """A recording of speech, with what is known of its shorts."""

    name: str
    # The SHA-256 digests of the files that it came from.
    sources: frozenset[str]
    streams: Streams
    # The sentences' contextual embeddings. None where only highlights are known, to save time.
    context: Floats | None
    # In seconds of the streams.
    labels: ShortsLabels
    # What each sentence says.
    texts: Sequence[str] = ()


def labels_of(episode: Episode) -> ShortsLabels:
    """Returns an episode's labelled shorts and highlights."""
    graded = np.array(episode.graded_shorts or (), float).reshape(-1, 3)
    highlights = np.array(episode.highlights, float).reshape(-1, 2)
    is_complete = episode.graded_shorts is not None
    return ShortsLabels(graded[:, :2], graded[:, 2].astype(int), is_complete, highlights)


def read_shorts_examples(
    store: AnalysisStore, path: Path, task: Task, with_highlights: bool = True
) -> list[ShortsExample]:
    """Returns the episodes of one show's file that have labelled shorts, or else highlights."""
    episodes, sources = read_show_file(path)
    episodes = list(_with_more_labels(episodes))
    examples, count = [], len(episodes)
    for index in range(count):
        # An episode's words take far more memory than its example does.
        episode, subtask = episodes.pop(0), task.part(index, count)
        if episode.paragraphs and (
            episode.graded_shorts or (with_highlights and episode.highlights)
        ):
            sentences = episode.sentences_with_speakers()
            text = build_text_stream(store, sentences, subtask, with_markers=False)
            texts, context = [sentence.text for sentence in sentences], None
            if episode.graded_shorts:
                context = embed_in_context(store, texts, subtask.silent())
            name = f"{path}#{episode.id.replace('/', '-')}"
            streams = Streams(math.ceil(text.ends[-1]), words=text)
            examples.append(
                ShortsExample(name, sources, streams, context, labels_of(episode), texts)
            )
    return examples


def _with_more_labels(episodes: Sequence[Episode]) -> Iterator[Episode]:
    shorts = defaultdict(list)
    with _MORE_LABELS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            graded = float(row["start"]), float(row["end"]), int(row["grade"])
            shorts[row["show"], row["episode"]].append(graded)
    for episode in episodes:
        yield replace(
            episode, graded_shorts=shorts.get((episode.show, episode.id), episode.graded_shorts)
        )
