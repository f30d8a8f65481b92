"""Adds shots to a duplicate of a timeline in Resolve, since that keeps the grades and titles."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from opentimelineio import schema

from nextcut.formats.document import Document
from nextcut.formats.otio.serialization import read_timeline
from nextcut.resolve.bridge import ResolveProxy
from nextcut.resolve.media_pool import MediaPool
from nextcut.resolve.session import RefusedError, ResolveSession
from nextcut.resolve.timeline import AUDIO, VIDEO, LiveTimeline
from nextcut.timeline.names import copy_name, is_our_copy
from nextcut.timeline.suggestions import (
    OPTION_PREFIX,
    SUGGESTION_NAME,
    Choice,
    InsertionPoint,
    Plan,
    add_sequence,
)
from nextcut_proto.errors import NextcutError

_CHOICES_MARKER = "nextcut choices"
_SCALE_FILL = 3


def export_document(session: ResolveSession, source: LiveTimeline) -> Document:
    """Has Resolve export a timeline as it is now, and reads that."""
    path = session.export(source.proxy)
    return Document(path, read_timeline(path), is_drop_frame=source.is_drop_frame)


def track_numbers(exported: schema.Timeline) -> dict[schema.Track, int]:
    """Maps each exported track to its number in Resolve.

    Call it before earlier runners-up are removed from the export, which shifts the tracks.
    """
    kinds = (exported.video_tracks(), exported.audio_tracks())
    return {track: number for tracks in kinds for number, track in enumerate(tracks, 1)}


def add_to_copy(
    session: ResolveSession,
    source: LiveTimeline,
    exported: schema.Timeline,
    numbers: Mapping[schema.Track, int],
    plans: Sequence[Plan],
) -> LiveTimeline:
    """Carries plans out in order in a duplicate of `source`, and returns the duplicate."""
    with _writing_to_copy(session, source) as writer:
        writer.numbers = dict(numbers)
        writer.remove_runners_up()
        for plan in plans:
            writer.add(exported, plan)
    return writer.timeline


def add_cutaways_to_copy(
    session: ResolveSession, source: LiveTimeline, exported: schema.Timeline, plans: Sequence[Plan]
) -> LiveTimeline:
    """Adds each plan's shot to a new track in a duplicate of `source`, and returns that."""
    with _writing_to_copy(session, source) as writer:
        writer.add_cutaways(plans, _track_above(exported, track_numbers(exported), plans[0]))
    return writer.timeline


def _track_above(
    exported: schema.Timeline, numbers: Mapping[schema.Track, int], plan: Plan
) -> int | None:
    """Returns the number of the track above the video that a plan covers, if it covers any."""
    covered = plan.insertion_point.covered_track
    return None if covered is None else numbers[exported.tracks[covered]] + 1


@contextmanager
def _writing_to_copy(session: ResolveSession, source: LiveTimeline) -> Iterator["_PlanWriter"]:
    """Duplicates a timeline, opens the duplicate, and yields a writer for it.

    A timeline that is already nextcut's copy is used as it is. If Resolve refuses a step, the new
    clips or the new duplicate are deleted again.
    """
    is_ours = is_our_copy(source.proxy.GetName())
    copy = source if is_ours else _duplicate(session, source)
    writer = _PlanWriter(session, copy)
    try:
        session.make_current(copy.proxy)
        yield writer
    except NextcutError:
        if is_ours:
            copy.delete(writer.added)
        else:
            session.project.SetCurrentTimeline(source.proxy)
            session.delete_timeline(copy.proxy)
        raise


def _duplicate(session: ResolveSession, source: LiveTimeline) -> LiveTimeline:
    name = copy_name(source.proxy.GetName(), session.timeline_names())
    proxy = source.proxy.DuplicateTimeline(name)
    if not proxy or proxy.GetName() != name:
        raise RefusedError.to("duplicate the timeline")
    return LiveTimeline(session, proxy)


class _PlanWriter:
    """Places a plan's clips, tracks and markers in a timeline.

    `added` lists the items that it has placed so far.
    """

    def __init__(self, session: ResolveSession, timeline: LiveTimeline) -> None:
        self._session, self.timeline = session, timeline
        # The frame at which the next clip goes.
        self._at = 0
        self._pool, self.added = MediaPool(session), list[ResolveProxy]()
        # The number in Resolve of each track of the export. It follows the tracks that are added.
        self.numbers: dict[schema.Track, int] = {}

    def add(self, exported: schema.Timeline, plan: Plan) -> None:
        """Places the plan's shots, and its runners-up as disabled clips on tracks above them."""
        timeline, numbers = self.timeline, self.numbers
        lowest = _track_above(exported, numbers, plan)
        start = self._at = round(plan.insertion_point.position * timeline.rate)
        additions = add_sequence(exported, plan.shots, plan.insertion_point)
        # The API cannot choose among a file's audio tracks, so only one audio item is placed.
        planned = {
            AUDIO if a.audio_track else VIDEO: numbers.get(a.track) for a in reversed(additions)
        }
        for choice in plan.shots:
            video, planned[VIDEO] = self._place(choice, VIDEO, planned[VIDEO], lowest)
            self._fill_frame(video, choice, plan.insertion_point)
            items = [video]
            if choice.with_audio and choice.source_range.media.audio_tracks:
                audio, planned[AUDIO] = self._place(choice, AUDIO, planned[AUDIO])
                items.append(audio)
            self._label(items, SUGGESTION_NAME, choice.note, "Green")
            # Resolve rounds lengths in its own way, so read back where the clip ends.
            self._at = timeline.frames_of(video).stop
        for added in reversed(additions):
            if number := planned[AUDIO if added.audio_track else VIDEO]:
                numbers[added.track] = number
        end, self._at, above = self._at, start, planned[VIDEO] or 0
        for rank, choice in enumerate(plan.runners_up, 2):
            try:
                name = f"{OPTION_PREFIX} {rank}"
                above = self._add_runner_up(choice, plan.insertion_point, name, above)
            except RefusedError as error:
                self._session.notes.append(f"Choice {rank} is only listed in a marker. {error}")
        note = "\n".join(filter(None, (plan.shots[0].note, plan.options_text())))
        self._session.add_marker(timeline.proxy, start, "Blue", _CHOICES_MARKER, note)
        timeline.move_playhead(end)

    def add_cutaways(self, plans: Sequence[Plan], lowest: int | None) -> None:
        """Places the video of each plan's one shot on a new track, numbered `lowest` if given."""
        track = None
        for plan in plans:
            self._at = round(plan.insertion_point.position * self.timeline.rate)
            video, track = self._place(plan.shots[0], VIDEO, track, lowest)
            self._fill_frame(video, plan.shots[0], plan.insertion_point)
            self._label([video], SUGGESTION_NAME, plan.shots[0].note, "Green")

    def _fill_frame(self, video: ResolveProxy, choice: Choice, point: InsertionPoint) -> None:
        """Has Resolve scale a cutaway to fill the frame, whose true size an export does not say."""
        if point.frame:
            is_done = video.SetProperty("Scaling", _SCALE_FILL)
            is_fine = is_done or not point.motion_of(choice)
            self._session.warn_unless(is_fine, "scale a cutaway to fill the frame")

    def _add_runner_up(self, choice: Choice, point: InsertionPoint, name: str, above: int) -> int:
        """Places a disabled clip on a track higher than `above`, and returns that track's
        number.
        """
        timeline, first = self.timeline, len(self.added)
        audio_tracks = choice.source_range.media.audio_tracks
        try:
            track = self._prepare_option_track(VIDEO, name, above)
            self._fill_frame(self._place(choice, VIDEO, track)[0], choice, point)
            # A second audio track would land on a track that is not checked, and stay enabled.
            if choice.with_audio and len(audio_tracks) == 1:
                self._place(
                    choice,
                    AUDIO,
                    self._prepare_option_track(AUDIO, name, 0, audio_tracks[0].channels),
                )
            for item in self.added[first:]:
                item.SetClipEnabled(False)
                if item.GetClipEnabled() is not False:
                    raise RefusedError.to("disable a clip")
        except RefusedError:
            timeline.delete(self.added[first:])
            del self.added[first:]
            raise
        self._label(self.added[first:], name, choice.note, "Blue")
        return track

    def _place(
        self, choice: Choice, kind: str, track: int | None, lowest: int | None = None
    ) -> tuple[ResolveProxy, int]:
        """Places a shot's video or audio, and returns the item and its track's number.

        It adds a track if `track` is None, or if that one turns out to have no room.
        """
        timeline, source_range, media = (
            self.timeline,
            choice.source_range,
            choice.source_range.media,
        )
        clip = self._pool.find_or_import(media)
        # At mixed frame rates, the frames that the range touches could last longer than planned.
        max_frames = math.floor(source_range.duration * clip.rate(media))
        frames = clip.frames_of(media, source_range.media_span)[:max_frames]
        try:
            item = track and timeline.place_clip(clip, media, frames, kind, track, self._at)
        except RefusedError:
            item = None
        if not item or not track:
            channels = media.audio_tracks[0].channels if kind == AUDIO else 0
            track = timeline.add_track(kind, channels, lowest)
            for other, number in self.numbers.items():
                self.numbers[other] += other.kind.lower() == kind and number >= track
            item = timeline.place_clip(clip, media, frames, kind, track, self._at)
        self.added.append(item)
        return item, track

    def _label(self, items: Sequence[ResolveProxy], title: str, note: str, colour: str) -> None:
        """Links a shot's items, and marks the first of them, or all if it is a runner-up."""
        self.timeline.link(items)
        for item in items[: None if title.startswith(OPTION_PREFIX) else 1]:
            # A marker on an item is positioned in frames of the item's file.
            self._session.add_marker(
                item, round(items[0].GetLeftOffset() or 0), colour, title, note
            )

    def _prepare_option_track(self, kind: str, name: str, above: int, channels: int = 0) -> int:
        """Finds or adds an empty track for a runner-up, names it, and returns its number."""
        timeline, proxy = self.timeline, self.timeline.proxy
        option_tracks = (n for n in timeline.tracks(kind)[above:] if self._is_option_track(kind, n))
        track = next((n for n in option_tracks if not timeline.items(kind, n)), None)
        track = track or timeline.add_track(kind, channels)
        proxy.SetTrackName(kind, track, name)
        self._session.warn_unless(proxy.GetTrackName(kind, track) == name, "name a track")
        return track

    def remove_runners_up(self) -> None:
        """Deletes the runners-up of an earlier run, and their marker.

        A runner-up stays if the user has enabled it, or has put anything else on its track.
        """
        timeline, proxy = self.timeline, self.timeline.proxy
        tracks = (timeline.items(kind, n) for kind in (VIDEO, AUDIO) for n in timeline.tracks(kind))
        alone = [items[0] for items in tracks if len(items) == 1]
        timeline.delete([i for i in alone if i.GetClipEnabled() is False and _is_runner_up(i)])
        for frame, marker in (proxy.GetMarkers() or {}).items():
            if marker.get("name") == _CHOICES_MARKER:
                proxy.DeleteMarkerAtFrame(int(frame))

    def _is_option_track(self, kind: str, track: int) -> bool:
        return str(self.timeline.proxy.GetTrackName(kind, track)).startswith(OPTION_PREFIX)


def _is_runner_up(item: ResolveProxy) -> bool:
    names = [str(marker.get("name")) for marker in (item.GetMarkers() or {}).values()]
    return len(names) == 1 and names[0].startswith(OPTION_PREFIX)
