"""Opens media files, runs their analyses and keeps the results in the cache."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np

from nextcut_engine.analysis import catalog
from nextcut_engine.analysis.catalog import Analysis
from nextcut_engine.analysis.coarse import compute_coarse_arrays, nearest_thumbnail
from nextcut_engine.analysis.exact import ExactAnalysis, FrameMeasurements, measure_chunks
from nextcut_engine.analysis.fingerprint import (
    PathAllowlist,
    require_unchanged,
    sha256_of,
    stat_key_of,
)
from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.arrays import Arrays
from nextcut_engine.encoders.registry import Encoders
from nextcut_engine.media.container import Source, unreadable_error
from nextcut_engine.media.isolated import call_in_worker, iter_in_worker
from nextcut_engine.media.probe import probe
from nextcut_engine.media.sampling import sample_frames
from nextcut_engine.media.video import Frame
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_proto import engine_pb2
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo
from nextcut_proto.wire import from_message, to_message

Timed = TypeVar("Timed", bound=Frame | FrameMeasurements)


@dataclass(frozen=True)
class Media:
    """A media file that has been probed and hashed."""

    source: Source
    # The hash covers the whole file, because two exports at a constant bit rate can differ in only
    # a few frames.
    sha256: str
    # The result of `stat_key_of` when the file was opened.
    stat_key: str

    @property
    def info(self) -> MediaInfo:
        """The file's duration and the properties of its streams."""
        return self.source.info

    @property
    def path(self) -> Path:
        """The file's absolute path."""
        return self.source.info.path


class AnalysisStore:
    """Provides the analyses of media files, computing each on first use and then caching it.

    Results are keyed by a file's content, so they survive when it is moved or renamed.
    """

    def __init__(
        self,
        cache: Cache,
        allowlist: PathAllowlist | None = None,
        encoders: Encoders | None = None,
        decodes_all: bool = False,
    ) -> None:
        self.cache = cache
        self.allowlist = allowlist or PathAllowlist()
        self.encoders = encoders or Encoders()
        # Turns off every shortcut in decoding, so that their effect on results can be measured.
        self.decodes_all = decodes_all
        self._opened: WeakValueDictionary[Path, Media] = WeakValueDictionary()

    @classmethod
    def for_user(cls, allowlist: PathAllowlist | None = None) -> "AnalysisStore":
        """Returns a store on the user's cache. `NEXTCUT_DECODE_ALL=1` sets its `decodes_all`."""
        decodes_all = os.environ.get("NEXTCUT_DECODE_ALL") == "1"
        return cls(Cache.for_user(), allowlist, decodes_all=decodes_all)

    def probe(self, path: Path, task: Task) -> Source:
        """Returns a file's stream information. This is quick: it reads little of the file."""

        def compute() -> Arrays:
            source = call_in_worker(task, path, probe, path)
            return {
                "info": np.frombuffer(to_message(source.info).SerializeToString(), np.uint8),
                "origin": source.origin.as_integer_ratio(),
                "video_stream": [] if source.video_stream is None else [source.video_stream],
            }

        task.check()
        stat_key = stat_key_of(self.allowlist.check(path))
        if (known := self._opened.get(path)) and known.stat_key == stat_key:
            return known.source
        entry = self._cached({path: stat_key}, self._key(catalog.PROBE, stat_key), compute, task)
        info = from_message(engine_pb2.MediaInfo.FromString(entry["info"].tobytes()), MediaInfo)
        stream = next(iter(entry["video_stream"].tolist()), None)
        return Source(replace(info, path=path), Fraction(*entry["origin"].tolist()), stream)

    def open(self, path: Path, task: Task, sha256: str = "") -> Media:
        """Probes and hashes a file. Passing a known `sha256` saves reading the whole file."""
        stat_key = stat_key_of(self.allowlist.check(path))
        if (known := self._opened.get(path)) and known.stat_key == stat_key:
            return known
        source = self.probe(path, task)
        entry = self._cached(
            {path: stat_key},
            self._key(catalog.FILE_HASH, stat_key),
            lambda: {"digest": sha256 or sha256_of(path, task)},
            task,
        )
        media = self._opened[path] = Media(source, str(entry["digest"]), stat_key)
        return media

    def is_hashed(self, path: Path) -> bool:
        """Whether the file's hash is cached, so that `open` will not read the whole file."""
        stat_key = stat_key_of(self.allowlist.check(path))
        return self.cache.peek(self._key(catalog.FILE_HASH, stat_key)) is not None

    def frame_features(self, media: Media, task: Task) -> FrameFeatures:
        """Returns the coarse tier: features of a frame about every two seconds."""
        entry = self.coarse_tier(media, task)
        return FrameFeatures(**{field.name: entry[field.name] for field in fields(FrameFeatures)})

    def thumbnail(self, media: Media, time: Fraction, task: Task) -> bytes:
        """Returns a JPEG of the coarse sample nearest to a time. An indexed file is not decoded."""
        return nearest_thumbnail(self.coarse_tier(media, task), float(time))

    def decode_samples(self, media: Media, task: Task) -> Iterator[Frame]:
        """Decodes the frames that the coarse tier samples. They are not cached."""
        return iter_in_worker(task, media.path, sample_frames, media.source, self.decodes_all)

    def exact_analysis(
        self, media: Media, span: Span, task: Task, with_features: bool
    ) -> ExactAnalysis:
        """Returns the exact tier of a span, widened to whole seconds so that results get reused.

        `with_features` also encodes a few frames of each shot.
        """
        return self.unrounded_exact_analysis(media, widen_span(media, span), task, with_features)

    def short_exact_analysis(self, media: Media, span: Span, task: Task) -> ExactAnalysis:
        """Returns the exact tier of `widen_short_span`, without frame features."""
        return self.unrounded_exact_analysis(media, widen_short_span(media, span), task)

    def unrounded_exact_analysis(
        self, media: Media, span: Span, task: Task, with_features: bool = False
    ) -> ExactAnalysis:
        """Returns the exact tier of precisely this span, which must lie inside the file."""

        def compute() -> Arrays:
            arguments = media.source, span, with_features, not self.decodes_all
            chunks = iter_in_worker(task, media.path, measure_chunks, *arguments)
            chunks = report_progress(chunks, media, span, "Finding the cuts in", task)
            return ExactAnalysis.of(chunks, self.encoders.resnet, task).to_arrays()

        analysis = catalog.EXACT_TIER_WITH_FEATURES if with_features else catalog.EXACT_TIER
        entry = self.get_or_compute(analysis, [media], compute, task, (span.start, span.end))
        return ExactAnalysis.from_arrays(entry)

    def get_or_compute(
        self,
        analysis: Analysis,
        files: Sequence[Media],
        compute: Callable[[], Arrays],
        task: Task,
        parameters: Sequence[object] = (),
    ) -> Arrays:
        """Returns a cached analysis of any number of files, running `compute` if it is missing.

        `parameters` must hold everything else that the result depends on. Each goes into the key as
        its `str`.
        """
        key = self._key(analysis, *(media.sha256 for media in files), *parameters)
        return self._cached({media.path: media.stat_key for media in files}, key, compute, task)

    def is_cached(
        self, analysis: Analysis, files: Sequence[Media], parameters: Sequence[object] = ()
    ) -> bool:
        """Whether `get_or_compute` would find its result in the cache."""
        key = self._key(analysis, *(media.sha256 for media in files), *parameters)
        return self.cache.peek(key) is not None

    def coarse_tier(self, media: Media, task: Task) -> Arrays:
        """Returns the whole entry of the coarse tier, as `compute_coarse_arrays` describes it."""

        def compute() -> Arrays:
            frames = report_progress(
                self.decode_samples(media, task),
                media,
                media.info.span,
                "Analysing the video of",
                task,
            )
            return compute_coarse_arrays(frames, self.encoders.resnet, task)

        return self.get_or_compute(catalog.COARSE_TIER, [media], compute, task)

    def _cached(
        self, stat_keys: dict[Path, str], key: str, compute: Callable[[], Arrays], task: Task
    ) -> Arrays:
        def compute_from_unchanged_files() -> Arrays:
            with require_unchanged(stat_keys):
                return compute()

        return self.cache.get(key, compute_from_unchanged_files, task)

    def _key(self, analysis: Analysis, *inputs: object) -> str:
        return "\n".join([analysis.key(self.decodes_all), *map(str, inputs)])


def widen_span(media: Media, span: Span, step: Fraction = Fraction(1)) -> Span:
    """Widens a span to multiples of `step` seconds and clamps it to the file. It is never empty.

    Similar requests then have the same span, and share one cached analysis.
    """
    duration = media.info.duration
    last = math.ceil((duration - Fraction(1, 10)) / step) - 1
    first = max(0, min(math.floor(span.start / step), last))
    return Span(first * step, min(duration, max(first + 1, math.ceil(span.end / step)) * step))


def widen_short_span(media: Media, span: Span) -> Span:
    """Widens a span to quarter seconds. To a short one, whole seconds would add a lot of work."""
    return widen_span(media, span, Fraction(1, 4))


def report_progress(
    parts: Iterator[Timed], media: Media, span: Span, verb: str, task: Task
) -> Iterator[Timed]:
    """Passes on frames or chunks while reporting progress, and raises if there are none."""
    stage, part = f"{verb} {media.path.name}", None
    task.progress(stage, 0)
    for part in parts:
        task.progress(stage, float((part.time - span.start) / (span.duration or 1)))
        yield part
    if part is None:
        raise unreadable_error(media.path, "its video cannot be decoded")
