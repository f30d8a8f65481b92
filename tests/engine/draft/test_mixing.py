"""Tests a draft's levels, by playing its sounds with the gains that they are given."""

from fractions import Fraction as F

import numpy as np
import pytest

from clips import SOUND_RATE, tone, write
from levelled_drafts import gain, gain_at
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.draft.mixing import mix
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import AudioBed, BedKind, DraftShot
from nextcut_proto.time import Span
from nextcut_proto.values import Scale
from stub_encoders import StubEncoders, stub_voice_detector

SHOT = 8


def spoken(seconds, *spans, volume=1):
    """The stub detector takes any sound for speech."""
    times = np.arange(seconds * SOUND_RATE) / SOUND_RATE
    return volume * tone(seconds, 1000) * sum((a <= times) & (times < b) for a, b in spans)


@pytest.fixture
def mixed(tmp_path):
    """Mixes three shots over some beds. Returns each part, with its samples as they play."""
    store, files = AnalysisStore(Cache(tmp_path / "cache", 10**9), encoders=StubEncoders()), {}

    def info(samples):
        path = write(tmp_path / f"{len(files)}.wav", sounds=[samples])
        files[path] = samples
        return store.probe(path, Task()).info

    def played(part):
        samples, start = np.zeros(3 * SHOT * SOUND_RATE), int(part.at * SOUND_RATE)
        samples[start : start + len(files[part.media.path])] = files[part.media.path]
        return samples * gain_at(part.gain, np.arange(len(samples)) / SOUND_RATE)

    def run(sounds, have_speech, music=None, voice=None):
        span, whole = Span(F(0), F(SHOT)), Span(F(0), F(3 * SHOT))
        shots = [DraftShot(info(s), span, F(n * SHOT), Scale.FULL) for n, s in enumerate(sounds)]
        beds = []
        if music is not None:
            beds.append(AudioBed(BedKind.MUSIC, info(music), whole, gain=gain((22, 1), (24, 0))))
        if voice is not None:
            beds.append(AudioBed(BedKind.VOICE_OVER, info(voice), whole))
        shots, beds = mix(store, shots, have_speech, beds, F(25), Task())
        return [*shots, *beds], [played(part) for part in (*shots, *beds)]

    with stub_voice_detector():
        yield run


def level(samples, start, end):
    return 20 * np.log10(samples[int(start * SOUND_RATE) : int(end * SOUND_RATE)].std() + 1e-9)


@pytest.mark.parametrize("volume", [0.1, 3])
def test_music_ducks_under_speech_and_ambience_lies_under_music(mixed, volume):
    sounds = [
        tone(SHOT, 1000),
        spoken(SHOT, (1, 3), (4.5, 7), volume=volume),
        tone(SHOT, 1000) / 99,
    ]
    parts, (loud, speech, faint, music) = mixed(sounds, [False, True, False], 3 * tone(24, 1000))
    assert level(speech, 9, 11) - level(music, 9, 11) == pytest.approx(15, abs=0.7)
    assert level(speech, 9, 11) - level(music, 0, 8) == pytest.approx(2, abs=0.7)
    assert level(music, 0, 8) - level(loud, 0, 8) == pytest.approx(10, abs=0.7)
    # The music stays down in a short pause, and comes back after the speech.
    assert level(music, 11, 12.5) == pytest.approx(level(music, 9, 11), abs=0.01)
    assert level(music, 17, 22) == pytest.approx(level(music, 0, 8), abs=0.01)
    steps = np.diff(20 * np.log10(gain_at(parts[-1].gain, np.arange(0, 22, 0.04))))
    assert np.abs(steps).max() < 1.5
    # Faint ambience is not brought up, and fades with the music.
    assert gain_at(parts[2].gain, [16, 22, 23, 24]) == pytest.approx([1, 1, 0.5, 0])
    assert level(faint, 16, 22) < level(music, 16, 22) - 10


def test_a_voice_over_silences_other_speech_and_keeps_the_music_down_to_the_end(mixed):
    sounds, voice = [tone(SHOT, 1000)] * 3, spoken(24, (0.5, 6), (14, 21))
    _, played = mixed(sounds, [False, True, False], tone(24, 1000), voice)
    ambience, speaker, _, music, voice = played
    assert not speaker.any()
    for start, end in ((0, 0.4), (1, 6), (14, 21), (21.5, 22)):
        assert level(voice, 1, 6) - level(music, start, end) == pytest.approx(15, abs=0.7)
    assert level(voice, 1, 6) - level(music, 8, 13) == pytest.approx(2, abs=0.7)
    assert level(voice, 1, 6) - level(ambience, 0, 8) >= 17.5


def test_nothing_clips_where_peaks_meet(mixed):
    spiky = [0.02 * tone(seconds) for seconds in (SHOT, 24)]
    for samples in spiky:
        samples[:: SOUND_RATE // 2] = 0.99
    _, played = mixed([spiky[0]] * 3, [False] * 3, spiky[1], spiky[1])
    assert 0.8 < np.abs(sum(played)).max() < 0.9


def test_without_a_bed_the_shots_keep_their_levels(mixed):
    parts, _ = mixed([tone(SHOT)] * 3, [False, True, False])
    assert [part.gain for part in parts] == [()] * 3
