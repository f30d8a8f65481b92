"""Tests the loudness and the peaks of a render's decoded sound, with a meter of its own."""

import numpy as np
import pytest

from clips import SOUND_RATE, decode_audio, solid_frames, tone, write, write_channels
from renders import edit_of, one_shot, placed, render_to

# The two stages of ITU-R BS.1770's K-weighting at 48 kHz, as numerator and denominator.
K_WEIGHTING = [
    ([1.53512486, -2.69169619, 1.19839281], [1, -1.69065929, 0.73248077]),
    ([1, -2, 1], [1, -1.99004745, 0.99007225]),
]


def lufs(channels):
    spectrum = np.fft.rfft(channels)
    z = np.exp(2j * np.pi * np.fft.rfftfreq(channels.shape[1]))
    for numerator, denominator in K_WEIGHTING:
        spectrum = spectrum * np.polyval(numerator, z) / np.polyval(denominator, z)
    power = (np.fft.irfft(spectrum) ** 2).sum(0)
    window, step = min(len(power), SOUND_RATE * 4 // 10), SOUND_RATE // 10
    blocks = np.array(
        [power[n : n + window].mean() for n in range(0, len(power) - window + 1, step)]
    )
    blocks = blocks[blocks > 10 ** (-6.93)]
    return -0.691 + 10 * np.log10(blocks[blocks > blocks.mean() / 10].mean())


def true_peak(channels):
    return 20 * np.log10(
        8 * np.abs(np.fft.irfft(np.fft.rfft(channels), 8 * channels.shape[1])).max()
    )


def noise(seconds, db):
    return np.random.default_rng(1).normal(0, 10 ** (db / 20), round(seconds * SOUND_RATE))


def talk(seconds, db):
    """Returns buzzing syllables with pauses, whose peaks are at `db`."""
    time = np.arange(round(seconds * SOUND_RATE)) / SOUND_RATE
    buzz = sum(np.cos(2 * np.pi * 130 * n * time + n * n) / n for n in range(1, 25))
    syllables = buzz * np.sin(2 * np.pi * 2 * time) ** 2 * (time % 2 < 1.4)
    return syllables / np.abs(syllables).max() * 10 ** (db / 20)


def with_claps(samples):
    clap = noise(0.03, -6).clip(-0.9, 0.9) * np.exp(-np.arange(1440) / 300)
    for start in range(SOUND_RATE // 2, len(samples), 3 * SOUND_RATE):
        samples[start : start + len(clap)] += clap
    return samples


@pytest.fixture
def heard(store, tmp_path):
    def render(samples, size=(36, 64)):
        seconds = len(samples) / SOUND_RATE
        picture = write(tmp_path / "a.mp4", solid_frames(0, 5))
        sound = write_channels(tmp_path / "a.wav", [samples] * 2)
        edit = edit_of(tmp_path, [placed(picture, 0, 0.2, 0)], [placed(sound, 0, seconds, 0)])
        out = tmp_path / "out.mp4"
        result = render_to(out, store, edit, [(0, seconds)], framing=one_shot(*size))
        return decode_audio(out)[:, : len(samples)].astype(float), " ".join(result.notes)

    return render


@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(talk(6, -12) + noise(6, -60), id="ordinary"),
        pytest.param(talk(6, -27) + noise(6, -70), id="quiet"),
        pytest.param(with_claps(talk(6, -25)), id="peaky"),
        pytest.param(noise(4, -3).clip(-0.99, 0.99), id="loud"),
        pytest.param(tone(4) / 10, id="steady"),
        pytest.param(talk(0.6, -20), id="short"),
        pytest.param(talk(0.2, -20), id="too short for the standard"),
    ],
)
def test_a_vertical_video_is_at_the_platforms_loudness(heard, samples):
    channels, notes = heard(samples)
    assert lufs(channels) == pytest.approx(-14, abs=0.5)
    assert true_peak(channels) < -1
    assert not notes


@pytest.mark.parametrize(("size", "loudness"), [((64, 64), -14), ((64, 36), -31.2)])
def test_a_square_video_is_too_but_a_wide_one_keeps_its_level(heard, size, loudness):
    assert lufs(heard(tone(2) / 10, size)[0]) == pytest.approx(loudness, abs=0.3)


def test_the_gain_is_the_same_throughout(heard):
    levels = np.repeat([0.3, 0.03, 0.3, 0.1], SOUND_RATE)
    samples = tone(4) * levels
    power = (np.stack([heard(samples)[0][0], samples]) ** 2).reshape(2, 4, 10, -1)[:, :, 1:-1]
    assert np.ptp(10 * np.log10(power[0].mean(2) / power[1].mean(2))) < 0.2


def test_silence_stays_silent(heard):
    channels, notes = heard(np.zeros(SOUND_RATE))
    assert not channels.any() and not notes


@pytest.mark.slow
@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(noise(3, -65), id="steady"),
        pytest.param(
            noise(6, -50) * np.abs(np.sin(np.linspace(0, 9, 6 * SOUND_RATE))), id="rustling"
        ),
        pytest.param(np.append(with_claps(noise(2, -60)), noise(4, -60)), id="with a knock"),
    ],
)
def test_a_rooms_noise_is_not_turned_up(heard, samples):
    channels, notes = heard(samples)
    assert channels[:, -SOUND_RATE:].std() < 1.2 * samples[-SOUND_RATE:].std()
    assert "would bring up noise" in notes


def test_a_voice_that_is_as_faint_as_a_rooms_noise_is_turned_up(heard, speak):
    voice = speak("The microphone is at the far end of the room.") / 100
    samples = voice + noise(len(voice) / SOUND_RATE, -80)
    channels, notes = heard(samples)
    assert lufs(np.stack([samples] * 2)) < -50
    assert lufs(channels) == pytest.approx(-14, abs=0.5) and not notes
