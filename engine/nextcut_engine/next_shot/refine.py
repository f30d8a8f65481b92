"""Turns a candidate into a frame-accurate range, by decoding the frames around it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from nextcut_engine.analysis.searched_frames import SearchedFrames
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.voice_activity import VoiceActivity, detect_voice_activity
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.trim_search import TrimSearch
from nextcut_engine.next_shot.trimming import BLURRED_BELOW, shake_tolerance
from nextcut_engine.runtime.parallel import thread_map
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import NextRequest, Skipped

# How many seconds an in or out point may move to reach a pause.
_PAUSE_SEARCH_RADIUS = Fraction(5, 2)
# So far beyond the range that is searched, a neighbouring shot may turn out to be the same take.
_NEIGHBOUR_RADIUS = Fraction(3, 2)
_VERY_SHORT_SECONDS = Fraction(1)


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

    def is_same_take(self, other: "TrimmedShot") -> bool:
        """Returns whether cutting from one to the other would make a jump cut."""
        mine, theirs = self.candidate, other.candidate
        is_same_shot = mine.media == theirs.media and self.uncut_shot.overlap(other.uncut_shot)
        return bool(is_same_shot) or mine.repeats(theirs)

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
    # The shots of the edit that will play just before and after.
    neighbours: Sequence[ShotFeatures] = ()
    # The files that turned out to be unreadable during trimming.
    skipped: list[Skipped] = field(default_factory=list)

    @cached_property
    def _frames(self) -> SearchedFrames:
        return SearchedFrames(self.store)

    def prepare(self, candidates: Sequence[ShotFeatures]) -> None:
        """Fills the cache for these candidates in parallel, before `trim` gets each in turn.

        Those of one file go one after another, since each must keep clear of those before it.
        """
        by_file = defaultdict(list)
        for candidate in candidates:
            by_file[candidate.media.sha256].append(candidate)
        # A file with several comes first, or the others would wait for it at the end.
        groups = sorted(by_file.values(), key=len, reverse=True)

        def decode(index: int, task: Task) -> None:
            # With a copy, whose frames no later search reuses. So the best few suggestions are the
            # same however many are asked for. An error is reported if the candidate is picked.
            trimmer, taken = replace(self, task=task, skipped=[]), list[TrimmedShot]()
            for candidate in groups[index]:
                trimmed = trimmer.trim(candidate, taken)
                # A flaw changes which are picked after it.
                if trimmed is None or trimmed.flaw or any(map(trimmed.continues, self.neighbours)):
                    return
                taken.append(trimmed)

        thread_map(len(groups), decode, self.task)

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
        in_file = [trimmed for trimmed in taken if trimmed.candidate.media.sha256 == media.sha256]
        holes = [trimmed.span for trimmed in in_file]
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
        shown = [_shrink(n.span) for n in self.neighbours if n.media.sha256 == media.sha256]
        shown += [trimmed.uncut_shot for trimmed in in_file if self.request.as_sequence]
        search = self._search(candidate, free[-1], shown)
        if search is None or search.wanted(None) is None:
            return None
        seen = self._frames.of(media, search, self.task.new_progress())
        if (trim := search.trim(seen)) is None:
            return None
        span = seen.span_of(*map(seen.nearest_frame, (trim.span.start, trim.span.end)))
        is_very_short = span.duration < min(target / 2, _VERY_SHORT_SECONDS)
        flaw = " and ".join(filter(None, [trim.flaw, "very short" * is_very_short]))
        uncut = trim.shot.overlap(seen.span)
        return TrimmedShot(candidate, span, uncut, flaw) if uncut and span.duration else None

    def _search(
        self, candidate: ShotFeatures, free: Span, shown: Sequence[Span]
    ) -> TrimSearch | None:
        """Returns the search within `free`. `shown` are the file's ranges that play next to it."""
        media, target = candidate.media, self.request.shot_seconds
        search, speech = self._search_range(candidate)
        if (bounds := search.overlap(free)) is None:
            return None
        # One frame of a neighbour tells whether it is the same take.
        near, frame = bounds.padded(_NEIGHBOUR_RADIUS), 1 / (media.info.rate or DEFAULT_RATE)
        edges = [min(max(candidate.anchor, s.start), s.end) for s in shown]
        neighbours = tuple(Span(edge, edge).padded(frame) for edge in edges if edge in near)
        return TrimSearch(
            anchor=candidate.anchor,
            bounds=bounds,
            neighbours=neighbours,
            file=media.info.span,
            rate=1 / frame,
            target=target,
            max_seconds=float(self.request.longest_seconds or math.inf),
            match_seconds=candidate.match_seconds,
            shake_tolerance=shake_tolerance(self.accepted_jitter),
            max_sharpness=(candidate.parent_shot or candidate).sharpness,
            heard=search if speech else None,
            speech=speech,
        )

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
