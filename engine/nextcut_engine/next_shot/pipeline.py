"""Runs the steps of a next-shot request in order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.arrays import Flags
from nextcut_engine.next_shot import query
from nextcut_engine.next_shot.fill import select_fill
from nextcut_engine.next_shot.inputs import RankingInputs, load_ranking_inputs
from nextcut_engine.next_shot.reasons import close_calls, reasons_for
from nextcut_engine.next_shot.refine import Trimmer
from nextcut_engine.next_shot.scoring import CandidateScorer
from nextcut_engine.next_shot.selection import Pick, select_alternatives
from nextcut_engine.next_shot.shot_features import (
    SAME_SETUP_IF_FRAMED_ALIKE,
    SAME_SPEAKER,
    ShotFeatures,
)
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError, ModelUnavailableError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, NextRequest, NextResult, Suggestion, Term

# A cutaway illustrates what is said in its first seconds, and not what follows.
_SPEECH_SECONDS = 3


def suggest_next(store: AnalysisStore, request: NextRequest, task: Task) -> NextResult:
    """Suggests alternatives for the next shot, or with `as_sequence` a draft of several shots."""
    if request.top < 1 or min(request.shot_seconds, request.longest_seconds or 1) <= 0:
        raise BadRequestError("Ask for at least one shot, of a length above 0.")
    inputs = load_ranking_inputs(store, request, task)
    speech = query.ranges_with_speech(store, request.audio_under, task)
    is_muted = request.muted or bool(speech)
    trimmer = Trimmer(store, request, is_muted, inputs.accepted_jitter, task, _neighbours(inputs))
    suggestions: list[Suggestion] = []
    picks: list[Pick] = []
    notes: list[str] = []
    all_query_scores = None
    if request.about.strip() and inputs.index.candidates:
        all_query_scores, notes = query.score_by_query(store, inputs.index, request, task)
    jumps = _find_jump_cuts(inputs, request, speech)
    matches = (
        np.array([bool(match) for match in all_query_scores.matches])
        if all_query_scores
        else np.zeros_like(jumps)
    )
    # Jump cuts are offered only if they match the query, or if nothing else can be cut.
    for is_eligible in (~jumps | matches, jumps & ~matches):
        if not suggestions and len(eligible := np.flatnonzero(is_eligible)):
            if all_query_scores:
                query_scores = all_query_scores.take(eligible)
            else:
                candidates = [inputs.index.candidates[row] for row in eligible.tolist()]
                query_scores, notes = _score_by_speech(store, request, candidates, speech, task)
            task.progress("Ranking the shots")
            model = store.allowlist.check_model_name(request.model)
            jump_cuts = np.flatnonzero(jumps & ~is_eligible).tolist()
            scorer = CandidateScorer(inputs, eligible, query_scores, model, jump_cuts)
            known_jumps = jumps[eligible[scorer.shortlist]]
            if request.as_sequence:
                picks = select_fill(scorer, trimmer, inputs, known_jumps)
            else:
                picks = select_alternatives(scorer, trimmer, known_jumps)
            query_reasons = [scorer.query_scores.reason_at(n, p.index) for n, p in enumerate(picks)]
            suggestions = _to_suggestions(picks, query_reasons, inputs, request.as_sequence)
    if matches.any() and not any(pick.trimmed.candidate.match for pick in picks):
        notes.append(
            f'What shows "{request.about.strip()}" cannot be cut: it lies within a dissolve or a '
            "fade, too little of it is unused, or its file cannot be read."
        )
    if request.coarse_only:
        suggestions = [_with_thumbnail(store, suggestion, task) for suggestion in suggestions]
    if request.as_sequence and 0 < len(suggestions) < request.top:
        notes.append(f"The bin gave only {len(suggestions)} shots without repeating one.")
    context = tuple(MediaRange(shot.media.path, shot.span) for shot in inputs.context)
    skipped = tuple(dict.fromkeys(inputs.skipped + trimmer.skipped))
    return NextResult(context, tuple(suggestions), skipped, bool(speech), tuple(notes))


def _with_thumbnail(store: AnalysisStore, suggestion: Suggestion, task: Task) -> Suggestion:
    media = store.open(suggestion.media.path, task)
    return replace(suggestion, thumbnail=store.thumbnail(media, suggestion.anchor, task))


def _neighbours(inputs: RankingInputs) -> list[ShotFeatures]:
    """Returns the shots of the edit that play just before and just after the suggestion."""
    return [*inputs.context[-1:], *([inputs.following] if inputs.following else [])]


def _find_jump_cuts(
    inputs: RankingInputs, request: NextRequest, speech: Sequence[tuple[Media, Span]]
) -> Flags:
    """Flags the candidates that would make a jump cut.

    Those have the same setup as a neighbouring shot or, over speech, show the speaker again.
    """
    neighbours, candidates = _neighbours(inputs), inputs.index.candidates
    speech_files = {media.sha256 for media, _ in speech}
    speaker_shots = [shot for shot in neighbours if shot.media.sha256 in speech_files] or neighbours
    jumps = np.zeros(len(candidates), bool)
    for speaker_shot in speaker_shots if speech else ():
        jumps |= inputs.similarity_to(speaker_shot) > SAME_SPEAKER
    # Later in a draft, the angle of the last shot may come back.
    for shot in () if request.as_sequence else neighbours:
        for row in np.flatnonzero(inputs.similarity_to(shot) >= SAME_SETUP_IF_FRAMED_ALIKE):
            jumps[row] = jumps[row] or candidates[row].is_same_setup(shot)
    return jumps


def _score_by_speech(
    store: AnalysisStore,
    request: NextRequest,
    candidates: Sequence[ShotFeatures],
    speech: Sequence[tuple[Media, Span]],
    task: Task,
) -> tuple[query.QueryScores, list[str]]:
    """Scores the candidates against the speech under them, and returns notes for the user.

    The scores are neutral if nobody speaks, or if a model that this needs is unavailable.
    """
    neutral = query.QueryScores.neutral(len(candidates))
    if not speech or len(candidates) == 1:
        return neutral, []
    try:
        shots = request.top if request.as_sequence else 1
        later_shots_seconds = (shots - 1) * request.shot_seconds
        seconds = _SPEECH_SECONDS + later_shots_seconds
        words = query.transcribe_starts(store, speech, seconds, task, request.speech_model)
        scores = query.score_by_speech(store, candidates, words, task, shots)
    except ModelUnavailableError as error:
        return neutral, [f"The spoken words were not used. {error}"]
    notes = [f'Heard there: "{words}"']
    if not scores.term.any():
        notes.append("Nothing in the bin shows that, so the shots are ranked by the edit alone.")
    return scores, notes


def _to_suggestions(
    picks: Sequence[Pick], query_reasons: Sequence[str], inputs: RankingInputs, in_sequence: bool
) -> list[Suggestion]:
    """Turns picks into suggestions, each with its reasons and the terms of its score."""
    suggestions = []
    before = list(inputs.context)
    for rank, (pick, query_reason) in enumerate(zip(picks, query_reasons, strict=True), 1):
        shot = pick.trimmed.candidate
        calls = {} if in_sequence else close_calls(picks, rank)
        reasons = tuple(reasons_for(pick, before, inputs.following, query_reason))
        terms = tuple(Term(cue, value) for cue, value in pick.terms.items() if value)
        suggestions.append(
            Suggestion(
                media=shot.media.info,
                span=pick.trimmed.span,
                score=pick.score,
                scale=shot.scale,
                reasons=reasons,
                terms=terms,
                close_to=tuple(calls),
                anchor=shot.anchor,
                comparisons=tuple(calls.values()),
            )
        )
        before += [shot] * in_sequence
    return suggestions
