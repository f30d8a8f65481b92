"""Compares the CPU time of framing a minute of 1080p with that of decoding it once.

    python -m benchmarks.framing_speed DATA/presenter WORK

WORK keeps the encoded footage for another run. It needs `ffmpeg`.
"""

import sys
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av

from benchmarks import footage
from benchmarks.command import scratch_folder
from benchmarks.stopwatch import cpu_seconds
from nextcut.client.engine import Engine
from nextcut_proto.framing import FramingRequest
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource

_SECONDS = 60


def framing_cost(video: Path, start: int, end: int, aspect: Fraction) -> float:
    """Returns the CPU seconds that the engine and its workers spend on one request."""
    before = cpu_seconds()
    spans = (Span(Fraction(start), Fraction(end)),)
    Engine().find_framing(FramingRequest(StorySource(video.resolve()), spans, aspect))
    return cpu_seconds() - before


def decoding_cost(video: Path) -> float:
    """Returns the CPU seconds of decoding every frame, and doing nothing with it."""
    before = time.process_time()
    with av.open(video) as container:
        for _ in container.decode(video=0):
            pass
    return time.process_time() - before


def main(clips: Path, work: Path) -> None:
    """Prints the table. NEXTCUT_HOME must be unset, so that the cache starts empty."""
    encoding = replace(footage.FULL_HD, seconds=_SECONDS)
    video = footage.join_clips(sorted(clips.glob("*.mp4")), encoding, work / f"talk-{_SECONDS}.mp4")
    with scratch_folder():
        # The first request also starts the engine and a worker.
        framing_cost(next(clips.glob("*.mp4")), 0, 1, Fraction(1))
        rows = {
            "Decoding once": decoding_cost(video),
            "Framing at 9:16": framing_cost(video, 0, _SECONDS, Fraction(9, 16)),
            "Then a shorter span, at 1:1": framing_cost(video, 2, _SECONDS - 1, Fraction(1)),
        }
    print("| Work | CPU seconds |\n|---|---|")
    for name, seconds in rows.items():
        print(f"| {name} | {seconds:.1f} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
