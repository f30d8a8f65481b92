"""A tightened story with each kind of framed shot, and what each of its frames should show."""

from dataclasses import replace
from fractions import Fraction as F

from fake_engine import media_in
from nextcut.workflows.stories.result import StorySet
from nextcut_proto.framing import WHOLE_FRAME, CropKeyframe, FramedShot, Framing, Layout, Pane, Rect
from nextcut_proto.tightening import Removal, RemovalKind
from nextcut_proto.time import Span
from nextcut_proto.values import Story, VideoInfo

# Of a 16:9 frame, this much of the width makes a 9:16 one.
NARROW = 81 / 256
KEPT = [*range(2, 20), *range(24, 60), *range(75, 100)]


def still(place, crop, is_blurred=False):
    return Pane(place, (CropKeyframe(0, crop),), is_blurred)


def column(left):
    return Rect(left, 0, left + NARROW, 1)


def vertical_framing(width=1080, height=1920, rate=F(25)):
    """Frames 100 frames of 16:9: a pan, a split screen whose lower half moves, and a fit."""

    def moving(place, *keys):
        return Pane(place, tuple(CropKeyframe(float(frame / rate), crop) for frame, crop in keys))

    def half(left, top):
        return Rect(left, top, left + NARROW, top + 0.5)

    pan = moving(WHOLE_FRAME, (5, column(0.05)), (12.5, column(0.2)), (35, column(0.6)))
    lower = moving(Rect(0, 0.5, 1, 1), (45, half(0.6, 0.1)), (65, half(0.5, 0.4)))
    fitted = still(Rect(0, (1 - NARROW) / 2, 1, (1 + NARROW) / 2), WHOLE_FRAME)
    shots = [
        (0, 40, Layout.FOLLOW, (pan,)),
        (40, 70, Layout.SPLIT, (still(Rect(0, 0, 1, 0.5), half(0.1, 0.2)), lower)),
        (70, 100, Layout.FIT, (still(WHOLE_FRAME, column(0.3), is_blurred=True), fitted)),
    ]
    framed = (FramedShot(Span(a / rate, b / rate), *rest) for a, b, *rest in shots)
    return Framing(width, height, tuple(framed))


FRAMING = vertical_framing()


def wide(folder, name="main.mov", size=(1920, 1080), rate=F(25), **facts):
    return replace(media_in(folder, name, rate=rate, **facts), video=VideoInfo(rate, *size))


def framed(media=None, source=None, framing=FRAMING, rate=F(25)):
    """One story that plays the frames in `KEPT`."""
    removed = [Span(a / rate, b / rate) for a, b in ((20, 24), (60, 75))]
    return StorySet(
        (media or source).path,
        [Story(Span(2 / rate, 100 / rate), 1, "A story")],
        media,
        source,
        removals=[Removal(span, RemovalKind.PAUSE) for span in removed],
        framing=framing,
    )


def panes_at(framing, seconds):
    return next(shot.panes for shot in framing.shots if seconds in shot.span)


def recording_point(framing, seconds, x, y):
    """Returns the top pane at a point of the new frame, and the recording's point that it shows."""
    for pane in reversed(panes_at(framing, seconds)):
        place, crop = pane.place, pane.crop_at(float(seconds))
        u, v = (x - place.left) / place.width, (y - place.top) / place.height
        if 0 <= u < 1 and 0 <= v < 1:
            return pane, crop.left + u * crop.width, crop.top + v * crop.height
    return None
