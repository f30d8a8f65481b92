"""Checks which passages tightening takes for retakes, in real speech that is spliced together.

    python -m benchmarks.retakes DATA WORK

DATA holds `presenter/` and `speech/`. The presenter says much the same in three clips, and the man
in `solo_take1` and `solo_take2` in two, so their sentences make real second takes and real lists.
"""

import sys
import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.command import scratch_folder
from nextcut.client.engine import Engine
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Floats
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.task import Task
from nextcut_proto.tightening import RemovalKind, TightenRequest
from nextcut_proto.values import StorySource
from nextcut_training.speech.clips import read_samples

_FILES = {
    "android": "presenter/presenter_android.mp4",
    "apple": "presenter/presenter_apple.mp4",
    "windows": "presenter/presenter_windows.mp4",
    "example": "speech/auto_editor_example.mp4",
    "take1": "speech/solo_take1.flac",
    "take2": "speech/solo_take2.flac",
}
_PAUSE_SECONDS = 0.6

# A file, and the seconds from which and up to which it plays.
Part = tuple[str, float, float]


@dataclass(frozen=True)
class Case:
    """Parts that play with a pause between them. The last but one is the passage in question."""

    name: str
    is_retake: bool
    parts: tuple[Part, ...]


CASES = (
    Case("said again, with more", True, (("android", 7.56, 9), ("apple", 10.26, 16.3))),
    Case("said again, reworded", True, (("apple", 10.26, 12.32), ("windows", 6.78, 12))),
    Case("said again, ad-lib", True, (("take1", 4.05, 9.2), ("take2", 7, 14.1))),
    Case("false start", True, (("apple", 12.32, 14.44), ("windows", 9.44, 16.86))),
    Case(
        "false start after a sentence",
        True,
        (("android", 0, 3.3), ("apple", 0.3, 2.1), ("windows", 0.3, 6.78)),
    ),
    Case("false start, ad-lib", True, (("take1", 13.3, 15.3), ("take2", 12.15, 22))),
    Case(
        "the same sentence", True, (("example", 0, 4.9), ("example", 5, 10.5), ("example", 5, 13))
    ),
    Case("broken off in a word", True, (("example", 1.2, 2.45), ("example", 1.2, 10.5))),
    Case("list: the last word differs", False, (("android", 0, 3.3), ("windows", 0, 6.78))),
    Case("list: the last words differ", False, (("windows", 0, 3.05), ("apple", 0, 6.18))),
    Case("list: a verb differs", False, (("android", 3.3, 7.56), ("windows", 3.1, 9.44))),
    Case("same opening, new end", False, (("apple", 12.32, 17), ("windows", 9.44, 16.86))),
    Case("refrain", False, (("example", 1.2, 4.9), ("example", 5, 13.2), ("example", 1.2, 4.9))),
    Case("two whole ad-libs", False, (("take1", 0, 25.7), ("take2", 0, 24.6))),
)


def _write(path: Path, parts: list[Floats]) -> Path:
    pause = np.zeros(round(_PAUSE_SECONDS * SAMPLE_RATE))
    samples = np.concatenate([piece for part in parts for piece in (part, pause)])
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return path


def main(data: Path, work: Path) -> None:
    store, right = AnalysisStore.for_user(), {True: 0, False: 0}
    work.mkdir(parents=True, exist_ok=True)
    sounds = {name: read_samples(store, data / path, Task()) for name, path in _FILES.items()}
    for number, case in enumerate(CASES):
        parts = [
            sounds[name][round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
            for name, start, end in case.parts
        ]
        source = StorySource(_write(work.resolve() / f"{number}.wav", parts))
        result = Engine().tighten(TightenRequest(source, ()))
        retakes = [removal for removal in result.removals if removal.kind == RemovalKind.RETAKE]
        *_, start, again = np.cumsum(
            [0, *(len(p) / SAMPLE_RATE + _PAUSE_SECONDS for p in parts[:-1])]
        )
        # A removal may start in the pause before the passage, and must end in the one after it.
        is_right = len(retakes) == case.is_retake and all(
            abs(take.span.start - start) < _PAUSE_SECONDS
            and abs(take.span.end - again) < _PAUSE_SECONDS
            for take in retakes
        )
        right[case.is_retake] += is_right
        print(
            "right" if is_right else "WRONG",
            case.name,
            [take.text for take in retakes],
            *result.notes,
        )
    total = sum(case.is_retake for case in CASES)
    print(f"Removed {right[True]} of {total} retakes.")
    print(f"Kept {right[False]} of {len(CASES) - total} other passages.")


if __name__ == "__main__":
    with scratch_folder():
        main(Path(sys.argv[1]), Path(sys.argv[2]))
