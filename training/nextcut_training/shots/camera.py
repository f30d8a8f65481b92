"""Films a take again with a made-up camera, which crops, pans, zooms, shakes and blurs."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image, Ints
from nextcut_training.shots.chance import Chance
from nextcut_training.shots.footage import Take

Size = tuple[int, int]
# Every made-up movement lasts this many frames.
SHOT_FRAMES = 512


@dataclass(frozen=True)
class Camera:
    """A view of a take at each of `SHOT_FRAMES` times."""

    take: Take
    size: Size
    # The take's frame at each time.
    indexes: Ints
    # Shape (times, 4): the view's x and y in frame widths, its log zoom, and its angle in radians.
    poses: Floats
    is_mirrored: bool
    # The fraction of a frame's time for which the shutter is open.
    shutter: float

    @classmethod
    def random(cls, take: Take, size: Size, energy: float, chance: Chance) -> "Camera":
        """Makes up a camera. `energy` runs from 0, for a tripod, to 1, for an action scene."""
        last = max(1, len(take.frames) - 1)
        # A short take runs forwards and backwards in turn.
        steps = chance.integers(2 * last) + np.cumsum(_speeds(energy, chance)).astype(int)
        indexes = np.minimum(np.abs(steps % (2 * last) - last), len(take.frames) - 1)
        zoom = chance.uniform(0, 1.1) * chance.happens(0.35 + 0.5 * energy)
        poses = _movement(energy, chance) * chance.happens(0.15 + 3 * energy)
        if chance.happens(0.2 if len(take.frames) == 1 else 0.04):
            poses = _stepped_movement(chance) / size[0]
        poses += [*chance.uniform(-0.25, 0.25, 2) * np.expm1(zoom), zoom, 0]
        shutter = chance.uniform(0.2, 0.8) * chance.happens(0.65)
        return cls(take, size, indexes, poses, chance.happens(0.5), shutter)

    def reframed(self, chance: Chance) -> "Camera":
        """Returns the same camera punched in, or pulled out."""
        zoom = chance.scale(0.12, 0.7)
        offset = chance.uniform(-0.3, 0.3, 2) * zoom
        zoom *= -1 if self.poses[:, 2].mean() > zoom else 1
        return replace(self, poses=self.poses + np.array([*offset, zoom, 0]))

    def whole(self, time: int) -> Image:
        """Returns all of the take's frame at a time, squeezed to size, which is quick."""
        return np.asarray(cv2.resize(self.take.frames[self.indexes[time]], self.size), np.uint8)

    def __call__(self, time: int) -> Image:
        source = self.take.frames[self.indexes[time]]
        x, y, zoom, angle = self.poses[time]
        (width, height), (rows, columns) = self.size, source.shape[:2]
        step = min(columns / width, rows / height) * np.exp(-zoom)
        cos, sin, mirror = step * np.cos(angle), step * np.sin(angle), 1 - 2 * self.is_mirrored
        matrix = np.array([[mirror * cos, -sin, 0], [mirror * sin, cos, 0]])
        unit = width * step * np.exp(zoom - self.poses[0, 2])
        centre = np.array([columns / 2 + x * unit, rows / 2 + y * unit])
        matrix[:, 2] = centre - matrix[:, :2] @ (width / 2, height / 2)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image = cv2.warpAffine(source, matrix, self.size, None, flags, cv2.BORDER_REFLECT)
        return smear(
            image, (self.poses[time] - self.poses[max(0, time - 1)])[:2] * width * self.shutter
        )


def smear(image: np.ndarray, pixels: Floats) -> Image:
    """Blurs an image as a movement of so many pixels in x and y does."""
    width, height = (min(abs(int(length)), 120) | 1 for length in pixels)
    return np.asarray(image if width == height == 1 else cv2.blur(image, (width, height)), np.uint8)


def _speeds(energy: float, chance: Chance) -> Floats:
    """Returns how many frames of a take pass at each time."""
    speeds = np.full(SHOT_FRAMES, chance.count(1, 4) if chance.happens(0.15 + energy) else 1, float)
    for start in chance.integers(SHOT_FRAMES - 12, size=chance.poisson(3 + 12 * energy)):
        # A burst makes a real movement sudden. Unlike a jump cut, it takes several frames.
        length = chance.count(2, 11)
        swell = np.sin(np.pi * np.arange(1, length + 1) / (length + 1))
        speeds[start : start + length] += swell * chance.scale(2, 12)
    return speeds


def _stepped_movement(chance: Chance) -> Floats:
    """Returns poses in pixels for a pan that moves by whole pixels, as graphics do, or rattles."""
    path = np.arange(SHOT_FRAMES)[:, None] * chance.scale(0.08, 8) * np.array([1, 0])
    path = np.abs((path + 50) % 100 - 50) * chance.choice([-1, 1])
    if chance.happens(0.3):
        path = 4 * path + chance.uniform(-1, 1, path.shape) * chance.scale(2, 14)
    return np.pad(np.trunc(path) * chance.uniform(0.5, 1.5), ((0, 0), (0, 2)))


def _movement(energy: float, chance: Chance) -> Floats:
    """Returns poses around 0: a slow move, a shaking hand, and now and then a whip or a bump."""
    reach = np.array([1, 0.5, 0.6, 0.25]) * (chance.random(4) < (0.8, 0.6, 0.4, 0.3))
    smoothness = chance.scale(8, 50)
    speed = chance.scale(0.0005, 0.003 + 0.04 * energy**2)
    poses = chance.wander(SHOT_FRAMES, 4, smoothness) * reach * speed * smoothness
    if chance.happens(0.3 + 0.5 * energy):
        shake = chance.scale(0.001, 0.004 + 0.05 * energy**2) * np.array([1, 0.8, 0.2, 0.6])
        poses += chance.wander(SHOT_FRAMES, 4, chance.scale(0.6, 5)) * shake
    times = np.arange(SHOT_FRAMES)[:, None]
    for start in chance.integers(SHOT_FRAMES, size=chance.poisson(10 * energy**2)):
        length = chance.count(4, 20)
        eased = (1 - np.cos(np.pi * np.clip((times - start) / length, 0, 1))) / 2
        poses += eased * chance.normal(size=4) * reach * (1, 0.6, 0.15, 0.3) * length / 15
    for start in chance.integers(SHOT_FRAMES, size=chance.poisson(1 + 5 * energy)):
        # A bump rings on, unlike a jump cut.
        since = np.maximum(times - start, 0)
        ringing = np.sin(since * chance.uniform(0.6, 2.2)) * np.exp(-since / chance.uniform(2, 6))
        poses += ringing * chance.normal(size=4) * (1, 1, 0.1, 0.5) * chance.scale(0.003, 0.06)
    poses[:, 2] = np.tanh(poses[:, 2] / 0.6) * 0.6
    return np.asarray(poses)
