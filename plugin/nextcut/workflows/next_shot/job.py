"""The next-shot job, which every front end runs: read an edit, rank a bin, place the shots."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import accumulate, islice
from typing import Any

from opentimelineio import schema

from nextcut.client.engine import Engine
from nextcut.files.bins import VISUAL_SUFFIXES, Bin, drop_live_photo_duplicates, live_photo_pairs
from nextcut.formats.document import Document
from nextcut.formats.kdenlive.document import project_of
from nextcut.projects import models
from nextcut.timeline import ripple
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.edit import Edit
from nextcut.timeline.parse_time import parse_position
from nextcut.timeline.placements import Placement
from nextcut.timeline.speech import SpeechMap
from nextcut.timeline.suggestions import Choice, InsertionPoint, Plan, remove_runners_up
from nextcut.timeline.times import ZERO, FrameGrid, FrameOrigin, Slots, to_seconds, trimmed_duration
from nextcut.timeline.tracks import stack_start
from nextcut.workflows.next_shot.timed_fill import TimedFill
from nextcut.workflows.options import check_count, check_text
from nextcut_proto.codes import Code
from nextcut_proto.errors import NextcutError, NothingFoundError, UnreadableFileError
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import MediaInfo, MediaRange, NextRequest, NextResult, Suggestion

MAX_SUGGESTIONS = 50
# The model looks at four. The rest show whether the edit follows the order of capture.
_HISTORY_SHOTS = 12
_MAX_CUTAWAY_SECONDS = Fraction(5)
_MAX_AUDIO_UNDER_SECONDS = Fraction(20)
MIN_GAP_SECONDS = Fraction(1)


@dataclass(frozen=True)
class NextShotOptions:
    """Where a shot is wanted, and what kind."""

    # A timecode, a time or "end", as typed. It overrules the playhead.
    at: str | None = None
    # How many alternatives to give for one shot.
    top: int = 5
    # How many shots to give in a row instead or, as a Fraction, for about how many seconds.
    fill: int | Fraction | None = None
    # Move what follows, instead of cutting away from it.
    insert: bool = False
    about: str = ""
    # A name or a path, or None for the user's default.
    model: str | None = None
    # Seconds from the timeline's start, or None for the playhead that a Kdenlive project stores.
    playhead: Fraction | None = None
    frame_origin: FrameOrigin = FrameOrigin.FROM_MIDNIGHT
    # Shots that were chosen already, and play from the position on. Suggestions follow these.
    drafted: Sequence[SourceRange] = ()
    # The chosen shot that the suggestions lead into, in place of the edit's next one.
    leads_into: MediaRange | None = None
    # The part of a chosen shot that the suggestions are cutaways over.
    covers: MediaRange | None = None
    # The length that a shot should have and not exceed, or None for that of the edit's shots.
    seconds: Fraction | None = None
    # Answer at once, with in and out points that are guesses.
    coarse_only: bool = False
    # The model that transcribes, or "" for the default.
    speech_model: str = ""

    def __post_init__(self) -> None:
        check_count("top", self.top, MAX_SUGGESTIONS)
        if not isinstance(self.fill, Fraction):
            check_count("fill", self.fill, MAX_SUGGESTIONS)
        check_text("about", self.about)


class NextShotJob:
    """One position in one timeline. Call `suggest`, and then `plan` and `apply` to add a shot.

    The job changes the document's timeline, so give it a copy of one that must stay as it is.
    """

    def __init__(self, document: Document, options: NextShotOptions, engine: Engine) -> None:
        self.document, self._engine, timeline = document, engine, document.timeline
        self._project = project_of(document)
        self._model = models.resolve(options.model, models.NEXT_SHOT)
        if options.playhead is None:
            stored = self._project.playhead if self._project else None
            options = replace(options, playhead=stored or ZERO)
        self.options = options
        remove_runners_up(timeline)
        self._grid = FrameGrid.from_timeline(timeline)
        self.edit = Edit(timeline, document.path.parent, engine.probe, document.size)
        # Only for checks, which come before any change to the timeline.
        self._slots_of = cache(Slots)
        self._move_to(self._find_position())
        if options.insert:
            self.check_can_insert(self.at)

    def at_position(self, at: Fraction) -> "NextShotJob":
        """Returns a job that moves nothing, at another position of the same edit."""
        other = self.with_options(self._engine, insert=False)
        other._move_to(at)
        return other

    def check_can_insert(self, at: Fraction) -> None:
        """Refuses a position at which the edit's tracks cannot be moved apart."""
        timeline = self.document.timeline
        ripple.check_can_insert(timeline, at + stack_start(timeline), self._slots_of)

    def with_options(self, engine: Engine, **options: Any) -> "NextShotJob":
        """Returns a job that asks again at the same position, without reading the edit again."""
        other = copy(self)
        other._engine, other.options = engine, replace(self.options, **options)
        return other

    def reopen(self, document: Document, engine: Engine, **options: Any) -> "NextShotJob":
        """Returns the same job on a copy of the edit, or on a newer state of it.

        It refuses an edit that has changed before the position, where the shots may no longer fit.
        """
        job = NextShotJob(document, replace(self.options, model=self._model, **options), engine)
        if (job.at, job.context) != (self.at, self.context):
            raise NextcutError(
                "The timeline has changed before this place.", code=Code.TIMELINE_CHANGED
            )
        return job

    def default_bin(self) -> Bin:
        """Returns a Kdenlive project's bin, or else the edit's own files."""
        if self._project:
            return self._project.bin()
        files = (path for path in self.edit.files if path.suffix.lower() in VISUAL_SUFFIXES)
        return Bin(tuple(sorted(path for path in files if path not in self.edit.unreadable)))

    def suggest(self, bin: Bin | None = None) -> NextResult:
        """Ranks the unused parts of a bin's files. The result is empty if none is left."""
        edit = self.edit
        if not self.context and self._last_shot:
            raise UnreadableFileError.from_skipped(edit.unreadable[edit.path_of(self._last_shot)])
        bin = bin or self.default_bin()
        result = self._engine.suggest_next(self._build_request(bin))
        skipped = {entry.path: entry for entry in (*edit.skipped, *bin.skipped, *result.skipped)}
        # Report the frames that a timeline will hold, which at mixed rates may be fewer.
        cuts = self.fit_to_frames([(shot.media, shot.span) for shot in result.suggestions])
        suggestions = tuple(
            replace(suggestion, span=cut.media_span)
            for suggestion, cut in zip(result.suggestions, cuts, strict=True)
        )
        if cuts and (fill := self._timed_fill()):
            ends = [span.end for span in end_to_end(cuts)]
            suggestions = suggestions[: fill.count_to_keep(ends)]
            result = replace(result, notes=result.notes + fill.notes(ends[len(suggestions) - 1]))
        notes = result.notes + tuple(
            f"{photo}: the edit holds a video of this name too, and Resolve 21 crashes on "
            "importing such a pair. Take one of them out."
            for photo in live_photo_pairs(edit.files)
        )
        return replace(
            result, suggestions=suggestions, skipped=tuple(skipped.values()), notes=notes
        )

    def plan(self, result: NextResult) -> Plan:
        """Places the best suggestion with the others as its runners-up, or all those of a fill."""
        check_found(result)
        cuts = self.fit_to_frames([(shot.media, shot.span) for shot in result.suggestions])
        count = len(cuts) if self.options.fill else 1
        spans = end_to_end(cuts[:count]) + [Span(ZERO, cut.duration) for cut in cuts[count:]]
        self.find_speech_under(max(span.end for span in spans))
        choices = [
            Choice(cut, "; ".join(all_reasons(suggestion)), self.keeps_audio(span))
            for suggestion, cut, span in zip(result.suggestions, cuts, spans, strict=True)
        ]
        return self.plan_choices(choices[:count], choices[count:])

    def plan_choices(self, placed: Sequence[Choice], runners_up: Sequence[Choice] = ()) -> Plan:
        """Chooses the tracks for shots that play one after another from the position."""
        duration = sum((choice.source_range.duration for choice in placed), ZERO)
        covered = self.shots_under(Span(ZERO, duration))
        track = max((shot.track_index for shot in covered), default=None)
        frame = self.edit.size if covered else None
        point = InsertionPoint(self.at, self.preferred_tracks(), track, frame)
        return Plan(placed, runners_up, point)

    def preferred_tracks(self) -> tuple[int, ...]:
        """Returns the indices of the tracks with the shot before the position, and its audio."""
        if (last := self._last_shot) is None:
            return ()
        edit = self.edit
        audio = edit.audio_clips_within(last.position)
        linked_audio = [clip for clip in audio if edit.path_of(clip) == edit.path_of(last)]
        return tuple(dict.fromkeys(clip.track_index for clip in (last, *linked_audio)))

    def apply(self, plan: Plan, options_as_marker: bool = False) -> schema.Timeline:
        """Carries a plan out in the document's timeline, and returns that."""
        self.make_room(plan)
        plan.add_to(self.document.timeline, options_as_marker)
        return self.document.timeline

    def make_room(self, plan: Plan) -> None:
        """Moves what follows the position in the document's timeline, if the plan is inserted."""
        if self.options.insert:
            timeline = self.document.timeline
            at = self.at + stack_start(timeline)
            ripple.insert_gap(timeline, at, plan.duration, plan.shots[0].source_range.grid)

    def fit_to_frames(self, ranges: Sequence[tuple[MediaInfo, Span]]) -> list[SourceRange]:
        """Puts ranges of files on the timeline's frames."""
        grid = self.grid_for(media for media, _ in ranges)
        return [SourceRange.from_span(media, span, grid) for media, span in ranges]

    def grid_for(self, files: Iterable[MediaInfo]) -> FrameGrid:
        """Returns the timeline's frames. One without a rate takes that of the first new file."""
        rates = (media.rate for media in files if media.rate)
        grid = self._grid or FrameGrid.from_rate(next(rates, DEFAULT_RATE))
        return replace(grid, origin=self.options.frame_origin)

    def shots_under(self, added: Span) -> list[Placement]:
        """Returns the edit's shots that a new one covers. `added` counts from the position."""
        return [] if self.options.insert else self.edit.shots_within(added.shifted(self.at))

    def find_speech_under(self, duration: Fraction) -> None:
        """Asks the engine where the edit has speech, for so many seconds from the position."""
        if not self.options.insert:
            self._speech.detect_until(self.at + duration, self._engine.find_speech)

    def keeps_audio(self, added: Span) -> bool:
        """Whether a new shot is heard: not as a cutaway, and not over speech that was found."""
        return not self.shots_under(added) and not self._speech.has_speech(added.shifted(self.at))

    def _move_to(self, at: Fraction) -> None:
        # Seconds from the timeline's start.
        self.at, edit = at, self.edit
        self._last_shot = next(edit.shots_back_from(at), None)
        readable = filter(edit.info_of, edit.shots_back_from(at))
        self.context = edit.readable_ranges(islice(readable, _HISTORY_SHOTS))[::-1]
        self._speech = SpeechMap(edit, at)

    @property
    def _pace(self) -> Fraction:
        return self.options.seconds or self.edit.typical_shot_duration(self.at)

    def _find_position(self) -> Fraction:
        typed, playhead = self.options.at, self.options.playhead or ZERO
        end = self.edit.end_of_last_shot
        if not playhead if typed is None else typed.strip().lower() == "end":
            return end
        timeline, rate = self.document.timeline, self._grid.rate if self._grid else DEFAULT_RATE
        duration = trimmed_duration(timeline.tracks)
        if typed is not None:
            return parse_position(typed, rate, to_seconds(timeline.global_start_time), duration)
        # A playhead that is parked at either end asks for what comes next. Kdenlive parks on
        # the second frame.
        if not 1 < playhead * rate < duration * rate - 1:
            return end
        return end if end - 1 / rate <= playhead < end + MIN_GAP_SECONDS else playhead

    def _next_position(self) -> tuple[Fraction, list[Placement]]:
        """Returns where a shot after the drafted ones goes, and the edit's shot that follows."""
        options = self.options
        at = self.at + sum((cut.duration for cut in options.drafted if not options.insert), ZERO)
        return at, list(islice(self.edit.shots_from(at), 1))

    def _timed_fill(self) -> TimedFill | None:
        if not isinstance(wish := self.options.fill, Fraction):
            return None
        at, after = self._next_position()
        gap = after[0].position.start - at if after and not self.options.insert else None
        if gap is not None and gap < MIN_GAP_SECONDS:
            return TimedFill(wish, None, min(self._pace, _MAX_CUTAWAY_SECONDS))
        return TimedFill(wish, gap, self._pace)

    def _build_request(self, bin: Bin) -> NextRequest:
        edit, options = self.edit, self.options
        drafted = tuple(MediaRange(cut.media.path, cut.media_span) for cut in options.drafted)
        used = unavailable_ranges(edit, bin, drafted)
        (at, after), timed = self._next_position(), self._timed_fill()
        count = timed.count if timed else int(options.fill or 1)
        top = timed.count_to_ask_for(MAX_SUGGESTIONS) if timed else int(options.fill or options.top)
        shot_seconds = timed.seconds / count if timed else self._pace
        longest, is_cutaway = options.seconds, options.covers is not None
        if options.seconds:
            is_cutaway |= bool(self.shots_under(Span(ZERO, options.seconds).shifted(at - self.at)))
        elif options.covers:
            shot_seconds = min(shot_seconds, _MAX_CUTAWAY_SECONDS)
        elif after and not options.insert:
            gap = (after[0].position.start - at) / count
            is_cutaway = gap < MIN_GAP_SECONDS
            longest = None if is_cutaway else gap
            shot_seconds = min(shot_seconds, longest or _MAX_CUTAWAY_SECONDS)
        covered = ZERO if options.insert else min(shot_seconds * count, _MAX_AUDIO_UNDER_SECONDS)
        under = edit.readable_ranges(edit.audio_clips_within(Span(at, at + covered)))
        following = next(iter(edit.readable_ranges(after)), None)
        return NextRequest(
            context=tuple(self.context),
            used=tuple(used),
            bin=tuple(drop_live_photo_duplicates(bin.files, edit.files)),
            top=top,
            shot_seconds=shot_seconds,
            longest_seconds=longest,
            as_sequence=bool(options.fill),
            following=options.leads_into or options.covers or following,
            audio_under=(options.covers,) if options.covers else tuple(under),
            muted=is_cutaway,
            about=options.about,
            model=self._model,
            drafted=drafted,
            rejected=bin.rejected,
            coarse_only=options.coarse_only,
            speech_model=options.speech_model,
        )


def end_to_end(cuts: Sequence[SourceRange]) -> list[Span]:
    """Returns where each of these plays in a row of them, in seconds from the first's start."""
    ends = accumulate(cut.duration for cut in cuts)
    return [Span(end - cut.duration, end) for cut, end in zip(cuts, ends, strict=True)]


def all_reasons(suggestion: Suggestion) -> tuple[str, ...]:
    """Returns a suggestion's reasons, and then how it compares with the others of its list."""
    return suggestion.reasons + suggestion.comparisons


def check_found(result: NextResult) -> None:
    """Raises NothingFoundError if the result holds no suggestion."""
    if not result.suggestions:
        raise NothingFoundError(
            "The bin has no usable shot that is not in the edit already. Add more footage to it."
        )


def unavailable_ranges(
    edit: Edit, bin: Bin, drafted: Sequence[MediaRange] = ()
) -> list[MediaRange]:
    """Returns what is in the edit, was passed over, or lies outside the bin's subclips."""
    used = [*edit.used_ranges, *bin.declined]
    return [*used, *bin.outside_subclips([*used, *drafted, *bin.rejected])]
