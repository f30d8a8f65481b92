"""Finds the earlier of two takes of a sentence, and false starts.

Subtitles and speech models often write a sentence that is said twice only once. So takes are found
by their sound: two phrases that begin alike. Their words then decide, and where the transcript does
not have both, each is transcribed by itself.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND
from nextcut_engine.arrays import Flags, Floats, Ints, fill_gaps, true_runs
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word, join_words
from nextcut_engine.tightening.removals import Unwanted
from nextcut_engine.tightening.sound import Sound
from nextcut_engine.tightening.takes import Likeness, compare_takes, lacks_opening
from nextcut_engine.tightening.tiles import Tiles
from nextcut_engine.tightening.voices import is_same_voice
from nextcut_proto.tightening import RemovalKind

# A phrase starts after a pause longer than the silence before a p, t or k.
_MAX_GAP_STEPS, _CLEAR_PAUSE_STEPS, _MIN_PHRASE_STEPS = 7, 20, 5
# From the start of one take to the start of the next.
_MAX_DISTANCE_STEPS = 28 * STEPS_PER_SECOND
# Speech is compared in rows, which are every second step of it. A take may open with a word that
# the other lacks.
_MIN_TAKE_ROWS, _OPENING_ROWS, _SLACK_ROWS = 10, 22, 12
# One pair of unrelated phrases in a hundred reaches this.
_MIN_SIMILARITY = 0.4
_WARP_COST = 0.1
# A shorter passage that is merely similar is not worth a note.
_MIN_NOTED_ROWS = 75
_MARGIN_STEPS, _LEAD_STEPS = 5, 25
# The transcript is not trusted with a passage that has more speech than this outside its words.
_MAX_UNWRITTEN_ROWS = 20


@dataclass(frozen=True)
class Retakes:
    """What was said twice."""

    takes: list[Unwanted]
    # The first steps of long passages that are said again in other words.
    similar: list[int]


@dataclass(frozen=True)
class RetakeFinder:
    """Finds the retakes in a sound."""

    tiles: Tiles
    sound: Sound
    words: Sequence[Word]
    # Whether each step is speech other than a filler.
    is_spoken: Flags
    # Empty to have it detected.
    language: str

    def find(self, task: Task) -> Retakes:
        """Returns the earlier takes, in order."""
        found, passed, noted = Retakes([], []), 0, 0
        for first, _ in self._phrases:
            task.progress(f"Finding the retakes in {self.tiles.mix.name}", first / len(self.sound))
            if first < passed or not self._may_start_take(first):
                continue
            for again in self._phrases_like(first):
                earlier, later = self._extents(first, again)
                likeness, text = self._compare(earlier, later)
                if likeness is Likeness.UNRELATED or not self._is_one_speaker(earlier, later):
                    continue
                if likeness is Likeness.RETAKE:
                    # A cough or a laugh between the takes goes too.
                    end = max(earlier.stop, again - _LEAD_STEPS)
                    found.takes.append(Unwanted(first, end, RemovalKind.RETAKE, text))
                    passed = again
                    break
                if first >= noted and len(self._rows_in(earlier)) >= _MIN_NOTED_ROWS:
                    found.similar.append(first)
                    noted = later.stop
        return found

    @cached_property
    def _phrases(self) -> list[tuple[int, int]]:
        runs = true_runs(fill_gaps(self.is_spoken, _MAX_GAP_STEPS))
        return [(first, end) for first, end in runs if end - first >= _MIN_PHRASE_STEPS]

    @cached_property
    def _rows(self) -> Ints:
        return np.flatnonzero(self.is_spoken)[::2]

    def _rows_in(self, steps: slice) -> Ints:
        return self._rows[slice(*self._rows.searchsorted([steps.start, steps.stop]))]

    def _vectors(self, steps: slice) -> Floats:
        return self.tiles.phonetic_vectors((self._rows_in(steps) + self.sound.origin).tolist())

    def _may_start_take(self, first: int) -> bool:
        """Whether a phrase follows a clear pause or punctuation, and so is no sentence's end."""
        words = self._words_in(slice(first - STEPS_PER_SECOND, first))
        is_clear = not self.is_spoken[max(0, first - _CLEAR_PAUSE_STEPS) : first].any()
        return is_clear or not words or not words[-1].text[-1:].isalnum()

    def _phrases_like(self, first: int) -> Iterator[int]:
        """Yields the starts of the next phrases that begin like the one that starts at `first`."""
        last = first + _MAX_DISTANCE_STEPS
        window = slice(first, last + 4 * (_OPENING_ROWS + _SLACK_ROWS))
        rows, vectors = self._rows_in(window), self._vectors(window)
        following = slice(*(bisect_left(self._phrases, (step,)) for step in (first + 1, last)))
        for again, _ in self._phrases[following]:
            row = int(rows.searchsorted(again))
            if row < _MIN_TAKE_ROWS or self.sound.is_music[first:again].any():
                continue
            later = vectors[row : row + 2 * _OPENING_ROWS + _SLACK_ROWS]
            skips = (0, _SLACK_ROWS) if row >= _OPENING_ROWS + _SLACK_ROWS else (0,)
            openings = (vectors[skip : min(row, skip + _OPENING_ROWS)] for skip in skips)
            if any(similarity(opening, later) > _MIN_SIMILARITY for opening in openings):
                yield again

    def _extents(self, first: int, again: int) -> tuple[slice, slice]:
        """Returns the steps up to a phrase, and whole phrases from it that hold more speech."""
        index = bisect_left(self._phrases, (again,))
        earlier = slice(first, self._phrases[index - 1][1])
        needed, end = 1.2 * len(self._rows_in(earlier)) + _SLACK_ROWS, again
        for start, stop in self._phrases[index:]:
            if (
                start - again > _MAX_DISTANCE_STEPS
                or len(self._rows_in(slice(again, end))) > needed
            ):
                break
            end = stop
        return earlier, slice(again, min(end, again + _MAX_DISTANCE_STEPS))

    def _compare(self, earlier: slice, later: slice) -> tuple[Likeness, str]:
        """Returns how two passages relate, and the words of the earlier one."""
        first, second = (join_words(self._words_in(steps)) for steps in (earlier, later))
        likeness = compare_takes(first, second)
        # The two begin with the same sounds. If their words do not, a speech model may have run
        # them together into one sentence.
        is_doubtful = likeness is Likeness.UNRELATED or (
            likeness is Likeness.SIMILAR and lacks_opening(first, second)
        )
        if not is_doubtful and self._is_written_down(earlier):
            return likeness, first
        # Transcribing takes long, so at least half of the passage must sound the same.
        vectors = self._vectors(earlier)
        half = vectors[: max(_OPENING_ROWS, len(vectors) // 2)]
        if similarity(half, self._vectors(later)) < _MIN_SIMILARITY:
            return Likeness.UNRELATED, first
        first, second = (
            self.tiles.transcribe(
                max(0, self.sound.origin + steps.start - _MARGIN_STEPS),
                self.sound.origin + steps.stop + _MARGIN_STEPS,
                self.language,
            )
            for steps in (earlier, later)
        )
        return compare_takes(first, second, may_be_unfinished=True), first

    def _is_written_down(self, steps: slice) -> bool:
        spans = map(self.sound.steps_of, self._words_in(steps))
        written = sum(len(self._rows_in(span)) for span in spans)
        return len(self._rows_in(steps)) - written <= _MAX_UNWRITTEN_ROWS

    def _words_in(self, steps: slice) -> Sequence[Word]:
        times = (self.sound.seconds_at(step) for step in (steps.start - 3, steps.stop + 3))
        return self.words[
            slice(*(bisect_left(self.words, t, key=lambda w: w.middle) for t in times))
        ]

    def _is_one_speaker(self, earlier: slice, later: slice) -> bool:
        later = slice(later.start, min(later.stop, later.start + earlier.stop - earlier.start))
        names = {word.speaker for steps in (earlier, later) for word in self._words_in(steps)}
        return len(names - {""}) < 2 and is_same_voice(self.tiles, self.sound, earlier, later)


def similarity(earlier: Floats, later: Floats) -> float:
    """Returns the mean cosine of `earlier` with the start of `later`, by dynamic time warping.

    Both have a phonetic vector in each row. `later` may go on for longer, and at any pace.
    """
    if not len(later):
        return 0.0
    cosines = earlier @ later.T
    best = np.full(len(later) + 2, -np.inf)
    best[2:][: _SLACK_ROWS + 1] = cosines[0, : _SLACK_ROWS + 1]
    for row in cosines[1:]:
        best[2:] = row + np.maximum(best[1:-1], np.maximum(best[2:], best[:-2]) - _WARP_COST)
    return float(best.max() / len(earlier))
