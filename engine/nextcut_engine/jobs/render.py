"""One stretch of a recording as an MP4 file, with its subtitles."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np

from nextcut_engine.analysis.identity import unchanged
from nextcut_engine.analysis.library import Library
from nextcut_engine.arrays import Image
from nextcut_engine.recording.material import Heard
from nextcut_engine.recording.mix import Mix
from nextcut_engine.recording.pieces import Piece, Pieces, open_pieces, within
from nextcut_engine.rendering.encoding import SOUND_RATE, Pictures, write_mp4
from nextcut_engine.rendering.frames import Size, fitted_size, frames_of, on_black, size_of
from nextcut_engine.rendering.framing import Framing
from nextcut_engine.rendering.lettering import Captioner
from nextcut_engine.task import Task
from nextcut_engine.text.captions import as_srt, captions_of
from nextcut_proto.atomic import partial_in
from nextcut_proto.errors import BadRequestError, StorageError
from nextcut_proto.home import cache_folder
from nextcut_proto.time import Span, clock_text, first_frame_from
from nextcut_proto.values import RenderRequest, RenderResult

_SUBTITLE_LETTERS, _UPRIGHT_LETTERS = 84, 38
_CHUNK_BYTES = 1 << 20


def render(library: Library, request: RenderRequest, task: Task) -> RenderResult:
    """The file goes out through the task."""
    recording = open_pieces(library, request.source, task)
    span = _checked(recording, request)
    font = request.font and library.folders.admit(request.font)
    heard = None if request.without_words else Heard.of(library, recording, task)
    mix = heard.mix if heard else Mix.of(library, recording, task)
    words, ends = heard.transcript.words if heard else [], (float(span.start), float(span.end))
    pictures = None
    if recording.pictures and recording.rate:
        size = _output_size(recording, request.vertical)
        frames = _frames(library, recording, span, size, request.vertical, task)
        if request.captions:
            letters = _UPRIGHT_LETTERS if size[1] > size[0] else _SUBTITLE_LETTERS
            captioner = Captioner(captions_of(words, *ends, letters), size, font)
            frames = (captioner.over(f, float(n / recording.rate)) for n, f in enumerate(frames))
        pictures = Pictures(size, recording.rate, frames)
    sound = mix.blocks(span, task, SOUND_RATE, stereo=True) if mix.pieces else None
    if pictures is None and sound is None:
        raise BadRequestError(f"{request.source.path}: has no picture or sound to render.")
    # The cache clears such a file away if the engine is killed.
    path = partial_in(cache_folder())
    try:
        with unchanged({media.path: media.stamp for media in recording.files}):
            write_mp4(path, pictures, sound)
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                task.send(chunk)
    except (OSError, av.FFmpegError) as error:
        reason = f"cannot be written ({error.strerror}). Free some space."
        raise StorageError(f"{path.parent}: {reason}") from error
    finally:
        path.unlink(missing_ok=True)
    return RenderResult(as_srt(captions_of(words, *ends, _SUBTITLE_LETTERS)))


def _checked(recording: Pieces, request: RenderRequest) -> Span:
    """The span, on the output's frames."""
    path, span = request.source.path, request.span
    if rate := recording.rate:
        span = Span(*(first_frame_from(time, rate) / rate for time in (span.start, span.end)))
    if not span.duration or span.start < 0 or span.end > recording.duration + 1:
        raise BadRequestError(
            f"{path}: has no picture or sound to render at {clock_text(span.start)}."
        )
    if (request.vertical or request.captions) and not recording.pictures:
        raise BadRequestError(f"{path}: has no picture. Leave out --vertical and --captions.")
    return span


def _output_size(recording: Pieces, vertical: bool) -> Size:
    """That of the footage which shows longest, made even as H.264 needs."""
    shown: Counter[Size] = Counter()
    for piece in recording.pictures:
        shown[size_of(piece.media)] += (
            0 if piece.media.info.is_photo else round(piece.position.duration) + 1
        )
    width, height = shown.most_common(1)[0][0]
    if vertical:
        return (1080, 1920) if height > 720 else (720, 1280)
    return max(2, width - width % 2), max(2, height - height % 2)


def _frames(
    library: Library, recording: Pieces, span: Span, size: Size, vertical: bool, task: Task
) -> Iterator[Image]:
    rate = recording.rate
    assert rate is not None
    count, done = round(span.duration * rate), 0
    black = np.zeros((size[1], size[0], 3), np.uint8)
    for piece in within(recording.pictures, span):
        first, end = (
            first_frame_from(t - span.start, rate)
            for t in (piece.position.start, piece.position.end)
        )
        yield from [black] * (first - done)
        positions = [span.start + number / rate for number in range(first, end)]
        for number, frame in enumerate(
            _fitted(library, piece, positions, size, vertical, task), first
        ):
            task.progress("Rendering", number / count)
            yield frame
        done = end
    yield from [black] * (count - done)


def _fitted(
    library: Library,
    piece: Piece,
    positions: list[Fraction],
    size: Size,
    vertical: bool,
    task: Task,
) -> Iterator[Image]:
    own = size_of(piece.media)
    if not vertical:
        frames = frames_of(piece, positions, fitted_size(own, size), task)
        return (on_black(frame, size) for frame in frames)
    framing, slack = (
        Framing.of(library, piece, task),
        1 / (piece.media.info.rate or Fraction(25)) / 4,
    )
    timed = zip(frames_of(piece, positions, own, task), positions, strict=True)
    return (framing.cropped(frame, position + slack, size) for frame, position in timed)
