"""Tests the labels, the variations and the training of the beat network."""

import mido
import numpy as np
import pytest
import torch

from nextcut_engine.analysis.music.activations import Activations
from nextcut_engine.analysis.music.features import STEPS_PER_SECOND, MusicFeatures
from nextcut_engine.models.beats.network import BeatNetwork
from nextcut_engine.runtime.task import Task
from nextcut_training.beats.arranging import Song
from nextcut_training.beats.augment import ExcerptSampler
from nextcut_training.beats.examples import Example
from nextcut_training.beats.fit import fit_beats
from nextcut_training.beats.grid import fit_grid
from songs import song


@pytest.fixture(scope="module")
def clicks():
    samples, bars = song(8, 120, "clicks")
    return Example(MusicFeatures.of([samples]), bars.ravel(), None)


def write_midi(path, metre=(3, 4), offset=0):
    """Writes 12 beats with a note on each. The tempo doubles from 60 after six."""
    track = [mido.MetaMessage("time_signature", numerator=metre[0], denominator=metre[1])]
    for index, tempo in enumerate((1_000_000, 500_000)):
        track.append(mido.MetaMessage("set_tempo", tempo=tempo, time=0 if index else offset))
        for _ in range(6):
            track += [mido.Message("note_on", note=60), mido.Message("note_off", note=60, time=480)]
    mido.MidiFile(ticks_per_beat=480, tracks=[mido.MidiTrack(track)]).save(path)
    return path


def test_a_sequenced_piece_is_labelled_from_its_start_and_not_its_loudest_notes():
    samples, bars = song(24, 126, "ska")
    grid = fit_grid(MusicFeatures.of([samples]))
    assert grid.beats[: bars.size] == pytest.approx(bars.ravel(), abs=0.03)


@pytest.mark.parametrize("options", [{"bpm": (110, 120)}, {"bpm": 120.25}, {"silence": 0.25}])
def test_a_piece_with_a_free_tempo_or_a_late_start_is_not_labelled(options):
    assert fit_grid(MusicFeatures.of([song(24, **options)[0]])) is None


def test_a_midi_song_s_beats_follow_its_tempo(tmp_path):
    read = Song.read(write_midi(tmp_path / "a.mid"))
    assert read.beats_per_bar == 3
    assert np.diff(read.seconds) == pytest.approx([1] * 6 + [0.5] * 5)
    varied = read.varied(np.random.default_rng(0))
    assert [at for at, _ in varied.events] == [at for at, _ in read.events]


def test_midi_songs_whose_beats_cannot_be_trusted_are_left_out(tmp_path):
    (tmp_path / "damaged.mid").write_bytes(b"MThd")
    write_midi(tmp_path / "compound.mid", metre=(6, 8))
    write_midi(tmp_path / "unaligned.mid", offset=150)
    assert [Song.read(path) for path in tmp_path.iterdir()] == [None] * 3


def test_targets_stay_on_the_notes_at_any_tempo(clicks):
    sampler = ExcerptSampler([clicks], np.random.default_rng(0))
    for excerpt in (sampler.draw() for _ in range(10)):
        levels, is_beat = excerpt.levels.mean(axis=1), excerpt.targets[:, 0] > 0.6
        assert levels[is_beat].mean() > 1.3 * levels[~is_beat].mean()
        assert excerpt.weights.tolist() == [[1, 0]]


@pytest.mark.slow
def test_training_learns_where_clicks_are(clicks):
    torch.manual_seed(0)
    fit_beats(network := BeatNetwork(), [[clicks]], 40, 0, Task())
    activation = Activations.of(clicks.features, network).beat
    steps = np.rint(clicks.beats * STEPS_PER_SECOND).astype(int)
    assert activation[steps].mean() > 3 * activation[steps + 25].mean()
