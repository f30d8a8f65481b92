"""Runs the steps of a request to frame some spans of a recording."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache

import numpy as np

from nextcut_engine.analysis.audio_features import AudioFeatures
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.subjects.chunks import ChunkGrid
from nextcut_engine.encoders.haar import HAAR_CASCADES, NO_CASCADES_REMEDY
from nextcut_engine.encoders.model_worker import free_model_worker
from nextcut_engine.framing.layouts import Choice, Part, choose_layouts
from nextcut_engine.framing.loading import load_subjects
from nextcut_engine.framing.panes import keep_clear_of, panes_of
from nextcut_engine.framing.shots import Shot, shots_of
from nextcut_engine.framing.speakers import Voice
from nextcut_engine.framing.views import Arranger, View, still_crop
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.rendering.frames import even_size, frame_size
from nextcut_engine.runtime.task import Task
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError
from nextcut_proto.framing import FramedShot, Framing, FramingRequest, FramingResult, Layout
from nextcut_proto.time import Span, first_frame_from, format_clock, format_span

_MAX_ASPECT = 4
# Spans that are closer than this are framed as one, so the crop is steady across the join.
_MAX_GAP_SECONDS = 3
_NO_DETECTOR = f"The installed OpenCV cannot find faces. {NO_CASCADES_REMEDY}"
_FALLBACKS = {
    Layout.FOLLOW: "No face was found to follow in {} of the video, so the crop is a guess there.",
    Layout.SPLIT: "The screen is not split in {} of the video, where two faces were not found.",
    Layout.SLIDE: "The whole picture is shown in {} of the video, where no speaker fits below it.",
}


def find_framing(store: AnalysisStore, request: FramingRequest, task: Task) -> FramingResult:
    """Returns how each shot in some spans of a file or a timeline is fitted into the new frame."""
    if request.aspect is not None and not 1 / _MAX_ASPECT <= request.aspect <= _MAX_ASPECT:
        reason = f"must lie between 1:{_MAX_ASPECT} and {_MAX_ASPECT}:1."
        raise BadRequestError(reason, option="aspect", value=str(request.aspect).replace("/", ":"))
    recording = open_composition(store, request.source, task)
    # The title model may have just finished, and holds 800 MB.
    free_model_worker()
    return recording.run_skipping_broken_clips(lambda rest: _frame(store, rest, request, task))


def _frame(
    store: AnalysisStore, recording: Composition, request: FramingRequest, task: Task
) -> FramingResult:
    if not (rate := recording.rate) or not recording.has_picture:
        raise BadRequestError("has no picture.", path=request.source.path, code=Code.NO_VIDEO)
    wanted = _frames_of(request, recording.duration, rate)
    frame_count = max([first_frame_from(recording.duration, rate), *(r.stop for r in wanted)])
    grid = ChunkGrid(rate, frame_count, frame_size(recording))
    size = output_size(grid.frame_size, request.aspect)
    audio = cache(lambda: AudioMix.of(store, recording, task).features(store, task.new_progress()))
    frame = np.array([0, 0, *size], float)
    arranger, framed, fallback_seconds = Arranger(frame), [], Fraction(0)
    for shot in _shots_around(store, recording, grid, wanted, task):
        for part in _parts_of(shot, request, audio):
            if request.aspect:
                layout, views = arranger.arrange(shot, part)
            else:
                layout, views = (
                    Layout.FIT,
                    [View(still_crop(shot.stills.whole, part.samples), frame)],
                )
            panes = panes_of(shot, part.samples, layout, views, frame)
            keep_clear = keep_clear_of(shot, part.samples, layout, views, frame)
            for span in _spans_of(shot, part, wanted, rate):
                framed.append(FramedShot(span, layout, panes, keep_clear))
                if layout is not request.layout or not part.choice.people:
                    fallback_seconds += span.duration
    notes = [] if HAAR_CASCADES.are_installed else [_NO_DETECTOR]
    if request.aspect and fallback_seconds >= 1 and request.layout in _FALLBACKS:
        notes.append(_FALLBACKS[request.layout].format(format_clock(fallback_seconds)))
    return FramingResult(Framing(*size, tuple(framed)), tuple(notes))


def output_size(source_size: tuple[int, int], aspect: Fraction | None) -> tuple[int, int]:
    """Returns the new frame's width and height. Both are even, as H.264 requires."""
    if aspect is None:
        return even_size(source_size)
    short = 1080 if min(source_size) > 720 else 720
    long = 2 * round(short * max(aspect, 1 / aspect) / 2)
    return (long, short) if aspect > 1 else (short, long)


def _frames_of(request: FramingRequest, duration: Fraction, rate: Fraction) -> list[range]:
    """Checks the spans, and returns their frames in order, with none twice."""
    frames = []
    for span in request.spans:
        if span.start < 0 or span.start >= duration or span.end > duration + 1:
            reason = f"has no video to frame from {format_span(span)}."
            raise BadRequestError(reason, path=request.source.path)
        frames.append(range(first_frame_from(span.start, rate), first_frame_from(span.end, rate)))
    return _merged(frames, 0)


def _merged(ranges: Sequence[range], max_gap: int) -> list[range]:
    """Joins the ranges that overlap or are at most `max_gap` apart, and drops the empty ones."""
    merged: list[range] = []
    for frames in sorted(filter(None, ranges), key=lambda frames: frames.start):
        if merged and frames.start <= merged[-1].stop + max_gap:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, frames.stop))
        else:
            merged.append(frames)
    return merged


def _shots_around(
    store: AnalysisStore, recording: Composition, grid: ChunkGrid, wanted: list[range], task: Task
) -> Iterator[Shot]:
    """Yields the shots of the wanted frames, and of the short gaps between them."""
    stretches = _merged(wanted, round(_MAX_GAP_SECONDS * grid.rate))
    for index, frames in enumerate(stretches):
        subjects = load_subjects(store, recording, grid, frames, task.part(index, len(stretches)))
        for shot in shots_of(subjects, grid, frames):
            task.check()
            yield shot


def _parts_of(
    shot: Shot, request: FramingRequest, audio: Callable[[], AudioFeatures | None]
) -> list[Part]:
    if request.aspect is None or request.layout is Layout.FIT:
        return [Part(slice(0, len(shot)), Choice(Layout.FIT))]
    # The sound takes time to analyse, and only decides between people.
    features = audio() if len(shot.people) > 1 else None
    voice = Voice.during(shot, features) if features else None
    return choose_layouts(shot, voice, float(request.aspect), request.layout)


def _spans_of(shot: Shot, part: Part, wanted: Sequence[range], rate: Fraction) -> Iterator[Span]:
    """Yields the spans of a part that were asked for."""
    first, end = shot.frames[[part.samples.start, part.samples.stop]].tolist()
    for frames in wanted:
        if (start := max(first, frames.start)) < (stop := min(end, frames.stop)):
            yield Span(start / rate, stop / rate)
