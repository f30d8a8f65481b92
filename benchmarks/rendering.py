"""Times a vertical, captioned render of 1080p against ffmpeg's, and measures its memory.

    python -m benchmarks.rendering DATA/presenter WORK [--seconds 60] [--long 600]

WORK keeps the encoded footage for another run. It needs `ffmpeg`.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import footage
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import PeakMemory, cpu_seconds, time_nextcut, warm_engine
from nextcut_engine.media.h264 import X264_PRESET
from nextcut_engine.rendering.soundtrack import AUDIO_BIT_RATE
from nextcut_engine.rendering.video_track import CRF

_TARGET_RATIO, _MAX_MEGABYTES = 1.5, 2500
_WARM_UP_SECONDS = 3


@dataclass(frozen=True)
class Cost:
    """What some work took, in seconds on the clock and in seconds of CPU time."""

    wall: float
    cpu: float

    @classmethod
    def of(cls, work: Callable[[], object]) -> "Cost":
        """Does the work, and measures it."""
        cpu, wall = cpu_seconds(), time.perf_counter()
        work()
        return cls(time.perf_counter() - wall, cpu_seconds() - cpu)


def render_command(video: Path, seconds: int, folder: Path) -> tuple[object, ...]:
    """Returns the arguments of a command that renders the first `seconds` of a video."""
    (ranges := folder / f"{seconds}.csv").write_text(f"start,end,title\n0,{seconds},A short\n")
    return "stories", video, "--ranges", ranges, "--render", folder, "--vertical", "--captions"


def render_with_ffmpeg(video: Path, seconds: int, folder: Path) -> None:
    """Crops, scales and encodes the first `seconds` of a video, with the settings of nextcut."""
    footage.ffmpeg(
        *("-t", seconds, "-i", video, "-vf", "crop=608:1080,scale=1080:1920"),
        *("-c:v", "libx264", "-preset", X264_PRESET, "-crf", CRF),
        *("-c:a", "aac", "-b:a", AUDIO_BIT_RATE, "-movflags", "+faststart", folder / "ffmpeg.mp4"),
    )


def measure(clips: Path, work: Path, seconds: int, long_seconds: int) -> Iterator[SpeedRow]:
    """Yields the rows of the table. There is none for the long render if `long_seconds` is 0."""
    encoding = replace(footage.FULL_HD, seconds=seconds)
    video = footage.join_clips(sorted(clips.glob("*.mp4")), encoding, work / f"talk-{seconds}.mp4")
    warm_up = footage.make_excerpt(video, 0, _WARM_UP_SECONDS, work / "warm-up.mp4")
    with TemporaryDirectory(dir=work) as scratch:
        folder = Path(scratch)
        with warm_engine(work / "home", render_command(warm_up, _WARM_UP_SECONDS, folder)) as peak:
            # Finding stories comes before a render. It leaves the transcript in the cache, and its
            # models in memory.
            time_nextcut("stories", video)
            theirs = Cost.of(lambda: render_with_ffmpeg(video, seconds, folder))
            command = render_command(video, seconds, folder)
            peak.megabytes = 0
            for name in ("cold", "warm"):
                ours = Cost.of(lambda: time_nextcut(*command))
                yield SpeedRow(f"{name}, clock", ours.wall, "ffmpeg", theirs.wall, _TARGET_RATIO)
                yield SpeedRow(f"{name}, CPU", ours.cpu, "ffmpeg", theirs.cpu, _TARGET_RATIO)
            yield _memory_row(seconds, peak)
            if long_seconds:
                time_nextcut("stories", looped := footage.loop_video(video, long_seconds))
                peak.megabytes = 0
                time_nextcut(*render_command(looped, long_seconds, folder))
                yield _memory_row(long_seconds, peak)


def _memory_row(seconds: int, peak: PeakMemory) -> SpeedRow:
    return SpeedRow(f"memory, {seconds} s", peak.megabytes, "limit", _MAX_MEGABYTES, 1, "MB")


def main() -> None:
    """Prints the rows of a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--long", type=int, default=600, help="0 leaves the long render out")
    arguments = parser.parse_args()
    for row in measure(
        arguments.clips, arguments.work.resolve(), arguments.seconds, arguments.long
    ):
        print(row, flush=True)


if __name__ == "__main__":
    main()
