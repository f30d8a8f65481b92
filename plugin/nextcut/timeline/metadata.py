"""What nextcut stores in a framed timeline's metadata, because OTIO has no field for it."""

from collections.abc import Mapping, Sequence

from opentimelineio import schema
from opentimelineio.core import Item

_KEY, _FRAME_SIZE, _IS_BACKGROUND = "nextcut", "frame_size", "is_background"
_MAX_SIDE = 2**15


def set_frame_size(timeline: schema.Timeline, size: tuple[int, int]) -> None:
    """States the frame that a timeline's transforms are for. Cut lists of it then keep them."""
    timeline.metadata[_KEY] = {_FRAME_SIZE: list(size)}


def frame_size_of(timeline: schema.Timeline) -> tuple[int, int] | None:
    """Returns the width and height that `set_frame_size` stated, or None."""
    size = _value(timeline, _FRAME_SIZE)
    if not isinstance(size, Sequence) or len(size) != 2:
        return None
    is_valid = all(isinstance(side, int) and 0 < side < _MAX_SIDE for side in size)
    return (size[0], size[1]) if is_valid else None


def mark_as_background(track: schema.Track) -> None:
    """Marks a track whose clips are to be blurred, in the formats that have a blur."""
    track.metadata[_KEY] = {_IS_BACKGROUND: True}


def is_background(track: Item) -> bool:
    """Whether `mark_as_background` has marked a track."""
    return _value(track, _IS_BACKGROUND) is True


def _value(owner: schema.Timeline | Item, name: str) -> object:
    ours = owner.metadata.get(_KEY)
    return ours.get(name) if isinstance(ours, Mapping) else None
