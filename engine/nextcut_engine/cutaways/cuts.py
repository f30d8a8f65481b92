"""Finds a talk's own cuts, and tells which of them are jump cuts."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise

from nextcut_engine.analysis.exact import CUT_MARGIN
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.recording.composition import Clip, Composition
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import DEFAULT_RATE, Span

# A video is decoded in blocks of this length, which other requests then find in the cache.
_BLOCK_SECONDS = Fraction(8)
# A punch-in of this much makes a cut look meant.
_MIN_ZOOM_CHANGE = 1.1


class Cuts:
    """The cuts that are known so far, on the recording's clock.

    Those between a timeline's clips are known at once. A talk that is one clip may be a finished
    video, whose cuts are known only where `search` has decoded it.
    """

    def __init__(
        self, store: AnalysisStore, recording: Composition, speaker: Sequence[Clip], task: Task
    ) -> None:
        """`speaker` holds the clips that show the speaker, in order."""
        self._store, self._recording, self._task = store, recording, task
        self._frames = cache(lambda media: store.frame_features(media, task))
        self._finished = speaker[0] if len(speaker) == 1 else None
        positions = (clip.position for clip in recording.video_clips)
        self._all = {time for position in positions for time in (position.start, position.end)}
        self._jumps = {b.position.start for a, b in pairwise(speaker) if self._is_jump(a, b)}
        self._searched: set[Span] = set()

    @property
    def all(self) -> list[Fraction]:
        """Every cut in order, with the start and the end of the picture."""
        return sorted(self._all)

    @property
    def jumps(self) -> list[Fraction]:
        """The cuts that join two parts of one set-up, in order."""
        return sorted(self._jumps)

    def search(self, span: Span) -> None:
        """Finds the cuts inside a finished video during a span."""
        for block in blocks_of(span):
            if self._finished and block not in self._searched:
                self._searched.add(block)
                self._search_block(self._finished, block)

    def _search_block(self, clip: Clip, block: Span) -> None:
        if (part := clip.trim_to(block.padded(CUT_MARGIN))) is None or not clip.speed:
            return
        shots = self._store.short_exact_analysis(clip.media, part.span, self._task).shots
        for earlier, later in pairwise(shots):
            at = clip.position_of(later.start)
            before = clip.trim_to(Span(clip.position.start, max(at, clip.position.start)))
            after = clip.trim_to(Span(min(at, clip.position.end), clip.position.end))
            # A dissolve lies between two shots.
            if at in block and earlier.end == later.start and before and after:
                self._all.add(at)
                if self._view(before, at).is_same_setup(self._view(after, at)):
                    self._jumps.add(at)

    def _is_jump(self, before: Clip, after: Clip) -> bool:
        """Whether two clips meet in a plain cut, at which time skips and the set-up stays."""
        at, frame = after.position.start, 1 / (self._recording.rate or DEFAULT_RATE)
        goes_on = abs(after.media_time(at) - before.media_time(at)) < frame
        if before.position.end != at or (before.media is after.media and goes_on):
            return False
        if _is_softened(self._recording, at, frame):
            return False
        return self._view(before, at).is_same_setup(self._view(after, at))

    def _view(self, clip: Clip, at: Fraction) -> ShotFeatures:
        """Returns the features of the clip's sample that is nearest to a time."""
        frames, seconds = self._frames(clip.media), float(clip.media_time(at))
        row = min(frames.rows_in(clip.span), key=lambda row: abs(frames.seconds[row] - seconds))
        return ShotFeatures.of(clip.media, clip.span, frames, [row])


def blocks_of(span: Span) -> Iterator[Span]:
    """Yields the blocks that overlap a span, each of which `Cuts.search` decodes as a whole."""
    for number in range(span.start // _BLOCK_SECONDS, math.ceil(span.end / _BLOCK_SECONDS)):
        yield Span(number * _BLOCK_SECONDS, (number + 1) * _BLOCK_SECONDS)


def _is_softened(recording: Composition, at: Fraction, frame: Fraction) -> bool:
    """Whether the editor has put a transition or a change of zoom on a cut."""
    zooms = []
    for time in (at - frame, at):
        layers = [layer for layer, clip in recording.layers if clip and time in layer.position]
        for layer in layers:
            if any(0 < key.opacity < 1 for key in layer.keyframes) and len(layer.keyframes) > 1:
                return True
        keys = layers[0].keyframes if layers else ()
        key = min(keys, key=lambda key: abs(key.seconds - float(time)), default=None)
        zooms.append(abs(key.matrix[0]) if key else 1)
    return max(zooms) >= _MIN_ZOOM_CHANGE * min(zooms)
