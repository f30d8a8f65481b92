"""Works out what plays of a story: without struck words, and without what tightening removes."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from nextcut.client.engine import Engine
from nextcut.projects.story_choices import HandEdits
from nextcut.workflows.stories.steps import Step
from nextcut.workflows.stories.words import Words
from nextcut_proto.tightening import Removal, TightenRequest
from nextcut_proto.time import Span
from nextcut_proto.transcripts import WordTimesRequest
from nextcut_proto.values import StorySource

# Less than this, with no word in it, would only flash by beside a cut.
_SLIVER_SECONDS = Fraction(1, 2)
# A story without its words is still worth writing if it shows something for this long.
_WORDLESS_SECONDS = 5
_MAX_REMEMBERED = 5000


@dataclass(frozen=True)
class Strike:
    """Consecutive words that the user has struck."""

    words: range
    # When they are said, and the frames that go with them.
    spoken: Span
    cut: Span | None


@dataclass(frozen=True)
class ProposedCut:
    """What tightening would remove, with the mark of the words in it or else of its place."""

    removal: Removal
    mark: Span


@dataclass(frozen=True)
class Tightening:
    """What the engine says about tightening one story."""

    cuts: tuple[ProposedCut, ...] = ()
    notes: tuple[str, ...] = ()


class StoryCutter:
    """Remembers the engine's answers about one recording, and cuts its stories by them."""

    def __init__(self, words: Words) -> None:
        self.words = words
        self._tightened: dict[Span, Tightening] = {}
        self._strikes: tuple[object, list[Strike]] = (None, [])
        self._parts: dict[object, tuple[list[Span], Fraction]] = {}

    def strikes(self, edits: HandEdits) -> list[Strike]:
        """Returns the struck words, in order."""
        words = self.words
        if self._strikes[0] != (key := (words, words.version, edits.struck)):
            runs = _joined(list(filter(None, map(words.marked, edits.struck))))
            self._strikes = key, [Strike(r, words.spoken_span(r), words.cut(r)) for r in runs]
        return self._strikes[1]

    def marked_anew(self, edits: HandEdits, newer: Words) -> HandEdits:
        """Returns edits that strike the same words in a transcript that has been corrected."""
        runs = newer.same_runs(self.words, [strike.words for strike in self.strikes(edits)])
        return replace(edits, struck=tuple(map(newer.mark, _joined(list(filter(None, runs))))))

    def take_corrected(self, newer: Words) -> None:
        """Takes a corrected transcript. A story whose words it changes is to be tightened anew."""
        self._tightened = {
            span: known
            for span, known in self._tightened.items()
            if self.words.text(self.words.within(span)) == newer.text(newer.within(span))
        }
        self.words = newer
        self._parts.clear()

    def kept_text(self, words: range, edits: HandEdits) -> str:
        """Returns the text of those of some words that are not struck."""
        strikes = self.strikes(edits)
        first = bisect_right(strikes, words.start, key=lambda strike: strike.words.stop)
        near = strikes[first : bisect_left(strikes, words.stop, key=lambda s: s.words.start)]
        return self.words.text(n for n in words if not any(n in strike.words for strike in near))

    def tightening(self, span: Span, edits: HandEdits) -> Tightening:
        """Returns what tightening would remove. During a trim, the last answer serves."""
        if not edits.tighten:
            return Tightening()
        near = (
            self._tightened[known] for known in reversed(self._tightened) if known.overlap(span)
        )
        found = self._tightened.get(span) or next(near, Tightening())
        inside = (cut for cut in found.cuts if span.overlap(cut.removal.span) == cut.removal.span)
        return Tightening(tuple(inside), found.notes)

    def parts(self, span: Span, edits: HandEdits) -> list[Span]:
        """Returns the ranges of a story's span that play, in order. There may be none."""
        return self._remembered(span, edits)[0]

    def length(self, span: Span, edits: HandEdits) -> Fraction:
        """Returns how long a story's span plays, in seconds."""
        return self._remembered(span, edits)[1]

    def timing_steps(self, source: StorySource, wanted: Sequence[range]) -> Iterator[Step]:
        """Yields a step for each run of words that the engine has yet to time."""
        words = self.words

        def ask(run: range, engine: Engine) -> Callable[[], None]:
            result = engine.time_words(WordTimesRequest(source, words.span_to_time(run)))
            return partial(words.take_times, run, result)

        for run in wanted:
            if not words.are_timed(run):
                yield Step((words, run), "Timing the words", partial(ask, run))

    def tightening_steps(self, source: StorySource, span: Span, edits: HandEdits) -> Iterator[Step]:
        """Yields the step that tightens a story, if that is wanted and has not been done."""
        words = self.words

        def ask(engine: Engine) -> Callable[[], None]:
            result = engine.tighten(TightenRequest(source, (span,)))
            kept = tuple(span.without(removal.span for removal in result.removals))
            timed = engine.time_words(WordTimesRequest(source, span, kept))
            middles = [(word.start + word.end) / 2 for _, word in words.indexed(timed)]

            def proposed(removal: Removal) -> ProposedCut:
                edges = float(removal.span.start), float(removal.span.end)
                first, end = (timed.first + bisect_left(middles, time) for time in edges)
                return ProposedCut(removal, words.mark(range(first, end)))

            found = Tightening(tuple(map(proposed, result.removals)), result.notes)
            return partial(self._tightened.__setitem__, span, found)

        if edits.tighten and words and span not in self._tightened:
            yield Step((words, span), "Finding pauses, fillers and retakes", ask)

    def _remembered(self, span: Span, edits: HandEdits) -> tuple[list[Span], Fraction]:
        """Cuts a story only when something within it has changed, since a list may be long."""
        strikes = self.strikes(edits)
        first = bisect_right(strikes, span.start, key=lambda strike: strike.spoken.end)
        end = bisect_left(strikes, span.end, key=lambda strike: strike.spoken.start)
        inside = tuple(strikes[first:end])
        is_tightened = edits.tighten and span in self._tightened
        key = span, inside, is_tightened and tuple(overlapping(edits.put_back, span))
        if (known := self._parts.get(key)) is None:
            proposed = self._tightened[span].cuts if is_tightened else ()
            removed = [cut.removal.span for cut in proposed if not is_put_back(cut, edits)]
            removed += filter(None, (strike.cut for strike in inside))
            parts = [part for part in span.without(removed) if not self._is_sliver(part, inside)]
            said = self.words.within(span)
            is_mute = said and any(said[0] in s.words and said[-1] in s.words for s in inside)
            if is_mute and all(part.duration < _WORDLESS_SECONDS for part in parts):
                parts = []
            if len(self._parts) > _MAX_REMEMBERED:
                self._parts.clear()
            known = self._parts[key] = parts, sum((part.duration for part in parts), Fraction(0))
        return known

    def _is_sliver(self, part: Span, strikes: Sequence[Strike]) -> bool:
        cuts = filter(None, (strike.cut for strike in strikes))
        return (
            part.duration < _SLIVER_SECONDS
            and any(cut.start == part.end or cut.end == part.start for cut in cuts)
            and not self.words.are_said_in(part, [strike.words for strike in strikes])
        )


def is_put_back(cut: ProposedCut, edits: HandEdits) -> bool:
    return bool(overlapping(edits.put_back, cut.removal.span))


def overlapping(spans: Sequence[Span], span: Span) -> Sequence[Span]:
    """Returns those of some separate spans, which are in order, that overlap a span."""
    first = bisect_right(spans, span.start, key=lambda one: one.end)
    return spans[first : bisect_left(spans, span.end, key=lambda one: one.start)]


def with_span(spans: Sequence[Span], span: Span) -> tuple[Span, ...]:
    """Adds a span to some separate ones, and joins it with those that it overlaps."""
    joined = [span, *overlapping(spans, span)]
    whole = Span(min(one.start for one in joined), max(one.end for one in joined))
    return tuple(sorted([whole, *(one for one in spans if one not in joined)]))


def without_span(spans: Sequence[Span], span: Span) -> tuple[Span, ...]:
    """Takes a span out of some separate ones."""
    return tuple(part for one in spans for part in one.without([span]))


def _joined(runs: Sequence[range]) -> list[range]:
    joined: list[range] = []
    for run in runs:
        first = joined.pop().start if joined and joined[-1].stop >= run.start else run.start
        joined.append(range(first, run.stop))
    return joined
