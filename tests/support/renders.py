"""Renders videos in the test's own process, and builds their framings and timelines."""

from fractions import Fraction as F

from nextcut_engine.rendering.pipeline import render
from nextcut_engine.runtime.task import Task
from nextcut_proto.framing import WHOLE_FRAME, CropKeyframe, FramedShot, Framing, Layout, Pane
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.time import Span
from nextcut_proto.values import FlatTimeline, MediaRange, PlacedClip, StorySource


def span(start, end):
    return Span(F(str(start)), F(str(end)))


def render_to(target, store, source, spans, task=None, **options):
    """Renders (start, end) pairs of a file or a `StorySource`, and returns the result."""
    source = source if isinstance(source, StorySource) else StorySource(source)
    options.setdefault("without_words", True)
    request = RenderRequest(source, tuple(span(*edges) for edges in spans), **options)
    with target.open("wb") as file:
        return render(store, request, task or Task(), file.write)


def pane(crop=WHOLE_FRAME, place=WHOLE_FRAME, is_blurred=False):
    return Pane(place, (CropKeyframe(0, crop),), is_blurred)


def one_shot(width, height, *panes):
    """Returns a framing that lasts an hour. By default it stretches the whole picture."""
    return Framing(width, height, (FramedShot(span(0, 3600), Layout.FOLLOW, panes or (pane(),)),))


def placed(path, start, end, at, speed=1, **options):
    used = span(start, end)
    position = Span(F(0), used.duration / speed).shifted(F(str(at)))
    return PlacedClip(MediaRange(path, used), position, **options)


def edit_of(folder, pictures=(), sounds=(), **options):
    """Returns a timeline at 25 frames a second, which ends with its last clip."""
    duration = max(clip.position.end for clip in (*pictures, *sounds))
    layout = FlatTimeline(duration, F(25), F(0), tuple(pictures), tuple(sounds), **options)
    return StorySource(folder / "edit.otio", layout)
