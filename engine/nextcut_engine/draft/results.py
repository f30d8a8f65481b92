"""Turns planned shots into those of a draft, with its frame and their reasons."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from nextcut_engine.draft.filling import PlannedShot
from nextcut_engine.draft.footage import Footage
from nextcut_engine.next_shot.reasons import reasons_for
from nextcut_proto.drafts import DraftShot
from nextcut_proto.time import DEFAULT_RATE, Span

_PHOTO_FRAME = 1920, 1080


def commonest_rate(shots: Sequence[PlannedShot]) -> Fraction:
    """Returns the frame rate that most of the draft's seconds of video have."""
    seconds: dict[Fraction, float] = Counter()
    for shot in shots:
        if rate := shot.moment.candidate.media.info.rate:
            seconds[rate] += shot.moment.length.preferred
    return max(sorted(seconds), key=seconds.__getitem__, default=DEFAULT_RATE)


def commonest_size(shots: Sequence[DraftShot]) -> tuple[int, int]:
    """Returns the frame size that most of the draft's seconds of video have.

    Photos are far larger than any video, so a draft of only photos takes HD, turned as most are.
    """
    videos = [shot for shot in shots if not shot.media.is_photo]
    seconds: dict[tuple[int, int], float] = Counter()
    for shot in videos or shots:
        if video := shot.media.video:
            hd = _PHOTO_FRAME[::-1] if video.height > video.width else _PHOTO_FRAME
            seconds[(video.width, video.height) if videos else hd] += float(shot.span.duration)
    return max(sorted(seconds), key=seconds.__getitem__)


def place_shots(
    footage: Footage, planned: Sequence[PlannedShot], cuts: Sequence[Fraction]
) -> list[DraftShot]:
    """Places the shots end to end, so that each ends at its cut."""
    shots: list[DraftShot] = []
    scene_numbers, scenes = footage.scene_numbers, {}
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
                scene=scenes.setdefault(scene_numbers[moment.row], len(scenes)),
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
