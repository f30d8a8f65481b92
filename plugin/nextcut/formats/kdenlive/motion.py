"""Builds the MLT filters that place a clip in the frame: flips, a transform, a crop and a blur."""

import math
from collections.abc import Iterable, Mapping

from nextcut.formats.kdenlive.effects import FLIPS
from nextcut.formats.kdenlive.mlt import make_element
from nextcut.formats.xml_text import Element
from nextcut.timeline.cut_list import CutListEvent
from nextcut.timeline.effects import SIDES
from nextcut.timeline.motion import OPACITY, Motion

_PLACEMENT = ("x", "y", "scale_x", "scale_y")
_BLUR_SIGMA_IN_HEIGHTS = 0.025


def motion_filters(event: CutListEvent, size: tuple[int, int]) -> list[Element]:
    """Returns the filters for an event's entry. `size` is the project's, in which they count."""
    if (motion := event.motion) is None:
        return []

    def animate(keyframes: Iterable[tuple[int, str]]) -> str:
        # MLT counts frames from the start of the file.
        texts = {event.source_frame + frame: text for frame, text in keyframes}
        frames = list(texts)[: 1 if len(set(texts.values())) == 1 else None]
        return ";".join(f"{frame}={texts[frame]}" for frame in frames)

    filters = [_filter(service) for service, scale in FLIPS.items() if motion.is_flipped(scale)]
    placed = motion.keyframes(*_PLACEMENT, OPACITY)
    transform = {
        "rect": animate((at, _rectangle(motion, values, size)) for at, values in placed),
        "rotation": animate(
            (at, f"{0 - angle:.2f}") for at, (angle,) in motion.keyframes("rotation")
        ),
        "rotate_center": 1,
        "distort": int(motion.is_stretched),
        "compositing": 0,
    }
    filters.append(_filter("qtblend", transform))
    if event.is_background:
        sigma = round(_BLUR_SIGMA_IN_HEIGHTS * size[1])
        blur = {"av.sigma": sigma, "av.sigmaV": sigma, "av.steps": 2, "av.planes": 7}
        filters.append(_filter("avfilter.gblur", blur))
    if motion.is_cropped:
        # Kdenlive's crop of the source has no keyframes, so the placed picture is cropped.
        frames = (at for at, _ in motion.keyframes(*_PLACEMENT, *SIDES, "rotation"))
        masks = animate((at, _mask(motion, at, size)) for at in frames)
        filters.append(_filter("qtcrop", {"rect": masks, "radius": 0, "color": "#00000000"}))
    return filters


def _filter(service: str, values: Mapping[str, object] | None = None) -> Element:
    return make_element(
        "filter", {"mlt_service": service, "kdenlive_id": service, **(values or {})}
    )


def _rectangle(motion: Motion, values: list[float], size: tuple[int, int]) -> str:
    """Returns the whole image's rectangle and opacity. Kdenlive's controls hold whole pixels."""
    x, y, scale_x, scale_y, opacity = values
    width, height = (
        math.ceil(round(abs(scale) * image / frame * side, 2))
        for scale, image, frame, side in zip(
            (scale_x, scale_y), motion.image, motion.frame, size, strict=True
        )
    )
    left, top = round((x + 0.5) * size[0] - width / 2), round((y + 0.5) * size[1] - height / 2)
    return f"{left} {top} {width} {height} {opacity:.4g}"


def _mask(motion: Motion, frame: int, size: tuple[int, int]) -> str:
    box = motion.geometry_at(frame).box_in_frame
    left, top, right, bottom = (
        round(edge * side) for edge, side in zip(box, size * 2, strict=True)
    )
    return f"{left} {top} {right - left} {bottom - top}"
