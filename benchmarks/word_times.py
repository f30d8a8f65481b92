"""Measures how far the start of each word, which is when captions highlight it, is from its label.

    python -m benchmarks.word_times SPEECH WORK [--tuning]

SPEECH holds FLAC files, each with a JSON file of timed `words`. `--tuning` measures the recordings
that the aligner's constants were chosen on, instead of the others.
"""

import json
import random
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from fractions import Fraction
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.recording.forced_alignment import timed_words
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word, split_off_punctuation
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource

_TUNING_MEETINGS = ("ami_EN2001", "ami_EN2002", "ami_EN2003", "ami_EN2004")
_MAX_CUE_LETTERS, _MAX_PAUSE_SECONDS = 70, 1


def read_labels(path: Path) -> list[Word]:
    """Returns the labelled words that a subtitler would write: no fillers and no broken words."""
    return [
        Word(word["start"], word["end"], f" {word['word']}", speaker=word.get("speaker", ""))
        for word in json.loads(path.read_bytes()).get("words", ())
        if not word["filler"] and not word.get("cut_off")
    ]


def cues_of(labels: Sequence[Word]) -> Iterator[list[Word]]:
    """Groups each speaker's words into cues, and leaves out what is said over an earlier cue."""
    cues: list[list[Word]] = []
    current: dict[str, list[Word]] = {}
    for word in labels:
        cue = current.get(word.speaker)
        if (
            not cue
            or word.start - cue[-1].end > _MAX_PAUSE_SECONDS
            or sum(len(other.text) for other in cue) > _MAX_CUE_LETTERS
        ):
            cue = current[word.speaker] = []
            cues.append(cue)
        cue.append(word)
    end = 0.0
    for cue in cues:
        if kept := [word for word in cue if word.start >= end]:
            yield kept
            end = kept[-1].end


def write_subtitles(cues: Sequence[Sequence[Word]], path: Path) -> None:
    """Writes cues without word times. Their edges are as loose as a subtitler's."""
    chance = random.Random(path.stem)
    segments = [
        {
            "start": max(0, cue[0].start + chance.uniform(-0.3, 0.1)),
            "end": cue[-1].end + chance.uniform(0, 0.5),
            "text": "".join(word.text for word in cue).strip(),
        }
        for cue in cues
    ]
    path.write_text(json.dumps({"segments": segments}))


def plain_words(words: Sequence[Word]) -> list[str]:
    """Returns the words without their case and punctuation."""
    return [split_off_punctuation(word.text)[1].casefold() for word in words]


def without_sidecars(path: Path, work: Path) -> Path:
    """Returns a copy of a recording, away from its labels, which would be taken for subtitles."""
    (copy := work / "audio" / path.name).parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(path.read_bytes())
    return copy


def _start_errors(words: Sequence[Word], labels: Sequence[Word]) -> list[float]:
    """Pairs the words with the labels by their text alone, and returns each pair's error."""
    found, labelled = plain_words(words), plain_words(labels)
    blocks = SequenceMatcher(None, found, labelled, autojunk=False).get_matching_blocks()
    return [abs(words[a + i].start - labels[b + i].start) for a, b, n in blocks for i in range(n)]


def main(speech: Path, work: Path, is_tuning: bool) -> None:
    work.mkdir(parents=True, exist_ok=True)
    store = AnalysisStore(Cache(work / "cache", 10**9))
    errors: dict[str, list[float]] = defaultdict(list)
    audio_seconds = cpu_seconds = 0.0
    for path in sorted(speech.glob("*.flac")):
        labels = read_labels(path.with_suffix(".json"))
        if not labels or path.name.startswith(_TUNING_MEETINGS) != is_tuning:
            continue
        cues, subtitles = list(cues_of(labels)), work / f"{path.stem}.json"
        write_subtitles(cues, subtitles)
        subtitled = [word for cue in cues for word in cue]
        alone = without_sidecars(path, work)
        for before, after, transcript, truth in (
            ("subtitles, shared by letters", "subtitles, aligned", subtitles, subtitled),
            ("transcription, own times", "transcription, aligned", None, labels),
        ):
            recording = open_composition(store, StorySource(alone, transcript=transcript), Task())
            analysis, began = AudioAnalysis.of(store, recording, Task()), time.process_time()
            words = timed_words(store, analysis, Span(Fraction(0), recording.duration), Task())
            cpu_seconds += time.process_time() - began
            audio_seconds += float(recording.duration)
            errors[before] += _start_errors(analysis.transcript.words, truth)
            errors[after] += _start_errors(words, truth)
    for name, seconds in errors.items():
        median, ninetieth = 1000 * np.percentile(seconds, [50, 90])
        print(
            f"{name}: {len(seconds)} words, median {median:.0f} ms, 90% within {ninetieth:.0f} ms"
        )
    print(f"Aligning took {60 * cpu_seconds / audio_seconds:.1f} CPU seconds a minute.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), "--tuning" in sys.argv)
