"""Plays the kept ranges of an audio mix end to end, with a short crossfade at every join.

The crossfades are linear, so two pieces that belong together add up to the original.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.media.audio import TEMPO_DRIFT_SECONDS
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import Clip
from nextcut_engine.rendering.kept_ranges import KeptRange, nearby_groups
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span
from nextcut_proto.values import GainKeyframe

# A crossfade starts this long before a join, and ends as long after it.
_HANDLE_SECONDS = Fraction(5, 1000)


def joined_blocks(
    mix: AudioMix, ranges: Sequence[KeptRange], rate: int, task: Task
) -> Iterator[Floats]:
    """Yields the stereo sound of the ranges, in blocks of shape (samples, 2).

    Each range is placed by its exact time in the video, so rounding does not add up.
    """
    handle, total = round(_HANDLE_SECONDS * rate), round(ranges[-1].end * rate)
    clips = (_with_soft_edges(clip, mix.duration) for clip in mix.clips)
    mix = replace(mix, clips=[clip for clip in clips if clip])
    # The sum so far from sample `written` on, to which the next range may still add.
    pending, written = np.zeros((0, 2), np.float32), 0
    for covered, group in nearby_groups(ranges):
        reader = _SampleReader(mix, covered.padded(2 * _HANDLE_SECONDS), rate, task)
        for kept in group:
            start = max(0, round(kept.at * rate) - handle)
            end = min(total, round(kept.end * rate) + handle)
            shift = round(kept.shift * rate)
            for first in range(start, end, rate):
                numbers = np.arange(first, min(first + rate, end))
                samples = reader.read(first - shift, len(numbers))
                ramp = _ramp(numbers + 0.5, start, end, 2 * handle).astype(np.float32)
                # The next range starts at most two handles before this piece.
                if (finished := first - 2 * handle - written) > 0:
                    yield pending[:finished]
                    pending, written = pending[finished:], written + finished
                missing = max(0, first + len(numbers) - written - len(pending))
                pending = np.pad(pending, ((0, missing), (0, 0)))
                pending[first - written :][: len(numbers)] += samples * ramp[:, None]
    yield pending


def _with_soft_edges(clip: Clip, duration: Fraction) -> Clip | None:
    """Returns a timeline's clip with a crossfade at each end, and at each sudden change of level.

    Where its file or the recording has nothing beyond an end, the fade lies inside the clip.
    Returns None if the clip lies outside its file.
    """
    file_end = clip.position_of(clip.media.info.duration) - TEMPO_DRIFT_SECONDS * (clip.speed != 1)
    start = max(clip.position.start - _HANDLE_SECONDS, clip.position_of(Fraction(0)), Fraction(0))
    end = min(clip.position.end + _HANDLE_SECONDS, file_end, duration)
    if start >= end:
        return None
    handle, first, last = float(_HANDLE_SECONDS), float(start), float(end)
    # Leaving out the keyframes themselves turns a step at one into a ramp around it.
    around = [keyframe.seconds + side for keyframe in clip.gain for side in (-handle, handle)]
    edges = first, first + 2 * handle, (first + last) / 2, last - 2 * handle, last
    times = np.unique(np.clip([*edges, *around], first, last))
    gains = clip.gain_at(times) * _ramp(times, first, last, 2 * handle)
    return replace(
        clip,
        span=Span(clip.media_time(start), clip.media_time(end)),
        position=Span(start, end),
        gain=tuple(map(GainKeyframe, times.tolist(), gains.tolist())),
    )


def _ramp(times: Floats, start: float, end: float, length: float) -> Floats:
    """Returns gains that rise from 0 at `start`, and fall to 0 at `end`, each over `length`."""
    gains: Floats = np.clip(np.minimum(times - start, end - times) / length, 0, 1)
    return gains


class _SampleReader:
    """Reads pieces of one span of a mix, in order, with a single pass over its files."""

    def __init__(self, mix: AudioMix, span: Span, rate: int, task: Task) -> None:
        self._first = round(span.start * rate)
        self._blocks = mix.blocks(Span(Fraction(self._first, rate), span.end), task, rate, True)
        self._samples: Floats = np.zeros((0, 2), np.float32)
        # The handles of two ranges may overlap.
        self._overlap = round(4 * _HANDLE_SECONDS * rate)

    def read(self, first: int, count: int) -> Floats:
        """Returns `count` samples, from the one with that index on the recording's clock."""
        while self._first + len(self._samples) < first + count:
            dropped = min(max(0, first - self._overlap - self._first), len(self._samples))
            self._samples = np.concatenate([self._samples[dropped:], next(self._blocks)])
            self._first += dropped
        return self._samples[first - self._first :][:count]
