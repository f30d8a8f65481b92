"""Adds suggestions to the user's timeline, and takes our earlier runners-up out of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from opentimelineio import schema

from nextcut.timeline.clips import Cut, marker, new_track
from nextcut.timeline.files import is_from_kdenlive
from nextcut.timeline.times import seconds
from nextcut.timeline.tracks import (
    add_track,
    extend_to,
    has_room,
    place,
    stack_start,
    unused_link_group,
)
from nextcut_proto.time import Span, clock_text

# Names survive a trip through an editor; our own metadata may not.
_OPTION = "nextcut option"
_VIDEO, _AUDIO = schema.TrackKind.Video, schema.TrackKind.Audio


@dataclass(frozen=True)
class Choice:
    cut: Cut
    note: str


@dataclass(frozen=True)
class Spot:
    """Where suggestions go."""

    # Seconds from the timeline's start.
    at: Fraction
    # The indices of the tracks with the last shot and its sound, which are tried first.
    usual_tracks: tuple[int, ...]
    # The index of the highest track with a picture that a cutaway must cover.
    covered_track: int | None
    with_sound: bool


def remove_runners_up(timeline: schema.Timeline) -> None:
    """A track that the user has enabled or added to is theirs, and stays."""
    stack = timeline.tracks
    for index in reversed(range(len(stack))):
        track = stack[index]
        if isinstance(track, schema.Track) and track.name.startswith(_OPTION) and not track.enabled:
            items = [item for item in track if not isinstance(item, schema.Gap)]
            if len(items) <= 1 and all(_is_our_option(item) for item in items):
                del stack[index]
    for index in reversed(range(len(stack.markers))):
        if stack.markers[index].comment.startswith(_OPTION):
            del stack.markers[index]


def _is_our_option(item: object) -> bool:
    return isinstance(item, schema.Clip) and [m.name[: len(_OPTION)] for m in item.markers] == [
        _OPTION
    ]


def add_sequence(timeline: schema.Timeline, choices: Sequence[Choice], spot: Spot) -> None:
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
    for choice in choices:
        cut, group = choice.cut, unused_link_group(timeline)
        heard = cut.media.audio_tracks if spot.with_sound else ()
        clip = cut.picture_clip(group if heard else None)
        clip.markers.append(cut.marker("nextcut suggestion", choice.note))
        place(pictures, start, clip, grid)
        for number, sound in enumerate(heard):
            if number == len(sounds):
                sounds.append(new_track(f"Audio {len(timeline.audio_tracks()) + 1}", sound))
                add_track(stack, sounds[-1])
            place(sounds[number], start, cut.sound_clip(sound, group), grid)
        start += cut.duration
    extend_to(stack, span.end, grid)


def add_runners_up(timeline: schema.Timeline, choices: Sequence[Choice], spot: Spot) -> None:
    start = spot.at + stack_start(timeline)
    if is_from_kdenlive(timeline):
        _add_as_marker(timeline, choices, start)
        return
    for rank, choice in enumerate(choices, 2):
        cut, group, name = choice.cut, unused_link_group(timeline), f"{_OPTION} {rank}"
        heard = cut.media.audio_tracks if spot.with_sound else ()
        pairs = [(new_track(name), cut.picture_clip(group if heard else None))]
        pairs += [(new_track(f"{name} sound", s), cut.sound_clip(s, group)) for s in heard]
        for track, clip in pairs:
            track.enabled = False
            clip.markers.append(cut.marker(name, choice.note, "BLUE"))
            place(track, start, clip, cut.grid)
            add_track(timeline.tracks, track)


def _add_as_marker(timeline: schema.Timeline, choices: Sequence[Choice], at: Fraction) -> None:
    """Kdenlive's importer enables disabled tracks, and keeps one guide a frame."""
    lines = [
        f"{_OPTION} {rank}: {cut.media.path.name} from "
        f"{clock_text(cut.media_span.start, 2)} to {clock_text(cut.media_span.end, 2)}"
        for rank, cut in enumerate((choice.cut for choice in choices), 2)
    ]
    if lines:
        grid = choices[0].cut.grid
        taken = {seconds(other.marked_range.start_time) for other in timeline.tracks.markers}
        while at in taken:
            at += 1 / grid.rate
        timeline.tracks.markers.append(marker(grid, at, f"{_OPTION}s", "\n".join(lines), "BLUE"))
