"""Reads MLT's filters and compositions: volume, fades, transform, crop, opacity and time remap."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from nextcut.formats.errors import damaged_error
from nextcut.formats.kdenlive.mlt import MltFile, get_property
from nextcut.formats.time_map import TimeMap
from nextcut.formats.xml_text import Element
from nextcut.timeline.effects import SIDES, Effects, Transform
from nextcut.timeline.keyframes import (
    STEP_SECONDS,
    Curve,
    constant_curve,
    from_decibels,
    map_curve,
    scale_curve,
    value_at,
)

FLIPS = {"avfilter.hflip": "scale_x", "avfilter.vflip": "scale_y"}
# The services that place the image in a rectangle, each with the property that holds the rectangle.
_RECTANGLES = {"qtblend": "rect", "affine": "transition.rect", "composite": "geometry"}
_FADES = ("fade_from_black", "fade_to_black")
_IGNORED_SERVICES = ("audiolevel", "avfilter.fieldorder", "avfilter.subtitles")
_AUDIO_SERVICES = re.compile(
    r"volume|panner|audio(?!wave|spec)|channel|mono|ladspa|sox|lv2|vst|\w*loudness|rbpitch|"
    r"avfilter\.(a(?!lpha|vg|mplify|tadenoise)|.*(pass|shelf|norm)|band|bass|treble|compand|"
    r"deesser|equalizer|flanger|stereo|tremolo|vibrato|volume)"
)
_NAMED_COLOURS = {"white": 0xFFFFFF, "red": 0xFF0000, "green": 0x00FF00, "blue": 0x0000FF}
_KEYFRAME = re.compile(r"(?:(-?[\d:.,]+)([^\d=]?)=)?(.+)")
_NUMBER = re.compile(r"(-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(%?)")


class EffectReader:
    """Converts MLT filters and compositions, and adds them to one item's `Effects`.

    All frame numbers, `item_frames` included, count frames of the service that the item plays.
    """

    def __init__(self, mlt: MltFile, effects: Effects, item_frames: range, is_audio: bool) -> None:
        self._mlt, self._effects, self._item_frames, self._is_audio = (
            mlt,
            effects,
            item_frames,
            is_audio,
        )
        self._size = mlt.size or (720, 576)
        # Crops and flips that wait to become part of the next transform, which places the image.
        self._pending: dict[str, Curve] = {}

    def add_filters(self, owners: Iterable[Element]) -> None:
        """Adds the enabled filters of each entry or service, in order."""
        for effect in (f for owner in owners for f in owner.iterchildren("filter")):
            if (
                get_property(effect, "disable") != "1"
                and get_property(effect, "mlt_service") not in _IGNORED_SERVICES
            ):
                (self._add_audio_filter if self._is_audio else self._add_video_filter)(effect)
        if self._pending:
            self._effects.transforms.append(Transform(self._pending, zooms_to_crop=True))
            self._pending = {}

    def add_composition(self, composition: Element) -> None:
        """Adds a composition (an MLT transition) that has this item's track on top."""
        service, frames = get_property(composition, "mlt_service"), self._active_frames(composition)
        if service in _RECTANGLES and get_property(
            composition, name := _RECTANGLES[service].split(".")[-1]
        ):
            self._add_transform(composition, name, frames)
        elif service in ("luma", "movit.luma_mix"):
            ends = (1.0, 0.0) if get_property(composition, "reverse") == "1" else (0.0, 1.0)
            ramp = list(zip(map(self._seconds, (frames.start, frames.stop)), ends, strict=True))
            self._effects.opacities.append(self._limit_to(ramp, frames, 1))
        elif (
            service == "frei0r.cairoblend" and get_property(composition, "1", "normal") == "normal"
        ):
            self._effects.opacities.append(
                self._limit_to(self._curve(composition, "0", frames, 1), frames, 1)
            )
        elif service not in _RECTANGLES:
            self._effects.unapplied.append(
                f"the blend mode {get_property(composition, 'kdenlive_id', service)}"
            )

    def _add_audio_filter(self, effect: Element) -> None:
        service, frames = get_property(effect, "mlt_service"), self._active_frames(effect)
        if service == "volume":
            self._effects.gains.append(self._limit_to(self._gain(effect, frames), frames, 1))
        elif service == "avfilter.volume" and get_property(effect, "av.volume"):
            gain = constant_curve(_parse_gain(get_property(effect, "av.volume")))
            self._effects.gains.append(self._limit_to(gain, frames, 1))
        elif _is_audio_filter(effect) and not (
            service == "panner" and get_property(effect, "start") == "0.5"
        ):
            self._effects.unapplied.append(get_property(effect, "kdenlive_id", service))

    def _gain(self, effect: Element, frames: range) -> Curve:
        if get_property(effect, "level"):
            return from_decibels(self._curve(effect, "level", frames, 0))
        first = _parse_gain(get_property(effect, "gain", "1"))
        last = _parse_gain(get_property(effect, "end")) if get_property(effect, "end") else first
        return [(self._seconds(frames.start), first), (self._seconds(frames.stop - 1), last)]

    def _add_video_filter(self, effect: Element) -> None:
        service, frames = get_property(effect, "mlt_service"), self._active_frames(effect)
        name = get_property(effect, "kdenlive_id", service)
        if service in ("qtblend", "affine") and get_property(effect, _RECTANGLES[service]):
            self._add_transform(effect, _RECTANGLES[service], frames)
        elif service == "brightness" and (name in _FADES or get_property(effect, "alpha")):
            fades = [self._curve(effect, part, frames, 1) for part in ("level", "alpha")]
            # An alpha under 0 means that it follows the level.
            fades = [map_curve(fade, lambda value: 1 if value < 0 else value) for fade in fades]
            self._effects.opacities += [self._limit_to(fade, frames, 1) for fade in fades]
        elif service == "crop":
            size = (
                self._size
                if get_property(effect, "use_profile") == "1"
                else self._file_size(effect)
            )
            for side, length in zip(SIDES, size * 2, strict=True):
                self._pending[side] = scale_curve(self._curve(effect, side, frames, 0), 1 / length)
        elif service == "qtcrop":
            keyframes = self._rectangles(effect, "rect", frames)
            crops = [(at, (x, y, 1 - x - w, 1 - y - h)) for at, (x, y, w, h, _) in keyframes]
            sides = {side: [(at, crop[n]) for at, crop in crops] for n, side in enumerate(SIDES)}
            placed = Transform(self._pending, zooms_to_crop=True)
            self._effects.transforms += [placed, Transform(sides)]
            self._pending = {}
        elif service in FLIPS:
            self._pending[FLIPS[service]] = scale_curve(
                self._pending.get(FLIPS[service], constant_curve(1)), -1
            )
        elif service == "opencv.tracker" and self._curve(effect, "blur", frames, 0)[0][1]:
            self._effects.unapplied.append("a tracked blur")
        elif not _is_audio_filter(effect):
            self._effects.unapplied.append(name)

    def _file_size(self, effect: Element) -> tuple[int, int]:
        """Returns the frame size of the file that a filter is on, or else the project's."""
        owner = effect.getparent()
        assert owner is not None
        service = self._mlt.service_of(owner) if owner.tag == "entry" else owner
        width, height = (
            get_property(service, f"meta.media.{side}") for side in ("width", "height")
        )
        is_known = all(side.isdecimal() and int(side) for side in (width, height))
        return (int(width), int(height)) if is_known else self._size

    def _add_transform(self, effect: Element, name: str, frames: range) -> None:
        keyframes = self._rectangles(effect, name, frames)
        curves: dict[str, Curve] = {
            "x": [(at, x + width / 2 - 0.5) for at, (x, _, width, _, _) in keyframes],
            "y": [(at, y + height / 2 - 0.5) for at, (_, y, _, height, _) in keyframes],
            "width": [(at, values[2]) for at, values in keyframes],
            "height": [(at, values[3]) for at, values in keyframes],
            "rotation": scale_curve(self._curve(effect, "rotation", frames, 0), -1),
        }
        curves = {n: self._limit_to(c, frames, n in ("width", "height")) for n, c in curves.items()}
        transform = Transform(self._pending | curves, zooms_to_crop=True)
        is_stretched = "1" in (
            get_property(effect, "distort"),
            get_property(effect, "transition.distort"),
        )
        self._effects.transforms.append(
            replace(transform, fit="stretch" if is_stretched else "fit")
        )
        opacity = [(at, values[4]) for at, values in keyframes]
        self._effects.opacities.append(self._limit_to(opacity, frames, 1))
        if get_property(effect, "compositing", "0") != "0":
            self._effects.unapplied.append("a blend mode")
        self._pending = {}

    def _rectangles(
        self, effect: Element, name: str, frames: range
    ) -> list[tuple[float, list[float]]]:
        """Returns keyframes of left, top, width, height (fractions of the frame) and opacity."""
        found = []
        for at, text in self._keyframes(effect, name, frames):
            numbers = _numbers(text)
            if len(numbers) < 4:
                raise damaged_error(self._mlt.path, f"{text!r} is not a rectangle")
            scales = (*self._size, *self._size, 100 if name == "geometry" else 1)
            parts = zip(numbers, scales, strict=False)
            fractions = [n / (100 if is_percent else scale) for (n, is_percent), scale in parts]
            found.append((at, [*fractions, 1][:5]))
        return found or [(0, [0, 0, 1, 1, 1])]

    def _curve(self, effect: Element, name: str, frames: range, default: float) -> Curve:
        keyframes = ((at, _numbers(text)) for at, text in self._keyframes(effect, name, frames))
        return [(at, numbers[0][0]) for at, numbers in keyframes if numbers] or constant_curve(
            default
        )

    def _keyframes(self, effect: Element, name: str, frames: range) -> list[tuple[float, str]]:
        """Returns a property's keyframes, as seconds from the item's start and unparsed values.

        MLT counts them from the filter's in point, or back from its out point if they are negative.
        A discrete keyframe is repeated just before the next, so that it holds its value.
        """
        found: list[tuple[float, str]] = []
        is_discrete = False
        for keyframe in filter(
            None, map(_KEYFRAME.fullmatch, get_property(effect, name).strip().split(";"))
        ):
            time, kind, text = keyframe.groups("0")
            frame = self._mlt.parse_frames(time.lstrip("-"))
            at = self._seconds(frames.stop - frame if time[0] == "-" else frames.start + frame)
            found += [(at - STEP_SECONDS, found[-1][1])] if is_discrete else []
            found.append((at, text))
            is_discrete = kind in ("|", "!")
        return sorted(found, key=lambda keyframe: keyframe[0])

    def _active_frames(self, effect: Element) -> range:
        """Returns the frames in which an effect is active: to the end, if it has no out point."""
        first, last = (
            self._mlt.parse_frames(effect.get(end) or get_property(effect, end, "0"))
            for end in ("in", "out")
        )
        return range(first, last + 1 if last else max(self._item_frames.stop, first + 1))

    def _limit_to(self, curve: Curve, frames: range, neutral: float) -> Curve:
        """Returns a curve that follows `curve` within `frames`, and is `neutral` outside them."""
        start, end = self._seconds(frames.start), self._seconds(frames.stop)
        limited = [keyframe for keyframe in curve if start <= keyframe[0]] or [
            (start, curve[-1][1])
        ]
        if frames.start > self._item_frames.start:
            limited = [
                (start - 2 * STEP_SECONDS, neutral),
                (start - STEP_SECONDS, limited[0][1]),
                *limited,
            ]
        if frames.stop < self._item_frames.stop:
            limited = [
                keyframe for keyframe in limited if keyframe[0] < end - STEP_SECONDS
            ] or limited[:1]
            limited += [(end - STEP_SECONDS, value_at(curve, end)), (end, neutral)]
        return limited

    def _seconds(self, frame: int) -> float:
        return float((frame - self._item_frames.start) / self._mlt.rate)


def read_time_map(mlt: MltFile, service: Element) -> TimeMap | None:
    """Returns the time map of a service's time remap, or None if it has none."""
    for link in service.iterfind("link"):
        if get_property(link, "mlt_service") == "timeremap":
            text = get_property(link, "time_map") or get_property(link, "map")
            points = (key.groups("0") for key in map(_KEYFRAME.fullmatch, text.split(";")) if key)
            mapped = sorted(
                (mlt.parse_frames(time) / mlt.rate, Fraction(numbers[0][0]).limit_denominator())
                for time, _, value in points
                if (numbers := _numbers(value))
            )
            return TimeMap(points=mapped) if mapped else None
    return None


def colour_of(producer: Element) -> int | None:
    """Returns an opaque colour clip's colour as 0xRRGGBB, or None for any other clip."""
    if get_property(producer, "mlt_service") not in ("color", "colour"):
        return None
    text = get_property(producer, "resource").lower()
    found = re.fullmatch(r"0x([\da-f]{6})([\da-f]{2})|#([\da-f]{2})?([\da-f]{6})", text)
    if found is None:
        return _NAMED_COLOURS.get(text, 0)
    return int(found[1] or found[4], 16) if int(found[2] or found[3] or "ff", 16) > 127 else None


def _is_audio_filter(effect: Element) -> bool:
    service = get_property(effect, "mlt_service")
    return bool(_AUDIO_SERVICES.match(service))


def _parse_gain(text: str) -> float:
    """Parses a gain as a factor. The text is a factor too, unless it has the unit dB."""
    number = next((number for number, _ in _numbers(text)), 1.0)
    return from_decibels(constant_curve(number))[0][1] if "db" in text.lower() else abs(number)


def _numbers(text: str) -> Sequence[tuple[float, bool]]:
    """Returns the numbers in a value, each with whether it is a percentage."""
    found = ((float(n.replace(",", ".")), bool(percent)) for n, percent in _NUMBER.findall(text))
    return [(n, percent) for n, percent in found if math.isfinite(n) and abs(n) < 1e9]
