"""Fits a timeline of stories into a frame of another shape, with a video track for each pane."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from opentimelineio import schema
from opentimelineio.core import Composable, Item

from nextcut.timeline.assemble import LabelledSpan
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.effects import SIDES, Transform
from nextcut.timeline.geometry import Geometry
from nextcut.timeline.keyframes import constant_curve
from nextcut.timeline.media_index import MediaIndex
from nextcut.timeline.media_paths import media_path
from nextcut.timeline.metadata import mark_as_background, set_frame_size
from nextcut.timeline.motion import Motion, sample_states
from nextcut.timeline.names import format_names
from nextcut.timeline.otio_effects import remove_motion
from nextcut.timeline.placements import Placement, find_placements
from nextcut.timeline.playback import LayerState, MovingLayer
from nextcut.timeline.ripple import has_dynamic_zoom
from nextcut.timeline.times import ZERO, FrameGrid, trimmed_duration
from nextcut.timeline.track_cutter import TrackCutter
from nextcut.timeline.tracks import TrackAppender
from nextcut_proto.framing import (
    BACKGROUND_BRIGHTNESS,
    WHOLE_FRAME,
    CropKeyframe,
    Framing,
    Pane,
    Rect,
)
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo

_LEFT_AS_THEY_ARE = "These titles and adjustment clips are not reframed"
_MAY_BE_MISPLACED = "These clips are offline, rotated or have an effect that may move the picture"

# Rounds a span of the recording to the frames of the timeline.
ToFrames = Callable[[Span], Span]
# A pane's place among the tracks: whether it is in front of the background, and its number there.
_Level = tuple[bool, int]
_FIRST_PANE = (True, 1)


@dataclass(frozen=True)
class _Stretch:
    """A span of the timeline that shows one framed shot without a cut."""

    position: Span
    # At position t, the recording's time is `t + offset`.
    offset: Fraction
    panes: dict[_Level, Pane]


def changes_picture(framing: Framing) -> bool:
    """Whether a framing does more than show the whole picture in the whole frame."""
    panes = [pane for shot in framing.shots for pane in shot.panes]
    rects = [rect for pane in panes for rect in (pane.place, *(k.crop for k in pane.keyframes))]
    return any(rect != WHOLE_FRAME for rect in rects)


def frame_file_ranges(
    timeline: schema.Timeline,
    media: MediaInfo,
    ranges: Sequence[LabelledSpan],
    grid: FrameGrid,
    framing: Framing,
) -> list[str]:
    """Frames a timeline that `assemble` built from these arguments, and returns notes."""
    if (video := media.video) is None:
        return []

    def to_frames(span: Span) -> Span:
        source = SourceRange.from_span(media, span, grid)
        return source.timecode_span.shifted(-media.timecode_start_seconds)

    footage = MediaIndex(media.path.parent, {media.path: media})
    return Reframer(timeline, footage, (video.width, video.height), framing).apply(
        ranges, to_frames
    )


class Reframer:
    """Applies a framing to a timeline that plays some ranges of the framed recording end to end.

    `size` is the recording's frame. A clip's own transforms and those of its pane become one, since
    editors give a nested timeline the size of the timeline around it.
    """

    def __init__(
        self,
        timeline: schema.Timeline,
        footage: MediaIndex,
        size: tuple[int, int],
        framing: Framing,
    ) -> None:
        self._timeline, self._footage, self._size, self._framing = timeline, footage, size, framing
        self._grid = FrameGrid.from_timeline_or_default(timeline)
        self._new_size = framing.width, framing.height
        # For each kind of doubt, the names of the clips that the user should look at.
        self._to_check: dict[str, dict[str, None]] = defaultdict(dict)
        self._notes: dict[str, None] = {}

    def apply(self, ranges: Sequence[LabelledSpan], to_frames: ToFrames | None = None) -> list[str]:
        """Replaces the timeline's video tracks, and returns notes for the user."""
        stack = self._timeline.tracks
        stretches = list(self._stretches(ranges, to_frames or (lambda span: span)))
        levels = self._split_tracks(stretches)
        shots: dict[tuple[int, _Level], list[Placement]] = defaultdict(list)
        states: dict[Item, dict[int, LayerState]] = defaultdict(dict)
        for clip in find_placements(self._timeline):
            if not clip.is_audio:
                at = clip.position.middle
                number = bisect_right(stretches, at, key=lambda stretch: stretch.position.start)
                shots[number - 1, levels[clip.track_index]].append(clip)
            elif clip.track_index < len(levels) and levels[clip.track_index] == _FIRST_PANE:
                # The sound inside a nested clip must play once.
                states[clip.item] = {}
        for (number, level), clips in shots.items():
            for clip, own in self._pane_states(clips, stretches[number], level):
                states[clip.item] |= own
        for track in stack[: len(levels)]:
            self._set_motions(track, states)
        remove_motion(stack)
        for index in reversed(range(len(levels))):
            if not stack[index].find_clips() and not stack[index].markers:
                del stack[index]
        set_frame_size(self._timeline, self._new_size)
        checks = (
            f"{fact}: {format_names(list(names))}. Check them in the new frame."
            for fact, names in self._to_check.items()
        )
        return [*self._notes, *checks]

    def _stretches(self, ranges: Sequence[LabelledSpan], to_frames: ToFrames) -> Iterator[_Stretch]:
        """Yields the stretches in order. They cover the timeline without a gap."""
        at = ZERO
        for labelled, part in ((r, part) for r in ranges for part in r.kept):
            shots, span = (labelled.framing or self._framing).shots, to_frames(part)
            first = bisect_right(shots, part.start, key=lambda shot: shot.span.end)
            end = bisect_left(shots, part.end, key=lambda shot: shot.span.start)
            found = {to_frames(shot.span).overlap(span): shot.panes for shot in shots[first:end]}
            panes = {own: panes for own, panes in found.items() if own}
            for unframed in span.without(panes):
                panes[unframed] = (self._whole_picture(),)
                self._notes["A part that was not framed shows the whole picture."] = None
            # At a lower frame rate than the recording's, two shots may round to the same frame.
            starts = {own.start: panes[own] for own in sorted(panes)}
            for start, stop in zip(starts, [*list(starts)[1:], span.end], strict=True):
                position = Span(start, stop).shifted(at - span.start)
                yield _Stretch(position, span.start - at, _by_level(starts[start]))
            at += span.duration

    def _whole_picture(self) -> Pane:
        fitted = Geometry.from_transforms([], self._size, self._new_size)
        return Pane(Rect(*fitted.box_in_frame), (CropKeyframe(0, WHOLE_FRAME),))

    def _split_tracks(self, stretches: Sequence[_Stretch]) -> list[_Level]:
        """Replaces the video tracks with a copy for each level, cut at each stretch.

        The copies come first in the timeline. It returns the level of each.
        """
        stack = self._timeline.tracks
        indices = [i for i, track in enumerate(stack) if track.kind != schema.TrackKind.Audio]
        cutters = [TrackCutter(stack[index], self._grid) for index in indices]
        levels = sorted({level for stretch in stretches for level in stretch.panes})
        copies = []
        for level in levels:
            is_front, number = level
            for count, cutter in enumerate(cutters, 1):
                appender = TrackAppender(track := cutter.empty_copy(), self._grid)
                for span in (stretch.position for stretch in stretches if level in stretch.panes):
                    appender.append(span.start, list(cutter.children_within(span)))
                name = f"Pane {number}" if is_front else "Background"
                track.name = f"{name}: {track.name or f'Video {count}'}" if cutters[1:] else name
                if not is_front:
                    mark_as_background(track)
                if level == _FIRST_PANE:
                    self._note_lost_transitions(cutter.track, track)
                    track.markers.extend(marker.clone() for marker in cutter.track.markers)
                else:
                    for item in track.find_children(descended_from_type=Item):
                        del item.markers[:]
                copies.append((level, track))
        for index in reversed(indices):
            del stack[index]
        for index, (_, track) in enumerate(copies):
            stack.insert(index, track)
        return [level for level, _ in copies]

    def _note_lost_transitions(self, old: schema.Track, new: schema.Track) -> None:
        before, after = (sum(isinstance(c, schema.Transition) for c in t) for t in (old, new))
        if after < before:
            self._notes["A transition between two framed shots is a cut."] = None

    def _pane_states(
        self, clips: Sequence[Placement], stretch: _Stretch, level: _Level
    ) -> Iterator[tuple[Placement, dict[int, LayerState]]]:
        """Yields the clips that belong in a pane, with their states by frame from their start.

        A clip that stays as it is has no states.
        """
        pane, rate = stretch.panes[level], self._grid.rate
        outer, covered = _to_transform(pane, stretch), list[Span]()
        for clip in reversed(clips):
            if not self._is_picture(clip):
                if level == max(stretch.panes):
                    self._to_check[_LEFT_AS_THEY_ARE][clip.item.name or "a title"] = None
                    yield clip, {}
                continue
            layer = MovingLayer(clip, self._size_of(clip.item, self._size), self._size, outer)
            states = sample_states(layer, rate)
            if not any(geometry.coverage for _, geometry in states.values()):
                continue
            if pane.is_blurred:
                # Opacity darkens it against black, so a hidden clip would show through.
                if not clip.enabled or not clip.position.without(covered):
                    continue
                covered += [clip.position] if self._hides_all_below(clip, states) else []
                states = {at: (BACKGROUND_BRIGHTNESS * own, g) for at, (own, g) in states.items()}
            offset, speed = clip.keyframe_clock
            self._check(clip)
            yield clip, {round(offset * rate + speed * at): own for at, own in states.items()}

    def _set_motions(self, parent: Item, states: dict[Item, dict[int, LayerState]]) -> None:
        """Gives each clip in a track or stack its motion. One that is not listed becomes a gap."""
        remove_motion(parent)
        children: list[Composable] = list(parent)
        for index, child in enumerate(children):
            if isinstance(child, schema.Track | schema.Stack):
                self._set_motions(child, states)
            elif isinstance(child, schema.Clip) and child not in states:
                parent[index] = self._grid.gap(trimmed_duration(child))
            elif isinstance(child, schema.Clip) and states[child]:
                image = self._size_of(child, self._new_size)
                motion = Motion.from_states(states[child], image, self._new_size)
                if motion.is_rotated and motion.is_cropped:
                    self._to_check[_MAY_BE_MISPLACED][child.name] = None
                remove_motion(child)
                motion.apply_to(child)

    def _check(self, clip: Placement) -> None:
        path = media_path(clip.item, self._footage.folder)
        is_offline = path is not None and path not in self._footage.infos
        is_keyed = any(effects.is_keyed for effects, _, _ in clip.effect_chain())
        if clip.enabled and (is_offline or is_keyed or has_dynamic_zoom(clip.item)):
            self._to_check[_MAY_BE_MISPLACED][clip.item.name] = None

    def _is_picture(self, clip: Placement) -> bool:
        has_file = media_path(clip.item, self._footage.folder) is not None
        return has_file or clip.effects.colour is not None

    def _size_of(self, clip: schema.Clip, default: tuple[int, int]) -> tuple[int, int]:
        video = self._footage.video_of(clip)
        return (video.width, video.height) if video and video.width else default

    def _hides_all_below(self, clip: Placement, states: dict[int, LayerState]) -> bool:
        video = self._footage.video_of(clip.item)
        is_solid = all(opacity >= 1 and g.covers_frame for opacity, g in states.values())
        return is_solid and not (video and video.has_alpha)


def _by_level(panes: Sequence[Pane]) -> dict[_Level, Pane]:
    return {
        (is_front, number): pane
        for is_front in (False, True)
        for number, pane in enumerate((p for p in panes if p.is_blurred != is_front), 1)
    }


def _to_transform(pane: Pane, stretch: _Stretch) -> Transform:
    """Returns the transform that puts a pane's crop at its place, timed by timeline positions."""
    offset = float(stretch.offset)
    start, end = (float(t) + offset for t in (stretch.position.start, stretch.position.end))
    first, stop = (bisect_left(pane.keyframes, t, key=lambda k: k.seconds) for t in (start, end))
    times = sorted({start, end, *(keyframe.seconds for keyframe in pane.keyframes[first:stop])})
    crops = [(at - offset, pane.crop_at(at)) for at in times]
    margins = [(at, (c.left, c.top, 1 - c.right, 1 - c.bottom)) for at, c in crops]
    place = pane.place
    box = {
        "x": (place.left + place.right - 1) / 2,
        "y": (place.top + place.bottom - 1) / 2,
        "width": place.width,
        "height": place.height,
    }
    curves = {name: constant_curve(value) for name, value in box.items()}
    curves |= {side: [(at, own[n]) for at, own in margins] for n, side in enumerate(SIDES)}
    return Transform(curves, "stretch", zooms_to_crop=True)
