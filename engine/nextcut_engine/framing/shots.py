"""Divides measured frames into shots, each with its people, stills and text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.subjects.chunks import ChunkGrid, Subjects
from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.framing.people import Person, find_people
from nextcut_engine.framing.stills import Stills


@dataclass(frozen=True)
class Shot:
    """The frames between two cuts, as samples."""

    # The first frame of each sample, followed by the end of the last one.
    frames: Ints
    rate: float
    people: list[Person]
    stills: Stills

    def __len__(self) -> int:
        return len(self.frames) - 1

    @property
    def seconds(self) -> Floats:
        """The start of each sample, on the recording's clock."""
        return self.frames[:-1] / self.rate

    def samples_in(self, seconds: float) -> int:
        """Returns how many samples last about this long, and at least 1."""
        return max(1, round(seconds * self.rate / np.diff(self.frames).max()))


def shots_of(subjects: Subjects, grid: ChunkGrid, frames: range) -> Iterator[Shot]:
    """Yields the shots that make up these frames.

    What was measured of a shot just outside the frames also helps to tell who is in it.
    """
    measured = grid.frames_of(grid.chunks_of(frames))
    scale = np.array(grid.frame_size * 2, float)
    for first, end in pairwise(sorted({measured.start, *subjects.cuts.tolist(), measured.stop})):
        start, stop = max(first, frames.start), min(end, frames.stop)
        if start >= stop:
            continue
        faces, stills, lines = (
            rows[(first <= rows["frame"]) & (rows["frame"] < end)]
            for rows in (subjects.faces, subjects.stills, subjects.text_lines)
        )
        later = range((start // grid.stride + 1) * grid.stride, stop, grid.stride)
        edges = np.array([start, *later, stop])
        shot_stills = Stills.of(stills, lines, scale, edges[:-1])
        people = find_people(faces, shot_stills, edges[:-1], float(grid.rate))
        yield Shot(edges, float(grid.rate), people, shot_stills)
