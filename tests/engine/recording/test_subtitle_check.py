"""Tests the delays of subtitles whose words are spoken sooner than their length suggests."""

from types import SimpleNamespace

import numpy as np
import pytest

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND
from nextcut_engine.recording.subtitle_check import measure_delays
from nextcut_engine.text.words import Word

WORDS, WORD_SECONDS = 10, 0.3


def delays_of(lengths, late_by):
    """Ten words are said at the start of each subtitle, which `late_by(number)` then moves."""
    letters = np.random.default_rng(0).integers(97, 123, (len(lengths), WORDS, 5), "u1")
    spoken, written = [], []
    is_speech = np.zeros(sum(lengths) * STEPS_PER_SECOND, bool)
    for number, (start, length) in enumerate(zip(np.cumsum([0, *lengths]), lengths, strict=False)):
        is_speech[start * STEPS_PER_SECOND : (start + 3) * STEPS_PER_SECOND] = True
        for place, spelling in enumerate(letters[number]):
            text, share = f" {spelling.tobytes().decode()}", length / WORDS
            said, shown = start + place * WORD_SECONDS, start + late_by(number) + place * share
            spoken.append(Word(said, said + WORD_SECONDS, text))
            written.append(Word(shown, shown + share, text, is_timed=not place))
    return measure_delays(written, SimpleNamespace(is_speech=is_speech), lambda _: spoken)


@pytest.mark.parametrize("lengths", [[3] * 36 + [11] * 4, [3] * 10 + [9] * 30])
def test_subtitles_that_stay_after_their_last_word_fit_as_they_are(lengths):
    delays = delays_of(lengths, lambda _: 0)
    assert np.ptp(delays.seconds) > 2
    assert (delays.disagree, delays.correction) == (False, 0)


def test_late_subtitles_are_corrected():
    delays = delays_of([3] * 40, lambda _: 2)
    assert (delays.disagree, delays.correction) == (False, pytest.approx(2))


@pytest.mark.parametrize("seconds", [-2, 2, 20])
def test_subtitles_of_an_edit_that_differs_by_a_few_seconds_disagree(seconds):
    assert delays_of([3] * 40, lambda number: seconds * (number > 30)).disagree
