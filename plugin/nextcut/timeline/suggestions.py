"""Adds suggestions to the user's timeline, and takes our earlier runners-up out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from opentimelineio import schema

from nextcut.timeline.clips import Cut, first_free, marker, new_track
from nextcut.timeline.times import ZERO
from nextcut.timeline.tracks import (
    add_track,
    extend_to,
    has_room,
    place,
    stack_start,
    unused_link_group,
)
from nextcut_proto.time import Span, clock_text
from nextcut_proto.values import AudioTrack, MediaInfo

# Names survive a trip through an editor; our own metadata may not.
SUGGESTION, OPTION = "nextcut suggestion", "nextcut option"
_VIDEO, _AUDIO = schema.TrackKind.Video, schema.TrackKind.Audio


@dataclass(frozen=True)
class Choice:
    cut: Cut
    note: str
    with_sound: bool


@dataclass(frozen=True)
class Spot:
    """Where suggestions go."""

    # Seconds from the timeline's start.
    at: Fraction
    # The indices of the tracks with the last shot and its sound, which are tried first.
    usual_tracks: tuple[int, ...]
    # The index of the highest track with a picture that a cutaway must cover.
    covered_track: int | None


@dataclass(frozen=True)
class Plan:
    # These play one after another.
    placed: Sequence[Choice]
    runners_up: Sequence[Choice]
    spot: Spot

    @property
    def duration(self) -> Fraction:
        return sum((choice.cut.duration for choice in self.placed), ZERO)

    @property
    def files(self) -> list[MediaInfo]:
        return [choice.cut.media for choice in (*self.placed, *self.runners_up)]

    def add_to(self, timeline: schema.Timeline, options_as_marker: bool) -> None:
        add_sequence(timeline, self.placed, self.spot)
        if options_as_marker:
            _add_as_marker(timeline, self)
        else:
            _add_runners_up(timeline, self.runners_up, self.spot)

    def alone(self, name: str, start: Fraction, options_as_marker: bool) -> schema.Timeline:
        """Only what is new, at the same place in an empty timeline."""
        timeline = schema.Timeline(name, global_start_time=self.placed[0].cut.grid.time(start))
        spot = replace(self.spot, usual_tracks=(), covered_track=None)
        replace(self, spot=spot).add_to(timeline, options_as_marker)
        return timeline

    def options_text(self) -> str:
        return "\n".join(
            f"{OPTION} {rank}: {cut.media.path.name} from "
            f"{clock_text(cut.media_span.start, 2)} to {clock_text(cut.media_span.end, 2)}"
            for rank, cut in enumerate((choice.cut for choice in self.runners_up), 2)
        )


@dataclass(frozen=True)
class Added:
    """A clip that was put on a track, for an editor's own timeline to follow."""

    track: schema.Track
    at: Fraction
    choice: Choice
    sound: AudioTrack | None


def remove_runners_up(timeline: schema.Timeline) -> None:
    """A track that the user has enabled or added to is theirs, and stays."""
    stack = timeline.tracks
    for index in reversed(range(len(stack))):
        if isinstance(stack[index], schema.Track) and _holds_only_an_option(stack[index]):
            del stack[index]
    for index in reversed(range(len(stack.markers))):
        if stack.markers[index].comment.startswith(OPTION):
            del stack.markers[index]


def _holds_only_an_option(track: schema.Track) -> bool:
    items = [item for item in track if not isinstance(item, schema.Gap)]
    if not items:
        return bool(track.name.startswith(OPTION))
    return (
        len(items) == 1
        and isinstance(items[0], schema.Clip)
        and not (track.enabled and items[0].enabled)
        and [marker.name[: len(OPTION)] for marker in items[0].markers] == [OPTION]
    )


def add_sequence(timeline: schema.Timeline, choices: Sequence[Choice], spot: Spot) -> list[Added]:
    """Lays the choices end to end on tracks with room, adding a track where none has any."""
    stack, grid = timeline.tracks, choices[0].cut.grid
    start = spot.at + stack_start(timeline)
    span = Span(start, start + sum(choice.cut.duration for choice in choices))
    usual = [stack[index] for index in spot.usual_tracks]
    lowest = 0 if spot.covered_track is None else spot.covered_track + 1
    above = list(stack)[lowest:]
    tried = above if spot.covered_track is not None else usual + above
    pictures = next((track for track in tried if has_room(track, _VIDEO, span)), None)
    if pictures is None:
        pictures = new_track(f"Video {len(timeline.video_tracks()) + 1}")
        # Right over the picture, so that titles further up still show.
        add_track(stack, pictures, spot.covered_track)
    others = [track for track in stack if not any(track is other for other in usual)]
    sounds = [track for track in usual + others if has_room(track, _AUDIO, span)]
    added = []
    for choice in choices:
        cut, group = choice.cut, unused_link_group(timeline)
        heard = cut.media.audio_tracks if choice.with_sound else ()
        clip = cut.picture_clip(group if heard else None)
        clip.markers.append(cut.marker(SUGGESTION, choice.note))
        place(pictures, start, clip, grid)
        added.append(Added(pictures, start, choice, None))
        for number, sound in enumerate(heard):
            if number == len(sounds):
                sounds.append(new_track(f"Audio {len(timeline.audio_tracks()) + 1}", sound))
                add_track(stack, sounds[-1])
            place(sounds[number], start, cut.sound_clip(sound, group), grid)
            added.append(Added(sounds[number], start, choice, sound))
        start += cut.duration
    extend_to(stack, span.end, grid)
    return added


def _add_runners_up(timeline: schema.Timeline, choices: Sequence[Choice], spot: Spot) -> None:
    start = spot.at + stack_start(timeline)
    for rank, choice in enumerate(choices, 2):
        cut, group, name = choice.cut, unused_link_group(timeline), f"{OPTION} {rank}"
        heard = cut.media.audio_tracks if choice.with_sound else ()
        pairs = [(new_track(name), cut.picture_clip(group if heard else None))]
        pairs += [(new_track(f"{name} sound", s), cut.sound_clip(s, group)) for s in heard]
        for track, clip in pairs:
            track.enabled = False
            clip.markers.append(cut.marker(name, choice.note, "BLUE"))
            place(track, start, clip, cut.grid)
            add_track(timeline.tracks, track)


def _add_as_marker(timeline: schema.Timeline, plan: Plan) -> None:
    """For formats that would play a disabled clip."""
    if plan.runners_up:
        grid, at = plan.placed[0].cut.grid, plan.spot.at + stack_start(timeline)
        at = first_free(at, timeline.tracks.markers, grid)
        timeline.tracks.markers.append(marker(grid, at, OPTION, plan.options_text(), "BLUE"))
