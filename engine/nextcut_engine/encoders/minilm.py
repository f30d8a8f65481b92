"""Computes sentence embeddings with a multilingual MiniLM, in one space for all languages."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from nextcut_engine.arrays import Floats, Ints, l2_normalize
from nextcut_engine.encoders.adapters import CONTEXT_ADAPTER, OPENINGS_ADAPTER
from nextcut_engine.encoders.context_windows import (
    covering_windows,
    opening_tokens,
    pooling_matrix,
    shortened_tokens,
    text_tokens,
)
from nextcut_engine.encoders.ct2_convert import convert_to_ct2
from nextcut_engine.encoders.device import thread_count
from nextcut_engine.encoders.hub import MINILM
from nextcut_engine.encoders.minilm_tokenizer import MinilmTokenizer
from nextcut_engine.encoders.model_worker import run_in_model_worker
from nextcut_engine.runtime.task import Task

TEXT_EMBEDDING_DIM = 384
_BATCH_CHARACTERS = 1500
# A token's id is its rank by frequency, so by Zipf's law its probability is about 1 / (12 * id).
_ZIPF_FACTOR = 12
# A batch of windows covers about so many sentences.
_WINDOWS_PER_BATCH, _SENTENCES_PER_ITEM = 3, 33
_OPENINGS_PER_BATCH = 16
# In the full range, a sentence's cosine to its true embedding fell to 0.96 on a CPU without VNNI.
_convert = partial(convert_to_ct2, reduce_range=True)


class TextEncoder:
    """A sentence encoder that runs MiniLM in the model worker."""

    def encode(self, texts: Sequence[str], task: Task) -> Floats:
        """Returns an L2-normalised embedding for each text, in an array of shape (texts, 384)."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        cumulative_lengths = np.cumsum([len(text) + 8 for text in distinct])
        batches = [distinct[rows] for rows in _batch_slices(cumulative_lengths)]

        def report(done: int) -> None:
            task.progress("Analysing the transcript", done / len(batches))

        arguments = MINILM.fetch(task), thread_count(), batches
        parts = run_in_model_worker(
            MINILM, _convert, task, _embed_batches, *arguments, on_item=report
        )
        vectors = np.concatenate([np.zeros((0, TEXT_EMBEDDING_DIM), np.float32), *parts])
        rows = {text: row for row, text in enumerate(distinct)}
        return l2_normalize(vectors)[[rows[text] for text in texts]]

    def encode_in_context(self, sentences: Sequence[str], task: Task) -> Floats:
        """Returns the context encoder's embedding of each sentence: (sentences, 384).

        That is MiniLM with an adapter, and it reads each sentence together with its neighbours.
        """

        def report(done: int) -> None:
            task.progress("Reading the transcript", done * _SENTENCES_PER_ITEM / len(sentences))

        convert = partial(_convert, adapter=CONTEXT_ADAPTER)
        arguments = MINILM.fetch(task), thread_count(), sentences
        parts = run_in_model_worker(
            MINILM, convert, task, _embed_in_context, *arguments, on_item=report
        )
        return np.concatenate([np.zeros((0, TEXT_EMBEDDING_DIM), np.float32), *parts])

    def judge_openings(self, passages: Sequence[Sequence[str]], task: Task) -> Floats:
        """Returns how well each passage's first sentences stand alone, as a logit."""
        convert = partial(_convert, adapter=OPENINGS_ADAPTER)
        arguments = MINILM.fetch(task), thread_count(), passages
        parts = run_in_model_worker(MINILM, convert, task, _embed_openings, *arguments)
        weight, bias = OPENINGS_ADAPTER.head
        return np.asarray(np.concatenate([weight[:0], *parts]) @ weight[0] + bias)

    def surprisals(self, words: Sequence[str], task: Task) -> Floats:
        """Returns each word's negative log probability, by the tokenizer's 100 languages.

        It is about 7 for " the", and 30 for a word of two rare tokens. A word that has no space
        before it counts as following the previous one directly.
        """
        (values,) = run_in_model_worker(
            MINILM, _convert, task, _surprisals, MINILM.fetch(task), list(words)
        )
        return values


def _batch_slices(cumulative_lengths: Ints) -> Iterator[slice]:
    """Splits the texts into batches of about `_BATCH_CHARACTERS` characters each."""
    _, firsts, counts = np.unique(
        cumulative_lengths // _BATCH_CHARACTERS, return_index=True, return_counts=True
    )
    return (slice(first, first + count) for first, count in zip(firsts, counts, strict=True))


def _embed_batches(
    folder: Path, download: Path, threads: int, batches: list[list[str]]
) -> Iterator[Floats]:
    """Yields each batch's embeddings: the sum of each text's token states, without the padding."""
    model, tokenizer = _kept_model(folder, threads), load_tokenizer(download)
    for texts in batches:
        tokens = [text_tokens(text, tokenizer) for text in texts]
        states = np.asarray(model.forward_batch(tokens).last_hidden_state)
        yield np.stack([states[row, : len(ids)].sum(axis=0) for row, ids in enumerate(tokens)])


def _embed_in_context(
    folder: Path, download: Path, threads: int, sentences: Sequence[str]
) -> Iterator[Floats]:
    """Yields the sentences' contextual embeddings in order, a few windows at a time."""
    model = _load_model(folder, threads)
    windows = list(covering_windows(shortened_tokens(sentences, load_tokenizer(download))))
    for first in range(0, len(windows), _WINDOWS_PER_BATCH):
        batch = windows[first : first + _WINDOWS_PER_BATCH]
        output = model.forward_batch([window.tokens for window, _ in batch])
        yield np.concatenate(
            [
                pooling_matrix(window, len(states))[rows] @ states
                for (window, rows), states in zip(
                    batch, np.asarray(output.last_hidden_state), strict=True
                )
            ]
        )


def _embed_openings(
    folder: Path, download: Path, threads: int, passages: Sequence[Sequence[str]]
) -> Iterator[Floats]:
    """Yields the mean token state of each passage's opening, a few passages at a time."""
    model, tokenizer = _load_model(folder, threads), load_tokenizer(download)
    for first in range(0, len(passages), _OPENINGS_PER_BATCH):
        batch = [
            opening_tokens(p, tokenizer) for p in passages[first : first + _OPENINGS_PER_BATCH]
        ]
        states = np.asarray(model.forward_batch(batch).last_hidden_state)
        yield np.stack([states[row, : len(ids)].mean(axis=0) for row, ids in enumerate(batch)])


def _surprisals(_: Path, download: Path, words: list[str]) -> Iterator[Floats]:
    """Yields the result of `TextEncoder.surprisals`."""
    tokenizer = load_tokenizer(download)
    unknown, rarest = tokenizer.unknown_id, len(tokenizer)

    def surprisal(word: str) -> float:
        ids = tokenizer.word_ids(word)
        return sum(math.log(_ZIPF_FACTOR * (rarest if id_ == unknown else id_)) for id_ in ids)

    yield np.array([surprisal(word) for word in words], np.float32)


def _load_model(folder: Path, threads: int) -> Any:
    """Loads the model on the CPU, where an hour of speech takes only seconds."""
    from ctranslate2 import Encoder

    return Encoder(str(folder), intra_threads=threads)


# Only the plain model stays loaded. Each adapted one holds the embedding table again, and runs once
# for a recording.
_kept_model = lru_cache(maxsize=1)(_load_model)


@lru_cache(maxsize=1)
def load_tokenizer(download: Path) -> MinilmTokenizer:
    """Loads the tokenizer from MiniLM's download folder."""
    return MinilmTokenizer(download)
