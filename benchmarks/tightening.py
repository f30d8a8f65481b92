"""Measures how many fillers tightening removes, and how many other words it clips.

    python -m benchmarks.tightening DATA WORK [--final]

DATA holds `speech/` and `music/`. The shipped classifier learnt from the meetings, so each is
tightened with one that is fitted without its speakers. `--final` measures `solo_ums` instead, which
nothing was fitted or tuned on: once with the shipped classifier in the user's engine, and once with
one that is fitted without its speaker's other clips.
"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy

from benchmarks.command import scratch_folder
from benchmarks.word_times import cues_of, read_labels, without_sidecars, write_subtitles
from nextcut.client.engine import Engine
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.encoders.speech import SpeechHeads
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.task import Task
from nextcut_engine.tightening.pipeline import tighten
from nextcut_proto.tightening import Removal, RemovalKind, TightenRequest, TightenResult
from nextcut_proto.values import StorySource
from nextcut_training.speech.clips import read_samples, speakers_of
from nextcut_training.speech.heads import encode_examples, fit_heads

_STEPS_PER_SECOND = 100
# A label takes in the pause after its word. The word's sound is what is within this of its peak.
_SOUND_DEPTH_DB = 15
_MIN_REMOVED_SHARE = 0.75
_MAX_UNCLIPPED_STEPS = 3

Tighten = Callable[[TightenRequest], TightenResult]


def _levels_db(samples: Floats) -> Floats:
    """Returns the level above 150 Hz every 10 ms, over 30 ms."""
    spectrum = np.fft.rfft(samples)
    spectrum[: 150 * len(samples) // SAMPLE_RATE] = 0
    hop, filtered = SAMPLE_RATE // _STEPS_PER_SECOND, np.fft.irfft(spectrum)
    power = np.mean(filtered[: len(filtered) // hop * hop].reshape(-1, hop) ** 2, axis=1)
    return np.asarray(10 * np.log10(np.convolve(power, np.ones(3), "same") + 1e-12))


def _steps(start: float, end: float) -> slice:
    return slice(round(start * _STEPS_PER_SECOND), round(end * _STEPS_PER_SECOND))


def _mask(removals: Sequence[Removal], steps: int) -> Flags:
    is_removed = np.zeros(steps, bool)
    for removal in removals:
        is_removed[_steps(float(removal.span.start), float(removal.span.end))] = True
    return is_removed


def _score(path: Path, levels_db: Floats, removals: Sequence[Removal]) -> Counter[str]:
    """Counts a clip's fillers and words, and prints those that were missed or clipped."""
    is_removed = _mask(removals, len(levels_db))
    in_retake = _mask([r for r in removals if r.kind == RemovalKind.RETAKE], len(levels_db))
    counts = Counter({"seconds removed": round(is_removed.sum() / _STEPS_PER_SECOND)})
    for word in json.loads(path.with_suffix(".json").read_bytes())["words"]:
        if not len(levels := levels_db[steps := _steps(word["start"], word["end"])]):
            continue
        removed = is_removed[steps][levels > levels.max() - _SOUND_DEPTH_DB]
        if word["filler"]:
            verdict = "removed" if removed.mean() >= _MIN_REMOVED_SHARE else "missed"
            counts.update(["fillers", verdict])
        else:
            verdict = "clipped" if removed.sum() > _MAX_UNCLIPPED_STEPS else "whole"
            counts.update(["words", verdict])
            counts["clipped in retakes"] += verdict == "clipped" and bool(in_retake[steps].any())
        if verdict in ("missed", "clipped"):
            print(f"  {verdict}: {path.stem} {word['start']} {word['word']} ({removed.mean():.0%})")
    return counts


def _measure(store: AnalysisStore, path: Path, work: Path, run: Tighten) -> dict[str, Counter[str]]:
    """Tightens a clip from its transcription, and from subtitles without fillers."""
    alone, subtitles = without_sidecars(path, work), work / f"{path.stem}.json"
    write_subtitles(list(cues_of(read_labels(path.with_suffix(".json")))), subtitles)
    levels_db = _levels_db(read_samples(store, path, Task()))
    counts = {}
    for name, transcript in (("transcription", None), ("subtitles", subtitles)):
        result = run(TightenRequest(StorySource(alone, transcript=transcript), ()))
        counts[name] = _score(path, levels_db, result.removals)
    return counts


def _print(title: str, counts: dict[str, Counter[str]]) -> None:
    for name, count in counts.items():
        print(
            f"{title}, from {name}: {count['removed']} of {count['fillers']} fillers removed, "
            f"{count['clipped']} of {count['words']} other words clipped "
            f"({count['clipped in retakes']} in retakes), {count['seconds removed']} s removed"
        )


def main(data: Path, work: Path, is_final: bool) -> None:
    store, work = AnalysisStore.for_user(), work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    paths = sorted(data.glob("speech/solo_ums.flac" if is_final else "speech/ami_*.flac"))
    examples = encode_examples(store, data, 0, Task())
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for path in paths:
        speakers = speakers_of(path.stem)
        if not (heads := work / f"without_{speakers}.safetensors").exists():
            others = [example for example in examples if speakers_of(example.name) != speakers]
            safetensors.numpy.save_file(fit_heads(others), heads)
        store.encoders.speech.heads = SpeechHeads(heads)
        run = partial(tighten, store, task=Task())
        for name, count in _measure(store, path, work, run).items():
            totals[name].update(count)
    _print("Unheard speakers", totals)
    if is_final:
        _print("The shipped classifier", _measure(store, paths[0], work, Engine().tighten))


if __name__ == "__main__":
    with scratch_folder():
        main(Path(sys.argv[1]), Path(sys.argv[2]), "--final" in sys.argv)
