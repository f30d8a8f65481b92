"""Turns planned shots into those of a draft, with its frame and their reasons."""

from collections.abc import Sequence
from fractions import Fraction

from nextcut_engine.draft.filling import PlannedShot
from nextcut_engine.draft.footage import Footage
from nextcut_engine.next_shot.reasons import reasons_for
from nextcut_proto.drafts import DraftShot
from nextcut_proto.time import Span


def place_shots(
    footage: Footage, planned: Sequence[PlannedShot], cuts: Sequence[Fraction]
) -> list[DraftShot]:
    """Places the shots end to end, so that each ends at its cut."""
    shots: list[DraftShot] = []
    scenes: dict[int, int] = {}
    for index, (shot, at, end) in enumerate(zip(planned, [Fraction(0), *cuts], cuts, strict=False)):
        moment = shot.moment
        start = moment.start_for(end - at)
        shots.append(
            DraftShot(
                media=moment.candidate.media.info,
                span=Span(start, start + end - at),
                at=at,
                scale=moment.candidate.scale,
                reasons=_reasons(footage, planned, index),
                speaks=moment.speaks,
                scene=scenes.setdefault(footage.scene_numbers[moment.row], len(scenes)),
                line=shot.section.line,
            )
        )
    return shots


def _reasons(footage: Footage, planned: Sequence[PlannedShot], index: int) -> tuple[str, ...]:
    """Says what a shot does in the draft, what it holds, and how it follows those before it."""
    shot, moment = planned[index], planned[index].moment
    if footage.takes[moment.row].is_title_card:
        return ("a title card",)
    before = [s.moment.candidate for s in planned[:index] if s.section is shot.section]
    phrases = {
        "opens its scene": not before and not shot.section.line,
        "closes the draft": index == len(planned) - 1,
        "a whole move": moment.is_move,
        f'says "{" ".join(moment.sentences)}"': bool(moment.sentences),
    }
    return (
        *(phrase for phrase, holds in phrases.items() if holds),
        *reasons_for(shot.pick, before, None, shot.query_reason),
    )
