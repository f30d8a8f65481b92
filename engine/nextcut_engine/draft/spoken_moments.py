"""Finds the moment of a take in which someone speaks to the camera: some whole sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.exact import CUT_MARGIN, FrameMeasurements
from nextcut_engine.analysis.frame_search import FixedRange
from nextcut_engine.analysis.searched_frames import SearchedFrames
from nextcut_engine.analysis.store import Media
from nextcut_engine.draft.footage import TAKE_SECONDS, Footage
from nextcut_engine.draft.moment import Moment, Wish, frame_times_in, ordered_length
from nextcut_engine.draft.passages import passages_in
from nextcut_engine.draft.rhythm import SPEAKING_SHOTS
from nextcut_engine.draft.speech import SpeechFinder, is_same_piece
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.sentences import Sentence
from nextcut_proto.time import Span


@dataclass(frozen=True)
class SpokenMomentFinder:
    """Finds the moments of one request's pieces to the camera."""

    frames: SearchedFrames
    footage: Footage
    speech: SpeechFinder
    task: Task

    def find(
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
        free = Span(max(after, take.span.start), take.span.end)
        for passage in passages_in(sentences, starts, free, said, wanted, wish.room):
            # The margin shows whether the next passage is in the same shot.
            around = passage.bounds.padded(CUT_MARGIN).overlap(media.info.span) or passage.bounds
            exact = self.frames.of(media, FixedRange(around), self.task.new_progress())
            shot = _shot_around(exact, passage.spoken, media.info.span)
            times = frame_times_in(exact, shot.overlap(passage.bounds) or shot) if shot else []
            if shot and (span := Span(times[0], times[-1])).duration >= MIN_SHOT_SECONDS:
                return Moment(
                    take,
                    span,
                    shot,
                    row=row,
                    length=ordered_length(
                        passage.shortest, passage.preferred, float(span.duration)
                    ),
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


def _shot_around(exact: FrameMeasurements, spoken: tuple[float, float], file: Span) -> Span | None:
    """Returns the shot that holds all of some speech, if there is one.

    A fade at an end of the file counts as part of its shot, or the first and last words were lost.
    """
    shots, seen = list(exact.shots), exact.span
    if shots and seen.start <= file.start:
        shots[0] = Span(file.start, shots[0].end)
    if shots and seen.end >= file.end:
        shots[-1] = Span(shots[-1].start, file.end)
    return next((s for s in shots if s.start <= spoken[0] and spoken[1] <= s.end), None)
