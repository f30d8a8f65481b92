"""Reads podcast transcripts, with their publishers' chapters and model-labelled shorts."""

import gzip
import hashlib
import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pysubs2

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import build_text_stream
from nextcut_engine.arrays import Floats
from nextcut_engine.models.trunet.inputs import Streams
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.sentences import Sentence, sentences_of
from nextcut_engine.text.words import UNSPACED_SCRIPTS, Word, distribute_words, split_words
from nextcut_proto.errors import UnreadableFileError
from nextcut_training.stories.examples import Example

# The benchmark's test set. These shows must never be used for training or to choose a setting.
TEST_SHOWS = (
    "3blue1brown",
    "chaincode-podcast",
    "ladybug",
    "oxide-and-friends",
    "ship-it",
    "zh-dongqiang-xidiao",
    "zh-gaoqian-nvhai",
    "zh-laidoulaile",
    "zh-shen-yifei",
)
# An untitled opening of at least this length is a chapter. A shorter one joins the first chapter.
_MIN_INTRO_SECONDS = 30
# Such times are interpolated between stamps that are minutes apart.
TOLERANCE_SECONDS = {"anchors": 12.0}
_LOOSE_TIMING_WEIGHT = 0.6
# Chinese has two thirds of the shows, which are small, and would otherwise be half of the data.
_LANGUAGE_WEIGHTS = {"zh": 0.5}
_SUFFIX = ".jsonl.gz"


@dataclass(frozen=True)
class Episode:
    """One podcast episode, with its transcript and labels. Times are in seconds."""

    show: str
    id: str
    language: str
    duration: float
    # The start and the text of each paragraph.
    paragraphs: Sequence[tuple[float, str]]
    chapter_starts: Sequence[float]
    # Start, end and grade, from 1 to 3. None if the episode was not labelled.
    graded_shorts: Sequence[tuple[float, float, int]] | None
    # The model-written title of each of `graded_shorts`.
    short_titles: Sequence[str] = ()
    # Who says each paragraph. A name is empty if the transcript gives none.
    speakers: Sequence[str] = ()
    # How the transcript's times came about: "cue", "start", "anchors" or "words".
    timing: str = "start"
    # The publisher's title for each of `chapter_starts`.
    chapter_titles: Sequence[str] = ()
    # The start and end of each passage that the producer put into the episode's teaser.
    highlights: Sequence[tuple[float, float]] = ()

    @cached_property
    def sentences(self) -> list[Sentence]:
        """The transcript's sentences, with times interpolated by their number of letters.

        No pause or break marks a paragraph. Chapters start at paragraphs, so that would give them
        away.
        """
        ends = [*(start for start, _ in self.paragraphs[1:]), self.duration]
        words: list[Word] = []
        for (start, text), end in zip(self.paragraphs, ends, strict=True):
            space = "" if re.match(f"[{UNSPACED_SCRIPTS}]", text) else " "
            words += distribute_words(
                split_words(space + " ".join(text.split())), start, max(start, end)
            )
        return sentences_of([replace(word, is_timed=False) for word in words])

    @cached_property
    def sentence_boundaries(self) -> Floats:
        """The start of each sentence, followed by the end of the last one."""
        return np.array([*(sentence.start for sentence in self.sentences), self.sentences[-1].end])

    def snap_to_sentences(self, spans: Floats) -> Floats:
        """Moves each start and end to the nearest sentence boundary, and drops empty spans."""
        moved = self.sentence_boundaries[
            np.searchsorted(
                (self.sentence_boundaries[1:] + self.sentence_boundaries[:-1]) / 2, spans
            )
        ]
        return np.asarray(moved[moved[:, 1] > moved[:, 0]])

    def chapters(self) -> Floats:
        """Returns the start and end of each of the publisher's chapters, on sentence boundaries."""
        has_intro = self.chapter_starts[0] >= _MIN_INTRO_SECONDS
        boundaries = [0, *self.chapter_starts[0 if has_intro else 1 :], self.duration]
        return self.snap_to_sentences(np.stack([boundaries[:-1], boundaries[1:]], 1))

    def shorts(self, lowest_grade: int = 1) -> Floats:
        """Returns the labelled shorts of at least `lowest_grade`, on sentence boundaries."""
        spans = [
            (start, end) for start, end, grade in self.graded_shorts or () if grade >= lowest_grade
        ]
        return self.snap_to_sentences(np.array(spans, float).reshape(-1, 2))

    def sentences_with_speakers(self) -> list[Sentence]:
        """Returns the same sentences, each with the speaker of the paragraph that it starts in."""
        paragraph_starts = [start for start, _ in self.paragraphs]
        rows = np.searchsorted(paragraph_starts, self.sentence_boundaries[:-1] + 1e-3, "right") - 1
        return [
            replace(s, words=(replace(s.words[0], speaker=self.speakers[row]), *s.words[1:]))
            for s, row in zip(self.sentences, rows.clip(0, None), strict=True)
        ]

    def write_subtitles(self, path: Path) -> None:
        """Writes a subtitle file with one cue for each sentence, and no speakers' names."""
        subtitles = pysubs2.SSAFile()
        subtitles.events = [
            pysubs2.SSAEvent(
                round(1000 * sentence.start), round(1000 * sentence.end), sentence.text
            )
            for sentence in self.sentences
        ]
        subtitles.save(str(path))


def read_show(folder: Path, show: str) -> list[Episode]:
    """Reads all episodes of a show from its `.jsonl.gz` file in `folder`."""
    with gzip.open(folder / f"{show}{_SUFFIX}", "rt", encoding="utf-8") as lines:
        return [
            Episode(
                show=show,
                id=str(entry["id"]),
                language=entry["language"],
                duration=entry["duration"],
                paragraphs=[(start, text) for start, _, _, text in entry["cues"] if text.strip()],
                chapter_starts=[start for start, _ in entry["chapters"]],
                graded_shorts=[s[:3] for s in entry["shorts"]] if "shorts" in entry else None,
                short_titles=[s[3] for s in entry.get("shorts", ())],
                speakers=[speaker or "" for _, _, speaker, text in entry["cues"] if text.strip()],
                timing=entry.get("timing", "start"),
                chapter_titles=[title for _, title in entry["chapters"]],
                highlights=entry.get("highlights", ()),
            )
            for entry in map(json.loads, lines)
        ]


def is_show(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIX)


def read_show_file(path: Path) -> tuple[list[Episode], frozenset[str]]:
    """Returns the episodes in a show's file, and the file's digest as their source."""
    try:
        sources = frozenset([hashlib.sha256(path.read_bytes()).hexdigest()])
        return read_show(path.parent, path.name[: -len(_SUFFIX)]), sources
    except (OSError, EOFError, ValueError, KeyError, TypeError, IndexError) as error:
        raise UnreadableFileError("is not a file of podcast episodes.", path=path) from error


def read_show_examples(store: AnalysisStore, path: Path, task: Task) -> list[Example]:
    """Returns a show's episodes that have real chapters. They share a source, and so a split."""
    episodes, sources = read_show_file(path)
    examples, count = [], len(episodes)
    language = episodes[0].language if episodes else ""
    for index in range(count):
        # An episode's words take far more memory than its example does.
        episode = episodes.pop(0)
        if not (episode.chapter_starts and episode.paragraphs):
            continue
        if len(chapters := episode.chapters()) and not is_evenly_spaced(chapters):
            sentences = episode.sentences_with_speakers()
            text = build_text_stream(store, sentences, task.part(index, count))
            examples.append(
                Example(
                    name=f"{path}#{episode.id.replace('/', '-')}",
                    sources=sources,
                    streams=Streams(math.ceil(text.ends[-1]), words=text),
                    stories=chapters,
                    tolerance_seconds=TOLERANCE_SECONDS.get(
                        episode.timing, Example.tolerance_seconds
                    ),
                )
            )
    if not examples:
        raise UnreadableFileError("has no episode with chapters.", path=path)
    return weigh_show(examples, language)


def is_evenly_spaced(chapters: Floats) -> bool:
    """Returns whether the chapters are equal pieces, as some publishers' tools make them."""
    lengths = np.log(np.diff(chapters))
    return len(lengths) >= 5 and bool(np.median(np.abs(lengths - np.median(lengths))) <= 0.06)


def weigh_show(examples: Sequence[Example], language: str) -> list[Example]:
    """Weights a show's examples, so that it counts by the square root of its hours."""
    hours = sum(example.streams.seconds for example in examples) / 3600
    weight = _LANGUAGE_WEIGHTS.get(language, 1) * 8 / math.sqrt(max(hours, 8))
    return [
        replace(
            e,
            weight=weight
            * (_LOOSE_TIMING_WEIGHT if e.tolerance_seconds > Example.tolerance_seconds else 1),
        )
        for e in examples
    ]
