"""Turns a candidate into a frame-accurate range, by decoding the frames around it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.coarse_shots import is_one_view
from nextcut_engine.analysis.exact import CUT_MARGIN, ExactAnalysis
from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.analysis.voice_activity import VoiceActivity, detect_voice_activity
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.trimming import (
    BLURRED_BELOW,
    MAX_LENGTH_RATIO,
    SETTLING_SECONDS,
    FrameQuality,
    choose_trim,
    frames_within,
)
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import NextRequest, Skipped

# A dissolve is recognised only if enough of it is seen, so analysis goes past the range.
_DISSOLVE_MARGIN = Fraction(3, 2)
# How many seconds an in or out point may move to reach a pause.
_PAUSE_SEARCH_RADIUS = Fraction(5, 2)
_VERY_SHORT_SECONDS = Fraction(1)
_NEARLY_ALL = Fraction(19, 20)
_SETTLING = Fraction(SETTLING_SECONDS).limit_denominator()


@dataclass(frozen=True)
class TrimmedShot:
    """A candidate with its in and out points."""

    candidate: ShotFeatures
    # The range of the file to use.
    span: Span
    # The uncut shot around that range, as far as it was analysed.
    uncut_shot: Span
    # What is wrong with it, such as "shaky". It is empty for a clean shot.
    flaw: str = ""

    def continues(self, other: ShotFeatures) -> bool:
        """Returns whether it is more of the take that `other`, a shot of the edit, was cut from."""
        is_same_file = self.candidate.media.sha256 == other.media.sha256
        return is_same_file and self.uncut_shot.overlap(_shrink(other.span)) is not None


def _shrink(span: Span) -> Span:
    """Shrinks a span a little, in case it overruns its shot by a frame or two."""
    slack = min(Fraction(1, 8), span.duration / 4)
    return Span(span.start + slack, span.end - slack)


def _centred_start(anchor: Fraction, length: Fraction, bounds: Span) -> Fraction:
    """Returns the start of a range centred on `anchor`, but shifted to fit within `bounds`."""
    return max(bounds.start, min(anchor - length / 2, bounds.end - length))


def analyse_around(store: AnalysisStore, media: Media, span: Span, task: Task) -> ExactAnalysis:
    """Returns the exact analysis of a span, and of enough around it to find every transition."""
    around = span.padded(_DISSOLVE_MARGIN)
    if is_one_view(store.frame_features(media, task), around) and not store.decodes_all:
        around = span.padded(CUT_MARGIN)
    return store.short_exact_analysis(media, around, task.new_progress())


@dataclass(frozen=True)
class Trimmer:
    """Finds the in and out points of the candidates for one request."""

    store: AnalysisStore
    request: NextRequest
    # Whether the shots' own audio goes unused, so that a cut may fall within a word.
    is_muted: bool
    # The most camera shake in the edit's own shots, in frame widths a second.
    accepted_jitter: float
    task: Task
    # The files that turned out to be unreadable during trimming.
    skipped: list[Skipped] = field(default_factory=list)

    def trim(self, candidate: ShotFeatures, taken: Sequence[TrimmedShot]) -> TrimmedShot | None:
        """Trims a candidate to a range that overlaps none of the shots already `taken`.

        Returns None if nothing usable is left around its anchor, or if its file cannot be read. For
        a `coarse_only` request it decodes nothing, and the range is a guess.
        """
        try:
            return self._trim(candidate, taken)
        except FileError as error:
            self.skipped.append(error.as_skipped(candidate.media.path))
            return None

    def _trim(self, candidate: ShotFeatures, taken: Sequence[TrimmedShot]) -> TrimmedShot | None:
        media, anchor, target = candidate.media, candidate.anchor, self.request.shot_seconds
        max_seconds = self.request.longest_seconds
        if media.info.is_photo:
            span = Span(Fraction(0), min(target, max_seconds or target))
            return TrimmedShot(candidate, span, span)
        holes = [
            trimmed.span for trimmed in taken if trimmed.candidate.media.sha256 == media.sha256
        ]
        free = [part for part in candidate.span.without(holes) if part.start <= anchor <= part.end]
        if not free:
            return None
        if self.request.coarse_only:
            start = _centred_start(anchor, target, free[-1])
            span = Span(start, min(start + target, free[-1].end))
            # Shake shows only from frame to frame, so the coarse analysis cannot detect it.
            return TrimmedShot(
                candidate, span, span, "blurred" * (candidate.sharpness < BLURRED_BELOW)
            )
        search, speech = self._search_range(candidate)
        frames = self.store.frame_features(media, self.task)
        if speech is None and not holes and (middle := self._quick_range(candidate, frames)):
            # Its last frame's end is known only from the frame after.
            decoded = Span(middle.start, middle.end + 2 / (media.info.rate or DEFAULT_RATE))
            exact = self.store.unrounded_exact_analysis(media, decoded, self.task.new_progress())
            trimmed = self._trim_within(candidate, exact, middle, middle, None)
            if (
                trimmed
                and not trimmed.flaw
                and trimmed.span.duration > _NEARLY_ALL * middle.duration
            ):
                return trimmed
        exact = analyse_around(
            self.store, media, search.overlap(candidate.span) or search, self.task
        )
        return self._trim_within(candidate, exact, free[-1], search, speech)

    def _quick_range(self, candidate: ShotFeatures, frames: FrameFeatures) -> Span | None:
        """Returns a range to try first, which saves decoding the wider search range.

        There is one only if the file is unused, and one view lasts well past both of its ends.
        """
        media, request, rate = candidate.media, self.request, candidate.media.info.rate
        length = min(request.shot_seconds, request.longest_seconds or request.shot_seconds)
        # Only a longer range would reveal that it continues a take that is in use.
        if request.as_sequence or candidate.span != media.info.span or self.store.decodes_all:
            return None
        if rate is None or media.info.duration < MAX_LENGTH_RATIO * length + 2 * _SETTLING:
            return None
        settled = Span(_SETTLING, media.info.duration - _SETTLING)
        start = round(_centred_start(candidate.anchor, length, settled) * rate) / rate
        middle = Span(start, start + max(1, round(length * rate)) / rate)
        return middle if is_one_view(frames, middle.padded(_DISSOLVE_MARGIN)) else None

    def _trim_within(
        self,
        candidate: ShotFeatures,
        exact: ExactAnalysis,
        free: Span,
        search: Span,
        speech: VoiceActivity | None,
    ) -> TrimmedShot | None:
        """Trims within the detected shot nearest to the anchor, and within `free` and `search`.

        Returns None if that shot is over a second away, or too little of it is usable.
        """
        media, anchor, target = candidate.media, candidate.anchor, self.request.shot_seconds
        options = [
            (
                max(usable.start - anchor, anchor - usable.end, Fraction(0)),
                -usable.end,
                usable,
                shot,
            )
            for shot in exact.shots
            if (part := shot.overlap(free)) and (usable := part.overlap(search))
        ]
        if not options or min(options)[0] > 1:
            return None
        *_, usable, shot = min(options)
        frames = frames_within(exact, usable)
        is_whole_file = shot == media.info.span and usable == shot
        is_too_short = usable.duration < min(target / 2, Fraction(1, 2)) and not is_whole_file
        match, is_whole_shot = candidate.match, usable.duration > _NEARLY_ALL * shot.duration
        if frames.stop <= frames.start or (is_too_short and not (match and is_whole_shot)):
            return None
        sharpest = (candidate.parent_shot or candidate).sharpness
        quality = FrameQuality.of(exact, frames, speech, self.accepted_jitter, sharpest)
        max_seconds = float(self.request.longest_seconds or np.inf)
        best = choose_trim(
            quality, float(anchor), float(target), max_seconds, candidate.match_seconds
        )
        if best is None:
            return None
        span = exact.span_of(frames.start + best.first, frames.start + best.end)
        is_very_short = span.duration < min(target / 2, _VERY_SHORT_SECONDS)
        flaw = " and ".join(filter(None, [best.flaw, "very short" * is_very_short]))
        return TrimmedShot(candidate, span, shot, flaw)

    def _search_range(self, candidate: ShotFeatures) -> tuple[Span, VoiceActivity | None]:
        """Returns the range in which to look for the in and out points, and its voice activity.

        The voice activity is None if the audio is not used, or if nobody speaks there.
        """
        media, length = candidate.media, 2 * self.request.shot_seconds
        start = _centred_start(candidate.anchor, length, candidate.span)
        search = Span(start, start + length)
        if self.is_muted or not media.info.audio_tracks:
            return search, None
        wider = search.padded(_PAUSE_SEARCH_RADIUS)
        speech = detect_voice_activity(self.store, media, wider, self.task)
        return (wider, speech) if speech.speech_seconds(search) else (search, None)
