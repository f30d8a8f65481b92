"""Builds a draft by hand, with shots of several rates and shapes, and with levels and fades."""

from fractions import Fraction as F

import numpy as np

from nextcut_proto.drafts import AudioBed, BedKind, DraftResult, DraftShot
from nextcut_proto.time import Span
from nextcut_proto.values import GainKeyframe, Scale

FRAMES_PER_SHOT = 50


def gain(*pairs):
    return tuple(GainKeyframe(float(seconds), value) for seconds, value in pairs)


def gain_at(keyframes, seconds):
    keyframes = keyframes or gain((0, 1))
    return np.interp(seconds, [k.seconds for k in keyframes], [k.gain for k in keyframes])


def levelled_draft(files, music, rate=F(25)):
    """Four shots, of which the first is quiet, and the second speaks while the music ducks."""
    length = FRAMES_PER_SHOT / rate
    duck = [(1.6 + 0.4 * step / 4, 0.8 * 10 ** (-0.2 * step)) for step in range(5)]
    swell = [(4 + 0.8 * step / 4, value) for step, (_, value) in enumerate(reversed(duck))]
    fades = gain((0, 0), (0.4, 0.8), *duck, *swell, (3 * length, 0.8), (4 * length, 0))
    levels = [gain((0, 0.25)), (), (), ()]
    shots = [
        DraftShot(
            media,
            Span(F(0), length).shifted(round(media.rate) / media.rate if media.rate else F(0)),
            number * length,
            Scale.FULL,
            ("a reason", "<another>"),
            gain=levels[number],
        )
        for number, media in enumerate(files)
    ]
    bed = AudioBed(BedKind.MUSIC, music, Span(25 / rate, 25 / rate + 4 * length), gain=fades)
    video = files[0].video
    return DraftResult(rate, video.width, video.height, tuple(shots), (bed,))
