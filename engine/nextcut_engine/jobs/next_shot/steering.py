"""Steers the choice by words: those that the user typed, or those spoken under a cutaway."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.library import Library, Media
from nextcut_engine.analysis.speech import speech_in, words_in
from nextcut_engine.analysis.subjects import MATCH_ODDS, log_odds, subjects_of
from nextcut_engine.arrays import Floats
from nextcut_engine.jobs.next_shot.glimpses import Glimpse
from nextcut_engine.task import Task
from nextcut_proto.errors import FileError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange

_WEIGHT = 1.5
# Above what the other cues give, and below the price of a repeated look.
_LARGEST_TERM = 12
_LEAST_SPEECH_SECONDS = 0.5
_FILLERS = frozenset(
    """about after again all also and any are back because been before but can come could did does
    doing down each even every first for from get getting going gonna good got great had has have
    her here him his how into its just know let like little look lot made make many more most much
    next nice not now off okay one only other our out over really right said saw say see she should
    show some still take tell than that the their them then there these they thing things think
    this those through time today too use very want was way well went were what when where which
    while who why will with would yeah yes you your""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Steering:
    """One value and one reason, which may be empty, for each candidate."""

    term: Floats
    reasons: list[str]


def speakers(library: Library, heard: Sequence[MediaRange], task: Task) -> list[tuple[Media, Span]]:
    """The sounds in which someone talks."""
    talking = []
    for sound in heard:
        with suppress(FileError):
            if library.probe(sound.path, task).info.audio_tracks:
                media = library.open(sound.path, task)
                speech = speech_in(library, media, sound.span, task)
                if speech.spoken_seconds(sound.span) >= _LEAST_SPEECH_SECONDS:
                    talking.append((media, sound.span))
    return talking


def spoken_words(
    library: Library, talking: Sequence[tuple[Media, Span]], seconds: Fraction, task: Task
) -> str:
    """What is said from just before each sound's start, for so many seconds."""
    spans = [(media, Span(s.start - 1, min(s.end, s.start + seconds))) for media, s in talking]
    return " ".join(dict.fromkeys(words_in(library, media, span, task) for media, span in spans))


def by_subject(library: Library, candidates: Sequence[Glimpse], about: str, task: Task) -> Steering:
    """The user asked for it, so it outweighs the other cues."""
    odds = _log_odds(library, candidates, [about], task)[:, 0]
    reasons = [f"shows '{about}'" if value > MATCH_ODDS else "" for value in odds]
    return Steering(np.maximum(_WEIGHT * (odds - odds.max()) + _LARGEST_TERM, 0), reasons)


def by_speech(library: Library, candidates: Sequence[Glimpse], words: str, task: Task) -> Steering:
    """Only a real match counts: most sentences name nothing that the bin shows."""
    named = [word for word in re.findall(r"[^\W\d_]{3,}", words.lower()) if word not in _FILLERS]
    phrases = list(dict.fromkeys(named))[:24]
    if not phrases:
        return Steering(np.zeros(len(candidates)), [""] * len(candidates))
    odds = _log_odds(library, candidates, phrases, task)
    term = np.clip(_WEIGHT * (odds.max(axis=1) - MATCH_ODDS), 0, _LARGEST_TERM)
    reasons = [
        f"fits the spoken word '{phrases[best]}'" if value > 0.5 else ""
        for value, best in zip(term, odds.argmax(axis=1), strict=True)
    ]
    return Steering(term, reasons)


def _log_odds(
    library: Library, candidates: Sequence[Glimpse], phrases: Sequence[str], task: Task
) -> Floats:
    prompts = [f"a photo of {phrase.lower()}." for phrase in phrases]
    asked, texts, by_file = library.recent.get("steering", (None, None, {}))
    if asked != prompts:
        texts, by_file = library.subjects.encode_texts(prompts, task), {}
        library.recent["steering"] = prompts, texts, by_file
    files = {c.media.content: c.media for c in candidates if c.media.content not in by_file}
    for index, (content, media) in enumerate(files.items()):
        # A file that fails now matches nothing, and is listed if it comes to be cut.
        with suppress(FileError):
            part = task.aside().part(index, len(files))
            by_file[content] = subjects_of(library, media, part) @ texts.T
    cosines = np.zeros((len(candidates), len(prompts)))
    for row, candidate in enumerate(candidates):
        if (own := by_file.get(candidate.media.content)) is not None:
            cosines[row] = own[list(candidate.rows)].mean(axis=0)
    return log_odds(cosines)
