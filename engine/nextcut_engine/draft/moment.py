"""The part of a take that a draft shows, whose in and out points are not yet fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.exact import FrameMeasurements
from nextcut_engine.arrays import Floats
from nextcut_engine.draft.timing import Length
from nextcut_engine.next_shot.refine import TrimmedShot
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.next_shot.trimming import frames_within
from nextcut_proto.drafts import PinnedShot
from nextcut_proto.time import Span

# For each second of the core that is left out. It is more than any cut in a word costs.
_CORE_PENALTY = 100
# In seconds. Beats are rounded to frames, so the same number of them can be a frame longer.
_FRAME_SLACK = 0.045
# Between two spoken moments. Cutting out less than this is not worth a jump cut.
_MAX_JOINED_GAP_SECONDS = 0.5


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


@dataclass(frozen=True, kw_only=True)
class Moment(TrimmedShot):
    """A moment of a take. Its `span` is all that it may stretch over, and holds no cut."""

    # The take's row in the footage.
    row: int
    length: Length
    # The start of each frame in the span, and then its end. A photo has none.
    frame_times: Sequence[Fraction] = ()
    # The cost of cutting at each of those times.
    cut_cost: Floats = field(default_factory=lambda: np.zeros(0), compare=False)
    # The media times of what must be shown whole. They are equal if that is only an instant.
    core: tuple[float, float] = (0, 0)
    # The sentences that are spoken to the camera in it, if they are known.
    sentences: tuple[str, ...] = ()
    speaks: bool = False
    has_speech: bool = False
    is_move: bool = False
    # The features of each sample in and around it. A pan shows several setups.
    samples: Sequence[ShotFeatures] = ()
    # Set if the user has pinned it, and it must be shown as it is.
    pin: PinnedShot | None = None

    def shows_any(self, views: Sequence[ShotFeatures]) -> bool:
        """Returns whether it shows the same setup as any of these views."""
        return any(a.is_same_setup(b) for a in (self.candidate, *self.samples) for b in views)

    def joined_to(self, later: "Moment") -> "Moment | None":
        """Returns one moment for both, if the later one says the same take's next sentences."""
        gap = later.span.start - self.span.end
        is_next = self.sentences and later.sentences and 0 <= gap <= _MAX_JOINED_GAP_SECONDS
        is_uncut = self.uncut_shot.overlap(later.uncut_shot) is not None
        if not (is_next and is_uncut and self.candidate.media == later.candidate.media):
            return None
        span, added = Span(self.span.start, later.span.end), later.core[1] - self.core[1]
        times = [*self.frame_times[:-1], *later.frame_times]
        shortest, preferred = self.length.shortest + added, self.length.preferred + added
        return replace(
            self,
            span=span,
            uncut_shot=Span(self.uncut_shot.start, later.uncut_shot.end),
            length=ordered_length(shortest, preferred, float(span.duration)),
            frame_times=times,
            cut_cost=np.zeros(len(times)),
            core=(self.core[0], later.core[1]),
            sentences=self.sentences + later.sentences,
        )

    def in_beats(self, beat: float) -> "Moment":
        """Returns it with a length that ends by its last whole beat, if that leaves enough of it.

        A move may lose a part of a beat for that, but speech never does.
        """
        length = self.length
        longest = (length.longest - _FRAME_SLACK) // beat * beat if beat else 0
        if longest < (length.shortest if self.speaks else MIN_SHOT_SECONDS):
            return self
        shortest = min(length.shortest, max(MIN_SHOT_SECONDS, longest - _FRAME_SLACK))
        shortest = length.shortest if self.speaks else shortest
        return replace(self, length=Length(shortest, min(length.preferred, longest), longest))

    def start_for(self, seconds: Fraction) -> Fraction:
        """Returns the in point that suits a length best."""
        if not self.frame_times:
            return Fraction(0)
        times = np.array(self.frame_times, float)
        starts = times[: max(1, int(np.searchsorted(times, times[-1] - float(seconds) + 1e-6)))]
        ends, (core_start, core_end) = starts + float(seconds), self.core
        cost = self.cut_cost[: len(starts)] + np.interp(ends, times, self.cut_cost)
        cost += _CORE_PENALTY * (
            np.maximum(starts - core_start, 0) + np.maximum(core_end - ends, 0)
        )
        cost += np.abs(starts + ends - core_start - core_end) / 2
        return self.frame_times[int(cost.argmin())]


def ordered_length(shortest: float, preferred: float, longest: float) -> Length:
    """Returns a length whose values are in order, and which is never a flash."""
    shortest = min(max(shortest, MIN_SHOT_SECONDS), longest)
    return Length(shortest, min(max(preferred, shortest), longest), longest)


def frame_times_in(exact: FrameMeasurements, span: Span) -> list[Fraction]:
    """Returns the start of each frame within a span, and then the end of the last one."""
    frames = frames_within(exact, span)
    return [
        exact.time_of(frame) for frame in range(frames.start, max(frames.start, frames.stop) + 1)
    ]
