"""What a timeline shows and plays, as the engine takes it for analysis, previews and videos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from opentimelineio import schema

from nextcut.timeline.edit import Edit
from nextcut.timeline.geometry import Geometry
from nextcut.timeline.placements import Placement
from nextcut.timeline.playback import audible_parts, geometry_of, layer_keyframes, spans_where
from nextcut.timeline.times import seconds, sendable_span, trimmed_span
from nextcut_proto.time import Span
from nextcut_proto.values import Layer, LayerKeyframe, Layout, Placed

_BLACK = 0


@dataclass(frozen=True)
class _Picture:
    clip: Placement
    keyframes: tuple[LayerKeyframe, ...]
    # Where nothing below it shows.
    covers: Sequence[Span]


def layout_of(edit: Edit) -> Layout:
    heard = [clip for clip in edit.with_transitions if clip.is_sound and clip.enabled]
    sounds = edit.placed(part for clip in heard for part in audible_parts(clip, edit.rate))
    pictures, layers = edit.placed(edit.shots), tuple(_layers(edit))
    is_plain = set(layers) == {Layer(picture.position, picture) for picture in pictures}
    return Layout(
        duration=trimmed_span(edit.timeline.tracks).duration,
        rate=edit.rate,
        start_seconds=seconds(edit.timeline.global_start_time),
        pictures=pictures,
        sounds=sounds,
        layers=() if is_plain else layers,
        width=edit.size[0],
        height=edit.size[1],
        is_muted=not sounds and any(clip.is_sound for clip in edit.with_transitions),
    )


def rendering_notes(edit: Edit, spans: Sequence[Span]) -> list[str]:
    """For the user: how videos of these stretches differ from the edit."""
    left_out, blurred, unapplied = (dict[str, None]() for _ in range(3))
    for clip in edit.with_transitions:
        if not clip.enabled or not any(map(clip.position.overlap, spans)):
            continue
        names = [name for effects, _, _ in clip.with_parents() for name in effects.unapplied]
        if not clip.is_sound and _is_blurred(clip):
            blurred[clip.item.name or "an adjustment clip"] = None
        elif not clip.is_sound and (_is_title(edit, clip) or edit.is_keyed_overlay(clip)):
            left_out[clip.item.name or "a title"] = None
        unapplied.update(dict.fromkeys(names))
    transitions = edit.timeline.find_children(descended_from_type=schema.Transition)
    others = (own for own in transitions if own.transition_type != "SMPTE_Dissolve")
    unapplied.update(dict.fromkeys(own.name or "a transition" for own in others))
    said = {
        "These titles and keyed overlays are left out of the videos": left_out,
        "These clips hide something by a blur, so all of each is blurred": blurred,
        "The videos lack these effects": unapplied,
    }
    return [
        f"{fact}: {_listed(list(names))}. Export from your editor to keep them as they are."
        for fact, names in said.items()
        if names
    ]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "")


def _is_blurred(clip: Placement) -> bool:
    return any(effects.is_blurred for effects, _, _ in clip.with_parents())


def _is_title(edit: Edit, clip: Placement) -> bool:
    return not edit.has_file(clip) and clip.effects.colour is None


def _layers(edit: Edit) -> Iterator[Layer]:
    pictures = list(_pictures(edit))
    spans = (span for own in pictures for span in (own.clip.position, *own.covers))
    edges = sorted({time for span in spans for time in (span.start, span.end)})
    numbers = {time: number for number, time in enumerate(edges)}
    # Between each two edges, the lowest picture that still shows.
    lowest = [0] * len(edges)
    for index, picture in enumerate(pictures):
        for span in picture.covers:
            first, end = numbers[span.start], numbers[span.end]
            lowest[first:end] = [index] * (end - first)
    for index, picture in enumerate(pictures):
        first, end = numbers[picture.clip.position.start], numbers[picture.clip.position.end]
        for shows, run in groupby([own <= index for own in lowest[first:end]]):
            start, first = first, first + len(list(run))
            if shows:
                yield from _layer(edit, picture, Span(edges[start], edges[first]))


def _pictures(edit: Edit) -> Iterator[_Picture]:
    for clip in edit.with_transitions:
        if not clip.enabled or clip.is_sound or edit.is_keyed_overlay(clip):
            continue
        if _is_title(edit, clip) and not _is_blurred(clip):
            continue
        if edit.has_file(clip) and not edit.has_picture(clip):
            continue
        own, info = edit.size_of(clip), edit.info_of(clip)
        keyframes = layer_keyframes(clip, own, edit.size)
        has_alpha = info.picture.has_alpha if info and info.picture else False
        if edit.is_transparent(clip) and info is None:
            continue
        if has_alpha or edit.is_transparent(clip) or _is_title(edit, clip):
            covers = []
        elif keyframes:
            covers = list(spans_where(keyframes, _covers, clip.position, edit.rate))
        else:
            covers = [clip.position] if Geometry.of([], own, edit.size).covers else []
        if not keyframes or any(keyframe.opacity for keyframe in keyframes):
            yield _Picture(clip, keyframes, covers)


def _covers(keyframe: LayerKeyframe) -> bool:
    return keyframe.opacity >= 1 and geometry_of(keyframe).covers


def _layer(edit: Edit, picture: _Picture, position: Span) -> Iterator[Layer]:
    clip = picture.clip.during(position)
    layer = Layer(sendable_span(position), None, None, picture.keyframes, _is_blurred(clip))
    placed: Sequence[Placed] = edit.placed([clip]) if edit.has_file(clip) else ()
    if placed:
        yield replace(layer, position=placed[0].position, clip=placed[0])
    elif edit.has_file(clip):
        # An offline clip may be there to hide what is below.
        yield replace(layer, colour=_BLACK)
    else:
        yield replace(layer, colour=clip.effects.colour)
