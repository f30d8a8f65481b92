"""Runs the steps of a stories request in order."""

from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.early import EarlyStoryFinder
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.loading import analyse_recording, inputs_and_detector
from nextcut_engine.stories.outline import outline_of
from nextcut_engine.stories.query import rerank_by_query
from nextcut_engine.stories.results import Detections, build_result
from nextcut_engine.stories.snapping import (
    BoundarySnapper,
    divide_recording,
    skip_opening_backchannels,
    snap_stories,
)
from nextcut_engine.stories.titles.titler import Titler
from nextcut_engine.stories.validation import check_request, no_stories_error
from nextcut_proto.time import Span
from nextcut_proto.values import (
    EarlyStories,
    StoriesRequest,
    StoriesResult,
    TitlesRequest,
    TitlesResult,
)

if TYPE_CHECKING:
    from nextcut_engine.models.trunet.inference import StoryDetector


def find_stories(
    store: AnalysisStore,
    request: StoriesRequest,
    task: Task,
    send_early: Callable[[EarlyStories], object] = lambda _: None,
) -> StoriesResult:
    """Finds the stories in a file or a timeline, or shorts if the request has a length.

    The result is best first. A clip of a timeline that cannot be read is skipped.
    """

    def find_in_part(
        part: Composition, audio: AudioAnalysis, asked: StoriesRequest
    ) -> StoriesResult:
        inputs, detector = inputs_and_detector(store, part, audio, asked, task.silent())
        return _find_in_inputs(store, inputs, detector, asked, task.silent())

    def find(recording: Composition) -> StoriesResult:
        early = EarlyStoryFinder(recording, request, find_in_part, send_early)
        on_words = early.on_words if request.with_early_stories else None
        inputs, detector = analyse_recording(store, recording, request, task, on_words)
        return _find_in_inputs(store, inputs, detector, request, task)

    recording = open_composition(store, request.source, task)
    check_request(recording, request)
    return recording.run_skipping_broken_clips(find)


def _find_in_inputs(
    store: AnalysisStore,
    inputs: StoryInputs,
    detector: "StoryDetector",
    request: StoriesRequest,
    task: Task,
) -> StoriesResult:
    """Runs the steps, each of which the package's docstring describes."""
    # These import torch, which takes seconds.
    from nextcut_engine.models.trunet.shorts.proposals import LengthRange
    from nextcut_engine.stories.shorts import find_shorts

    recording = inputs.recording
    limits = request.shortest_seconds or Fraction(0), request.longest_seconds or inputs.duration + 1

    task.progress("Finding the stories")
    if request.shortest_seconds or request.longest_seconds:
        room = inputs.streams.seconds / (request.top or 1)
        lengths = LengthRange(float(limits[0]), float(limits[1]), room)
        found = find_shorts(store, inputs, detector, request, lengths, task)
    else:
        count = request.count
        stories = detector.detect() if count is None else divide_recording(inputs, detector, count)
        stories, notes = rerank_by_query(store, inputs, stories, request.about, task)
        found = Detections(skip_opening_backchannels(inputs, stories), notes)

    inputs, snapped = _snap_best(store, inputs, found, limits, request, task)
    if not snapped:
        raise no_stories_error(recording, request)

    outline = (
        outline_of(inputs, detector.boundary_scores.strength) if request.with_outline else None
    )
    titled = Titler(store, inputs).titles([span for span, _ in snapped], (), request.titles, task)
    return build_result(inputs, found, snapped, titled, outline)


def _snap_best(
    store: AnalysisStore,
    inputs: StoryInputs,
    found: Detections,
    limits: tuple[Fraction, Fraction],
    request: StoriesRequest,
    task: Task,
) -> tuple[StoryInputs, list[tuple[Span, int]]]:
    """Does `snap_stories`, with a close look at the edges of only those that it returns."""
    intervals = found.intervals
    rows = np.argsort(-intervals.scores, kind="stable")[: request.top]
    while True:
        if not request.coarse_only:
            inputs = inputs.with_edges_seen(store, intervals.spans[rows], task)
        video = None if request.coarse_only else inputs.video
        snapper = BoundarySnapper(store, inputs.recording, inputs.duration, *limits, video)
        snapped = snap_stories(inputs, snapper, intervals, request.top, task, found.sentences)
        # A story that cannot be cut makes room for the next best.
        substitutes = [row for _, row in snapped if row not in rows]
        if not substitutes or video is None or not video.unseen:
            return inputs, snapped
        rows = np.append(rows, substitutes)


def write_titles(store: AnalysisStore, request: TitlesRequest, task: Task) -> TitlesResult:
    """Returns a title for each of some spans of a recording."""

    def write(recording: Composition) -> TitlesResult:
        inputs, _ = analyse_recording(store, recording, whole, task)
        return Titler(store, inputs).titles(request.spans, request.taken, request.titles, task)

    whole = StoriesRequest(request.source, model=request.model)
    recording = open_composition(store, request.source, task)
    check_request(recording, whole)
    return recording.run_skipping_broken_clips(write)
