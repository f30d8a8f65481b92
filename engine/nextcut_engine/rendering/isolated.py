"""Runs a `Compositor` in a worker process, and finds out which file it was if that crashes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

from nextcut_engine.arrays import Image
from nextcut_engine.media.isolated import call_in_worker, stream_decoded
from nextcut_engine.recording.composition import Clip, Composition
from nextcut_engine.rendering.compositing import Compositor, layers_of
from nextcut_engine.rendering.frames import Size
from nextcut_engine.runtime.process_pool import Value, WorkerError
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import DEFAULT_RATE, Span
from nextcut_proto.values import Layer

# Decoders read ahead in threads of their own, so a crash may come this long before or after the
# frame that causes it is shown.
_SUSPECT_SECONDS = Fraction(2)
_TRIAL_SIZE = 64, 64


def composite_frames(
    recording: Composition, positions: Sequence[Fraction], size: Size, task: Task
) -> Iterator[Image]:
    """Yields the finished frame at each position. The positions must be in ascending order."""
    if positions:
        yield from composite_in_worker(
            recording,
            [Span(positions[0], positions[-1])],
            size,
            lambda number: positions[min(number, len(positions) - 1)],
            task,
            Compositor.images,
            positions,
        )


def composite_in_worker(
    recording: Composition,
    spans: Sequence[Span],
    size: Size,
    position_of: Callable[[int], Fraction],
    task: Task,
    function: Callable[..., Iterable[Value]],
    *arguments: Any,
) -> Iterator[Value]:
    """Yields the items of `function(compositor, *arguments)`, which runs in a worker process.

    The function reads the frames of `spans`, and `position_of` tells where it is when it makes the
    item with some index. A file that crashes or hangs it raises a `FileError`. One that has lost
    frames is reported to the recording.
    """
    covered = Span(min(span.start for span in spans), max(span.end for span in spans))
    around = covered.padded(1 / (recording.rate or DEFAULT_RATE))
    layers = [entry for entry in layers_of(recording) if entry[0].position.overlap(around)]
    seconds = sum((span.duration for span in spans), Fraction(0))
    compositor = Compositor(layers, recording.rate, size, seconds)
    done = 0
    try:
        for item, damaged_files in stream_decoded(task, _run, compositor, function, *arguments):
            for path in sorted(damaged_files):
                recording.report_lost_frames(path)
            done += 1
            yield item
    except WorkerError:
        suspect = Span(*[position_of(done)] * 2).padded(_SUSPECT_SECONDS)
        for _, clip in layers:
            if clip and (part := clip.trim_to(suspect)):
                call_in_worker(task, part.media.path, _decode_alone, part, recording.rate)
        raise


def _run(
    compositor: Compositor, function: Callable[..., Iterable[Value]], *arguments: Any
) -> Iterator[tuple[Value, set[Path]]]:
    for item in function(compositor, *arguments):
        yield item, compositor.damaged_files


def _decode_alone(clip: Clip, rate: Fraction | None) -> None:
    """Decodes and converts a clip's frames, to see whether that fails."""
    span, step = clip.position, 1 / (rate or DEFAULT_RATE)
    positions = [span.start + number * step for number in range(span.duration // step + 1)]
    for _ in Compositor([(Layer(span), clip)], rate, _TRIAL_SIZE, span.duration).images(positions):
        pass
