"""Finds the best moment of a take, by decoding the frames around it."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.searched_frames import SearchedFrames
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.voice_activity import detect_voice_activity
from nextcut_engine.arrays import Floats, l2_normalize
from nextcut_engine.draft.failures import Failures
from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.moment import Moment, Wish, frame_times_in, ordered_length
from nextcut_engine.draft.moment_search import MomentSearch, window_seconds
from nextcut_engine.draft.rhythm import suitable_seconds
from nextcut_engine.draft.speech import SpeechFinder
from nextcut_engine.draft.spoken_moments import SpokenMomentFinder
from nextcut_engine.draft.timing import Length
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.trimming import CUT_WORD_PENALTY, MAX_LENGTH_RATIO, SETTLING_SECONDS
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError
from nextcut_proto.time import Span
from nextcut_proto.values import Skipped

# How far a shot may be shortened, and a photo stretched, from the length that suits it.
_SHORTEST_FRACTION, _PHOTO_STRETCH = 0.5, 2
_MIN_PREFERRED_SECONDS = 1.5
# Long enough to read a title.
_CARD_SECONDS = 2.5
_SETTLING_PENALTY = 4
# One minus the cosine of two samples between which something happens. More is no better.
_EVENTFUL = 0.15
# The coarse tiers of so many files are kept in memory.
_KEPT_FILES = 64


class MomentFinder:
    """Finds the moments of the takes for one request."""

    def __init__(
        self, store: AnalysisStore, footage: Footage, speech: SpeechFinder, task: Task
    ) -> None:
        self._store, self._footage, self._speech, self._task = store, footage, speech, task
        self._frames = lru_cache(_KEPT_FILES)(lambda media: store.frame_features(media, task))
        self._searched = SearchedFrames(store)
        self._spoken = SpokenMomentFinder(self._searched, footage, speech, task)
        self.failures = Failures(footage)
        # The files that turned out to be unreadable.
        self.skipped: list[Skipped] = []

    def repeats(self, row: int, taken: Sequence[Moment], is_heard: bool) -> bool:
        """Returns whether a take surely has no moment beside those `taken`. It reads no file."""
        take = self._footage.candidates[row]
        may_say_more = self._footage.speaks[row] and is_heard
        return not may_say_more and any(take.is_same_setup(m.candidate) for m in taken)

    def find(
        self, row: int, take: ShotFeatures, wish: Wish, taken: Sequence[Moment]
    ) -> Moment | None:
        """Returns the moment of a take, which repeats nothing that is `taken`, if it has one.

        `take` is the candidate in that row of the footage, with any match of a query.
        """
        media, described = take.media, self._footage.takes[row]
        self._task.progress("Choosing the shots")
        try:
            if described.speaks_to_camera and wish.is_heard:
                sentences = self._speech.sentences_around(media, described.reach)
                if sentences is not None:
                    return self._spoken.find(row, take, sentences, wish, taken)
            if self.repeats(row, taken, is_heard=False):
                return None
            frames = self._frames(media)
            seconds = max(suitable_seconds(take, frames, wish.typical), _MIN_PREFERRED_SECONDS)
            if described.is_title_card:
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
            self.failures.record(row, moment)
            return moment and replace(moment, samples=samples)
        except FileError as error:
            self.skipped.append(error.as_skipped(media.path))
            return None

    def _seen_moment(
        self, row: int, take: ShotFeatures, seconds: float, wish: Wish, taken: Sequence[Moment]
    ) -> Moment | None:
        """Returns a steady, sharp moment of about `seconds`, or the whole of a move."""
        media, described = take.media, self._footage.takes[row]
        used = [moment.span for moment in taken if moment.candidate.media == media]
        search = MomentSearch(
            anchor=take.anchor,
            window=window_seconds(seconds),
            shortest=MIN_SHOT_SECONDS,
            file=media.info.span,
            reach=described.reach,
            free=tuple(take.span.without(used)),
            samples=tuple(self._frames(media).seconds[list(take.rows)].tolist()),
            match_seconds=take.match_seconds,
            sharpness=take.sharpness,
        )
        if search.wanted(None) is None:
            return None
        seen = self._searched.of(media, search, self._task.new_progress())
        if (part := search.steady_part(seen)) is None:
            return None
        move, times = part.move, frame_times_in(seen, part.span)
        is_move = move is not None and move.is_whole and move.end - move.start <= wish.room
        core = (move.start, move.end) if move and is_move else (part.anchor, part.anchor)
        costs = _SETTLING_PENALTY * _unsettled(np.array(times, float), media.info.duration)
        if described.has_speech and wish.is_heard:
            voice = detect_voice_activity(self._store, media, part.span, self._task)
            costs += CUT_WORD_PENALTY * voice.cut_cost(np.array(times, float))
        return Moment(
            take,
            part.span,
            part.shot,
            part.flaw,
            row=row,
            length=_seen_length(part.span, media.info.duration, seconds, core, wish.room),
            frame_times=times,
            cut_cost=costs,
            core=core,
            speaks=described.speaks_to_camera and wish.is_heard,
            has_speech=described.has_speech,
            is_move=is_move,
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
