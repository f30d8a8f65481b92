"""Frames a story as the engine would, but with the layouts and the crops that the user has set."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TypeVar

from nextcut.client.engine import Engine
from nextcut.projects.story_choices import ChosenLayout, HandEdits, MovedCrop
from nextcut.workflows.stories.steps import Step
from nextcut_proto.framing import (
    CropKeyframe,
    FramedShot,
    Framing,
    FramingRequest,
    FramingResult,
    Layout,
    Pane,
    Rect,
)
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource

ShotChange = TypeVar("ShotChange", ChosenLayout, MovedCrop)

# Less than this of a changed shot is what a trim has left over, and no other story's part of it.
_MIN_REST_SECONDS = 5


@dataclass(frozen=True)
class EditedShot:
    """A shot as it will be shown, and how it came to be so."""

    framed: FramedShot
    # The engine's own shot, for which a layout is chosen. That layout may divide it into several.
    whole: Span
    chosen: Layout
    # By the index of their pane.
    crops: dict[int, MovedCrop]


class StoryFramer:
    """Remembers the engine's framings of one recording, and lays the user's changes over them."""

    def __init__(self) -> None:
        self._answers: dict[tuple[Span, Fraction | None, Layout], FramingResult] = {}

    def steps(self, source: StorySource, span: Span, edits: HandEdits) -> Iterator[Step]:
        """Yields the steps that a story's framing is waiting for, as far as they are known."""

        def ask(part: Span, layout: Layout, engine: Engine) -> Callable[[], None]:
            result = engine.find_framing(FramingRequest(source, (part,), edits.aspect, layout))
            return partial(self._answers.__setitem__, (part, edits.aspect, layout), result)

        wanted = [(span, Layout.AUTO)]
        if own := self._answers.get((span, edits.aspect, Layout.AUTO)):
            shots = ((shot.span, _chosen_layout(shot.span, edits)) for shot in own.framing.shots)
            wanted = [(part, layout) for part, layout in shots if layout is not Layout.AUTO]
        for part, layout in wanted:
            if (key := (part, edits.aspect, layout)) not in self._answers:
                yield Step(key, "Framing the shots", partial(ask, part, layout))

    def own_framing(self, span: Span, edits: HandEdits) -> FramingResult | None:
        """Returns the engine's framing of a story. While it is trimmed, the last answer serves."""
        near = (
            found
            for (known, aspect, layout), found in reversed(self._answers.items())
            if (aspect, layout) == (edits.aspect, Layout.AUTO) and known.overlap(span)
        )
        return self._answers.get((span, edits.aspect, Layout.AUTO)) or next(near, None)

    def shots(self, span: Span, edits: HandEdits) -> list[EditedShot]:
        """Returns a story's shots in order, or none until the engine has framed it."""
        own = self.own_framing(span, edits)
        shots = []
        for whole in own.framing.shots if own else ():
            chosen = _chosen_layout(whole.span, edits)
            other = self._answers.get((whole.span, edits.aspect, chosen)) if chosen else None
            for shot in other.framing.shots if other else [whole]:
                moved = _changes_of(shot.span, edits.crops, edits)
                crops = {crop.pane: crop for crop in moved if _fits(crop, shot)}
                shots.append(EditedShot(_with_crops(shot, crops), whole.span, chosen, crops))
        return [shot for shot in shots if shot.framed.span.overlap(span)]

    def framing(self, span: Span, edits: HandEdits) -> Framing | None:
        """Returns a framing that covers a story, or None until the engine has framed it."""
        own, shots = self.own_framing(span, edits), [s.framed for s in self.shots(span, edits)]
        if own is None or not shots:
            return None
        shots[0] = replace(shots[0], span=Span(span.start, shots[0].span.end))
        shots[-1] = replace(shots[-1], span=Span(shots[-1].span.start, span.end))
        return replace(own.framing, shots=tuple(shots))


def with_layout(edits: HandEdits, shot: EditedShot, layout: Layout) -> HandEdits:
    """Gives a shot a layout, with the engine's own crops."""
    assert edits.aspect is not None
    span = shot.whole
    layouts = _cleared(span, edits.layouts, _changes_of(span, edits.layouts, edits))
    if layout is not Layout.AUTO:
        layouts.append(ChosenLayout(span, edits.aspect, layout))
    crops = _cleared(span, edits.crops, _changes_of(span, edits.crops, edits))
    return replace(edits, layouts=tuple(layouts), crops=tuple(crops))


def with_crop(edits: HandEdits, crop: MovedCrop) -> HandEdits:
    """Adds a moved crop, in place of any other for that pane of its shot."""
    old = [one for one in _changes_of(crop.span, edits.crops, edits) if one.pane == crop.pane]
    return replace(edits, crops=(*_cleared(crop.span, edits.crops, old), crop))


def _changes_of(shot: Span, changes: Sequence[ShotChange], edits: HandEdits) -> list[ShotChange]:
    """Returns the changes that are for a shot, with the one that covers most of it last.

    Trimming may have changed its span.
    """
    covered = {
        change: common.duration
        for change in changes
        if change.aspect == edits.aspect
        and (common := change.span.overlap(shot))
        and 2 * common.duration > min(change.span.duration, shot.duration)
    }
    return sorted(covered, key=covered.__getitem__)


def _cleared(
    shot: Span, changes: Sequence[ShotChange], old: Sequence[ShotChange]
) -> list[ShotChange]:
    """Takes the `old` changes off a shot. They stay beside it, where another story may lie."""
    return [one for one in changes if one not in old] + [
        replace(one, span=rest)
        for one in old
        for rest in one.span.without([shot])
        if rest.duration >= _MIN_REST_SECONDS
    ]


def _chosen_layout(shot: Span, edits: HandEdits) -> Layout:
    chosen = _changes_of(shot, edits.layouts, edits)
    return chosen[-1].layout if chosen else Layout.AUTO


def _fits(crop: MovedCrop, shot: FramedShot) -> bool:
    return crop.layout is shot.layout and crop.pane < len(shot.panes)


def _with_crops(shot: FramedShot, crops: dict[int, MovedCrop]) -> FramedShot:
    """Holds some panes still on the user's crops. Captions still keep off the faces in them."""
    panes, keep_clear = list(shot.panes), list(shot.keep_clear)
    for index, moved in crops.items():
        pane = panes[index]
        old = pane.crop_at(float(shot.span.middle))
        new = _centred(moved.x, moved.y, old.width / moved.zoom, old.height / moved.zoom)
        panes[index] = replace(pane, keyframes=(CropKeyframe(float(shot.span.start), new),))
        keep_clear = list(filter(None, (_moved(rect, pane, old, new) for rect in keep_clear)))
    return replace(shot, panes=tuple(panes), keep_clear=tuple(keep_clear))


def _centred(x: float, y: float, width: float, height: float) -> Rect:
    """Returns the crop whose centre is as near to a point as the picture's edges allow."""
    left, top = min(max(x - width / 2, 0), 1 - width), min(max(y - height / 2, 0), 1 - height)
    return Rect(left, top, left + width, top + height)


def _moved(rect: Rect, pane: Pane, old: Rect, new: Rect) -> Rect | None:
    """Returns where a part of the new frame goes when a pane's crop changes, if it is in view."""
    if rect == pane.place or not rect.intersection(pane.place):
        return rect
    return rect.mapped(pane.place, old).mapped(new, pane.place).intersection(pane.place)
