"""Finds, imports and makes subclips of the clips in Resolve's media pool."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from nextcut.client.engine import Engine
from nextcut.files.bins import VISUAL_SUFFIXES, Bin
from nextcut.resolve.bridge import ResolveProxy
from nextcut.resolve.session import RefusedError, ResolveSession
from nextcut_proto.time import DEFAULT_RATE, Span, exact_rate
from nextcut_proto.timecode import frames_from_timecode
from nextcut_proto.values import MediaInfo, MediaRange

# Resolve and FFmpeg may disagree about a file's last few frames.
_DURATION_TOLERANCE_SECONDS = Fraction(1, 4)


def parse_rate_setting(setting: object) -> Fraction | None:
    """Parses a Resolve frame rate such as `24`, `23.976` or `29.97 DF`. Returns None if invalid."""
    with suppress(ValueError, IndexError, OverflowError):
        rate = float(str(setting).split()[0])
        return exact_rate(rate) if rate > 0 else None
    return None


@dataclass(frozen=True)
class BinClip:
    """An item in Resolve's media pool, with its clip properties."""

    item: ResolveProxy
    properties: Mapping[str, Any]

    @classmethod
    def from_item(cls, item: ResolveProxy) -> "BinClip":
        """Reads an item's properties from Resolve."""
        return cls(item, item.GetClipProperty() or {})

    @cached_property
    def path(self) -> Path:
        return Path(self.properties["File Path"])

    @property
    def frame_count(self) -> int | None:
        """The clip's length in frames, or None if Resolve gives none."""
        text = str(self.properties.get("Frames"))
        return int(text) if text.isdecimal() else None

    def rate(self, media: MediaInfo) -> Fraction:
        """Returns the frame rate at which Resolve plays the clip.

        An audio file has the project's rate, and the user can override a video's.
        """
        return parse_rate_setting(self.properties.get("FPS")) or media.rate or DEFAULT_RATE

    def frames_of(self, media: MediaInfo, span: Span) -> range:
        """Converts a span in media time to the clip's frame numbers."""
        rate = media.rate or self.rate(media)
        return range(round(span.start * rate), round(span.end * rate))

    def subclip_span(self, media: MediaInfo) -> Span | None:
        """Returns the span of its file that a subclip holds, or None for a whole clip."""
        rate = media.rate or self.rate(media)
        if (
            self.frame_count is None
            or self.frame_count / rate >= media.duration - _DURATION_TOLERANCE_SECONDS
        ):
            return None
        start = int(self.properties.get("Start") or 0) / rate
        with suppress(ValueError):
            label = frames_from_timecode(str(self.properties.get("Start TC")), rate) / rate
            start = start or max(start, label - media.timecode_start_seconds)
        return Span(start, start + self.frame_count / rate)


def file_clips(items: Iterable[ResolveProxy] | None) -> list[BinClip]:
    """Returns the items that have a file, which leaves out timelines and titles.

    It goes by the path because the name of an item's type may be translated.
    """
    return [
        clip for clip in map(BinClip.from_item, items or ()) if clip.properties.get("File Path")
    ]


def iter_file_clips(folder: ResolveProxy) -> Iterator[BinClip]:
    """Yields the clips that have a file, from a bin and all the bins inside it."""
    yield from file_clips(folder.GetClipList())
    for inner in folder.GetSubFolderList() or ():
        yield from iter_file_clips(inner)


def chosen_footage(session: ResolveSession, engine: Engine) -> Bin | None:
    """Returns the selected clips, or else those in the current bin and the bins inside it."""
    clips = file_clips(session.pool.GetSelectedClips())
    if not any(clip.path.suffix.lower() in VISUAL_SUFFIXES for clip in clips):
        clips = list(
            iter_file_clips(session.pool.GetCurrentFolder() or session.pool.GetRootFolder())
        )
    files = tuple(dict.fromkeys(c.path for c in clips if c.path.suffix.lower() in VISUAL_SUFFIXES))
    infos = {info.path: info for info in engine.probe(files).files}
    parts = ((c.path, c.subclip_span(infos[c.path])) for c in clips if c.path in infos)
    subclips = tuple(MediaRange(path, part) for path, part in parts if part)
    return Bin(files, subclips=subclips) if files else None


class MediaPool:
    """The open project's media pool. Its clips are listed once, on first use."""

    def __init__(self, session: ResolveSession) -> None:
        self._session = session

    @cached_property
    def _clips(self) -> list[BinClip]:
        return list(iter_file_clips(self._session.pool.GetRootFolder()))

    def find_or_import(self, media: MediaInfo) -> BinClip:
        """Returns a clip of the whole file, and imports the file if the pool has none.

        A subclip will not do, since it is not known where its frame numbers start.
        """

        def fits(clip: BinClip) -> bool:
            return clip.path == media.path and (media.is_photo or clip.subclip_span(media) is None)

        if not any(map(fits, self._clips)):
            self._clips.extend(file_clips(self._session.pool.ImportMedia([str(media.path)])))
        if (found := next(filter(fits, self._clips), None)) is None:
            raise RefusedError(
                f"Resolve cannot open {media.path}. Its free edition on Linux reads no H.264 or "
                "H.265, so convert the file."
            )
        return found

    def add_subclip(self, media: MediaInfo, span: Span, name: str) -> None:
        """Adds a subclip to the current bin, or leaves a note in the session if Resolve will not.

        Resolve does not document whether the end frame is included, so both are tried.
        """
        session, frames = self._session, self.find_or_import(media).frames_of(media, span)
        known = {clip.item.GetUniqueId() for clip in self._clips}
        for end in (frames.stop, frames.stop - 1):
            request = {"media": str(media.path), "startFrame": frames.start, "endFrame": end}
            added = file_clips(session.resolve.GetMediaStorage().AddItemListToMediaPool([request]))
            for clip in (clip for clip in added if clip.item.GetUniqueId() not in known):
                part = clip.subclip_span(media) or media.span
                if (clip.frames_of(media, part).start, clip.frame_count) == (
                    frames.start,
                    len(frames),
                ):
                    self._clips.append(clip)
                    if not clip.item.SetName(name):
                        clip.item.SetClipProperty("Clip Name", name)
                    session.warn_unless(clip.item.GetName() == name, "name the subclips")
                    return
                session.pool.DeleteClips([clip.item])
        session.warn_unless(False, "make a subclip of the right frames for every story")
