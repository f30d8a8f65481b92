"""Things that happen within a shot and can pass for a transition."""

from collections.abc import Callable

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image
from nextcut_training.shots.camera import SHOT_FRAMES, Camera, Size, smear
from nextcut_training.shots.chance import Chance

# Changes a shot's image at a time.
Effect = Callable[[Image, int], Image]


def blend(below: np.ndarray, above: np.ndarray, opacity: np.ndarray) -> Image:
    """Lays one image over another, with an opacity for each pixel that is clipped to 0 to 1."""
    opacity = np.clip(opacity, 0, 1).astype(np.float32)
    return np.asarray(cv2.blendLinear(below, above, 1 - opacity, opacity), np.uint8)


def subject(texture: Camera, energy: float, chance: Chance) -> Effect:
    """A figure in the foreground, which sways, turns and darts about."""
    width, height = texture.size
    outline = _Outline(texture.size, chance)
    radius = chance.scale(0.12, 0.45) * np.array([1, chance.uniform(0.8, 2.2)])
    smoothness = chance.scale(2.5, 14)
    speed = chance.scale(0.002, 0.008 + 0.09 * energy**2)
    # Activity comes in bursts.
    activity = np.exp(chance.wander(SHOT_FRAMES, 1, 7) * chance.uniform(0, 0.8) - 0.4)
    poses = chance.wander(SHOT_FRAMES, 4, smoothness) * activity * min(0.45, speed * smoothness)
    for start in chance.integers(SHOT_FRAMES, size=chance.poisson(2 + 10 * energy)):
        # A sudden start slows down over some frames, unlike a jump cut.
        since = np.maximum(np.arange(SHOT_FRAMES)[:, None] - start, 0)
        there, back = np.exp(-since / chance.uniform(1.2, 4)), np.exp(-since / 40)
        poses += (back - there) * chance.normal(size=4) * chance.scale(0.02, 0.2)
    places = (poses[:, :2] * (1, 0.4) + chance.uniform(0.2, 0.8, 2)) * (width, height)

    def apply(image: Image, time: int) -> Image:
        radii = radius * height * np.exp(poses[time, 2])
        velocity = (places[time] - places[max(0, time - 1)]) * texture.shutter
        return outline.paste(
            image, texture.whole(time), places[time], radii, poses[time, 3], velocity
        )

    return apply


def occlusion(texture: Camera, start: int, chance: Chance) -> Effect:
    """Something that passes close before the lens."""
    width, height = texture.size
    outline, length = _Outline(texture.size, chance), chance.count(5, 30)
    radii = np.array([chance.scale(0.2, 0.9) * width, chance.uniform(0.7, 2) * height])
    heading = chance.normal(0, 0.3) + np.pi * chance.integers(2) + np.pi / 2 * chance.happens(0.2)
    travel = np.array([np.cos(heading), np.sin(heading)]) * (2.6 * radii + (width, height))
    shade, blur = chance.scale(0.1, 1), chance.scale(2, 16)

    def apply(image: Image, time: int) -> Image:
        if not 0 <= (progress := (time - start) / length) <= 1:
            return image
        place = np.array([width, height]) / 2 + (progress - 0.5) * travel
        surface = np.asarray(cv2.convertScaleAbs(texture.whole(time), alpha=shade), np.uint8)
        return outline.paste(image, surface, place, radii, 0, np.abs(travel) / length / 3 + blur)

    return apply


def entrance(texture: Camera, start: int, chance: Chance) -> Effect:
    """A large figure that comes into the frame and stays, or that leaves it."""
    size, length = np.array(texture.size), chance.count(5, 30)
    outline, leaves = _Outline(texture.size, chance), chance.happens(0.5)
    radii = size * (chance.uniform(0.2, 0.5), chance.uniform(0.4, 0.9))
    heading = chance.normal(0, 0.3) + np.pi / 2 * chance.choice([0, 0, 1, 2, 2, 3])
    away = np.array([np.cos(heading), np.sin(heading)]) * (1.3 * radii + size / 2)
    nearest = chance.uniform(-0.1, 0.45)

    def place(time: int) -> Floats:
        eased = (1 - np.cos(np.pi * min(max((time - start) / length, 0), 1))) / 2
        return np.asarray(size / 2 + away * (nearest + (1 - nearest) * abs(1 - leaves - eased)))

    def apply(image: Image, time: int) -> Image:
        if time > start + length if leaves else time < start:
            return image
        blur = (place(time) - place(time - 1)) * texture.shutter
        return outline.paste(image, texture.whole(time), place(time), radii, 0, blur)

    return apply


def flash(size: Size, start: int, chance: Chance) -> Effect:
    """A flash, a strobe, gunfire or lightning, which lights some parts more than others."""
    levels = np.zeros(SHOT_FRAMES + 200)
    for _ in range(chance.count(1, 8)):
        length = chance.count(1, 6)
        decay = np.exp(-np.arange(length) * chance.uniform(0, 1))
        levels[start : start + length] += chance.scale(0.3, 30) * decay
        start += length + chance.count(1, 8)
    tint = chance.uniform(0.5, 1, 3) if chance.happens(0.5) else np.ones(3)
    unevenness, glare = chance.uniform(0, 1.2) * chance.happens(0.6), chance.uniform(0, 50)

    def apply(image: Image, time: int) -> Image:
        if not levels[time]:
            return image
        spread = np.exp(chance.cloud(size, 4) * unevenness - unevenness)
        if chance.happens(0.15):
            # A rolling shutter catches only a band of it.
            spread[slice(*sorted(chance.integers(size[1], size=2)))] = 0
        return _lit(image, spread[..., None] * (tint * levels[time]).astype(np.float32), glare)

    return apply


def light_change(size: Size, start: int, chance: Chance) -> Effect:
    """A lamp that is switched, a cloud, or the camera's exposure and white balance."""
    length = 1 if chance.happens(0.35) else chance.count(2, 50)
    unevenness = chance.uniform(0, 0.5) * chance.happens(0.6)
    gains = chance.uniform(-1.1, 0.9) + chance.normal(0, 0.1, 3)
    change = np.expm1(chance.cloud(size, 4)[..., None] * unevenness + gains).astype(np.float32)
    return lambda image, time: (
        image if time < start else _lit(image, change * min(1, (time - start + 1) / length), 0)
    )


def explosion(size: Size, start: int, chance: Chance) -> Effect:
    """Fire, smoke or spray, which bursts out, churns and thins."""
    length, growth = chance.count(6, 50), chance.scale(1, 8)
    x, y = np.meshgrid(*(np.linspace(0, 1, side, dtype=np.float32) for side in size))
    distance = np.hypot(x - chance.random(), y - chance.random()) / chance.uniform(0.3, 1.1)
    cells, churn = chance.count(5, 24), chance.scale(0.1, 0.8)
    clouds = [chance.cloud(size, cells), chance.cloud(size, cells)]
    colour = (255, 190, 90) if chance.happens(0.5) else np.full(3, chance.uniform(40, 255))
    paint = np.full((size[1], size[0], 3), colour, np.uint8)

    def apply(image: Image, time: int) -> Image:
        if not 0 < (age := time - start + 1) < length:
            return image
        clouds[0] = (1 - churn**2) ** 0.5 * clouds[0] + churn * chance.cloud(size, cells)
        density = 1 - np.exp(-age / growth) - distance + 0.15 * clouds[0]
        shaded = blend(paint, paint // 2, 0.3 + 0.3 * (clouds[0] + clouds[1]))
        return blend(image, shaded, np.minimum(4 * density, 1) * min(1, 2 - 2 * age / length))

    return apply


def focus_pull(size: Size, start: int, chance: Chance) -> Effect:
    """A loss or a gain of focus, in all of the frame or in a part."""
    length, radius, is_gain = chance.count(4, 40), chance.scale(1.5, 6), chance.happens(0.5)
    part = 2 * chance.cloud(size, 3) + 0.5 if chance.happens(0.5) else None

    def apply(image: Image, time: int) -> Image:
        sigma = radius * abs(is_gain - min(max((time - start) / length, 0), 1))
        if sigma < 0.2:
            return image
        blurred = np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.uint8)
        return blurred if part is None else blend(image, blurred, part)

    return apply


def title(size: Size, start: int, chance: Chance, inset: Camera | None = None) -> Effect:
    """Captions, a lower third or an inset picture, which pops, fades or slides in and out."""
    width, height = size
    length, ramp = chance.count(8, 90), 1 if chance.happens(0.55) else chance.count(3, 20)
    slides = chance.happens(0.3)
    layers = [lettering(size, chance)]
    if chance.happens(0.4):
        left, top = (int(chance.uniform(0, 0.65) * side) for side in size)
        box_width = chance.uniform(0.2, 0.9)
        box_height = chance.uniform(0.08, min(0.6, 0.22 / box_width))
        box = np.s_[top : top + int(box_height * height), left : left + int(box_width * width)]
        layers[0][box] = (*chance.integers(256, size=3), 255)
        if inset:
            layers[0][(*box, slice(3))] = inset.whole(0)[box]
    elif chance.happens(0.5):
        layers += [lettering(size, chance) for _ in range(3)]

    def apply(image: Image, time: int) -> Image:
        if (shown := min(1, (time - start + 1) / ramp, (start + length + ramp - time) / ramp)) <= 0:
            return image
        layer = layers[(time - start) * len(layers) // (length + ramp)]
        if slides:
            layer, shown = translated(layer, (shown - 1) * width, 0), 1
        return blend(image, layer[..., :3], layer[..., 3] * np.float32(shown / 255))

    return apply


def lettering(size: Size, chance: Chance) -> Image:
    """Returns a few lines of random letters, in RGBA."""
    layer = np.zeros((size[1], size[0], 4), np.uint8)
    layer[..., :3] = 255 if chance.happens(0.6) else chance.integers(256, size=3)
    mask, scale = np.zeros(layer.shape[:2], np.uint8), chance.scale(0.25, 1)
    left, top = (
        int(chance.uniform(0.03, high) * n) for n, high in zip(size, (0.4, 0.9), strict=True)
    )
    for line in range(chance.count(1, int(2 / scale))):
        text = "".join(map(chr, chance.integers(65, 123, chance.integers(4, 26))))
        at = left, top + int((line * 30 + 10) * scale)
        cv2.putText(
            mask, text, at, cv2.FONT_HERSHEY_DUPLEX, scale, (255,), 1 + (scale > 0.6), cv2.LINE_AA
        )
    layer[..., 3] = mask
    return layer


def drawing(size: Size, chance: Chance) -> Image:
    """Returns flat shapes and lines in random colours, as in graphics and cartoons."""
    image = np.full((*size[::-1], 3), chance.integers(256, size=3), np.uint8)
    spread = chance.uniform(20, 120)
    base = image[0, 0].astype(float)
    for _ in range(chance.count(5, 150)):
        colour = np.clip(chance.normal(base, spread), 0, 255).tolist()
        corners = chance.integers(size) + chance.integers(-60, 60, (chance.integers(2, 5), 2))
        if chance.happens(0.3):
            cv2.circle(image, corners[0].tolist(), chance.count(4, 40), colour, -1)
        elif len(corners) == 2:
            cv2.polylines(image, [corners.astype(np.int32)], False, colour, chance.count(1, 7))
        else:
            cv2.fillPoly(image, [corners.astype(np.int32)], colour)
    return image


def translated(
    image: np.ndarray, x: float, y: float, *, border: int = cv2.BORDER_CONSTANT
) -> Image:
    """Moves an image by so many pixels. By default it leaves zeros behind."""
    matrix = np.array([[1, 0, x], [0, 1, y]], float)
    return np.asarray(
        cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=border), np.uint8
    )


def _lit(image: Image, gain: Floats, glare: float) -> Image:
    return np.asarray(cv2.convertScaleAbs(image + (image + np.float32(glare)) * gain), np.uint8)


class _Outline:
    """A random rounded shape, which is cut out of one image and pasted onto another."""

    def __init__(self, size: Size, chance: Chance) -> None:
        x, y = np.meshgrid(*(np.linspace(-2, 2, side) for side in size))
        inside = 1 - np.hypot(x, y) + 0.2 * chance.cloud(size, chance.count(5, 12))
        self._mask = np.clip(inside * 255 * chance.scale(8, 40), 0, 255).astype(np.uint8)

    def paste(
        self, image: Image, texture: Image, place: Floats, radii: Floats, angle: float, blur: Floats
    ) -> Image:
        size = np.array(image.shape[1::-1])
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear = turn * (4 * radii / size)
        matrix = np.column_stack([linear, place - linear @ size / 2])
        layer = cv2.warpAffine(cv2.merge([texture, self._mask]), matrix, size.tolist())
        layer = smear(layer, blur)
        opacity = cv2.extractChannel(layer, 3) * np.float32(1 / 255)
        return blend(image, cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), opacity)
