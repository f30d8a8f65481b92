"""Runs the steps of a draft request in order."""

import math
from fractions import Fraction

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.next_shot.pipeline import suggest_next
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import DraftRequest, DraftResult, DraftShot
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import NextRequest

_DEFAULT_SECONDS = Fraction(60)
_SHOT_SECONDS = Fraction(3)


def make_draft(store: AnalysisStore, request: DraftRequest, task: Task) -> DraftResult:
    """Drafts a sequence of next shots, and lays them end to end."""
    count = math.ceil((request.seconds or _DEFAULT_SECONDS) / _SHOT_SECONDS)
    paths = tuple(sorted(request.bin))
    sequence = NextRequest(
        (), (), paths, count, _SHOT_SECONDS, None, True, about=request.about, model=request.model
    )
    found = suggest_next(store, sequence, task)
    if not found.suggestions or not (video := found.suggestions[0].media.video):
        raise NothingFoundError("There is no usable footage to cut.")
    rate, at, shots = request.rate or video.rate or DEFAULT_RATE, Fraction(0), []
    for shot in found.suggestions:
        length = math.floor(shot.span.duration * rate) / rate
        span = Span(shot.span.start, shot.span.start + length)
        shots.append(DraftShot(shot.media, span, at, shot.scale, shot.reasons))
        at += length
    return DraftResult(
        rate, video.width, video.height, tuple(shots), (), found.notes, found.skipped
    )
