"""Gradual transitions between two images, and the whip pan that resembles a push."""

from collections.abc import Callable

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image
from nextcut_training.shots.camera import Size, smear
from nextcut_training.shots.chance import Chance
from nextcut_training.shots.effects import blend, translated

# Mixes the outgoing image with the incoming one, at a progress between 0 and 1.
Transition = Callable[[Image, Image, float], Image]


def dissolve(size: Size, chance: Chance) -> Transition:
    """A cross dissolve: plain, in linear light, or with a blur or a zoom."""
    style = chance.weighted({"plain": 16, "linear": 2, "blur": 1, "zoom": 1})

    def mix(before: Image, after: Image, progress: float) -> Image:
        if style == "linear":
            light = (1 - progress) * np.float32(before) ** 2 + progress * np.float32(after) ** 2
            return np.asarray(np.sqrt(light) + 0.5, np.uint8)
        if style == "zoom":
            before, after = (
                _zoomed(before, 1 + 2 * progress**2),
                _zoomed(after, 1 + (1 - progress) ** 2),
            )
        mixed = cv2.addWeighted(before, 1 - progress, after, progress, 0)
        return smear(mixed, np.full(2, 80 * progress * (1 - progress) * (style == "blur")))

    return mix


def dip(size: Size, chance: Chance) -> Transition:
    """A fade out to black or white, and straight in again."""
    level, turn = 255 * chance.happens(0.3), chance.uniform(0.25, 0.75)

    def mix(before: Image, after: Image, progress: float) -> Image:
        image = before if progress < turn else after
        shown = max(1 - progress / turn, (progress - turn) / (1 - turn))
        return np.asarray(cv2.convertScaleAbs(image, None, shown, level * (1 - shown)), np.uint8)

    return mix


def wipe(size: Size, chance: Chance) -> Transition:
    """A straight, round, barn-door, clock or blinds wipe, with a hard or a soft edge."""
    x, y = np.meshgrid(*(np.linspace(-side, side, side) / max(size) for side in size))
    angle = chance.integers(4) * np.pi / 2 if chance.happens(0.75) else chance.uniform(0, 2 * np.pi)
    along = x * np.cos(angle) + y * np.sin(angle)
    shapes: list[tuple[Floats, float]] = [
        (along, 12),
        (np.hypot(x, y), 2),
        (np.abs(along), 2),
        (np.maximum(np.abs(x) / x.max(), np.abs(y) / y.max()), 1),
        (np.arctan2(x, y), 1.5),
        (along * chance.uniform(2, 6) % 1, 0.7),
        (chance.cloud(size, chance.count(3, 40)), 0.7),
    ]
    order = shapes[chance.weighted(dict(enumerate(weight for _, weight in shapes)))][0]
    order = order * chance.choice([-1, 1])
    order = ((order - order.min()) / np.ptp(order)).astype(np.float32)
    softness = 0.004 if chance.happens(0.6) else chance.scale(0.02, 0.5)
    return lambda before, after, progress: blend(
        before, after, (progress * (1 + softness) - order) / softness
    )


def slide(size: Size, chance: Chance) -> Transition:
    """One image slides over the other, slides off it, or pushes it out."""
    travel = _travel(size, chance)
    moves_old, moves_new = chance.weighted({(True, True): 2, (False, True): 1, (True, False): 1})
    whole = np.full(size[::-1], 255, np.uint8)

    def mix(before: Image, after: Image, progress: float) -> Image:
        old, new = progress * travel, (progress - 1) * travel
        return blend(
            translated(before, *old * moves_old),
            translated(after, *new * moves_new),
            translated(whole, *new) > 127,
        )

    return mix


def whip_pan(size: Size, chance: Chance) -> Transition:
    """A swing of the camera from one view to another, which is no transition."""
    travel = _travel(size, chance) * 0.7
    x, y = np.meshgrid(*(np.linspace(-0.5, 0.5, side, dtype=np.float32) for side in size))
    order = 0.5 + x * np.sign(travel[0]) + y * np.sign(travel[1])
    order += 0.08 * chance.cloud(size, 5)
    blur = chance.scale(0.1, 0.45)

    def mix(before: Image, after: Image, progress: float) -> Image:
        eased = (1 - np.cos(np.pi * progress)) / 2
        views = (
            translated(image, *offset * 2 * travel, border=cv2.BORDER_REFLECT)
            for image, offset in ((before, eased), (after, eased - 1))
        )
        mixed = blend(next(views), next(views), (1.7 * eased - 0.35 - order) * 3 + 0.5)
        return smear(mixed, travel * np.sin(np.pi * progress) * blur)

    return mix


def _travel(size: Size, chance: Chance) -> Floats:
    direction = np.array([1.0, 0] if chance.happens(0.7) else [0, 1.0]) * chance.choice([-1, 1])
    return np.asarray(direction * size)


def _zoomed(image: Image, zoom: float) -> Image:
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 0, zoom)
    return np.asarray(cv2.warpAffine(image, matrix, (width, height)), np.uint8)
