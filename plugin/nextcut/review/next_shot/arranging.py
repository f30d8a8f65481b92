"""The part of the next-shot review that moves, pins, mutes and removes the accepted shots."""

from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import Field

from nextcut.projects.shot_choices import Draft, TakeKey
from nextcut.review.next_shot.base import ShotSession
from nextcut.review.page_state import StaleItemError, action
from nextcut.workflows.arranging import rearranging
from nextcut.workflows.arranging.arrangement import Arrangement
from nextcut.workflows.arranging.places import place_beside, place_for_shot

# A frame of the result.
Frame = Annotated[int, Field(ge=0, lt=10**9)]

_CUTAWAY_STEP_FRAMES = 5


class Arranging(ShotSession):
    """Changes the shots that are in the result."""

    @action
    def remove(self, id: str) -> None:
        """Removes an accepted shot without rejecting it."""
        self._change(rearranging.remove(self._arrangement, [self._get_shot(id).key]))

    @action
    def pin(self, id: str, is_pinned: bool) -> None:
        """Says whether a shot stays when the rest is drafted again."""
        take = replace(self._get_shot(id), is_pinned=is_pinned)
        self._change(rearranging.change(self._arrangement, take))

    @action
    def set_sound(self, id: str, is_on: bool) -> None:
        """Switches a shot's own sound on or off, which pins it."""
        take = replace(self._get_shot(id), has_sound=is_on, is_pinned=True)
        self._change(rearranging.change(self._arrangement, take))

    @action
    def move(self, id: str, frame: Frame) -> None:
        """Moves a shot to the cut that is nearest to a frame, or a cutaway to that very frame."""
        arrangement, key = self._with_pin(id)
        time = self._time_of_frame(frame)
        if arrangement.find(key)[0].draft.kind == "cutaways":
            self._change(rearranging.move_cutaway(arrangement, key, time))
        else:
            self._change(rearranging.move(arrangement, key, place_for_shot(arrangement, time)))

    @action
    def shift(self, id: str, step: Literal[-1, 1]) -> None:
        """Moves a shot past the one before or after it, or a cutaway by a few frames."""
        arrangement, key = self._with_pin(id)
        run, shot = arrangement.find(key)
        if run.draft.kind == "cutaways":
            time = shot.position.start + step * self._time_of_frame(_CUTAWAY_STEP_FRAMES)
            self._change(rearranging.move_cutaway(arrangement, key, time), f"{id} shift")
        elif place := place_beside(arrangement, key, step):
            self._change(rearranging.move(arrangement, key, place))

    @action
    def adopt_draft(self) -> None:
        """Brings over the shots that were accepted before the edit changed, and never exported."""
        if (earlier := self._left_behind) is None:
            raise StaleItemError()
        takes = self._edit.takes_missing(earlier)
        # The shots that are in this edit were exported, so they stay in their own draft.
        rest = tuple(take for take in earlier.accepted if take not in takes)
        written = [replace(earlier, accepted=rest, is_written=True)] if rest else []
        others = (draft for draft in self.store.choices.drafts if draft is not earlier)
        self._asked_place = replace(self._place, is_swap=False)
        self._add(self._arrangement.with_drafts((*others, *written)), takes)

    @property
    def _left_behind(self) -> Draft | None:
        """The latest draft that has no place in this edit, and whose shots were never exported."""
        placed = {id(run.draft) for run in self._arrangement.placed}
        drafts = reversed(self.store.choices.drafts)
        left = (d for d in drafts if not (d.is_written or d.host or id(d) in placed))
        return next(filter(self._edit.takes_missing, left), None)

    def _with_pin(self, id: str) -> tuple[Arrangement, TakeKey]:
        """Pins a shot that is about to be moved, since drafting again must not undo that."""
        take = replace(self._get_shot(id), is_pinned=True)
        return rearranging.change(self._arrangement, take), take.key

    def _time_of_frame(self, frame: int) -> Fraction:
        return frame / self._arrangement.grid.rate
