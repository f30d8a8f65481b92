"""Measures loudness as ITU-R BS.1770 defines it, and brings sound to the platforms' level.

One gain applies to the whole video, so nothing swells or pumps. A limiter takes only the peaks that
this gain would push too high.
"""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.vad import speech_probability
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.media.audio_filters import filter_audio, samples_of

# In LUFS and dBTP.
TARGET_LOUDNESS, MAX_TRUE_PEAK = -14.0, -1.0
# In LU: how close the search gets to the target, and how close counts as reached.
_SEARCH_TOLERANCE, _TOLERANCE = 0.15, 0.5
_MAX_SEARCH_STEPS = 8
# AAC moves peaks, usually by less than this many dB.
_CODEC_HEADROOM = 0.6
# Meters round to a tenth of a dB, and differ in how they oversample.
_METER_HEADROOM = 0.15
# The standard measures windows of this length, and calls those under this loudness silent.
_WINDOW_SECONDS, _SILENCE = 0.4, -70.0
# The limiter may take away this many LU, which more gain makes up for.
_MAX_MAKE_UP = 20.0
# Sound that stays under this loudness for most of the time is a room's noise, unless it has speech.
_FAINT, _MOST_OF_THE_TIME = -40.0, 0.8
# Speech has at least this many of the voice detector's steps of 32 ms over this probability.
_MIN_SPEECH_STEPS, _SPEECH_THRESHOLD = 8, 0.5
_OVERSAMPLING = 4

# Gives the same stereo blocks of shape (samples, 2) each time that it is called.
Sound = Callable[[], Iterable[Floats]]


@dataclass(frozen=True)
class Loudness:
    """The measurements of some sound."""

    # In LUFS.
    integrated: float
    # Whether most of what is not silent is faint.
    is_faint: bool
    # In dBTP.
    true_peak: float

    @property
    def is_silent(self) -> bool:
        """Whether the standard gives it no loudness."""
        return self.integrated <= _SILENCE

    @property
    def is_on_target(self) -> bool:
        """Whether it is as loud as the platforms play sound."""
        return abs(self.integrated - TARGET_LOUDNESS) <= _TOLERANCE


def measure(blocks: Iterable[Floats], rate: int, with_peak: bool = False) -> Loudness:
    """Measures stereo sound with FFmpeg's `ebur128`. The true peak is slow, so optional."""
    options = "metadata=1:peak=true" if with_peak else "metadata=1"
    momentary, readings = array("f"), {}
    for frame in filter_audio(_measurable(blocks, rate), rate, "stereo", [("ebur128", options)]):
        if "lavfi.r128.M" in frame.metadata:
            readings = frame.metadata
            momentary.append(float(readings["lavfi.r128.M"]))
    audible = np.array(momentary)[np.array(momentary) > _SILENCE]
    peak = float(readings.get("lavfi.r128.true_peak", 0))
    return Loudness(
        integrated=float(readings["lavfi.r128.I"]),
        is_faint=bool(np.sum(audible < _FAINT) >= _MOST_OF_THE_TIME * len(audible)),
        true_peak=20 * math.log10(peak) if peak else -math.inf,
    )


def _measurable(blocks: Iterable[Floats], rate: int) -> Iterator[Floats]:
    """Yields the blocks, and repeats sound that is too short for the standard to measure."""
    window = round(_WINDOW_SECONDS * rate)
    head: Floats = np.zeros((0, 2), np.float32)
    for block in blocks:
        if len(head) < window:
            head = np.concatenate([head, block])
        yield block
    if len(head) < window:
        yield np.resize(head, (4 * window, 2))


@dataclass(frozen=True)
class Level:
    """A gain in dB, and the limiter's ceiling in dBTP."""

    gain: float
    ceiling: float = MAX_TRUE_PEAK - _CODEC_HEADROOM

    def apply(self, blocks: Iterable[Floats], rate: int) -> Iterator[Floats]:
        """Yields the blocks with the gain and the limiter, neither delayed nor longer."""
        # The filter's lowest limit is -24 dB, so the ceiling is applied as a gain after it.
        filters = [
            ("volume", f"{self.gain - self.ceiling}dB"),
            # The limiter sees only samples, and a true peak may lie between two.
            ("aresample", str(_OVERSAMPLING * rate)),
            ("alimiter", "limit=1:attack=5:release=25:level=0:latency=1"),
            ("aresample", str(rate)),
            ("volume", f"{self.ceiling}dB"),
        ]
        return map(samples_of, filter_audio(blocks, rate, "stereo", filters))


def normalise(sound: Sound, rate: int, encode: Callable[[Iterable[Floats]], Sound]) -> Loudness:
    """Encodes the sound at the target loudness, or as near to it as is good for it.

    `encode` writes some blocks, replacing what it wrote before, and returns them as a player will
    decode them. The result is the measurement of those.
    """
    original = measure(sound(), rate)
    gain = TARGET_LOUDNESS - original.integrated
    is_noise = original.is_silent or (original.is_faint and not _has_speech(sound(), rate))
    max_gain = 0 if is_noise else gain + _MAX_MAKE_UP
    level = Level(min(gain, max_gain))
    # What the codec adds to the loudness.
    codec_gain = 0.0
    for _ in range(_MAX_SEARCH_STEPS):
        level, limited = _find_gain(sound, rate, level, TARGET_LOUDNESS - codec_gain, max_gain)
        heard = measure(encode(level.apply(sound(), rate))(), rate, with_peak=True)
        excess = heard.true_peak - (MAX_TRUE_PEAK - _METER_HEADROOM)
        is_codecs_fault = abs(heard.integrated - limited - codec_gain) > 2 * _SEARCH_TOLERANCE
        if excess <= 0 and not is_codecs_fault:
            break
        codec_gain = heard.integrated - limited
        if excess > 0:
            level = replace(level, ceiling=level.ceiling - excess - 2 * _METER_HEADROOM)
    return heard


def _has_speech(blocks: Iterable[Floats], rate: int) -> bool:
    """Returns whether someone speaks. It listens before any gain, which would bring up murmurs."""
    filters = [
        ("aformat", f"sample_rates={SAMPLE_RATE}:channel_layouts=mono"),
        ("asetnsamples", f"{30 * SAMPLE_RATE}:pad=0"),
    ]
    return any(
        np.sum(speech_probability(samples_of(frame)[:, 0]) > _SPEECH_THRESHOLD) >= _MIN_SPEECH_STEPS
        for frame in filter_audio(blocks, rate, "stereo", filters)
    )


def _find_gain(
    sound: Sound, rate: int, level: Level, target: float, max_gain: float
) -> tuple[Level, float]:
    """Returns the level at which the limited sound has the target loudness, and its loudness."""
    loudness, slope = measure(level.apply(sound(), rate), rate).integrated, 1.0
    for _ in range(_MAX_SEARCH_STEPS):
        gain = min(level.gain + (target - loudness) / slope, max_gain)
        if abs(target - loudness) <= _SEARCH_TOLERANCE or gain == level.gain:
            break
        tried = replace(level, gain=gain)
        reached = measure(tried.apply(sound(), rate), rate).integrated
        # The more the limiter takes away, the less another dB of gain adds.
        slope = min(max((reached - loudness) / (gain - level.gain), 0.1), 1)
        level, loudness = tried, reached
    return level, loudness
