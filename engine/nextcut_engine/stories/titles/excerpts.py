"""Condenses a story's transcript into the few hundred words that the title model reads."""

import re
from collections.abc import Sequence

import numpy as np

from nextcut_engine.arrays import Floats, l2_normalize
from nextcut_engine.models.trunet.inputs import TextStream

_MAX_WORDS, _OPENING_WORDS = 260, 70
_MIN_SENTENCE_WORDS = 4
_HESITATION = re.compile(r"\b(?:u[hm]+|erm?|you know(?=,)|like(?=,)|I mean(?=,))\b,? ?", re.I)
# Such a "word" would take up all of the model's input.
_OVERLONG = re.compile(r"\S{60,} ?")
_STUTTER = re.compile(r"\b([\w']+)(?:,? \1\b)+", re.I)


def story_embeddings(text: TextStream, rows: range) -> Floats:
    """Returns the embeddings of a story's sentences, less what the whole recording shares.

    For a story that is most of the recording, that would leave nothing, so they stay as they are.
    """
    is_small_part = len(rows) < len(text) / 2
    return (text.centred_embeddings if is_small_part else text.embeddings)[rows].astype(np.float32)


def excerpt_of(sentences: Sequence[str], embeddings: Floats) -> str:
    """Returns a story's opening and its most typical sentences, in order and without hesitations.

    `embeddings` has a row for each sentence, from `story_embeddings`.
    """
    texts = [_STUTTER.sub(r"\1", _HESITATION.sub("", _OVERLONG.sub("", s))) for s in sentences]
    counts = np.array([len(text.split()) for text in texts])
    is_full = counts >= _MIN_SENTENCE_WORDS
    scores = l2_normalize(embeddings) @ l2_normalize(embeddings.sum(0))
    # A story's subject is usually announced, or asked about, as it opens.
    scores += 2 * (np.cumsum(counts * is_full) - counts < _OPENING_WORDS) - 4 * ~is_full
    order = np.argsort(-scores, kind="stable")
    fitting = np.cumsum(counts[order]) - counts[order] / 2 <= _MAX_WORDS
    return " ".join(texts[row] for row in sorted(order[fitting]))


def prompt_for(excerpt: str, is_first: bool, is_last: bool) -> str:
    """Returns the title model's input. The adapter was trained on these very words."""
    part = "part" if is_first == is_last else "opening" if is_first else "ending"
    return f"Write a title for this {part} of a talk: {excerpt}"
