"""Decodes a sparse sample of a video's frames, and as few others as it can.

Keyframes serve as the samples where they are close enough together. A longer group of pictures
(GOP) is decoded only as far as its view changes.
"""

import math
from collections import deque
from collections.abc import Iterator
from fractions import Fraction

import av
import cv2
import numpy as np

from nextcut_engine.arrays import Image
from nextcut_engine.media.container import Source, open_media
from nextcut_engine.media.gops import Gop, split_gops
from nextcut_engine.media.video import Frame, heic_frame, image_converter
from nextcut_engine.media.video_reader import Packet, VideoReader
from nextcut_proto.time import Span

# In seconds. Samples are at least a step apart, and at most the longest gap unless the view stays
# the same. Where packets hint at a cut, the gap before a keyframe is shorter.
_SAMPLE_STEP = Fraction(7, 5)
MAX_GAP, _MAX_GAP_OVER_CUT = Fraction(3), Fraction(2)
_MIN_SAMPLES = 4
# A last shot that is shorter than this is of no use.
_MIN_LAST_SHOT = Fraction(1, 5)
# Someone who talks and gestures stays below this, and so do about 1% of pairs of nearby shots.
_SAME_VIEW_DISTANCE = 0.25
_CELL_PIXELS = 8
# A GOP that is shorter than this share of the longest was ended early.
_FULL_GOP_SHARE = 0.95
# Keeps the noise in two plain images from counting as a difference, in squared grey levels.
_NOISE_VARIANCE = 25


def sample_frames(source: Source, decodes_all: bool = False) -> Iterator[Frame]:
    """Yields a frame about every two seconds, at the analysis size.

    While the view stays the same, it yields only keyframes, however far apart they are.
    `decodes_all` decodes every frame instead, and samples evenly.
    """
    if source.video_stream is None:
        yield heic_frame(source, None)
        return
    with open_media(source.info.path) as container:
        reader = VideoReader(source, container)
        sampler = Sampler(source, reader)
        if decodes_all or source.info.duration < MAX_GAP:
            yield from sampler.sample_evenly()
        else:
            yield from sampler.sample_sparsely()


def view_distance(first: Image, second: Image) -> float:
    """Returns how much two images' layouts of colour differ: 0 if equal, about 1 if unrelated."""
    scale = 1 / _CELL_PIXELS
    a, b = (
        cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype("f4")
        for image in (first, second)
    )
    spread = a.var((0, 1)).mean() + b.var((0, 1)).mean() + _NOISE_VARIANCE
    return float(np.mean((a - b) ** 2) / spread)


def _is_same_view(first: Frame, second: Frame | None) -> bool:
    return second is not None and view_distance(first.rgb, second.rgb) < _SAME_VIEW_DISTANCE


class Sampler:
    """Takes the samples of one file, in order.

    Of a GOP that lasts at most `skimmed_seconds` it takes only the keyframe, whatever happens in
    it. It lists in `unseen` those that it would otherwise have decoded.
    """

    def __init__(self, source: Source, reader: VideoReader, skimmed_seconds: int = 0) -> None:
        self.unseen: list[Span] = []
        self._skimmed_seconds = skimmed_seconds
        self._reader, self._convert = reader, image_converter(source, None)
        self._duration = source.info.duration
        self._step = min(_SAMPLE_STEP, self._duration / _MIN_SAMPLES)
        # A short clip's only keyframe may be its first frame, which is the least representative.
        self._max_gap = min(MAX_GAP, self._duration * Fraction(11, 20))
        self._latest: Frame | None = None
        self._longest_gop = Fraction(0)
        self._decoded_keyframe: tuple[Packet, Frame | None] | None = None

    @property
    def _due(self) -> Fraction:
        """The earliest time of the next sample."""
        return self._latest.time + self._step if self._latest else Fraction(0)

    def sample_evenly(self) -> Iterator[Frame]:
        """Decodes every frame, and yields one after each step."""
        reader = self._reader
        for frame in reader.with_sorted_timestamps(reader.decode(reader.packets())):
            if reader.time_of(frame.pts) >= self._due:
                self._latest = self._as_sample(frame)
                yield self._latest

    def sample_sparsely(self) -> Iterator[Frame]:
        """Yields the samples of each GOP. One that comes early must show something new."""
        self._reader.skip_all_but_references()
        for gop in split_gops(self._reader.packets()):
            for sample in self._samples_of(gop):
                if sample.time >= self._due or not _is_same_view(sample, self._latest):
                    self._latest = sample
                    yield sample

    def _samples_of(self, gop: Gop) -> Iterator[Frame]:
        first, following = gop.packets[0], gop.next_keyframe
        if gop.rest or first.pts is None or (following is not None and following.pts is None):
            return self._decode(gop, self._due)
        end = self._duration if following is None else self._reader.time_of(following.pts)
        span = Span(start := self._reader.time_of(first.pts), max(start, end))
        self._longest_gop = max(self._longest_gop, span.duration)
        is_short = span.duration <= self._max_gap and not first.is_discard
        return self._of_short_gop(gop, span) if is_short else self._of_long_gop(gop, span)

    def _of_short_gop(self, gop: Gop, span: Span) -> Iterator[Frame]:
        if span.start >= self._due:
            keyframe = self._keyframe(gop.packets[0])
            yield from [keyframe] if keyframe else self._decode(gop, span.start)
        last_shot = self._last_shot_start(gop, span)
        if last_shot and self._latest and last_shot > self._latest.time:
            yield from self._decode(gop, last_shot, last_shot)

    def _of_long_gop(self, gop: Gop, span: Span) -> Iterator[Frame]:
        last_cut = max(gop.possible_cuts(self._reader))
        keyframe = final_view = None
        if gop.next_keyframe is not None:
            may_skim = span.duration <= self._skimmed_seconds
            if may_skim or last_cut == span.start:
                keyframe = self._keyframe(gop.packets[0])
            if span.end - last_cut > self._max_gap:
                final_view = self._keyframe(gop.next_keyframe)
            # Another view between two equal ones would leave a large packet, where it ends.
            if keyframe and last_cut == span.start and _is_same_view(keyframe, final_view):
                if span.duration >= _FULL_GOP_SHARE * self._longest_gop:
                    yield keyframe
                    return
                # An early keyframe marks a cut, so the view returns from another, such as black.
                final_view = None
            if keyframe and may_skim:
                self.unseen.append(span)
                yield keyframe
                return
        until = max(span.end - self._max_gap, min(last_cut, span.end - _MAX_GAP_OVER_CUT))
        for sample in self._decode(gop, self._due, until, self._last_shot_start(gop, span)):
            yield sample
            if sample.time >= last_cut and _is_same_view(sample, final_view):
                return

    def _last_shot_start(self, gop: Gop, span: Span) -> Fraction:
        """Returns the last possible cut of the GOP at the file's end, or 0 for any other GOP."""
        latest = self._duration - _MIN_LAST_SHOT
        cuts = gop.possible_cuts(self._reader) if latest in span else []
        return max((time for time in cuts if time <= latest), default=Fraction(0))

    def _keyframe(self, packet: Packet) -> Frame | None:
        """Decodes a keyframe by itself, or returns None if that gives no picture."""
        if self._decoded_keyframe is None or self._decoded_keyframe[0] is not packet:
            samples = [self._as_sample(frame) for frame in self._reader.decode([packet])]
            self._decoded_keyframe = packet, next(iter(samples), None)
        return self._decoded_keyframe[1]

    def _decode(
        self, gop: Gop, due: Fraction, until: Fraction | None = None, extra: Fraction = Fraction(0)
    ) -> Iterator[Frame]:
        """Yields a sample at `due` and after each step, until it has one at or after `until`.

        It takes one more at `extra`, unless that is 0. The times are chosen among the packets that
        are no B-frames, so that nothing after the last sample is decoded.
        """
        reader, chosen = self._reader, deque[Fraction]()

        def needed_packets(due: Fraction) -> Iterator[Packet]:
            latest: Fraction | float = -math.inf
            for packet in gop:
                if packet.pts is None or (time := reader.time_of(packet.pts)) < latest:
                    if packet.pts is None or reader.needs_b_frames:
                        yield packet
                    continue
                if is_chosen := time >= due or (extra > 0 and latest < extra <= time):
                    chosen.append(time)
                    due = time + self._step
                yield packet
                if is_chosen and until is not None and time >= max(until, extra):
                    return
                latest = time

        for frame in reader.decode(needed_packets(due)):
            if chosen and chosen[0] <= (time := reader.time_of(frame.pts)):
                while chosen and chosen[0] <= time:
                    chosen.popleft()
                yield self._as_sample(frame)

    def _as_sample(self, frame: av.VideoFrame) -> Frame:
        return Frame(self._reader.time_of(frame.pts), self._convert(frame))
