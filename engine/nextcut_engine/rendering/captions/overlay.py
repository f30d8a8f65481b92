"""The `Overlay` type: a small picture that is laid over a frame."""

from dataclasses import dataclass

from nextcut_engine.arrays import Image


@dataclass(frozen=True, eq=False)
class Overlay:
    """An RGBA image with straight alpha, at its place in the frame. It is hashed by identity.

    Its position and its sides are even, so that it lines up with the colour planes of 4:2:0 video.
    """

    left: int
    top: int
    image: Image
