"""Asks the engine for the candidates for a place: coarse ones first, then exact ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from nextcut.client.engine import Engine
from nextcut.files.bins import Bin
from nextcut.formats.write import OTIO
from nextcut.projects.shot_choices import Take
from nextcut.timeline.clips import SourceRange, new_timeline
from nextcut.timeline.times import ZERO, FrameGrid
from nextcut.workflows.arranging.arrangement import Arrangement
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut.workflows.arranging.places import Place
from nextcut.workflows.next_shot.job import NextShotJob
from nextcut.workflows.timelines import UnsavedDocument
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import MediaRange, NextResult, Suggestion

CARD_COUNT = 5
_MAX_MATCHES = 12
_INSTANT_SECONDS = Fraction(1, 10)
# A shot that must last an exact time is asked for this much longer, to allow for rounding.
_SPARE_SECONDS = Fraction(1, 8)


@dataclass(frozen=True)
class CandidateQuery:
    """Everything that the user can change and that the candidates depend on."""

    at: Fraction
    insert: bool
    about: str
    # All the chosen shots, which are not suggested again.
    used: frozenset[MediaRange]
    rejected: tuple[MediaRange, ...]
    # These are as in `NextShotOptions`.
    drafted: tuple[SourceRange, ...]
    leads_into: MediaRange | None
    covers: MediaRange | None
    seconds: Fraction | None
    # Whether the shot must last exactly `seconds`.
    is_timed: bool

    @classmethod
    def for_place(
        cls, arrangement: Arrangement, place: Place, rejected: Sequence[Take]
    ) -> "CandidateQuery":
        draft = position = place.draft_in(arrangement.drafts)
        before, replaced, after = place.split(draft)
        covers = None
        if draft.host:
            run, host = arrangement.find(draft.host)
            position, span = run.draft, host.take.span
            before = (*position.accepted[: run.shots.index(host) + 1], *before)
            start = draft.at if draft.at in span else span.start
            covers = MediaRange(host.take.path, Span(start, span.end))
        online = arrangement.edit.media_info
        return cls(
            at=position.at,
            insert=position.kind == "insert",
            about=draft.about,
            used=frozenset(take.range for take in arrangement.takes if take.path in online),
            rejected=tuple(map(range_to_exclude, rejected)),
            drafted=tuple(arrangement.fit(take) for take in before if take.path in online),
            leads_into=after[0].range if after and after[0].path in online else None,
            covers=covers if covers and covers.path in online else None,
            seconds=arrangement.fit(replaced).duration if replaced else None,
            is_timed=bool(replaced and replaced.is_timed),
        )


@dataclass(frozen=True)
class Card:
    """A candidate as the page shows it. `thumbnail` is a JPEG."""

    take: Take
    # Its in and out points are guesses, so it can be watched, but not yet accepted or trimmed.
    is_coarse: bool = False
    thumbnail: bytes = b""


class CandidateSource:
    """Finds candidates in one bin, and caches the exact result of each query."""

    def __init__(self, edit: OpenEdit, bin: Bin) -> None:
        self._edit, self.bin = edit, bin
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
                best = _timed(to_cards(self._suggest(query, engine, top=count)), query)
                exact = {card.take.key for card in best}
                rest = [card for card in cards if card.take.key not in exact]
                yield best + rest[max(0, len(best) + len(rest) - len(cards)) :], coarse
        result = self.find_exact(query, engine)
        yield _timed(to_cards(result), query), result

    def find_exact(self, query: CandidateQuery, engine: Engine) -> NextResult:
        """Returns the best candidates with frame-accurate in and out points."""
        if query not in self._cache:
            self._cache[query] = self._suggest(query, engine, top=CARD_COUNT)
        return self._cache[query]

    def find_sequence(self, query: CandidateQuery, engine: Engine, count: int) -> NextResult:
        """Returns `count` shots to play one after another."""
        return self._suggest(replace(query, seconds=None, is_timed=False), engine, fill=count)

    def iter_matches(self, about: str, engine: Engine) -> Iterator[list[Card]]:
        """Yields the shots of the whole bin that show something: coarse, and then exact."""
        empty = new_timeline("", [], FrameGrid.from_rate(DEFAULT_RATE))
        document = UnsavedDocument(self._edit.document.path.with_suffix(OTIO), empty)
        options = replace(self._edit.job.options, at=None, insert=False, about=about)
        job, count = NextShotJob(document, options, engine), _MAX_MATCHES
        for is_coarse in (True, False):
            result = job.with_options(engine, top=count, coarse_only=is_coarse).suggest(self.bin)
            # Of the reasons, only the first is about the subject, and not about opening an edit.
            found = filter(_is_match, result.suggestions)
            matches = tuple(replace(shot, reasons=shot.reasons[:1]) for shot in found)
            self._edit.media_info.update((shot.media.path, shot.media) for shot in matches)
            yield to_cards(replace(result, suggestions=matches), is_coarse)
            if not (count := len(matches)):
                return

    def _suggest(self, query: CandidateQuery, engine: Engine, **options: object) -> NextResult:
        """Runs the job, and notes what placing its shots will need: their files, and any speech."""
        job = self._edit.job_at(query.at).with_options(
            engine,
            insert=query.insert,
            about=query.about,
            drafted=query.drafted,
            leads_into=query.leads_into,
            covers=query.covers,
            seconds=query.seconds and query.seconds + _SPARE_SECONDS * query.is_timed,
            **options,
        )
        used = sorted(query.used, key=lambda shot: (shot.path, shot.span))
        bin = replace(self.bin, declined=(*self.bin.declined, *used), rejected=query.rejected)
        result = job.suggest(bin)
        self._edit.media_info.update((s.media.path, s.media) for s in result.suggestions)
        before = sum((shot.duration for shot in query.drafted), ZERO)
        job.find_speech_under(before + sum(shot.span.duration for shot in result.suggestions))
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


def range_to_exclude(take: Take) -> MediaRange:
    """Returns a take's range, or the instant at its anchor if a trim has moved away from that."""
    is_near = take.span.start <= take.anchor <= take.span.end
    instant = Span(take.anchor, take.anchor + _INSTANT_SECONDS)
    return take.range if is_near else MediaRange(take.path, instant)


def _timed(cards: list[Card], query: CandidateQuery) -> list[Card]:
    """Cuts the cards that are long enough to the exact length, if the query has one."""

    def cut(take: Take, seconds: Fraction) -> Take:
        if take.span.duration < seconds:
            return take
        return replace(take, span=Span(take.span.start, take.span.start + seconds), is_timed=True)

    if not (query.is_timed and query.seconds):
        return cards
    return [replace(card, take=cut(card.take, query.seconds)) for card in cards]


def _is_match(shot: Suggestion) -> bool:
    return any(term.name == "match" and term.value > 0 for term in shot.terms)
