"""Next shot, from a timeline to a timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from opentimelineio import schema

from nextcut.bins import PICTURE_SUFFIXES, Bin, live_photo_pairs, without_live_photo_twins
from nextcut.client import Engine
from nextcut.timeline import ripple
from nextcut.timeline.clips import Cut
from nextcut.timeline.edit import Edit
from nextcut.timeline.suggestions import Choice, Plan, Spot, remove_runners_up
from nextcut.timeline.times import ZERO, Counting, Grid, seconds, trimmed_span
from nextcut.timeline.tracks import stack_start
from nextcut.typed_times import parse_position
from nextcut_proto.errors import NothingFoundError, UnreadableFileError
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import SHIPPED_MODEL, MediaRange, NextRequest, NextResult

# The engine looks at four, and reads from the rest whether the edit follows the order of capture.
_CONTEXT_SHOTS = 12
_LONGEST_CUTAWAY = Fraction(5)
_LONGEST_HEARD = Fraction(20)
_SHORTEST_GAP = Fraction(1)
_ANY_FILE = Span(ZERO, Fraction(10**6))


@dataclass(frozen=True)
class Options:
    at: str | None = None
    top: int = 5
    fill: int | None = None
    insert: bool = False
    about: str = ""
    model: str = SHIPPED_MODEL
    # Where the editor's playhead is; `at` overrules it.
    playhead: Fraction | None = None
    counting: Counting = Counting.FROM_MIDNIGHT


class NextShot:
    """Holds one timeline: first `suggest`, then perhaps `plan` or `apply`."""

    def __init__(
        self, timeline: schema.Timeline, folder: Path, options: Options, engine: Engine
    ) -> None:
        remove_runners_up(timeline)
        self._timeline, self._options, self._engine = timeline, options, engine
        self._grid = Grid.of(timeline)
        self.edit = Edit(timeline, folder, engine.probe)
        self._duration = trimmed_span(timeline.tracks).duration
        self.at = self._position()
        if options.insert:
            ripple.check_can_open(timeline, self.at + stack_start(timeline))

    def suggest(self, bin: Bin | None) -> NextResult:
        """Without a bin, the unused parts of the edit's own files are the candidates."""
        edit = self.edit
        before = edit.shots_within(Span(ZERO, self.at))
        context = edit.readable_ranges(before)[-_CONTEXT_SHOTS:]
        if before and not context:
            path = edit.path_of(before[-1])
            raise UnreadableFileError.about(path, edit.unreadable[path])
        if bin is None:
            own = (p for p in edit.files if p.suffix.lower() in PICTURE_SUFFIXES)
            bin = Bin(tuple(sorted(p for p in own if p not in edit.unreadable)))
        files = tuple(without_live_photo_twins(bin.files, edit.files))
        count = self._options.fill or self._options.top
        used = [*edit.used(), *bin.declined]
        used += list(_outside_subclips(bin, used))
        request = NextRequest(tuple(context), tuple(used), files, count, edit.pace(self.at))
        result = self._engine.suggest_next(self._fitted(request))
        offline = edit.skipped
        skipped = {entry.path: entry for entry in (*offline, *bin.skipped, *result.skipped)}
        # Report the frames that a timeline will hold, which at mixed rates may be fewer.
        suggestions = [
            replace(suggestion, span=cut.media_span)
            for suggestion, cut in zip(result.suggestions, self._cuts(result), strict=True)
        ]
        notes = result.notes + tuple(
            f"{photo}: the edit holds a video of this name too, and Resolve 21 crashes on "
            "importing such a pair. Take one of them out."
            for photo in live_photo_pairs(edit.files)
        )
        return replace(
            result, suggestions=tuple(suggestions), skipped=tuple(skipped.values()), notes=notes
        )

    def plan(self, result: NextResult) -> Plan:
        edit, at = self.edit, self.at
        choices = [
            Choice(cut, "; ".join(suggestion.reasons))
            for suggestion, cut in zip(result.suggestions, self._cuts(result), strict=True)
        ]
        placed, runners_up = (choices, []) if self._options.fill else (choices[:1], choices[1:])
        length = sum((choice.cut.duration for choice in placed), ZERO)
        covered = [] if self._options.insert else edit.shots_within(Span(at, at + length))
        last = edit.shots_within(Span(ZERO, at))[-1:]
        sounds = [sound for shot in last for sound in edit.sounds_within(shot.position)]
        own = [sound for sound in sounds if edit.path_of(sound) == edit.path_of(last[0])]
        spot = Spot(
            at,
            usual_tracks=tuple(dict.fromkeys(clip.track for clip in (*last, *own))),
            covered_track=max((shot.track for shot in covered), default=None),
            with_sound=not covered and not result.over_speech,
        )
        return Plan(placed, runners_up, spot)

    def apply(self, result: NextResult, options_as_marker: bool = False) -> schema.Timeline:
        """The timeline, with the suggestions added to it."""
        timeline, plan = self._timeline, self.plan(result)
        if self._options.insert:
            at = self.at + stack_start(timeline)
            ripple.open_gap(timeline, at, plan.duration, plan.placed[0].cut.grid)
        plan.add_to(timeline, options_as_marker)
        return timeline

    def _position(self) -> Fraction:
        typed, playhead, end = self._options.at, self._options.playhead, self.edit.end_of_last_shot
        rate = self._grid.rate if self._grid else DEFAULT_RATE
        if typed is not None and typed.strip().lower() != "end":
            start = seconds(self._timeline.global_start_time)
            return parse_position(typed, rate, start, self._duration)
        # A playhead that is parked at either end asks for what comes next. Kdenlive parks on
        # the second frame.
        if typed is not None or not playhead or not 1 < playhead * rate < self._duration * rate - 1:
            return end
        return end if end - 1 / rate <= playhead < end + _SHORTEST_GAP else playhead

    def _fitted(self, request: NextRequest) -> NextRequest:
        """Adds the options, and what lies at and after the position."""
        options, at = self._options, self.at
        request = replace(
            request, as_sequence=bool(options.fill), about=options.about, model=options.model
        )
        shots = options.fill or 1
        after = self.edit.shots_within(Span(at, max(at, self._duration)))[:1]
        if after and not options.insert:
            gap = (after[0].position.start - at) / shots
            if gap >= _SHORTEST_GAP:
                wanted = min(request.shot_seconds, gap)
                request = replace(request, shot_seconds=wanted, longest_seconds=gap)
            else:
                wanted = min(request.shot_seconds, _LONGEST_CUTAWAY)
                request = replace(request, shot_seconds=wanted, muted=True)
        under = Span(
            at, at + (ZERO if options.insert else min(request.shot_seconds * shots, _LONGEST_HEARD))
        )
        return replace(
            request,
            following=next(iter(self.edit.readable_ranges(after)), None),
            heard=tuple(self.edit.readable_ranges(self.edit.sounds_within(under))),
        )

    def _cuts(self, result: NextResult) -> Sequence[Cut]:
        rates = (s.media.rate for s in result.suggestions if s.media.rate)
        grid = self._grid or Grid.at(next(rates, DEFAULT_RATE))
        grid = replace(grid, counting=self._options.counting)
        return [
            Cut.of(suggestion.media, suggestion.span, grid) for suggestion in result.suggestions
        ]


def check_found(result: NextResult) -> None:
    if not result.suggestions:
        raise NothingFoundError(
            "The bin has no usable shot that is not in the edit already. Add more footage to it."
        )


def _outside_subclips(bin: Bin, used: Sequence[MediaRange]) -> Iterator[MediaRange]:
    for path in dict.fromkeys(subclip.path for subclip in bin.subclips):
        marked, taken = ([r.span for r in of if r.path == path] for of in (bin.subclips, used))
        if any(part.duration >= _SHORTEST_GAP for span in marked for part in span.without(taken)):
            yield from (MediaRange(path, part) for part in _ANY_FILE.without(marked))
