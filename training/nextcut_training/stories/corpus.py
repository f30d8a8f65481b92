"""Loads the data that the shipped TruNet weights are trained on."""

import hashlib
import itertools
import json
import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import build_text_stream
from nextcut_engine.models.trunet.inputs import Streams, TextStream
from nextcut_engine.runtime.parallel import map_files
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.sentences import Sentence, sentences_of
from nextcut_engine.text.words import distribute_words, split_words
from nextcut_proto.time import Span
from nextcut_proto.values import StoryExample, StorySource
from nextcut_training.stories.examples import Example
from nextcut_training.stories.loading import read_examples
from nextcut_training.stories.podcasts import TEST_SHOWS, read_show, read_show_examples
from nextcut_training.stories.qmsum import read_meetings
from nextcut_training.stories.shorts.corpus import ShortsExample, read_shorts_examples
from nextcut_training.stories.transition_phrases import TRANSITION_PHRASES

# A talk is more like users' recordings than a meeting is.
_TALK_WEIGHT = 2.0


def load_meetings(data: Path, store: AnalysisStore, task: Task) -> list[Example]:
    """Returns QMSum's meetings, weighted so that each kind of meeting counts equally in total.

    Without the weights, one kind would make up most of the data.
    """
    path = data / "meetings.jsonl.gz"
    sources = frozenset([hashlib.sha256(path.read_bytes()).hexdigest()])
    examples: list[Example] = []
    kinds = []
    for meeting in (meeting for meeting in read_meetings(path) if meeting.topics):
        task.progress(f"Reading the meetings: {len(examples) // 20 * 20} done")
        text = build_text_stream(store, sentences_of(meeting.words), task.silent())
        streams = Streams(math.ceil(text.ends[-1]), words=text)
        examples.append(Example(meeting.name, sources, streams, np.array(meeting.topics)))
        kinds.append(meeting.kind)
    counts = Counter(kinds)
    weights = (len(kinds) / len(counts) / counts[kind] for kind in kinds)
    return [replace(e, weight=weight) for e, weight in zip(examples, weights, strict=True)]


def load_talks(data: Path, store: AnalysisStore, task: Task) -> list[Example]:
    """Returns the talks in DATA/talks: subtitle files, each with a JSON file of its stories."""
    labelled = []
    for path in sorted(data.resolve().glob("talks/*.srt")):
        spans = json.loads(path.with_suffix(".json").read_bytes(), parse_float=Fraction)["stories"]
        labelled.append(StoryExample(StorySource(path), tuple(Span(*span) for span in spans)))
    return [replace(talk, weight=_TALK_WEIGHT) for talk in _read_all(store, labelled, task)]


def load_programmes(data: Path, store: AnalysisStore, task: Task) -> list[Example]:
    """Returns the programme files in DATA/programmes, with their scenes as stories."""
    paths = sorted(data.resolve().glob("programmes/*.npz"))
    return _read_all(store, [StoryExample(StorySource(path)) for path in paths], task)


def training_shows(data: Path) -> dict[str, Path]:
    """Returns the file of each show in DATA/podcasts that is no test show, by the show's name."""
    paths = sorted(data.resolve().glob("podcasts/*.jsonl.gz"))
    by_name = {path.name.partition(".")[0]: path for path in paths}
    return {name: path for name, path in by_name.items() if name not in TEST_SHOWS}


def load_shorts_folds(
    data: Path, count: int, store: AnalysisStore, task: Task
) -> list[list[ShortsExample]]:
    """Returns the podcasts' shorts in the chapters' folds. A show without any joins the last."""
    folds: list[list[ShortsExample]] = [[] for _ in range(count)]
    turns = itertools.cycle(range(count))
    for name, path in training_shows(data).items():
        has_chapters = any(episode.chapter_starts for episode in read_show(path.parent, name))
        folds[next(turns) if has_chapters else -1] += read_shorts_examples(store, path, task)
    return folds


def load_podcasts(data: Path, store: AnalysisStore, task: Task) -> list[list[Example]]:
    """Returns the episodes of each show in DATA/podcasts that has chapters and is no test show."""
    paths = list(training_shows(data).values())
    shows, _ = map_files(paths, partial(read_show_examples, store), task, max_threads=1)
    if not shows:
        raise SystemExit("The data is incomplete: there are no podcasts.")
    return shows


def embed_transition_phrases(store: AnalysisStore, task: Task) -> TextStream:
    """Returns the transition phrases as a text stream, for inserting into synthetic talks."""
    sentences = [
        Sentence(tuple(distribute_words(split_words(f" {t}"), 0, 1)), True)
        for t in TRANSITION_PHRASES
    ]
    return build_text_stream(store, sentences, task)


def _read_all(store: AnalysisStore, labelled: list[StoryExample], task: Task) -> list[Example]:
    """Reads the examples, and exits if there are none or if any cannot be used."""
    examples, skipped = read_examples(store, labelled, task)
    if skipped or not examples:
        raise SystemExit(f"The data is incomplete: {skipped or 'a folder is empty'}")
    return examples
