"""Finds out from the index what kind of takes a file holds: how long, with speech, or cards."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import cv2
import numpy as np

from nextcut_engine.analysis.coarse import nearest_thumbnail
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Image
from nextcut_engine.draft.speech import SpeechFinder
from nextcut_engine.draft.title_cards import is_title_card
from nextcut_engine.next_shot.candidate_index import FileCandidates
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.runtime.lru import LruCache
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError
from nextcut_proto.time import Span

# No more of a take's samples are looked at.
_MAX_LOOKS = 4


@dataclass(frozen=True)
class Take:
    """What is known of a take from the index."""

    # About how long it lasts. A photo lasts for ever.
    seconds: float
    # The most that it can cover, since a cut may lie anywhere between two samples.
    reach: Span
    has_speech: bool
    speaks_to_camera: bool
    is_title_card: bool


# They last as long as the file's candidates do, so that drafting again reads no file's index.
_DESCRIBED: LruCache[None, list[Take]] = LruCache(capacity=1)


def describe_takes(
    store: AnalysisStore, file: FileCandidates, speech: SpeechFinder, task: Task
) -> list[Take]:
    """Describes each of a file's candidates."""
    if (takes := _DESCRIBED.get(file, None)) is not None:
        return takes
    info, candidates = file.media.info, file.candidates
    try:
        coarse = store.coarse_tier(file.media, task)
        times = [Fraction(s).limit_denominator(10**6) for s in (0, *coarse["seconds"][1:])]
        times.append(max(times[-1], info.duration))
        extents = [_within(c, times[c.rows[0]], times[c.rows[-1] + 1]) for c in candidates]
        are_spoken = speech.spoken_among(file.media, extents)
    except FileError:
        # It is reported if it is picked and fails again.
        return [Take(float(info.duration), info.span, False, False, False)] * len(candidates)
    takes = []
    for take, extent, has_speech in zip(candidates, extents, are_spoken, strict=True):
        looks = [_thumbnail(coarse, row) for row in take.rows[:: 1 + len(take.rows) // _MAX_LOOKS]]
        faces = sum(speech.faces_camera(take.scale, grey) for grey in looks * has_speech)
        speaks = 2 * faces >= len(looks)
        # A photo that a camera has dated was not made as a card, whatever sign it shows.
        is_card = not (speaks or (info.is_photo and info.captured_unix_seconds)) and _is_card(looks)
        reach = _within(take, times[max(0, take.rows[0] - 1)], extent.end)
        # A change of view lies midway between two samples, on average.
        last = times[take.rows[-1]] if take.rows[-1] + 2 < len(times) else reach.end
        seconds = (reach.duration + max(min(last, reach.end), extent.start) - extent.start) / 2
        takes.append(Take(float(seconds) or np.inf, reach, has_speech, speaks, is_card))
    _DESCRIBED.put(file, None, takes)
    return takes


def _is_card(looks: Sequence[Image]) -> bool:
    """Returns whether most of a take's thumbnails are a card. The middle one must be."""
    return is_title_card(looks[len(looks) // 2]) and 2 * sum(map(is_title_card, looks)) > len(looks)


def _within(take: ShotFeatures, start: Fraction, end: Fraction) -> Span:
    """Returns the part of a range that the take may be cut from."""
    span = Span(start, end)
    return span if take.media.info.is_photo else span.overlap(take.span) or take.span


def _thumbnail(coarse: Arrays, row: int) -> Image:
    jpeg = np.frombuffer(nearest_thumbnail(coarse, coarse["seconds"][row]), np.uint8)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)
