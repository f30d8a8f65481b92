"""Tests the analysis of music on synthesised pieces."""

import numpy as np
import pytest
import torch

from nextcut_engine.analysis.music.beats import find_beats
from nextcut_engine.analysis.music.features import MusicFeatures
from nextcut_engine.analysis.music.metre import Stress
from nextcut_engine.analysis.music.structure import MusicStructure
from nextcut_engine.checkpoints import load_beat_network
from nextcut_engine.models.beats.inputs import BANDS, HARMONY_REACHES
from songs import RATE, STYLES, free_notes, song


def distances(times, truth):
    return np.abs(times[:, None] - np.ravel(truth)).min(axis=1)


@pytest.mark.parametrize("style", STYLES)
def test_beats_are_found_in_every_style(style):
    samples, beats = song(8, 131, style, silence=0.7, seed=1)
    found = MusicStructure.of([samples])
    assert found.beat_seconds == pytest.approx(60 / 131, rel=0.01)
    assert distances(beats.ravel(), found.times).max() < 0.03


def pulses(steps, height, length):
    return height * np.exp(-0.5 * (distances(np.arange(length), steps) / 2.5) ** 2)


def test_the_rest_of_a_piece_outvotes_a_passage_with_stronger_off_beats():
    beats = np.arange(20, 12_000, 47.3)
    is_odd = (beats > 4000) & (beats < 8000)
    activation = pulses(beats[~is_odd], 0.9, 12_000) + pulses(beats[is_odd], 0.3, 12_000)
    found, _ = find_beats(activation + pulses(beats[is_odd] + 23.6, 0.6, 12_000))
    assert distances(beats, found).max() <= 2


def test_beats_follow_a_splice_that_breaks_the_count():
    beats = np.append(np.arange(20, 9000, 47.3), np.arange(9030, 12_000, 47.3))
    found, _ = find_beats(pulses(beats, 0.85, 12_000))
    assert np.sum(distances(beats, found) > 2) <= 12


def test_a_long_piece_is_read_in_parts_that_do_not_show():
    random, network = np.random.default_rng(0), load_beat_network()
    inputs = [random.random((3400, width), np.float32) for width in (BANDS, len(HARMONY_REACHES))]
    whole = network(*(torch.from_numpy(own[None]) for own in inputs))[0].sigmoid().detach()
    np.testing.assert_allclose(network.predict(*inputs), whole, atol=1e-5)


@pytest.mark.parametrize("style", ["rock", "waltz"])
def test_bars_and_phrases_are_counted(style):
    samples, bars = song(16, 108, style, silence=2, levels=(0.4, 1), seed=1)
    found = MusicStructure.of([samples])
    is_inside = found.times < bars.max() + 0.1
    for stress, truth in ((Stress.BAR, bars[:, 0]), (Stress.PHRASE, bars[::4, 0])):
        assert found.times[is_inside & (found.stresses >= stress)] == pytest.approx(truth, abs=0.03)


def test_a_changing_tempo_is_followed():
    samples, beats = song(16, (95, 125), seed=1)
    assert distances(beats.ravel(), MusicStructure.of([samples]).times).max() < 0.03


def test_intensity_follows_the_music_at_any_volume():
    samples, _ = song(16, 120, levels=(0.3, 0.3, 1, 1))
    loud, quiet = (MusicStructure.of([volume * samples]).intensity for volume in (1, 0.1))
    assert loud[18:30].min() - loud[2:14].max() > 1
    assert quiet == pytest.approx(loud, abs=0.05)


def test_the_sound_starts_after_hiss_and_a_stray_click():
    samples, _ = song(4, 120, silence=5)
    samples += np.random.default_rng(0).normal(0, 3e-4, len(samples)).astype(np.float32)
    samples[RATE : RATE + 50] = 0.5
    assert MusicStructure.of([samples]).sound == pytest.approx([5, 13], abs=0.03)


def test_free_notes_have_no_pulse_but_are_found():
    samples, starts = free_notes(30, seed=1)
    found = MusicStructure.of([samples])
    assert found.beat_seconds == 0
    assert found.times == pytest.approx(starts, abs=0.03)


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(0),
        np.zeros(5 * RATE),
        np.sin(np.arange(20 * RATE) / 6),
        np.random.default_rng(0).normal(0, 0.1, 20 * RATE),
    ],
)
def test_silence_a_tone_and_noise_have_no_beats(samples):
    found = MusicStructure.of([samples.astype(np.float32)])
    assert not found.is_beat.any()
    assert np.isfinite(found.intensity).all()


def test_features_do_not_depend_on_the_blocks():
    samples, _ = song(2)
    whole, parts = (MusicFeatures.of(b) for b in ([samples], np.split(samples, [7, 900, 33_333])))
    for name, curve in vars(whole).items():
        assert getattr(parts, name) == pytest.approx(curve, rel=1e-3, abs=1e-4)
