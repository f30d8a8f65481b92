"""The part of the next-shot review that drafts a whole first cut, or all of a talk's cutaways."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nextcut.client.engine import Engine
from nextcut.files.bins import Bin
from nextcut.projects.shot_choices import FirstCut
from nextcut.review.background import JobStatus
from nextcut.review.next_shot.base import ShotSession
from nextcut.review.page_state import ShortText, action
from nextcut.review.picker import PickedPath
from nextcut.timeline.parse_time import parse_duration
from nextcut.workflows.arranging.arrangement import Arrangement
from nextcut.workflows.arranging.candidates import range_to_exclude
from nextcut.workflows.arranging.redrafting import Redrafted, draft_cutaways, draft_first_cut
from nextcut.workflows.arranging.result import Result
from nextcut.workflows.options import check_text
from nextcut_proto.drafts import DraftResult
from nextcut_proto.errors import BadRequestError, NothingFoundError

_Drafter = Callable[[Arrangement, FirstCut, Bin, Engine], Redrafted]


class Drafting(ShotSession):
    """Drafts around the pinned shots, and keeps the music's mix up to date with them."""

    # The stage and the work of a draft that was asked for, until it is done or given up.
    _unfinished: tuple[str, _Drafter] | None = None
    _draft_notes: tuple[str, ...] = ()
    _mix: DraftResult | None = None
    # What the mix and the speech under the shots were last worked out for.
    _heard: object = None

    @action
    def draft_cut(self, length: ShortText | None = None) -> None:
        """Cuts the bin into a film, or again around its pinned shots. `length` is as typed."""
        self._check_is_film()
        if length is not None:
            self.set_length(length)
        self._start_draft("Drafting a first cut", draft_first_cut)

    @action
    def find_cutaways(self) -> None:
        """Covers the edit's talk with the bin's footage, or again around the pinned cutaways."""
        if self._edit.is_empty:
            raise BadRequestError("There is no talk to cover. Open its video or its timeline.")

        def cover(arrangement: Arrangement, _: FirstCut, bin: Bin, engine: Engine) -> Redrafted:
            return draft_cutaways(arrangement, bin, engine)

        self._start_draft("Finding cutaways", cover)

    @action
    def set_length(self, length: ShortText) -> None:
        """Sets the film's length. Without one, it follows the music."""
        self._wish(seconds=parse_duration("length", length) if length.strip() else None)

    @action
    def set_subject(self, about: ShortText) -> None:
        check_text("about", about)
        self._wish(about=about.strip())

    @action
    def set_music(self, path: PickedPath | None) -> None:
        """Lays music under the film, or takes it away."""
        if path and not any(info.audio_tracks for info in self.engine.fork().probe([path]).files):
            raise NothingFoundError("has no sound that can be read. Choose another.", path=path)
        self._wish(music=path)

    @property
    def _is_drafting(self) -> bool:
        return self._unfinished is not None and self._search_job.is_running

    def _check_is_film(self) -> None:
        if not self._edit.is_empty:
            raise BadRequestError("A first cut starts from a folder of footage, not from an edit.")

    def _wish(self, **changes: Any) -> None:
        self._check_is_film()
        old = self.store.choices.first_cut
        if (new := replace(old, **changes)) != old:
            self._change(first_cut=replace(new, is_drafted=False))

    def _start_draft(self, stage: str, drafter: _Drafter) -> None:
        def job(engine: Engine) -> None:
            # If the user changes anything meanwhile, it starts again from that.
            while True:
                bin = self._open_bin(engine).bin
                with self._lock:
                    arrangement, choices = self._arrangement, self.store.choices
                bin = replace(bin, rejected=tuple(map(range_to_exclude, choices.rejected)))
                found = drafter(arrangement, choices.first_cut, bin, engine)
                with self._publishing(engine):
                    if self.store.choices is choices:
                        self._show_draft(found)
                        return

        self._unfinished, self._panel = (stage, drafter), "draft"
        self._search_job.start(stage, job)
        self._search_if_stale()

    def _show_draft(self, found: Redrafted) -> None:
        wish, self._panel = self.store.choices.first_cut, "draft"
        self._change(found.arrangement, first_cut=replace(wish, is_drafted=self._edit.is_empty))
        self._unfinished = None
        self._notes, self._skipped = [*self._edit.document.notes, *found.notes], found.skipped
        self._draft_notes = found.notes

    def _listen_if_stale(self) -> None:
        """Works out in the background which shots are heard, and the music's mix and beats."""
        arrangement, wish = self._arrangement, self.store.choices.first_cut
        needs_sound = wish.music if self._edit.is_empty else self._edit.job.edit.audio_clips
        shots = [shot for run in arrangement.shots for shot in run.shots] if needs_sound else []
        heard = wish.music, [(s.source_range, s.position, s.take.has_sound) for s in shots]
        if heard == self._heard:
            return
        self._heard = heard

        def job(engine: Engine) -> None:
            result = Result.of(arrangement, wish, engine)
            with self._publishing(engine):
                self._mix = result.mix
                self._note_speech()

        if shots:
            self._mix_job.start("Setting the levels", job)
        else:
            self._mix_job.cancel()
            self._mix, self._mix_job.status = None, JobStatus()
