"""Applies a correction to timed words, even if they are not those that it was made for."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from operator import attrgetter

from nextcut_engine.text.corrections.phrases import Passage, Place, units_of
from nextcut_engine.text.words import Word
from nextcut_proto.values import Correction

# Words that match, with a neighbour that matches too, may be this far from the correction's time,
# since times within a cue are estimates. With less to go by, they must be close.
_FAR_SECONDS, _CLOSE_SECONDS = 5, 1
_TEXT_SCORE = 2
_SECONDS_PER_LETTER = 0.2


def places_to_correct(passage: Passage, correction: Correction) -> list[Place]:
    """Returns where the heard words are, except within text that is already as it should be."""
    return _still_wrong(passage, passage.find_with_edges(correction.heard), correction)


def _still_wrong(passage: Passage, places: list[Place], correction: Correction) -> list[Place]:
    if not places or len(units_of(correction.written)) <= len(units_of(correction.heard)):
        return places
    right = passage.find(correction.written)
    return [(a, b) for a, b in places if not any(first <= a and b <= end for first, end in right)]


def anchored(passage: Passage, place: Place, correction: Correction) -> Correction:
    """Returns the correction for only one place, with the time and the neighbours that find it."""
    before, after = passage.neighbours(place)
    at = Fraction(round(passage.time_of(place) * 1000), 1000)
    return replace(correction, at=at, before=before, after=after)


def correct_everywhere(
    words: list[Word], correction: Correction, includes: Callable[[float], bool] = lambda _: True
) -> None:
    """Corrects the words wherever they are said at a time that `includes` accepts."""
    passage = Passage(words)
    places = [p for p in places_to_correct(passage, correction) if includes(passage.time_of(p))]
    words[:] = passage.replaced(places, correction.heard, correction.written)


def correct_once(words: list[Word], correction: Correction) -> bool:
    """Corrects the words at the correction's time, and returns whether its place was found.

    The place is known by the heard words, or else by the words on both sides of it.
    """
    assert correction.at is not None
    at, length = float(correction.at), max(len(correction.heard), len(correction.written))
    limits = at - _FAR_SECONDS, at + _FAR_SECONDS + _SECONDS_PER_LETTER * length
    first, end = (bisect_left(words, time, key=attrgetter("middle")) for time in limits)
    nearby = slice(max(0, first - 1), end + 1)
    if not (passage := Passage(words[nearby])).words:
        return False
    neighbours = correction.before.casefold(), correction.after.casefold()
    candidates = []
    for place, score in _candidates(passage, correction):
        found = map(str.casefold, passage.neighbours(place))
        score += sum(one == other for one, other in zip(found, neighbours, strict=True))
        distance = abs(passage.time_of(place) - at)
        if distance <= (_FAR_SECONDS if score > _TEXT_SCORE else _CLOSE_SECONDS):
            candidates.append((-score, place[0] == place[1], distance, place))
    if not candidates:
        return False
    _, is_deleted_already, _, place = min(candidates)
    if not is_deleted_already:
        words[nearby] = passage.replaced([place], correction.heard, correction.written)
    return True


def _candidates(passage: Passage, correction: Correction) -> Iterator[tuple[Place, int]]:
    """Yields the places that may be meant, each with the score of its own text.

    The written words count too: an exported transcript has them already, and so may a better model.
    """
    wrong = _still_wrong(passage, passage.find(correction.heard), correction)
    yield from ((place, _TEXT_SCORE) for place in (*wrong, *passage.find(correction.written)))
    longest = 2 * max(len(correction.heard), len(correction.written)) + 8
    # A missing neighbour is the start or the end of the transcript.
    length = len(passage.text)
    befores = passage.find(correction.before) if correction.before else [(0, 0)]
    afters = passage.find(correction.after) if correction.after else [(length, length)]
    for _, first in befores:
        for end, _ in afters:
            if not 0 <= end - first <= longest:
                continue
            if units := units_of(passage.text[first:end]):
                start = passage.text.index(units[0], first)
                yield (start, passage.text.rindex(units[-1], first, end) + len(units[-1])), 0
            elif not correction.written:
                yield (end, end), _TEXT_SCORE
