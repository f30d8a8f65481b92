"""Mixes a track's channels down to one or two, so that no voice is lost."""

from collections.abc import Sequence

import numpy as np

from nextcut_engine.arrays import Floats

_HALF_POWER = np.float32(np.sqrt(0.5))
_LEFT, _RIGHT = ("FL", "FLC", "SL", "BL"), ("FR", "FRC", "SR", "BR")
# A field recorder writes its microphones as channels, and programs then guess that eight are 7.1,
# and the fourth is bass alone. So only these layouts have sides, and every channel is heard.
_WITH_SIDES = (2, 6)
# Two channels that are more opposed than this hold one voice, on a cable that is wired backwards.
_OPPOSED = -0.5


def downmixed(samples: Floats, names: Sequence[str], stereo: bool) -> Floats:
    """`samples` has a column for each named channel, and is about a second long."""
    if len(names) == (2 if stereo else 1):
        return samples if stereo else samples[:, 0]
    weights = np.full((len(names), 2 if stereo else 1), _HALF_POWER)
    if stereo and len(names) in _WITH_SIDES:
        weights[np.isin(names, _LEFT), 1] = weights[np.isin(names, _RIGHT), 0] = 0
    products = samples.T @ samples
    power = products.diagonal()
    loudest = power.argmax()
    weights[products[loudest] < _OPPOSED * np.sqrt(power * power[loudest])] *= -1
    mixed: Floats = samples @ weights
    if len(names) > 2:
        # Many channels of one voice would add up past full scale.
        mixed /= max(1, np.abs(mixed).max(initial=0))
    return mixed if stereo else mixed[:, 0]
