"""Makes footage whose place, view and scale are painted into it, and networks that read them."""

from contextlib import contextmanager
from fractions import Fraction
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from clips import HEIGHT, WIDTH, scene, write
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders.resnet import EMBEDDING_DIM, TEXTURE_DIM
from nextcut_engine.next_shot import shot_features
from nextcut_engine.runtime.cache import Cache
from nextcut_proto.values import Scale
from stub_encoders import StubEncoders, stub_voice_detector

RATE = 10
_TINTS = (1, 0.35, 0.35), (0.35, 1, 0.35), (0.35, 0.35, 1), (1, 1, 0.3)
# The place, the view and the scale are each the grey level of a patch, in steps of this size.
_STEP, _PATCH = 20, 24


def frames_of(place, view, scale, offsets):
    """Returns a frame for each offset, which is how many pixels the camera has panned."""
    grey = cv2.equalizeHist(cv2.cvtColor(scene(12 * place + view), cv2.COLOR_RGB2GRAY))
    picture = np.uint8(grey[..., None] * np.array(_TINTS[place]))
    frames = [picture[:HEIGHT, left : left + WIDTH].copy() for left in map(round, offsets)]
    for frame in frames:
        for index, value in enumerate((place, view, scale)):
            frame[:_PATCH, index * _PATCH : (index + 1) * _PATCH] = _STEP * value
    return frames


def film(folder, place, view, scale=Scale.LONG, seconds=5, rate=RATE, **options):
    """Writes a still take. Its name says nothing, and `read_label` gives its place and view."""
    name = f"{(37 * view + 11 * place) % 17:02}_{place}_{view}_{len(list(folder.iterdir()))}.mp4"
    frames = frames_of(place, view, scale, [0] * round(seconds * rate))
    return write(folder / name, frames, Fraction(rate), keyframe_every=2 * round(rate), **options)


def read_label(shot):
    """Returns the place and the view of a shot or a suggestion."""
    return tuple(map(int, shot.media.path.stem.split("_")[1:3]))


def _embed(images, *_):
    """Two views of one place have a cosine of 0.6, and two places one of 0."""
    embeddings = np.zeros((len(images), EMBEDDING_DIM), np.float32)
    for embedding, image in zip(embeddings, images, strict=True):
        side = _PATCH * image.shape[1] / WIDTH
        patches = image[round(side / 2), [round((n + 0.5) * side) for n in range(3)], 1]
        place, view, scale = np.rint(patches / _STEP).astype(int)
        embedding[[10 + place, 100 + 20 * place + view]] = 0.6**0.5, 0.4**0.5
        embedding[min(max(scale, 1), 5) - 1] = 0.01
    return embeddings, np.zeros((len(images), TEXTURE_DIM), np.float32)


@contextmanager
def studio_store(folder):
    """Yields a store that reads the patches, and takes every sound for speech."""
    encoders = StubEncoders()
    encoders.resnet.encode_with_textures = _embed
    head = SimpleNamespace(
        position_of=lambda rows: int(rows[:, :5].mean(0).argmax()),
        probabilities_at=lambda position: np.eye(5, dtype=np.float32)[position],
        scale_at=lambda position: Scale(1 + position),
    )
    with pytest.MonkeyPatch.context() as patch, stub_voice_detector():
        patch.setattr(shot_features, "load_scale_head", lambda: head)
        yield AnalysisStore(Cache(folder, 10**9), encoders=encoders)
