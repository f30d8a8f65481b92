"""Finds the time window in which each story boundary can be cut without clipping speech.

It uses word timestamps and the pauses detected in the audio. Times are seconds of recording time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.audio_features import AudioFeatures
from nextcut_engine.arrays import Floats
from nextcut_engine.models.trunet.boundary_constraints import SentenceGaps
from nextcut_engine.models.trunet.inputs import Interval
from nextcut_engine.stories.inputs import StoryInputs, to_fraction
from nextcut_proto.time import Span

# The coarse analysis samples a frame every two or three seconds, so a boundary is this uncertain.
_RADIUS = 2.5
# The silence to keep before a story's first word, and after its last.
_PADDING_BEFORE, _PADDING_AFTER = 0.25, 0.4
# A voice starts and dies away more softly than can be measured.
_CLEARANCE = 0.05
# How far subtitles and Whisper may be off, where they give a time and where it is a guess.
_TIMED_ERROR, _GUESSED_ERROR = 0.8, 1.8
# A story starts or ends with its words, unless something else happens this far beyond them.
_NEAR_WORDS = 1.5


@dataclass(frozen=True)
class CutWindow:
    """The times between which a boundary may be cut, and the best time among them."""

    earliest: float
    preferred: float
    latest: float
    # Where the model put the boundary, if `preferred` is only the quietest moment near that.
    estimate: float | None = None


@dataclass(frozen=True)
class CutWindowFinder:
    """Finds the cut windows of one recording."""

    inputs: StoryInputs

    def for_story(
        self, first: int, end: int, sentences: range | None = None
    ) -> tuple[CutWindow, CutWindow] | None:
        """Returns the windows for the start and the end of a story that spans these whole seconds.

        Two sentences can start in one second, so `sentences` may say exactly which it holds.
        Returns None if all of it is idle.
        """
        active = first + np.flatnonzero(~self.inputs.dead_air.idle[first:end])
        if not len(active):
            return None
        return (
            self._find_window(first, int(active[0]), True, sentences.start if sentences else None),
            self._find_window(
                end, int(active[-1]) + 1, False, sentences.stop if sentences else None
            ),
        )

    def sentence_bounds(self) -> Iterator[Interval]:
        """Yields, for each sentence, the best times to cut just before it and just after it."""
        sentences, duration = self.inputs.sentences, float(self.inputs.duration)
        starts, ends = [0.0, *(s.end for s in sentences)], [*(s.start for s in sentences), duration]
        pauses = [
            self._find_pause(min(start, end), end, following)
            for following, (start, end) in enumerate(zip(starts, ends, strict=True))
        ]
        for before, after in pairwise(pauses):
            opening, closing = before.opening_window(before.end), after.closing_window(after.start)
            assert opening is not None and closing is not None
            yield opening.preferred, max(opening.preferred, closing.preferred)

    @cached_property
    def _gaps(self) -> SentenceGaps | None:
        text = self.inputs.text_stream
        return None if text is None else SentenceGaps.of(text, float(self.inputs.duration))

    def _find_window(
        self, second: int, active: int, is_start: bool, following: int | None
    ) -> CutWindow:
        """Returns the window for a boundary at `second`, which is a story's start or its end.

        `active` is the same boundary, moved into the story past any idle seconds. `following` is
        the sentence after it, if that is known.
        """
        duration, audio = float(self.inputs.duration), self.inputs.audio.features
        time = duration if active >= self.inputs.seconds else float(active)
        earliest, latest = 0.0, duration
        if (gaps := self._gaps) is not None:
            gap = (
                gaps.nearest(second)
                if following is None
                else gaps.next_sentence.searchsorted(following)
            )
            pause = self._find_pause(
                float(gaps.starts[gap]), float(gaps.ends[gap]), gaps.next_sentence[gap]
            )
            if window := pause.opening_window(time) if is_start else pause.closing_window(time):
                return window
            earliest, latest = pause.with_margins(_PADDING_AFTER, 2 * _PADDING_BEFORE)
        quietest = time = min(max(time, earliest), latest)
        earliest, latest = max(earliest, time - _RADIUS), min(latest, time + _RADIUS)
        if (
            audio is not None
            and active == second
            and (radius := min(time - earliest, latest - time))
        ):
            quietest = float(
                audio.quietest_time_in(Span(to_fraction(time - radius), to_fraction(time + radius)))
            )
        return CutWindow(earliest, min(max(quietest, earliest), latest), latest, time)

    def _find_pause(self, start: float, end: float, sentence: int) -> "_Pause":
        """Returns the pause before a sentence, with the transcript's times corrected by the audio.

        If the audio has no speech, the transcript's times are used as they are.
        """
        inputs, audio = self.inputs, self.inputs.audio.features
        following = inputs.sentences[sentence : sentence + 1]
        if audio is not None and audio.has_speech:
            is_timed = not following or following[0].words[0].is_timed
            start, end = _align_to_audio(
                audio, start, end, _TIMED_ERROR if is_timed else _GUESSED_ERROR
            )
        end = min(end, float(inputs.duration))
        return _Pause(min(start, end), end, bool(sentence), bool(following))


@dataclass(frozen=True)
class _Pause:
    """The time between two sentences, or between a sentence and an end of the recording."""

    start: float
    end: float
    follows_words: bool
    precedes_words: bool

    def with_margins(self, after: float, before: float) -> Interval:
        """Returns the part that is `after` seconds after the last word and `before` the next.

        Neither margin goes past the middle of the pause.
        """
        middle = (self.start + self.end) / 2
        first = min(self.start + after, middle) if self.follows_words else self.start
        return first, max(self.end - before, middle) if self.precedes_words else self.end

    def opening_window(self, time: float) -> CutWindow | None:
        """Returns the window for a story that opens with the next words.

        Returns None if there are none, or if the story starts at a `time` well before them.
        """
        if not self.precedes_words or time <= self.end - _NEAR_WORDS:
            return None
        earliest, latest = self.with_margins(_CLEARANCE, _CLEARANCE)
        half = (self.start + self.end) / 2 if self.follows_words else self.start
        return CutWindow(
            max(earliest, self.end - _RADIUS), max(self.end - _PADDING_BEFORE, half), latest
        )

    def closing_window(self, time: float) -> CutWindow | None:
        """Returns the window for a story that closes with the previous words.

        Returns None if there are none, or if the story ends at a `time` well after them.
        """
        if not self.follows_words or min(time, self.end) >= self.start + _NEAR_WORDS:
            return None
        earliest, latest = self.with_margins(_CLEARANCE, _CLEARANCE)
        half = (self.start + self.end) / 2 if self.precedes_words else self.end
        return CutWindow(
            earliest, min(self.start + _PADDING_AFTER, half), min(latest, self.start + _RADIUS)
        )


def _align_to_audio(audio: AudioFeatures, start: float, end: float, error: float) -> Interval:
    """Moves a gap in the transcript to where the voice really stops and starts again.

    `error` is how many seconds the transcript's times may be off.
    """
    if end - start > 2 * error + _RADIUS:
        # Laughter or a call may break a long gap into several pauses.
        first, _ = _nearest_pause(audio.pauses, start, start + error, error) or (start, end)
        _, last = _nearest_pause(audio.pauses, end - error, end, error) or (start, end)
    else:
        first, last = _nearest_pause(audio.pauses, start, end, error) or (start, end)
    # A pause that reaches far into a sentence, and is not silent, is a voice that was missed.
    if first < start - error and not audio.is_quiet(first, start):
        first = min(start, last)
    if last > end + error and not audio.is_quiet(end, last):
        last = max(end, first)
    return first, max(first, last)


def _nearest_pause(pauses: Floats, start: float, end: float, error: float) -> Interval | None:
    """Returns the detected pause that best fits a gap, by being near it and long.

    Returns None if there is no pause within `error` seconds.
    """
    distances = np.maximum(pauses[:, 0] - end, start - pauses[:, 1]).clip(0, None)
    costs = distances / error - 0.7 * np.log(np.diff(pauses)[:, 0].clip(0, 1.5))
    if not np.any(distances <= error):
        return None
    first, last = pauses[np.where(distances <= error, costs, np.inf).argmin()].tolist()
    return first, last
