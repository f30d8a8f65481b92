"""Asks the engine for the next shot's candidates: coarse ones first, then exact ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from nextcut.client.engine import Engine
from nextcut.files.bins import Bin
from nextcut.projects.shot_choices import Take
from nextcut.review.next_shot.draft import DraftTimeline, take_id
from nextcut_proto.values import MediaRange, NextResult

CARD_COUNT = 5


@dataclass(frozen=True)
class CandidateQuery:
    """Everything that the user can change and that the candidates depend on."""

    accepted: tuple[Take, ...]
    rejected: tuple[MediaRange, ...]
    about: str


@dataclass(frozen=True)
class Card:
    """A candidate as the page shows it. `thumbnail` is a JPEG."""

    take: Take
    # Its in and out points are guesses, so it can be watched, but not yet accepted or trimmed.
    is_coarse: bool = False
    thumbnail: bytes = b""


class CandidateSource:
    """Finds candidates in one bin, and caches the exact result of each query."""

    def __init__(self, timeline: DraftTimeline, bin: Bin) -> None:
        self._timeline, self._bin = timeline, bin
        self._cache: dict[CandidateQuery, NextResult] = {}

    def iter_refinements(
        self, query: CandidateQuery, engine: Engine, needs_coarse: bool
    ) -> Iterator[tuple[list[Card], NextResult]]:
        """Yields ever more exact lists of cards, each with the result that holds its notes.

        With `needs_coarse`, an uncached query first gives coarse cards, which then become exact one
        at a time, best first. The last list is always exact.
        """
        if needs_coarse and query not in self._cache:
            coarse = self._suggest(query, engine, top=CARD_COUNT, coarse_only=True)
            yield (cards := to_cards(coarse, is_coarse=True)), coarse
            # An exact card takes seconds of decoding, so each is shown as soon as it is ready.
            for count in range(1, len(cards)):
                best = to_cards(self._suggest(query, engine, top=count))
                exact_ids = {take_id(card.take) for card in best}
                rest = [card for card in cards if take_id(card.take) not in exact_ids]
                yield best + rest[max(0, len(best) + len(rest) - len(cards)) :], coarse
        exact = self.find_exact(query, engine)
        yield to_cards(exact), exact

    def find_exact(self, query: CandidateQuery, engine: Engine) -> NextResult:
        """Returns the best candidates with frame-accurate in and out points."""
        if query not in self._cache:
            self._cache[query] = self._suggest(query, engine, top=CARD_COUNT)
        return self._cache[query]

    def find_sequence(self, query: CandidateQuery, engine: Engine, count: int) -> NextResult:
        """Returns `count` shots to play one after another."""
        return self._suggest(query, engine, fill=count)

    def _suggest(self, query: CandidateQuery, engine: Engine, **options: object) -> NextResult:
        """Runs the job, and notes what placing its shots will need: their files, and any speech."""
        timeline = self._timeline
        drafted = [shot.source_range for shot in timeline.place(query.accepted)]
        job = timeline.job.with_options(engine, drafted=drafted, about=query.about, **options)
        result = job.suggest(replace(self._bin, rejected=query.rejected))
        timeline.media_info.update((s.media.path, s.media) for s in result.suggestions)
        seconds = sum(suggestion.span.duration for suggestion in result.suggestions)
        job.find_speech_under(timeline.duration_of(query.accepted) + seconds)
        return result


def to_cards(result: NextResult, is_coarse: bool = False) -> list[Card]:
    """Converts a result to cards, without the comparisons to other ranks, since ranks change."""
    return [
        Card(
            Take(
                path=shot.media.path,
                span=shot.span,
                anchor=shot.anchor,
                scale=shot.scale,
                reasons=shot.reasons,
                over_speech=result.over_speech,
            ),
            is_coarse,
            shot.thumbnail,
        )
        for shot in result.suggestions
    ]
