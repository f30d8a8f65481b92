"""Decodes the frames of clips, and hands each decoder on to the next clip that it is near to."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av

from nextcut_engine.media.video import FrameFinder
from nextcut_engine.recording.composition import Clip

# A reversed clip is decoded forwards, this many frames at a time.
_REVERSE_BATCH_FRAMES = 16


class Decoders:
    """The open decoders of one job. `expected_seconds` is about how much the job will read."""

    def __init__(self, expected_seconds: Fraction) -> None:
        self.damaged_files: set[Path] = set()
        self._expected_seconds = expected_seconds
        # The decoders of the clips that have ended, the latest last, and how many ended just now.
        self._unused: list[FrameFinder] = []
        self._just_ended = 0

    def frames_of(
        self, clip: Clip, positions: Sequence[Fraction]
    ) -> Iterator[av.VideoFrame | None]:
        """Yields the clip's frame at each position. The positions must be in ascending order.

        A frame that a damaged file lacks is None, and the file is added to `damaged_files`.
        """
        times = _media_times(clip, positions)
        finder = self._take(clip, times[0])
        frames: Iterator[av.VideoFrame | None] = map(finder.frame_at, times)
        if clip.is_reversed:
            frames = _find_backwards(finder, times)
        for number, frame in enumerate(frames, 1):
            if frame is None:
                self.damaged_files.add(clip.media.path)
            if number == len(times):
                self._unused.append(finder)
                self._just_ended += 1
            yield frame

    def close_unused(self) -> None:
        """Closes the decoders that no clip has taken over. Call it once for each output frame.

        The latest of them stays open, for an edit that comes back to it after a cutaway.
        """
        del self._unused[: -1 - self._just_ended]
        self._just_ended = 0

    def _take(self, clip: Clip, time: Fraction) -> FrameFinder:
        for finder in self._unused:
            if finder.source.info.path == clip.media.path and finder.is_near(time):
                self._unused.remove(finder)
                return finder
        seconds = min(self._expected_seconds, clip.span.duration)
        return FrameFinder(clip.media.source, seconds, has_alpha(clip))


def has_alpha(clip: Clip) -> bool:
    """Returns whether the frames of a clip have an alpha channel."""
    return clip.media.info.video is not None and clip.media.info.video.has_alpha


def _media_times(clip: Clip, positions: Sequence[Fraction]) -> list[Fraction]:
    if clip.media.info.is_photo:
        return [Fraction(0)] * len(positions)
    rate = clip.media.info.rate
    # Timestamps are rounded, so a frame may be stamped a little after it is due.
    slack = (-1 if clip.is_reversed else 1) / rate / 4 if rate else 0
    return [max(Fraction(0), clip.media_time(position) + slack) for position in positions]


def _find_backwards(
    finder: FrameFinder, times: Sequence[Fraction]
) -> Iterator[av.VideoFrame | None]:
    for first in range(0, len(times), _REVERSE_BATCH_FRAMES):
        batch = times[first : first + _REVERSE_BATCH_FRAMES]
        yield from reversed([finder.frame_at(time) for time in reversed(batch)])
