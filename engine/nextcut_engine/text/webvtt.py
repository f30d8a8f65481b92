"""Formats cues as WebVTT."""

from collections.abc import Sequence
from fractions import Fraction
from html import escape

from nextcut_engine.text.cues import Cue
from nextcut_proto.time import format_clock


def format_vtt(cues: Sequence[Cue]) -> str:
    """Returns the text of a WebVTT file that holds the cues, with a voice tag for each speaker."""
    blocks = ["WEBVTT"]
    for cue in cues:
        start, end = (
            format_clock(Fraction(time), 3, with_hours=True).zfill(len("00:00:00.000"))
            for time in (cue.start, cue.end)
        )
        voice = f"<v {escape(' '.join(cue.speaker.split()), quote=False)}>" if cue.speaker else ""
        blocks.append(f"{start} --> {end}\n{voice}{escape(cue.text, quote=False)}")
    return "\n\n".join(blocks) + "\n"
