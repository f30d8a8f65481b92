"""Computes sentence embeddings, and builds TruNet's text input from them."""

import hashlib
from collections.abc import Sequence

import numpy as np

from nextcut_engine.analysis.catalog import (
    CONTEXT_EMBEDDINGS,
    OPENING_SCORES,
    TEXT_EMBEDDINGS,
    WORD_SURPRISALS,
)
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Floats
from nextcut_engine.encoders.context_windows import OPENING_SENTENCES
from nextcut_engine.models.trunet.inputs import TextStream
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.discourse import DISCOURSE_MARKERS, needs_prior_context
from nextcut_engine.text.sentences import Sentence
from nextcut_engine.text.terms import hash_terms, hash_tokens
from nextcut_engine.text.words import join_words

# The first words of a sentence are also embedded alone. In the embedding of the whole sentence, the
# topic drowns out a discourse marker such as "let's move on".
_OPENING_WORDS = 6


def embed_texts(store: AnalysisStore, texts: Sequence[str], task: Task) -> Floats:
    """Returns one MiniLM embedding for each text. The result is cached by the texts themselves."""

    def compute() -> Arrays:
        return {"vectors": store.encoders.minilm.encode(texts, task).astype(np.float16)}

    entry = store.get_or_compute(TEXT_EMBEDDINGS, [], compute, task, [_digest_of(texts)])
    return np.asarray(entry["vectors"], np.float32)


def embed_in_context(store: AnalysisStore, sentences: Sequence[str], task: Task) -> Floats:
    """Returns the context encoder's embedding of each sentence. The result is cached."""

    def compute() -> Arrays:
        vectors = store.encoders.minilm.encode_in_context(sentences, task)
        return {"vectors": vectors.astype(np.float16)}

    entry = store.get_or_compute(CONTEXT_EMBEDDINGS, [], compute, task, [_digest_of(sentences)])
    return np.asarray(entry["vectors"], np.float32)


def judge_openings(
    store: AnalysisStore, sentences: Sequence[str], rows: Sequence[int], task: Task
) -> Floats:
    """Returns how well a passage would open at each of some sentences, as a logit. It is cached."""
    passages = [sentences[row : row + OPENING_SENTENCES] for row in rows]

    def compute() -> Arrays:
        return {"logits": store.encoders.minilm.judge_openings(passages, task)}

    digest = _digest_of(["\n".join(passage) for passage in passages])
    return np.asarray(store.get_or_compute(OPENING_SCORES, [], compute, task, [digest])["logits"])


def word_surprisals(store: AnalysisStore, words: Sequence[str], task: Task) -> Floats:
    """Returns how rare each word is, as `TextEncoder.surprisals` does. The result is cached."""

    def compute() -> Arrays:
        return {"values": store.encoders.minilm.surprisals(words, task)}

    entry = store.get_or_compute(WORD_SURPRISALS, [], compute, task, [_digest_of(words)])
    return np.asarray(entry["values"])


def build_text_stream(
    store: AnalysisStore, sentences: Sequence[Sentence], task: Task, with_markers: bool = True
) -> TextStream:
    """Returns TruNet's text input: the times, embeddings and other features of the sentences.

    The discourse markers take a third of the time, and only the networks for films read them.
    """
    texts = [sentence.text for sentence in sentences]
    embeddings = embed_texts(store, texts, task.part(0, 1 + with_markers))
    similarities = embeddings[:, :0]
    if with_markers:
        openings = [join_words(sentence.words[:_OPENING_WORDS]) for sentence in sentences]
        markers = embed_texts(store, DISCOURSE_MARKERS, task.new_progress()).T
        of_openings = embed_texts(store, openings, task.part(1, 2)) @ markers
        similarities = np.maximum(of_openings, embeddings @ markers)
    return TextStream(
        starts=np.array([sentence.start for sentence in sentences]),
        ends=np.array([sentence.end for sentence in sentences]),
        embeddings=embeddings.astype(np.float16),
        marker_similarities=similarities,
        terms=hash_terms(texts),
        word_counts=np.array([len(sentence.words) for sentence in sentences]),
        is_question=np.array([sentence.is_question for sentence in sentences]),
        is_closed=np.array([sentence.is_complete for sentence in sentences]),
        needs_prior_context=np.array([needs_prior_context(text) for text in texts]),
        tokens=hash_tokens(texts),
        speakers=np.unique([sentence.speaker for sentence in sentences], return_inverse=True)[1],
    )


def _digest_of(texts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()
