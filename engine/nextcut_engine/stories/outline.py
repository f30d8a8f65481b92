"""Builds the outline that the review page draws: the boundary curve and the timed sentences."""

from fractions import Fraction

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.stories.cut_windows import CutWindowFinder
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import Outline, TimedSentence, TimedWord


def outline_of(inputs: StoryInputs, strength: Floats) -> Outline:
    """Returns a recording's outline, in recording time.

    `strength` is `BoundaryScores.strength`: the log odds of a boundary, in stream time.
    """
    rate, curve = inputs.recording.rate or DEFAULT_RATE, np.zeros(inputs.seconds)
    curve[inputs.recording_seconds] = 1 / (1 + np.exp(-strength[:-1]))
    return Outline(inputs.duration, rate, tuple(curve.tolist()), timed_sentences(inputs))


def timed_sentences(inputs: StoryInputs) -> tuple[TimedSentence, ...]:
    """Returns the sentences, each with the frames at which to cut before it and after it."""
    rate = inputs.recording.rate or DEFAULT_RATE

    def on_frame(time: float) -> Fraction:
        return min(round(time * rate) / rate, inputs.duration)

    sentences = zip(inputs.sentences, CutWindowFinder(inputs).sentence_bounds(), strict=True)
    return tuple(
        TimedSentence(
            Span(*map(on_frame, ends)),
            tuple(TimedWord(word.start, word.end, word.text) for word in sentence.words),
            sentence.speaker,
        )
        for sentence, ends in sentences
    )
