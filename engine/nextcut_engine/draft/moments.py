"""Finds the best moment of a take, by decoding the frames around it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.exact import ExactAnalysis
from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.analysis.voice_activity import detect_voice_activity
from nextcut_engine.arrays import Floats, l2_normalize
from nextcut_engine.draft.footage import TAKE_SECONDS, Footage
from nextcut_engine.draft.moment import Moment
from nextcut_engine.draft.moves import MAX_MOVE_SECONDS, find_move
from nextcut_engine.draft.passages import passages_in
from nextcut_engine.draft.rhythm import SPEAKING_SHOTS, suitable_seconds
from nextcut_engine.draft.speech import SpeechFinder, is_same_piece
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
from nextcut_engine.text.sentences import Sentence
from nextcut_proto.errors import FileError
from nextcut_proto.time import Span
from nextcut_proto.values import Skipped

# How far a shot may be shortened, and a photo stretched, from the length that suits it.
_SHORTEST_FRACTION, _PHOTO_STRETCH = 0.5, 2
_MIN_PREFERRED_SECONDS = 1.5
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
class Wish:
    """What the draft wants of its next shot."""

    # The usual length of a shot at this point.
    typical: float
    # What is left of its section's share, in seconds.
    left: float
    # The most seconds that it may need.
    room: float
    # Whether whoever speaks in it will be heard.
    is_heard: bool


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
                    return self._spoken_moment(row, take, sentences, wish, taken)
            if any(take.is_same_setup(moment.candidate) for moment in taken):
                return None
            frames = self.store.frame_features(media, self.task)
            seconds = max(suitable_seconds(take, frames, wish.typical), _MIN_PREFERRED_SECONDS)
            if media.info.is_photo:
                return _photo_moment(row, take, seconds, wish)
            take = replace(take, anchor=_best_sample(take, frames))
            return self._seen_moment(row, take, seconds, wish, taken)
        except FileError as error:
            self.skipped.append(error.as_skipped(media.path))
            return None

    def _spoken_moment(
        self,
        row: int,
        take: ShotFeatures,
        sentences: Sequence[Sentence],
        wish: Wish,
        taken: Sequence[Moment],
    ) -> Moment | None:
        """Returns the first whole sentences that start in the take, and have not been said yet."""
        media, reach = take.media, self.footage.takes[row].reach
        if any(self._is_retake(media, sentences, moment) for moment in taken):
            return None
        # What one file says stays in its order, and goes on from where it stopped if that is near.
        after = max((m.span.end for m in taken if m.candidate.media == media), default=Fraction(0))
        if after >= reach.end:
            return None
        is_near = after > 0 and reach.start - after < TAKE_SECONDS
        starts = Span(after if is_near else reach.start, reach.end)
        said = [text for moment in taken for text in moment.sentences]
        wanted = max(wish.typical, min(wish.left, SPEAKING_SHOTS * wish.typical))
        free = Span(after, media.info.duration)
        for passage in passages_in(sentences, starts, free, said, wanted, wish.room):
            exact = analyse_around(self.store, media, passage.bounds, self.task)
            shot = _shot_around(exact, passage.spoken, media.info.span)
            times = _frame_times(exact, shot.overlap(passage.bounds) or shot) if shot else []
            if shot and (span := Span(times[0], times[-1])).duration >= MIN_SHOT_SECONDS:
                return Moment(
                    take,
                    span,
                    shot,
                    row=row,
                    length=_length(passage.shortest, passage.preferred, float(span.duration)),
                    frame_times=times,
                    cut_cost=np.zeros(len(times)),
                    core=passage.spoken,
                    sentences=passage.texts,
                    speaks=True,
                    has_speech=True,
                )
        return None

    def _is_retake(self, media: Media, sentences: Sequence[Sentence], other: Moment) -> bool:
        """Returns whether a file's sentences are another take of a moment's piece."""
        if not other.sentences or other.candidate.media == media:
            return False
        reach = self.footage.takes[other.row].reach
        piece = self.speech.sentences_around(other.candidate.media, reach)
        return is_same_piece(sentences, piece or ())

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
            if (found := _shot_of(exact, window.without(used), samples, take.anchor)) is None:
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
                frame_times=_frame_times(exact, span),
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


def _shot_around(exact: ExactAnalysis, spoken: tuple[float, float], file: Span) -> Span | None:
    """Returns the shot that holds all of some speech, if there is one.

    A fade at an end of the file counts as part of its shot, or the first and last words were lost.
    """
    shots, seen = list(exact.shots), exact.span_of(0, len(exact.flags))
    if shots and seen.start <= file.start:
        shots[0] = Span(file.start, shots[0].end)
    if shots and seen.end >= file.end:
        shots[-1] = Span(shots[-1].start, file.end)
    return next((s for s in shots if s.start <= spoken[0] and spoken[1] <= s.end), None)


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
    return _length(min(shortest, room), preferred, float(span.duration))


def _photo_moment(row: int, photo: ShotFeatures, seconds: float, wish: Wish) -> Moment:
    length = _length(
        min(_SHORTEST_FRACTION * seconds, wish.room), seconds, _PHOTO_STRETCH * seconds
    )
    span = Span(Fraction(0), Fraction(length.longest))
    return Moment(photo, span, span, row=row, length=length)


def _length(shortest: float, preferred: float, longest: float) -> Length:
    """Returns a length whose values are in order, and which is never a flash."""
    shortest = min(max(shortest, MIN_SHOT_SECONDS), longest)
    return Length(shortest, min(max(preferred, shortest), longest), longest)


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


def _frame_times(exact: ExactAnalysis, span: Span) -> list[Fraction]:
    frames = frames_within(exact, span)
    return [
        exact.time_of(frame) for frame in range(frames.start, max(frames.start, frames.stop) + 1)
    ]


def _unsettled(times: Floats, duration: Fraction) -> Floats:
    """Returns 1 at the ends of a file, where its camera wobbles, and 0 once that has settled."""
    to_an_end: Floats = np.minimum(times, float(duration) - times)
    return np.maximum(1 - to_an_end / SETTLING_SECONDS, 0)
