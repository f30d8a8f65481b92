"""Formats a whole transcript as JSON or as plain text. The engine reads both back."""

import json
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from nextcut_proto.time import format_clock
from nextcut_proto.transcripts import SpokenSentence, TranscribeResult

# A paragraph ends at the first sentence's end after this long, or at a pause of that long.
_PARAGRAPH_SECONDS, _PAUSE_SECONDS = 20, 2


def segments_json(sentences: Sequence[SpokenSentence]) -> list[dict[str, object]]:
    """Returns sentences with the keys of Whisper's `segments`, which many programs read."""
    return [
        {
            "start": round(sentence.start, 3),
            "end": round(sentence.end, 3),
            "speaker": sentence.speaker or None,
            "text": sentence.text,
            "words": [
                {"start": round(w.start, 3), "end": round(w.end, 3), "word": w.text.strip()}
                for w in sentence.words
            ],
        }
        for sentence in sentences
    ]


def _format_json(transcript: TranscribeResult) -> str:
    segments = segments_json(transcript.sentences)
    return json.dumps({"segments": segments}, ensure_ascii=False, indent=2) + "\n"


def _format_text(transcript: TranscribeResult) -> str:
    lines = []
    for paragraph in _paragraphs(transcript.sentences):
        name = f"{paragraph.speaker}: " if paragraph.speaker else ""
        start, end = (format_clock(Fraction(time), 1) for time in (paragraph.start, paragraph.end))
        lines.append(f"{name}[{start} - {end}] {paragraph.text}\n")
    return "\n".join(lines)


def _paragraphs(sentences: Sequence[SpokenSentence]) -> Iterator[SpokenSentence]:
    paragraph = sentences[0]
    for sentence in sentences[1:]:
        if (
            sentence.speaker != paragraph.speaker
            or sentence.start - paragraph.end >= _PAUSE_SECONDS
            or paragraph.end - paragraph.start >= _PARAGRAPH_SECONDS
        ):
            yield paragraph
            paragraph = sentence
        else:
            paragraph = SpokenSentence(paragraph.words + sentence.words, paragraph.speaker)
    yield paragraph


# By the file's suffix.
TRANSCRIPT_FORMATS: dict[str, Callable[[TranscribeResult], str]] = {
    ".srt": lambda transcript: transcript.srt,
    ".vtt": lambda transcript: transcript.vtt,
    ".txt": _format_text,
    ".json": _format_json,
}
