"""Turns planned shots into those of a draft, with its frame and their reasons."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.planned_shots import PlannedShot
from nextcut_engine.next_shot.reasons import reasons_for
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_proto.drafts import DraftShot, PinnedShot
from nextcut_proto.time import Span
from nextcut_proto.values import GainKeyframe

_OPENING_CUES = "wide", "typical", "early"


def place_shots(
    footage: Footage, planned: Sequence[PlannedShot], cuts: Sequence[Fraction]
) -> list[DraftShot]:
    """Places the shots end to end, so that each ends at its cut."""
    shots: list[DraftShot] = []
    scenes: dict[int, int] = {}
    for index, (shot, at, end) in enumerate(zip(planned, [Fraction(0), *cuts], cuts, strict=False)):
        moment = shot.moment
        scene = scenes.setdefault(footage.scene_numbers[moment.row], len(scenes))
        if moment.pin:
            kept = pinned_shot(moment.pin, moment.candidate, at, end - at)
            shots.append(replace(kept, speaks=moment.speaks, scene=scene, line=shot.section.line))
            continue
        start = moment.start_for(end - at)
        shots.append(
            DraftShot(
                media=moment.candidate.media.info,
                span=Span(start, start + end - at),
                at=at,
                scale=moment.candidate.scale,
                reasons=_reasons(footage, planned, index),
                speaks=moment.speaks,
                scene=scene,
                line=shot.section.line,
            )
        )
    return shots


def pinned_shot(pin: PinnedShot, take: ShotFeatures, at: Fraction, seconds: Fraction) -> DraftShot:
    """Places a pinned shot. `seconds` is its length in whole frames."""
    span = Span(pin.span.start, pin.span.start + seconds)
    gain = (GainKeyframe(float(at), 0),) * pin.is_muted
    return DraftShot(take.media.info, span, at, take.scale, ("pinned",), gain=gain, is_pinned=True)


def _reasons(footage: Footage, planned: Sequence[PlannedShot], index: int) -> tuple[str, ...]:
    """Says what a shot does in the draft, what it holds, and how it follows those before it."""
    shot, moment = planned[index], planned[index].moment
    assert shot.pick is not None
    if footage.takes[moment.row].is_title_card:
        return ("a title card",)
    before = [s.moment.candidate for s in planned[:index] if s.section is shot.section]
    phrases = {
        "opens its scene": not before and not shot.section.line,
        "closes the draft": index == len(planned) - 1,
        "a whole move": moment.is_move,
        f'says "{" ".join(moment.sentences)}"': bool(moment.sentences),
    }
    pick = shot.pick
    if before:
        # It may have been picked first, and then have come to follow others.
        terms = {cue: value for cue, value in pick.terms.items() if cue not in _OPENING_CUES}
        pick = replace(pick, terms={"scene": 0} | terms)
    return (
        *(phrase for phrase, holds in phrases.items() if holds),
        *reasons_for(pick, before, None, shot.query_reason),
    )
