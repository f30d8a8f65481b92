"""Refuses a request to render that cannot be met, before any long work."""

import math
from itertools import pairwise

from nextcut_engine.recording.composition import Composition
from nextcut_engine.rendering.kept_ranges import KeptRange, end_to_end
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError
from nextcut_proto.framing import Framing, Pane
from nextcut_proto.limits import MAX_FRAME_SIDE
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.time import Span, first_frame_from, format_clock


def validated_ranges(request: RenderRequest, recording: Composition) -> list[KeptRange]:
    """Checks the request, and returns its spans aligned to frames, without those that hold none."""
    path, spans = request.source.path, list(request.spans)
    if not spans:
        raise BadRequestError("A render needs at least one range.")
    if rate := recording.rate:
        spans = [
            Span(*(first_frame_from(time, rate) / rate for time in (span.start, span.end)))
            for span in spans
        ]
    kept = [span for span in spans if span.duration]
    outside = [span for span in kept if span.start < 0 or span.end > recording.duration + 1]
    if outside or not kept:
        at = format_clock((outside or spans)[0].start)
        raise BadRequestError(f"has no video or audio to render at {at}.", path=path)
    if (request.framing or request.captions or request.title) and not recording.has_picture:
        raise BadRequestError("has no picture.", path=path, code=Code.NO_VIDEO)
    ranges = end_to_end(kept)
    if request.framing:
        _validate_framing(request.framing, ranges, recording)
    return ranges


def _validate_framing(framing: Framing, ranges: list[KeptRange], recording: Composition) -> None:
    if any(side % 2 or not 2 <= side <= MAX_FRAME_SIDE for side in (framing.width, framing.height)):
        raise BadRequestError(f"A frame's sides must be even, and from 2 to {MAX_FRAME_SIDE}.")
    shots = [shot.span for shot in framing.shots]
    if not shots or any(later.start < earlier.end for earlier, later in pairwise(shots)):
        raise BadRequestError("A framing needs shots that are in order and do not overlap.")
    if not all(_is_valid(pane) for shot in framing.shots for pane in shot.panes):
        raise BadRequestError("A pane needs a place and a crop, each with a width and a height.")
    assert recording.rate is not None
    for kept in ranges:
        framed = (shot.span.shifted(-kept.shift) for shot in kept.moved_shots(framing))
        for gap in kept.span.without(framed):
            # A shot may end a frame early, if its span was rounded the other way.
            if min(gap.end, recording.duration) - gap.start > 1 / recording.rate:
                raise BadRequestError(f"The framing has no shot at {format_clock(gap.start)}.")


def _is_valid(pane: Pane) -> bool:
    rects = pane.place, *(keyframe.crop for keyframe in pane.keyframes)
    return bool(pane.keyframes) and all(
        0 < side < math.inf for rect in rects for side in (rect.width, rect.height)
    )
