"""Measures a range of frames that can grow at either end, and measures no frame twice."""

from collections.abc import Iterator
from fractions import Fraction

from nextcut_engine.analysis.exact import FrameMeasurements
from nextcut_engine.analysis.shot_detection.detector import (
    CHUNK_FRAMES,
    MARGIN_FRAMES,
    detect_flags,
)
from nextcut_engine.analysis.shot_detection.frame_difference import FrameMeter, MeasuredFrame
from nextcut_engine.media.container import Source
from nextcut_engine.media.video import Frame, every_frame
from nextcut_proto.time import DEFAULT_RATE, Span

# New frames can change the flags of a margin of old ones, which need a margin of their own.
_KEPT_FRAMES = 2 * MARGIN_FRAMES
# A step in `FrameDifference.raw_structure` that may be a cut, and how many frames show if it is.
_ABRUPT, _FRAMES_AFTER_ABRUPT = 0.25, 4


class GrowingRange:
    """Consecutive frames of a file. It keeps the images of only those near its ends."""

    def __init__(self, source: Source, limit: Span) -> None:
        """It starts out empty at the start of `limit`, and never grows past its end."""
        # None until it has a frame.
        self.seen: FrameMeasurements | None = None
        # How far it has grown. The file's first frame may come later than this starts.
        self.span = Span(limit.start, limit.start)
        self._source, self._end = source, limit.end
        self._head: list[MeasuredFrame] = []
        self._tail: list[MeasuredFrame] = []
        self._meter, self._later = FrameMeter(), self._decode(limit)
        self._upcoming = next(self._later, None)

    def grow_forward(self, end: Fraction, pauses_after: Fraction) -> None:
        """Grows towards `end`, but pauses soon after a possible cut that follows `pauses_after`."""
        frames, most = list(self._tail), len(self._tail) + CHUNK_FRAMES
        while self._upcoming and len(frames) < most and (self._upcoming.time < end or not frames):
            frames.append(self._meter.measure(self._upcoming))
            if self._upcoming.time > pauses_after and _ends_abruptly(frames):
                most = min(most, len(frames) + _FRAMES_AFTER_ABRUPT)
            self._upcoming = next(self._later, None)
        self.span = Span(self.span.start, self._upcoming.time if self._upcoming else self._end)
        if not frames:
            return
        seen = FrameMeasurements.of_frames(frames, detect_flags(frames), self.span.end)
        if self.seen and (older := len(self.seen.flags) - len(self._tail)):
            settled = self.seen.part(0, older + MARGIN_FRAMES)
            seen = FrameMeasurements.joined([settled, seen.part(MARGIN_FRAMES, len(frames))])
        else:
            self._head = frames[:_KEPT_FRAMES]
        self.seen, self._tail = seen, frames[-_KEPT_FRAMES:]

    def grow_back(self, start: Fraction) -> None:
        """Grows towards `start`. It must have a frame already."""
        assert self.seen is not None
        first, meter = self._head[0].frame, FrameMeter()
        rate = self._source.info.rate or DEFAULT_RATE
        start = max(start, min(self.span.start, first.time) - CHUNK_FRAMES / rate)
        self.span = Span(start, self.span.end)
        earlier = self._decode(Span(start, first.time))
        frames = [meter.measure(frame) for frame in earlier if frame.time < first.time]
        frames += [meter.measure(first), *self._head[1:]]
        seen = FrameMeasurements.of_frames(frames, detect_flags(frames), self.span.end)
        if len(self.seen.flags) > len(self._head):
            settled = self.seen.part(len(self._head) - MARGIN_FRAMES, len(self.seen.flags))
            seen = FrameMeasurements.joined([seen.part(0, len(frames) - MARGIN_FRAMES), settled])
        else:
            self._tail = frames[-_KEPT_FRAMES:]
        self.seen, self._head = seen, frames[:_KEPT_FRAMES]

    def _decode(self, span: Span) -> Iterator[Frame]:
        return every_frame(self._source, span, fast_decode=True)


def _ends_abruptly(frames: list[MeasuredFrame]) -> bool:
    changes = [measured.difference.raw_structure for measured in frames[-3:]]
    # The first frame of all has no change.
    return len(changes) == 3 and changes[2] - changes[1] > _ABRUPT
