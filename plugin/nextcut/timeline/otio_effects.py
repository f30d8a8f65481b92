"""Reads and adjusts the effects that Resolve, Premiere and Kdenlive store in an .otio file."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from opentimelineio import schema
from opentimelineio.core import Item

from nextcut.timeline.effects import (
    ADJUSTMENT_NAME,
    SIDES,
    Effects,
    Fit,
    Transform,
    attached_effects,
    effect_name,
    is_blur,
)
from nextcut.timeline.keyframes import (
    Curve,
    constant_curve,
    fade_curves,
    from_decibels,
    map_curve,
    parse_bounded_float,
    scale_curve,
    value_at,
)
from nextcut.timeline.levels import Level
from nextcut.timeline.otio_access import RESOLVE_KEY, listed, lookup
from nextcut.timeline.times import (
    FrameGrid,
    is_ramp,
    speed_of,
    to_seconds,
    trimmed_duration,
    trimmed_span,
    trimmed_start,
)

PREMIERE_KEY = "PremierePro_OTIO"
# The ids of Resolve's parameters for the lengths of audio and video fades, in frames.
FADE_INS, FADE_OUTS = ("faderIn", "videoFaderIn"), ("faderOut", "videoFaderOut")
# Maps a Resolve parameter to a curve of `Transform` and a sign. Resolve's y axis points up.
_RESOLVE_CURVES = {
    "transformationZoomX": ("scale_x", 1),
    "transformationZoomY": ("scale_y", 1),
    "transformationPan": ("x", 1),
    "transformationTilt": ("y", -1),
    "transformationRotationAngle": ("rotation", 1),
    **{f"crop{side.title()}": (side, 1) for side in SIDES},
}
# Resolve fits a picture into the frame, and counts its position in that fitted size.
RESOLVE_UNITS = Transform(unit="picture", keeps_anchor=True)
# The name and the type number of the inspector's panel that holds a parameter, by its id's start.
_RESOLVE_PANELS = {
    "transformation": ("Transform", 2),
    "crop": ("Cropping", 3),
    "opacity": ("Composite", 1),
    "scale": ("Retime and Scaling", 22),
}
_RESOLVE_FIT = 2
_RESOLVE_FLIPS = {"transformationFlipX": "scale_x", "transformationFlipY": "scale_y"}
_RESOLVE_FITS: dict[int, Fit] = {1: "none", 3: "fill", 4: "stretch"}
_IGNORED_PARAMETERS = ("eq band index", "transformationZoomLink", "cropSoftness")
# Maps a parameter of Premiere's Motion effect to a curve of `Transform` and a factor. The keys are
# the parameters' numbers, since their names are in the user's language.
_MOTION_CURVES = {
    2: ("scale_y", 0.01),
    3: ("scale_x", 0.01),
    5: ("rotation", -1.0),
    **{n: (side, 0.01) for n, side in enumerate(SIDES, 8)},
}
# Premiere stores a clip's level as a fraction of the fader's maximum, which is +15 dB.
_PREMIERE_MAX_GAIN = 10 ** (15 / 20)
_PREMIERE_NORMAL_BLEND = 18
_PREMIERE_OPACITY, _PREMIERE_MOTION = "AE.ADBE Opacity", "AE.ADBE Motion"
_PREMIERE_CROP = "AE.ADBE AECrop"
_KDENLIVE_VIDEO_FADES = ("fade_from_black", "fade_to_black")
_SOLID_GENERATOR = re.compile(r"solid|black|colou?r|matte|slug", re.IGNORECASE)

Parameter = Mapping[str, Any]


def inherent_effects(item: Item) -> Effects:
    """Reads what `effects_of` does, apart from the item's list of OTIO effects."""
    effects = attached_effects(item)
    if isinstance(item, schema.Clip) and effects.colour is None:
        effects.colour = _solid_colour(item)
    return effects


def effects_of(item: Item, rate: Fraction) -> Effects:
    """Reads an item's effects, whichever editor wrote them.

    `rate` is the timeline's frame rate, in which Resolve and Kdenlive count keyframes. An effect
    that cannot be read or applied is listed in `Effects.unapplied`.
    """
    effects = inherent_effects(item)
    if not item.effects:
        return effects
    resolve = _ResolveEffectReader(item, float(rate), effects)
    for effect in listed(item.effects):
        if not effect.enabled or isinstance(effect, schema.LinearTimeWarp):
            continue
        name = effect.name or effect.effect_name or "an effect"
        try:
            if isinstance(effect, schema.TimeEffect):
                effects.time_map = effects.time_map or _read_resolve_ramp(item, effect)
            elif (settings := lookup(effect.metadata, RESOLVE_KEY)) is not None:
                name = str(settings.get("Effect Name") or name)
                resolve.read(settings, name)
            elif (settings := effect.metadata.get(PREMIERE_KEY)) is not None:
                _read_premiere(item, settings, effects, name)
            else:
                _read_kdenlive(item, effect, float(rate), effects, name)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            # Editors' metadata has no schema, and the timeline is still usable without the effect.
            effects.unapplied.append("a speed ramp" if name == "an effect" else name)
    resolve.finish()
    return effects


def set_resolve_level(clip: schema.Clip, level: Level) -> None:
    """Adds Resolve's effect for a volume and its fades to a clip that has none, if it needs one."""
    parameters = [_animated_parameter("volume", level.decibels, 0)] if level.decibels else []
    fades = {FADE_INS[0]: level.fade_in, FADE_OUTS[0]: level.fade_out}
    parameters += [_parameter(id, float(n), 0.0, "Double") for id, n in fades.items() if n]
    if parameters:
        name = "Fairlight Clip Volume and Fades"
        clip.effects.append(_resolve_effect(name, 62, parameters, "Volume"))


def set_resolve_motion(clip: schema.Clip, curves: Mapping[str, Curve]) -> None:
    """Adds Resolve's effects for a transform's curves, in `RESOLVE_UNITS`, and for "opacity".

    Their times are frames from the clip's start. The clip must have none of these settings yet.
    """
    # Whatever the project does with other sizes, this clip is fitted.
    parameters = [_parameter("scale", _RESOLVE_FIT, 0, "UInt")]
    for id, (name, sign) in _RESOLVE_CURVES.items():
        is_scale = name in _RESOLVE_FLIPS.values()
        curve = map_curve(curves[name], abs) if is_scale else scale_curve(curves[name], sign)
        if any(value != is_scale for _, value in curve):
            parameters.append(_animated_parameter(id, curve, is_scale))
    flipped = (id for id, name in _RESOLVE_FLIPS.items() if curves[name][0][1] < 0)
    parameters += [_parameter(id, True, False, "Bool") for id in flipped]
    if any(value != 1 for _, value in curves["opacity"]):
        parameters.append(_animated_parameter("opacity", scale_curve(curves["opacity"], 100), 100))
    present = {s.get("Effect Name"): s for e in clip.effects if (s := e.metadata.get(RESOLVE_KEY))}
    for prefix, (name, number) in _RESOLVE_PANELS.items():
        own = [entry for entry in parameters if entry["Parameter ID"].startswith(prefix)]
        if own and name in present:
            settings = present[name]
            others = settings.get("Parameters") if settings.get("Enabled", True) else None
            settings["Parameters"], settings["Enabled"] = [*(others or ()), *own], True
        elif own:
            clip.effects.append(_resolve_effect(name, number, own))


def remove_motion(item: Item) -> None:
    """Removes all that `effects_of` reads as an item's transforms and opacities."""
    replace(attached_effects(item), transforms=[], opacities=[]).attach_to(item)
    ids = (*_RESOLVE_CURVES, *_RESOLVE_FLIPS, "transformationAnchorPoint", "scale", "opacity")
    ids += (FADE_INS[1], FADE_OUTS[1])
    others = (_PREMIERE_OPACITY, _PREMIERE_MOTION, _PREMIERE_CROP, *_KDENLIVE_VIDEO_FADES)
    for index, effect in reversed(list(enumerate(item.effects))):
        with suppress(AttributeError, KeyError, TypeError):
            if (settings := effect.metadata.get(RESOLVE_KEY)) is not None:
                listed = settings["Parameters"]
                for number in reversed(range(len(listed))):
                    if listed[number]["Parameter ID"] in ids:
                        del listed[number]
            elif (
                effect.metadata.get(PREMIERE_KEY, {}).get("MatchName", effect.effect_name) in others
            ):
                del item.effects[index]


def _resolve_effect(
    name: str, type_number: int, parameters: Sequence[Parameter], short_name: str = ""
) -> schema.Effect:
    names = {"Effect Name": name, "Name": short_name or name, "Type": type_number}
    settings = {**names, "Enabled": True, "Parameters": list(parameters)}
    return schema.Effect(effect_name="Resolve Effect", metadata={RESOLVE_KEY: settings})


def _parameter(id: str, value: float, default: float, kind: str) -> dict[str, Any]:
    values = {"Parameter Value": value, "Default Parameter Value": default}
    return {"Parameter ID": id, **values, "Variant Type": kind}


def _animated_parameter(id: str, curve: Curve, default: float) -> dict[str, Any]:
    """Builds a Resolve parameter from a curve whose times are frames from the clip's start."""
    keyframes = {
        str(int(frame)): {"Value": float(value), "Variant Type": "Double"} for frame, value in curve
    }
    parameter = _parameter(id, float(curve[0][1]), float(default), "Double")
    return parameter | {"Key Frames": keyframes if len(curve) > 1 else {}}


def shift_keyframes(clip: schema.Clip, shift: Fraction, grid: FrameGrid) -> None:
    """Moves a clip's Premiere keyframes by `shift` seconds, after its source range moved that far.

    Premiere's keyframes are on the clock of the source range.
    """
    for effect in clip.effects:
        with suppress(AttributeError, KeyError, TypeError):
            for parameter in effect.metadata[PREMIERE_KEY]["Parameters"]:
                for key in parameter.get("Keyframes") or ():
                    key["Position"] = grid.time(to_seconds(key["Position"]) + shift)


def restart_ramp(clip: schema.Clip, start: float) -> float:
    """Rewrites a clip's Resolve speed ramp for a file whose first `start` seconds are cut off.

    Returns the time in the retimed clip at which the ramp reached `start`, or `start` itself if
    there is no ramp.
    """
    for effect in clip.effects:
        if is_ramp(effect) and RESOLVE_KEY in effect.metadata:
            keys = [list(key) for key in effect.metadata[RESOLVE_KEY]["Key Frames"]]
            zero = value_at(sorted((key[1], key[0]) for key in keys), start)
            later = [[key[0] - zero, key[1] - start, *key[2:]] for key in keys if key[1] > start]
            effect.metadata[RESOLVE_KEY]["Key Frames"] = [[0.0, 0.0, *keys[0][2:]], *later]
            return zero
    return start


def _solid_colour(clip: schema.Clip) -> int | None:
    """Returns a solid colour generator's colour, black by default, or None for any other clip."""
    if not isinstance(reference := clip.media_reference, schema.GeneratorReference):
        return None
    if ADJUSTMENT_NAME.search(clip.name) or not _SOLID_GENERATOR.search(reference.generator_kind):
        return None
    named = re.search(r"'Parameter Value': '#([0-9a-fA-F]{6})'", str(reference.parameters))
    return int(named[1], 16) if named else 0


def _read_resolve_ramp(item: Item, effect: schema.TimeEffect) -> Curve:
    """Reads a Resolve speed ramp as an `Effects.time_map`.

    Each keyframe is a list that starts with a time in the retimed clip and the matching time in the
    file.
    """
    available = item.media_reference.available_range if isinstance(item, schema.Clip) else None
    origin = float(to_seconds(available.start_time)) if available else 0.0
    keyframes = effect.metadata[RESOLVE_KEY]["Key Frames"]
    return sorted(
        (origin + parse_bounded_float(key[0]), origin + parse_bounded_float(key[1]))
        for key in keyframes
    )


class _ResolveEffectReader:
    """Collects one item's Resolve effects into an `Effects`.

    Resolve lists each panel of its inspector as an effect, with the parameters that were changed
    there.
    """

    def __init__(self, item: Item, rate: float, effects: Effects) -> None:
        self._item, self._rate, self._effects = item, rate, effects
        self._curves: dict[str, Curve] = {}
        self._flipped: list[str] = []
        self._fit: Fit = "fit"

    def read(self, settings: Parameter, name: str) -> None:
        """Reads one effect, and lists it as unapplied if it does something that nextcut cannot."""
        if not settings.get("Enabled", True):
            return
        parameters = listed(settings.get("Parameters") or ())
        # A blur plug-in is listed only if the user added it, and it blurs at its defaults too.
        is_unapplied = is_blur(name)
        for parameter in parameters:
            if not self._read_parameter(str(parameter["Parameter ID"]), parameter):
                is_unapplied |= bool(parameter.get("Key Frames")) or _is_changed(parameter)
        if is_unapplied:
            self._effects.unapplied.append("a blend mode" if name == "Composite" else name)

    def finish(self) -> None:
        """Combines the transform, crop and scaling parameters read so far into one `Transform`."""
        for name in self._flipped:
            self._curves[name] = scale_curve(self._curves.get(name, constant_curve(1)), -1)
        if self._curves or self._fit != "fit":
            transform = replace(RESOLVE_UNITS, curves=self._curves, fit=self._fit)
            self._effects.transforms.append(transform)

    def _read_parameter(self, name: str, parameter: Parameter) -> bool:
        """Reads one parameter. Returns False if nextcut can neither apply nor ignore it."""
        effects, value = self._effects, parameter.get("Parameter Value")
        if name in _RESOLVE_CURVES:
            curve_name, sign = _RESOLVE_CURVES[name]
            self._curves[curve_name] = scale_curve(self._curve(parameter), sign)
        elif name == "transformationAnchorPoint":
            self._curves["anchor_x"] = self._curve(parameter, 0)
            self._curves["anchor_y"] = scale_curve(self._curve(parameter, 1), -1)
        elif name in _RESOLVE_FLIPS:
            self._flipped += [_RESOLVE_FLIPS[name]] if value else []
        elif name == "scale":
            self._fit = _RESOLVE_FITS.get(int(parse_bounded_float(value)), "fit")
        elif name == "volume":
            effects.gains.append(from_decibels(self._curve(parameter)))
        elif name == "opacity":
            effects.opacities.append(scale_curve(self._curve(parameter), 0.01))
        elif name in (*FADE_INS, *FADE_OUTS):
            length, duration = (
                parse_bounded_float(value) / self._rate,
                float(trimmed_duration(self._item)),
            )
            ramps = (
                fade_curves(duration, length, 0)
                if name in FADE_INS
                else fade_curves(duration, 0, length)
            )
            (effects.opacities if name.startswith("video") else effects.gains).extend(ramps)
        else:
            return name in _IGNORED_PARAMETERS
        return True

    def _curve(self, parameter: Parameter, part: int | None = None) -> Curve:
        """Reads a parameter as a curve. `part` picks one coordinate if its value is a point."""
        keyed = {at: key["Value"] for at, key in (parameter.get("Key Frames") or {}).items()}
        return sorted(
            (
                parse_bounded_float(frame) / self._rate,
                parse_bounded_float(value if part is None else value[part]),
            )
            for frame, value in (keyed or {0: parameter["Parameter Value"]}).items()
        )


def _is_changed(parameter: Parameter) -> bool:
    return str(parameter.get("Parameter Value")) != str(parameter.get("Default Parameter Value"))


def _read_premiere(item: Item, settings: Parameter, effects: Effects, name: str) -> None:
    """Adds one Premiere effect to `effects`. Its keyframes are on the clock of the source range."""
    start, speed = float(trimmed_start(item)), float(abs(speed_of(item))) or 1
    parameters: dict[int, Parameter] = {p["ID"]: p for p in settings.get("Parameters", ())}

    def curves(number: int, part: str = "") -> Sequence[Curve]:
        """Returns a list that holds the parameter's curve, or is empty if it is not set."""
        parameter = parameters.get(number, {})
        keys = list(parameter.get("Keyframes") or ()) or list(
            filter(None, [parameter.get("StartValue")])
        )
        values = [parse_bounded_float(key["Value"][part] if part else key["Value"]) for key in keys]
        times = [(float(to_seconds(key["Position"])) - start) / speed for key in keys]
        return [sorted(zip(times, values, strict=True))] if keys else []

    kind = str(settings.get("MatchName"))
    if kind == _PREMIERE_OPACITY:
        effects.opacities += [scale_curve(curve, 0.01) for curve in curves(1)]
        if any(curve[0][1] != _PREMIERE_NORMAL_BLEND for curve in curves(2)):
            effects.unapplied.append("a blend mode")
    elif kind == _PREMIERE_MOTION:
        found = {n: scale_curve(c, k) for i, (n, k) in _MOTION_CURVES.items() for c in curves(i)}
        if all(is_uniform[0][1] for is_uniform in curves(4)):
            found["scale_x"] = found.get("scale_y", constant_curve(1))
        for prefix, number in (("", 1), ("anchor_", 6)):
            for axis in "xy":
                for curve in curves(number, axis.upper()):
                    found[prefix + axis] = map_curve(curve, lambda fraction: fraction - 0.5)
        for motion in premiere_motion(found):
            cropped = dict(effects.transforms.pop().curves) if effects.transforms else {}
            effects.transforms.append(replace(motion, curves={**motion.curves, **cropped}))
    elif kind == _PREMIERE_CROP and parameters.keys() >= {1, 2, 3, 4}:
        sides = enumerate(SIDES, 1)
        cropped = {side: scale_curve(curve, 0.01) for n, side in sides for curve in curves(n)}
        # Premiere applies Crop before Motion, in whichever order it lists them.
        placing = effects.transforms.pop(0) if effects.transforms else Transform()
        effects.transforms.insert(0, replace(placing, curves={**placing.curves, **cropped}))
    elif kind.startswith("Internal Volume") or kind == "AudioFader":
        first = min(parameters, default=0)
        level, mute = (first, first + 1) if kind == "AudioFader" else (first + 1, first)
        max_gain = 1 if kind == "AudioFader" else _PREMIERE_MAX_GAIN
        effects.gains += [scale_curve(curve, max_gain) for curve in curves(level)]
        effects.gains += [map_curve(curve, lambda is_on: 1 - is_on) for curve in curves(mute)]
    elif kind != "PanProcessor" or any(v != 0.5 for curve in curves(0) for _, v in curve):
        effects.unapplied.append(effect_name(name, kind))


def _read_kdenlive(
    item: Item, effect: schema.Effect, rate: float, effects: Effects, name: str
) -> None:
    """Adds one effect to `effects`, as Kdenlive's OTIO adapter wrote it up to version 24.12."""
    trimmed, kind = trimmed_span(item), effect.effect_name
    if kind == "volume":
        keyed = effect.metadata["keyframes"].items()
        levels = (
            (parse_bounded_float(at) / rate - float(trimmed.start), parse_bounded_float(db))
            for at, db in keyed
        )
        effects.gains.append(from_decibels(sorted(levels) or constant_curve(0)))
    elif kind in ("fadein", "fadeout", *_KDENLIVE_VIDEO_FADES):
        length = float(to_seconds(effect.metadata["duration"]))
        fade_lengths = (length, 0.0) if kind in ("fadein", "fade_from_black") else (0.0, length)
        (effects.opacities if "_" in kind else effects.gains).extend(
            fade_curves(float(trimmed.duration), *fade_lengths)
        )
    else:
        effects.unapplied.append(name)


def premiere_motion(curves: dict[str, Curve]) -> list[Transform]:
    """Returns a list with the transform for Premiere's Motion curves, or empty if all are default.

    Premiere scales an image from its native size. It does not export Scale to Frame Size, so a clip
    whose Motion is untouched is assumed to fit the frame.
    """
    is_moved = any(
        value != name.startswith("scale") for name, curve in curves.items() for _, value in curve
    )
    return [Transform(curves, "none")] if is_moved else []
