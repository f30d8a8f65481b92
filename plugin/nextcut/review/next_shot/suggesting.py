"""The part of the next-shot review that ranks candidates for one place, to accept or reject."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from nextcut.client.engine import Engine
from nextcut.projects.shot_choices import Take
from nextcut.review.next_shot.base import ShotSession
from nextcut.review.next_shot.shot_json import take_id
from nextcut.review.page_state import ShortText, StaleItemError, action
from nextcut.workflows.arranging import rearranging
from nextcut.workflows.arranging.candidates import (
    CARD_COUNT,
    CandidateQuery,
    Card,
    range_to_exclude,
    to_cards,
)
from nextcut.workflows.arranging.places import Place
from nextcut.workflows.next_shot.job import check_found
from nextcut_proto.values import NextResult

# The search waits this long when only the shots' ranges have changed, since trims come in runs.
_TRIM_DELAY_SECONDS = 0.4


class Suggesting(ShotSession):
    """Keeps the cards up to date with the place and the shots around it."""

    _cards: Sequence[Card] = ()
    # What the cards are for, or None if their search was never finished.
    _searched: CandidateQuery | None = None

    @action
    def accept(self, id: str) -> None:
        """Puts a candidate at the place."""
        take, draft = self._get_exact_card(id), self._draft
        replaced = self._place.split(draft)[1]
        others = [card.take for card in self._cards if card.take.key != take.key]
        passed = (other.range for other in filter(None, (*others, replaced)))
        passed_over = tuple(dict.fromkeys((*draft.passed_over, *passed)))
        self._add(self._arrangement, [take], passed_over=passed_over, trimmed=())

    @action
    def reject(self, id: str) -> None:
        """Rejects a candidate or an accepted shot, for the whole project."""
        take = self._find_shot(id) or self._get_card(id)
        rest = rearranging.remove(self._arrangement, [take.key])
        self._change(rest, rejected=(*self.store.choices.rejected, take))

    @action
    def restore(self, id: str) -> None:
        """Takes a rejection back."""
        self._change(rejected=tuple(t for t in self.store.choices.rejected if take_id(t) != id))

    @action
    def set_keywords(self, about: ShortText) -> None:
        draft = replace(self._draft, about=about.strip())
        self._change(rearranging.with_drafts(self._arrangement, [draft]))

    @action
    def draft_sequence(self) -> None:
        """Finds the next five shots in the background, and accepts them."""
        trimmed, place, query = self._draft.trimmed, self._place, self._query
        # If the best card was trimmed, the sequence starts with that, since the rest depends on it.
        first = [trim for card in self._cards[:1] for trim in trimmed if trim.key == card.take.key]
        query = replace(
            query,
            drafted=(*query.drafted, *map(self._arrangement.fit, first)),
            # The trim may have moved off the card's anchor, which must not be suggested again.
            rejected=(*query.rejected, *map(range_to_exclude, first)),
        )

        def job(engine: Engine) -> None:
            result = self._open_bin(engine).find_sequence(query, engine, CARD_COUNT - len(first))
            if not first:
                check_found(result)
            with self._publishing(engine):
                rest = (_find_trimmed(c.take, trimmed) for c in self._not_chosen(to_cards(result)))
                takes = {take.key: take for take in (*first, *rest)}
                self._asked_place, self._searched = place, None
                self._add(self._arrangement, list(takes.values()), trimmed=())

        self._prefetch_job.cancel()
        self._cards = [card for card in self._cards if not card.is_coarse]
        self._search_job.start("Drafting five shots", job)

    @action
    def prefetch(self, id: str) -> None:
        """Finds the candidates that would follow a card, while the user is still watching it."""
        if self._source and not (self._search_job.is_running or self._place.is_swap):
            arrangement = self._trying(self._get_exact_card(id))
            query = CandidateQuery.for_place(arrangement, self._place, self.store.choices.rejected)
            self._prefetch_job.start("", partial(self._source[1].find_exact, query))

    @property
    def _query(self) -> CandidateQuery:
        return CandidateQuery.for_place(self._arrangement, self._place, self.store.choices.rejected)

    @property
    def _offered(self) -> list[Card]:
        """The cards, with the user's trims."""
        trims = {take.key: take for take in self._draft.trimmed}
        return [
            replace(card, take=trims.get(card.take.key, card.take))
            for card in self._cards
            if not card.is_coarse or self._search_job.is_running
        ]

    def _ask_at(self, place: Place) -> None:
        self._asked_place = place
        self._panel = "bin" if self._panel == "bin" and not place.is_swap else "suggestions"
        self._search_if_stale()

    def _get_card(self, id: str) -> Take:
        for card in (card for card in self._offered if take_id(card.take) == id):
            return card.take
        raise StaleItemError()

    def _get_exact_card(self, id: str) -> Take:
        """Returns a card's take with the user's trim. It refuses a card that is still coarse."""
        if any(take_id(card.take) == id and card.is_coarse for card in self._cards):
            raise StaleItemError()
        return self._get_card(id)

    def _trim_card(self, take: Take, gesture: str) -> None:
        others = (other for other in self._draft.trimmed if other.key != take.key)
        draft = replace(self._draft, trimmed=(*others, take))
        self._change(rearranging.with_drafts(self._arrangement, [draft]), gesture)

    def _suggest_if_stale(self) -> None:
        """Searches for candidates in the background, unless the cards are for this query."""
        query, previous = self._query, self._searched
        if query == previous:
            return
        # After a rejection, the other cards are as good as they were.
        keeps_cards = previous and replace(previous, rejected=query.rejected) == query
        rejected = {take.key for take in self.store.choices.rejected}
        self._cards = [c for c in self._cards if keeps_cards and c.take.key not in rejected]
        self._searched, needs_coarse = query, not self._cards
        is_trim = previous and len(previous.used) == len(query.used) and previous.used != query.used

        def job(engine: Engine) -> None:
            engine.cancelled.wait(_TRIM_DELAY_SECONDS if is_trim else 0)
            source = self._open_bin(engine)
            for cards, result in source.iter_refinements(query, engine, needs_coarse):
                with self._publishing(engine):
                    self._show(cards, result)

        self._prefetch_job.cancel()
        self._search_job.start("Ranking the shots", job)

    def _forget_cards(self) -> None:
        self._prefetch_job.cancel()
        self._cards, self._searched = (), None

    def _not_chosen(self, cards: list[Card]) -> list[Card]:
        """Leaves out accepted shots, which come up again if trimmed away from their anchors."""
        taken = {take.key for take in self._arrangement.takes}
        return [card for card in cards if card.take.key not in taken]

    def _show(self, cards: list[Card], result: NextResult) -> None:
        self._note_speech()
        self._cards = self._not_chosen(cards)
        media = (suggestion.media for suggestion in result.suggestions)
        warnings = (f"{info.path.name}: {text}" for info in media for text in info.warnings)
        self._notes = [*self._edit.document.notes, *result.notes, *warnings]
        self._skipped = result.skipped


def _find_trimmed(take: Take, trimmed: Sequence[Take]) -> Take:
    """Returns the user's trim of a take, even if a sequence has given it another anchor."""
    same = (
        t for t in trimmed if t.key == take.key or (t.path == take.path and t.anchor in take.span)
    )
    return next(same, take)
