"""Applies each file's corrections to the parts of a recording that play that file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nextcut_engine.recording.composition import Clip, Composition
from nextcut_engine.recording.transcript import Transcript
from nextcut_engine.text.corrections.applying import correct_everywhere, correct_once
from nextcut_engine.text.corrections.spelling import mend_terms
from nextcut_engine.text.words import Word
from nextcut_proto.time import format_clock
from nextcut_proto.values import Correction

_MAX_NAMED = 3


def correct_transcript(transcript: Transcript, recording: Composition) -> Transcript:
    """Returns the transcript with the user's terms and corrections, and notes any that are lost."""
    source, words = recording.source, list(transcript.words)
    mend_terms(words, source.terms)
    lost = []
    for file in source.corrections:
        clips = None if source.layout is None else clips_of(recording, file.path)
        for correction in file.corrections:
            lost += _apply(words, correction, clips)
    return Transcript(words, (*transcript.notes, *_notes_on_lost(lost)))


def clips_of(recording: Composition, path: Path) -> list[Clip]:
    """Returns the clips that play a file's sound forwards, or else those that show it."""
    for clips in (recording.audio_clips, recording.video_clips):
        if found := {c.position: c for c in clips if c.media.path == path and c.speed > 0}:
            return list(found.values())
    return []


def _apply(
    words: list[Word], correction: Correction, clips: Sequence[Clip] | None
) -> list[Correction]:
    """Applies a correction within some clips, or without any to a file on its own clock.

    Returns it on the recording's clock for each time at which its words were not found.
    """
    if (at := correction.at) is None:
        spans = [(float(c.position.start), float(c.position.end)) for c in clips or ()]
        correct_everywhere(
            words, correction, lambda t: clips is None or any(a <= t < b for a, b in spans)
        )
        # Another speech model may have heard other words there.
        for place in correction.occurrences:
            _apply(words, Correction(correction.heard, correction.written, **vars(place)), clips)
        return []
    times = [at] if clips is None else [clip.position_of(at) for clip in clips if at in clip.span]
    placed = [replace(correction, at=time) for time in times]
    return [one for one in placed if not correct_once(words, one)]


def _notes_on_lost(lost: Sequence[Correction]) -> list[str]:
    named = [f'"{c.heard}" at {format_clock(c.at)}' for c in lost[:_MAX_NAMED] if c.at is not None]
    others = f" and {len(lost) - _MAX_NAMED} more" if len(lost) > _MAX_NAMED else ""
    return [f"Not corrected, since the transcript lacks it: {', '.join(named)}{others}."] * bool(
        lost
    )
