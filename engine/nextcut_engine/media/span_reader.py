"""Decodes many short spans of one file, and opens it only once.

Opening an MP4 reads its whole index. For two hours, that takes as long as decoding a hundred small
frames.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from nextcut_engine.media.container import Source, open_media
from nextcut_engine.media.video import Frame, every_frame, image_converter
from nextcut_engine.media.video_reader import VideoReader
from nextcut_proto.time import Span


def frames_of_spans(source: Source, spans: Sequence[Span]) -> Iterator[list[Frame]]:
    """Yields for each span what `every_frame` does with `fast_decode`."""
    convert = image_converter(source, None)

    def after_seek(reader: VideoReader, span: Span) -> list[Frame]:
        frames, before = [], None
        timed = ((reader.time_of(frame.pts), frame) for frame in reader.decode_for(span, None))
        for time, frame in takewhile(lambda pair: pair[0] < span.end, timed):
            if time <= span.start:
                before = time, frame
            elif before is None:
                break
            else:
                frames.append(Frame(time, convert(frame)))
        return [] if before is None else [Frame(before[0], convert(before[1])), *frames]

    with open_media(source.info.path) as container:
        reader = VideoReader(source, container, fast_decode=True)
        for span in spans:
            frames = after_seek(reader, span) if reader.seek(span.start) else []
            # Some containers seek past the target, which `every_frame` makes up for.
            yield frames or list(every_frame(source, span, fast_decode=True))
