"""Packs a transcript's sentences into the windows of tokens that the context encoder reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nextcut_engine.encoders.minilm_tokenizer import MinilmTokenizer

WINDOW_TOKENS, _TEXT_TOKENS = 224, 126
# A sentence's two ends say most about how it joins its neighbours.
_FIRST_TOKENS, _LAST_TOKENS = 18, 6
# XLM-R's ids for the start of a text, and for a separator.
_START, _SEPARATOR = 0, 2
# A window's outer sentences are only context for the others.
_MARGIN_SENTENCES = 2
# How much of a passage says whether it opens well.
OPENING_SENTENCES, _OPENING_TOKENS = 3, 32


class ContextWindow(NamedTuple):
    """Consecutive sentences as one sequence of tokens."""

    tokens: list[int]
    # The sentences that it holds. Each one's tokens start at its offset, and end at the next.
    rows: range
    offsets: list[int]


def text_tokens(text: str, tokenizer: MinilmTokenizer) -> list[int]:
    """Returns the tokens of a text that is read alone, as MiniLM without an adapter reads it."""
    return [_START, *tokenizer.ids(text)[:_TEXT_TOKENS], _SEPARATOR]


def shortened_tokens(sentences: Sequence[str], tokenizer: MinilmTokenizer) -> list[list[int]]:
    """Returns each sentence's first and last tokens, followed by a separator."""
    return [
        [*tokens[:_FIRST_TOKENS], *tokens[_FIRST_TOKENS:][-_LAST_TOKENS:], _SEPARATOR]
        for tokens in map(tokenizer.ids, sentences)
    ]


def opening_tokens(sentences: Sequence[str], tokenizer: MinilmTokenizer) -> list[int]:
    """Returns the first tokens of a passage, with a separator after each sentence."""
    tokens = [token for text in sentences for token in (*tokenizer.ids(text), _SEPARATOR)]
    return [_START, *tokens][:_OPENING_TOKENS]


def window_from(sentences: Sequence[Sequence[int]], first: int) -> ContextWindow:
    """Returns the window with as many shortened sentences as fit, from the row `first` on."""
    tokens, offsets, end = [_START], [1], first
    while end < len(sentences) and len(tokens) + len(sentences[end]) <= WINDOW_TOKENS:
        tokens += sentences[end]
        offsets.append(len(tokens))
        end += 1
    return ContextWindow(tokens, range(first, end), offsets)


def covering_windows(sentences: Sequence[Sequence[int]]) -> Iterator[tuple[ContextWindow, slice]]:
    """Yields overlapping windows, each with the slice of its sentences that it is to embed."""
    done = 0
    while done < len(sentences):
        window = window_from(sentences, max(0, done - _MARGIN_SENTENCES))
        first, end = window.rows.start, window.rows.stop
        end -= _MARGIN_SENTENCES * (end < len(sentences))
        yield window, slice(done - first, end - first)
        done = end


def pooling_matrix(window: ContextWindow, length: int) -> np.ndarray:
    """Returns the matrix that maps `length` token states to each sentence's mean state."""
    places, offsets = np.arange(length), np.array(window.offsets)[:, None]
    is_inside = (offsets[:-1] <= places) & (places < offsets[1:])
    return np.asarray(is_inside / np.diff(offsets, axis=0), np.float32)
