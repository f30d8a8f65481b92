"""Decodes an audio track to blocks of float samples that are aligned with the video's clock."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.media.audio_filters import filter_audio, samples_of
from nextcut_engine.media.container import Source, decode_stream, open_media, seconds_of
from nextcut_engine.media.downmix import downmix
from nextcut_proto.time import Span

SAMPLE_RATE = 16_000
# A change of tempo moves pieces of sound by up to this much from where they are due.
TEMPO_DRIFT_SECONDS = Fraction(1, 10)
_BLOCK_SECONDS = 30
_SEEK_BACK_SECONDS = 2
# Smaller mismatches between timestamps and samples are rounding, not gaps.
_TIMESTAMP_TOLERANCE_SECONDS = 1 / 40

# Consecutive samples, preceded by the index of the first.
_Run = tuple[int, Floats]
# Takes samples with a column for each named channel, and returns the channels that are wanted.
_MixFunction = Callable[[Floats, Sequence[str]], Floats]


def audio_blocks(
    source: Source,
    track: int,
    span: Span,
    rate: int = SAMPLE_RATE,
    stereo: bool = False,
    channels: Sequence[int] = (),
    speed: Fraction = Fraction(1),
) -> Iterator[Floats]:
    """Yields a span of an audio track in blocks of 30 seconds, of which the last may be shorter.

    The blocks cover exactly the span, with silence wherever the file has no audio. They have shape
    (samples,), or (samples, 2) for stereo. `channels` are the ones to mix down, by default all. A
    `speed` other than 1 changes the tempo, and so the length, but keeps the pitch.
    """

    def mixer(samples: Floats, names: Sequence[str]) -> Floats:
        if chosen := [channel for channel in channels if channel < len(names)]:
            samples, names = samples[:, chosen], [names[channel] for channel in chosen]
        return downmix(samples, names, stereo)

    shape, total = (2,) if stereo else (), round(span.duration * rate)
    runs = _decode_runs(source, track, span.start, rate, mixer)
    if speed == 1:
        return _assemble_blocks(runs, total, shape, rate)
    # Without something beyond the span, the sound would break off a little before its end.
    blocks = _assemble_blocks(runs, total + round(TEMPO_DRIFT_SECONDS * speed * rate), shape, rate)
    return _assemble_blocks(
        _change_tempo(blocks, speed, rate, stereo), round(total / speed), shape, rate
    )


def channel_blocks(
    source: Source, track: int, span: Span, rate: int, count: int
) -> Iterator[Floats]:
    """Yields blocks like `audio_blocks`, but without mixing the channels.

    There is a column for each of the first `count` channels. Those that the track lacks are silent.
    """

    def mixer(samples: Floats, names: Sequence[str]) -> Floats:
        return np.pad(samples[:, :count], ((0, 0), (0, max(0, count - len(names)))))

    runs = _decode_runs(source, track, span.start, rate, mixer)
    return _assemble_blocks(runs, round(span.duration * rate), (count,), rate)


def _assemble_blocks(
    runs: Iterable[_Run], total: int, shape: tuple[int, ...], rate: int
) -> Iterator[Floats]:
    """Copies runs into blocks of `total` samples in all, leaving silence in any gaps."""

    def silence(length: int) -> Floats:
        return np.zeros((length, *shape), np.float32)

    size, block_start = _BLOCK_SECONDS * rate, 0
    block = silence(min(size, total))
    for position, samples in runs:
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


def _decode_runs(
    source: Source, track: int, start: Fraction, rate: int, mixer: _MixFunction
) -> Iterator[_Run]:
    """Yields resampled, mixed runs of up to about a second, with positions counted from `start`."""
    with open_media(source.info.path) as container:
        stream = container.streams.audio[track]
        origin = source.origin + start
        if start > _SEEK_BACK_SECONDS:
            with suppress(av.FFmpegError):
                container.seek(int((origin - _SEEK_BACK_SECONDS) * av.time_base))
        audio_format, position = None, 0
        for timestamp, frame in _joined_frames(decode_stream(container, stream), stream):
            if timestamp is not None:
                position = round((timestamp - origin) * rate)
            # Broadcasts switch between stereo and 5.1, and a resampler accepts only one format.
            if audio_format != (audio_format := _format_of(frame)):
                # The output is interleaved, since PyAV misreads a frame of eight planes or more.
                resampler = av.AudioResampler("flt", frame.layout, rate)
                names = [channel.name for channel in frame.layout.channels]
            frame.pts = None
            for resampled in resampler.resample(frame):
                yield position, mixer(np.nan_to_num(samples_of(resampled)), names)
                position += resampled.samples


def _joined_frames(
    frames: Iterable[av.AudioFrame], stream: av.AudioStream
) -> Iterator[tuple[Fraction | None, av.AudioFrame]]:
    """Joins frames into some of about a second, since each costs more to handle than to decode.

    Each comes after its timestamp in seconds, or after None if it follows on from the one before.
    """
    tick, end = float(seconds_of(1, stream)), -math.inf
    queue, audio_format, timestamp = av.AudioFifo(), None, None
    for frame in frames:
        assert frame.pts is not None
        follows_on = abs(frame.pts * tick - end) <= _TIMESTAMP_TOLERANCE_SECONDS
        has_changed = audio_format != (audio_format := _format_of(frame))
        if has_changed or not follows_on or queue.samples >= frame.sample_rate:
            if queue.samples and (joined := queue.read()):
                yield timestamp, joined
            queue, timestamp = av.AudioFifo(), None
        if not follows_on:
            timestamp, end = seconds_of(frame.pts, stream), frame.pts * tick
        end += frame.samples / frame.sample_rate
        frame.pts = None
        queue.write(frame)
    if queue.samples and (joined := queue.read()):
        yield timestamp, joined


def _format_of(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _change_tempo(
    blocks: Iterable[Floats], speed: Fraction, rate: int, stereo: bool
) -> Iterator[_Run]:
    """Changes the speed of audio without changing its pitch, using FFmpeg's `atempo` filter."""
    # One `atempo` filter works well from half to twice the speed. Beyond that, two are chained.
    steps = [float(speed)] if 1 / 2 <= speed <= 2 else [float(speed) ** 0.5] * 2
    filters, position = [("atempo", str(step)) for step in steps], 0
    for frame in filter_audio(blocks, rate, "stereo" if stereo else "mono", filters):
        yield position, samples_of(frame) if stereo else samples_of(frame)[:, 0]
        position += frame.samples
