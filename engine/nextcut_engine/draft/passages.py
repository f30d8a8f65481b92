"""Chooses the whole sentences that a shot of someone speaking to the camera may hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from nextcut_engine.draft.speech import is_retake
from nextcut_engine.text.sentences import Sentence
from nextcut_proto.time import Span

_MAX_SECONDS = 15
# The silence that is kept at each end, in seconds, where the pause is long enough.
_LEAST_AIR, _USUAL_AIR, _MOST_AIR = 0.1, 0.25, 0.6


@dataclass(frozen=True)
class Passage:
    """One or more sentences in a row."""

    texts: tuple[str, ...]
    # The media times of its first word's start and its last word's end.
    spoken: tuple[float, float]
    # That, with as much of the pauses around it as may be kept.
    bounds: Span

    @property
    def shortest(self) -> float:
        """The least seconds in which it can be shown."""
        return self.spoken[1] - self.spoken[0] + 2 * _LEAST_AIR

    @property
    def preferred(self) -> float:
        """The seconds in which it sounds natural."""
        return self.spoken[1] - self.spoken[0] + 2 * _USUAL_AIR


def passages_in(
    sentences: Sequence[Sentence],
    take: Span,
    free: Span,
    said: Sequence[str],
    wanted_seconds: float,
    room: float,
) -> Iterator[Passage]:
    """Yields a passage from each sentence that starts within a take and within `free`, in order.

    Sentences are added while that brings it nearer to `wanted_seconds`. None of them repeats what
    was `said` or is said again straight away, and together they fit the `room`.
    """
    limit = min(room - 2 * _LEAST_AIR, _MAX_SECONDS)
    is_usable = [
        not is_retake(sentence.text, [*said, *(s.text for s in sentences[index + 1 : index + 2])])
        for index, sentence in enumerate(sentences)
    ]
    for first, opening in enumerate(sentences):
        if not max(take.start, free.start) <= opening.start < take.end:
            continue
        end = first
        while end < len(sentences) and is_usable[end]:
            so_far, with_next = (sentences[i].end - opening.start for i in (end - 1, end))
            is_enough = (so_far + with_next) / 2 >= wanted_seconds and sentences[
                end - 1
            ].is_complete
            is_free = sentences[end].end <= free.end + _MOST_AIR
            if with_next > limit or not is_free or (end > first and is_enough):
                break
            end += 1
        if end > first:
            yield _passage(sentences, first, end, free)


def _passage(sentences: Sequence[Sentence], first: int, end: int, free: Span) -> Passage:
    start, stop = sentences[first].start, min(sentences[end - 1].end, float(free.end))
    # Each sentence has half of the pause to its neighbour.
    before = (start - sentences[first - 1].end) / 2 if first else _MOST_AIR
    after = (sentences[end].start - stop) / 2 if end < len(sentences) else _MOST_AIR
    times = start - min(before, _MOST_AIR), stop + min(after, _MOST_AIR)
    bounds = Span(*(Fraction(time).limit_denominator(1000) for time in times))
    texts = tuple(sentence.text for sentence in sentences[first:end])
    return Passage(texts, (start, stop), bounds.overlap(free) or bounds)
