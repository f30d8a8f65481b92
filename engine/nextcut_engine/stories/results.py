"""Builds the result of a stories request: the titled stories, and notes for the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from nextcut_engine.arrays import true_runs
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.text.words import join_words
from nextcut_proto.time import Span, format_clock, format_span
from nextcut_proto.values import Outline, ShortsVerdict, StoriesResult, Story, TitlesResult

_MIN_REPORTED_DEAD_AIR_SECONDS = 5


@dataclass(frozen=True)
class Detections:
    """What TruNet found, in stream time."""

    intervals: ScoredIntervals
    notes: Sequence[str]
    # For spoken shorts: the sentences of each, and the verdict on it.
    sentences: Sequence[range] = ()
    verdicts: Sequence[ShortsVerdict] = ()


def build_result(
    inputs: StoryInputs,
    found: Detections,
    snapped: Sequence[tuple[Span, int]],
    titled: TitlesResult,
    outline: Outline | None,
) -> StoriesResult:
    """Returns a story for each span in recording time, which comes with its row in `found`."""

    def story(span: Span, row: int, title: str) -> Story:
        said = [inputs.sentences[index] for index in inputs.sentence_rows(span)]
        return Story(
            span,
            float(found.intervals.scores[row]),
            title or format_span(span),
            first_sentence=said[0].text if said else "",
            last_sentence=said[-1].text if said else "",
            has_title=bool(title),
            text=join_words(word for sentence in said for word in sentence.words),
            verdict=found.verdicts[row] if found.verdicts else None,
        )

    recording = inputs.recording
    return StoriesResult(
        recording.media.info if recording.media else None,
        tuple(story(*pair, title) for pair, title in zip(snapped, titled.titles, strict=True)),
        (*inputs.audio.transcript.notes, *_dead_air_notes(inputs), *found.notes, *titled.notes),
        tuple(recording.skipped),
        outline,
        _chosen_audio_tracks(inputs),
    )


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
