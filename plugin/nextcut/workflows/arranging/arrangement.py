"""Works out where all the chosen shots play, in the one result that holds them and the edit."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate

from nextcut.client.engine import Engine
from nextcut.projects.shot_choices import Draft, Take, TakeKey
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.drafts import range_lasting
from nextcut.timeline.times import ZERO, FrameGrid, FrameOrigin
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo, VideoInfo


@dataclass(frozen=True)
class PlacedTake:
    """A take on the timeline's frames, with its place in the result and whether it is heard."""

    take: Take
    source_range: SourceRange
    position: Span
    with_audio: bool


@dataclass(frozen=True)
class PlacedDraft:
    """A draft that has shots, at its place in the result."""

    draft: Draft
    shots: tuple[PlacedTake, ...]

    @property
    def position(self) -> Span:
        return Span(self.shots[0].position.start, self.shots[-1].position.end)


class Arrangement:
    """Those of some drafts that are for this edit, each at its place in the result.

    A time in the result is later than the same moment of the edit by the inserts before it. Drafts
    of one kind never overlap: one that would is moved later, behind the other.
    """

    def __init__(self, edit: OpenEdit, drafts: Iterable[Draft], origin: FrameOrigin) -> None:
        self.edit, self.drafts, self.origin = edit, tuple(drafts), origin
        filled = sorted((d for d in self.drafts if d.accepted), key=lambda draft: draft.at)
        here = [draft for draft in filled if not draft.host and edit.has_position_of(draft)]
        files = (edit.media_info.get(take.path) for draft in here for take in draft.accepted)
        self.grid = replace(edit.job.grid_for(filter(None, files)), origin=origin)
        self.inserts: list[PlacedDraft] = []
        moved = ZERO
        for draft in (draft for draft in here if draft.kind == "insert"):
            self.inserts.append(self._place(draft, draft.at + moved))
            moved += self.inserts[-1].position.duration
        lengths = (insert.position.duration for insert in self.inserts)
        self._moved = list(accumulate(lengths, initial=ZERO))
        self.shots = self._place_apart(
            (self.result_time(draft.at), draft) for draft in here if draft.kind == "shots"
        )
        hosts = {shot.take.key: shot for run in self.main_drafts for shot in run.shots}
        starts = [(self.result_time(d.at), d) for d in here if d.kind == "cutaways"]
        starts += [(self.start_over(hosts[d.host], d.at), d) for d in filled if d.host in hosts]
        self.cutaways = self._place_apart(starts)
        # From the bottom up.
        self.placed = [*self.main_drafts, *self.cutaways]
        ends = (run.position.end for run in self.placed)
        self.duration = max([edit.duration + moved, *ends])

    @property
    def main_drafts(self) -> list[PlacedDraft]:
        """The drafts that are not cutaways."""
        return [*self.inserts, *self.shots]

    @property
    def takes(self) -> list[Take]:
        return [take for run in self.placed for take in run.draft.accepted]

    def with_drafts(self, drafts: Iterable[Draft]) -> "Arrangement":
        return Arrangement(self.edit, drafts, self.origin)

    def find(self, key: TakeKey) -> tuple[PlacedDraft, PlacedTake]:
        """Returns the placed take with this key, after its draft. It must be there."""
        return next((run, s) for run in self.placed for s in run.shots if s.take.key == key)

    def result_time(self, at: Fraction) -> Fraction:
        """Returns when a moment of the edit plays in the result."""
        return at + self._moved[bisect_right(self.inserts, at, key=lambda run: run.draft.at)]

    def edit_time(self, time: Fraction) -> Fraction:
        """Returns the moment of the edit that plays at a time, or that an insert there holds up."""
        count = bisect_right(self.inserts, time, key=lambda run: run.position.start)
        return max(time - self._moved[count], self.inserts[count - 1].draft.at if count else ZERO)

    def fit(self, take: Take) -> SourceRange:
        """Puts a take on the result's frames. One that is offline keeps its length."""
        media = self.edit.media_info.get(take.path) or MediaInfo(
            take.path, take.span.end, VideoInfo(self.grid.rate, *self.edit.job.edit.size)
        )
        return _fit(media, take.span, self.grid, take.is_timed)

    def find_speech(self, engine: Engine) -> "Arrangement":
        """Returns the arrangement once it is known which shots lie over the edit's speech."""
        for run in self.shots:
            job = self.edit.job_at(run.draft.at).with_options(engine)
            job.find_speech_under(run.position.end - self.result_time(run.draft.at))
        return self.with_drafts(self.drafts)

    def is_heard(self, draft: Draft, position: Span) -> bool:
        """Whether a shot at this place of a draft has its sound, unless the user says otherwise."""
        if draft.kind != "shots":
            return draft.kind == "insert"
        added = position.shifted(-self.result_time(draft.at))
        return self.edit.is_empty or self.edit.job_at(draft.at).keeps_audio(added)

    def _place_apart(self, starts: Iterable[tuple[Fraction, Draft]]) -> list[PlacedDraft]:
        runs: list[PlacedDraft] = []
        for start, draft in sorted(starts, key=lambda pair: pair[0]):
            runs.append(self._place(draft, max(start, runs[-1].position.end) if runs else start))
        return runs

    def _place(self, draft: Draft, start: Fraction) -> PlacedDraft:
        shots = []
        for take in draft.accepted:
            source = self.fit(take)
            position = Span(start, start := start + source.duration)
            is_heard = self.is_heard(draft, position) if take.has_sound is None else take.has_sound
            with_audio = is_heard and bool(source.media.audio_tracks)
            shots.append(PlacedTake(take, source, position, with_audio))
        return PlacedDraft(draft, tuple(shots))

    def start_over(self, host: PlacedTake, time: Fraction) -> Fraction:
        """Returns when a time of a shot's file plays, or else the shot's nearest frame."""
        rate = self.grid.rate
        offset = round((time - host.take.span.start) * rate) / rate
        return host.position.start + min(max(offset, ZERO), host.position.duration - 1 / rate)


@lru_cache(maxsize=1 << 13)
def _fit(media: MediaInfo, span: Span, grid: FrameGrid, is_timed: bool) -> SourceRange:
    if not is_timed:
        return SourceRange.from_span(media, span, grid)
    return range_lasting(media, span, max(1, round(span.duration * grid.rate)) / grid.rate, grid)
