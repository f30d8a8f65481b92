"""The exact tier: every frame of one range."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.cache import Arrays
from nextcut_engine.analysis.looks import Looks
from nextcut_engine.analysis.shots import marked_chunks, shots_from_marks
from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.encoders.resnet import PictureEncoder
from nextcut_engine.media.pictures import Frame
from nextcut_engine.task import Task
from nextcut_proto.time import Span

_LOOK_EVERY_SECONDS = 1.5


@dataclass(frozen=True)
class ExactAnalysis:
    # Numerator and denominator of each frame's start, and last of the final frame's end.
    edges: Ints
    # The rest of the arrays have one row a frame.
    marks: Ints
    shift: Floats
    sharpness: Floats
    # At least one row for each shot, or none at all if no encoder was given.
    looks: Looks

    @classmethod
    def of(
        cls, frames: Iterable[Frame], end: Fraction, encoder: PictureEncoder | None, task: Task
    ) -> "ExactAnalysis":
        edges, marks, shift, sharpness = [], [], [], []

        def frames_to_encode() -> Iterator[Frame]:
            for chunk, chunk_marks in marked_chunks(frames):
                edges.append(np.array([m.frame.time.as_integer_ratio() for m in chunk]))
                marks.append(chunk_marks)
                shift.append(np.array([m.change.shift for m in chunk], np.float32))
                sharpness.append(np.array([m.thumbnail.sharpness for m in chunk], np.float32))
                for first, last in shots_from_marks(chunk_marks) if encoder else ():
                    seconds = chunk[last - 1].frame.time - chunk[first].frame.time
                    count = min(last - first, max(1, round(seconds / _LOOK_EVERY_SECONDS)))
                    for part in range(count):
                        yield chunk[first + int((last - first) * (part + 0.5) / count)].frame

        looks = Looks.of(frames_to_encode(), encoder or PictureEncoder(), task)
        edges.append(np.array([end.as_integer_ratio()]))
        return cls(
            np.concatenate(edges),
            np.concatenate(marks),
            np.concatenate(shift),
            np.concatenate(sharpness),
            looks,
        )

    def to_arrays(self) -> Arrays:
        own = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "looks"}
        return own | {f"looks.{name}": array for name, array in vars(self.looks).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ExactAnalysis":
        looks = Looks(*(arrays[f"looks.{f.name}"] for f in fields(Looks)))
        return cls(**{name: a for name, a in arrays.items() if "." not in name}, looks=looks)

    @cached_property
    def seconds(self) -> Floats:
        return self.edges[:, 0] / self.edges[:, 1]

    @cached_property
    def shots(self) -> list[Span]:
        return [self.span_of(first, end) for first, end in shots_from_marks(self.marks)]

    def time_of(self, frame: int) -> Fraction:
        return Fraction(*map(int, self.edges[frame]))

    def span_of(self, first: int, end: int) -> Span:
        return Span(self.time_of(first), self.time_of(end))

    def frame_near(self, time: Fraction) -> int:
        """The frame that starts nearest to a time; one past the last for the range's end."""
        return int(np.abs(self.seconds - float(time)).argmin())
