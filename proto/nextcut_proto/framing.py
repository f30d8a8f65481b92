"""The values that say how a recording's picture is fitted into a video of another shape.

Each dataclass mirrors the message of the same name in `engine.proto`, which documents the fields.
"""

from bisect import bisect_right
from dataclasses import astuple, dataclass
from enum import IntEnum
from fractions import Fraction

from nextcut_proto.time import Span
from nextcut_proto.values import StorySource


class Layout(IntEnum):
    """How a shot is arranged in the frame."""

    AUTO = 0
    FOLLOW = 1
    SPLIT = 2
    FIT = 3
    SLIDE = 4


@dataclass(frozen=True)
class Rect:
    """A part of a frame, which runs from (0, 0) at the top left to (1, 1)."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        """The width, as a fraction of the frame's."""
        return self.right - self.left

    @property
    def height(self) -> float:
        """The height, as a fraction of the frame's."""
        return self.bottom - self.top

    def intersection(self, other: "Rect") -> "Rect | None":
        """Returns the part that both cover, or None if there is none."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        both = Rect(left, top, min(self.right, other.right), min(self.bottom, other.bottom))
        return both if both.width > 0 and both.height > 0 else None

    def mapped(self, source: "Rect", target: "Rect") -> "Rect":
        """Returns where the rectangle goes when `source` is stretched onto `target`."""
        left, right = (
            target.left + (side - source.left) / source.width * target.width
            for side in (self.left, self.right)
        )
        top, bottom = (
            target.top + (side - source.top) / source.height * target.height
            for side in (self.top, self.bottom)
        )
        return Rect(left, top, right, bottom)


WHOLE_FRAME = Rect(0, 0, 1, 1)
# A blurred pane is darkened to this fraction, in a render and in a timeline.
BACKGROUND_BRIGHTNESS = 0.7


@dataclass(frozen=True)
class CropKeyframe:
    """The part of the recording's frame that a pane shows at one time."""

    seconds: float
    crop: Rect


@dataclass(frozen=True)
class Pane:
    """A crop of the recording's frame, at its place in the new frame."""

    place: Rect
    keyframes: tuple[CropKeyframe, ...]
    is_blurred: bool = False

    def crop_at(self, seconds: float) -> Rect:
        """Interpolates linearly between keyframes. Outside their range, the nearest one holds."""
        index = bisect_right(self.keyframes, seconds, key=lambda keyframe: keyframe.seconds)
        if index in (0, len(self.keyframes)):
            return self.keyframes[max(0, index - 1)].crop
        before, after = self.keyframes[index - 1 : index + 1]
        fraction = (seconds - before.seconds) / (after.seconds - before.seconds)
        sides = zip(astuple(before.crop), astuple(after.crop), strict=True)
        return Rect(*(first + fraction * (last - first) for first, last in sides))


@dataclass(frozen=True)
class FramedShot:
    """A stretch of a recording with one arrangement of panes."""

    span: Span
    layout: Layout
    panes: tuple[Pane, ...]
    keep_clear: tuple[Rect, ...] = ()


@dataclass(frozen=True)
class Framing:
    """The size of the new frame, and how each shot is arranged in it."""

    width: int
    height: int
    shots: tuple[FramedShot, ...]


@dataclass(frozen=True)
class FramingRequest:
    """A request to frame some spans of a recording."""

    source: StorySource
    spans: tuple[Span, ...]
    aspect: Fraction | None = None
    layout: Layout = Layout.AUTO


@dataclass(frozen=True)
class FramingResult:
    """The framing of some spans of a recording."""

    framing: Framing
    notes: tuple[str, ...] = ()
