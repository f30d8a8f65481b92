"""Finds the moments in which nothing is heard that anyone would miss."""

from collections.abc import Sequence

import numpy as np

from nextcut_engine.arrays import Flags, fill_gaps, true_runs
from nextcut_engine.text.words import Word
from nextcut_engine.tightening.removals import Unwanted
from nextcut_engine.tightening.sound import Sound

# The voice detector reports speech for this many steps before a sound, and after it.
_EARLY_STEPS, _LATE_STEPS = 3, 12
# Audible steps this close together are one sound.
_MAX_GAP_STEPS = 4
# A breath or a click is shorter and softer than this, and has no pitch.
_MAX_NOISE_STEPS, _MIN_NOISE_DEPTH_DB, _MAX_VOICED_STEPS = 45, 10, 4
# No word fits in here.
_MAX_REMNANT_STEPS = 5


def idle_steps(sound: Sound, words: Sequence[Word], unwanted: Sequence[Unwanted]) -> Flags:
    """Returns whether each step is unwanted, or quiet but for a breath or a click.

    Music, applause, laughter and any other sound that lasts are wanted, as speech is.
    """
    is_unwanted, is_beside_unwanted = np.zeros((2, len(sound)), bool)
    for part in unwanted:
        is_unwanted[part.first : part.end] = True
        is_beside_unwanted[max(0, part.first - _EARLY_STEPS) : part.end + _LATE_STEPS] = True
    is_wanted = sound.is_speech & (sound.is_audible | ~is_beside_unwanted)
    for word in words:
        # A word's time may take in a pause, and a whisper may be as soft as one.
        is_audible = sound.is_audible[steps := sound.steps_of(word)]
        is_wanted[steps] |= is_audible if is_audible.any() else word.is_timed
    is_wanted &= ~is_unwanted
    for first, end in true_runs(fill_gaps(sound.is_audible, _MAX_GAP_STEPS) & ~is_unwanted):
        steps = slice(first, end)
        is_remnant = end - first <= _MAX_REMNANT_STEPS and is_beside_unwanted[steps].any()
        is_wanted[steps] = not is_remnant and (
            is_wanted[steps].any() or not _is_noise(sound, steps)
        )
    return ~(is_wanted | sound.is_music | sound.is_applause) | is_unwanted


def _is_noise(sound: Sound, steps: slice) -> bool:
    depths_db = sound.speech_db[steps] - sound.level_db[steps]
    return (
        len(depths_db) <= _MAX_NOISE_STEPS
        and bool(np.median(depths_db) > _MIN_NOISE_DEPTH_DB)
        and int(np.count_nonzero(sound.pitch_hertz[steps])) <= _MAX_VOICED_STEPS
    )
