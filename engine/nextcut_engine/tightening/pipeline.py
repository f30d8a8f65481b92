"""Runs the steps of a request to tighten a recording."""

import math
from fractions import Fraction

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError
from nextcut_proto.tightening import Removal, RemovalKind, TightenRequest, TightenResult
from nextcut_proto.time import DEFAULT_RATE, Span

_LONG_PAUSE_SECONDS, _MARGIN_SECONDS = 0.8, 0.25


def tighten(store: AnalysisStore, request: TightenRequest, task: Task) -> TightenResult:
    """Returns what can be taken out of some spans of a file or a timeline, or out of all of it."""
    if request.source.is_subtitles:
        raise BadRequestError(
            "is subtitles, and tightening needs the sound. Name the video or the audio file.",
            path=request.source.path,
        )
    recording = open_composition(store, request.source, task)
    return recording.run_skipping_broken_clips(lambda rest: _tighten(store, rest, request, task))


def _tighten(
    store: AnalysisStore, recording: Composition, request: TightenRequest, task: Task
) -> TightenResult:
    audio = AudioAnalysis.of(store, recording, task).features
    if audio is None or not audio.has_speech:
        lacks = "sound" if audio is None else "speech"
        return TightenResult((), (f"{request.source.path.name} has no {lacks} to tighten.",))
    rate = recording.rate or DEFAULT_RATE
    pauses = [
        Span(
            math.ceil((start + _MARGIN_SECONDS) * rate) / rate,
            math.floor((end - _MARGIN_SECONDS) * rate) / rate,
        )
        for start, end in audio.pauses.tolist()
        if end - start > max(_LONG_PAUSE_SECONDS, 2 * _MARGIN_SECONDS + 2 / rate)
        if audio.is_quiet(start, end)
    ]
    spans = request.spans or (Span(Fraction(0), recording.duration),)
    return TightenResult(
        tuple(
            Removal(pause, RemovalKind.PAUSE)
            for pause in pauses
            if any(span.start < pause.start and pause.end < span.end for span in spans)
        )
    )
