"""Finds the best moment of a take, by decoding the frames around it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.exact import ExactAnalysis
from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.voice_activity import detect_voice_activity
from nextcut_engine.arrays import Floats, l2_normalize
from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.moment import Moment, Wish, frame_times_in, ordered_length
from nextcut_engine.draft.moves import MAX_MOVE_SECONDS, find_move
from nextcut_engine.draft.rhythm import suitable_seconds
from nextcut_engine.draft.speech import SpeechFinder
from nextcut_engine.draft.spoken_moments import SpokenMomentFinder
from nextcut_engine.draft.timing import Length
from nextcut_engine.next_shot.refine import analyse_around
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.trimming import (
    CUT_WORD_PENALTY,
    MAX_LENGTH_RATIO,
    SETTLING_SECONDS,
    FrameQuality,
    find_usable_run,
    frames_within,
)
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError
from nextcut_proto.time import Span
from nextcut_proto.values import Skipped

# How far a shot may be shortened, and a photo stretched, from the length that suits it.
_SHORTEST_FRACTION, _PHOTO_STRETCH = 0.5, 2
_MIN_PREFERRED_SECONDS = 1.5
# Long enough to read a title.
_CARD_SECONDS = 2.5
# A take is analysed whole if it is no longer than this times the window that is needed.
_WHOLE_TAKE_RATIO = 1.5
# The several takes of a file this short share one analysis.
_SHORT_FILE_SECONDS = 12
_SETTLING_PENALTY = 4
# One minus the cosine of two samples between which something happens. More is no better.
_EVENTFUL = 0.15
# The frames within a window may stop this far short of its ends.
_FRAME_SLACK = Fraction(1, 8)
# A sample on a shot's first frame must not be rounded into the shot before.
_SAMPLE_ROUNDING = 1e-4


@dataclass(frozen=True)
class MomentFinder:
    """Finds the moments of the takes for one request."""

    store: AnalysisStore
    footage: Footage
    speech: SpeechFinder
    task: Task
    # The files that turned out to be unreadable.
    skipped: list[Skipped] = field(default_factory=list)

    def find(
        self, row: int, take: ShotFeatures, wish: Wish, taken: Sequence[Moment]
    ) -> Moment | None:
        """Returns the moment of a take, which repeats nothing that is `taken`, if it has one.

        `take` is the candidate in that row of the footage, with any match of a query.
        """
        media = take.media
        self.task.progress("Choosing the shots")
        try:
            if self.footage.takes[row].speaks_to_camera and wish.is_heard:
                sentences = self.speech.sentences_around(media, self.footage.takes[row].reach)
                if sentences is not None:
                    spoken = SpokenMomentFinder(self.store, self.footage, self.speech, self.task)
                    return spoken.find(row, take, sentences, wish, taken)
            if any(take.is_same_setup(moment.candidate) for moment in taken):
                return None
            frames = self.store.frame_features(media, self.task)
            seconds = max(suitable_seconds(take, frames, wish.typical), _MIN_PREFERRED_SECONDS)
            if self.footage.takes[row].is_title_card:
                seconds = min(seconds, _CARD_SECONDS)
            if media.info.is_photo:
                return _photo_moment(row, take, seconds, wish)
            take = replace(take, anchor=_best_sample(take, frames))
            near = Span(take.anchor, take.anchor).padded(Fraction(seconds / 2) + 1)
            rows = sorted({*frames.rows_in(near)} & {*take.rows})
            samples = [ShotFeatures.of(media, take.span, frames, [row]) for row in rows]
            # The other takes of its own file may well start where it ends.
            if any(m.shows_any(samples) for m in taken if m.candidate.media != media):
                return None
            moment = self._seen_moment(row, take, seconds, wish, taken)
            return moment and replace(moment, samples=samples)
        except FileError as error:
            self.skipped.append(error.as_skipped(media.path))
            return None

    def _seen_moment(
        self, row: int, take: ShotFeatures, seconds: float, wish: Wish, taken: Sequence[Moment]
    ) -> Moment | None:
        """Returns a steady, sharp moment of about `seconds`, or the whole of a move."""
        media, described = take.media, self.footage.takes[row]
        used = [moment.span for moment in taken if moment.candidate.media == media]
        samples = self.store.frame_features(media, self.task).seconds[list(take.rows)]
        moment = None
        for window in _windows(take, described.reach, seconds):
            exact = analyse_around(self.store, media, window, self.task)
            free = (window.overlap(take.span) or window).without(used)
            if (found := _shot_of(exact, free, samples, take.anchor)) is None:
                break
            part, shot = found
            voice = None
            if described.has_speech and wish.is_heard:
                voice = detect_voice_activity(self.store, media, part, self.task)
            frames = frames_within(exact, part)
            quality = FrameQuality.of(exact, frames, voice, 0, take.sharpness)
            anchor = float(take.anchor if take.anchor in part else part.middle)
            if (run := find_usable_run(quality, anchor, seconds, take.match_seconds)) is None:
                break
            clean = slice(frames.start + run.first, frames.start + run.end)
            span = exact.span_of(clean.start, clean.stop)
            if span.duration < MIN_SHOT_SECONDS:
                break
            move = find_move(exact, clean, _true_ends(span, window, described.reach))
            is_move = move is not None and move.is_whole and move.end - move.start <= wish.room
            core = (move.start, move.end) if move and is_move else (anchor, anchor)
            unsettled = _unsettled(quality.seconds, media.info.duration)
            costs = CUT_WORD_PENALTY * quality.cut_cost + _SETTLING_PENALTY * unsettled
            moment = Moment(
                take,
                span,
                shot,
                run.flaw,
                row=row,
                length=_seen_length(span, media.info.duration, seconds, core, wish.room),
                frame_times=frame_times_in(exact, span),
                cut_cost=costs[run.first : run.end + 1],
                core=core,
                speaks=described.speaks_to_camera and wish.is_heard,
                has_speech=described.has_speech,
                is_move=is_move,
            )
            if move is None or move.is_whole:
                break
        return moment


def _windows(take: ShotFeatures, reach: Span, seconds: float) -> Iterator[Span]:
    """Yields the range of a take to analyse, and then a wider one in case a move goes on."""
    whole = take.media.info.span
    if whole.duration <= _SHORT_FILE_SECONDS and reach != whole:
        yield whole
        return
    # In half seconds, so that a slight change of pace finds the same analysis in the cache.
    needed = Fraction(math.ceil(2 * MAX_LENGTH_RATIO * seconds), 2)
    for wanted in (needed, needed + MAX_MOVE_SECONDS):
        if reach.duration <= _WHOLE_TAKE_RATIO * wanted:
            yield reach
            return
        start = max(reach.start, min(take.anchor - wanted / 2, reach.end - wanted))
        yield Span(start, start + wanted)


def _shot_of(
    exact: ExactAnalysis, free: Sequence[Span], samples: Floats, anchor: Fraction
) -> tuple[Span, Span] | None:
    """Returns the free part of the detected shot that a take's samples show, and that shot.

    A shot without one of the samples is another picture than the one that was picked.
    """

    def count_samples(part: Span) -> int:
        times = samples + _SAMPLE_ROUNDING
        return int(np.sum((times >= float(part.start)) & (times < float(part.end))))

    parts = [
        (part, shot)
        for shot in exact.shots
        for part in filter(None, map(shot.overlap, free))
        if part.duration >= MIN_SHOT_SECONDS and count_samples(part)
        if (frames := frames_within(exact, part)).stop > frames.start
    ]
    return max(parts, key=lambda p: (anchor in p[0], count_samples(p[0])), default=None)


def _true_ends(span: Span, window: Span, reach: Span) -> tuple[bool, bool]:
    """Returns whether each end of a span is one of the take's, and not only one of the window's."""
    return (
        span.start > window.start + _FRAME_SLACK or window.start <= reach.start,
        span.end < window.end - _FRAME_SLACK or window.end >= reach.end,
    )


def _seen_length(
    span: Span, file_seconds: Fraction, seconds: float, core: tuple[float, float], room: float
) -> Length:
    """Returns the length of a moment within `span`, for which `seconds` would be suitable."""
    start, end = float(span.start), float(span.end)
    settled = min(end, float(file_seconds) - SETTLING_SECONDS) - max(start, SETTLING_SECONDS)
    is_kept_whole = settled <= MAX_LENGTH_RATIO * seconds
    preferred = max(settled, _MIN_PREFERRED_SECONDS) if is_kept_whole else seconds
    shortest = max(_SHORTEST_FRACTION * preferred, core[1] - core[0])
    return ordered_length(min(shortest, room), preferred, float(span.duration))


def _photo_moment(row: int, photo: ShotFeatures, seconds: float, wish: Wish) -> Moment:
    length = ordered_length(
        min(_SHORTEST_FRACTION * seconds, wish.room), seconds, _PHOTO_STRETCH * seconds
    )
    span = Span(Fraction(0), Fraction(length.longest))
    return Moment(photo, span, span, row=row, length=length)


def _best_sample(take: ShotFeatures, frames: FrameFeatures) -> Fraction:
    """Returns the time of the sample that is sharp, eventful, typical and away from the ends."""
    first, last = take.match_seconds
    rows = [row for row in take.rows if first <= frames.seconds[row] <= last] or list(take.rows)
    embeddings = l2_normalize(frames.embedding[rows].astype(np.float32))
    steps = 1 - np.sum(embeddings[1:] * embeddings[:-1], axis=1)
    # The mean change from the sample before and to the one after.
    change = np.convolve(np.pad(steps, 1), [0.5, 0.5], "valid")
    value = embeddings @ take.embedding + 2 * np.minimum(change, _EVENTFUL)
    value += 0.3 * frames.sharpness[rows] / max(take.sharpness, 1e-6)
    value -= 0.1 * np.abs(np.linspace(-1.1, 0.9, len(rows))) ** 2
    return Fraction(frames.seconds[rows[int(value.argmax())]]).limit_denominator(10**6)


def _unsettled(times: Floats, duration: Fraction) -> Floats:
    """Returns 1 at the ends of a file, where its camera wobbles, and 0 once that has settled."""
    to_an_end: Floats = np.minimum(times, float(duration) - times)
    return np.maximum(1 - to_an_end / SETTLING_SECONDS, 0)
