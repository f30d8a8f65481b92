"""Renders the kept ranges of a recording as an MP4 file, and makes its subtitles."""

from collections.abc import Sequence
from fractions import Fraction

from nextcut_engine.analysis.fingerprint import require_unchanged
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders.model_worker import free_model_worker
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.rendering.captions import CaptionRenderer
from nextcut_engine.rendering.cut_words import heard_words
from nextcut_engine.rendering.frames import even_size, frame_size
from nextcut_engine.rendering.kept_ranges import KeptRange, nearby_groups
from nextcut_engine.rendering.muxing import write_mp4
from nextcut_engine.rendering.sending import SendChunk, file_to_send, temporary_file
from nextcut_engine.rendering.soundtrack import write_soundtrack
from nextcut_engine.rendering.validation import validated_ranges
from nextcut_engine.rendering.video_track import VideoTrack
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.captions import SUBTITLE_LETTERS, captions_of, format_srt
from nextcut_engine.text.fonts import Fonts
from nextcut_engine.text.words import Word
from nextcut_proto.errors import BadRequestError
from nextcut_proto.framing import WHOLE_FRAME, CropKeyframe, FramedShot, Framing, Layout, Pane
from nextcut_proto.rendering import CaptionOptions, RenderRequest, RenderResult
from nextcut_proto.time import Span


def render(
    store: AnalysisStore, request: RenderRequest, task: Task, send_chunk: SendChunk
) -> RenderResult:
    """Renders the MP4 file and streams it to the client through `send_chunk`.

    The result holds the video's subtitles as SRT text, any skipped files, and notes for the user.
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
    ranges = validated_ranges(request, recording)
    if request.check_only:
        _mix_and_words(store, recording, request, [], task)
        return RenderResult("")
    mix, words = _mix_and_words(store, recording, request, ranges, task)
    video = video_track(recording, request, ranges, words) if recording.has_picture else None
    # A muted timeline gets a silent track, so it is not mistaken for a video without audio.
    layout = request.source.layout
    has_sound = bool(mix.clips) or (layout is not None and layout.is_muted)
    if video is None and not has_sound:
        raise BadRequestError("has no video or audio to render.", path=request.source.path)
    notes = list(video.captions.notes) if video and video.captions else []
    with (
        file_to_send(send_chunk) as path,
        temporary_file() as soundtrack,
        require_unchanged({media.path: media.stat_key for media in recording.files}),
    ):
        if has_sound:
            is_for_phones = video is not None and video.size[1] >= video.size[0]
            notes += write_soundtrack(soundtrack, mix, ranges, is_for_phones, task)
        frames = video.encode(recording, task) if video else ()
        write_mp4(path, video, frames, soundtrack if has_sound else None)
    cues = captions_of(words, 0, float(ranges[-1].end), SUBTITLE_LETTERS)
    return RenderResult(format_srt(cues), tuple(recording.skipped), tuple(notes))


def _mix_and_words(
    store: AnalysisStore,
    recording: Composition,
    request: RenderRequest,
    ranges: Sequence[KeptRange],
    task: Task,
) -> tuple[AudioMix, list[Word]]:
    """Returns the recording's mix, and the words that are kept on the video's clock.

    If some text cannot be drawn, it fails before most of the speech is transcribed.
    """
    font = request.captions and request.captions.font
    fonts = None
    if request.captions or request.title:
        fonts = Fonts(store.allowlist.check(font) if font else None)
        fonts.prepare(request.title)
    if request.without_words:
        return AudioMix.of(store, recording, task), []
    check = fonts.prepare if fonts and request.captions else None
    analysis = AudioAnalysis.of(store, recording, task, check)
    # An idle speech or text model takes more memory than all that the render is about to need.
    free_model_worker()
    return analysis.mix, kept_words(store, analysis, ranges, request.struck, task)


def kept_words(
    store: AnalysisStore,
    analysis: AudioAnalysis,
    ranges: Sequence[KeptRange],
    struck: Sequence[Span],
    task: Task,
) -> list[Word]:
    """Returns the words that a video of some ranges has, on its own clock."""
    words: list[Word] = []
    for covered, group in nearby_groups(ranges):
        spoken = heard_words(store, analysis, covered, [kept.span for kept in group], task, struck)
        words += (word for kept in group for word in kept.moved_words(spoken))
    return words


def video_track(
    recording: Composition, request: RenderRequest, ranges: Sequence[KeptRange], words: list[Word]
) -> VideoTrack:
    """Returns what the picture of a request's video shows. `words` are on that video's clock."""
    assert recording.rate is not None
    framing, captions = request.framing or _own_framing(recording), None
    if request.captions or request.title:
        keep_clear = [
            (float(shot.span.start), float(shot.span.end), shot.keep_clear)
            for kept in ranges
            for shot in kept.moved_shots(framing)
        ]
        captions = CaptionRenderer(
            words if request.captions else [],
            (framing.width, framing.height),
            request.captions or CaptionOptions(),
            keep_clear,
            request.title,
        )
    return VideoTrack(ranges, recording.rate, framing, captions)


def _own_framing(recording: Composition) -> Framing:
    """Returns the framing that shows the recording's frame, with even sides for H.264."""
    width, height = even_size(frame_size(recording))
    pane = Pane(WHOLE_FRAME, (CropKeyframe(0, WHOLE_FRAME),))
    shot = FramedShot(Span(Fraction(0), recording.duration), Layout.FIT, (pane,))
    return Framing(width, height, (shot,))
