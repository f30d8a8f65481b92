"""Draws single frames of a video that is not rendered yet, at a smaller size."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

from av.video.reformatter import Colorspace

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Image
from nextcut_engine.media.colour import ColourConverter
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Composition
from nextcut_engine.rendering.blending import OverlayBlender
from nextcut_engine.rendering.captions import Overlay
from nextcut_engine.rendering.compositing import Compositor
from nextcut_engine.rendering.frames import Size, frame_size
from nextcut_engine.rendering.isolated import composite_in_worker
from nextcut_engine.rendering.panes import PanePainter
from nextcut_engine.rendering.pipeline import kept_words, video_track
from nextcut_engine.rendering.validation import validated_ranges
from nextcut_engine.rendering.video_track import VideoTrack
from nextcut_engine.runtime.lru import LruCache
from nextcut_engine.runtime.task import Task
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.time import Span

# A player asks for the same video every two seconds.
_RECENT_TRACKS: LruCache[RenderRequest, VideoTrack] = LruCache(capacity=4)


def previewed_track(
    store: AnalysisStore, recording: Composition, request: RenderRequest, task: Task
) -> VideoTrack:
    """Returns the video track that rendering a request would encode."""
    if not recording.has_picture:
        raise BadRequestError("has no picture.", path=request.source.path, code=Code.NO_VIDEO)
    if request.captions and request.captions.font:
        store.allowlist.check(request.captions.font)
    if (track := _RECENT_TRACKS.get(store, request)) is None:
        ranges, words = validated_ranges(request, recording), []
        if request.captions:
            analysis = AudioAnalysis.of(store, recording, task)
            words = kept_words(store, analysis, ranges, request.struck, task)
        track = video_track(recording, request, ranges, words)
        _RECENT_TRACKS.put(store, request, track)
    return track


def rendered_images(
    recording: Composition, track: VideoTrack, positions: Sequence[Fraction], size: Size, task: Task
) -> Iterator[Image]:
    """Yields the track's frame for each position in the recording. They must be ascending."""
    return composite_in_worker(
        recording,
        [Span(positions[0], positions[-1])],
        frame_size(recording),
        lambda number: positions[min(number, len(positions) - 1)],
        task,
        _draw,
        track,
        positions,
        size,
    )


def _draw(
    compositor: Compositor, track: VideoTrack, positions: Sequence[Fraction], size: Size
) -> Iterator[Image]:
    painter, blender = PanePainter(size), OverlayBlender()
    converter = ColourConverter(*size, for_display=True)
    # Text is set at the video's own size, so that its lines break in the same places.
    scaled = lru_cache(maxsize=4)(Overlay.scaled)
    for position, picture in zip(positions, compositor.pictures(positions), strict=True):
        frame = painter.paint(picture, track.panes_at(position), float(position))
        if kept := next((kept for kept in track.ranges if position in kept.span), None):
            overlays = track.overlays_at(position, kept)
            blender.blend(frame, [scaled(one, size[0] / track.size[0]) for one in overlays])
        frame.colorspace = Colorspace.ITU709
        yield converter.rgb(frame)
