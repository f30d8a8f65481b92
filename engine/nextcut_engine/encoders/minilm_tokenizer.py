"""Splits text into MiniLM's tokens, without building its tokenizer's search tree.

For all 250,000 pieces, that tree takes 300 MB and a second. A word can only be split into pieces
that it contains, so the tokenizer gets just those, and gives the same tokens.
"""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np

_MAX_TOKENS = 128
_CACHED_WORDS = 30_000


class MinilmTokenizer:
    """The Unigram tokenizer in a download folder."""

    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        description = json.loads((folder / "tokenizer.json").read_bytes())
        vocabulary = description["model"].pop("vocab")
        self.unknown_id: int = description["model"]["unk_id"]
        self._ids = {piece: number for number, (piece, _) in enumerate(vocabulary)}
        self._scores = np.array([score for _, score in vocabulary])
        self._max_length = max(map(len, self._ids))
        # An unknown character is scored by the least likely piece.
        self._unknown = vocabulary[self.unknown_id][0], float(self._scores.min())
        description["model"] |= {"vocab": [self._unknown], "unk_id": 0}
        self._steps = Tokenizer.from_str(json.dumps(description))
        self._word_ids = lru_cache(_CACHED_WORDS)(self._split)

    def __len__(self) -> int:
        return len(self._scores)

    def ids(self, text: str) -> list[int]:
        """Returns the first 128 tokens of a text, without marks for its start and its end."""
        words = self._steps.pre_tokenizer.pre_tokenize_str(self._normalize(text))
        return [token for word, _ in words for token in self._word_ids(word)][:_MAX_TOKENS]

    def word_ids(self, word: str) -> list[int]:
        """Returns a word's tokens. Unless it starts with a space, it continues another word."""
        # The vocabulary writes a space as U+2581.
        return self._word_ids(self._normalize(word).replace(" ", "\u2581"))

    def _normalize(self, text: str) -> str:
        return str(self._steps.normalizer.normalize_str(text))

    def _split(self, word: str) -> list[int]:
        from tokenizers.models import Unigram

        parts = {
            word[first : first + length]
            for first in range(len(word))
            for length in range(1, min(self._max_length, len(word) - first) + 1)
        }
        pieces = [(part, self._scores[self._ids[part]]) for part in parts if part in self._ids]
        tokens = Unigram([self._unknown, *pieces], 0, False).tokenize(word)
        return [self._ids.get(token.value, self.unknown_id) for token in tokens]
