"""Snaps each story boundary to a frame in its cut window, at a shot change if there is one."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.recording.composition import Composition
from nextcut_engine.recording.transitions import find_transitions, prepare_searches
from nextcut_engine.recording.video_features import VideoFeatures
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.cut_windows import CutWindow, CutWindowFinder
from nextcut_engine.stories.inputs import StoryInputs, to_fraction
from nextcut_engine.text.discourse import is_backchannel
from nextcut_proto.time import DEFAULT_RATE, Span

if TYPE_CHECKING:
    from nextcut_engine.models.trunet.inference import StoryDetector

# So little of another shot at a story's edge looks like a mistake, even across a jump cut.
_FLASH_SECONDS = Fraction(1, 2)
# Less than this between a story's preferred cuts is no more than the rest of a pause.
_MIN_CONTENT_SECONDS = 0.3
_STAGE = "Finding the exact in and out points"

# The windows for a story's start and for its end.
_Windows = tuple[CutWindow, CutWindow]


@dataclass(frozen=True)
class BoundarySnapper:
    """Chooses the frames at which the stories of one recording start and end."""

    store: AnalysisStore
    recording: Composition
    duration: Fraction
    # The limits on a story's length.
    min_seconds: Fraction
    max_seconds: Fraction
    # None turns off the search for shot changes, which decodes every frame around a boundary.
    video: VideoFeatures | None = None
    # If this is given, searches find nothing, and are only noted in it: each one's span, and
    # whether it allows for dissolves.
    planned: list[tuple[Span, bool]] | None = None

    def prepare(self, stories: Sequence[_Windows], task: Task) -> None:
        """Decodes together what snapping each of these stories is likely to need."""
        if self.store.decodes_all:
            return
        searches: list[tuple[Span, bool]] = []
        planner, whole = replace(self, planned=searches), Span(Fraction(0), self.duration)
        for windows in stories:
            planner.snap(*windows, whole, task)
        prepare_searches(self.store, self.recording, searches, _STAGE, task)

    def snap(self, opening: CutWindow, closing: CutWindow, free: Span, task: Task) -> Span | None:
        """Returns a story's frame-accurate span, given the windows for its start and its end.

        The span lies within `free`, and has an allowed length. Returns None if the windows leave no
        such span.
        """
        ends = _restrict(self._frame_range(closing), free.start, free.end)
        if ends is None:
            return None
        earliest, latest = ends.start - self.max_seconds, ends.end - self.min_seconds
        starts = _restrict(self._frame_range(opening), max(free.start, earliest), latest)
        if starts is None:
            return None
        start = self._snap_boundary(starts, opening, True, task)
        ends = _restrict(ends, start + self.min_seconds, start + self.max_seconds)
        if ends is None:
            return None
        end = self._snap_boundary(ends, closing, False, task)
        return Span(start, end) if start < end else None

    def _frame_range(self, window: CutWindow) -> Span:
        """Returns the range from the first frame boundary in a window to the last.

        If the window holds none, both are the one nearest to its preferred time.
        """
        rate = self._rate
        first, last = (
            math.ceil(window.earliest * rate - 1e-6),
            math.floor(window.latest * rate + 1e-6),
        )
        if window.latest >= float(self.duration) - 1e-3:
            return Span(min(first / rate, self.duration), self.duration)
        if first > last:
            first = last = round(window.preferred * rate)
        return Span(first / rate, last / rate)

    @property
    def _rate(self) -> Fraction:
        is_subtitles = self.recording.source.is_subtitles
        return Fraction(1000) if is_subtitles else self.recording.rate or DEFAULT_RATE

    def _snap_boundary(
        self, allowed: Span, window: CutWindow, is_start: bool, task: Task
    ) -> Fraction:
        """Chooses the time of one boundary.

        `allowed` is the part of `window` that is still possible, and includes both of its ends.
        """
        preferred = to_fraction(window.preferred)
        if not allowed.duration or (is_start and preferred == allowed.start == 0):
            return allowed.start
        if (
            not is_start
            and preferred >= self.duration - Fraction(1, 500)
            and allowed.end == self.duration
        ):
            return allowed.end
        # The story on the other side searches the whole window too, so one decoding serves both.
        transitions = self._find_transitions(self._frame_range(window), preferred, allowed, task)
        usable = [
            t
            for t in transitions
            if allowed.start <= (t.end if is_start else t.start) <= allowed.end
        ]
        if usable:
            target = preferred if window.estimate is None else to_fraction(window.estimate)
            # An editor's dissolve or fade says more than a cut does.
            transition = min(
                usable,
                key=lambda transition: (
                    not transition.duration,
                    abs(transition.middle - target),
                ),
            )
            return transition.end if is_start else transition.start
        first, last = math.ceil(allowed.start * self._rate), math.floor(allowed.end * self._rate)
        return min(
            max(round(preferred * self._rate), first) / self._rate,
            max(last / self._rate, allowed.start),
        )

    def _find_transitions(
        self, bounds: Span, preferred: Fraction, allowed: Span, task: Task
    ) -> list[Span]:
        """Finds the cuts and gradual transitions in `bounds`, decoding as little as possible.

        It looks where the coarse samples show a change of view, and right beside the preferred
        time, unless the packets there rule out a transition.
        """
        if self.video is None:
            return []
        if self.store.decodes_all:
            return self._search(bounds, True, task)
        start, end = preferred - _FLASH_SECONDS, preferred + _FLASH_SECONDS
        changes = self.video.changes_near(bounds)
        for change in changes:
            start, end = min(start, change.start), max(end, change.end)
        if not start <= (near := min(max(preferred, allowed.start), allowed.end)) <= end:
            start, end = min(start, near - _FLASH_SECONDS), max(end, near + _FLASH_SECONDS)
        searched = Span(*(min(max(time, bounds.start), bounds.end) for time in (start, end)))
        if not self.video.may_hold_transition(self.recording, searched):
            return []
        return self._search(searched, bool(changes), task)

    def _search(self, span: Span, may_dissolve: bool, task: Task) -> list[Span]:
        if self.planned is None:
            return find_transitions(self.store, self.recording, span, task, may_dissolve)
        self.planned.append((span, may_dissolve))
        return []


def divide_recording(inputs: StoryInputs, detector: "StoryDetector", count: int) -> ScoredIntervals:
    """Cuts the recording into `count` stories that all have content, or into as many as fit.

    TruNet may put two boundaries in one pause, and snapping would drop the story between them. So
    it is asked for more, until there are enough.
    """
    finder, asked = CutWindowFinder(inputs), count
    while True:
        divided = detector.divide(asked)
        found = _merge_empty_stories(finder, divided)
        if len(found.spans) >= count or len(divided.spans) < asked:
            break
        # The surplus at least doubles, so that few rounds are needed.
        asked += max(count - len(found.spans), asked - count)
    if len(found.spans) <= count:
        return found
    strengths = detector.boundary_scores.boundary[found.spans[1:, 0]]
    firsts = np.append(0, 1 + np.sort(np.argsort(-strengths, kind="stable")[: count - 1]))
    edges = np.append(found.spans[firsts, 0], found.spans[-1, 1])
    return ScoredIntervals(
        np.stack([edges[:-1], edges[1:]], 1), np.maximum.reduceat(found.scores, firsts)
    )


def _merge_empty_stories(finder: CutWindowFinder, tiling: ScoredIntervals) -> ScoredIntervals:
    """Joins each story without content to the next one, or at the end to the one before."""
    edges, rows = [0], []
    for row, end in enumerate(tiling.spans[:, 1].tolist()):
        if _has_content(finder, edges[-1], end):
            edges.append(end)
            rows.append(row)
    if not rows:
        return tiling
    edges[-1] = tiling.spans[-1, 1]
    return ScoredIntervals(np.stack([edges[:-1], edges[1:]], 1), tiling.scores[rows])


def skip_opening_backchannels(inputs: StoryInputs, found: ScoredIntervals) -> ScoredIntervals:
    """Moves each span's start past any "Right." or "Cool.", which answers the story before."""
    if (text := inputs.streams.words) is None:
        return found
    starts, trimmed = np.rint(text.starts).astype(int), found.spans.copy()
    finder = CutWindowFinder(inputs)
    for span in trimmed:
        rows = range(*map(starts.searchsorted, span.tolist()))
        for row in rows[:-1]:
            if starts[row] != span[0] or not is_backchannel(inputs.sentences[row].text):
                break
            if not _has_content(finder, starts[row + 1], span[1]):
                break
            span[0] = starts[row + 1]
    return ScoredIntervals(trimmed, found.scores)


def snap_stories(
    inputs: StoryInputs,
    snapper: BoundarySnapper,
    found: ScoredIntervals,
    top: int | None,
    task: Task,
    sentences: Sequence[range] = (),
) -> list[tuple[Span, int]]:
    """Turns spans in stream time into frame-accurate ones in recording time, without overlap.

    Returns up to `top` of them with their rows in `found`, best first. One that cannot be cut is
    left out. A better story is snapped first, so `top` never changes a story's boundaries.
    `sentences` may say exactly which ones each span holds.
    """
    finder, whole = CutWindowFinder(inputs), Span(Fraction(0), inputs.duration)
    windows_by_row = {
        row: windows
        for row in np.argsort(found.spans[:, 0]).tolist()
        if (
            windows := _find_windows(
                finder, found.spans[row], sentences[row] if sentences else None
            )
        )
    }
    # A minimum length keeps a story from shrinking to nothing, and may need all of each window.
    if not snapper.min_seconds:
        narrowed = _narrow_windows(list(windows_by_row.values()))
        windows_by_row = dict(zip(windows_by_row, narrowed, strict=True))
    rows = [row for row in np.argsort(-found.scores, kind="stable") if row in windows_by_row]
    snapper.prepare([windows_by_row[row] for row in rows[:top]], task)
    snapped: list[tuple[Span, int]] = []
    free_spans = [whole]
    for row in rows:
        if len(snapped) == top:
            break
        task.check()
        windows = windows_by_row[row]
        middle = Fraction(windows[0].preferred + windows[1].preferred) / 2
        index = bisect_right(free_spans, middle, key=lambda free: free.start) - 1
        if index < 0 or middle not in (free := free_spans[index]):
            continue
        if span := snapper.snap(*windows, free, task.silent()):
            snapped.append((span, int(row)))
            free_spans[index : index + 1] = free.without([span])
    return snapped


def _find_windows(
    finder: CutWindowFinder, span: Sequence[int], sentences: range | None = None
) -> _Windows | None:
    """Returns the windows of a span in stream time, or None if it is empty or all idle."""
    first, end = span
    if first >= end:
        return None
    seconds = finder.inputs.recording_seconds
    return finder.for_story(int(seconds[first]), int(seconds[end - 1]) + 1, sentences)


def _has_content(finder: CutWindowFinder, first: int, end: int) -> bool:
    """Whether anything is left of a span in stream time, once it is cut in its windows."""
    windows = _find_windows(finder, (first, end))
    return (
        windows is not None and windows[1].preferred - windows[0].preferred >= _MIN_CONTENT_SECONDS
    )


def _narrow_windows(stories: list[_Windows]) -> list[_Windows]:
    """Narrows the windows of stories in time order, so that each story keeps its middle third.

    A story of a few seconds could otherwise vanish, when a cut attracts both of its boundaries.
    """

    def narrow(window: CutWindow, earliest: float, latest: float) -> CutWindow:
        return replace(
            window,
            earliest=min(max(window.earliest, earliest), window.preferred),
            latest=max(min(window.latest, latest), window.preferred),
        )

    thirds = [
        time
        for opening, closing in stories
        for time in np.linspace(opening.preferred, closing.preferred, 4)[1:3].tolist()
    ]
    # The time between each two middle thirds is for one story's end and the next one's start.
    between = list(pairwise([-math.inf, *thirds, math.inf]))[::2]
    return [
        (narrow(opening, *before), narrow(closing, *after))
        for (opening, closing), (before, after) in zip(stories, pairwise(between), strict=True)
    ]


def _restrict(span: Span, earliest: Fraction, latest: Fraction) -> Span | None:
    """Returns the part of a span between two times, which may be one instant, or else None."""
    start, end = max(span.start, earliest), min(span.end, latest)
    return Span(start, end) if start <= end else None
