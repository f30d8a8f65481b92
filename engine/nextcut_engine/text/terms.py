"""Extracts the terms of a text, to measure how much vocabulary two passages share."""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from nextcut_engine.arrays import Ints
from nextcut_engine.text.words import UNSPACED_SCRIPTS

_TERM = re.compile(
    rf"(?=([{UNSPACED_SCRIPTS}]{{2}}))|([^\s{UNSPACED_SCRIPTS}!-@\[-`{{-~\u2010-\u205e]{{3,}})"
)
# Keeping only a word's first letters is a crude stemmer that works for any language.
_STEM_LETTERS = 6
TERM_BUCKETS = 1024
_TOKEN = re.compile(rf"[{UNSPACED_SCRIPTS}]|(?:(?![{UNSPACED_SCRIPTS}])[\w'])+")
# Checkpoints hold an embedding for each bucket.
_TOKEN_BUCKETS, _FIRST_TOKENS, _LAST_TOKENS = 2**14, 30, 2


def terms_of(text: str) -> list[str]:
    """Returns the text's word stems, or its character bigrams where the script has no spaces."""
    return [pair or word[:_STEM_LETTERS] for pair, word in _TERM.findall(text.casefold())]


def hash_terms(texts: Sequence[str]) -> Ints:
    """Returns a hashed bag of terms for each text, in an array of shape (texts, `TERM_BUCKETS`).

    A bucket is 1 if any of the text's terms hashes to it, however often, and 0 otherwise.
    """
    counts = np.zeros((len(texts), TERM_BUCKETS), np.uint8)
    for row, text in enumerate(texts):
        counts[row, [zlib.crc32(term.encode()) % TERM_BUCKETS for term in terms_of(text)]] = 1
    return counts


def tokens_of(text: str) -> list[str]:
    """Returns the words without case or punctuation, or characters in a script without spaces."""
    return _TOKEN.findall(text.casefold().replace("\u2019", "'"))


def hash_tokens(texts: Sequence[str]) -> Ints:
    """Returns each text's first 30 and last 2 tokens as ids, with shape (texts, 32).

    An id is a hash from 1 to 2**14 - 1, and 0 stands for no token.
    """
    ids = np.zeros((len(texts), _FIRST_TOKENS + _LAST_TOKENS), np.int16)
    for row, text in enumerate(texts):
        tokens = tokens_of(text)
        hashes = [1 + zlib.crc32(token.encode()) % (_TOKEN_BUCKETS - 1) for token in tokens]
        first, last = hashes[:_FIRST_TOKENS], hashes[-_LAST_TOKENS:]
        ids[row, : len(first)] = first
        ids[row, ids.shape[1] - len(last) :] = last
    return ids
