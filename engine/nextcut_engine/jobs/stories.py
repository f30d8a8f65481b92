"""Stories: found on the coarse tier, with each edge then settled on the exact one."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.library import Library, Media
from nextcut_engine.analysis.looks import Looks
from nextcut_engine.analysis.soundscape import SILENCE_DB, STEPS_PER_SECOND, Soundscape
from nextcut_engine.arrays import Flags, Floats, Ints, runs
from nextcut_engine.models import segments
from nextcut_engine.task import Task
from nextcut_proto.errors import BadRequestError, NothingFoundError
from nextcut_proto.time import Span, clock_text
from nextcut_proto.values import StoriesRequest, StoriesResult, Story

# The coarse tier knows the picture every two or three seconds, so an edge is this uncertain.
_EDGE_REACH = Fraction(5, 2)
_DEAD_AIR_SECONDS = 3


def find_stories(library: Library, request: StoriesRequest, task: Task) -> StoriesResult:
    media = library.open(request.path, task)
    shortest, longest = _length_bounds(media, request)
    looks = library.looks(media, task.part(0, 2)) if media.info.picture else None
    sound = library.soundscape(media, task.part(2, 4))
    seconds = max(1, round(media.info.duration))
    live = runs(_live_seconds(looks, sound, seconds))
    if not live:
        raise NothingFoundError(f"{media.path}: has neither sound nor picture to go by.")

    task.part(3, 4).progress("Finding the stories", 0)
    rows = _rows(looks, sound, seconds)
    lengths = segments.Lengths.for_recording(
        max(end - start for start, end in live), shortest, longest
    )
    found = [
        (segments.distinctness(rows, offset + start, offset + end), offset + start, offset + end)
        for offset, stop in live
        for start, end in segments.best_segments(rows[offset:stop], lengths)
    ]
    edges = _Edges(library, media, sound, task.part(3, 4))
    stories = []
    for score, span in edges.settled(sorted(found, key=lambda story: story[1]), request):
        stories.append(Story(span, score, f"{clock_text(span.start)} to {clock_text(span.end)}"))
    if not stories:
        raise NothingFoundError(f"{media.path}: holds no story that long. Try a shorter --length.")
    stories.sort(key=lambda story: -story.score)
    return StoriesResult(media.info, tuple(stories[: request.top]))


def _length_bounds(media: Media, request: StoriesRequest) -> tuple[int | None, int | None]:
    shortest, longest = request.shortest_seconds, request.longest_seconds
    if request.top == 0 or (longest is not None and longest < max(shortest or 0, 1)):
        raise BadRequestError("Ask for at least one story, of at least one second.")
    if media.info.is_photo:
        raise NothingFoundError(f"{media.path}: is a photo. Name a video or a sound file.")
    if shortest and shortest > media.info.duration:
        raise NothingFoundError(
            f"{media.path}: lasts only {clock_text(media.info.duration)}. Try a shorter --length."
        )
    return math.floor(shortest) if shortest else None, math.ceil(longest) if longest else None


def _nearest_looks(looks: Looks, seconds: int) -> Ints:
    between = (looks.seconds[1:] + looks.seconds[:-1]) / 2
    return np.searchsorted(between, np.arange(seconds) + 0.5)


def _live_seconds(looks: Looks | None, sound: Soundscape | None, seconds: int) -> Flags:
    """False where there is nothing to see or hear, at the ends or for a good while."""
    live = np.zeros(seconds, bool)
    if looks:
        live |= ~looks.blank[_nearest_looks(looks, seconds)]
    if sound:
        heard = sound.loudness_db.reshape(-1, STEPS_PER_SECOND).max(axis=1) > SILENCE_DB
        live[: len(heard)] |= heard[:seconds]
    for start, end in runs(~live):
        live[start:end] = start > 0 and end < seconds and end - start < _DEAD_AIR_SECONDS
    return live


def _rows(looks: Looks | None, sound: Soundscape | None, seconds: int) -> Floats:
    picture = segments.compact(looks.picture)[_nearest_looks(looks, seconds)] if looks else None
    return segments.story_rows(picture, sound.bands_db[:seconds] if sound else None)


@dataclass(frozen=True)
class _Edge:
    """Where one story ends and the next starts. A dissolve or a fade lies between the two."""

    end: Fraction
    start: Fraction


@dataclass(frozen=True)
class _Edges:
    library: Library
    media: Media
    sound: Soundscape | None
    task: Task

    def settled(
        self, found: list[tuple[float, int, int]], request: StoriesRequest
    ) -> list[tuple[float, Span]]:
        """The stories in time order, each edge moved only as far as the wanted length allows."""
        duration = self.media.info.duration
        shortest = request.shortest_seconds or Fraction(0)
        longest = request.longest_seconds or duration
        stories = []
        previous_end, edge = None, _Edge(Fraction(0), Fraction(0))
        for index, (score, rough_start, rough_end) in enumerate(found):
            task = self.task.part(index, len(found))
            if rough_start != previous_end:
                edge = self._near(rough_start, Span(edge.end, duration), task)
            start = edge.start
            third = min(Fraction(rough_end - rough_start, 3), duration - start)
            earliest = start + max(shortest, third)
            if earliest > duration:
                continue
            edge = self._near(rough_end, Span(earliest, max(earliest, start + longest)), task)
            previous_end = rough_end
            if start < edge.end:
                stories.append((score, Span(start, edge.end)))
        return stories

    def _near(self, second: int, allowed: Span, task: Task) -> _Edge:
        """A cut if one is near, else the quietest moment, always at the start of a frame."""
        duration = self.media.info.duration
        wanted = duration if second >= max(1, round(duration)) else Fraction(second)
        wanted = min(max(wanted, allowed.start), allowed.end, duration)
        if wanted in (0, duration):
            return _Edge(wanted, wanted)
        reach = Span(
            max(allowed.start, wanted - _EDGE_REACH), min(allowed.end, wanted + _EDGE_REACH)
        )
        quiet = self.sound.quietest_in(reach) if self.sound else wanted
        if self.media.info.picture is None:
            return _Edge(min(quiet, duration), min(quiet, duration))
        around = Span(wanted - _EDGE_REACH - 1, wanted + _EDGE_REACH + 1)
        exact = self.library.exact(self.media, around, task, with_looks=False)
        cuts = [
            _Edge(before.end, after.start)
            for before, after in pairwise(exact.shots)
            if allowed.start <= before.end <= reach.end and after.start >= reach.start
        ]
        if cuts:
            # An editor's dissolve or fade says more than a cut does.
            return min(cuts, key=lambda cut: (cut.start == cut.end, abs(cut.end - wanted)))
        frame = exact.frame_near(quiet)
        frame += exact.time_of(frame) < allowed.start and frame < len(exact.marks)
        frame -= exact.time_of(frame) > allowed.end and frame > 0
        return _Edge(exact.time_of(frame), exact.time_of(frame))
