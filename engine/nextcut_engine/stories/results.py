"""Builds the result of a stories request: the titled stories, and notes for the user."""

from collections.abc import Sequence
from fractions import Fraction

from nextcut_engine.arrays import true_runs
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_proto.time import Span, format_clock, format_span
from nextcut_proto.values import Outline, StoriesResult, Story, TitlesResult

_MIN_REPORTED_DEAD_AIR_SECONDS = 5


def build_result(
    inputs: StoryInputs,
    scored_spans: Sequence[tuple[Span, float]],
    titled: TitlesResult,
    notes: Sequence[str],
    outline: Outline | None,
) -> StoriesResult:
    """Returns the result with a story for each span in recording time, in the same order."""
    recording = inputs.recording
    return StoriesResult(
        recording.media.info if recording.media else None,
        tuple(
            _to_story(inputs, span, score, title)
            for (span, score), title in zip(scored_spans, titled.titles, strict=True)
        ),
        (*inputs.audio.transcript.notes, *_dead_air_notes(inputs), *notes, *titled.notes),
        tuple(recording.skipped),
        outline,
        _chosen_audio_tracks(inputs),
    )


def _to_story(inputs: StoryInputs, span: Span, score: float, title: str) -> Story:
    """Returns a story. One without a title is called by its time range."""
    texts = [inputs.sentences[row].text for row in inputs.sentence_rows(span)] or [""]
    return Story(span, score, title or format_span(span), texts[0], texts[-1], bool(title))


def _dead_air_notes(inputs: StoryInputs) -> list[str]:
    """Lists the longer ranges that were left out as dead air."""
    ranges = [
        f"{format_clock(Fraction(start))} to {format_clock(min(Fraction(end), inputs.duration))}"
        for start, end in true_runs(inputs.dead_air.dropped)
        if end - start >= _MIN_REPORTED_DEAD_AIR_SECONDS and inputs.recording.files
    ]
    listed = ", ".join(ranges[:6]) + (f" and {len(ranges) - 6} more" if ranges[6:] else "")
    return [f"Left out as dead air, slates or credits: {listed}."] if ranges else []


def _chosen_audio_tracks(inputs: StoryInputs) -> tuple[int, ...]:
    """Returns the audio tracks that were used, if the file has several and none was named."""
    media = inputs.recording.media
    if media is None or len(media.info.audio_tracks) < 2 or inputs.recording.source.audio_tracks:
        return ()
    return tuple(clip.audio_tracks[0] for clip in inputs.audio.mix.clips)
