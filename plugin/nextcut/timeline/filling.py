"""Scales a cutaway of another shape to fill the frame, so that nothing shows beside it."""

from nextcut.timeline.geometry import Geometry, fitted
from nextcut.timeline.motion import Motion
from nextcut_proto.values import MediaInfo

# Across and down a picture, from 0 to 1.
Point = tuple[float, float]
MIDDLE: Point = (0.5, 0.5)


def leaves_bars(media: MediaInfo, frame: tuple[int, int]) -> bool:
    """Whether a file that is fitted into the frame leaves some of it free."""
    return not _fitted(media, frame).covers_frame


def share_shown(media: MediaInfo, frame: tuple[int, int]) -> float:
    """Returns how much of a file's picture is in the frame when it fills that."""
    return _fitted(media, frame).coverage


def filling_motion(media: MediaInfo, frame: tuple[int, int], centre: Point) -> Motion | None:
    """Returns the motion that fills the frame, with `centre` as near its middle as can be.

    It is None if the file has the frame's shape.
    """
    if not leaves_bars(media, frame):
        return None
    image = media.size_or(frame)
    zoom = max(frame[0] / image[0], frame[1] / image[1])
    # These count in frames.
    width, height = zoom * image[0] / frame[0], zoom * image[1] / frame[1]
    left, top = (
        min(0, max(1 - side, 0.5 - side * at))
        for side, at in zip((width, height), centre, strict=True)
    )
    geometry = Geometry((0, 0, 1, 1), (width, 0, left, 0, height, top))
    return Motion.from_states({0: (1, geometry)}, image, frame)


def _fitted(media: MediaInfo, frame: tuple[int, int]) -> Geometry:
    return fitted(media.size_or(frame), frame)
