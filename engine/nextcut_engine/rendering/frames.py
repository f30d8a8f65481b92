"""The picture that shows at each frame of the output."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.library import Media
from nextcut_engine.arrays import Image
from nextcut_engine.media.pictures import pictures_at
from nextcut_engine.recording.pieces import Piece
from nextcut_engine.task import Task
from nextcut_engine.workers.decoders import streamed

# A clip in reverse is decoded forwards, so many frames at a time.
_HELD_FRAMES = 16

Size = tuple[int, int]


def size_of(media: Media) -> Size:
    assert media.info.picture is not None
    return media.info.picture.width, media.info.picture.height


def frames_of(
    piece: Piece, positions: Sequence[Fraction], size: Size, task: Task
) -> Iterator[Image]:
    """One for each position. They must be in order."""
    rate = piece.media.info.rate
    # Timestamps are rounded, so a frame may be stamped a little after it is due.
    slack = (-1 if piece.is_reversed else 1) / rate / 4 if rate else 0
    times = [max(Fraction(0), piece.media_time(position) + slack) for position in positions]
    if not piece.is_reversed:
        yield from _showing(piece.media, times, size, task)
        return
    for first in range(0, len(times), _HELD_FRAMES):
        held = list(_showing(piece.media, times[first : first + _HELD_FRAMES][::-1], size, task))
        yield from reversed(held)


def _showing(media: Media, times: Sequence[Fraction], size: Size, task: Task) -> Iterator[Image]:
    return streamed(task, media.path, pictures_at, media.source, times, size) if times else iter(())


def fitted_size(own: Size, frame: Size) -> Size:
    """As large as fits, in its own shape. A shape that is nearly the frame's fills it."""
    scale = min(frame[0] / own[0], frame[1] / own[1])
    width, height = max(2, round(own[0] * scale)), max(2, round(own[1] * scale))
    return frame if frame[0] - width <= 3 and frame[1] - height <= 3 else (width, height)


def on_black(picture: Image, frame: Size) -> Image:
    height, width, _ = picture.shape
    if (width, height) == frame:
        return picture
    canvas = np.zeros((frame[1], frame[0], 3), np.uint8)
    left, top = (frame[0] - width) // 2, (frame[1] - height) // 2
    canvas[top : top + height, left : left + width] = picture
    return canvas
