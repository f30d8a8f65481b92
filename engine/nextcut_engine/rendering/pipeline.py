"""Renders one span of a recording as an MP4 file, and makes its subtitles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from nextcut_engine.analysis.fingerprint import require_unchanged
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Image
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.rendering.burn_in import CaptionRenderer
from nextcut_engine.rendering.compositing import composite_frames
from nextcut_engine.rendering.encoding import OUTPUT_SAMPLE_RATE, VideoFrames, write_mp4
from nextcut_engine.rendering.frames import Size, frame_size
from nextcut_engine.rendering.panes import draw_panes
from nextcut_engine.rendering.sending import SendChunk, file_to_send
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.captions import captions_of, format_srt
from nextcut_engine.text.fonts import Fonts
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError
from nextcut_proto.framing import Framing
from nextcut_proto.rendering import RenderRequest, RenderResult
from nextcut_proto.time import Span, first_frame_from, format_clock

# The most characters in one caption, normally and when burnt into a vertical video.
_MAX_CAPTION_CHARS, _MAX_VERTICAL_CAPTION_CHARS = 84, 38


def render(
    store: AnalysisStore, request: RenderRequest, task: Task, send_chunk: SendChunk
) -> RenderResult:
    """Renders the MP4 file and streams it to the client through `send_chunk`.

    The result holds the span's subtitles as SRT text, any skipped files, and notes for the user.
    """
    recording = open_composition(store, request.source, task)
    return recording.run_skipping_broken_clips(
        lambda usable: _render(store, usable, request, task, send_chunk)
    )


def _render(
    store: AnalysisStore,
    recording: Composition,
    request: RenderRequest,
    task: Task,
    send_chunk: SendChunk,
) -> RenderResult:
    spans = [_validate_span(recording, request, span) for span in request.spans]
    font = request.captions and request.captions.font
    fonts = Fonts(store.allowlist.check(font) if font else None) if request.captions else None
    analysis = (
        None
        if request.without_words
        else AudioAnalysis.of(store, recording, task, fonts.prepare if fonts else None)
    )
    mix = analysis.mix if analysis else AudioMix.of(store, recording, task)
    words, end = [], 0.0
    for span in spans:
        shift = end - float(span.start)
        words += [
            replace(word, start=word.start + shift, end=word.end + shift)
            for word in (analysis.transcript.words if analysis else [])
            if span.start <= (word.start + word.end) / 2 < span.end
        ]
        end += float(span.duration)
    bounds = 0, end
    video, notes = None, []
    if (recording.video_clips or recording.layers) and recording.rate:
        size = _output_size(recording, request.framing)
        frames = _render_frames(recording, spans, size, request.framing, task)
        if fonts is not None:
            max_chars = _MAX_VERTICAL_CAPTION_CHARS if size[1] > size[0] else _MAX_CAPTION_CHARS
            renderer = CaptionRenderer(captions_of(words, *bounds, max_chars), size, fonts)
            frames = (renderer.draw_on(f, float(n / recording.rate)) for n, f in enumerate(frames))
            notes = renderer.notes
        video = VideoFrames(size, recording.rate, frames)
    # A muted timeline gets a silent track, so it is not mistaken for a video without audio.
    is_muted = request.source.layout is not None and request.source.layout.is_muted
    blocks = (mix.blocks(span, task, OUTPUT_SAMPLE_RATE, stereo=True) for span in spans)
    audio = chain.from_iterable(blocks) if mix.clips or is_muted else None
    if video is None and audio is None:
        raise BadRequestError("has no video or audio to render.", path=request.source.path)
    with (
        file_to_send(send_chunk) as path,
        require_unchanged({media.path: media.stat_key for media in recording.files}),
    ):
        write_mp4(path, video, audio)
    subtitles = format_srt(captions_of(words, *bounds, _MAX_CAPTION_CHARS))
    return RenderResult(subtitles, tuple(recording.skipped), tuple(notes))


def _validate_span(recording: Composition, request: RenderRequest, span: Span) -> Span:
    """Checks that the request can be rendered, and returns its span aligned to frames."""
    path = request.source.path
    if rate := recording.rate:
        span = Span(*(first_frame_from(time, rate) / rate for time in (span.start, span.end)))
    if not span.duration or span.start < 0 or span.end > recording.duration + 1:
        raise BadRequestError(
            f"has no video or audio to render at {format_clock(span.start)}.", path=path
        )
    if (request.framing or request.captions) and not (recording.video_clips or recording.layers):
        raise BadRequestError("has no picture.", path=path, code=Code.NO_VIDEO)
    return span


def _output_size(recording: Composition, framing: Framing | None) -> Size:
    """Returns the size of the rendered video. Both sides are even, as H.264 requires."""
    width, height = frame_size(recording)
    if framing:
        return framing.width, framing.height
    return max(2, width - width % 2), max(2, height - height % 2)


def _render_frames(
    recording: Composition, spans: Sequence[Span], size: Size, framing: Framing | None, task: Task
) -> Iterator[Image]:
    rate = recording.rate
    assert rate is not None
    for index, span in enumerate(spans):
        positions = [span.start + number / rate for number in range(round(span.duration * rate))]
        frames = composite_frames(
            recording, positions, frame_size(recording) if framing else size, task
        )
        for number, (position, frame) in enumerate(zip(positions, frames, strict=True)):
            task.part(index, len(spans)).progress("Rendering", number / len(positions))
            if framing is None:
                yield frame
            else:
                panes = next((shot.panes for shot in framing.shots if position in shot.span), ())
                yield draw_panes(frame, panes, float(position), size)
