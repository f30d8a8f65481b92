"""Makes the video track of a render. Each frame stays in one worker from decoder to encoder."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import av

from nextcut_engine.media.h264 import encode_h264, new_h264_encoder
from nextcut_engine.recording.composition import Composition
from nextcut_engine.rendering.blending import OverlayBlender
from nextcut_engine.rendering.captions import CaptionRenderer, Overlay
from nextcut_engine.rendering.compositing import Compositor
from nextcut_engine.rendering.frames import Size, frame_size
from nextcut_engine.rendering.isolated import composite_in_worker
from nextcut_engine.rendering.kept_ranges import KeptRange, position_at
from nextcut_engine.rendering.panes import PanePainter
from nextcut_engine.runtime.task import Task
from nextcut_proto.framing import Framing, Pane

CRF = 18
# Positions are listed this many at a time, so that memory does not grow with a range's length.
_BATCH_FRAMES = 1000


@dataclass(frozen=True)
class EncodedFrame:
    """A packet of H.264 that can be pickled. Its timestamps count frames."""

    data: bytes
    pts: int | None
    dts: int | None
    is_keyframe: bool


@dataclass(frozen=True)
class VideoTrack:
    """What the picture of a video shows. The edges of the ranges lie on frames."""

    ranges: Sequence[KeptRange]
    rate: Fraction
    framing: Framing
    captions: CaptionRenderer | None

    @property
    def size(self) -> Size:
        """The width and height of the video."""
        return self.framing.width, self.framing.height

    def panes_at(self, position: Fraction) -> Sequence[Pane]:
        """Returns the panes that show the recording's frame at a position."""
        shots, slack = self.framing.shots, 1 / self.rate / 4
        index = bisect_right(shots, position + slack, key=lambda shot: shot.span.start)
        return shots[max(0, index - 1)].panes

    def overlays_at(self, position: Fraction, kept: KeptRange) -> Sequence[Overlay]:
        """Returns the text over the recording's frame at a position in one of the ranges."""
        return self.captions.overlays_at(float(position + kept.shift)) if self.captions else ()

    def encode(self, recording: Composition, task: Task) -> Iterator[EncodedFrame]:
        """Yields the track's packets in decoding order, and reports progress."""
        batches = composite_in_worker(
            recording,
            [kept.span for kept in self.ranges],
            frame_size(recording),
            lambda number: position_at(self.ranges, number / self.rate),
            task,
            _encode,
            self,
        )
        for number, packets in enumerate(batches):
            task.progress("Rendering", float(number / self.rate / self.ranges[-1].end))
            yield from packets


def _encode(compositor: Compositor, track: VideoTrack) -> Iterator[list[EncodedFrame]]:
    encoder = new_h264_encoder(track.size, track.rate, CRF)
    for packets in encode_h264(encoder, track.rate, _frames(compositor, track)):
        yield [EncodedFrame(bytes(p), p.pts, p.dts, p.is_keyframe) for p in packets]


def _frames(compositor: Compositor, track: VideoTrack) -> Iterator[av.VideoFrame]:
    painter, blender = PanePainter(track.size), OverlayBlender()
    for kept in track.ranges:
        numbers = range(int(kept.span.start * track.rate), int(kept.span.end * track.rate))
        for first in range(0, len(numbers), _BATCH_FRAMES):
            positions = [number / track.rate for number in numbers[first : first + _BATCH_FRAMES]]
            for position, picture in zip(positions, compositor.pictures(positions), strict=True):
                frame = painter.paint(picture, track.panes_at(position), float(position))
                blender.blend(frame, track.overlays_at(position, kept))
                yield frame
