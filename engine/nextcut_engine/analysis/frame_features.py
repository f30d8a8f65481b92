"""Computes features of sampled frames: ResNet-50 embeddings, colour, exposure and sharpness."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from nextcut_engine.analysis.shot_detection.frame_difference import Thumbnail
from nextcut_engine.arrays import Arrays, Flags, Floats, Image, Ints
from nextcut_engine.encoders.resnet import EMBEDDING_DIM, TEXTURE_DIM, ResNetEncoder
from nextcut_engine.media.video import Frame
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span

# OpenCV's 8-bit hue runs from 0 to 179.
HUES = 180
_LAYOUT_SIDE = 8
# A smaller difference between two pixels is noise.
_NOISE_LEVELS = 8
# The changed pixels of a repeat, as a share of those that show detail. A face in the corner of a
# slide stays below this. A title that appears on black does not, however small it is.
_MAX_CHANGED_SHARE = 0.06
# The names in these two must match the fields of `FrameFeatures`.
_ENCODED = np.dtype([("embedding", "f2", EMBEDDING_DIM), ("texture", "f2", TEXTURE_DIM)])
_MEASURED = np.dtype(
    [
        ("seconds", "f8"),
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
        """Encodes and measures the frames, holding only one batch of images at a time.

        A frame that repeats the last encoded one, as in a screen recording, shares its embedding
        and its texture features.
        """
        # Use growing buffers: small arrays allocated between the encoder's large ones would
        # fragment the heap.
        measured, encoded, is_new = bytearray(), bytearray(), bytearray()

        def new_images() -> Iterator[Image]:
            latest = None
            for frame in frames:
                measured.extend(np.array(_measure(frame), _MEASURED).tobytes())
                is_new.append(latest is None or not _repeats(frame.rgb, latest))
                if is_new[-1]:
                    yield (latest := frame.rgb)

        images = new_images()
        for first in images:
            batch = [first, *islice(images, encoder.batcher.size - 1)]
            rows = zip(*encoder.encode_with_textures(batch, task), strict=True)
            encoded += np.array(list(rows), _ENCODED).tobytes()
        encoded_rows = np.cumsum(is_new, dtype=int) - 1
        return cls(
            **_columns(np.frombuffer(measured, _MEASURED), np.arange(len(is_new))),
            **_columns(np.frombuffer(encoded, _ENCODED), encoded_rows),
        )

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


def _columns(table: np.ndarray, rows: Ints) -> Arrays:
    return {name: table[name][rows] for name in table.dtype.names or ()}


def _repeats(image: Image, earlier: Image) -> bool:
    """Whether so little of an image has changed that its embedding would be all but the same."""

    def pixels_unlike(other: np.ndarray) -> int:
        return int(np.count_nonzero(cv2.absdiff(earlier, other) > _NOISE_LEVELS))

    return pixels_unlike(image) <= _MAX_CHANGED_SHARE * pixels_unlike(cv2.blur(earlier, (5, 5)))


def _measure(frame: Frame) -> tuple[object, ...]:
    """Returns one frame's values in the order of `_MEASURED`."""
    thumbnail = Thumbnail.of(frame.rgb)
    colours = _hue_histogram(frame.rgb), _colour_layout(frame.rgb)
    return (
        float(frame.time),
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
