"""Judges whether two passages with much the same words are spoken by one person."""

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.tightening.acoustics import power_spectra
from nextcut_engine.tightening.sound import Sound
from nextcut_engine.tightening.tiles import Tiles

# One person's takes of a short sentence differ by nearly this much, so similar voices pass as one.
_MAX_SEMITONES, _MAX_SPECTRUM_DB = 4, 6
_MIN_VOICED_STEPS = 10
_BAND_HERTZ = np.geomspace(200, 7000, 21)


def is_same_voice(tiles: Tiles, sound: Sound, earlier: slice, later: slice) -> bool:
    """Compares the pitch and the mean spectrum of two ranges of a sound's steps."""
    pitches = [pitch[pitch > 0] for pitch in (sound.pitch_hertz[earlier], sound.pitch_hertz[later])]
    if min(map(len, pitches)) >= _MIN_VOICED_STEPS:
        semitones = 12 * np.log2(np.median(pitches[0]) / np.median(pitches[1]))
        if abs(semitones) > _MAX_SEMITONES:
            return False
    difference_db = _spectrum_db(tiles, sound, earlier) - _spectrum_db(tiles, sound, later)
    return bool(difference_db.std() < _MAX_SPECTRUM_DB)


def _spectrum_db(tiles: Tiles, sound: Sound, steps: slice) -> Floats:
    """Returns the mean level in each band, over the loudest steps."""
    samples = tiles.samples(sound.origin + steps.start, sound.origin + steps.stop)
    power, hertz = power_spectra(samples, 512)
    bands = np.add.reduceat(power, hertz.searchsorted(_BAND_HERTZ), axis=1)
    is_loud = sound.level_db[steps] >= np.percentile(sound.level_db[steps], 70)
    return np.asarray(10 * np.log10(bands[is_loud]).mean(0))
