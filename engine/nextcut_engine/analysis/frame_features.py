"""Computes features of sampled frames: ResNet-50 embeddings, colour, exposure and sharpness."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import islice

import cv2
import numpy as np

from nextcut_engine.analysis.shot_detection.frame_difference import Thumbnail
from nextcut_engine.arrays import Flags, Floats, Image, Ints
from nextcut_engine.encoders.resnet import EMBEDDING_DIM, TEXTURE_DIM, ResNetEncoder
from nextcut_engine.media.video import Frame
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span

# OpenCV's 8-bit hue runs from 0 to 179.
HUES = 180
_LAYOUT_SIDE = 8
# The names must match the fields of `FrameFeatures`.
_ROW = np.dtype(
    [
        ("seconds", "f8"),
        ("embedding", "f2", EMBEDDING_DIM),
        ("texture", "f2", TEXTURE_DIM),
        ("hue", "f2", HUES),
        ("colour_layout", "f2", _LAYOUT_SIDE * _LAYOUT_SIDE * 3),
        ("brightness", "f4"),
        ("contrast", "f4"),
        ("sharpness", "f4"),
    ]
)


@dataclass(frozen=True)
class FrameFeatures:
    """The features of sampled frames, with one row for each frame, in time order."""

    # The frame's media time.
    seconds: Floats
    # Shape (rows, 2048): ResNet-50's pooled last stage, which describes what the frame shows.
    embedding: Floats
    # Shape (rows, 512): its pooled second stage, which describes textures and colours.
    texture: Floats
    # Shape (rows, HUES): a histogram of hues that sums to 1.
    hue: Floats
    # Shape (rows, 192): the frame scaled to 8x8 RGB pixels, which shows where things are.
    colour_layout: Floats
    # The last three are as in `Thumbnail`.
    brightness: Floats
    contrast: Floats
    sharpness: Floats

    @classmethod
    def of(cls, frames: Iterable[Frame], encoder: ResNetEncoder, task: Task) -> "FrameFeatures":
        """Encodes and measures the frames, holding only one batch of images at a time."""
        # Use one growing buffer: small arrays allocated between the encoder's large ones would
        # fragment the heap.
        buffer = bytearray()
        frames = iter(frames)
        for first in frames:
            batch = [first, *islice(frames, encoder.batcher.size - 1)]
            encoded = encoder.encode_with_textures([frame.rgb for frame in batch], task)
            buffer += np.array(list(map(_row, batch, *encoded)), _ROW).tobytes()
        rows = np.frombuffer(buffer, _ROW)
        return cls(**{field.name: rows[field.name].copy() for field in fields(cls)})

    @classmethod
    def joined(cls, parts: Iterable["FrameFeatures"]) -> "FrameFeatures":
        """Returns the rows of one or more parts, end to end."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, rows: Ints | list[int]) -> "FrameFeatures":
        """Returns the features of some rows."""
        return FrameFeatures(*(column[rows] for column in vars(self).values()))

    @property
    def is_blank(self) -> Flags:
        """Whether each frame is black or white with next to nothing on it."""
        return (self.contrast < 5) & ((self.brightness < 22) | (self.brightness > 235))

    def rows_in(self, span: Span) -> list[int]:
        """Returns the rows sampled within a span, or else the one row nearest to its middle."""
        first, end = np.searchsorted(self.seconds, [float(span.start), float(span.end)])
        if first < end:
            return list(range(first, end))
        return [int(np.abs(self.seconds - float(span.middle)).argmin())]


def _row(frame: Frame, embedding: Floats, texture: Floats) -> tuple[object, ...]:
    """Returns one frame's values in the order of `_ROW`."""
    thumbnail = Thumbnail.of(frame.rgb)
    colours = _hue_histogram(frame.rgb), _colour_layout(frame.rgb)
    return (
        float(frame.time),
        embedding,
        texture,
        *colours,
        thumbnail.brightness,
        thumbnail.contrast,
        thumbnail.sharpness,
    )


def _hue_histogram(rgb: Image) -> Floats:
    hues = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[..., 0].astype(int).ravel()
    return np.bincount(hues, minlength=HUES) / hues.size


def _colour_layout(rgb: Image) -> Image:
    return np.asarray(
        cv2.resize(rgb, (_LAYOUT_SIDE, _LAYOUT_SIDE), interpolation=cv2.INTER_AREA).ravel(), "u1"
    )
