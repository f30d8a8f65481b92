"""Finds the place for a new shot or a cutaway, at any time of the result."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from nextcut.projects.shot_choices import Draft, Take, TakeKey
from nextcut.timeline.times import ZERO
from nextcut.workflows.arranging.arrangement import Arrangement, PlacedDraft
from nextcut.workflows.next_shot.job import MIN_GAP_SECONDS
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span


@dataclass(frozen=True)
class Place:
    """Where in a draft a shot goes. It stays the same place while other shots come and go."""

    # Only its position counts.
    position: Draft
    # The shot that a new one goes before. Without it, or once that has gone, it is the draft's end.
    before: TakeKey | None = None
    # Whether a new shot replaces that one.
    is_swap: bool = False

    def draft_in(self, drafts: tuple[Draft, ...]) -> Draft:
        """Returns the draft for this position, which may be empty."""
        return next(filter(self.position.is_at, drafts), None) or _emptied(self.position)

    def split(self, draft: Draft) -> tuple[tuple[Take, ...], Take | None, tuple[Take, ...]]:
        """Returns the draft's shots before this place, the one to replace, and those after it."""
        takes = draft.accepted
        index = next((n for n, take in enumerate(takes) if take.key == self.before), len(takes))
        replaced = takes[index] if self.is_swap and index < len(takes) else None
        return takes[:index], replaced, takes[index + bool(replaced) :]


def _emptied(draft: Draft) -> Draft:
    return Draft(
        draft.at, draft.context, kind=draft.kind, following=draft.following, host=draft.host
    )


def place_for_shot(arrangement: Arrangement, time: Fraction) -> Place:
    """Returns the cut that is nearest to a time, or the start of the gap that it lies in."""
    if run := _run_at(arrangement.main_drafts, time):
        return _nearest_cut(run, time)
    edit, at = arrangement.edit, arrangement.edit_time(time)
    start, end = _shot_or_gap(arrangement, at)
    cut = start if end is None or at - start < end - at else end
    place = place_at_cut(arrangement, cut)
    draft = place.draft_in(arrangement.drafts)
    if draft.kind == "insert":
        edit.job.check_can_insert(cut)
    # From the left, it goes before the shots that are at that cut already.
    return replace(place, before=draft.accepted[0].key) if at < cut and draft.accepted else place


def place_at_cut(arrangement: Arrangement, cut: Fraction) -> Place:
    """Returns the place at one of the edit's cuts: in the gap there, or else as an insert."""
    following = next(arrangement.edit.job.edit.shots_from(cut), None)
    has_room = following is None or following.position.start - cut >= MIN_GAP_SECONDS
    return Place(arrangement.edit.new_draft(cut, "shots" if has_room else "insert"))


def place_for_cutaway(arrangement: Arrangement, time: Fraction) -> Place:
    """Returns the place of a cutaway that starts at a time, or beside the one that plays then."""
    if not ZERO <= time < arrangement.duration:
        raise BadRequestError("There is nothing to cut away from there. Choose an earlier moment.")
    if run := _run_at(arrangement.cutaways, time):
        return _nearest_cut(run, time)
    return cutaway_at(arrangement, time)


def cutaway_at(arrangement: Arrangement, time: Fraction) -> Place:
    """Returns the place of a cutaway that starts at a time. Over a new shot, it moves with that."""
    for run in reversed(arrangement.main_drafts):
        for shot in (shot for shot in run.shots if time in shot.position):
            at = shot.take.span.start + time - shot.position.start
            return Place(Draft(at, (), kind="cutaways", following=(), host=shot.take.key))
    return Place(arrangement.edit.new_draft(arrangement.edit_time(time), "cutaways"))


def place_beside(arrangement: Arrangement, key: TakeKey, step: int) -> Place | None:
    """Returns the place beyond the shot before (-1) or after (1) a new one, or None at an end."""
    run, shot = arrangement.find(key)
    keys, at = [take.key for take in run.draft.accepted], run.draft.at
    index = keys.index(shot.take.key)
    if 0 <= index + step < len(keys):
        return Place(run.draft, [*keys, None][index - 1 if step < 0 else index + 2])
    edit = arrangement.edit.job.edit
    if (
        beyond := next(edit.shots_back_from(at) if step < 0 else edit.shots_from(at), None)
    ) is None:
        return None
    time = arrangement.result_time(beyond.position.start)
    frame = 1 / arrangement.grid.rate
    return place_for_shot(
        arrangement, time if step < 0 else time + beyond.position.duration - frame
    )


def time_of(arrangement: Arrangement, place: Place) -> Fraction | None:
    """Returns when a shot at a place would start, or None if it lies over one that has gone."""
    draft = place.draft_in(arrangement.drafts)
    for run in (run for run in arrangement.placed if run.draft is draft):
        before = len(place.split(draft)[0])
        return run.shots[before - 1].position.end if before else run.position.start
    if draft.host:
        shots = (shot for run in arrangement.main_drafts for shot in run.shots)
        host = next((shot for shot in shots if shot.take.key == draft.host), None)
        return arrangement.start_over(host, draft.at) if host else None
    return arrangement.result_time(draft.at)


def _run_at(runs: list[PlacedDraft], time: Fraction) -> PlacedDraft | None:
    return next((run for run in reversed(runs) if time in run.position), None)


def _nearest_cut(run: PlacedDraft, time: Fraction) -> Place:
    return min(_cuts(run), key=lambda cut: abs(cut[0] - time))[1]


def _cuts(run: PlacedDraft) -> Iterator[tuple[Fraction, Place]]:
    for shot in run.shots:
        yield shot.position.start, Place(run.draft, shot.take.key)
    yield run.position.end, Place(run.draft)


def _shot_or_gap(arrangement: Arrangement, at: Fraction) -> tuple[Fraction, Fraction | None]:
    """Returns the start and the end of the edit's shot at a position. A gap has no end."""
    edit = arrangement.edit.job.edit
    instant = Span(at, at + 1 / arrangement.grid.rate / 2)
    shot = next(edit.shots_from(at), None)
    if shot is None or not shot.position.overlap(instant):
        last = next(edit.shots_back_from(at), None)
        return (last.position.end if last else ZERO), None
    return next(edit.shots_back_from(instant.end)).position.start, shot.position.end
