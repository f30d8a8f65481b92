"""The next-shot review: accept, reject and trim candidates for one position in an edit."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files import network_shares
from nextcut.files.bins import VISUAL_SUFFIXES, Bin, gather_bin
from nextcut.projects.shot_choices import Draft, ShotChoices, Take
from nextcut.projects.store import ChoiceStore, choices_path, find_choices, read_choices
from nextcut.review.background import BackgroundJob
from nextcut.review.export_presets import EditorCallback, ExportPreset, OutputLocation
from nextcut.review.next_shot.candidates import (
    CARD_COUNT,
    CandidateQuery,
    CandidateSource,
    Card,
    to_cards,
)
from nextcut.review.next_shot.draft import DraftTimeline, take_id
from nextcut.review.next_shot.export import export_takes, frame_origin_for, presets_for
from nextcut.review.next_shot.matching import ShotProject, relocate_files
from nextcut.review.next_shot.play_list import play_list_json
from nextcut.review.preview import PreviewSource
from nextcut.review.session import Edge, Review, ShortText, StaleItemError, action
from nextcut.timeline.suggestions import Plan
from nextcut.workflows.next_shot.job import NextShotJob, check_found
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError, StorageError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, NextResult

# Plans the accepted shots for a job on the editor's timeline, which may have changed meanwhile.
Planner = Callable[[NextShotJob], Plan]

# The search waits this long after a trim, since another often follows.
_TRIM_DELAY_SECONDS = 0.4
# A short time, as a tolerance and as the length of a range that stands for an anchor.
_INSTANT_SECONDS = Fraction(1, 10)


class ShotReview(Review[ShotChoices]):
    """A review of next shots. Its actions name a take by `take_id`."""

    def __init__(
        self,
        location: OutputLocation,
        project: ShotProject,
        timeline: DraftTimeline,
        list_bin: Callable[[], Bin],
        engine: Engine,
        editor: EditorCallback[Planner] | None = None,
    ) -> None:
        """Opens the choices that are saved for `project`.

        `list_bin` is called for each fresh search, so that footage added meanwhile is found.
        """
        store = ChoiceStore(choices_path(ShotChoices, project.key), ShotChoices(location.name))
        super().__init__(location, store, engine, editor)
        self._timeline, self._list_bin = timeline, list_bin
        self._recover_moved_choices(project)
        self._empty_draft = Draft(timeline.job.at, tuple(timeline.job.context))
        self._edit = timeline.edit_json(self.previews)
        self._candidates: CandidateSource | None = None
        self._cards: list[Card] = []
        self._searched_query = self._query
        self._prefetch_job = BackgroundJob(engine, self._lock, lambda: None)

    @action
    def accept(self, id: str) -> None:
        """Adds a candidate after the accepted shots."""
        self._change(self._draft_accepting(self._get_exact_card(id)))

    @action
    def reject(self, id: str) -> None:
        """Rejects a candidate or an accepted shot, for the whole project."""
        take, draft, choices = self._get_take(id), self._draft, self.store.choices
        rest = replace(draft, accepted=_without(draft.accepted, id))
        self._change(rest, replace(choices, rejected=(*choices.rejected, take)))

    @action
    def remove(self, id: str) -> None:
        """Removes an accepted shot without rejecting it."""
        self._change(replace(self._draft, accepted=_without(self._draft.accepted, id)))

    @action
    def restore(self, id: str) -> None:
        """Takes a rejection back."""
        choices = self.store.choices
        self._change(self._draft, replace(choices, rejected=_without(choices.rejected, id)))

    @action
    def trim(self, id: str, edge: Edge, frame: int) -> None:
        """Moves the in or out point of a candidate or an accepted shot to a frame of its file."""
        draft = self._draft
        is_accepted = id in map(take_id, draft.accepted)
        take = self._get_take(id) if is_accepted else self._get_exact_card(id)
        self._timeline.check_online([take])
        preview = PreviewSource.from_media(self._timeline.media_info[take.path])
        take = replace(take, span=_move_edge(take.span, edge, frame, preview))
        if is_accepted:
            draft = replace(
                draft, accepted=tuple(_newest_version(other, [take]) for other in draft.accepted)
            )
        else:
            draft = replace(draft, trimmed=(*_without(draft.trimmed, id), take))
        self._change(draft, gesture=f"{id} {edge}")

    @action
    def set_keywords(self, about: ShortText) -> None:
        self._change(replace(self._draft, about=about.strip()))

    @action
    def draft_sequence(self) -> None:
        """Finds the next five shots in the background, and accepts them."""
        trimmed = self._draft.trimmed
        # If the best card was trimmed, the sequence starts with that, since the rest depends on it.
        first = tuple(
            trim
            for card in self._cards[:1]
            for trim in trimmed
            if take_id(trim) == take_id(card.take)
        )
        query = replace(self._query, accepted=(*self._draft.accepted, *first))
        # The trim may have moved off the card's anchor, which must not be suggested again.
        query = replace(query, rejected=(*query.rejected, *map(_range_to_exclude, first)))

        def job(engine: Engine) -> None:
            result = self._open_candidates(engine).find_sequence(
                query, engine, CARD_COUNT - len(first)
            )
            if not first:
                check_found(result)
            with self._publishing(engine):
                rest = [
                    _find_trimmed(card.take, trimmed)
                    for card in self._without_accepted(to_cards(result))
                ]
                takes = {take_id(take): take for take in (*self._draft.accepted, *first, *rest)}
                self._change(replace(self._draft, accepted=tuple(takes.values()), trimmed=()))

        self._prefetch_job.cancel()
        self._cards = [card for card in self._cards if not card.is_coarse]
        self._search_job.start("Drafting five shots", job)

    @action
    def prefetch(self, id: str) -> None:
        """Finds the candidates that would follow a card, while the user is still watching it."""
        if not self._search_job.is_running and (candidates := self._candidates):
            accepted = self._draft_accepting(self._get_exact_card(id)).accepted
            query = replace(self._query, accepted=accepted)
            self._prefetch_job.start("", partial(candidates.find_exact, query))

    @action
    def adopt_draft(self) -> None:
        """Brings over the shots that were accepted for another position and never exported."""
        if (earlier := self._unexported_draft) is None:
            raise StaleItemError()
        choices, takes = self.store.choices, self._takes_missing_from_edit(earlier)
        # The shots that are in this edit were exported, so they stay in their own draft.
        rest = tuple(take for take in earlier.accepted if take not in takes)
        written = [replace(earlier, accepted=rest, is_written=True)] if rest else []
        others = (*(draft for draft in choices.drafts if draft is not earlier), *written)
        self._change(replace(self._draft, accepted=takes), replace(choices, drafts=others))

    def close(self, message: str) -> None:
        self._prefetch_job.cancel()
        super().close(message)

    def _recover_moved_choices(self, project: ShotProject) -> None:
        """Takes over the choices of a project that has moved, and finds their files again."""
        store, timeline = self.store, self._timeline
        footage = timeline.job.edit.files
        old = (
            None
            if store.path.exists()
            else find_choices(ShotChoices, lambda _, saved: project.matches(saved, footage))
        )
        choices = read_choices(old, ShotChoices) if old else store.choices

        def files() -> list[Path]:
            bin, relinked = (
                self._list_bin(),
                gather_bin(timeline.read_options.relink, VISUAL_SUFFIXES),
            )
            online = (path for path in footage if path not in timeline.job.edit.unreadable)
            return [*sorted(online), *bin.files, *relinked.files]

        is_copy = choices.timeline is None or network_shares.exists(choices.timeline)
        found = replace(
            relocate_files(choices, files, self.engine.fork().probe), timeline=project.timeline
        )
        is_changed = found != store.choices and bool(found.drafts or found.rejected)
        store.choices = found
        # A full disk must not stop the review from opening.
        with suppress(StorageError):
            if is_changed:
                store.save(found)
            if old and not is_copy:
                old.unlink()

    @property
    def _draft(self) -> Draft:
        """The saved draft for this position, or an empty one."""
        return next(filter(self._is_here, self.store.choices.drafts), self._empty_draft)

    def _is_here(self, draft: Draft) -> bool:
        return (draft.at, draft.context) == (self._empty_draft.at, self._empty_draft.context)

    @property
    def _unexported_draft(self) -> Draft | None:
        """The latest draft for another position whose shots were never exported.

        It is None if there is no such draft, or if this position has accepted shots already.
        """
        drafts = (d for d in reversed(self.store.choices.drafts) if not d.is_written)
        return (
            None
            if self._draft.accepted
            else next(filter(self._takes_missing_from_edit, drafts), None)
        )

    def _takes_missing_from_edit(self, draft: Draft) -> tuple[Take, ...]:
        used = self._timeline.job.edit.used_ranges
        return tuple(
            take
            for take in draft.accepted
            if not any(
                used_range.path == take.path
                and take.span.middle in used_range.span.padded(_INSTANT_SECONDS)
                for used_range in used
            )
        )

    @property
    def _query(self) -> CandidateQuery:
        rejected = tuple(map(_range_to_exclude, self.store.choices.rejected))
        return CandidateQuery(self._draft.accepted, rejected, self._draft.about)

    def _get_take(self, id: str) -> Take:
        """Returns an accepted shot or a card's take, with the user's trim."""
        offered = (_newest_version(card.take, self._draft.trimmed) for card in self._cards)
        for take in (*self._draft.accepted, *offered):
            if take_id(take) == id:
                return take
        raise StaleItemError()

    def _get_exact_card(self, id: str) -> Take:
        """Returns a card's take with the user's trim. It refuses a card that is still coarse."""
        if not any(take_id(card.take) == id and not card.is_coarse for card in self._cards):
            raise StaleItemError()
        return self._get_take(id)

    def _draft_accepting(self, take: Take) -> Draft:
        """Returns the draft with a take accepted, and the other cards passed over."""
        draft = self._draft
        others = (c.take.range for c in self._cards if take_id(c.take) != take_id(take))
        passed_over = tuple(dict.fromkeys((*draft.passed_over, *others)))
        return replace(draft, accepted=(*draft.accepted, take), passed_over=passed_over, trimmed=())

    def _change(self, draft: Draft, choices: ShotChoices | None = None, gesture: str = "") -> None:
        """Saves the user's change to the draft, and to the other choices if they are given."""
        if draft.accepted != self._draft.accepted:
            draft = replace(draft, is_written=False)
        self.store.change(self._choices_with(draft, choices or self.store.choices), gesture)
        self._search_if_stale(_TRIM_DELAY_SECONDS if gesture else 0)

    def _choices_with(self, draft: Draft, choices: ShotChoices) -> ShotChoices:
        """Returns the choices with this position's draft replaced."""
        others = (other for other in choices.drafts if not self._is_here(other))
        return replace(choices, drafts=(*others, draft))

    def _start_search(self) -> None:
        self._candidates, self._cards = None, []
        self._search_after()

    def _search_if_stale(self, delay: float = 0) -> None:
        query, previous = self._query, self._searched_query
        if query == previous:
            return
        # After a rejection, the other cards are as good as they were.
        keeps_cards = replace(previous, rejected=query.rejected) == query
        rejected_ids = set(map(take_id, self.store.choices.rejected))
        self._cards = [
            card for card in self._cards if keeps_cards and take_id(card.take) not in rejected_ids
        ]
        self._search_after(delay)

    def _search_after(self, delay: float = 0) -> None:
        """Searches for candidates in the background, after `delay` seconds."""
        query = self._searched_query = self._query
        needs_coarse = not self._cards

        def job(engine: Engine) -> None:
            engine.cancelled.wait(delay)
            candidates = self._open_candidates(engine)
            for cards, result in candidates.iter_refinements(query, engine, needs_coarse):
                with self._publishing(engine):
                    self._show(cards, result)

        self._prefetch_job.cancel()
        self._search_job.start("Ranking the shots", job)

    def _without_accepted(self, cards: list[Card]) -> list[Card]:
        """Leaves out accepted shots, which come up again if trimmed away from their anchors."""
        taken = set(map(take_id, self._draft.accepted))
        return [card for card in cards if take_id(card.take) not in taken]

    def _show(self, cards: list[Card], result: NextResult) -> None:
        self._cards = self._without_accepted(cards)
        media = (suggestion.media for suggestion in result.suggestions)
        warnings = (f"{info.path.name}: {text}" for info in media for text in info.warnings)
        self._notes = [*self._timeline.document.notes, *result.notes, *warnings]
        self._skipped = result.skipped

    def _open_candidates(self, engine: Engine) -> CandidateSource:
        """Returns the candidate source. Making one lists the bin, and probes the saved takes."""
        if (candidates := self._candidates) is None:
            timeline, choices = self._timeline, self.store.choices
            bin = self._list_bin()
            takes = (*choices.rejected, *(t for draft in choices.drafts for t in draft.accepted))
            probed = engine.probe(
                filter(network_shares.may_open, dict.fromkeys(take.path for take in takes))
            )
            with self._publishing(engine):
                timeline.media_info.update((info.path, info) for info in probed.files if info.video)
                candidates = self._candidates = CandidateSource(timeline, bin)
        return candidates

    def _state(self) -> dict[str, object]:
        timeline, draft = self._timeline, self._draft
        # At mixed frame rates, where a take's frames fall depends on the format.
        origin = frame_origin_for(timeline, self._chosen_preset())
        job = timeline.job.with_options(self.engine, frame_origin=origin)
        # Until the saved takes have been probed, they would all look offline.
        accepted = draft.accepted if self._candidates else ()
        placed = timeline.place(accepted, job)
        placed_by_id = {take_id(shot.take): shot for shot in placed}
        cards = [card for card in self._cards if not card.is_coarse or self._search_job.is_running]
        candidates = [
            timeline.place_after(placed, _newest_version(card.take, draft.trimmed), job)
            for card in cards
        ]
        unexported = self._unexported_draft
        return {
            "edit": self._edit,
            "accepted": [
                timeline.take_json(take, self.previews, placed_by_id.get(take_id(take)))
                for take in accepted
            ],
            "acceptedSeconds": float(placed[-1].position.end) if placed else 0,
            "cards": [
                timeline.take_json(shot.take, self.previews, shot)
                | {"isCoarse": card.is_coarse, "thumbnail": b64encode(card.thumbnail).decode()}
                for card, shot in zip(cards, candidates, strict=True)
            ],
            "playList": play_list_json(timeline, placed, candidates),
            "rejected": [
                timeline.take_json(take, self.previews) for take in self.store.choices.rejected
            ],
            "about": draft.about,
            "leftBehind": len(self._takes_missing_from_edit(unexported)) if unexported else 0,
        }

    def _presets(self) -> list[ExportPreset]:
        return presets_for(self._timeline, self.location)

    def _make_exporter(self, preset: ExportPreset | None) -> Callable[[Engine], Written | str]:
        timeline, takes, editor = self._timeline, self._draft.accepted, self._editor
        if not takes:
            raise BadRequestError("There is nothing to write yet. Accept a shot first.")
        timeline.check_online(takes)

        def export(engine: Engine) -> Written | str:
            result: Written | str
            if preset is None:
                assert editor is not None
                result = editor.send(partial(timeline.plan, takes))
            else:
                result = export_takes(timeline, takes, self.location, preset, engine)
            with self._lock:
                draft = replace(self._draft, is_written=self._draft.accepted == takes)
                self._save_quietly(self._choices_with(draft, self.store.choices))
            return result

        return export


def _range_to_exclude(take: Take) -> MediaRange:
    """Returns a take's range, or the instant at its anchor if a trim has moved away from that."""
    is_near = take.span.start <= take.anchor <= take.span.end
    return (
        take.range
        if is_near
        else MediaRange(take.path, Span(take.anchor, take.anchor + _INSTANT_SECONDS))
    )


def _without(takes: Sequence[Take], id: str) -> tuple[Take, ...]:
    return tuple(take for take in takes if take_id(take) != id)


def _newest_version(take: Take, newer: Sequence[Take]) -> Take:
    """Returns the version of a take that is in `newer`, or else the take itself."""
    return next((other for other in newer if take_id(other) == take_id(take)), take)


def _find_trimmed(take: Take, trimmed: Sequence[Take]) -> Take:
    """Returns the user's trim of a take, even if a sequence has given it another anchor."""
    same = (other for other in trimmed if other.path == take.path and other.anchor in take.span)
    return next(same, _newest_version(take, trimmed))


def _move_edge(span: Span, edge: Edge, frame: int, preview: PreviewSource) -> Span:
    """Returns a span with one edge moved. Past the other edge, it shifts the whole span instead."""
    first, end = preview.frame_range(span).values()
    if edge == "first":
        frame = min(max(frame, 0), preview.frame_count - 1)
        first, end = frame, end if frame < end else frame + end - first
    else:
        frame = min(max(frame, 1), preview.frame_count)
        first, end = first if frame > first else frame - end + first, frame
    return Span(preview.time_of(first), preview.time_of(end))
