"""Reads the clips of speech whose fillers are labelled.

The published transcripts say where the fillers are, but a filler's time takes in the pause after
it, or is missing. So `fillers.csv` has their audible extents, model-labelled from spectrograms.
"""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.runtime.task import Task

_FILLERS = Path(__file__).with_name("fillers.csv")
# `solo_ums` is kept for the benchmark.
_PATTERNS = ("ami_*.flac", "solo_take*.flac")


@dataclass(frozen=True)
class SpeechClip:
    """Some 30 seconds of speech at 16 kHz."""

    name: str
    samples: Floats
    # One flag for each sample.
    is_filler: Flags
    # The samples at which words start. It is empty if their times are not published.
    word_starts: tuple[int, ...] = ()


def speakers_of(name: str) -> str:
    """Returns a name for who speaks in a clip: those of one series of meetings, or the one man."""
    return name[:-1] if name.startswith("ami_") else "solo"


def read_clips(store: AnalysisStore, folder: Path, task: Task) -> list[SpeechClip]:
    """Returns the clips to train on."""
    with _FILLERS.open(encoding="utf-8") as file:
        fillers = list(csv.DictReader(file))
    clips = []
    for path in sorted(path for pattern in _PATTERNS for path in folder.glob(pattern)):
        samples = read_samples(store, path, task)
        is_filler = np.zeros(len(samples), bool)
        for row in (row for row in fillers if row["clip"] == path.stem):
            first, end = (round(float(row[side]) * SAMPLE_RATE) for side in ("start", "end"))
            is_filler[first:end] = True
        words = json.loads(path.with_suffix(".json").read_bytes()).get("words", [])
        starts = tuple(round(word["start"] * SAMPLE_RATE) for word in words)
        clips.append(SpeechClip(path.stem, samples, is_filler, starts))
    return clips


def read_samples(store: AnalysisStore, path: Path, task: Task) -> Floats:
    """Returns all of a file's sound, as mono samples at 16 kHz."""
    media = store.open(path.resolve(), task)
    return np.concatenate(list(AudioMix.of_file(store, media, task).blocks(media.info.span, task)))
