"""A timeline as the engine needs it: what is seen, heard and used, in media time."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from statistics import median

from opentimelineio import schema

from nextcut.timeline.clips import source_tracks
from nextcut.timeline.footage import Footage, media_origin
from nextcut.timeline.media_paths import media_path
from nextcut.timeline.placements import Placement, placed_clips, topmost
from nextcut.timeline.times import ZERO
from nextcut_proto.time import Span
from nextcut_proto.values import FilesResult, MediaRange, Placed, Skipped

Probe = Callable[[Iterable[Path]], FilesResult]

_OFFLINE = "not found. Connect its drive, relink it in your editor, or give its folder to --relink."
_PACE_SHOTS = 8
_PACE_SECONDS = Span(Fraction(1), Fraction(10))
_OPENING_SECONDS = Fraction(4)


class Edit:
    def __init__(
        self,
        timeline: schema.Timeline,
        folder: Path,
        probe: Probe,
    ) -> None:
        placed = [(clip, media_path(clip.item, folder)) for clip in placed_clips(timeline)]
        self._clips = [clip for clip, path in placed if path is not None]
        self._paths = {id(clip.item): path for clip, path in placed if path is not None}
        self.files = set(self._paths.values())
        # A path from another system, such as D:\a.mov on a Mac, is offline here.
        found = probe(sorted(path for path in self.files if path.is_absolute()))
        self._facts = {info.path: info for info in found.files}
        self.footage = Footage(folder, self._facts)
        self.unreadable = {skipped.path: skipped.reason for skipped in found.skipped} | {
            path: _OFFLINE
            for path in self.files
            if path not in self._facts and not (path.is_absolute() and os.path.lexists(path))
        }
        self.shots = topmost([clip for clip in self._clips if self._is_picture(clip)])
        self.sounds = [clip for clip in self._clips if clip.is_sound and clip.enabled]

    @property
    def skipped(self) -> list[Skipped]:
        return [Skipped(*entry) for entry in self.unreadable.items()]

    @property
    def end_of_last_shot(self) -> Fraction:
        return self.shots[-1].position.end if self.shots else ZERO

    def shots_within(self, position: Span) -> list[Placement]:
        first = bisect_right(self.shots, position.start, key=lambda shot: shot.position.end)
        end = bisect_left(self.shots, position.end, key=lambda shot: shot.position.start)
        return _within(self.shots[first:end], position)

    def sounds_within(self, position: Span) -> list[Placement]:
        return _within(self.sounds, position)

    @cached_property
    def used(self) -> list[MediaRange]:
        """Hidden and disabled clips too: the editor has seen them."""
        return self.readable_ranges(clip.with_handles() for clip in self._clips)

    def pace(self, at: Fraction) -> Fraction:
        """The usual length of the shots around a position."""
        near = sorted(self.shots, key=lambda shot: abs(shot.position.end - at))[:_PACE_SHOTS]
        usual = median(shot.position.duration for shot in near) if near else _OPENING_SECONDS
        return _sendable(min(max(usual, _PACE_SECONDS.start), _PACE_SECONDS.end))

    def path_of(self, clip: Placement) -> Path:
        return self._paths[id(clip.item)]

    def readable_ranges(self, clips: Iterable[Placement]) -> list[MediaRange]:
        return [self._range(clip) for clip in clips if self.path_of(clip) in self._facts]

    def placed(self, clips: Iterable[Placement]) -> tuple[Placed, ...]:
        return tuple(
            Placed(
                self._range(clip),
                Span(_sendable(clip.position.start), _sendable(clip.position.end)),
                clip.speed < 0,
                source_tracks(clip.item),
            )
            for clip in clips
            if self.path_of(clip) in self._facts
        )

    def _range(self, clip: Placement) -> MediaRange:
        info = self._facts[self.path_of(clip)]
        origin = media_origin(clip.item, info)
        if info.is_photo:
            return MediaRange(info.path, Span(ZERO, _sendable(clip.position.duration)))
        ends = (max(ZERO, _sendable(t - origin)) for t in (clip.source.start, clip.source.end))
        return MediaRange(info.path, Span(*ends))

    def _is_picture(self, clip: Placement) -> bool:
        """Offline media counts: it covers what is below. A see-through overlay does not."""
        if not clip.enabled or clip.is_sound:
            return False
        info = self._facts.get(self.path_of(clip))
        return info is None or (info.picture is not None and not info.picture.transparent)


def _within(clips: Iterable[Placement], position: Span) -> list[Placement]:
    return [clip.during(part) for clip in clips if (part := clip.position.overlap(position))]


def _sendable(time: Fraction) -> Fraction:
    """Nested speed changes can give a fraction too long for 64 bits."""
    return min(time, Fraction(10**7)).limit_denominator(10**9)
