"""One sound track as samples, on the picture's clock."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.media.container import Source, all_decoded, open_media, seconds_of
from nextcut_proto.time import Span

SAMPLE_RATE = 16_000
_BLOCK_SECONDS = 30
_SEEK_BACK_SECONDS = 2
# Smaller mismatches between timestamps and samples are rounding, not gaps.
_SLACK_SECONDS = 1 / 40


def sound_blocks(
    source: Source, track: int, span: Span, rate: int = SAMPLE_RATE, stereo: bool = False
) -> Iterator[Floats]:
    """Blocks of whole seconds that cover exactly the span, with silence in any gap.

    Stereo has a column for each channel.
    """

    def silence(length: int) -> Floats:
        return np.zeros((length, 2) if stereo else length, np.float32)

    size = _BLOCK_SECONDS * rate
    total = round(span.duration * rate)
    block_start = 0
    block = silence(min(size, total))
    for position, samples in _placed_samples(source, track, span.start, rate, stereo):
        while block_start < total:
            start = max(position, block_start)
            end = min(position + len(samples), block_start + len(block))
            if start < end:
                block[start - block_start : end - block_start] = samples[
                    start - position : end - position
                ]
            if position + len(samples) < block_start + len(block):
                break
            yield block
            block_start += size
            block = silence(max(0, min(size, total - block_start)))
        else:
            return
    for start in range(block_start, total, size):
        yield block if start == block_start else silence(min(size, total - start))


def _placed_samples(
    source: Source, track: int, start: Fraction, rate: int, stereo: bool
) -> Iterator[tuple[int, Floats]]:
    """Runs of samples, each with its position counted from `start`."""
    with open_media(source.info.path) as container:
        stream = container.streams.audio[track]
        origin = source.origin + start
        if start > _SEEK_BACK_SECONDS:
            with suppress(av.FFmpegError):
                container.seek(int((origin - _SEEK_BACK_SECONDS) * av.time_base))
        position = form = None
        for frame in all_decoded(container, stream):
            # Broadcasts switch between stereo and 5.1, and a resampler takes one form only.
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("fltp", "stereo" if stereo else "mono", rate)
            stamped = round((seconds_of(frame.pts, stream) - origin) * rate)
            if position is None or abs(stamped - position) > _SLACK_SECONDS * rate:
                position = stamped
            frame.pts = None
            for resampled in resampler.resample(frame):
                channels = np.nan_to_num(resampled.to_ndarray().astype(np.float32))
                yield position, channels.T if stereo else channels[0]
                position += resampled.samples
