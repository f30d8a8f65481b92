"""Measures cuts, faces, lips and text in one pass over a video, a few seconds at a time.

Chunks lie on a fixed grid, and each depends only on its own frames and a margin. So it can be
cached by itself, and serves any span that touches it.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice, pairwise

import cv2
import numpy as np

from nextcut_engine.analysis.exact import CUT_MARGIN
from nextcut_engine.analysis.shot_detection.detector import FrameFlag, detect_flags
from nextcut_engine.analysis.shot_detection.frame_difference import FrameMeter, MeasuredFrame
from nextcut_engine.analysis.subjects.face_tracks import FaceTracker
from nextcut_engine.analysis.subjects.panels import PanelFinder, find_content
from nextcut_engine.analysis.subjects.text_lines import find_text_lines
from nextcut_engine.arrays import Arrays, Image
from nextcut_engine.encoders.haar import HAAR_CASCADES
from nextcut_engine.media.video import Frame, analysis_size
from nextcut_proto.time import Span
from nextcut_proto.values import VideoInfo

_SAMPLES_PER_SECOND = 15
_CHUNK_SECONDS = 4
_SAMPLES_PER_STILL = 15
_IMAGE_PIXELS = 640 * 360
_STILL_SIDE = 48

# Returns one frame in RGB, at a given width and height.
Scaler = Callable[[tuple[int, int]], Image]

# Boxes are left, top, right and bottom, as fractions of the frame.
_BOX = (np.float32, 4)
# A face in one sample. The fields are as in `TrackPoint`. No two tracks of a video have the same
# number. `panel` is NaN if the face is in none.
FACE = np.dtype(
    [
        ("track", np.int64),
        ("frame", np.int64),
        ("box", *_BOX),
        ("panel", *_BOX),
        ("lip_change", np.float32),
        ("lip_opening", np.float32),
        ("votes", np.float32),
    ]
)
# A frame about every second, and at least one of each shot: what lies between its black bars, and
# a tiny grey copy, squeezed into a square.
STILL = np.dtype(
    [("frame", np.int64), ("content", *_BOX), ("grey", np.uint8, (_STILL_SIDE, _STILL_SIDE))]
)
# A line of text in a still.
TEXT_LINE = np.dtype([("frame", np.int64), ("box", *_BOX)])


@dataclass(frozen=True)
class Subjects:
    """What some frames show. Frames are numbered from the video's start."""

    # The first frame of each new shot.
    cuts: np.ndarray
    # Rows of `FACE`, `STILL` and `TEXT_LINE`.
    faces: np.ndarray
    stills: np.ndarray
    text_lines: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable["Subjects"]) -> "Subjects":
        """Returns the rows of all the parts, of which there must be at least one."""
        return cls(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


@dataclass(frozen=True)
class ChunkGrid:
    """Divides a video with a constant frame rate into samples and chunks."""

    rate: Fraction
    frame_count: int
    frame_size: tuple[int, int]

    @property
    def stride(self) -> int:
        """The number of frames from one sample to the next."""
        return max(1, round(self.rate / _SAMPLES_PER_SECOND))

    @property
    def image_size(self) -> tuple[int, int]:
        """The width and height at which frames are measured."""
        scale = math.sqrt(_IMAGE_PIXELS / math.prod(self.frame_size))
        width, height = (max(32, 2 * round(side * scale / 2)) for side in self.frame_size)
        return width, height

    def chunks_of(self, frames: range) -> range:
        """Returns the numbers of the chunks that hold some frames."""
        return range(frames.start // self._chunk_frames, -(-frames.stop // self._chunk_frames))

    def frames_of(self, chunks: range, with_margins: bool = False) -> range:
        """Returns the frames of some chunks, with or without those that are read around them."""
        margin = math.ceil(CUT_MARGIN * self.rate) if with_margins else 0
        first, end = (number * self._chunk_frames for number in (chunks.start, chunks.stop))
        return range(max(0, first - margin), min(self.frame_count, end + margin))

    def span_of(self, chunks: range) -> Span:
        """Returns the time that is read to measure some chunks."""
        frames = self.frames_of(chunks, with_margins=True)
        return Span(frames.start / self.rate, frames.stop / self.rate)

    @property
    def _chunk_frames(self) -> int:
        return self.stride * math.ceil(_CHUNK_SECONDS * self.rate / self.stride)


@dataclass(frozen=True)
class _Measured:
    number: int
    # None between samples.
    grey: Image | None
    small: MeasuredFrame


def measure_subjects(scalers: Iterator[Scaler], grid: ChunkGrid, chunks: range) -> Iterator[Arrays]:
    """Yields the fields of `Subjects` for each chunk, given the chunks' frames with margins."""
    tracker = FaceTracker() if HAAR_CASCADES.are_installed else None
    frames = _measure_frames(scalers, grid, grid.frames_of(chunks, with_margins=True))
    buffer: deque[_Measured] = deque()
    for chunk in (range(number, number + 1) for number in chunks):
        own, wide = grid.frames_of(chunk), grid.frames_of(chunk, with_margins=True)
        while buffer and buffer[0].number < wide.start:
            buffer.popleft()
        buffer += islice(frames, len(wide) - len(buffer))
        is_cut = detect_flags([frame.small for frame in buffer]) & FrameFlag.CUT > 0
        samples = {f.number: f.grey for f in buffer if f.grey is not None and f.number in own}
        cuts = [number for number in np.array(wide)[is_cut].tolist() if number in own]
        shots = [
            {number: grey for number, grey in samples.items() if first <= number < end}
            for first, end in pairwise([own.start, *cuts, own.stop])
        ]
        subjects = Subjects.joined(_measure_shot(shot, tracker) for shot in shots if shot)
        yield vars(replace(subjects, cuts=np.array(cuts, np.int64)))


def _measure_frames(
    scalers: Iterator[Scaler], grid: ChunkGrid, numbers: range
) -> Iterator[_Measured]:
    small_size = analysis_size(VideoInfo(None, *grid.frame_size))
    meter = FrameMeter()
    for number, scaled in zip(numbers, scalers, strict=True):
        small, grey = meter.measure(Frame(number / grid.rate, scaled(small_size))), None
        if number % grid.stride == 0:
            grey = np.asarray(cv2.cvtColor(scaled(grid.image_size), cv2.COLOR_RGB2GRAY), np.uint8)
        yield _Measured(number, grey, small)


def _measure_shot(samples: dict[int, Image], tracker: FaceTracker | None) -> Subjects:
    """Measures the part of a shot that lies in one chunk, from its samples by frame number."""
    numbers, images = list(samples), list(samples.values())
    scale = np.array(images[0].shape[::-1] * 2)
    count = math.ceil(len(numbers) / _SAMPLES_PER_STILL)
    stills = {n: samples[n] for n in numbers[len(numbers) // count // 2 :: _SAMPLES_PER_STILL]}
    tracks = tracker.tracks_in(images) if tracker else []
    panels = PanelFinder([images[0], images[-1]]) if tracks else None
    faces = []
    for number, track in enumerate(tracks):
        panel = panels and panels.around(np.median([p.face for p in track.values()], axis=0))
        for index, point in track.items():
            x, y, size = point.face
            faces.append(
                (
                    numbers[0] * 1000 + number,
                    numbers[index],
                    np.array([x - size / 2, y - size / 2, x + size / 2, y + size / 2]) / scale,
                    math.nan if panel is None else panel / scale,
                    point.lip_change,
                    point.lip_opening,
                    point.votes,
                )
            )
    still_rows = [(n, find_content(grey) / scale, _shrink(grey)) for n, grey in stills.items()]
    text_rows = [(n, box / scale) for n, grey in stills.items() for box in find_text_lines(grey)]
    return Subjects(
        cuts=np.zeros(0, np.int64),
        faces=np.array(faces, FACE),
        stills=np.array(still_rows, STILL),
        text_lines=np.array(text_rows, TEXT_LINE),
    )


def _shrink(grey: Image) -> Image:
    size = _STILL_SIDE, _STILL_SIDE
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)
