"""Maps the kept ranges of a recording, which play end to end, to the clock of the video."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from nextcut_engine.text.words import Word
from nextcut_proto.framing import FramedShot, Framing
from nextcut_proto.time import Span

# Across a shorter gap, it is quicker to read on than to start anew.
_NEARBY_SECONDS = 10


@dataclass(frozen=True)
class KeptRange:
    """A span of a recording, and the second of the video at which it starts."""

    span: Span
    at: Fraction

    @property
    def shift(self) -> Fraction:
        """The seconds to add to a time in the recording, to get the time in the video."""
        return self.at - self.span.start

    @property
    def end(self) -> Fraction:
        """The second of the video at which the range ends."""
        return self.at + self.span.duration

    def moved_words(self, words: Sequence[Word]) -> list[Word]:
        """Returns the words whose middles are kept, on the video's clock and inside the range."""
        start, end, shift = float(self.span.start), float(self.span.end), float(self.shift)
        first, last = (bisect_left(words, time, key=lambda w: w.middle) for time in (start, end))
        return [
            replace(word, start=max(word.start, start) + shift, end=min(word.end, end) + shift)
            for word in words[first:last]
        ]

    def moved_shots(self, framing: Framing) -> list[FramedShot]:
        """Returns the kept parts of a framing's shots, with their spans on the video's clock."""
        first = bisect_right(framing.shots, self.span.start, key=lambda shot: shot.span.end)
        end = bisect_left(framing.shots, self.span.end, key=lambda shot: shot.span.start)
        return [
            replace(shot, span=part.shifted(self.shift))
            for shot in framing.shots[first:end]
            if (part := shot.span.overlap(self.span))
        ]


def end_to_end(spans: Sequence[Span]) -> list[KeptRange]:
    """Places the spans one after another. One that goes on where the last ended is joined to it."""
    ranges: list[KeptRange] = []
    for span in spans:
        if ranges and ranges[-1].span.end == span.start:
            ranges[-1] = KeptRange(Span(ranges[-1].span.start, span.end), ranges[-1].at)
        else:
            ranges.append(KeptRange(span, ranges[-1].end if ranges else Fraction(0)))
    return ranges


def position_at(ranges: Sequence[KeptRange], seconds: Fraction) -> Fraction:
    """Converts a time in the video to a time in the recording."""
    return seconds - ranges[bisect_right(ranges, seconds, key=lambda kept: kept.at) - 1].shift


def nearby_groups(ranges: Sequence[KeptRange]) -> Iterator[tuple[Span, Sequence[KeptRange]]]:
    """Yields runs of ranges that follow each other closely, each after the span that it covers."""
    first = 0
    for end, kept in enumerate(ranges, 1):
        if end == len(ranges) or not 0 <= ranges[end].span.start - kept.span.end < _NEARBY_SECONDS:
            yield Span(ranges[first].span.start, kept.span.end), ranges[first:end]
            first = end
