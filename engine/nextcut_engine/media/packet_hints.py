"""Tells from the sizes of a video's packets where it has no transition, and where it is not blank.

Sizes never show that something happens. They only rule it out, so that less need be decoded.
"""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from av.container import InputContainer
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.arrays import Flags, Floats, Ints, true_runs
from nextcut_engine.media.container import Source
from nextcut_engine.media.video_reader import Packet, VideoReader
from nextcut_proto.time import Span

# Without B-frames, each of their packets codes just the change from the frame before. VP9 and AV1
# may code a change early, in a frame that is never shown.
_CODECS_WITHOUT_HIDDEN_FRAMES = "h264", "hevc"
# Even a jump cut takes twice the bytes of the packets around it, unless the encoder evens out the
# sizes. Where it does, or where much moves, packets are a larger share of the usual keyframe.
_MAX_PROMINENCE, _MAX_KEYFRAME_SHARE = 1.8, 0.2
_NEIGHBOURS = 2
# A dissolve makes several packets this much larger than their GOP's median, and its faint ends may
# lie so many seconds further out. A fade may show only in the small packets of its black.
_DISSOLVE_RATIO, _DISSOLVE_SECONDS = 2.5, 1
_BLACK_RATIO, _FADE_SECONDS = 1 / 6, 2.5
_ROUNDING_SECONDS = 0.1
# These code an unchanged picture in next to nothing: its headers, and a byte for so many pixels.
_CODECS_WITH_CHEAP_STILLS = "h264", "hevc", "vp9", "av1"
_HEADER_BYTES, _STILL_PIXELS_PER_BYTE = 200, 8192
# A packet with this share of the usual size counts as still too.
_STILL_SHARE = 0.1
_PADDING_BYTES = 8


@dataclass(frozen=True)
class PacketHints:
    """What the packets of one file rule out. By default, that is nothing."""

    # Shape (spans, 2): the start and end in seconds of each stretch without any transition.
    steady: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    # Likewise, of each stretch in which the picture keeps changing, as a blank one does not.
    moving: Floats = field(default_factory=lambda: np.zeros((0, 2)))

    def rules_out_transitions(self, span: Span) -> bool:
        """Whether no cut, dissolve or fade touches a span."""
        return _covers(self.steady, span, _ROUNDING_SECONDS)

    def rules_out_blanks(self, span: Span) -> bool:
        """Whether the picture stays plain for no two seconds of a span. Grain can hide that."""
        return _covers(self.moving, span, 0)


class NotingReader(VideoReader):
    """A reader that notes the size of each packet. It must read the whole file once, in order."""

    def __init__(self, source: Source, container: InputContainer) -> None:
        super().__init__(source, container)
        self._notes = array("q")
        self._is_timed = True

    def packets(self) -> Iterator[Packet]:
        """Yields the packets from the current position on."""
        for packet in super().packets():
            self._is_timed &= packet.pts is not None
            self._notes.extend((packet.pts or 0, _unpadded_size(packet), packet.is_keyframe))
            yield packet

    def hints(self) -> PacketHints:
        """Returns what the packets so far rule out."""
        if not self._is_timed or not any(self._notes[2::3]):
            return PacketHints()
        ticks, sizes, keyframe_flags = np.reshape(self._notes, (-1, 3)).T
        origin, codec = self.time_of(0), self.stream.codec_context
        seconds = ticks * float(self.time_of(1) - origin) + float(origin)
        is_in_order = ticks >= np.maximum.accumulate(ticks)
        hints = PacketHints()
        # In AVI, only the decoder tells of B-frames.
        has_b_frames = codec.has_b_frames or not is_in_order.all()
        if codec.codec.canonical_name in _CODECS_WITHOUT_HIDDEN_FRAMES and not has_b_frames:
            hints = PacketHints(_steady_spans(seconds, sizes, np.flatnonzero(keyframe_flags)))
        if codec.codec.canonical_name in _CODECS_WITH_CHEAP_STILLS:
            pixels = self.stream.width * self.stream.height
            moving = _moving_spans(seconds[is_in_order], sizes[is_in_order], pixels)
            hints = replace(hints, moving=moving)
        return hints


def _unpadded_size(packet: Packet) -> int:
    """Returns a packet's size, or 0 if it was filled up to a constant bit rate."""
    end = bytes(memoryview(packet)[-_PADDING_BYTES - 1 : -1])
    return 0 if end == end[:1] * _PADDING_BYTES else packet.size


def _steady_spans(seconds: Floats, sizes: Ints, keyframes: Ints) -> Floats:
    """Returns the stretches between the packets that may belong to a transition."""
    may_change = np.ones(len(sizes), bool)
    is_raised, is_lowered = np.zeros((2, len(sizes)), bool)
    most = _MAX_KEYFRAME_SHARE * np.median(sizes[keyframes])
    for keyframe, end in pairwise([*keyframes, len(sizes)]):
        rows = slice(keyframe + 1, end)
        if len(own := sizes[rows]) <= 2 * _NEIGHBOURS:
            continue
        around = sliding_window_view(np.pad(own, _NEIGHBOURS, "reflect"), 2 * _NEIGHBOURS + 1)
        level, usual = np.median(around, axis=1), np.median(own)
        may_change[rows] = (own == 0) | (own >= np.minimum(_MAX_PROMINENCE * level, most))
        is_raised[rows] = level >= min(_DISSOLVE_RATIO * usual, most)
        is_lowered[rows] = level <= _BLACK_RATIO * usual
    may_change |= _is_near(seconds, seconds[is_raised], _DISSOLVE_SECONDS)
    may_change |= _is_near(seconds, seconds[is_lowered], _FADE_SECONDS)
    may_change[-1] = True
    return np.reshape([seconds[[a - 1, b]] for a, b in true_runs(~may_change)], (-1, 2))


def _moving_spans(seconds: Floats, sizes: Ints, pixels: int) -> Floats:
    """Returns the runs of whole seconds in which most packets are too large for a still picture."""
    still = max(_HEADER_BYTES + pixels / _STILL_PIXELS_PER_BYTE, _STILL_SHARE * np.median(sizes))
    # A file's timestamps can jump by years.
    wholes, rows = np.unique(np.floor(seconds), return_inverse=True)
    moving = wholes[np.bincount(rows, np.where(sizes > still, 1, -1)) > 1]
    return np.column_stack([np.setdiff1d(moving, moving + 1), np.setdiff1d(moving + 1, moving)])


def _is_near(seconds: Floats, others: Floats, reach: float) -> Flags:
    return others.searchsorted(seconds - reach) < others.searchsorted(seconds + reach, "right")


def _covers(spans: Floats, span: Span, margin: float) -> bool:
    starts, ends = spans.T
    return bool(np.any((starts <= float(span.start) - margin) & (float(span.end) + margin <= ends)))
