"""Gets what some frames of a recording show, from the cache or by measuring them."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby

import numpy as np

from nextcut_engine.analysis.catalog import SUBJECTS
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.analysis.subjects.chunks import ChunkGrid, Subjects, measure_subjects
from nextcut_engine.arrays import Arrays, Image, black_image
from nextcut_engine.media.colour import ColourConverter
from nextcut_engine.recording.composition import Composition
from nextcut_engine.rendering.compositing import Compositor, Picture, layers_of
from nextcut_engine.rendering.frames import Size
from nextcut_engine.rendering.isolated import composite_in_worker
from nextcut_engine.runtime.task import Task

# One pass lists the times of all its frames, so its length is limited.
_MAX_CHUNKS_PER_PASS = 100


def load_subjects(
    store: AnalysisStore, recording: Composition, grid: ChunkGrid, frames: range, task: Task
) -> Subjects:
    """Returns the subjects of the chunks that hold these frames.

    A timeline is measured as it is composited, so that its titles, insets and transforms count.
    """
    chunks = grid.chunks_of(frames)
    keys = {chunk: _key_of(recording, grid, chunk) for chunk in chunks}

    def pass_of(chunk: int) -> tuple[bool, int]:
        files, parameters = keys[chunk]
        return store.is_cached(SUBJECTS, files, parameters), chunk // _MAX_CHUNKS_PER_PASS

    parts = []
    for _, group in groupby(chunks, pass_of):
        numbers = list(group)
        measuring = _Pass(recording, grid, numbers[-1] + 1, task)
        for chunk in numbers:
            task.progress("Finding faces and slides", (chunk - chunks.start) / len(chunks))
            files, parameters = keys[chunk]
            compute = partial(measuring.measure, chunk)
            parts.append(
                Subjects(**store.get_or_compute(SUBJECTS, files, compute, task, parameters))
            )
    return Subjects.joined(parts)


class _Pass:
    """Measures chunks on demand, up to `end`, with one decoder for as long as they follow on."""

    def __init__(self, recording: Composition, grid: ChunkGrid, end: int, task: Task) -> None:
        self._recording, self._grid, self._end, self._task = recording, grid, end, task
        self._results: Iterator[Arrays] = iter(())
        self._next_chunk: int | None = None

    def measure(self, chunk: int) -> Arrays:
        if chunk != self._next_chunk:
            self._results = self._start(range(chunk, self._end))
        result, self._next_chunk = next(self._results), chunk + 1
        if self._next_chunk == self._end:
            # Exhausting the iterator frees its decoder worker for the next job.
            next(self._results, None)
        return result

    def _start(self, chunks: range) -> Iterator[Arrays]:
        grid = self._grid
        return composite_in_worker(
            self._recording,
            [grid.span_of(chunks)],
            grid.image_size,
            lambda done: grid.span_of(range(chunks.start + done, chunks.start + done + 1)).middle,
            self._task,
            _measure,
            grid,
            chunks,
        )


def _measure(compositor: Compositor, grid: ChunkGrid, chunks: range) -> Iterator[Arrays]:
    """Decodes consecutive chunks, and measures them. This runs in a decoder worker."""
    positions = [number / grid.rate for number in grid.frames_of(chunks, with_margins=True)]
    scalers = (partial(_image_of, picture) for picture in compositor.pictures(positions))
    return measure_subjects(scalers, grid, chunks)


def _image_of(picture: Picture, size: Size) -> Image:
    """Returns the recording's frame in RGB, scaled by the quick route that suits analysis."""
    # A picture that does not fill the frame is centred in it.
    corner = np.multiply((picture.area.left, picture.area.top), size)
    left, top = corner.astype(int).tolist()
    width, height = max(1, size[0] - 2 * left), max(1, size[1] - 2 * top)
    turned = (height, width) if picture.quarter_turns % 2 else (width, height)
    pixels = np.rot90(_converter(*turned).rgb(picture.frame), picture.quarter_turns)
    image = black_image(size)
    image[top : top + height, left : left + width] = pixels
    return image


@lru_cache(maxsize=8)
def _converter(width: int, height: int) -> ColourConverter:
    return ColourConverter(width, height, for_display=False)


def _key_of(
    recording: Composition, grid: ChunkGrid, chunk: int
) -> tuple[list[Media], list[object]]:
    """Returns the files that a chunk shows, and all else that decides its picture.

    An edit to a timeline therefore leaves the chunks before it in the cache.
    """
    span = grid.span_of(range(chunk, chunk + 1))
    layers = [(layer, clip) for layer, clip in layers_of(recording) if layer.position.overlap(span)]
    clips = [clip for _, clip in layers if clip]
    looks = [
        (replace(layer, clip=None), clip and (clip.span, clip.position, clip.is_reversed))
        for layer, clip in layers
    ]
    digest = hashlib.sha256(repr(looks).encode()).hexdigest()
    return [clip.media for clip in clips], [grid.rate, grid.frame_size, span, digest]
