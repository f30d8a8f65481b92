"""Decodes a sparse sample of a video's frames."""

from collections.abc import Iterator
from fractions import Fraction

from nextcut_engine.media.container import (
    Source,
    decode_stream,
    open_media,
)
from nextcut_engine.media.video import Frame, heic_frame, image_converter
from nextcut_engine.media.video_reader import VideoReader

# In seconds. Samples are at least a step apart. Keyframes serve as the samples unless the gap
# between two of them is longer than the maximum.
_SAMPLE_STEP = Fraction(7, 5)
_MAX_KEYFRAME_GAP = Fraction(3)
_MIN_SAMPLES = 4


def sample_frames(source: Source, decodes_all: bool = False) -> Iterator[Frame]:
    """Yields a frame about every two seconds, at the analysis size.

    Where keyframes are close enough together, only those are decoded, unless `decodes_all` is set.
    """
    if source.video_stream is None:
        yield heic_frame(source, None)
        return
    duration = source.info.duration
    step = min(_SAMPLE_STEP, duration / _MIN_SAMPLES)
    # A short clip's only keyframe may be its first frame, which is the least representative one.
    max_gap = min(_MAX_KEYFRAME_GAP, duration * Fraction(11, 20))
    next_sample_time, convert = Fraction(0), image_converter(source, None)
    with open_media(source.info.path) as container:
        reader = VideoReader(source, container)
        if decodes_all or duration < _MAX_KEYFRAME_GAP:
            frames = reader.with_sorted_timestamps(decode_stream(container, reader.stream))
        else:
            frames = reader.decode_sparsely(max_gap, lambda: next_sample_time)
        for frame in frames:
            if (time := reader.time_of(frame.pts)) >= next_sample_time:
                next_sample_time = time + step
                yield Frame(time, convert(frame))
