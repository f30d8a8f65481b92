"""Splits a bin into takes, finds out what kind each is, and groups them into scenes.

A take is a candidate of `next_shot` that is as long as its view lasts, up to twelve seconds.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Flags, Floats, Ints
from nextcut_engine.draft.speech import SpeechFinder
from nextcut_engine.draft.takes import Take, describe_takes
from nextcut_engine.next_shot.candidate_index import CandidateIndex, FileCandidates
from nextcut_engine.next_shot.capture_order import CaptureTimes
from nextcut_engine.next_shot.inputs import RankingInputs, load_ranking_inputs
from nextcut_engine.next_shot.scenes import find_scenes
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.whereabouts import Whereabouts
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import DraftRequest, PinnedShot
from nextcut_proto.errors import BadRequestError, NothingFoundError, UnreadableFileError
from nextcut_proto.frame_format import commonest_size
from nextcut_proto.limits import MAX_MEDIA_HOURS
from nextcut_proto.time import DEFAULT_RATE
from nextcut_proto.values import MediaRange, NextRequest

TAKE_SECONDS = Fraction(12)


@dataclass(frozen=True)
class Footage:
    """The takes of a bin. Each is identified by its row in `candidates`."""

    # The request for next shots that the index answers.
    request: NextRequest
    inputs: RankingInputs
    takes: list[Take]
    whereabouts: Whereabouts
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
        """About how long each take lasts."""
        return np.array([take.seconds for take in self.takes])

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

    def is_in_order(self, rows: Ints) -> bool:
        """Returns whether it is known when these takes were filmed, against any of the others."""
        clocks, is_dated = self.times.clocks(), self.whereabouts.is_dated
        others = np.ones(len(self.takes), bool)
        others[rows] = False
        shares_clock = np.isin(clocks[rows], clocks[others]).all()
        return bool(shares_clock or (is_dated[rows].any() and is_dated[others].any()))

    @property
    def times(self) -> CaptureTimes:
        """When each take was filmed."""
        return self.whereabouts.times

    @cached_property
    def scales(self) -> Ints:
        """The scale of each take."""
        return np.array([candidate.scale for candidate in self.candidates])

    @cached_property
    def has_other_shape(self) -> Flags:
        """Whether each take is upright while most of the footage is wide, or the reverse."""
        infos = [candidate.media.info for candidate in self.candidates]
        width, height = commonest_size(zip(infos, self.seconds.tolist(), strict=True))
        is_upright = [bool(i.video and i.video.height > i.video.width) for i in infos]
        return np.asarray(np.array(is_upright) != (height > width))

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
        takes += describe_takes(store, file, speech, task.silent())
    pinned_rows = range(len(takes) - len(pinned), len(takes))
    is_card = np.array([take.is_title_card for take in takes])
    is_card[pinned_rows] = False
    rows = np.flatnonzero(~is_card | is_card.all())
    whereabouts = Whereabouts.of(store, candidates, task)
    scenes = find_scenes([candidates[row] for row in rows], whereabouts.take(rows))
    scenes = [_in_filming_order(rows[scene], whereabouts) for scene in scenes]
    return Footage(request, inputs, takes, whereabouts, scenes, pinned_rows)


def _in_filming_order(rows: Ints, whereabouts: Whereabouts) -> Ints:
    order = np.argsort(whereabouts.times.seconds[rows], kind="stable")
    return rows[order] if whereabouts.is_dated[rows].all() else rows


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
