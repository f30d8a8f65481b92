"""Says how long a shot should last, from what it shows and from where it stands in its scene.

`benchmarks/editing_habits.py` measures the typical length, its factors and its spread.
"""

import math

import numpy as np

from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.arrays import l2_normalize
from nextcut_engine.next_shot.shot_features import ShotFeatures

# The median length of a shot in television magazines, which are cut most like a vlog.
TYPICAL_SECONDS = 3.6
# A shot with less than this to show for itself is left out while there is other footage.
BRIEF_SECONDS = 1.4
# How much longer than the others a scene's first and last shots are.
OPENING_FACTOR, CLOSING_FACTOR = 1.18, 1.27
# A piece to the camera lasts about as long as this many other shots.
SPEAKING_SHOTS = 2.5
# The standard deviation of the logs of the lengths within a scene.
_SPREAD = 0.54
# In standard deviations, from extreme close to long. A wider shot takes longer to read.
_BY_SCALE = np.array([-0.7, -0.4, -0.15, 0.1, 0.3])
# One minus the cosine of a take's first and last samples: its usual value, and its spread.
_USUAL_CHANGE, _CHANGE_SPREAD = 0.12, 0.2
# In standard deviations.
_MAX_CHANGE = 0.7


def suitable_seconds(take: ShotFeatures, frames: FrameFeatures, typical: float) -> float:
    """Returns a length near `typical` that is longer the more there is to see in the take."""
    first, last = l2_normalize(frames.embedding[[take.rows[0], take.rows[-1]]].astype(np.float32))
    change = np.clip((1 - first @ last - _USUAL_CHANGE) / _CHANGE_SPREAD, -_MAX_CHANGE, _MAX_CHANGE)
    return typical * math.exp(_SPREAD * float(take.scale_probabilities @ _BY_SCALE + change))
