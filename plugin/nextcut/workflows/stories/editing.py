"""Tightens stories and fits them into a frame of another shape, for renders and timelines alike."""

from dataclasses import dataclass, replace
from fractions import Fraction

from nextcut.client.engine import Engine
from nextcut.workflows.options import named_member
from nextcut.workflows.stories.result import StorySet
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError
from nextcut_proto.framing import FramingRequest, FramingResult, Layout
from nextcut_proto.tightening import TightenRequest, TightenResult
from nextcut_proto.values import StorySource

VERTICAL = Fraction(9, 16)
ASPECTS = {"9:16": VERTICAL, "1:1": Fraction(1), "4:5": Fraction(4, 5), "16:9": Fraction(16, 9)}


@dataclass(frozen=True)
class EditOptions:
    """How the stories are edited."""

    # Take out long pauses, fillers and retakes.
    tighten: bool = False
    # The new frame's width over its height, or None to keep the recording's frame.
    aspect: Fraction | None = None
    layout: Layout = Layout.AUTO


def edit_options(
    tighten: bool = False,
    vertical: bool = False,
    aspect: str | None = None,
    layout: str | None = None,
) -> EditOptions:
    """Checks the options as a user gives them. `vertical` is short for an aspect of 9:16."""
    if aspect is not None and aspect not in tuple(ASPECTS):
        reason = f"give one of {', '.join(ASPECTS)}."
        raise BadRequestError(reason, option="aspect", value=str(aspect))
    if vertical and aspect and ASPECTS[aspect] != VERTICAL:
        reason = "is not vertical, which is 9:16. Give only one shape."
        raise BadRequestError(reason, option="aspect", value=aspect)
    shape = ASPECTS[aspect] if aspect else VERTICAL if vertical else None
    chosen = Layout.AUTO if layout is None else named_member("layout", layout, Layout)
    if layout and shape is None:
        reason = "says how the picture is fitted into a frame of another shape."
        raise BadRequestError(reason, code=Code.ASPECT_MISSING, option="layout", value=layout)
    return EditOptions(tighten, shape, chosen)


def edit_stories(
    found: StorySet, source: StorySource, options: EditOptions, engine: Engine
) -> StorySet:
    """Returns the stories with what tightening takes out of them, and with their framing."""
    if options.tighten:
        loose = [story.span for story in found.on_frames() if story.span not in found.given_parts]
        request = TightenRequest(source, tuple(sorted(loose)))
        result = engine.tighten(request) if loose else TightenResult(())
        notes = found.notes + result.notes
        found = replace(found, is_tightened=True, removals=result.removals, notes=notes)
    if options.aspect:
        framed = find_framing(found, source, options, engine)
        found = replace(found, framing=framed.framing, notes=found.notes + framed.notes)
    return found


def find_framing(
    found: StorySet, source: StorySource, options: EditOptions, engine: Engine
) -> FramingResult:
    """Frames the stories whole, so that what was taken out can be put back in an editor."""
    spans = tuple(sorted(story.span for story in found.on_frames()))
    return engine.find_framing(FramingRequest(source, spans, options.aspect, options.layout))
