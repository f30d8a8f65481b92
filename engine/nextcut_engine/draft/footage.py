"""Splits a bin into takes, finds out what kind each is, and groups them into scenes.

A take is a candidate of `next_shot` that is as long as its view lasts, up to twelve seconds.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import cv2
import numpy as np

from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.arrays import Flags, Floats, Image, Ints
from nextcut_engine.draft.speech import SpeechFinder
from nextcut_engine.draft.title_cards import is_title_card, may_be_title_card
from nextcut_engine.next_shot.candidate_index import CandidateIndex, FileCandidates
from nextcut_engine.next_shot.capture_order import CaptureTimes
from nextcut_engine.next_shot.inputs import RankingInputs, load_ranking_inputs
from nextcut_engine.next_shot.scenes import find_scenes
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.whereabouts import Whereabouts
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import DraftRequest, PinnedShot
from nextcut_proto.errors import BadRequestError, FileError, NothingFoundError, UnreadableFileError
from nextcut_proto.limits import MAX_MEDIA_HOURS
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import MediaRange, NextRequest

TAKE_SECONDS = Fraction(12)


@dataclass(frozen=True)
class Take:
    """What is known of a take from the index."""

    # From its first sample to the next take's, or to the end of its file.
    extent: Span
    # The most that it can cover, since a cut may lie anywhere between two samples.
    reach: Span
    has_speech: bool
    speaks_to_camera: bool
    is_title_card: bool


@dataclass(frozen=True)
class Footage:
    """The takes of a bin. Each is identified by its row in `candidates`."""

    # The request for next shots that the index answers.
    request: NextRequest
    inputs: RankingInputs
    takes: list[Take]
    times: CaptureTimes
    # The rows of each scene's takes. Title cards are in none, unless the bin has nothing else.
    scenes: list[Ints]
    # The rows of the request's pinned shots, in their order.
    pinned_rows: range

    @property
    def candidates(self) -> list[ShotFeatures]:
        """The features of each take."""
        return self.inputs.index.candidates

    @cached_property
    def seconds(self) -> Floats:
        """About how long each take lasts. A photo lasts for ever."""
        return np.array([float(take.extent.duration) or np.inf for take in self.takes])

    def usual_seconds(self, rows: Ints, typical: float) -> float:
        """Returns how long a shot from these takes tends to be, if `typical` seconds are wanted."""
        lengths = np.minimum(self.seconds[rows], typical)
        return max(float(lengths.sum()) / max(1, len(rows)), typical / 2)

    @cached_property
    def scene_numbers(self) -> Ints:
        """The number of each take's scene, or -1."""
        numbers = np.full(len(self.takes), -1)
        for number, rows in enumerate(self.scenes):
            numbers[rows] = number
        return numbers

    @cached_property
    def speaks(self) -> Flags:
        """Whether someone speaks to the camera in each take."""
        return np.array([take.speaks_to_camera for take in self.takes])


def load_footage(
    store: AnalysisStore, draft: DraftRequest, speech: SpeechFinder, task: Task
) -> Footage:
    """Indexes the bin, and groups its takes. It raises if none of it can be used."""
    sounds = {draft.music, draft.voice_over and draft.voice_over.path}
    paths = tuple(sorted(set(draft.bin) - sounds))
    used = (*draft.excluded, *(MediaRange(pin.path, pin.span) for pin in draft.pinned))
    request = NextRequest(
        (),
        used,
        paths,
        1,
        TAKE_SECONDS,
        about=draft.about,
        model=draft.model,
        rejected=draft.rejected,
    )
    inputs = load_ranking_inputs(store, request, task)
    pinned = [features_of_pin(store, pin, task) for pin in draft.pinned]
    files = [*inputs.index.by_file, *(FileCandidates.of(p.media, [p], (), ()) for p in pinned)]
    inputs = replace(inputs, index=CandidateIndex(files))
    candidates = inputs.index.candidates
    if not candidates:
        if len(inputs.skipped) == 1:
            raise NothingFoundError.from_skipped(inputs.skipped[0])
        raise NothingFoundError("There is no video or photo that can be cut. Name other footage.")
    takes: list[Take] = []
    for file in (file for file in files if file.candidates):
        task.progress("Grouping the footage", len(takes) / len(candidates))
        takes += _describe_takes(store, file.candidates, speech, task.silent())
    pinned_rows = range(len(takes) - len(pinned), len(takes))
    is_card = np.array([take.is_title_card for take in takes])
    is_card[pinned_rows] = False
    rows = np.flatnonzero(~is_card | is_card.all())
    whereabouts = Whereabouts.of(store, candidates, task)
    scenes = find_scenes([candidates[row] for row in rows], whereabouts.take(rows))
    scenes = [rows[scene] for scene in scenes]
    return Footage(request, inputs, takes, whereabouts.times, scenes, pinned_rows)


def features_of_pin(store: AnalysisStore, pin: PinnedShot, task: Task) -> ShotFeatures:
    """Returns a pinned shot's features, or raises an error if its file cannot show it."""
    media = store.open(pin.path, task)
    info, span = media.info, pin.span
    if info.video is None:
        raise UnreadableFileError("has no picture, so it cannot be a shot.", path=pin.path)
    is_within = info.is_photo or span.end <= info.duration + 1 / (info.rate or DEFAULT_RATE)
    if not (0 <= span.start < span.end <= MAX_MEDIA_HOURS * 3600 and is_within):
        raise BadRequestError("does not hold the range of a pinned shot.", path=pin.path)
    frames = store.frame_features(media, task)
    return ShotFeatures.of(media, span, frames, frames.rows_in(span))


def _describe_takes(
    store: AnalysisStore, candidates: list[ShotFeatures], speech: SpeechFinder, task: Task
) -> list[Take]:
    """Describes the takes of one file."""
    media = candidates[0].media
    try:
        seconds = store.frame_features(media, task).seconds
        times = [Fraction(0), *(Fraction(s).limit_denominator(10**6) for s in seconds[1:])]
        times.append(max(times[-1], media.info.duration))
        extents = [_within(c, times[c.rows[0]], times[c.rows[-1] + 1]) for c in candidates]
        takes = []
        for candidate, extent, has_speech in zip(
            candidates, extents, speech.spoken_among(media, extents), strict=True
        ):
            some = [times[row] for row in candidate.rows[:: 1 + len(candidate.rows) // 4]]
            faces = [
                speech.faces_camera(candidate.scale, _thumbnail(store, media, time, task))
                for time in (some if has_speech else ())
            ]
            speaks = 2 * sum(faces) >= max(1, len(faces))
            is_card = may_be_title_card(candidate.layout) and not speaks
            is_card = is_card and any(
                is_title_card(_thumbnail(store, media, t, task)) for t in some
            )
            reach = _within(candidate, times[max(0, candidate.rows[0] - 1)], extent.end)
            takes.append(Take(extent, reach, has_speech, speaks, is_card))
    except FileError:
        # It is reported if it is picked and fails again.
        return [Take(media.info.span, media.info.span, False, False, False)] * len(candidates)
    return takes


def _within(take: ShotFeatures, start: Fraction, end: Fraction) -> Span:
    """Returns the part of a range that the take may be cut from."""
    span = Span(start, end)
    return span if take.media.info.is_photo else span.overlap(take.span) or take.span


def _thumbnail(store: AnalysisStore, media: Media, time: Fraction, task: Task) -> Image:
    jpeg = np.frombuffer(store.thumbnail(media, time, task), np.uint8)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8)
