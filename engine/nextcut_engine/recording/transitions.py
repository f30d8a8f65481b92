"""Finds the cuts, dissolves and fades in a span of a recording."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise

from nextcut_engine.analysis.exact import CUT_MARGIN
from nextcut_engine.analysis.exact_batches import cache_exact_analyses
from nextcut_engine.analysis.store import AnalysisStore, widen_short_span
from nextcut_engine.recording.composition import Clip, Composition, trim_clips
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import DEFAULT_RATE, Span, first_frame_from

# The seconds to analyse beyond a span. A dissolve is detected only if enough of it is seen.
_DISSOLVE_MARGIN = Fraction(1)


def find_transitions(
    store: AnalysisStore,
    recording: Composition,
    span: Span,
    task: Task,
    may_dissolve: bool = True,
) -> list[Span]:
    """Returns the gaps between consecutive shots that touch a span.

    The gap is an empty span at a cut, and covers the whole of a dissolve or a fade. Turning off
    `may_dissolve` decodes less around the span, which is enough to find cuts.
    """
    rate, clips = recording.rate or DEFAULT_RATE, _clips_around(recording, span, may_dissolve)
    shots = [shot for clip in clips for shot in _shots_in_clip(store, clip, rate, task)]
    gaps = (Span(a.end, b.start) for a, b in pairwise(shots) if a.end <= b.start)
    return [gap for gap in gaps if gap.start <= span.end and gap.end >= span.start]


def prepare_searches(
    store: AnalysisStore,
    recording: Composition,
    searches: Iterable[tuple[Span, bool]],
    stage: str,
    task: Task,
) -> None:
    """Decodes for many calls of `find_transitions` at once, given their spans and `may_dissolve`.

    `stage` is the text for the progress.
    """
    clips = (clip for search in searches for clip in _clips_around(recording, *search))
    wanted = ((clip.media, span) for clip in clips if (span := _analysed_span(clip)))
    cache_exact_analyses(store, wanted, stage, task)


def _clips_around(recording: Composition, span: Span, may_dissolve: bool) -> list[Clip]:
    around = span.padded(_DISSOLVE_MARGIN if may_dissolve else CUT_MARGIN)
    return trim_clips(recording.video_clips, around)


def _analysed_span(clip: Clip) -> Span | None:
    """Returns None for a photo, or a clip that is frozen, reversed or very fast: it is one shot."""
    if clip.media.info.is_photo or not 0 < clip.speed <= 4:
        return None
    return widen_short_span(clip.media, clip.span)


def _shots_in_clip(store: AnalysisStore, clip: Clip, rate: Fraction, task: Task) -> list[Span]:
    """Returns a clip's shots on the recording's clock, aligned to its frames."""
    if (span := _analysed_span(clip)) is None:
        return [clip.position]
    shots_in_file = store.unrounded_exact_analysis(clip.media, span, task).shots
    parts = (part for shot in shots_in_file if (part := shot.overlap(clip.span)))
    return [
        Span(*(first_frame_from(clip.position_of(t), rate) / rate for t in (part.start, part.end)))
        for part in parts
    ]
