"""Scores candidates against text with SigLIP: the user's query, or the speech under a cutaway."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate

import numpy as np

from nextcut_engine.analysis.image_embeddings import (
    MIN_MATCH_LOGIT,
    match_logits,
    readable_image_embeddings,
)
from nextcut_engine.analysis.prompt_embeddings import embed_query
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.analysis.voice_activity import detect_voice_activity, transcribe_to_english
from nextcut_engine.arrays import Floats, Ints, true_runs
from nextcut_engine.next_shot.candidate_index import CandidateIndex
from nextcut_engine.next_shot.mentions import find_mentions, pictures_of
from nextcut_engine.next_shot.shot_features import QueryMatch, ShotFeatures
from nextcut_engine.runtime.lru import LruCache
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.sentences import sentences_of
from nextcut_engine.text.words import distribute_words, split_words
from nextcut_proto.errors import FileError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, NextRequest

_WEIGHT = 1.5
# More than the other cues give, and less than the penalty for a look-alike.
_MAX_TERM = 12
# In log odds. Blur or shake lowers the score of a matching frame by less than this.
_CLEARLY_BETTER = 3
_MIN_SPEECH_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class QueryScores:
    """How well each candidate fits the text. Every field has one entry for each candidate."""

    # The "subject" term of the score.
    term: Floats
    # A phrase for the user, which is empty if the candidate does not fit.
    reasons: list[str]
    # Only the user's query gives matches. Speech gives none.
    matches: list[QueryMatch | None]
    # Speech gives each of several shots in a row its own term. Shape: (shots, candidates).
    term_by_shot: Floats | None = None

    @classmethod
    def neutral(cls, count: int) -> "QueryScores":
        """Returns scores that favour none of `count` candidates."""
        return cls(np.zeros(count), [""] * count, [None] * count)

    def take(self, rows: Ints) -> "QueryScores":
        """Returns the scores of the candidates in these rows."""
        index = rows.tolist()
        reasons, matches = [self.reasons[i] for i in index], [self.matches[i] for i in index]
        by_shot = None if self.term_by_shot is None else self.term_by_shot[:, rows]
        return QueryScores(self.term[rows], reasons, matches, by_shot)

    def term_at(self, shot: int) -> Floats:
        """Returns the term for one of several shots in a row, which are counted from 0."""
        return self.term if self.term_by_shot is None else self.term_by_shot[shot]

    def reason_at(self, shot: int, row: int) -> str:
        """Returns a candidate's phrase, unless its words are said under another shot."""
        return self.reasons[row] * bool(self.term_by_shot is None or self.term_at(shot)[row] > 0)


@dataclass(frozen=True)
class _SampleScores:
    """One file's coarse samples, with the log odds that each shows the query."""

    seconds: Floats
    odds: Floats


@dataclass(frozen=True)
class _ScoredQuery:
    """The embeddings of a query, and the files that have been scored against it so far."""

    embeddings: Floats
    # By the file's hash.
    by_file: dict[str, _SampleScores]


_RECENT_QUERIES: LruCache[str, _ScoredQuery] = LruCache(capacity=8)


def ranges_with_speech(
    store: AnalysisStore, audio_ranges: Sequence[MediaRange], task: Task
) -> list[tuple[Media, Span]]:
    """Returns those of the audio ranges in which someone speaks."""
    with_speech = []
    for audio in audio_ranges:
        with suppress(FileError):
            if store.probe(audio.path, task).info.audio_tracks:
                media = store.open(audio.path, task)
                speech = detect_voice_activity(store, media, audio.span, task)
                if speech.speech_seconds(audio.span) >= _MIN_SPEECH_SECONDS:
                    with_speech.append((media, audio.span))
    return with_speech


def transcribe_starts(
    store: AnalysisStore,
    speech: Sequence[tuple[Media, Span]],
    seconds: Fraction,
    task: Task,
    speech_model: str,
) -> str:
    """Transcribes the start of each range, in English.

    It covers the second before the range, and up to `seconds` of the range itself.
    """
    spans = [(media, Span(s.start - 1, min(s.end, s.start + seconds))) for media, s in speech]
    return " ".join(
        dict.fromkeys(
            transcribe_to_english(store, media, span, task, speech_model) for media, span in spans
        )
    )


def score_by_query(
    store: AnalysisStore, index: CandidateIndex, request: NextRequest, task: Task
) -> tuple[QueryScores, list[str]]:
    """Scores every candidate in the index against the query, `request.about`.

    It also returns notes for the user, if nothing matches or the best match is not available.
    """
    about = request.about.strip()
    files = _score_samples(store, [file.media for file in index.by_file], about, task)
    odds = np.array([_log_odds(candidate, files) for candidate in index.candidates])
    best = float(odds.max())
    matches = [
        _find_match(candidate, files[candidate.media.sha256], value > best - _CLEARLY_BETTER)
        if value > MIN_MATCH_LOGIT
        else None
        for candidate, value in zip(index.candidates, odds.tolist(), strict=True)
    ]
    reasons = [f"shows '{about}'" if match else "" for match in matches]
    term = np.maximum(_WEIGHT * (odds - best) + _MAX_TERM, 0)
    has_match = best > MIN_MATCH_LOGIT
    min_log_odds = best + _CLEARLY_BETTER if has_match else MIN_MATCH_LOGIT
    if cause := _explain_unavailable(index, files, min_log_odds, request):
        notes = [f'The {"best" if has_match else "only"} match for "{about}" {cause}.']
    elif not has_match:
        notes = [f'Nothing in the bin clearly shows "{about}"; the nearest good shots come first.']
    else:
        notes = []
    return QueryScores(term, reasons, matches), notes


def _find_match(candidate: ShotFeatures, samples: _SampleScores, is_among_best: bool) -> QueryMatch:
    """Finds the run of matching samples that is nearest to a matching candidate's anchor."""
    shows = samples.odds > MIN_MATCH_LOGIT
    rows = [row for row in candidate.rows if shows[row]]
    nearest = min(rows, key=lambda row: abs(samples.seconds[row] - float(candidate.anchor)))
    first, end = next(run for run in true_runs(shows) if run[0] <= nearest < run[1])
    last_seconds = math.inf if end == len(shows) else float(samples.seconds[end - 1])
    return QueryMatch(float(samples.seconds[first]), last_seconds, is_among_best)


def _explain_unavailable(
    index: CandidateIndex,
    files: Mapping[str, _SampleScores],
    min_log_odds: float,
    request: NextRequest,
) -> str:
    """Says why the samples above `min_log_odds`, which are in no candidate, are not offered.

    Returns an empty string if there are none.
    """
    in_edit = {shot.path for shot in (*request.context, *request.drafted)}
    causes: dict[str, str] = {}
    for file in index.by_file:
        samples, path = files.get(file.media.sha256), file.media.path
        if samples is None or samples.odds.max() <= min_log_odds:
            continue
        seconds = float(samples.seconds[samples.odds.argmax()])
        if file.rejected and not any(span.start <= seconds < span.end for span in file.used):
            causes.setdefault("was rejected", path.name)
        elif path in in_edit:
            causes.setdefault("is in the edit already", path.name)
        elif file.used:
            # A request names only the edit's latest shots, and counts both of these as used.
            causes.setdefault("is in the edit already, or outside its subclips", path.name)
    return " or ".join(f"{cause} ({name})" for cause, name in causes.items())


def score_by_speech(
    store: AnalysisStore,
    candidates: Sequence[ShotFeatures],
    speech: str,
    task: Task,
    shots: int = 1,
) -> QueryScores:
    """Scores the candidates that show something which the speech names. The others get 0.

    Each of several `shots` in a row is taken to cover an equal share of the text.
    """
    sentences = [s.text for s in sentences_of(distribute_words(split_words(speech), 0, 0))]
    starts = [0, *accumulate(map(len, sentences))]
    pictures = pictures_of(store, candidates, task)
    scores, by_shot = QueryScores.neutral(len(candidates)), np.zeros((shots, len(candidates)))
    for mention in find_mentions(store, sentences, pictures, task.new_progress()):
        term = np.minimum(_MAX_TERM / 2 + _WEIGHT * mention.matches, _MAX_TERM)
        shot = shots * (starts[mention.sentence] + mention.start) // starts[-1]
        by_shot[shot] = np.maximum(by_shot[shot], term)
        for row in np.flatnonzero(term > scores.term).tolist():
            scores.term[row] = term[row]
            scores.reasons[row] = f"fits the spoken word '{mention.words}'"
    if shots == 1 or not by_shot.any():
        return scores
    # What is named later is kept until then.
    from_here_on = np.maximum.accumulate(by_shot[::-1])[::-1]
    return replace(scores, term_by_shot=np.where(by_shot > 0, by_shot, -from_here_on))


def _score_samples(
    store: AnalysisStore, files: Sequence[Media], about: str, task: Task
) -> dict[str, _SampleScores]:
    """Scores each file's samples against the query. The result is keyed by the files' hashes."""
    if (scored := _RECENT_QUERIES.get(store, about)) is None:
        scored = _ScoredQuery(embed_query(store, about, task.new_progress()), by_file={})
        _RECENT_QUERIES.put(store, about, scored)
    by_file = scored.by_file
    new = [media for media in files if media.sha256 not in by_file]
    for media, embeddings in readable_image_embeddings(store, new, task):
        odds = match_logits((embeddings @ scored.embeddings.T).max(axis=1))
        by_file[media.sha256] = _SampleScores(store.frame_features(media, task).seconds, odds)
    return by_file


def _log_odds(candidate: ShotFeatures, files: Mapping[str, _SampleScores]) -> float:
    """Returns those of its best sample, since a subject that passes through may be in only one."""
    samples = files.get(candidate.media.sha256)
    odds = match_logits(np.zeros(1)) if samples is None else samples.odds[list(candidate.rows)]
    return float(odds.max())
