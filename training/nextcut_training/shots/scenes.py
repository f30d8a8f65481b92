"""Makes up the shots of one edit, which share a frame size, a grade and a pace of action."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image
from nextcut_training.shots import effects
from nextcut_training.shots.camera import Camera, Size
from nextcut_training.shots.chance import Chance
from nextcut_training.shots.footage import Take

_SIZES = {(224, 128): 10, (256, 112): 3, (192, 144): 2, (128, 224): 2}
_LEVELS = np.arange(256.0)[:, None].repeat(3, axis=1)
_PHOTO_SHARE = 0.3
_DRAWN_SHARE = 0.12
_CARDS_SHARE = 0.015
# The share of scenes that keep to a few consecutive takes, which are as alike as a real scene's.
_LOCAL_SHARE = 0.5
_LOCAL_TAKES = 7
_EVENTS = {
    effects.flash: 6,
    effects.light_change: 3,
    effects.explosion: 2,
    effects.focus_pull: 1,
    effects.title: 2,
}


@dataclass(frozen=True)
class Shot:
    """A camera's view with effects on it, which gives an image for each time."""

    camera: Camera
    effects: Sequence[effects.Effect]
    # Shape (256, 1, 3): the colour grade, as a lookup table.
    grade: Image

    def __call__(self, time: int) -> Image:
        image = self.camera(time)
        for effect in self.effects:
            image = effect(image, time)
        return np.asarray(cv2.LUT(image, self.grade), np.uint8)


class Scene:
    """Makes up shots that could be from one film."""

    def __init__(self, videos: Sequence[Take], photos: Sequence[Take], chance: Chance) -> None:
        self._videos, self._photos, self._chance = videos, photos, chance
        self.size: Size = chance.weighted(_SIZES)
        self.is_talk = chance.happens(0.2)
        self._is_drawn = chance.happens(_DRAWN_SHARE)
        self._is_cards = chance.happens(_CARDS_SHARE)
        # From 0, for a tripod, to 1, for an action scene.
        self.energy = chance.uniform(0, 0.15 if self.is_talk else 1)
        self._curves = _random_curves(chance)
        if not self.is_talk and chance.happens(_LOCAL_SHARE):
            first = int(chance.integers(max(1, len(videos) - _LOCAL_TAKES)))
            self._videos, self._photos = videos[first : first + _LOCAL_TAKES], []

    def new_shot(self, times: range, like: Image | None = None, take: Take | None = None) -> Shot:
        """Returns a shot with events in `times`, of any take or the given one.

        It is graded to have the light and the colours of the image `like`, if one is given.
        """
        chance = self._chance
        if self._is_cards:
            return self.card()
        camera = self._camera(take or self._take(self.is_talk and chance.happens(0.8)))
        needs_life = len(camera.take.frames) == 1
        figures = chance.poisson((0.5 + self.is_talk) * needs_life + 0.35 * self.energy)
        added = [
            effects.subject(self._texture(), self.energy, chance) for _ in range(min(figures, 2))
        ]
        for start in chance.choice(
            times, chance.poisson(len(times) * (0.006 + 0.02 * self.energy))
        ):
            if chance.happens(0.3):
                cover = effects.occlusion if chance.happens(0.5) else effects.entrance
                added.append(cover(self._texture(), max(0, start - 5), chance))
            else:
                added.append(chance.weighted(_EVENTS)(self.size, start, chance))
        curves = self._curves if like is None else _matched(camera(times.start), like)
        return Shot(camera, added, _table(curves))

    def card(self) -> Shot:
        """Returns a plain card, which is mostly black, with or without a title."""
        chance = self._chance
        tint = tuple(chance.integers(256, size=3))
        colour = chance.weighted({(0, 0, 0): 7, (255,) * 3: 1, tint: 40 if self._is_cards else 2})
        image = np.full((*self.size[::-1], 3), colour, np.uint8)
        if chance.happens(0.35):
            layer = effects.lettering(self.size, chance)
            image = effects.blend(image, layer[..., :3], layer[..., 3] / 255)
        return Shot(Camera.random(Take([image]), self.size, 0, chance), (), _table(_LEVELS))

    def overlay(self, start: int) -> effects.Effect:
        """Returns a title or an inset picture, to lie over the finished edit."""
        inset = self._texture() if self._chance.happens(0.5) else None
        return effects.title(self.size, start, self._chance, inset)

    def _take(self, is_talk: bool = False) -> Take:
        if self._is_drawn:
            return Take([effects.drawing((384, 216), self._chance)])
        if self._photos and not is_talk and self._chance.happens(_PHOTO_SHARE):
            return self._photos[int(self._chance.integers(len(self._photos)))]
        weights = (take.weight * (take.is_talk or not is_talk) for take in self._videos)
        return self._videos[self._chance.weighted(dict(enumerate(weights)))]

    def _camera(self, take: Take) -> Camera:
        energy = self.energy * self._chance.uniform(0.3, 1) ** 0.5
        return Camera.random(take, self.size, energy, self._chance)

    def _texture(self) -> Camera:
        return self._camera(self._take())


def _random_curves(chance: Chance) -> Floats:
    """Returns a grade, which may be dark, flat or tinted, as each channel's output by level."""
    if chance.happens(0.3):
        return _LEVELS
    gain = chance.scale(0.12, 0.6) if chance.happens(0.35) else chance.uniform(0.6, 1.2)
    lift = chance.scale(2, 90) * chance.happens(0.4)
    curves = 255 * (_LEVELS / 255) ** chance.scale(0.7, 2.2) * gain * chance.normal(1, 0.1, 3)
    return np.asarray(lift + curves * (1 - lift / 255))


def _matched(image: Image, like: Image) -> Floats:
    """Returns the curves that give an image the mean and the contrast of another."""
    (mean, std), (wanted_mean, wanted_std) = cv2.meanStdDev(image), cv2.meanStdDev(like)
    return np.asarray(
        (_LEVELS - mean.T) * np.clip((wanted_std + 2) / (std + 2), 0.1, 2).T + wanted_mean.T
    )


def _table(curves: Floats) -> Image:
    return np.asarray(np.clip(curves + 0.5, 0, 255), np.uint8)[:, None]
