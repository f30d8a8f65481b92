"""Handles requests for previews: small JPEG frames and raw audio samples.

Unlike a video file, these let the review page scrub and cut freely.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Image
from nextcut_engine.media.isolated import call_in_worker
from nextcut_engine.media.jpeg import encode_jpeg
from nextcut_engine.media.video import keyframe_in
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.rendering.frames import Size, even_size, fit_size, frame_size, size_of
from nextcut_engine.rendering.isolated import composite_frames
from nextcut_engine.rendering.previewing import previewed_track, rendered_images
from nextcut_engine.rendering.soundtrack import OUTPUT_SAMPLE_RATE
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError
from nextcut_proto.rendering import RenderPreviewRequest
from nextcut_proto.time import Span
from nextcut_proto.values import PreviewRequest, PreviewResult

_MAX_FRAMES, _MAX_HEIGHT, _MAX_AUDIO_SECONDS = 600, 1080, 60
_JPEG_QUALITY = 82
# Across a longer gap than this, seeking is quicker than decoding every frame.
_SEEK_SECONDS = 3


def preview(store: AnalysisStore, request: PreviewRequest, task: Task) -> PreviewResult:
    """Returns a JPEG for each requested time, and 16-bit stereo PCM for the requested span.

    A JPEG is empty where the recording has no video, and so is the PCM if it has no audio.
    """
    _check(request)
    recording = open_composition(store, request.source, task)
    return recording.run_skipping_broken_clips(
        lambda usable: _preview(store, usable, request, task)
    )


def preview_render(
    store: AnalysisStore, request: RenderPreviewRequest, task: Task
) -> PreviewResult:
    """Returns a JPEG for each requested time, with the framing and the text of a render."""
    _check(PreviewRequest(request.render.source, request.times, request.height))
    box = round(request.height * 16 / 9), round(request.height * 3 / 2)

    def draw(recording: Composition) -> PreviewResult:
        track = previewed_track(store, recording, request.render, task)
        size = even_size(_shrunk(track.size, box))
        images = (
            rgb
            for run in _group_into_runs(request.times)
            for rgb in rendered_images(recording, track, run, size, task)
        )
        return PreviewResult(tuple(encode_jpeg(rgb, _JPEG_QUALITY) for rgb in images), b"")

    return open_composition(store, request.render.source, task).run_skipping_broken_clips(draw)


def _check(request: PreviewRequest) -> None:
    times, audio_span = request.times, request.audio
    if (
        len(times) > _MAX_FRAMES
        or (times and not 2 <= request.height <= _MAX_HEIGHT)
        or (audio_span and audio_span.duration > _MAX_AUDIO_SECONDS)
        or request.slack_seconds < 0
        or any(later < earlier for earlier, later in pairwise(times))
    ):
        raise BadRequestError(
            f"A preview has at most {_MAX_FRAMES} pictures, in order, of 2 to {_MAX_HEIGHT} "
            f"lines, and {_MAX_AUDIO_SECONDS} seconds of sound."
        )


def _preview(
    store: AnalysisStore, recording: Composition, request: PreviewRequest, task: Task
) -> PreviewResult:
    jpegs = dict.fromkeys(request.times, b"")
    size = _shrunk(frame_size(recording), (round(request.height * 16 / 9), request.height))
    video_spans = [clip.position for clip in recording.video_clips]
    video_spans += [layer.position for layer, _ in recording.layers]
    for run in _group_into_runs(
        [time for time in jpegs if any(time in span for span in video_spans)]
    ):
        keyframe = _nearby_keyframe(recording, run, size, request.slack_seconds, task)
        frames = composite_frames(recording, run, size, task) if keyframe is None else [keyframe]
        for time, rgb in zip(run, frames, strict=True):
            task.check()
            jpegs[time] = encode_jpeg(rgb, _JPEG_QUALITY)
    audio = _pcm_audio(store, recording, request.audio, task) if request.audio else b""
    return PreviewResult(tuple(jpegs[time] for time in request.times), audio)


def _group_into_runs(times: Sequence[Fraction]) -> list[list[Fraction]]:
    """Groups ascending times into runs that can each be decoded without seeking."""
    runs: list[list[Fraction]] = []
    for time in times:
        if not runs or time - runs[-1][-1] > _SEEK_SECONDS:
            runs.append([])
        runs[-1].append(time)
    return runs


def _nearby_keyframe(
    recording: Composition, run: Sequence[Fraction], size: Size, slack: Fraction, task: Task
) -> Image | None:
    """Returns a keyframe at most `slack` seconds before a single time, which is quick to decode.

    Returns None if there is none, if the run has several times, or if the frame needs compositing
    or comes from a photo or a reversed clip.
    """
    layers = [layer for layer, _ in recording.layers if run[0] in layer.position]
    clip = next((clip for clip in recording.video_clips if run[0] in clip.position), None)
    if len(run) > 1 or layers[1:] or any(layer.keyframes or layer.is_blurred for layer in layers):
        return None
    if clip is None or clip.is_reversed or not (rate := clip.media.info.rate):
        return None
    time, rounding = clip.media_time(run[0]), 1 / rate / 4
    near = Span(min(time, max(time - slack, clip.span.start)) - rounding, time + rounding)
    arguments = clip.media.source, near, fit_size(size_of(clip.media), size)
    frame = call_in_worker(task, clip.media.path, keyframe_in, *arguments)
    return frame.rgb if frame else None


def _shrunk(size: Size, box: Size) -> Size:
    """Scales a size down, never up, to fit a box."""
    return size if size[0] <= box[0] and size[1] <= box[1] else fit_size(size, box)


def _pcm_audio(store: AnalysisStore, recording: Composition, span: Span, task: Task) -> bytes:
    mix = AudioMix.of(store, recording, task)
    blocks = mix.blocks(span, task, OUTPUT_SAMPLE_RATE, stereo=True) if mix.clips else ()
    return b"".join(np.rint(32767 * block.clip(-1, 1)).astype("<i2").tobytes() for block in blocks)
