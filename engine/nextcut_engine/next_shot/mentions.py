"""Finds the words of a talk that name something in the footage, in any language.

SigLIP is slow on text, so the work narrows in three steps. MiniLM reads every passage, SigLIP those
that speak of something visible, and the single words of only those that match a picture.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.image_embeddings import readable_image_embeddings
from nextcut_engine.analysis.prompt_embeddings import embed_prompts, is_read_by_siglip, photo_prompt
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import embed_texts
from nextcut_engine.arrays import Flags, Floats, l2_normalize
from nextcut_engine.checkpoints import load_subject_model
from nextcut_engine.encoders.siglip import SIGLIP_DIM
from nextcut_engine.models.subjects import Passage
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.passages import naming_spans, passage_spans

# A probability, by MiniLM alone. Few sentences about something visible are below it.
_MIN_LITERALNESS = 0.08
# A picture this far behind the best one shows only something related.
_MAX_LOG_ODDS_BEHIND = 3


@dataclass(frozen=True, eq=False)
class Mention:
    """Words that name something which at least one picture shows."""

    # The index of their sentence, and where in its text they start and end.
    sentence: int
    start: int
    end: int
    words: str
    # For each picture: how well it matches their passage, as `SubjectModel.log_odds`, and whether
    # it shows these words.
    log_odds: Floats
    is_shown: Flags
    # The probability that their passage is meant literally.
    literalness: float = 1

    @property
    def sureness(self) -> float:
        """From 0 to 1. A figure of speech can match very well, so that alone does not make it."""
        return float(self.literalness / (1 + np.exp(-self.matches.max())))

    @property
    def matches(self) -> Floats:
        """The log odds of the pictures that show it, which are above 0, and -inf for the others."""
        return np.where(self.is_shown, self.log_odds, -np.inf)

    @cached_property
    def best(self) -> int:
        """The index of the picture that shows it best."""
        return int(self.matches.argmax())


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
    literal = [
        index
        for index, embedding in enumerate(minilm)
        if model.literalness(Passage(embedding)) > _MIN_LITERALNESS
    ]
    passages = embed_passages(store, [texts[i] for i in literal], minilm[literal], task.part(1, 3))
    described, is_read = model.describe(pictures), pictures.any(axis=1)

    def mentions_in(index: int, passage: Passage, part: Task) -> Iterator[Mention]:
        log_odds = np.where(is_read, model.log_odds(passage, described), -np.inf)
        if log_odds.max() <= 0:
            return
        (row, offset, _), text = places[index], texts[index]
        spans = naming_spans(text)
        words = [text[start:end] for start, end in spans]
        if passage.siglip is None:
            embeddings = embed_texts(store, words, part.silent())
        else:
            embeddings = embed_prompts(store, list(map(photo_prompt, words)), part)
        named_by, doubt = model.naming_words(passage, embeddings, described)
        log_odds -= doubt
        matches = log_odds > max(0, log_odds.max() - _MAX_LOG_ODDS_BEHIND)
        literalness = model.literalness(passage)
        for word in np.unique(named_by[matches]).tolist():
            (start, end), is_shown = spans[word], matches & (named_by == word)
            place = row, offset + start, offset + end
            yield Mention(*place, words[word], log_odds, is_shown, literalness)

    return [
        mention
        for number, (index, passage) in enumerate(zip(literal, passages, strict=True))
        for mention in mentions_in(index, passage, task.part(2, 3).part(number, len(literal)))
    ]


def embed_passages(
    store: AnalysisStore, texts: Sequence[str], minilm: Floats, task: Task
) -> list[Passage]:
    """Adds SigLIP's embedding to MiniLM's, for each text that SigLIP can read."""
    read = list(filter(is_read_by_siglip, texts))
    embeddings = embed_prompts(store, [text.lower() for text in read], task)
    siglip = dict(zip(read, embeddings, strict=True))
    return [Passage(own, siglip.get(text)) for text, own in zip(texts, minilm, strict=True)]
