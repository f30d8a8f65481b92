"""Files and their analyses. Everything that is decoded goes through here, and so the cache."""

import hashlib
import math
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from nextcut_engine.analysis.cache import Arrays, Cache
from nextcut_engine.analysis.exact import ExactAnalysis
from nextcut_engine.analysis.looks import Looks
from nextcut_engine.encoders.detr import FigureFinder
from nextcut_engine.encoders.hub import WHISPERS
from nextcut_engine.encoders.minilm import TextEncoder
from nextcut_engine.encoders.resnet import PictureEncoder
from nextcut_engine.encoders.siglip import SubjectEncoder
from nextcut_engine.encoders.whisper import Transcriber
from nextcut_engine.media.container import Source, not_media
from nextcut_engine.media.jpeg import as_jpeg
from nextcut_engine.media.pictures import Frame, FrameCounter, every_frame, sampled_frames
from nextcut_engine.media.probe import probe
from nextcut_engine.task import Task
from nextcut_proto import engine_pb2
from nextcut_proto.errors import BadRequestError, UnreadableFileError, file_error
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo
from nextcut_proto.wire import from_message, to_message

# Raise this with any change to what is measured, so that old entries are no longer found.
ANALYSIS_VERSION = 6
_THUMBNAIL_QUALITY = 60


@dataclass(frozen=True)
class Media:
    source: Source
    # A digest of the whole file: exports at a constant bit rate can differ in a few frames only.
    content: str
    # What the file system said of it when it was opened.
    stamp: str

    @property
    def info(self) -> MediaInfo:
        return self.source.info

    @property
    def path(self) -> Path:
        return self.source.info.path


class Library:
    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self.counter = FrameCounter()
        self.encoder = PictureEncoder()
        self.subjects = SubjectEncoder()
        self.text_encoder = TextEncoder()
        self.figures = FigureFinder()
        self.transcribers = {size: Transcriber(model) for size, model in WHISPERS.items()}
        # By job: what its last request worked out, since the next is mostly about the same.
        self.recent: dict[str, Any] = {}
        self._opened: dict[Path, Media] = {}

    def probe(self, path: Path, task: Task) -> Source:
        """Quick: this reads a little of the file, not all."""

        def compute() -> Arrays:
            source = probe(path)
            return {
                "info": np.frombuffer(to_message(source.info).SerializeToString(), np.uint8),
                "origin": source.origin.as_integer_ratio(),
                "picture_stream": [] if source.picture_stream is None else [source.picture_stream],
            }

        task.check()
        stamp = _stamp(path)
        found = self._cached({path: stamp}, f"probe {stamp}", compute, task)
        info = from_message(engine_pb2.MediaInfo.FromString(found["info"].tobytes()), MediaInfo)
        stream = next(iter(found["picture_stream"].tolist()), None)
        return Source(replace(info, path=path), Fraction(*found["origin"].tolist()), stream)

    def open(self, path: Path, task: Task) -> Media:
        stamp = _stamp(path)
        if (known := self._opened.get(path)) and known.stamp == stamp:
            return known
        source = self.probe(path, task)
        found = self._cached(
            {path: stamp}, f"content {stamp}", lambda: {"digest": _digest(path, task)}, task
        )
        media = self._opened[path] = Media(source, str(found["digest"]), stamp)
        return media

    def looks(self, media: Media, task: Task) -> Looks:
        """The coarse tier of the picture."""
        found = self._coarse(media, task)
        return Looks(*(found[field.name] for field in fields(Looks)))

    def thumbnail(self, media: Media, time: Fraction, task: Task) -> bytes:
        """A JPEG of the coarse tier's nearest sample, which needs no decoding."""
        found = self._coarse(media, task)
        row = np.abs(found["seconds"] - float(time)).argmin()
        return bytes(found["jpegs"][slice(*found["jpeg_starts"][row : row + 2])])

    def exact(self, media: Media, span: Span, task: Task, with_looks: bool) -> ExactAnalysis:
        """The exact tier of a range, which is widened to whole seconds so that it is reused."""
        whole = whole_seconds(media, span)

        def compute() -> Arrays:
            frames = every_frame(media.source, whole, self.counter)
            frames = _reported(frames, media, whole, "Finding the cuts in", task)
            encoder = self.encoder if with_looks else None
            return ExactAnalysis.of(frames, whole.end, encoder, task).to_arrays()

        name = f"exact {whole.start} {whole.end} {with_looks}"
        return ExactAnalysis.from_arrays(self.analysis(media, name, compute, task))

    def analysis(
        self, media: Media, name: str, compute: Callable[[], Arrays], task: Task
    ) -> Arrays:
        return self.joint_analysis([media], name, compute, task)

    def joint_analysis(
        self, files: Sequence[Media], name: str, compute: Callable[[], Arrays], task: Task
    ) -> Arrays:
        key = " ".join([*(media.content for media in files), name])
        return self._cached({media.path: media.stamp for media in files}, key, compute, task)

    def _coarse(self, media: Media, task: Task) -> Arrays:
        def compute() -> Arrays:
            jpegs, starts = bytearray(), [0]

            def frames() -> Iterator[Frame]:
                sampled = sampled_frames(media.source, self.counter)
                for frame in _reported(sampled, media, media.info.span, "Watching", task):
                    jpegs.extend(as_jpeg(frame.rgb, _THUMBNAIL_QUALITY))
                    starts.append(len(jpegs))
                    yield frame

            looks = vars(Looks.of(frames(), self.encoder, task))
            return looks | {"jpegs": np.frombuffer(jpegs, np.uint8), "jpeg_starts": starts}

        return self.analysis(media, "looks", compute, task)

    def _cached(
        self, stamps: dict[Path, str], key: str, compute: Callable[[], Arrays], task: Task
    ) -> Arrays:
        def compute_from_unchanged_files() -> Arrays:
            arrays = compute()
            for path, stamp in stamps.items():
                if _stamp(path) != stamp:
                    raise UnreadableFileError.about(
                        path, "changed while it was read. Wait until it is fully written."
                    )
            return arrays

        return self.cache.get(f"{ANALYSIS_VERSION} {key}", compute_from_unchanged_files, task)


def whole_seconds(media: Media, span: Span) -> Span:
    """The span widened to whole seconds and held inside the file. It is never empty."""
    duration = media.info.duration
    start = max(0, min(math.floor(span.start), math.ceil(duration - Fraction(1, 10)) - 1))
    return Span(Fraction(start), min(duration, Fraction(max(start + 1, math.ceil(span.end)))))


def _stamp(path: Path) -> str:
    if not path.is_absolute():
        raise BadRequestError(f"{path}: the engine takes absolute paths only.")
    try:
        facts = path.stat()
    except OSError as error:
        raise file_error(path, error) from error
    if not stat.S_ISREG(facts.st_mode):
        raise UnreadableFileError.about(path, "is not a file. Name one video file.")
    if facts.st_size == 0:
        raise UnreadableFileError.about(path, "is empty. Copy it again from its source.")
    return f"{path} {facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def _digest(path: Path, task: Task) -> str:
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            while block := file.read(4 << 20):
                digest.update(block)
                if size > 200e6:
                    task.aside().progress(f"Reading {path.name}", file.tell() / size)
    except OSError as error:
        raise file_error(path, error) from error
    return digest.hexdigest()


def _reported(
    frames: Iterator[Frame], media: Media, span: Span, verb: str, task: Task
) -> Iterator[Frame]:
    stage = f"{verb} {media.path.name}"
    frame = None
    for frame in frames:
        task.progress(stage, float((frame.time - span.start) / (span.duration or 1)))
        yield frame
    if frame is None:
        raise not_media(media.path, "its picture cannot be decoded")
