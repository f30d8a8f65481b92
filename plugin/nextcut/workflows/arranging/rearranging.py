"""Adds, moves and removes chosen shots. Each function returns a new arrangement."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count, dropwhile
from typing import Any

from nextcut.projects.shot_choices import Draft, Take, TakeKey
from nextcut.timeline.times import ZERO
from nextcut.workflows.arranging.arrangement import Arrangement
from nextcut.workflows.arranging.places import Place, cutaway_at

# Far less than a frame.
_ANCHOR_STEP = Fraction(1, 10_000)


def put(
    arrangement: Arrangement, place: Place, takes: Sequence[Take], **changes: Any
) -> Arrangement:
    """Adds shots at a place. `changes` are to the other fields of its draft."""
    draft = place.draft_in(arrangement.drafts)
    before, _, after = place.split(draft)
    accepted = (*before, *with_new_keys(arrangement, takes), *after)
    return with_drafts(arrangement, [replace(draft, accepted=accepted, **changes)])


def with_new_keys(arrangement: Arrangement, takes: Sequence[Take]) -> list[Take]:
    """Returns the takes, each with an anchor that no chosen shot has. A range may play twice."""
    taken, result = {take.key for take in arrangement.takes}, []
    for take in takes:
        versions = (replace(take, anchor=take.anchor + n * _ANCHOR_STEP) for n in count())
        result.append(next(version for version in versions if version.key not in taken))
        taken.add(result[-1].key)
    return result


def change(arrangement: Arrangement, new: Take) -> Arrangement:
    """Replaces one shot with another version of it."""
    run, old = arrangement.find(new.key)
    if new == old.take:
        return arrangement
    draft = run.draft
    accepted = tuple(new if take is old.take else take for take in draft.accepted)
    return with_drafts(arrangement, [replace(draft, accepted=accepted)])


def remove(arrangement: Arrangement, keys: Collection[TakeKey]) -> Arrangement:
    """Removes shots. The cutaways over them, and those after a cutaway, stay where they are."""
    later = [
        shot
        for run in arrangement.cutaways
        for shot in dropwhile(lambda shot: shot.take.key not in keys, run.shots)
        if shot.take.key not in keys
    ]
    rest = with_drafts(arrangement, _without(arrangement, {*keys, *(s.take.key for s in later)}))
    for shot in later:
        rest = _put_cutaways(rest, shot.position.start, [shot.take])
    return rest


def move(arrangement: Arrangement, key: TakeKey, place: Place) -> Arrangement:
    """Moves a shot to another place. The cutaways over it move along."""
    if place.before == key:
        return arrangement
    (source,) = _without(arrangement, [key])
    target = source if source.is_at(place.position) else place.draft_in(arrangement.drafts)
    before, _, after = place.split(target)
    moved = replace(target, accepted=(*before, arrangement.find(key)[1].take, *after))
    return with_drafts(arrangement, [moved] if target is source else [source, moved])


def move_cutaway(arrangement: Arrangement, key: TakeKey, time: Fraction) -> Arrangement:
    """Makes a cutaway start at a time of the result, or as near to that as there is a picture."""
    return _put_cutaways(remove(arrangement, [key]), time, [arrangement.find(key)[1].take])


def _put_cutaways(arrangement: Arrangement, time: Fraction, takes: Sequence[Take]) -> Arrangement:
    return put(arrangement, cutaway_at(arrangement, _within(arrangement, time)), takes)


def _without(arrangement: Arrangement, keys: Collection[TakeKey]) -> list[Draft]:
    """Returns the drafts that have any of these shots, without them."""
    return [
        replace(run.draft, accepted=rest)
        for run in arrangement.placed
        if len(rest := tuple(t for t in run.draft.accepted if t.key not in keys)) < len(run.shots)
    ]


def with_drafts(old: Arrangement, changed: Sequence[Draft]) -> Arrangement:
    """Replaces the drafts for some positions. Cutaways whose host goes stay where they are."""
    drafts = list(old.drafts)
    for draft in changed:
        before = Place(draft).draft_in(old.drafts)
        drafts = [other for other in drafts if other is not before]
        if draft.accepted or draft.trimmed or draft.about:
            is_same = draft.accepted == before.accepted
            drafts.append(draft if is_same else replace(draft, is_written=False))
    return _keep_cutaways(old, old.with_drafts(drafts))


def _keep_cutaways(old: Arrangement, new: Arrangement) -> Arrangement:
    """Gives the cutaways whose host has gone a new place, at the time that they had."""
    if not (hosted := [run for run in old.cutaways if run.draft.host]):
        return new
    hosts = {take.key for run in new.main_drafts for take in run.draft.accepted}
    for run in (run for run in hosted if run.draft.host not in hosts):
        orphan = Place(run.draft).draft_in(new.drafts)
        new = new.with_drafts(draft for draft in new.drafts if draft is not orphan)
        new = _put_cutaways(new, run.position.start, orphan.accepted)
    return new


def _within(arrangement: Arrangement, time: Fraction) -> Fraction:
    """Returns the nearest time at which the edit or a new shot plays."""
    ends = (run.position.end for run in arrangement.main_drafts)
    end = max([arrangement.result_time(arrangement.edit.duration), *ends])
    return max(ZERO, min(time, end - 1 / arrangement.grid.rate))
