"""Flattens a timeline into the form that the engine analyses, previews and renders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from opentimelineio import schema

from nextcut.timeline.edit import Edit
from nextcut.timeline.geometry import fitted
from nextcut.timeline.names import format_names
from nextcut.timeline.overlaps import SpanIndex, split_at_edges
from nextcut.timeline.placements import Placement
from nextcut.timeline.playback import audible_parts, geometry_of, layer_keyframes, spans_where
from nextcut.timeline.times import clamp_span_for_wire, to_seconds, trimmed_duration
from nextcut_proto.time import Span
from nextcut_proto.values import FlatTimeline, Layer, LayerKeyframe

_BLACK = 0


@dataclass(frozen=True)
class _VisibleClip:
    """A video clip that is drawn, unless a higher one hides it."""

    clip: Placement
    keyframes: tuple[LayerKeyframe, ...]
    # The spans of the timeline in which it hides everything below.
    covers: Sequence[Span]


def flatten_timeline(edit: Edit) -> FlatTimeline:
    """Returns what a timeline shows and plays, as a `FlatTimeline`.

    Its `layers` are left empty if they would only repeat the shots, with nothing to composite.
    """
    enabled_audio = [clip for clip in edit.clips_with_transitions if clip.is_audio and clip.enabled]
    audio = edit.to_placed_clips(
        part for clip in enabled_audio for part in audible_parts(clip, edit.rate)
    )
    shots, layers = edit.to_placed_clips(edit.shots), tuple(_layers(edit))
    in_order = sorted(layers, key=lambda layer: layer.position.start)
    is_plain = [layer for layer, _ in groupby(in_order)] == [
        Layer(shot.position, shot) for shot in shots
    ]
    return FlatTimeline(
        duration=trimmed_duration(edit.timeline.tracks),
        rate=edit.rate,
        start_seconds=to_seconds(edit.timeline.global_start_time),
        pictures=shots,
        sounds=audio,
        layers=() if is_plain else layers,
        width=edit.size[0],
        height=edit.size[1],
        is_muted=not audio and any(clip.is_audio for clip in edit.clips_with_transitions),
    )


def rendering_notes(edit: Edit, spans: Sequence[Span]) -> list[str]:
    """Returns notes for the user on how rendered videos of these spans differ from the edit."""
    left_out, blurred, unapplied = (dict[str, None]() for _ in range(3))
    rendered = SpanIndex(sorted(span for span in spans if span.duration))
    for clip in edit.clips_with_transitions:
        if not clip.enabled or not rendered.overlapping(clip.position):
            continue
        names = [name for effects, _, _ in clip.effect_chain() for name in effects.unapplied]
        if not clip.is_audio and _is_blurred(clip):
            blurred[clip.item.name or "an adjustment clip"] = None
        elif not clip.is_audio and (_is_title(edit, clip) or edit.is_keyed_overlay(clip)):
            left_out[clip.item.name or "a title"] = None
        unapplied.update(dict.fromkeys(names))
    transitions = edit.timeline.find_children(descended_from_type=schema.Transition)
    others = (t for t in transitions if t.transition_type != "SMPTE_Dissolve")
    unapplied.update(dict.fromkeys(t.name or "a transition" for t in others))
    differences = {
        "These titles and keyed overlays are left out of the videos": left_out,
        "These clips have a blur or mosaic, so their whole frame is blurred": blurred,
        "The videos lack these effects": unapplied,
    }
    return [
        f"{fact}: {format_names(list(names))}. Export from your editor to keep them as they are."
        for fact, names in differences.items()
        if names
    ]


def _is_blurred(clip: Placement) -> bool:
    return any(effects.is_blurred for effects, _, _ in clip.effect_chain())


def _is_title(edit: Edit, clip: Placement) -> bool:
    return not edit.has_file(clip) and clip.effects.colour is None


def _layers(edit: Edit) -> Iterator[Layer]:
    """Yields the layers to composite, lowest first, without their fully hidden parts."""
    clips = list(_visible_clips(edit))
    covers = [(index, span) for index, visible in enumerate(clips) for span in visible.covers]
    positions = [visible.clip.position for visible in clips]
    edges, slices = split_at_edges([*positions, *(span for _, span in covers)])
    # For each interval between two edges, the index of the lowest clip that still shows.
    lowest = [0] * len(edges)
    for (index, _), covered in zip(covers, slices[len(clips) :], strict=True):
        lowest[covered] = [index] * (covered.stop - covered.start)
    for index, visible in enumerate(clips):
        first = slices[index].start
        for shows, run in groupby([bottom <= index for bottom in lowest[slices[index]]]):
            start, first = first, first + len(list(run))
            if shows:
                yield _to_layer(edit, visible, Span(edges[start], edges[first]))


def _visible_clips(edit: Edit) -> Iterator[_VisibleClip]:
    """Yields the video clips that the engine can draw, lowest first."""
    for clip in edit.clips_with_transitions:
        if not clip.enabled or clip.is_audio or edit.is_keyed_overlay(clip):
            continue
        if _is_title(edit, clip) and not _is_blurred(clip):
            continue
        if edit.has_file(clip) and not edit.has_video(clip):
            continue
        media_size, info = edit.size_of(clip), edit.info_of(clip)
        keyframes = layer_keyframes(clip, media_size, edit.size)
        has_alpha = info.video.has_alpha if info and info.video else False
        if edit.is_transparent(clip) and info is None:
            continue
        if has_alpha or edit.is_transparent(clip) or _is_title(edit, clip):
            covers = []
        elif keyframes:
            covers = list(spans_where(keyframes, _hides_all_below, clip.position, edit.rate))
        else:
            covers = [clip.position] if fitted(media_size, edit.size).covers_frame else []
        if not keyframes or any(keyframe.opacity for keyframe in keyframes):
            yield _VisibleClip(clip, keyframes, covers)


def _hides_all_below(keyframe: LayerKeyframe) -> bool:
    return keyframe.opacity >= 1 and geometry_of(keyframe).covers_frame


def _to_layer(edit: Edit, visible: _VisibleClip, position: Span) -> Layer:
    clip = visible.clip.with_position(position)
    looks = visible.keyframes, _is_blurred(clip)
    if placed := edit.to_placed_clips([clip]):
        return Layer(placed[0].position, placed[0], None, *looks)
    # Draw an offline clip black, since it may be there to hide what is below.
    colour = _BLACK if edit.has_file(clip) else clip.effects.colour
    return Layer(clamp_span_for_wire(position), None, colour, *looks)
