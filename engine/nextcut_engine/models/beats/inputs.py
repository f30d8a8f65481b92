"""What the beat network takes for each frame."""

import numpy as np

from nextcut_engine.arrays import Floats

BANDS = 64
# In tenths of a second: the spans over which the change of harmony is measured.
HARMONY_REACHES = (2, 5, 10)
# Levels rise in proportion up to this fraction of the mean magnitude, and then by its logarithm.
_KNEE = 0.1


def levels_of(spectrogram: Floats, gain: float = 1) -> Floats:
    """Compresses the power in each band, to levels that are the same at any volume."""
    magnitudes = np.sqrt(spectrogram)
    relative = gain * magnitudes / (_KNEE * magnitudes.mean() + 1e-6)
    return np.asarray(np.log1p(relative) / 2, np.float32)
