"""Reads and writes a Final Cut clip's audio and video adjustments."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import PurePosixPath

from lxml import etree

from nextcut.formats.fcpxml.times import format_time, read_time
from nextcut.formats.xml_text import Element
from nextcut.timeline.effects import SIDES, Effects, Fit, Transform, effect_name
from nextcut.timeline.keyframes import (
    Curve,
    constant_curve,
    fade_curves,
    from_decibels,
    mute_curve,
    scale_curve,
)
from nextcut.timeline.levels import Level
from nextcut.timeline.motion import OPACITY, Motion
from nextcut_proto.time import Span

_FITS: dict[str, Fit] = {"fill": "fill", "none": "none"}
_UNAPPLIED_AUDIO_TAGS = re.compile(
    r"filter-audio|adjust-(panner|EQ|matchEQ|loudness|\w+Reduction|voice\w+)"
)
_UNAPPLIED_VIDEO_TAGS = re.compile(
    r"filter-video.*|adjust-(corners|stabilization|360-transform|reorient)"
)
# Final Cut counts positions and crops in hundredths of a height.
_UNITS, _CROP_FACTOR = Transform(unit="height"), 0.01
# For each attribute of <adjust-transform>: its default, and a curve name and a factor per number.
_TRANSFORM = (
    ("position", "0 0", (("x", 0.01), ("y", -0.01))),
    ("anchor", "0 0", (("anchor_x", 0.01), ("anchor_y", -0.01))),
    ("scale", "1 1", (("scale_x", 1.0), ("scale_y", 1.0))),
    ("rotation", "0", (("rotation", 1.0),)),
)


def add_audio_effects(effects: Effects, owner: Element, clip_span: Span) -> None:
    """Adds the audio adjustments of a clip, or of one of its audio components, to `effects`.

    `clip_span` is the part that plays, in the time that the keyframes use.
    """
    for volume in owner.iterchildren("adjust-volume"):
        effects.gains.append(from_decibels(_curve(volume, "amount", "0dB", clip_span.start)))
        effects.gains += _fades(volume, clip_span)
    for mute in owner.iterchildren("mute"):
        start = (
            read_time(mute, "start") if "start" in mute.attrib else clip_span.start
        ) - clip_span.start
        length = read_time(mute, "duration") if "duration" in mute.attrib else clip_span.duration
        effects.gains.append(mute_curve(float(start), float(start + length)))
    effects.unapplied += _effect_names(owner, _UNAPPLIED_AUDIO_TAGS)


def add_video_effects(effects: Effects, owner: Element, clip_span: Span) -> None:
    """Adds a clip's video adjustments to `effects`. `clip_span` is as in `add_audio_effects`."""
    for blend in owner.iterchildren("adjust-blend"):
        effects.opacities.append(_curve(blend, "amount", "1", clip_span.start))
        effects.opacities += _fades(blend, clip_span)
        if not re.match(r"0\b|normal", blend.get("mode", "0"), re.IGNORECASE):
            effects.unapplied.append("a blend mode")
    curves: dict[str, Curve] = {}
    for transform in filter(_is_enabled, owner.iterchildren("adjust-transform")):
        for name, default, parts in _TRANSFORM:
            for part, (curve_name, factor) in enumerate(parts):
                curves[curve_name] = scale_curve(
                    _curve(transform, name, default, clip_span.start, part), factor
                )
    mode = "trim"
    for crop in filter(_is_enabled, owner.iterchildren("adjust-crop")):
        curves |= _crop(crop.findall(f"{(mode := crop.get('mode', mode))}-rect"), clip_span)
    conform = owner.find("adjust-conform")
    fit = _FITS.get("fit" if conform is None else conform.get("type", "fit"), "fit")
    if curves or fit != "fit":
        placed = replace(_UNITS, curves=curves, fit=fit, zooms_to_crop=mode != "trim")
        effects.transforms.append(placed)
    effects.unapplied += _effect_names(owner, _UNAPPLIED_VIDEO_TAGS)


def write_motion(clip: Element, motion: Motion, start: Fraction, rate: Fraction) -> None:
    """Adds a clip's crop, transform and opacity. `start` is its first frame's local time."""
    motion = motion.in_units(_UNITS)

    def set_value(element: Element, name: str, parts: Sequence[tuple[str, float]]) -> None:
        texts = [
            (frame, " ".join(f"{v / f + 0:.8g}" for v, (_, f) in zip(values, parts, strict=True)))
            for frame, values in motion.keyframes(*(curve for curve, _ in parts))
        ]
        element.set(name, texts[0][1])
        if len(texts) > 1:
            parameter = etree.SubElement(element, "param", name=name)
            # Final Cut ignores a parameter whose keyframes have an attribute that it cannot have.
            curve = {} if name == "rotation" else {"curve": "linear"}
            _add_keyframes(parameter, texts, start, rate, **curve)

    if motion.is_cropped:
        trim = etree.SubElement(etree.SubElement(clip, "adjust-crop", mode="trim"), "trim-rect")
        for side in SIDES:
            set_value(trim, side, [(side, _CROP_FACTOR)])
    etree.SubElement(clip, "adjust-conform", type=_UNITS.fit)
    transform = etree.SubElement(clip, "adjust-transform")
    for name, _, parts in _TRANSFORM:
        if parts[0][0] in motion.curves:
            set_value(transform, name, parts)
    if not motion.is_opaque:
        set_value(etree.SubElement(clip, "adjust-blend"), "amount", [(OPACITY, 1)])


def write_level(clip: Element, level: Level, start: Fraction, rate: Fraction) -> None:
    """Adds a clip's volume and fades, if it has any. `start` is its first frame's local time."""
    if level == Level():
        return
    texts = [(frame, f"{decibels:.2f}dB") for frame, decibels in level.decibels]
    volume = etree.SubElement(clip, "adjust-volume", amount=texts[0][1] if texts else "0dB")
    parameter = etree.Element("param", name="amount")
    for tag, frames in (("fadeIn", level.fade_in), ("fadeOut", level.fade_out)):
        if frames:
            etree.SubElement(parameter, tag, type="linear", duration=format_time(frames / rate))
    if len(texts) > 1:
        _add_keyframes(parameter, texts, start, rate)
    if len(parameter):
        volume.append(parameter)


def _add_keyframes(
    parameter: Element,
    texts: Sequence[tuple[int, str]],
    start: Fraction,
    rate: Fraction,
    **attributes: str,
) -> None:
    """Animates a `<param>`. Frames count from the time `start`."""
    keys = etree.SubElement(parameter, "keyframeAnimation")
    for frame, text in texts:
        values = {"time": format_time(start + frame / rate), "value": text}
        etree.SubElement(keys, "keyframe", values | attributes)


def _crop(rectangles: list[Element], clip_span: Span) -> dict[str, Curve]:
    """Returns a curve for each side. A Ken Burns crop has two rectangles: the start and the end."""
    if len(rectangles) == 1:
        curves = {side: _curve(rectangles[0], side, "0", clip_span.start) for side in SIDES}
        return {side: scale_curve(curve, _CROP_FACTOR) for side, curve in curves.items()}
    ends = list(zip((0, float(clip_span.duration)), rectangles, strict=False))
    return {
        side: [(time, _numbers(rectangle.get(side, "0"))[0] / 100) for time, rectangle in ends]
        for side in SIDES
        if ends
    }


def _curve(adjustment: Element, name: str, default: str, start: Fraction, part: int = 0) -> Curve:
    """Returns the curve of an adjustment's value. `part` is 0 for X and 1 for Y.

    The value is an attribute, or a `<param>` with keyframes, or one such `<param>` for each axis.
    """
    text = adjustment.get(name, default)
    for parameter in adjustment.iterchildren("param"):
        if parameter.get("name", "").lower() != name:
            continue
        if (axis := parameter.find(f"param[@name='{'XY'[part]}']")) is not None:
            parameter, text, part = axis, str(_numbers(text)[part]), 0
        text = parameter.get("value", text)
        if keyframes := parameter.findall("keyframeAnimation/keyframe"):
            return sorted(
                (float(read_time(key, "time") - start), _numbers(key.get("value", text))[part])
                for key in keyframes
            )
    return constant_curve(_numbers(text)[part])


def _numbers(text: str) -> list[float]:
    """Parses a value as X and Y. A single number stands for both."""
    numbers = [max(float(word), -1e9) for word in text.lower().replace("db", "").split()]
    if not all(math.isfinite(number) and number < 1e9 for number in numbers):
        raise ValueError(f"{text} is out of range")
    return [numbers[0], numbers[-1]]


def _fades(adjustment: Element, clip_span: Span) -> list[Curve]:
    fade_in, fade_out = (
        sum(float(read_time(fade, "duration")) for fade in adjustment.iterfind(f"param/{tag}"))
        for tag in ("fadeIn", "fadeOut")
    )
    return fade_curves(float(clip_span.duration), fade_in, fade_out)


def _is_enabled(element: Element) -> bool:
    return element.get("enabled") != "0"


def _effect_names(owner: Element, tags: re.Pattern[str]) -> list[str]:
    """Returns the names of the enabled child effects whose tags match."""
    matches = (child for child in owner.iterchildren("*") if tags.fullmatch(str(child.tag)))
    # A mask holds the filter that it limits.
    effects = (
        child.find("filter-video") if "mask" in str(child.tag) else child
        for child in matches
        if _is_enabled(child)
    )
    return [_display_name(effect) for effect in effects if effect is not None]


def _display_name(effect: Element) -> str:
    uids = effect.xpath("/*/resources/effect[@id=$ref]/@uid", ref=effect.get("ref", ""))
    id = PurePosixPath(uids[0]).stem if uids else ""
    return effect_name(effect.get("name") or str(effect.tag).partition("-")[2], id)
