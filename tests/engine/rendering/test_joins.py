"""Tests that the sound of a render stays in sync, and has no click at any join."""

from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest

from clips import NTSC, SOUND_RATE, decode_audio, solid_frames, tone, write, write_channels
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.rendering.joins import joined_blocks
from nextcut_engine.rendering.kept_ranges import end_to_end
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import GainKeyframe, StorySource
from renders import edit_of, placed, render_to, span

PITCH = 113


def joined(store, source, spans):
    mix = AudioMix.of(store, open_composition(store, source, Task()), Task())
    ranges = end_to_end([span(*edges) for edges in spans])
    return np.concatenate(list(joined_blocks(mix, ranges, SOUND_RATE, Task())))[:, 0]


def steepness(samples):
    """The largest step, also from and to silence, as a multiple of the tone's own."""
    steps = np.diff(samples, prepend=0, append=0)
    return np.abs(steps).max() / np.abs(np.diff(tone(1, PITCH))).max()


@pytest.fixture(scope="module")
def hum(tmp_path_factory):
    """A tone that starts and ends at a crest."""
    crests = tone(5, PITCH)[106:][: 4 * SOUND_RATE]
    return write_channels(tmp_path_factory.mktemp("hum") / "a.wav", [crests] * 2)


@pytest.mark.parametrize(
    "spans",
    [
        [(0, 4)],
        [(0.1, 0.5), (0.504, 1.3), (1.71, 2.2), (3.9, 4), (0, 0.3)],
        [(1, 2.002), (3, 3.003), (3.1, 3.101), (0.5, 1)],
    ],
)
def test_no_join_of_two_ranges_clicks(store, hum, spans):
    samples = joined(store, StorySource(hum), spans)
    assert len(samples) == round(sum(end - start for start, end in spans) * SOUND_RATE)
    assert 0.99 < steepness(samples) < 1.3


def test_no_cut_of_a_timeline_clicks(store, hum, tmp_path):
    muted = tuple(GainKeyframe(*key) for key in ((7.3, 1), (7.3001, 0), (7.6, 0), (7.6001, 1)))
    clips = [
        placed(hum, 0.3, 1.3, 0),
        placed(hum, 0, 4, 1),
        placed(hum, 1.21, 1.71, 5),
        placed(hum, 2.02, 3.02, 6, speed=2),
        placed(hum, 1, 1.25, 6.5, speed=F(1, 2)),
        placed(hum, 1, 2, 7, gain=muted),
        placed(hum, 0, 4, 8, speed=2),
        placed(hum, 3.5, 4, 10, speed=F(1, 4)),
        placed(hum, 0, 3, 12, speed=3),
    ]
    samples = joined(store, edit_of(tmp_path, sounds=clips), [(0, 13)])
    assert 0.99 < steepness(samples) < 1.5
    assert not samples[round(7.31 * SOUND_RATE) : round(7.59 * SOUND_RATE)].any()


def test_a_cut_that_takes_nothing_out_changes_nothing(store, hum, tmp_path):
    edit = edit_of(tmp_path, sounds=[placed(hum, 0, 2.52, 0), placed(hum, 2.52, 4, 2.52)])
    whole = joined(store, StorySource(hum), [(0, 4)])
    assert np.abs(joined(store, edit, [(0, 1), (1, 4)]) - whole).max() < 1e-4


def test_the_sound_is_on_its_frame_to_the_sample_after_hundreds_of_joins(store, tmp_path):
    noise = np.convolve(np.random.default_rng(0).normal(0, 0.04, 35 * SOUND_RATE), [1, 2, 1])
    pictures = placed(write(tmp_path / "a.mp4", solid_frames(0, 1000), NTSC), 0, 33, 0)
    edit = edit_of(
        tmp_path, [pictures], [placed(write_channels(tmp_path / "a.wav", [noise] * 2), 0, 33, 0)]
    )
    edit = replace(edit, layout=replace(edit.layout, rate=NTSC))
    spans = [(n / NTSC, (n + 2) / NTSC) for n in range(0, 960, 3)]
    render_to(tmp_path / "out.mp4", store, edit, spans)
    heard = decode_audio(tmp_path / "out.mp4")[0]
    for number, (start, _) in enumerate(spans):
        at = round(2 * number / NTSC * SOUND_RATE) + 1000
        found = np.correlate(
            noise[int(start * SOUND_RATE) :][:3000], heard[at : at + 1000]
        ).argmax()
        assert (
            abs(int(start * SOUND_RATE) + found - (start - 2 * number / NTSC) * SOUND_RATE - at) < 1
        )
