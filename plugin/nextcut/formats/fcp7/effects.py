"""Reads and writes the filters of a clip in Final Cut Pro 7 XML, such as levels and motion."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from nextcut.formats.fcp7.nodes import Node
from nextcut.formats.time_map import NORMAL_SPEED, TimeMap
from nextcut.formats.xml_text import Element
from nextcut.timeline.cut_list import CutListEvent
from nextcut.timeline.effects import SIDES, Effects, Transform, effect_name
from nextcut.timeline.keyframes import Curve, constant_curve, parse_bounded_float, scale_curve
from nextcut.timeline.levels import linear_keyframes
from nextcut.timeline.motion import OPACITY, Motion
from nextcut.timeline.otio_effects import premiere_motion

# Frames from a clip's start, each with a parameter's numbers.
_Keyframes = Sequence[tuple[int, Sequence[float]]]

_FLIPS = {"horizontal flip": "scale_x", "vertical flip": "scale_y"}
# Premiere scales a clip from its size in pixels, and gives its centre as a fraction of that size.
# Final Cut gives the centre as a fraction of the frame.
_PREMIERE_UNITS = Transform(fit="none", unit="picture")
_PERCENT, _CLOCKWISE = 0.01, -1
_BLUR_RADIUS_IN_HEIGHTS = 0.07


def read_effects(
    element: Element, first: Fraction, rate: Fraction, is_from_premiere: bool
) -> Effects:
    """Returns the effects of a clip's or a track's enabled filters.

    Keyframe times in the file count frames at `rate`. `first` is the keyframe time, in seconds, at
    which the clip starts.
    """
    effects, curves = Effects(), dict[str, Curve]()

    def curve(effect: Element, name: str, default: float, part: str = "") -> Curve:
        parameter = effect.find(f"parameter[parameterid='{name}']")
        if parameter is None:
            return constant_curve(default)
        keyframes = [
            (_number(key, "when", 0) / rate - first, _number(key, f"value{part}", default))
            for key in parameter.iterfind("keyframe")
        ]
        return sorted(keyframes) or constant_curve(_number(parameter, f"value{part}", default))

    flips = []
    for kind, effect in _filters(element):
        if kind == "audiolevels":
            effects.gains.append(curve(effect, "level", 1))
        elif kind == "opacity":
            effects.opacities.append(scale_curve(curve(effect, "opacity", 100), _PERCENT))
        elif kind == "basic":
            curves["scale_x"] = curves["scale_y"] = scale_curve(
                curve(effect, "scale", 100), _PERCENT
            )
            curves["rotation"] = scale_curve(curve(effect, "rotation", 0), _CLOCKWISE)
            for prefix, name in (("", "center"), ("anchor_", "centerOffset")):
                curves[f"{prefix}x"] = curve(effect, name, 0, "/horiz")
                curves[f"{prefix}y"] = curve(effect, name, 0, "/vert")
            cropped = {s: scale_curve(curve(effect, f"{s}crop", 0), _PERCENT) for s in SIDES}
            curves = cropped | curves
        elif kind == "crop":
            curves |= {side: scale_curve(curve(effect, side, 0), _PERCENT) for side in SIDES}
        elif kind in _FLIPS:
            flips.append(Transform({_FLIPS[kind]: constant_curve(-1)}))
        elif kind != "timeremap" and not (
            kind == "audiopan" and curve(effect, "pan", 0)[0][1] == 0
        ):
            effects.unapplied.append(effect_name(effect.findtext("name") or kind, kind))
    if element.findtext("compositemode", "normal") != "normal":
        effects.unapplied.append("a blend mode")
    unit = _PREMIERE_UNITS.unit if is_from_premiere else "frame"
    effects.transforms = [*(replace(t, unit=unit) for t in premiere_motion(curves)), *flips]
    return effects


def write_filters(item: Node, event: CutListEvent) -> None:
    """Adds the filters for an event's speed, audio level, motion and blur to its clip."""
    kind = "audio" if event.audio_track else "video"
    if event.speed != 1:
        effect = _add_effect(item, "Time Remap", "timeremap", "motion", kind)
        effect.add("parameter", parameterid="variablespeed", value=0)
        effect.add("parameter", parameterid="speed", value=float(100 * abs(event.speed)))
        effect.add("parameter", parameterid="reverse", value=str(event.speed < 0).upper())
    if event.gain:
        effect = _add_effect(item, "Audio Levels", "audiolevels", "audiolevels", kind)
        # The format has no fades, and counts in linear gain.
        levels = [(at, [gain]) for at, gain in linear_keyframes(event.gain)]
        _add_parameter(effect, "level", levels, event)
    if event.motion:
        _write_motion(item, event.motion.in_units(_PREMIERE_UNITS), event)


def _write_motion(item: Node, motion: Motion, event: CutListEvent) -> None:
    def add(effect: Node, id: str, keyframes: _Keyframes, unit: float) -> None:
        scaled = [(at, [value / unit + 0 for value in values]) for at, values in keyframes]
        _add_parameter(effect, id, scaled, event).attributes["authoringApp"] = "PremierePro"

    if event.is_background:
        blur = _add_effect(item, "Gaussian Blur", "Gaussian Blur", "Blur", "video", "filter")
        add(blur, "radius", [(0, [min(100, _BLUR_RADIUS_IN_HEIGHTS * motion.image[1])])], 1)
    basic = _add_effect(item, "Basic Motion", "basic", "motion", "video")
    # At exactly 100%, a centred clip would pass for an untouched one, which is fitted.
    scales = [(at, [abs(scale) + 1e-7]) for at, (scale,) in motion.keyframes("scale_y")]
    add(basic, "scale", scales, _PERCENT)
    add(basic, "rotation", motion.keyframes("rotation"), _CLOCKWISE)
    add(basic, "center", motion.keyframes("x", "y"), 1)
    if motion.is_cropped:
        crop = _add_effect(item, "Crop", "crop", "motion", "video")
        for side in SIDES:
            add(crop, side, motion.keyframes(side), _PERCENT)
    if not motion.is_opaque:
        opacity = _add_effect(item, "Opacity", "opacity", "motion", "video")
        add(opacity, "opacity", motion.keyframes(OPACITY), _PERCENT)


def _add_effect(
    item: Node, name: str, id: str, category: str, kind: str, effect_type: str = ""
) -> Node:
    fields = {"effectcategory": category, "effecttype": effect_type or category, "mediatype": kind}
    return item.add("filter").add("effect", name=name, effectid=id, **fields)


def _add_parameter(effect: Node, id: str, keyframes: _Keyframes, event: CutListEvent) -> Node:
    """Adds a parameter whose values are each one number, or the two of a point."""

    def add_value(parent: Node, numbers: Sequence[float]) -> None:
        texts = [f"{number:.6f}" for number in numbers]
        if len(texts) == 1:
            parent.add_texts(value=texts[0])
        else:
            parent.add("value", horiz=texts[0], vert=texts[1])

    parameter = effect.add("parameter", parameterid=id, name=id.title())
    add_value(parameter, keyframes[0][1])
    for frame, numbers in keyframes if len(keyframes) > 1 else ():
        add_value(parameter.add("keyframe", when=event.source_frame + frame), numbers)
    return parameter


def read_time_map(clip: Element, rate: Fraction, length: Fraction, first: Fraction) -> TimeMap:
    """Returns a clip's time map. A freeze frame shows the time `first`, its in point.

    In points count frames of the retimed clip. In reverse, they count from the end of the media,
    which lasts `length` seconds.
    """
    for effect in (effect for kind, effect in _filters(clip) if kind == "timeremap"):
        values = {p.findtext("parameterid"): p.findtext("value") for p in effect.iter("parameter")}
        keys = effect.findall("parameter[parameterid='graphdict']/keyframe")
        if values.get("variablespeed") in ("1", "TRUE") and len(keys) > 1:
            points = (
                [Fraction(k.findtext(tag, "0")) / rate for tag in ("when", "value")] for k in keys
            )
            return TimeMap(points=sorted((time, value) for time, value in points))
        speed = Fraction(values.get("speed") or 100) / 100
        if speed < 0 or values.get("reverse") == "TRUE":
            return TimeMap(-abs(speed), length)
        return TimeMap(speed) if speed else TimeMap(speed, first)
    return NORMAL_SPEED


def is_enabled(element: Element) -> bool:
    """Returns whether a clip, track or filter is enabled, which is the default."""
    return not is_false(element.findtext("enabled", ""))


def is_false(text: str) -> bool:
    """Whether a text is the format's word for false."""
    return text.strip().upper() == "FALSE"


def _filters(element: Element) -> Iterator[tuple[str, Element]]:
    """Yields the lower-case id and the `<effect>` element of each enabled filter."""
    for filter_element in filter(is_enabled, element.iterfind("filter")):
        for effect in filter_element.iterfind("effect"):
            yield effect.findtext("effectid", "").strip().lower(), effect


def _number(parent: Element, path: str, default: float) -> float:
    return parse_bounded_float(parent.findtext(path) or default)
