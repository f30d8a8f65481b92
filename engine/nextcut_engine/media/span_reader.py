"""Decodes many short spans of one file, and opens it only once.

Opening an MP4 reads its whole index. For two hours, that takes as long as decoding a hundred small
frames.
"""

from collections.abc import Iterator, Sequence

from nextcut_engine.media.container import Source, open_media
from nextcut_engine.media.video import Frame, every_frame, frames_from, image_converter
from nextcut_engine.media.video_reader import VideoReader
from nextcut_proto.time import Span


def frames_of_spans(source: Source, spans: Sequence[Span]) -> Iterator[list[Frame]]:
    """Yields for each span what `every_frame` does with `fast_decode`."""
    convert = image_converter(source, None)
    with open_media(source.info.path) as container:
        reader = VideoReader(source, container, fast_decode=True)
        for span in spans:
            timed = frames_from(reader, span, after_seek=True) if reader.seek(span.start) else ()
            frames = [Frame(time, convert(frame)) for time, frame in timed]
            # Some containers seek past the target, which `every_frame` makes up for.
            yield frames or list(every_frame(source, span, fast_decode=True))
