"""Pairs a timeline with its media files, to tell what is seen, heard and used."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from statistics import median

from opentimelineio import schema

from nextcut.files import network_shares
from nextcut.timeline.geometry import fitted
from nextcut.timeline.media_index import MediaIndex, media_span, source_channels
from nextcut.timeline.media_paths import media_path
from nextcut.timeline.metadata import frame_size_of
from nextcut.timeline.overlaps import SpanIndex
from nextcut.timeline.placements import Placement, find_placements, topmost
from nextcut.timeline.playback import (
    audible_parts,
    gain_of,
    geometry_of,
    layer_keyframes,
    spans_where,
)
from nextcut.timeline.times import ZERO, FrameGrid, clamp_for_wire, clamp_span_for_wire
from nextcut_proto.codes import Code
from nextcut_proto.time import Span, format_clock
from nextcut_proto.values import (
    FilesResult,
    LayerKeyframe,
    MediaInfo,
    MediaRange,
    PlacedClip,
    Skipped,
)

# Reads the duration, frame rate and streams of media files. This is usually `Engine.probe`.
Probe = Callable[[Iterable[Path]], FilesResult]

_NEARBY_SHOTS = 8
_TYPICAL_SHOT_LIMITS = Span(Fraction(1), Fraction(10))
_DEFAULT_SHOT_SECONDS = Fraction(4)
DEFAULT_FRAME_SIZE = (1920, 1080)
# The fraction of the frame that a clip must cover to be the main shot. Vertical video in a 16:9
# frame covers a little more than this, and video scaled to half size a little less.
_MIN_MAIN_COVERAGE = 0.3
# This is more than either side of a split screen covers.
_NEARLY_FULL_COVERAGE = 0.6
_GRAPHIC_SUFFIXES = (".png", ".gif", ".psd", ".svg", ".tga", ".webp")


class Edit:
    """A timeline together with what is known about its media files.

    These lists hold `Placement`s:

    - `clips`: every clip that has a file, including disabled and offline ones.
    - `clips_with_transitions`: every clip, titles too, extended through its transitions.
    - `shots`: the main video at each moment, in time order and without overlaps.
    - `audio_clips`: the audible parts of the enabled audio clips.

    `unreadable` maps each file that cannot be used to the reason, worded for the user.
    """

    def __init__(
        self,
        timeline: schema.Timeline,
        folder: Path,
        probe: Probe,
        size: tuple[int, int] | None = None,
    ) -> None:
        """Probes the timeline's files. Relative paths start at `folder`.

        `size` is the frame's width and height, if the timeline's file states them. Otherwise the
        size is taken from the footage.
        """
        self.timeline, self.rate = timeline, FrameGrid.from_timeline_or_default(timeline).rate
        self.clips_with_transitions = placements = find_placements(timeline)
        if timeline.find_children(descended_from_type=schema.Transition):
            self.clips_with_transitions = find_placements(timeline, with_transitions=True)
        items = dict.fromkeys(clip.item for clip in (*placements, *self.clips_with_transitions))
        self._paths = {item: path for item in items if (path := media_path(item, folder))}
        self.clips = list(filter(self.has_file, placements))
        self.files = set(map(self.path_of, filter(self.has_file, self.clips_with_transitions)))
        # A path from another system, such as D:\a.mov on a Mac, is offline here.
        reachable = {
            path for path in self.files if path.is_absolute() and network_shares.may_open(path)
        }
        probed = probe(sorted(reachable))
        self._infos = {info.path: info for info in probed.files}
        self.unreadable = {skipped.path: skipped for skipped in probed.skipped} | {
            path: network_shares.refusal_reason(path)
            or Skipped(path, "not found.", Code.MEDIA_OFFLINE)
            for path in self.files
            if path not in self._infos and not (path in reachable and network_shares.exists(path))
        }
        self._reject_mismatched_files()
        self._clip_infos = {item: self._infos.get(path) for item, path in self._paths.items()}
        self.media_index = MediaIndex(folder, self._infos)
        self._stated_size = frame_size_of(timeline) or size

    @cached_property
    def size(self) -> tuple[int, int]:
        """The frame's width and height."""
        size = self._stated_size
        return size if size and 0 < min(size) <= max(size) < 2**31 else self._dominant_size()

    @property
    def skipped(self) -> list[Skipped]:
        """The files that cannot be used, each with the reason."""
        return list(self.unreadable.values())

    @property
    def end_of_last_shot(self) -> Fraction:
        """The position where the last shot ends, or 0 if there is none."""
        return self.shots[-1].position.end if self.shots else ZERO

    def shots_within(self, position: Span) -> list[Placement]:
        """Returns the shots that overlap a span of the timeline, trimmed to it."""
        first = bisect_right(self.shots, position.start, key=lambda shot: shot.position.end)
        end = bisect_left(self.shots, position.end, key=lambda shot: shot.position.start)
        return _trim_to(self.shots[first:end], position)

    def shots_back_from(self, at: Fraction) -> Iterator[Placement]:
        """Yields the shots before a position, the latest first, trimmed to end there at most."""
        end = bisect_left(self.shots, at, key=lambda shot: shot.position.start)
        for index in reversed(range(end)):
            yield from _trim_to([self.shots[index]], Span(ZERO, at))

    def shots_from(self, at: Fraction) -> Iterator[Placement]:
        """Yields the shots after a position in order, trimmed to start there at the earliest."""
        first = bisect_right(self.shots, at, key=lambda shot: shot.position.end)
        for index in range(first, len(self.shots)):
            yield from _trim_to([self.shots[index]], Span(at, self.end_of_last_shot))

    def audio_clips_within(self, position: Span) -> list[Placement]:
        """Returns the audible audio clips that overlap a span of the timeline, trimmed to it."""
        return _trim_to(self._audible(self._clips_near(position)), position)

    @cached_property
    def audio_clips(self) -> list[Placement]:
        return self._audible(self.clips)

    def ranges_within(self, position: Span) -> list[MediaRange]:
        """Returns the ranges of online files that enabled clips play in a span of the timeline."""
        enabled = (clip for clip in self._clips_near(position) if clip.enabled)
        return self.readable_ranges(_trim_to(enabled, position))

    @cached_property
    def used_ranges(self) -> list[MediaRange]:
        """The ranges of online files that the timeline uses, each once.

        Hidden and disabled clips count too, because the user has already seen them.
        """
        # A clip's sound repeats its range, and a fraction is slow to hash.
        distinct = {}
        for clip in self.clips_with_transitions:
            if info := self.info_of(clip):
                span = _clamp_to_file(media_span(clip, info))
                key = info.path, span.start.as_integer_ratio(), span.end.as_integer_ratio()
                distinct[key] = span
        return [MediaRange(key[0], span) for key, span in distinct.items()]

    def typical_shot_duration(self, at: Fraction) -> Fraction:
        """Returns the median duration of the shots near a position, clamped to 1 to 10 seconds."""
        index = bisect_left(self.shots, at, key=lambda shot: shot.position.end)
        around = self.shots[max(0, index - _NEARBY_SHOTS) : index + _NEARBY_SHOTS]
        near = sorted(around, key=lambda shot: abs(shot.position.end - at))[:_NEARBY_SHOTS]
        typical = median(shot.position.duration for shot in near) if near else _DEFAULT_SHOT_SECONDS
        return clamp_for_wire(
            min(max(typical, _TYPICAL_SHOT_LIMITS.start), _TYPICAL_SHOT_LIMITS.end)
        )

    def has_file(self, clip: Placement) -> bool:
        """Whether a clip refers to a file. Titles, generators and adjustment clips do not."""
        return clip.item in self._paths

    def path_of(self, clip: Placement) -> Path:
        """Returns the path of a clip's file, which it must have."""
        return self._paths[clip.item]

    def info_of(self, clip: Placement) -> MediaInfo | None:
        """Returns the probe result for a clip's file, or None if it has no readable file."""
        return self._clip_infos.get(clip.item)

    def size_of(self, clip: Placement) -> tuple[int, int]:
        """Returns the width and height of a clip's video, or the frame's if they are unknown."""
        return info.size_or(self.size) if (info := self.info_of(clip)) else self.size

    def has_video(self, clip: Placement) -> bool:
        """Whether a clip's file has video. An offline file counts, since it hides what is below."""
        return (info := self.info_of(clip)) is None or info.video is not None

    def is_transparent(self, clip: Placement) -> bool:
        """Whether much of a clip's image is transparent.

        An offline file is assumed to be if it is a graphic, such as a PNG, over other video.
        """
        if (info := self.info_of(clip)) is not None:
            return info.video is not None and info.video.transparent
        is_graphic = self.has_file(clip) and self.path_of(clip).suffix.lower() in _GRAPHIC_SUFFIXES
        return is_graphic and self._is_over_another(clip)

    def is_keyed_overlay(self, clip: Placement) -> bool:
        """Whether a clip lies over other video and has a key or mask that nextcut cannot apply.

        Drawn without that effect, it would hide video that the edit shows through it.
        """
        is_keyed = any(effects.is_keyed for effects, _, _ in clip.effect_chain())
        return is_keyed and self._is_over_another(clip)

    def is_overlay(self, clip: Placement) -> bool:
        """Whether a clip lies over other video, which it would hide if its effects were lost."""
        if not clip.has_effects:
            return False
        if self.is_keyed_overlay(clip):
            return True
        keyframes = layer_keyframes(clip, self.size_of(clip), self.size)
        min_coverage = _NEARLY_FULL_COVERAGE * fitted(self.size_of(clip), self.size).coverage
        fills = any(
            key.opacity >= 0.5 and geometry_of(key).coverage >= min_coverage for key in keyframes
        )
        return bool(keyframes) and not fills and self._is_over_another(clip)

    def readable_ranges(self, clips: Iterable[Placement]) -> list[MediaRange]:
        """Returns the range that each clip plays, in media time. Offline clips are left out."""
        return [
            MediaRange(info.path, _clamp_to_file(media_span(clip, info)))
            for clip in clips
            if (info := self.info_of(clip))
        ]

    def to_placed_clips(self, clips: Iterable[Placement]) -> tuple[PlacedClip, ...]:
        """Converts placements to the engine's `PlacedClip`s. Offline clips are left out.

        An audio clip that names its file's audio tracks gives one result for each of them.
        """
        return tuple(placed for clip in clips for placed in self._to_placed_clips(clip))

    def _to_placed_clips(self, clip: Placement) -> Iterator[PlacedClip]:
        if (info := self.info_of(clip)) is None:
            return
        span, position = media_span(clip, info), clip.position
        if span.start.numerator < 0 < span.end:
            # A transition may ask for frames from before the file's first.
            missing = position.duration * -span.start / span.duration
            head, tail = (missing, ZERO) if clip.speed > 0 else (ZERO, missing)
            position = Span(position.start + head, position.end - tail)
        played, position = (
            MediaRange(info.path, _clamp_to_file(span)),
            clamp_span_for_wire(position),
        )
        is_reversed = clip.speed.numerator < 0
        gain, chosen = (gain_of(clip), source_channels(clip, info)) if clip.is_audio else ((), {})
        for track, channels in chosen.items():
            yield PlacedClip(played, position, is_reversed, (track,), gain=gain, channels=channels)
        if not chosen:
            yield PlacedClip(played, position, is_reversed, gain=gain)

    def _audible(self, clips: Iterable[Placement]) -> list[Placement]:
        enabled_audio = (clip for clip in clips if clip.is_audio and clip.enabled)
        return [part for clip in enabled_audio for part in audible_parts(clip, self.rate)]

    def _clips_near(self, position: Span) -> list[Placement]:
        return [self.clips[index] for index in self._clip_index.overlapping(position)]

    @cached_property
    def _clip_index(self) -> SpanIndex:
        return SpanIndex([clip.position for clip in self.clips])

    def _reject_mismatched_files(self) -> None:
        """Marks a file as unreadable if all its clips start more than a second after its end.

        It cannot be the file that the timeline was cut from.
        """
        uses = defaultdict[Path, list[Placement]](list)
        for clip in self.clips:
            uses[self.path_of(clip)].append(clip)
        for path, clips in uses.items():
            if (info := self._infos.get(path)) is None or info.is_photo:
                continue
            if all(media_span(clip, info).start > info.duration + 1 for clip in clips):
                start = min(media_span(clip, info).start for clip in clips)
                del self._infos[path]
                self.unreadable[path] = Skipped(
                    path,
                    f"lasts {format_clock(info.duration)}, and the timeline plays it from "
                    f"{format_clock(start)}. Relink it in your editor to the file that was meant.",
                )

    def _dominant_size(self) -> tuple[int, int]:
        """Returns the size of the video that shows longest. Photos count only if there is none."""
        videos = [c for c in self.clips if c.enabled and not c.is_audio and self.has_video(c)]
        plain = [c for c in videos if not c.effects.transforms and not self.is_transparent(c)]
        streams = [info and info.video for info in map(self.info_of, videos)]
        sizes = {stream and (stream.width, stream.height) for stream in streams}
        if plain and len(sizes) == 1 and (only := sizes.pop()):
            return only
        lowest = [clip for clip in videos if not self._is_over_another(clip)]
        shown: Counter[tuple[int, int]] = Counter()
        # Most clips are in both lists, and count once.
        is_plain = set(map(id, plain))
        for clip in topmost([c for c in lowest if id(c) not in is_plain] + plain):
            if (info := self.info_of(clip)) and info.video:
                seconds = 0 if info.is_photo else round(clip.position.duration) + 1
                shown[info.video.width, info.video.height] += seconds
        return next((size for size, _ in shown.most_common(1)), DEFAULT_FRAME_SIZE)

    @cached_property
    def shots(self) -> list[Placement]:
        """The main video at each moment, in time order.

        A small or faint clip counts only where no large, opaque one plays. A photo that stays small
        or faint over other video is taken for a logo, and never counts.
        """
        fallbacks, main = [], []
        for clip in self.clips:
            if not clip.enabled or clip.is_audio or not self.has_video(clip):
                continue
            if self.is_transparent(clip) or self.is_keyed_overlay(clip):
                continue
            media_size, info = self.size_of(clip), self.info_of(clip)
            keyframes = layer_keyframes(clip, media_size, self.size)
            if keyframes:
                spans = list(spans_where(keyframes, _is_main, clip.position, self.rate))
            else:
                is_large = fitted(media_size, self.size).coverage >= _MIN_MAIN_COVERAGE
                spans = [clip.position] if is_large or not self._is_over_another(clip) else []
            main += [clip.with_position(span) for span in spans]
            if spans == [clip.position]:
                continue
            is_visible = not keyframes or any(keyframe.opacity for keyframe in keyframes)
            is_logo = info is not None and info.is_photo and self._is_over_another(clip)
            if is_visible and (spans or not is_logo):
                fallbacks.append(clip)
        return topmost(fallbacks + main)

    def _is_over_another(self, clip: Placement) -> bool:
        """Whether video on another track plays below a clip at any time."""
        if id(clip) in self._whole_bottom_clips:
            return False
        lowest = self._bottom_layer
        first = bisect_right(lowest, clip.position.start, key=lambda other: other.position.end)
        end = bisect_left(lowest, clip.position.end, key=lambda other: other.position.start)
        # A transition makes a clip overlap its neighbour on the same track, which is not below it.
        track = clip.item.parent()
        return any(other.item.parent() is not track for other in lowest[first:end])

    @cached_property
    def _bottom_layer(self) -> list[Placement]:
        """The lowest enabled video clip at each moment, in time order."""
        return topmost([c for c in reversed(self.clips) if c.enabled and not c.is_audio])

    @cached_property
    def _whole_bottom_clips(self) -> set[int]:
        """The ids of the bottom layer's placements, which holds an uncut clip as itself."""
        return set(map(id, self._bottom_layer))


def _is_main(keyframe: LayerKeyframe) -> bool:
    return keyframe.opacity >= 0.5 and geometry_of(keyframe).coverage >= _MIN_MAIN_COVERAGE


def _clamp_to_file(span: Span) -> Span:
    is_early = span.start.numerator < 0
    return clamp_span_for_wire(Span(ZERO, max(ZERO, span.end)) if is_early else span)


def _trim_to(clips: Iterable[Placement], position: Span) -> list[Placement]:
    return [clip.with_position(part) for clip in clips if (part := clip.position.overlap(position))]
