"""Predicts how much each word names a subject, rather than being a function word or a filler."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.stories.titles.vocabulary import Vocabulary

# A word of less content than this is taken for a function word or a filler.
MIN_CONTENT = -1.0
# Few words are likelier than this but for those of grammar.
_FREQUENT_SURPRISAL = 12
# A text is in a language if that language's stop words are this share of it.
_MIN_STOP_WORD_SHARE = 0.25


@dataclass(frozen=True)
class ContentModel:
    """A linear model for all languages, and the stop words of those that it was fitted on."""

    # Of `word_features`.
    weights: Sequence[float]
    # By language, without capitals.
    stop_words: Mapping[str, Sequence[str]]

    def predict(self, vocabulary: Vocabulary) -> Floats:
        """Returns each distinct word's content: about -2 for "the", and 0.5 for "inflation"."""
        content: Floats = word_features(vocabulary) @ np.array(self.weights)
        for stop_words in map(frozenset, self.stop_words.values()):
            is_listed = np.array([word.casefold() in stop_words for word in vocabulary.words], bool)
            # Only the text's own language counts, since "war" is a stop word in German.
            if is_listed[vocabulary.ids].sum() >= _MIN_STOP_WORD_SHARE * len(vocabulary.ids):
                content[is_listed] = np.minimum(content[is_listed], MIN_CONTENT - 0.2)
        return content


def word_features(vocabulary: Vocabulary) -> Floats:
    """Returns each distinct word's embedding, rarity and frequency, and a constant."""
    surprisals = vocabulary.surprisals
    frequency = np.maximum(_FREQUENT_SURPRISAL - surprisals, 0)
    return np.column_stack(
        [vocabulary.embeddings, np.log1p(surprisals), frequency, np.ones_like(surprisals)]
    )
