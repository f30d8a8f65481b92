"""Adds suggested shots to the user's timeline, and removes the runners-up of earlier runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, islice

from opentimelineio import schema

from nextcut.timeline.clips import SourceRange, first_unmarked_time, new_marker, new_track
from nextcut.timeline.filling import MIDDLE, Point, filling_motion
from nextcut.timeline.levels import Level
from nextcut.timeline.metadata import set_frame_size
from nextcut.timeline.motion import Motion
from nextcut.timeline.otio_effects import set_resolve_level
from nextcut.timeline.times import ZERO
from nextcut.timeline.tracks import Survey, add_track, extend_to, has_room, place_clips, stack_start
from nextcut_proto.time import Span, format_clock
from nextcut_proto.values import AudioTrack, MediaInfo

# What we add is recognised by these names, since an editor may drop our own metadata.
SUGGESTION_NAME, OPTION_PREFIX = "nextcut suggestion", "nextcut option"
_VIDEO, _AUDIO = schema.TrackKind.Video, schema.TrackKind.Audio


@dataclass(frozen=True)
class Choice:
    """A suggested shot, with the note for its marker and whether its audio is added too."""

    source_range: SourceRange
    note: str
    with_audio: bool
    # None for the file's own level.
    level: Level | None = None
    # What to keep in view, if it must be cropped to fill the frame.
    centre: Point = MIDDLE

    @property
    def audio_tracks(self) -> tuple[AudioTrack, ...]:
        """The file's audio tracks that are added."""
        return self.source_range.media.audio_tracks if self.with_audio else ()


@dataclass(frozen=True)
class InsertionPoint:
    """The place in a timeline where suggestions go."""

    # Seconds from the timeline's start.
    position: Fraction
    # The indices of the tracks that hold the previous shot and its audio. They are tried first.
    preferred_tracks: tuple[int, ...]
    # The index of the highest track with video that a cutaway must cover, or None if none has any.
    covered_track: int | None
    # The width and height of the frame that a cutaway must fill. None leaves each shot fitted.
    frame: tuple[int, int] | None = None

    def motion_of(self, choice: Choice) -> Motion | None:
        """Returns how a shot is scaled and moved here, or None if it is left as it is."""
        return self.frame and filling_motion(choice.source_range.media, self.frame, choice.centre)


@dataclass(frozen=True)
class Plan:
    """The shots to add to a timeline, the runners-up to offer with them, and where they go."""

    # These play one after another.
    shots: Sequence[Choice]
    runners_up: Sequence[Choice]
    insertion_point: InsertionPoint

    @property
    def duration(self) -> Fraction:
        """The total length of the shots in seconds, without the runners-up."""
        return sum((choice.source_range.duration for choice in self.shots), ZERO)

    @property
    def files(self) -> list[MediaInfo]:
        """The media file of each shot, then of each runner-up."""
        return [choice.source_range.media for choice in (*self.shots, *self.runners_up)]

    def add_to(
        self, timeline: schema.Timeline, options_as_marker: bool, survey: Survey | None = None
    ) -> None:
        """Adds the shots and the runners-up to a timeline, in place.

        The runners-up go on disabled tracks, or are only listed in a marker if `options_as_marker`
        is set.
        """
        survey = survey or Survey(timeline)
        add_sequence(timeline, self.shots, self.insertion_point, survey)
        if options_as_marker:
            _add_as_marker(timeline, self)
        else:
            _add_runners_up(timeline, self.runners_up, self.insertion_point, survey)

    def in_frame(self, frame: tuple[int, int] | None) -> "Plan":
        """Returns the plan with another frame for its shots to fill, or with none."""
        return replace(self, insertion_point=replace(self.insertion_point, frame=frame))

    def options_text(self) -> str:
        """Lists the runners-up for a marker's note, one per line with its file and range."""
        return "\n".join(
            f"{OPTION_PREFIX} {rank}: {source.media.path.name} from "
            f"{format_clock(source.media_span.start, 2)} to "
            f"{format_clock(source.media_span.end, 2)}"
            for rank, source in enumerate((choice.source_range for choice in self.runners_up), 2)
        )


@dataclass(frozen=True)
class AddedClip:
    """A clip that `add_sequence` put on a track, for repeating that in a running editor."""

    track: schema.Track
    start: Fraction
    choice: Choice
    # The file's audio track that the clip plays, or None for a video clip.
    audio_track: AudioTrack | None


def add_plans(timeline: schema.Timeline, plans: Iterable[Plan], options_as_marker: bool) -> None:
    """Calls `Plan.add_to` for each plan, and reads the timeline only once for all."""
    survey = Survey(timeline)
    for plan in plans:
        plan.add_to(timeline, options_as_marker, survey)


def timeline_of(
    plans: Sequence[Plan], name: str, start: Fraction, options_as_marker: bool
) -> schema.Timeline:
    """Builds a new timeline that holds only these plans, each at its position.

    `start` is the timeline's start timecode, in seconds.
    """
    grid = plans[0].shots[0].source_range.grid
    timeline = schema.Timeline(name, global_start_time=grid.time(start))
    points = (replace(p.insertion_point, preferred_tracks=(), covered_track=None) for p in plans)
    alone = (replace(p, insertion_point=point) for p, point in zip(plans, points, strict=True))
    add_plans(timeline, alone, options_as_marker)
    return timeline


def remove_runners_up(timeline: schema.Timeline) -> None:
    """Removes the tracks and markers that hold the runners-up of an earlier run.

    A track that the user has enabled or added to counts as theirs, and stays.
    """
    stack = timeline.tracks
    for index in reversed(range(len(stack))):
        if isinstance(stack[index], schema.Track) and _holds_only_an_option(stack[index]):
            del stack[index]
    for index in reversed(range(len(stack.markers))):
        if stack.markers[index].comment.startswith(OPTION_PREFIX):
            del stack.markers[index]


def _holds_only_an_option(track: schema.Track) -> bool:
    items = list(islice((item for item in track if not isinstance(item, schema.Gap)), 2))
    if not items:
        return bool(track.name.startswith(OPTION_PREFIX))
    return (
        len(items) == 1
        and isinstance(items[0], schema.Clip)
        and not (track.enabled and items[0].enabled)
        and [marker.name[: len(OPTION_PREFIX)] for marker in items[0].markers] == [OPTION_PREFIX]
    )


def add_sequence(
    timeline: schema.Timeline,
    choices: Sequence[Choice],
    point: InsertionPoint,
    survey: Survey | None = None,
) -> list[AddedClip]:
    """Adds the choices end to end on tracks that have room, creating tracks where none has."""
    survey = survey or Survey(timeline)
    stack, grid = timeline.tracks, choices[0].source_range.grid
    start = point.position + stack_start(timeline)
    span = Span(start, start + sum(choice.source_range.duration for choice in choices))
    preferred = [stack[index] for index in point.preferred_tracks]
    lowest = 0 if point.covered_track is None else point.covered_track + 1
    above = list(stack)[lowest:]
    candidates = above if point.covered_track is not None else preferred + above
    video_track = next(
        (track for track in candidates if has_room(track, _VIDEO, span, survey.slots_of)), None
    )
    if video_track is None:
        video_track = new_track(f"Video {len(timeline.video_tracks()) + 1}")
        # A cutaway goes directly above the video that it covers, so that higher titles still show.
        add_track(stack, video_track, point.covered_track)
    others = [track for track in stack if not any(track is other for other in preferred)]
    # Finding room for audio, or a link group, goes through the whole timeline.
    is_heard = any(choice.audio_tracks for choice in choices)
    audio_tracks = [
        t for t in preferred + others if is_heard and has_room(t, _AUDIO, span, survey.slots_of)
    ]
    added, clips = [], defaultdict[schema.Track, list[tuple[Fraction, schema.Clip]]](list)
    for choice, group in zip(choices, survey.link_groups if is_heard else count(), strict=False):
        source, streams = choice.source_range, choice.audio_tracks
        clip = _video_clip(timeline, choice, point, group if streams else None)
        clip.markers.append(source.new_marker(SUGGESTION_NAME, choice.note))
        clips[video_track].append((start, clip))
        added.append(AddedClip(video_track, start, choice, None))
        for number, stream in enumerate(streams):
            if number == len(audio_tracks):
                audio_tracks.append(new_track(f"Audio {len(timeline.audio_tracks()) + 1}", stream))
                add_track(stack, audio_tracks[-1])
            sound = source.audio_clip(stream, group)
            set_resolve_level(sound, choice.level or Level())
            clips[audio_tracks[number]].append((start, sound))
            added.append(AddedClip(audio_tracks[number], start, choice, stream))
        start += source.duration
    for track, own in clips.items():
        place_clips(track, own, grid, survey.slots_of)
    extend_to(stack, span.end, grid)
    return added


def _video_clip(
    timeline: schema.Timeline, choice: Choice, point: InsertionPoint, group: int | None
) -> schema.Clip:
    """Builds a shot's clip. If that gets a transform, the timeline states the frame it is for."""
    clip = choice.source_range.video_clip(group)
    if point.frame and (motion := point.motion_of(choice)):
        set_frame_size(timeline, point.frame)
        motion.apply_to(clip)
    return clip


def _add_runners_up(
    timeline: schema.Timeline, choices: Sequence[Choice], point: InsertionPoint, survey: Survey
) -> None:
    """Adds each runner-up on disabled tracks of its own."""
    is_heard = any(choice.audio_tracks for choice in choices)
    start = point.position + stack_start(timeline)
    for rank, choice in enumerate(choices, 2):
        source, name = choice.source_range, f"{OPTION_PREFIX} {rank}"
        streams, group = choice.audio_tracks, next(survey.link_groups) if is_heard else 0
        video = _video_clip(timeline, choice, point, group if streams else None)
        pairs = [(new_track(name), video)]
        pairs += [(new_track(f"{name} sound", s), source.audio_clip(s, group)) for s in streams]
        for track, clip in pairs:
            track.enabled = False
            clip.markers.append(source.new_marker(name, choice.note, "BLUE"))
            place_clips(track, [(start, clip)], source.grid)
            add_track(timeline.tracks, track)


def _add_as_marker(timeline: schema.Timeline, plan: Plan) -> None:
    """Lists the runners-up in a marker, for formats that would play a disabled clip."""
    if plan.runners_up:
        grid, at = (
            plan.shots[0].source_range.grid,
            plan.insertion_point.position + stack_start(timeline),
        )
        at = first_unmarked_time(at, timeline.tracks.markers, grid)
        timeline.tracks.markers.append(
            new_marker(grid, at, OPTION_PREFIX, plan.options_text(), "BLUE")
        )
