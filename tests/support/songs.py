"""Synthesises music whose beats, bars and phrases are known."""

import numpy as np

RATE = 16_000
_CHORDS = (0, 5, 9, 7)
# For each instrument, the places in a bar at which it plays, in beats.
STYLES = {
    "rock": {"kick": (0, 2), "snare": (1, 3), "hat": np.arange(8) / 2, "bass": (0, 1.5, 2)},
    "house": {"kick": range(4), "hat": np.arange(4) + 0.5, "bass": np.arange(4) + 0.5},
    "ska": {"bass": range(4), "stab": np.arange(4) + 0.5},
    "funk": {"kick": (0, 0.75, 2.5), "snare": (1, 3), "hat": np.arange(16) / 4, "bass": (0, 1.75)},
    "swing": {"bass": range(4), "hat": (0, 1, 1.67, 2, 3, 3.67), "stab": (0, 1.67)},
    "piano": {"bass": (0,), "note": np.arange(8) / 2},
    "shuffle": {"kick": (0, 2), "snare": (1, 3), "note": np.arange(12) / 3},
    "waltz": {"bass": (0,), "stab": (1, 2)},
    "clicks": {"hat": range(4)},
}


def _note(semitones, seconds, decay, rate, attack=0.004):
    times = np.arange(int(seconds * rate)) / rate
    hertz = 220 * 2 ** (semitones / 12)
    wave = sum(np.sin(2 * np.pi * hertz * n * times) / n**1.5 for n in (1, 2, 3, 4))
    envelope = np.minimum(times / attack, 1) * np.minimum((seconds - times) / 0.03, 1)
    return wave * np.exp(-decay * times) * envelope


def _sound(instrument, root, rate, random):
    times = np.arange(rate // 5) / rate
    noise = random.standard_normal(len(times))
    return {
        "kick": lambda: (
            np.sin(100 * np.pi * times - 15 * np.exp(-40 * times)) * np.exp(-18 * times)
        ),
        "snare": lambda: 0.3 * noise * np.exp(-25 * times),
        "hat": lambda: 0.12 * np.diff(noise, prepend=0) * np.exp(-60 * times),
        "bass": lambda: 0.45 * _note(root - 24, 0.3, 5, rate),
        "stab": lambda: 0.16 * sum(_note(root + n, 0.2, 12, rate) for n in (0, 4, 7)),
        "note": lambda: 0.25 * _note(root + random.choice([0, 4, 7, 12]), 0.6, 5, rate),
    }[instrument]()


def song(bars, bpm=120, style="rock", silence=0.0, levels=(1,), rate=RATE, seed=0):
    """Returns the samples and the beats, with a row for each bar.

    `bpm` may be a first and a last tempo. Each phrase of four bars takes the next of `levels`. A
    held chord changes with each bar.
    """
    random, per_bar = np.random.default_rng(seed), 3 if style == "waltz" else 4
    tempos = np.linspace(*np.broadcast_to(bpm, 2), bars * per_bar)
    beats = silence + np.append(0, np.cumsum(60 / tempos))
    samples = np.zeros(int((beats[-1] + 1) * rate))

    def add(beat, sound):
        start = int(np.interp(beat, range(len(beats)), beats) * rate)
        samples[start : start + len(sound)] += sound

    for bar in range(bars):
        root, level = _CHORDS[bar % 4], levels[bar // 4 % len(levels)]
        seconds = beats[(bar + 1) * per_bar] - beats[bar * per_bar]
        if style != "clicks":
            chord = sum(_note(root + n, seconds, 0.3, rate, 0.1) for n in (0, 4, 7))
            add(bar * per_bar, 0.05 * level * chord)
        for instrument, places in STYLES[style].items():
            for place in places:
                sound = _sound(instrument, root, rate, random) * random.uniform(0.8, 1)
                add(bar * per_bar + place + random.normal(0, 0.008), level * sound)
    return (0.5 * samples).astype(np.float32), beats[:-1].reshape(bars, per_bar)


def free_notes(seconds, rate=RATE, seed=0):
    """Returns the samples of notes that come at no steady pace, and when each starts."""
    random = np.random.default_rng(seed)
    starts = np.cumsum(random.uniform(0.5, 1.9, int(seconds * 2)))
    starts, samples = starts[starts < seconds - 2], np.zeros(int(seconds * rate), np.float32)
    for start in starts:
        note = 0.3 * _note(random.integers(12), 2, 1.5, rate)
        samples[int(start * rate) :][: len(note)] += note
    return samples, starts
