"""Tells a silence in which something is shown from one in which the speaker only waits."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import cv2
import numpy as np

from nextcut_engine.media.isolated import iter_in_worker
from nextcut_engine.media.video import analysis_size, images_at
from nextcut_engine.recording.composition import Composition, trim_clips
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word
from nextcut_proto.time import Span

# A shorter silence is a pause whatever the picture does.
_MIN_ACTION_SECONDS = 4
# The speech on either side that a silence is compared with, and how much of a silence is looked at
# at a time.
_WINDOW_SECONDS, _MAX_WINDOWS = 4, 6
_CHANGED_LEVELS = 20
# The shares of the picture that change in a second: with some typing, and with a moving camera.
_MIN_CHANGE, _LARGE_CHANGE = 0.0005, 0.3
_MAX_CHANGE_OVER_SPEECH = 1.5
# Nobody waits for longer than this unless they sit still.
_MAX_WAIT_SECONDS, _STILL_CHANGE = 15, 0.03


def wordless_stretch(removal: Span, words: Sequence[Word], bounds: Span) -> Span:
    """Returns the stretch from the last word before a removal to the first one after it."""
    first, end = (
        bisect_left(words, float(t), key=lambda w: w.middle) for t in (removal.start, removal.end)
    )
    start = Fraction(words[first - 1].end) if first else bounds.start
    stop = Fraction(words[end].start) if end < len(words) else bounds.end
    return Span(min(start, removal.start), max(stop, removal.end))


def holds_whole_clip(recording: Composition, removal: Span) -> bool:
    """Whether a removal would take a whole clip or title, which somebody put into the timeline."""
    placed = [clip.position for clip in recording.video_clips]
    placed += [layer.position for layer, _ in recording.layers]
    return any(removal.start <= span.start and span.end <= removal.end for span in placed)


def shows_action(recording: Composition, silence: Span, task: Task) -> bool:
    """Whether the picture changes a lot in a silence, or more than it does while someone speaks."""
    if silence.duration < _MIN_ACTION_SECONDS:
        return False
    count = min(_MAX_WINDOWS, max(1, round(silence.duration / _WINDOW_SECONDS)))
    length = silence.duration / count
    starts = (silence.start + index * length for index in range(count))
    windows = [Span(start, start + min(length, Fraction(_WINDOW_SECONDS))) for start in starts]
    change = _change(recording, windows, task)
    limit = _STILL_CHANGE if silence.duration > _MAX_WAIT_SECONDS else _LARGE_CHANGE
    if not _MIN_CHANGE < change < limit:
        return change >= limit
    around = silence.padded(Fraction(_WINDOW_SECONDS)).without([silence])
    return change > _MAX_CHANGE_OVER_SPEECH * _change(recording, around, task)


def _change(recording: Composition, spans: list[Span], task: Task) -> float:
    """Returns the mean share of the picture that changes from one second to the next."""
    shares = []
    for clip in (clip for span in spans for clip in trim_clips(recording.video_clips, span)):
        seconds = (clip.position.start + n for n in range(math.ceil(clip.position.duration)))
        times, video = sorted(map(clip.media_time, seconds)), clip.media.info.video
        assert video is not None
        arguments = clip.media.source, times, analysis_size(video)
        images = iter_in_worker(task, clip.media.path, images_at, *arguments)
        greys = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images if image is not None)
        shares += [np.mean(cv2.absdiff(*pair) > _CHANGED_LEVELS) for pair in pairwise(greys)]
    return float(np.mean(shares)) if shares else 0.0
