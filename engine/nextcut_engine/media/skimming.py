"""Samples a video with long groups of pictures (GOPs) by its keyframes, or at given times."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, takewhile

from nextcut_engine.media.container import Source, open_media
from nextcut_engine.media.packet_hints import NotingReader, PacketHints
from nextcut_engine.media.sampling import MAX_GAP, Sampler
from nextcut_engine.media.video import Frame, FrameFinder, image_converter
from nextcut_engine.media.video_reader import VideoReader
from nextcut_proto.time import Span

# Keyframes that are further apart than this many seconds would miss too much.
_MAX_SKIMMED_SECONDS = 20
# A file with no long GOP this near its start is taken to have none, and is not read further.
_PROBED_SECONDS = 60


def has_long_gops(source: Source) -> bool:
    """Whether `skim_frames` may decode less than `sample_frames`. This decodes nothing."""
    with open_media(source.info.path) as container:
        reader = VideoReader(source, container)
        timed = ((reader.time_of(p.pts), p) for p in reader.packets() if p.pts is not None)
        probed = takewhile(lambda pair: pair[0] < _PROBED_SECONDS, timed)
        keyframes = (time for time, packet in probed if packet.is_keyframe)
        return any(MAX_GAP < b - a <= _MAX_SKIMMED_SECONDS for a, b in pairwise(keyframes))


def skim_frames(source: Source) -> Iterator[Frame | Span | PacketHints]:
    """Yields the frames that `sample_frames` does, but of long GOPs only the keyframe.

    It then yields the spans of the GOPs that `sample_frames` would have looked into, and last what
    the sizes of the packets rule out.
    """
    with open_media(source.info.path) as container:
        reader = NotingReader(source, container)
        sampler = Sampler(source, reader, _MAX_SKIMMED_SECONDS)
        yield from sampler.sample_sparsely()
        yield from sampler.unseen
        yield reader.hints()


def samples_at(source: Source, times: Sequence[Fraction]) -> Iterator[Frame]:
    """Yields what is on screen at each of some times, at the analysis size, unless it is lost."""
    finder = FrameFinder(source, times[-1] - times[0], with_alpha=False, fast_decode=True)
    convert = image_converter(source, None)
    for time in times:
        if (frame := finder.frame_at(time)) is not None:
            yield Frame(time, convert(frame))
