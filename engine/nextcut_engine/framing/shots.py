"""Divides measured frames into shots, each with its people and slides."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.subjects.chunks import ChunkGrid, Subjects
from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.framing import boxes
from nextcut_engine.framing.people import Person, find_people
from nextcut_engine.framing.slides import Slides, find_slides
from nextcut_engine.framing.stills import Stills

_MIN_SHOT_SECONDS = 0.4
_MIN_FACE_OVERLAP = 0.7


@dataclass(frozen=True)
class Shot:
    """The frames between two cuts, as samples."""

    # The first frame of each sample, followed by the end of the last one.
    frames: Ints
    rate: float
    people: list[Person]
    stills: Stills
    slides: Slides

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
    for first, end in pairwise([measured.start, *_cuts(subjects, grid, measured), measured.stop]):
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
        slides = find_slides(shot_stills, people, edges[:-1])
        yield Shot(edges, float(grid.rate), people, shot_stills, slides)


def _cuts(subjects: Subjects, grid: ChunkGrid, measured: range) -> list[int]:
    """Returns the cuts, less changes of slide and those that would make a shot too short."""
    shortest = max(grid.stride, round(_MIN_SHOT_SECONDS * grid.rate))
    kept = [-shortest if measured.start else 0]
    for cut in subjects.cuts.tolist():
        if _webcam_stays(subjects.faces, cut, 2 * grid.stride):
            continue
        if cut - kept[-1] >= shortest and measured.start < cut <= measured.stop - grid.stride:
            kept.append(cut)
    return kept[1:]


def _webcam_stays(faces: np.ndarray, cut: int, reach: int) -> bool:
    """Whether a webcam's face is in the same place within `reach` frames on both sides of a cut.

    Its panel's edge may not show beside a dark slide, so a panel from any frame counts.
    """
    offsets, in_panels = faces["frame"] - cut, faces["box"][~np.isnan(faces["panel"][:, 0])]
    before, after = (faces["box"][(at <= offsets) & (offsets < at + reach)] for at in (-reach, 0))

    def is_among(face: Floats, others: Floats) -> bool:
        overlaps = boxes.share_inside(others, face), boxes.share_inside(face, others)
        return bool(np.any(np.minimum(*overlaps) > _MIN_FACE_OVERLAP))

    return any(is_among(face, after) and is_among(face, in_panels) for face in before)
