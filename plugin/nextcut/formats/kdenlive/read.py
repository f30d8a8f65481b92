"""Reads a Kdenlive sequence or an MLT playlist into OTIO.

The OTIO timeline is used to plan changes. A project is changed by editing its XML, and is never
rebuilt from this timeline.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from opentimelineio import schema
from opentimelineio.core import Item

from nextcut.files import network_shares
from nextcut.formats.document import KDENLIVE_KEY, Document
from nextcut.formats.errors import damaged_error, too_deep_error
from nextcut.formats.interface import ReadRequest
from nextcut.formats.kdenlive.document import KdenliveDocument
from nextcut.formats.kdenlive.effects import EffectReader, colour_of, read_time_map
from nextcut.formats.kdenlive.mlt import PRODUCERS, MltFile, get_property, is_playlist
from nextcut.formats.kdenlive.project import (
    BIN_ID,
    DOCUMENT_PREFIX,
    SEQUENCE_PREFIX,
    UUID,
    KdenliveProject,
    is_project,
)
from nextcut.formats.relink import Relinker
from nextcut.formats.time_map import TimeMap
from nextcut.formats.track_builder import AUDIO, VIDEO, set_source_range
from nextcut.formats.xml_text import Element, read_xml
from nextcut.timeline.clips import new_marker
from nextcut.timeline.effects import Effects
from nextcut.timeline.otio_access import RESOLVE_KEY
from nextcut.timeline.suggestions import OPTION_PREFIX
from nextcut.timeline.times import ZERO, FrameGrid, content_duration, frame_span
from nextcut_proto.errors import FileError
from nextcut_proto.limits import MAX_NESTED_TIMELINES, MAX_TIMELINE_CLIPS
from nextcut_proto.time import Span

_ALL_TIME = Span(ZERO, Fraction(10**9))


@dataclass(frozen=True)
class MltTrack:
    """A video or an audio track of a sequence.

    A Kdenlive track is a tractor of two playlists. The second lets clips overlap for a mix, which
    is a transition within a track.
    """

    service: Element
    playlists: Sequence[Element]
    kind: str
    enabled: bool
    # Its index among the sequence's tracks, which is how compositions refer to it.
    number: int


@dataclass(frozen=True)
class _Source:
    """What a service says of the clips that play it on one kind of track."""

    # The bin's clip, of which the service may be a retimed copy, and its file and length.
    original: Element
    path: Path | None
    length: Fraction
    speed: Fraction
    # The length of the service, which counts retimed frames.
    retimed_length: Fraction
    time_map: TimeMap | None
    # The service, if it has filters for its clips.
    filter_owners: Sequence[Element]
    colour: int | None
    enabled: bool
    audio_stream: int | None

    @classmethod
    def of(cls, mlt: MltFile, service: Element, kind: str) -> "_Source":
        is_producer, original = service.tag in PRODUCERS, service
        if is_producer and isinstance(mlt, KdenliveProject):
            original = mlt.clips_by_id.get(get_property(service, BIN_ID), service)
        # A nested sequence's own filters are read with its tracks.
        has_filters = is_producer and service.find("filter") is not None
        blanked = get_property(service, "set.test_audio" if kind == AUDIO else "set.test_image")
        length, retimed_length = (
            mlt.parse_frames(get_property(element, "length", "0")) / mlt.rate
            for element in (original, service)
        )
        return cls(
            original=original,
            path=mlt.file_of(original),
            length=max(ZERO, length),
            speed=_speed(mlt, service),
            retimed_length=retimed_length,
            time_map=read_time_map(mlt, service),
            filter_owners=[service] if has_filters else [],
            colour=colour_of(original),
            enabled=blanked != "1",
            audio_stream=_audio_stream(mlt, service, original) if kind == AUDIO else None,
        )

    def constant_speed(self, clip_span: Span) -> TimeMap:
        """Returns the map from the service's time to the file's, apart from any time remap."""
        if self.speed.numerator > 0:
            return TimeMap(self.speed)
        # In reverse, it counts from the end of the file.
        return TimeMap(self.speed, -self.speed * max(self.retimed_length, clip_span.end))


def read(request: ReadRequest) -> Document:
    """Reads a .kdenlive or an .mlt file."""
    return read_mlt(request.xml_root, request.path, request.relinker)


def read_mlt(root: Element, path: Path, relinker: Relinker | None) -> Document:
    """Reads a project's active sequence, or a playlist, from parsed MLT XML.

    A project's moved media is relinked in `root`, in place.
    """
    mlt = _wrap_root(root, path)
    project = mlt if isinstance(mlt, KdenliveProject) else None
    if project:
        project.relink(relinker)
    grid, top = FrameGrid.from_rate(mlt.rate), _top_service(mlt)
    name = get_property(top, "kdenlive:clipname", path.stem)
    timeline = schema.Timeline(name, [], grid.time(ZERO), {KDENLIVE_KEY: {}})
    timeline.tracks = _MltReader().stack(mlt, top, (VIDEO, AUDIO), _ALL_TIME)
    guides = mlt.json_list(top, f"{SEQUENCE_PREFIX}guides")
    for guide in guides or (
        mlt.json_list(project.main_bin, f"{DOCUMENT_PREFIX}guides") if project else []
    ):
        first, count = (mlt.parse_frames(str(guide.get(key, 0))) for key in ("pos", "duration"))
        guide_marker = new_marker(grid, ZERO, "", str(guide.get("comment", "")), "PURPLE")
        guide_marker.marked_range = grid.range(
            Span(first / mlt.rate, (first + max(1, count)) / mlt.rate)
        )
        timeline.tracks.markers.append(guide_marker)
    user_effects = [
        e
        for e in root.iter("filter", "transition", "link")
        if not get_property(e, "internal_added")
    ]
    unsupported = ["effects or compositions"] if user_effects else []
    unsupported += (
        ["subtitles"] if any(get_property(e, "av.filename") for e in top.iter("filter")) else []
    )
    return KdenliveDocument(path, timeline, unsupported, mlt.size, project=project)


def tracks_of(mlt: MltFile, service: Element) -> list[MltTrack]:
    """Returns a service's tracks in OTIO's order: video upwards, then audio downwards."""
    found: list[MltTrack] = []
    for number, track in enumerate(mlt.tracks(service) if service.tag == "tractor" else [None]):
        track_service = service if track is None else mlt.service_of(track)
        inner = (
            mlt.tracks(track_service)
            if track_service.tag == "tractor" and not get_property(track_service, UUID)
            else []
        )
        playlists = [mlt.service_of(sub_track) for sub_track in inner] or [track_service]
        if any(playlist.tag != "playlist" for playlist in playlists):
            # The black background.
            if track_service.tag in PRODUCERS and mlt.file_of(track_service) is None:
                continue
            raise damaged_error(mlt.path, "its tracks are not laid out as Kdenlive's are")
        hidden = next(
            (t.get("hide") for t in (track, *inner) if t is not None and t.get("hide")), ""
        )
        is_audio = get_property(track_service, "kdenlive:audio_track") == "1" or hidden == "video"
        for kind in [AUDIO] if is_audio else [VIDEO] if hidden or inner else [VIDEO, AUDIO]:
            enabled = hidden not in ("both", kind.lower())
            found.append(MltTrack(track_service, playlists, kind, enabled, number))
    return [t for t in found if t.kind == VIDEO] + [t for t in found[::-1] if t.kind == AUDIO]


def _wrap_root(root: Element, path: Path) -> MltFile:
    return KdenliveProject(root, path) if is_project(root) else MltFile(root, path)


def _top_service(mlt: MltFile) -> Element:
    """Returns what the file plays: the active sequence, or else the last tractor or playlist."""
    if isinstance(mlt, KdenliveProject):
        return mlt.active_sequence
    if not (found := list(mlt.root.iterchildren("tractor", "playlist"))):
        raise damaged_error(mlt.path, "it holds no timeline")
    return found[-1]


class _MltReader:
    """Converts MLT services to OTIO stacks, and limits the depth of nesting and the clip count."""

    def __init__(self) -> None:
        self._depth = self._clip_count = 0
        self._playlist_files: dict[Path, MltFile | None] = {}
        self._sources: dict[tuple[Element, str], _Source] = {}
        # The nested sequences that were read, each with its clip count.
        self._nested_cache: dict[tuple[object, ...], tuple[schema.Stack, int]] = {}

    def stack(
        self, mlt: MltFile, service: Element, kinds: Sequence[str], visible: Span
    ) -> schema.Stack:
        """Returns a service's tracks of the given kinds as a stack.

        Clips outside `visible` are left as gaps, because a sequence may be nested many times.
        """
        self._depth += 1
        if self._depth > MAX_NESTED_TIMELINES + 1:
            raise too_deep_error(mlt.path)
        sources = [source for source in tracks_of(mlt, service) if source.kind in kinds]
        tracks = [self._track(mlt, source, visible) for source in sources]
        for source, track in zip(sources, tracks, strict=True):
            _effects_of_track(mlt, source, service, track).attach_to(track)
        self._depth -= 1
        return schema.Stack(get_property(service, "kdenlive:clipname"), tracks)

    def _track(self, mlt: MltFile, source: MltTrack, visible: Span) -> schema.Track:
        grid, end, last_slot = FrameGrid.from_rate(mlt.rate), 0, range(0)
        name = get_property(source.service, "kdenlive:track_name")
        # A track with this name was imported from an .otio for Resolve. Its name is dropped, so
        # that it is not removed as a track of nextcut's earlier suggestions.
        track = schema.Track("" if name.startswith(OPTION_PREFIX) else name, kind=source.kind)
        track.enabled = source.enabled
        if get_property(source.service, "kdenlive:locked_track") == "1":
            track.metadata[RESOLVE_KEY] = {"Locked": True}
        wanted = range(math.floor(visible.start * mlt.rate), math.ceil(visible.end * mlt.rate))
        for entry, slot, shown in _visible_entries(mlt, source) if visible.duration else ():
            if not shown or shown.stop <= wanted.start or wanted.stop <= shown.start:
                continue
            if shown.start > end:
                track.append(grid.gap((shown.start - end) / mlt.rate))
            elif slot.start < shown.start and len(track):
                offsets = (shown.start - slot.start, max(0, last_slot.stop - shown.start))
                lead, tail = (grid.time(frames / mlt.rate) for frames in offsets)
                track.append(schema.Transition("Mix", "SMPTE_Dissolve", lead, tail))
            first = mlt.in_point(entry) + shown.start - slot.start
            track.append(
                self._item(mlt, entry, range(first, first + len(shown)), source.kind, grid)
            )
            end, last_slot = shown.stop, slot
        return track

    def _item(
        self, mlt: MltFile, entry: Element, frames: range, kind: str, grid: FrameGrid
    ) -> Item:
        """Returns the clip or nested stack for an entry, which plays `frames` of its service."""
        self._count_clips(mlt, 1)
        if (key := (mlt.service_of(entry), kind)) not in self._sources:
            self._sources[key] = _Source.of(mlt, *key)
        source = self._sources[key]
        clip_span = frame_span(frames.start, frames.stop, mlt.rate)
        line = source.constant_speed(clip_span)
        item = self._content(mlt, source, line.source_span(clip_span), kind, grid)
        effects = Effects(colour=source.colour)
        EffectReader(mlt, effects, frames, kind == AUDIO).add_filters(
            [*source.filter_owners, entry]
        )
        set_source_range(item, clip_span, source.time_map or line, effects, grid)
        item.enabled = source.enabled
        if source.audio_stream is not None:
            item.metadata[RESOLVE_KEY] = {"Channels": [{"Source Track ID": source.audio_stream}]}
        return item

    def _content(
        self, mlt: MltFile, source: _Source, visible: Span, kind: str, grid: FrameGrid
    ) -> Item:
        if source.original.tag not in PRODUCERS:
            return self._nested(mlt, source.original, kind, visible)
        if (path := source.path) is None:
            return schema.Clip(get_property(source.original, "kdenlive:clipname"))
        if (inner := self._playlist_file(path)) is not None:
            return self._nested(inner, _top_service(inner), kind, visible)
        available = grid.range(Span(ZERO, max(visible.end, source.length)))
        return schema.Clip(path.name, schema.ExternalReference(str(path), available))

    def _nested(self, mlt: MltFile, service: Element, kind: str, visible: Span) -> schema.Stack:
        """Returns a nested sequence as a stack.

        Results are cached, so that sequences which each use the previous one twice reach the clip
        limit quickly.
        """
        key, before = (service, kind, visible, self._depth), self._clip_count
        if key in self._nested_cache:
            stack, clips = self._nested_cache[key]
            self._count_clips(mlt, clips)
            return schema.Stack(stack.name, [track.clone() for track in stack])
        stack = self.stack(mlt, service, [kind], visible)
        self._nested_cache[key] = stack, self._clip_count - before
        return stack

    def _count_clips(self, mlt: MltFile, clips: int) -> None:
        self._clip_count += clips
        if self._clip_count > MAX_TIMELINE_CLIPS:
            raise damaged_error(mlt.path, f"it holds over {MAX_TIMELINE_CLIPS} clips")

    def _playlist_file(self, path: Path) -> MltFile | None:
        """Returns a parsed playlist clip, or None for another file or one that cannot be read."""
        if path not in self._playlist_files:
            self._playlist_files[path] = None
            if is_playlist(path) and network_shares.may_open(path):
                with suppress(FileError):
                    self._playlist_files[path] = _wrap_root(read_xml(path), path)
        return self._playlist_files[path]


def _effects_of_track(mlt: MltFile, source: MltTrack, sequence: Element, track: Item) -> Effects:
    """Returns the effects of a track's filters, its compositions and the sequence's master filters.

    A composition belongs to the track that it puts on top.
    """
    effects, count = Effects(), round(content_duration(track) * mlt.rate)
    reader = EffectReader(mlt, effects, range(count), source.kind == AUDIO)
    reader.add_filters(dict.fromkeys([*source.playlists, source.service]))
    for composition in sequence.iterfind("transition") if source.kind == VIDEO else ():
        is_user_added = (
            not get_property(composition, "internal_added")
            and get_property(composition, "mlt_service") != "mix"
        )
        if (
            is_user_added
            and get_property(composition, "b_track") == str(source.number)
            and get_property(composition, "disable") != "1"
        ):
            reader.add_composition(composition)
    if sequence is not source.service:
        EffectReader(mlt, effects, range(count), source.kind == AUDIO).add_filters([sequence])
    return effects


def _visible_entries(mlt: MltFile, track: MltTrack) -> Iterator[tuple[Element, range, range]]:
    """Yields each entry, its frames on the track, and the frames that show if each mix is a cut."""
    slots = [s for playlist in track.playlists for s in mlt.slots(playlist) if s[0].tag == "entry"]
    slots.sort(key=lambda slot: slot[1].start)
    after_cut = {
        mlt.parse_frames(mix.get("in", "0")): mlt.parse_frames(
            get_property(mix, "kdenlive:mixcut", "0")
        )
        for mix in track.service.iterfind("transition")
    }
    start = 0
    for index, (entry, slot) in enumerate(slots):
        start, end = max(start, slot.start), slot.stop
        if index + 1 < len(slots) and (following := slots[index + 1][1].start) < end:
            end = min(end, max(following, end - after_cut.get(following, 0)))
        yield entry, slot, range(start, end)
        start = max(start, end)


def _audio_stream(mlt: MltFile, service: Element, bin_clip: Element) -> int | None:
    """Returns the index of a producer's stream among the audio streams, or None if it names none.

    Older projects give only its index among all of the file's streams.
    """
    if (track := get_property(service, "astream")).isdecimal():
        return mlt.parse_int(track)
    if not (stream := get_property(service, "audio_index")).isdecimal():
        return None
    before = range(min(mlt.parse_int(stream), 1000))
    kinds = [get_property(bin_clip, f"meta.media.{number}.stream.type") for number in before]
    if any(kinds):
        return kinds.count("audio")
    video_index = get_property(bin_clip, "video_index", "0")
    return len(before) - (video_index.isdecimal() and mlt.parse_int(video_index) in before)


def _speed(mlt: MltFile, service: Element) -> Fraction:
    text = get_property(service, "warp_speed", "1")
    try:
        speed = float(text.replace(",", "."))
    except ValueError:
        speed = math.nan
    if not 1e-4 <= abs(speed) <= 1e4:
        raise damaged_error(mlt.path, f"{text!r} is not a speed")
    return Fraction(speed).limit_denominator(10_000)
