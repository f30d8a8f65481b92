"""Gathers the pieces that the beat network learns from."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.music.features import MusicFeatures
from nextcut_engine.arrays import Floats
from nextcut_engine.media.audio import audio_blocks
from nextcut_engine.media.probe import probe
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span
from nextcut_training.beats.arranging import Song
from nextcut_training.beats.grid import fit_grid
from nextcut_training.beats.grooves import compose_songs
from nextcut_training.beats.synthesis import synthesise

_RECORDED_SECONDS, _SYNTHESISED_SECONDS = Fraction(120), 20
# How often each song is played. Songs by people have more to teach than MMA's.
_GROOVE_TAKES, _SONG_TAKES = 2, 4
_MELODY_FRACTION, _PULSELESS_FRACTION = 0.6, 0.06


@dataclass(frozen=True)
class Example:
    """A piece, with its beats and bar starts in seconds. Without a pulse, it has neither."""

    features: MusicFeatures
    beats: Floats
    # None if they are not known.
    bars: Floats | None


def read_features(path: Path) -> MusicFeatures:
    """Measures the first two minutes of a recording."""
    source = probe(path)
    span = Span(Fraction(0), min(_RECORDED_SECONDS, source.info.duration))
    return MusicFeatures.of(audio_blocks(source, 0, span))


def label_recordings(paths: Sequence[Path], task: Task) -> list[Example]:
    """Returns those of some recordings whose beats `fit_grid` can tell."""
    examples = []
    for index, path in enumerate(paths):
        task.progress("Labelling", index / len(paths))
        if grid := fit_grid(features := read_features(path)):
            examples.append(Example(features, grid.beats, grid.bars))
    return examples


def synthesise_examples(music: Path, rng: np.random.Generator, task: Task) -> list[Example]:
    """Plays excerpts of MMA's styles and of MUSIC/midi, with MUSIC/soundfonts."""
    soundfonts = sorted(music.glob("soundfonts/*.sf2"))
    examples: list[Example] = []
    with tempfile.TemporaryDirectory() as scratch:
        grooves = compose_songs(Path(scratch), rng)
        paths = [*grooves, *sorted(music.glob("midi/*.mid"))]
        for index, path in enumerate(paths):
            task.progress("Synthesising", index / len(paths))
            if song := Song.read(path):
                examples += _takes(song, path in grooves, soundfonts, rng)
    return examples


def _takes(
    song: Song, is_groove: bool, soundfonts: Sequence[Path], rng: np.random.Generator
) -> Iterator[Example]:
    for take in range(_GROOVE_TAKES if is_groove else _SONG_TAKES):
        own = song.with_melody(rng) if is_groove and rng.random() < _MELODY_FRACTION else song
        has_pulse = rng.random() > _PULSELESS_FRACTION
        own = own.varied(rng) if has_pulse else own.varied(rng).without_pulse(rng)
        start = rng.uniform(0, max(0, own.seconds[-1] - _SYNTHESISED_SECONDS))
        end = min(start + _SYNTHESISED_SECONDS, own.seconds[-1])
        samples = synthesise(own, start, end, soundfonts[take % len(soundfonts)])
        beats = own.seconds - start if has_pulse else np.zeros(0)
        if samples.any():
            yield Example(MusicFeatures.of([samples]), beats, beats[:: own.beats_per_bar])
