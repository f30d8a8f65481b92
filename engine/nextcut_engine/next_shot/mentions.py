"""Finds the words of a talk that name something in the footage, in any language.

SigLIP is slow on text, so the work narrows in three steps. MiniLM reads every passage, SigLIP those
that speak of something visible, and the single words of only those that match a picture.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nextcut_engine.analysis.image_embeddings import readable_image_embeddings
from nextcut_engine.analysis.prompt_embeddings import embed_prompts, photo_prompt
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import embed_texts
from nextcut_engine.arrays import Flags, Floats, l2_normalize
from nextcut_engine.checkpoints import load_subject_model
from nextcut_engine.encoders.siglip import SIGLIP_DIM
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.passages import naming_spans, passage_spans

# In log odds. Few sentences about something visible are below this, and most others are.
_MIN_LITERALNESS = -1.3
# A picture this far behind the best one shows only something related.
_MAX_LOG_ODDS_BEHIND = 4


@dataclass(frozen=True)
class Mention:
    """Words that name something which at least one picture shows."""

    # The index of their sentence, and where in its text they start and end.
    sentence: int
    start: int
    end: int
    words: str
    # For each picture: the log odds that it shows what their passage is about, and whether it
    # shows these words.
    log_odds: Floats
    is_shown: Flags

    @property
    def matches(self) -> Floats:
        """The log odds of the pictures that show it, which are above 0, and -inf for the others."""
        return np.where(self.is_shown, self.log_odds, -np.inf)


def pictures_of(store: AnalysisStore, candidates: Sequence[ShotFeatures], task: Task) -> Floats:
    """Returns SigLIP's embedding of each candidate, which is 0 if its file cannot be read."""
    files = readable_image_embeddings(store, [candidate.media for candidate in candidates], task)
    by_file = {media.sha256: embeddings for media, embeddings in files}
    pictures = np.zeros((len(candidates), SIGLIP_DIM), np.float32)
    for picture, candidate in zip(pictures, candidates, strict=True):
        if (embeddings := by_file.get(candidate.media.sha256)) is not None:
            picture[:] = embeddings[list(candidate.rows)].mean(axis=0, dtype=np.float32)
    return l2_normalize(pictures)


def find_mentions(
    store: AnalysisStore, sentences: Sequence[str], pictures: Floats, task: Task
) -> list[Mention]:
    """Returns what the sentences say about any of the pictures, in order.

    `pictures` are SigLIP's embeddings. A figure of speech is no mention.
    """
    places = [(row, *span) for row, text in enumerate(sentences) for span in passage_spans(text)]
    if not places or not len(pictures):
        return []
    model = load_subject_model()
    texts = [sentences[row][start:end] for row, start, end in places]
    minilm = embed_texts(store, texts, task.part(0, 3))
    literal = np.flatnonzero(model.literalness(minilm) > _MIN_LITERALNESS).tolist()
    siglip = embed_passages(store, [texts[index] for index in literal], task.part(1, 3))
    described, is_read = model.describe(pictures), pictures.any(axis=1)

    def mentions_in(index: int, embedding: Floats, part: Task) -> Iterator[Mention]:
        log_odds = model.log_odds(embedding, minilm[index], described)
        matches = is_read & (log_odds > max(0, log_odds.max() - _MAX_LOG_ODDS_BEHIND))
        if not matches.any():
            return
        (row, offset, _), text = places[index], texts[index]
        spans = naming_spans(text)
        words = embed_prompts(store, [photo_prompt(text[start:end]) for start, end in spans], part)
        named_by = model.naming_words(embedding, words, described)
        for word in np.unique(named_by[matches]).tolist():
            (start, end), is_shown = spans[word], matches & (named_by == word)
            yield Mention(row, offset + start, offset + end, text[start:end], log_odds, is_shown)

    return [
        mention
        for number, (index, embedding) in enumerate(zip(literal, siglip, strict=True))
        for mention in mentions_in(index, embedding, task.part(2, 3).part(number, len(literal)))
    ]


def embed_passages(store: AnalysisStore, texts: Sequence[str], task: Task) -> Floats:
    """Returns SigLIP's embedding of each passage, as the subject model takes it."""
    return embed_prompts(store, [text.lower() for text in texts], task)
