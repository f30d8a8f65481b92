"""Joins made-up shots into an edit, in which the class of every frame is known."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from nextcut_engine.analysis.shot_detection.network import FrameClass
from nextcut_engine.arrays import Image
from nextcut_training.shots import transitions
from nextcut_training.shots.camera import SHOT_FRAMES
from nextcut_training.shots.chance import Chance
from nextcut_training.shots.scenes import Scene, Shot

# The label of a frame at which the change is hard to see, so that no answer is wrong.
UNSURE = -1
_JOINS = {
    "cut": 52,
    "reframe": 6,
    "jump": 7,
    "dissolve": 17,
    "dip": 4,
    "wipe": 8,
    "slide": 7,
    "whip": 3,
}
_JOINS_IN_TALK = _JOINS | {"jump": 150, "reframe": 20}
# Fast action is nearly always joined by plain cuts.
_JOINS_IN_ACTION = _JOINS | {"cut": 130, "jump": 2, "whip": 6}
_ACTION_ENERGY = 0.6
# The joins that take time, each with the most frames that it may take.
_GRADUAL = {
    "dissolve": (transitions.dissolve, 100),
    "dip": (transitions.dip, 60),
    "wipe": (transitions.wipe, 60),
    "slide": (transitions.slide, 40),
    "whip": (transitions.whip_pan, 18),
}
_BRIEF_SHOT_SHARE = 0.06
# In grey levels, in the parts of the image that change most.
_MIN_VISIBLE_CHANGE = 7


def edit(scene: Scene, chance: Chance) -> Iterator[tuple[Image, int]]:
    """Yields the images of an endless edit, each with its `FrameClass` or `UNSURE`."""
    usual_length = chance.scale(10, 50)
    length = chance.count(1, 40)
    shot, time = scene.new_shot(range(length)), 0
    label: int = FrameClass.SAME_SHOT
    joins = _JOINS_IN_ACTION if scene.energy > _ACTION_ENERGY else _JOINS
    while True:
        for number in range(length):
            image = shot(time + number)
            yield image, label if number == 0 else FrameClass.SAME_SHOT
        time += length
        length = int(np.clip(chance.lognormal(np.log(usual_length), 0.6), 4, 120))
        join = chance.weighted(_JOINS_IN_TALK if scene.is_talk else joins)
        if join in ("jump", "reframe") and time < SHOT_FRAMES - 380:
            following, start = shot, time + chance.count(10, 150)
            if join == "reframe":
                following = replace(shot, camera=shot.camera.reframed(chance))
                start = chance.choice([time, start])
            motion = _change(image, shot(time))
            visibility = _change(image, following(start)) / (_MIN_VISIBLE_CHANGE + 1.8 * motion)
            label = FrameClass.JUMP_CUT if join == "jump" else FrameClass.CUT
            shot, time, label = following, int(start), _if_visible(label, visibility)
            continue
        frames = _transition_frames(join, chance)
        following = _next_shot(scene, shot, image, range(frames + length), join, chance)
        visibility = _change(image, following(0)) / (2 * _MIN_VISIBLE_CHANGE)
        if frames:
            label = _if_visible(FrameClass.GRADUAL_TRANSITION, visibility)
            label = FrameClass.SAME_SHOT if join == "whip" else label
            mix = _GRADUAL[join][0](scene.size, chance)
            progress = np.arange(1, frames + 1) / (frames + 1)
            if join != "whip" and chance.happens(0.3):
                progress = 0.2 * progress + 0.4 * (1 - np.cos(np.pi * progress))
            for number, share in enumerate(progress.tolist()):
                yield mix(shot(time + number), following(number), share), label
            label = FrameClass.SAME_SHOT
        else:
            label = _if_visible(FrameClass.CUT, visibility)
            length = chance.count(1, 4) if chance.happens(_BRIEF_SHOT_SHARE) else length
        shot, time = following, frames


def _if_visible(label: int, visibility: float) -> int:
    """Returns the label of a change, given its size against the least that is plain to see."""
    return label if visibility > 1 else UNSURE if visibility > 0.6 else FrameClass.SAME_SHOT


def _transition_frames(join: str, chance: Chance) -> int:
    if join not in _GRADUAL:
        return 0
    # A change of frame rate can leave a mixed frame at a cut.
    if join == "dissolve" and chance.happens(0.2):
        return chance.count(1, 3)
    return int(np.clip(chance.lognormal(np.log(17), 0.65), 4, _GRADUAL[join][1]))


def _next_shot(
    scene: Scene, shot: Shot, last_image: Image, times: range, join: str, chance: Chance
) -> Shot:
    """Returns a card, another view of the same take, a shot in the same light, or any shot."""
    if join == "whip":
        return scene.new_shot(times, like=last_image)
    is_plain = cv2.meanStdDev(last_image)[1].mean() < 4
    if join != "dip" and chance.happens(0.25 if join == "dissolve" or is_plain else 0.05):
        return scene.card()
    if is_plain:
        return scene.new_shot(times)
    if chance.happens(0.2):
        other = scene.new_shot(times, take=shot.camera.take)
        # Mirrored, it cannot be a jump cut, and is like a reverse shot.
        camera = replace(other.camera, is_mirrored=not shot.camera.is_mirrored)
        return replace(other, camera=camera, grade=shot.grade)
    return scene.new_shot(times, like=last_image if chance.happens(0.4) else None)


def _change(before: Image, after: Image) -> float:
    """Returns the mean difference in the twentieth of the image that changes most."""
    blocks = cv2.resize(cv2.absdiff(before, after), (14, 8), interpolation=cv2.INTER_AREA)
    return float(np.sort(blocks.mean(axis=2), axis=None)[-6:].mean())
