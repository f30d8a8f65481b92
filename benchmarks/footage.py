"""Real films, encoded as cameras and editors do. Each file is made once, with `ffmpeg`."""

import math
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from benchmarks.films import Film
from nextcut_proto.time import Span

_TAKE_SECONDS = (10, 20, 10, 40, 20)


@dataclass(frozen=True)
class Encoding:
    name: str
    size: str
    codec: str
    keyframe_seconds: int
    # So much of each film is used.
    seconds: int = 3600


_H264 = "libx264 -preset superfast -g 1000 -sc_threshold 0"
_HEVC = "libx265 -preset ultrafast -x265-params log-level=none:scenecut=0:open-gop=0"
FULL_HD = Encoding("1080p H.264", "1920:1080", f"{_H264} -b:v 12M", 2)
LONG_GOP = Encoding("1080p H.264, 10 s GOP", "1920:1080", f"{_H264} -b:v 12M", 10, seconds=240)
ULTRA_HD = Encoding("4K HEVC", "3840:2160", f"{_HEVC} -b:v 45M", 2, seconds=120)
SMALL = Encoding("360p H.264", "640:360", f"{_H264} -b:v 1500k", 2)


def ffmpeg(*words: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, words)], check=True)


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    """A run that was stopped must not leave a short file for the next."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"partial-{path.name}")
    yield partial
    partial.rename(path)


def encoded(film: Film, encoding: Encoding, work: Path) -> Path:
    """With a fixed GOP, so that no keyframe gives a cut away."""
    if not (path := work / encoding.name / f"{film.path.stem}.mp4").exists():
        with _whole(path) as partial:
            ffmpeg("-i", film.path, *_options(encoding), partial)
    return path


def excerpt(video: Path, start: int, seconds: int, path: Path) -> Path:
    """From a keyframe. Its name is written into it, so that no two are copies."""
    if not path.exists():
        with _whole(path) as partial:
            named = ("-metadata", f"title={path.stem}")
            ffmpeg("-ss", start, "-i", video, "-t", seconds, "-c", "copy", *named, partial)
    return path


def takes(films: list[Film], encoding: Encoding, work: Path) -> Path:
    """A folder in which the films lie end to end, in clips of 10 to 40 s."""
    folder, lengths = work / encoding.name / "takes", cycle(_TAKE_SECONDS)
    for film in films:
        video, start = encoded(film, encoding, work), 0
        while start + (length := next(lengths)) <= min(film.valid_until, encoding.seconds):
            excerpt(video, start, length, folder / f"{film.path.stem}-{start:03}.mp4")
            start += length
    return folder


def looped(video: Path, seconds: int) -> Path:
    if not (path := video.with_stem(f"{video.stem}-{seconds}s")).exists():
        with _whole(path) as partial:
            ffmpeg("-stream_loop", -1, "-i", video, "-t", seconds, "-c", "copy", partial)
    return path


def spoken_over(video: Path, text: str, seconds: int) -> Path:
    """The video's start, with `espeak-ng` reading the text in place of its sound."""
    if not (path := video.with_stem(f"{video.stem}-spoken")).exists():
        with _whole(path) as partial:
            voice = partial.with_suffix(".wav")
            subprocess.run(["espeak-ng", "-s", "160", "-w", voice], input=text.encode(), check=True)
            streams = ("-map", "0:v", "-map", "1:a", "-c:v", "copy", "-ar", 48000, "-ac", 2)
            ffmpeg("-i", video, "-i", voice, *streams, "-t", seconds, partial)
            voice.unlink()
    return path


def whole_shots(films: list[Film], work: Path) -> Path:
    """A folder of raw takes: each shot that has six seconds or more between keyframes."""
    folder = work / FULL_HD.name / "shots"
    for film in films:
        for start, end in film.shots:
            first, last = 2 * math.ceil(start / 2), 2 * math.floor(min(end, film.valid_until) / 2)
            if last - first >= 6:
                path = folder / f"{film.path.stem}-{first:03}.mp4"
                excerpt(encoded(film, FULL_HD, work), first, last - first, path)
    return folder


def many_clips(films: list[Film], count: int, work: Path) -> Path:
    """Clips of four seconds. The films are too short for so many, so they overlap and recur."""
    folder = work / FULL_HD.name / f"{count} clips"
    starts = [(film, start) for film in films for start in range(0, int(film.valid_until) - 4, 2)]
    for number in range(count):
        # Evenly through the films, so that a few clips are of the same mix as many.
        film, start = starts[number * len(starts) // count]
        excerpt(encoded(film, FULL_HD, work), start, 4, folder / f"{count}-{number:04}.mp4")
    return folder


def take_of(film: Film, span: Span, work: Path) -> Path:
    """One shot as a small file of its own."""
    path = work / SMALL.name / "shots" / f"{film.path.stem}-{float(span.start):07.2f}.mp4"
    if not path.exists():
        with _whole(path) as partial:
            # A frame is left out at each end, since the labels are no more exact.
            ends = "-ss", float(span.start) + 0.05, "-t", float(span.duration) - 0.1
            ffmpeg(*ends, "-i", film.path, *_options(SMALL), partial)
    return path


def _options(encoding: Encoding) -> list[object]:
    size = encoding.size
    return [
        *("-t", encoding.seconds, "-c:a", "aac", "-ar", 48000),
        *("-vf", f"scale={size}:force_original_aspect_ratio=increase,crop={size},setsar=1"),
        *("-force_key_frames", f"expr:gte(t,n_forced*{encoding.keyframe_seconds})"),
        *("-c:v", *encoding.codec.split()),
    ]
