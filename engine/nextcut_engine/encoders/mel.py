"""The mel scale, on which the speech models take their spectrograms."""

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.media.audio import SAMPLE_RATE


def mel_filters(bands: int, fft_samples: int) -> Floats:
    """Returns triangles of equal area on Slaney's mel scale, which is linear up to 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, bands + 2)
    hertz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    bins = np.fft.rfftfreq(fft_samples, 1 / SAMPLE_RATE)
    corners = np.lib.stride_tricks.sliding_window_view(hertz, 3)
    filters = [np.interp(bins, three, [0, 2 / np.ptp(three), 0]) for three in corners]
    return np.array(filters, np.float32)
