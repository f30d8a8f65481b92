"""The files and timelines that the page may preview. It names them by ids, and never by paths."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

from nextcut.client.engine import Engine
from nextcut.timeline.times import ZERO
from nextcut_proto.rendering import RenderPreviewRequest, RenderRequest
from nextcut_proto.time import DEFAULT_RATE, Span, first_frame_from
from nextcut_proto.values import (
    FlatTimeline,
    MediaInfo,
    MediaRange,
    PlacedClip,
    PreviewRequest,
    PreviewResult,
    StorySource,
)

_MAX_PHOTO_SECONDS = Fraction(60)
_MAX_BUILDERS = 12


@dataclass(frozen=True)
class PreviewSource:
    """A file or a timeline that the page can play, addressed by frame numbers at `rate`."""

    source: StorySource
    duration: Fraction
    rate: Fraction
    has_video: bool
    has_audio: bool
    # If there is one, the frames are drawn as this request would render them.
    render: RenderRequest | None = None

    @classmethod
    def from_timeline(cls, source: StorySource) -> "PreviewSource":
        """Wraps a source that holds a flattened timeline."""
        layout = source.layout
        assert layout is not None
        has_video = bool(layout.pictures or layout.layers)
        return cls(source, layout.duration, layout.rate, has_video, bool(layout.sounds))

    @classmethod
    def from_media(cls, media: MediaInfo) -> "PreviewSource":
        """Wraps a whole file with all of its audio tracks, as a timeline would play it."""
        span = Span(ZERO, media.duration or _MAX_PHOTO_SECONDS)
        tracks = tuple(track.index for track in media.audio_tracks)
        clip = PlacedClip(MediaRange(media.path, span), span, audio_tracks=tracks)
        audio_clips = (clip,) if media.audio_tracks else ()
        layout = FlatTimeline(span.end, media.rate or DEFAULT_RATE, ZERO, (clip,), audio_clips)
        return cls.from_timeline(StorySource(media.path, layout))

    @property
    def frame_count(self) -> int:
        return self.frame_at(self.duration)

    def frame_at(self, time: Fraction) -> int:
        """Returns the first frame that starts at or after a time in seconds."""
        return first_frame_from(time, self.rate)

    def time_of(self, frame: int) -> Fraction:
        """Returns the time at which a frame starts, clamped to the source."""
        return self.duration if frame >= self.frame_count else max(0, frame) / self.rate

    def frame_range(self, span: Span) -> dict[str, int]:
        """Returns a span's `first` frame and its exclusive `end`. The range is never empty."""
        first = self.frame_at(span.start)
        return {"first": first, "end": max(first + 1, self.frame_at(span.end))}

    def images(
        self, times: tuple[Fraction, ...], height: int, slack: Fraction, engine: Engine
    ) -> PreviewResult:
        """Asks the engine for the frames at some times, which must be in order."""
        if self.render:
            return engine.preview_render(RenderPreviewRequest(self.render, times, height))
        source = self.source_within(Span(times[0], times[-1] + 1 / self.rate))
        return engine.preview(PreviewRequest(source, times, height, slack))

    def source_within(self, span: Span) -> StorySource:
        """Returns the source without the clips outside a span, so the engine need not open them."""
        if (layout := self.source.layout) is None:
            return self.source
        pictures, sounds = (
            tuple(clip for clip in clips if clip.position.overlap(span))
            for clips in (layout.pictures, layout.sounds)
        )
        layers = tuple(layer for layer in layout.layers if layer.position.overlap(span))
        part = replace(layout, pictures=pictures, sounds=sounds, layers=layers)
        return replace(self.source, layout=part)


class PreviewRegistry:
    """The sources that the page has been told about, which are the only ones that it may fetch."""

    def __init__(self) -> None:
        self.by_id: dict[str, PreviewSource] = {}
        self._builders: dict[str, Callable[[], PreviewSource]] = {}
        self._building = threading.Lock()

    def get(self, id: str) -> PreviewSource | None:
        """Returns a source. One that has not been built yet can take seconds."""
        if (build := self._builders.get(id)) is None:
            return self.by_id.get(id)
        with self._building:
            return build()

    def register_later(self, id: str, build: Callable[[], PreviewSource]) -> None:
        """Allows the page to fetch a source that is built only then. Only the latest are kept."""
        self._builders[id] = self._builders.pop(id) if id in self._builders else cache(build)
        for old in list(self._builders)[:-_MAX_BUILDERS]:
            del self._builders[old]

    def register(self, id: str, preview: PreviewSource) -> dict[str, object]:
        """Allows the page to fetch a source by this id, and returns its description as JSON."""
        self.by_id[id] = preview
        return {
            "id": id,
            "rate": float(preview.rate),
            "frameCount": preview.frame_count,
            "hasVideo": preview.has_video,
            "hasAudio": preview.has_audio,
        }
