"""Reads and changes a timeline in a running Resolve."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from nextcut.resolve.bridge import ResolveProxy
from nextcut.resolve.media_pool import BinClip, parse_rate_setting
from nextcut.resolve.session import RefusedError, ResolveSession
from nextcut.timeline.clips import audio_track_type
from nextcut_proto.timecode import frames_from_timecode, is_timecode, timecode_from_frames
from nextcut_proto.values import MediaInfo

VIDEO, AUDIO = "video", "audio"
_MEDIA_TYPES = {VIDEO: 1, AUDIO: 2}


class LiveTimeline:
    """A timeline in Resolve.

    Positions are frames from the timeline's start. A track is given by its kind, `VIDEO` or
    `AUDIO`, and its number, which counts from 1.
    """

    def __init__(self, session: ResolveSession, proxy: ResolveProxy) -> None:
        self._session, self.proxy = session, proxy
        # A timeline's frame rate can differ from the project's.
        setting = proxy.GetSetting("timelineFrameRate")
        rate, start = parse_rate_setting(setting), proxy.GetStartFrame()
        if rate is None or start is None:
            raise RefusedError.to("give the timeline's frame rate and start")
        self.rate, self._start = rate, int(start)
        self._start_timecode = str(proxy.GetStartTimecode())
        self.is_drop_frame = "DF" in str(setting).split() or ";" in self._start_timecode
        # Whether a range's `endFrame` plays. Versions of Resolve differ, so `place_clip` finds out.
        self.end_is_included = False

    @property
    def playhead(self) -> int | None:
        """The playhead's position, or None on the Media and Fusion pages, which report none."""
        label = str(self.proxy.GetCurrentTimecode())
        return (
            self._parse_timecode(label) - self._start_timecode_frame if is_timecode(label) else None
        )

    def move_playhead(self, at: int) -> None:
        """Moves the playhead, and leaves a note in the session if Resolve does not."""
        self.proxy.SetCurrentTimecode(
            timecode_from_frames(self._start_timecode_frame + at, self.rate, self.is_drop_frame)
        )
        # At the timeline's end, the playhead may stop on the last frame instead of after it.
        self._session.warn_unless(self.playhead in (at, at - 1), "move the playhead")

    def set_size(self, width: int, height: int) -> None:
        """Gives the timeline a frame size of its own, and leaves a note if Resolve does not."""
        sizes = {"timelineResolutionWidth": str(width), "timelineResolutionHeight": str(height)}
        for name, value in {"useCustomSettings": "1", **sizes}.items():
            self.proxy.SetSetting(name, value)
        self._session.warn_unless(
            all(str(self.proxy.GetSetting(name)) == value for name, value in sizes.items()),
            f"set the resolution to {width}x{height}. Set it in each story's Timeline Settings",
        )

    def tracks(self, kind: str) -> range:
        """Returns the numbers of the tracks of a kind."""
        return range(1, int(self.proxy.GetTrackCount(kind) or 0) + 1)

    def items(self, kind: str, track: int) -> list[ResolveProxy]:
        """Returns the items on a track."""
        return list(self.proxy.GetItemListInTrack(kind, track) or ())

    def all_items(self) -> Iterator[tuple[str, int, ResolveProxy]]:
        """Yields (track kind, track number, item) for every video and audio item."""
        for kind in (VIDEO, AUDIO):
            yield from ((kind, n, item) for n in self.tracks(kind) for item in self.items(kind, n))

    def frames_of(self, item: ResolveProxy) -> range:
        """Returns the timeline frames that an item occupies."""
        return range(round(item.GetStart()) - self._start, round(item.GetEnd()) - self._start)

    def add_track(self, kind: str, channels: int = 2, number: int | None = None) -> int:
        """Adds an empty track, and returns its number.

        It is inserted at `number` if that is given and this version of Resolve can do so. Otherwise
        it goes after the last track.
        """
        timeline, count = self.proxy, len(self.tracks(kind))
        self._session.make_current(timeline)
        options: list[object] = (
            [{"index": number}] if number is not None and number <= count else []
        )
        options += [audio_track_type(channels).lower()] if kind == AUDIO else []
        for arguments in (*([option] for option in options), []):
            if len(self.tracks(kind)) == count:
                timeline.AddTrack(kind, *arguments)
        for track in (number, count + 1) if len(self.tracks(kind)) > count else ():
            if track and track <= count + 1 and not self.items(kind, track):
                return track
        raise RefusedError.to("add a track")

    def place_clip(
        self, clip: BinClip, media: MediaInfo, frames: range, kind: str, track: int, at: int
    ) -> ResolveProxy:
        """Places frames of a clip on a track at position `at`, and returns the new item.

        The item is read back. If its position or frames are wrong it is deleted, and after a second
        try `RefusedError` is raised.
        """
        rate = clip.rate(media)
        for is_included in (self.end_is_included, not self.end_is_included):
            request = {"startFrame": frames.start, "endFrame": frames.stop - is_included}
            request |= {"mediaType": _MEDIA_TYPES[kind], "trackIndex": track}
            added = self._append(clip, request | {"recordFrame": self._start + at}, kind, track)
            if len(added) == 1 and (placed := self.frames_of(added[0])).start == at:
                # A still is given the length in Resolve's preferences, whatever we ask.
                if media.is_photo:
                    return added[0]
                is_right = kind == AUDIO or self._starts_at(added[0], frames.start, rate)
                if is_right and len(placed) == math.floor(len(frames) * self.rate / rate):
                    self.end_is_included = is_included
                    return added[0]
            self.delete(added)
        raise RefusedError.to(f"place {media.path.name} as asked")

    def delete(self, items: Sequence[ResolveProxy]) -> None:
        """Deletes items without closing their gaps, and leaves a note if any remain."""
        if items:
            ids = {item.GetUniqueId() for item in items}
            self._session.make_current(self.proxy)
            self.proxy.DeleteClips(list(items), False)
            any_remain = any(item.GetUniqueId() in ids for _, _, item in self.all_items())
            self._session.warn_unless(not any_remain, "delete a clip of ours that is not needed")

    def link(self, items: Sequence[ResolveProxy]) -> None:
        """Links a video item and its audio items, so that they move together."""
        if len(items) > 1:
            self.proxy.SetClipsLinked(list(items), True)
            self._session.warn_unless(items[0].GetLinkedItems(), "link a video clip to its audio")

    def _append(
        self, clip: BinClip, request: dict[str, int], kind: str, track: int
    ) -> list[ResolveProxy]:
        """Appends a clip, and returns the items that are new on the track.

        Resolve's own return value is no use: it includes a clip that was dropped because its place
        was occupied.
        """
        before = {item.GetUniqueId() for item in self.items(kind, track)}
        self._session.make_current(self.proxy)
        self._session.pool.AppendToTimeline([{"mediaPoolItem": clip.item, **request}])
        return [item for item in self.items(kind, track) if item.GetUniqueId() not in before]

    def _starts_at(self, item: ResolveProxy, first: int, rate: Fraction) -> bool:
        """Whether a video item starts at this frame of its file, as far as Resolve tells.

        `GetLeftOffset` is exact only at the timeline's rate, and `GetSourceStartFrame` can be off
        by one.
        """
        if rate == self.rate:
            return item.GetLeftOffset() in (None, first)
        return item.GetSourceStartFrame() in (None, first - 1, first, first + 1)

    @property
    def _start_timecode_frame(self) -> int:
        return (
            self._parse_timecode(self._start_timecode)
            if is_timecode(self._start_timecode)
            else self._start
        )

    def _parse_timecode(self, label: str) -> int:
        timecode = (
            ";".join(label.rsplit(":", 1)) if self.is_drop_frame and ";" not in label else label
        )
        return frames_from_timecode(timecode, self.rate)
