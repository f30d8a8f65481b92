"""Moves words that were timed inside a cut to where they are still heard.

A transcript leaves out fillers, and writes a sentence that is said twice only once. Its words are
then often timed on the very sound that tightening takes out, and the captions would lack them.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.forced_alignment import timed_words
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.filler_words import is_filler_word
from nextcut_engine.text.words import Word, distribute_words, join_words
from nextcut_proto.time import Span

# Half of what a letter usually takes.
_MIN_SECONDS_PER_LETTER = 0.03
# So few words are on a filler, and not a take. The word after them has taken in their sound.
_MAX_WORDS_ON_FILLER = 2
# What comes before a video that starts this early may be a first take.
_MAX_FIRST_TAKE_SECONDS = 30


def heard_words(
    store: AnalysisStore,
    analysis: AudioAnalysis,
    covered: Span,
    kept: Sequence[Span],
    task: Task,
    struck: Sequence[Span] = (),
) -> list[Word]:
    """Returns the timed words of a span, of which only some parts are kept.

    Those in the `struck` spans were cut on purpose, and are left out.
    """
    if covered.start < _MAX_FIRST_TAKE_SECONDS:
        start = Fraction(0)
        covered, kept = Span(start, covered.end), [Span(start, start), *kept]
    words = timed_words(store, analysis, covered, task)
    for span in filter(covered.overlap, struck):
        first, last = float(span.start), float(span.end)
        words = [word for word in words if not first <= word.middle < last]
    return move_words_out_of_cuts(words, kept, analysis.features) if analysis.features else words


def move_words_out_of_cuts(
    words: Sequence[Word], kept: Sequence[Span], audio: AudioFeatures
) -> list[Word]:
    """Moves each cut's words onto the speech beside it that has no words, if there is enough.

    The others, such as fillers and a take that is written twice, stay in the cut.
    """
    moved = list(words)
    for before, after in pairwise(kept):
        cut_in, cut_out = float(before.end), float(after.start)
        first, end = (
            bisect_left(moved, t, key=lambda word: word.middle) for t in (cut_in, cut_out)
        )
        lost = [word for word in moved[first:end] if not is_filler_word(word.text, is_english=True)]
        if not lost:
            continue
        earliest = max(float(before.start), moved[first - 1].end if first else 0)
        latest = min(float(after.end), moved[end].start if end < len(moved) else np.inf)
        steps = max(
            _speech_steps(audio, earliest, cut_in), _speech_steps(audio, cut_out, latest), key=len
        )
        if len(steps) / STEPS_PER_SECOND >= _MIN_SECONDS_PER_LETTER * len(join_words(lost)):
            start, stop = steps[0] / STEPS_PER_SECOND, (steps[-1] + 1) / STEPS_PER_SECOND
            moved[first:end] = _spread(lost, start, stop)
        elif (
            before.duration
            and len(lost) <= _MAX_WORDS_ON_FILLER
            and end < len(moved)
            and moved[end].middle < after.end
        ):
            start, stop = max(cut_out, moved[end].start), min(moved[end].end, float(after.end))
            moved[first : end + 1] = _spread([*lost, moved[end]], start, stop)
    return moved


def _speech_steps(audio: AudioFeatures, start: float, end: float) -> list[int]:
    steps = np.arange(np.ceil(start * STEPS_PER_SECOND), int(end * STEPS_PER_SECOND), dtype=int)
    return list(steps[~audio.is_pause.take(steps, mode="clip")].tolist())


def _spread(words: Sequence[Word], start: float, end: float) -> list[Word]:
    times = distribute_words([word.text for word in words], start, end)
    pairs = zip(words, times, strict=True)
    return [replace(word, start=timed.start, end=timed.end) for word, timed in pairs]
