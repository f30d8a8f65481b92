"""Chooses what stays in view of a cutaway that is cropped to fill a frame of another shape."""

from fractions import Fraction

from nextcut.client.engine import Engine
from nextcut.timeline.filling import MIDDLE, Point, share_shown
from nextcut_proto.errors import BadRequestError, FileError
from nextcut_proto.framing import FramingRequest, Layout
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo, StorySource

# Of 4:3 in 16:9, three quarters show, and the middle will do.
_MAX_SHARE_SHOWN = 0.7


def find_centre(media: MediaInfo, span: Span, frame: tuple[int, int], engine: Engine) -> Point:
    """Returns where a range's faces are, or else its detail and movement."""
    if media.is_photo or share_shown(media, frame) > _MAX_SHARE_SHOWN:
        return MIDDLE
    request = FramingRequest(StorySource(media.path), (span,), Fraction(*frame), Layout.FOLLOW)
    try:
        shots = engine.find_framing(request).framing.shots
    except (BadRequestError, FileError):
        return MIDDLE
    shot = max(shots, key=lambda shot: shot.span.duration)
    crop = shot.panes[-1].crop_at(float(shot.span.middle))
    return (crop.left + crop.right) / 2, (crop.top + crop.bottom) / 2
