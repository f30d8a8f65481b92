"""Finds the shorts of a request, and says why each was chosen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import embed_in_context, judge_openings
from nextcut_engine.checkpoints import load_stories_model
from nextcut_engine.models.trunet.inference import StoryDetector
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.models.trunet.shorts.proposals import LengthRange
from nextcut_engine.models.trunet.shorts.selection import select
from nextcut_engine.models.trunet.shorts.sentences import SentenceScores
from nextcut_engine.models.trunet.shorts_ranking import (
    rank_spoken,
    rank_unspoken,
    score_sentences,
)
from nextcut_engine.models.trunet.talk import TalkDetector
from nextcut_engine.runtime.lru import LruCache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.query import rerank_by_query
from nextcut_engine.stories.results import Detections
from nextcut_engine.stories.verdicts import verdict_on
from nextcut_proto.values import SHIPPED_MODEL, StoriesRequest, StorySource

# Below this chance of matching a short, a passage is offered only if more are asked for.
_MIN_MATCH_PROBABILITY = 0.17
# With fewer good passages than this in an hour, a note says that they are few.
_FEW_SHORTS = 5
_RECENT_SCORES: LruCache[StorySource, tuple[StoryDetector, SentenceScores]] = LruCache(capacity=3)


def find_shorts(
    store: AnalysisStore,
    inputs: StoryInputs,
    detector: StoryDetector,
    request: StoriesRequest,
    lengths: LengthRange,
    task: Task,
) -> Detections:
    """Returns the passages that are worth offering, and with `request.top` enough others."""
    sentences = None
    if inputs.streams.is_spoken:
        model = with_shorts_networks(detector.model)
        assert model.shorts is not None
        sentences = _sentence_scores(store, inputs, detector, model, task)
        ranked = rank_spoken(model.shorts.judge, sentences, lengths)
    else:
        ranked = rank_unspoken(detector, lengths)
    spans = ranked.spans(lengths).clip(0, inputs.streams.seconds)
    scored = ScoredIntervals(spans, ranked.scores)
    scored, notes = rerank_by_query(store, inputs, scored, request.about, task)
    content = sentences.content(ranked.edges) if sentences else None
    rows, scores = select(ranked.edges, scored.scores, content, request.top or 0)
    if sentences is None:
        return Detections(ScoredIntervals(spans[rows], scores), notes)
    # A subject is what the user wants most, even if it is not put well.
    is_good = ranked.match_probabilities[rows] >= _MIN_MATCH_PROBABILITY
    is_good |= bool(request.about.strip())
    notes += _notes_on_few(is_good, request.top, inputs.streams.seconds)
    if not request.top:
        is_good[:1] = True
        rows, scores = rows[is_good], scores[is_good]
    verdicts = [verdict_on(ranked, sentences, row) for row in rows]
    said = [range(*pair) for pair in sentences.gaps.next_sentence[ranked.edges[rows]].tolist()]
    return Detections(ScoredIntervals(spans[rows], scores), notes, said, verdicts)


def with_shorts_networks(model: TruNet) -> TruNet:
    """Returns the model, or the shipped one if it has no networks for shorts, as in format 2."""
    return model if model.shorts else load_stories_model(SHIPPED_MODEL).network


def with_second_look(
    store: AnalysisStore, sentences: SentenceScores, texts: Sequence[str], task: Task
) -> SentenceScores:
    """Has the openings encoder read the first words at each likely start."""
    rows = sentences.likely_starts()
    logits = judge_openings(store, texts, rows, task).tolist()
    return replace(sentences, opening_logits=dict(zip(rows, logits, strict=True)))


def _sentence_scores(
    store: AnalysisStore, inputs: StoryInputs, detector: StoryDetector, model: TruNet, task: Task
) -> SentenceScores:
    """Runs the BANs once for a recording, so that asking for another length is immediate."""
    recent = _RECENT_SCORES.get(store, inputs.recording.source)
    if recent is not None and recent[0] is detector:
        return recent[1]
    assert model.shorts is not None
    texts = [sentence.text for sentence in inputs.sentences]
    context = embed_in_context(store, texts, task)
    # The recording's own detector shares its features and BAN outputs with the chapters.
    if isinstance(detector, TalkDetector) and detector.model is model:
        chapters = detector
    else:
        chapters = TalkDetector(model, inputs.streams)
    sentences = score_sentences(model.shorts, chapters, context)
    sentences = with_second_look(store, sentences, texts, task)
    _RECENT_SCORES.put(store, inputs.recording.source, (detector, sentences))
    return sentences


def _notes_on_few(is_good: np.ndarray, top: int | None, seconds: int) -> list[str]:
    """Says so if few passages stand alone, for the recording's length or the number asked for."""
    good = int(is_good.sum())
    wanted = top or max(1, min(_FEW_SHORTS, _FEW_SHORTS * seconds // 3600))
    if good >= min(wanted, len(is_good)):
        return []
    few = {0: "No passage", 1: "Only 1 passage"}.get(good, f"Only {good} passages")
    advice = "The others may need context." if top else "Another length may find more."
    return [f"{few} of that length seem{'' if good > 1 else 's'} to stand alone. {advice}"]
