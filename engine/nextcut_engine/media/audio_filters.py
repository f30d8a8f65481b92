"""Runs blocks of audio samples through FFmpeg's filters."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain

import av
import numpy as np

from nextcut_engine.arrays import Floats


def filter_audio(
    blocks: Iterable[Floats], rate: int, layout: str, filters: Iterable[tuple[str, str]]
) -> Iterator[av.AudioFrame]:
    """Yields the frames that come out of a chain of filters, each a name and its options.

    The blocks have a column for each channel of `layout`. `samples_of` reads the frames.
    """
    graph = av.filter.Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=rate, format="flt", layout=layout, time_base=Fraction(1, rate)
        ),
        *(graph.add(name, options) for name, options in filters),
        graph.add("aformat", "flt"),
        graph.add("abuffersink"),
    ).configure()
    for frame in chain(audio_frames(blocks, rate, layout), [None]):
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while isinstance(pulled := graph.pull(), av.AudioFrame):
                yield pulled


def audio_frames(blocks: Iterable[Floats], rate: int, layout: str) -> Iterator[av.AudioFrame]:
    """Yields each block as a frame of interleaved floats, with timestamps that count from 0."""
    position = 0
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), position
        position += frame.samples
        yield frame


def samples_of(frame: av.AudioFrame) -> Floats:
    """Returns a frame of interleaved floats as an array of shape (samples, channels)."""
    return np.asarray(frame.to_ndarray(), np.float32).reshape(frame.samples, -1)
