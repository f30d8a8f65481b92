"""Judges whether a spoken passage is about something that a picture shows.

SigLIP's own score is not enough. It is high for a figure of speech, and for the nearest picture
when the right one is missing. So this model asks two questions, and multiplies the probabilities:
whether the passage speaks of something visible at all, and whether passage and picture are nearest
to the same of a thousand common things.
"""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats, Ints, l2_normalize

# A picture matches above this probability. Chosen on the benchmark's tuning talks.
_MIN_PROBABILITY = 0.15
# A picture is described by so many things.
_THINGS_PER_PICTURE = 8
# How much less a thing counts that describes a picture less well, in cosines of text per cosine of
# SigLIP's: for its own text embeddings, and for MiniLM's, which vary more.
_SIGLIP_DISCOUNT, _MINILM_DISCOUNT = 1.2, 2.4
# In MiniLM's cosines, for the weights of the things that stand in for a passage.
_TEMPERATURE = 0.04
# A match is in doubt if no word is this near to the thing. Chosen on the tuning talks too.
_SURE_WORD_COSINE, _DOUBT_PER_COSINE = 0.3, 12


@dataclass(frozen=True)
class Passage:
    """The embeddings of a passage. SigLIP has none of a script that it hardly reads."""

    minilm: Floats
    siglip: Floats | None = None


@dataclass(frozen=True)
class Pictures:
    """SigLIP's embeddings of some pictures, and the things that describe each best."""

    embeddings: Floats
    # Both have the shape (pictures, 8), best first.
    things: Ints
    cosines: Floats
    # Over all things. A dark or blurred picture is fairly near to any text.
    mean_cosines: Floats


@dataclass(frozen=True)
class SubjectModel:
    """The common things, and some logistic regressions, each with its bias as the last weight."""

    # SigLIP's and MiniLM's embedding of each thing's English name.
    siglip_things: Floats
    minilm_things: Floats
    # These tell from either embedding of a passage whether it speaks of something visible.
    siglip_probe: Floats
    minilm_probe: Floats
    # Of `literal_features` and `match_features`, for a passage with both embeddings.
    literal_weights: Floats
    match_weights: Floats
    # The same for one that has only MiniLM's.
    minilm_literal_weights: Floats
    minilm_match_weights: Floats

    def describe(self, embeddings: Floats) -> Pictures:
        """Finds the things that describe each of some pictures."""
        cosines = embeddings @ self.siglip_things.T
        things = np.argsort(-cosines, axis=1)[:, :_THINGS_PER_PICTURE]
        return Pictures(embeddings, things, np.take_along_axis(cosines, things, 1), cosines.mean(1))

    def literal_features(self, passage: Passage) -> Floats:
        """Returns each probe's log odds that a passage speaks of something visible."""
        pairs = (passage.minilm, self.minilm_probe), (passage.siglip, self.siglip_probe)
        return np.array([_linear(own, probe) for own, probe in pairs if own is not None])

    def match_features(self, passage: Passage, pictures: Pictures) -> Floats:
        """Compares a passage with the pictures, in a row for each."""
        to_things = self.minilm_things @ passage.minilm
        # The nearest things carry the passage's meaning over into SigLIP's space.
        weights = np.exp((to_things - to_things.max()) / _TEMPERATURE)
        columns = [
            pictures.cosines[:, 0],
            pictures.mean_cosines,
            pictures.embeddings @ l2_normalize(weights @ self.siglip_things),
            _agreement(to_things, pictures, _MINILM_DISCOUNT).max(axis=1),
            to_things.max(),
        ]
        if passage.siglip is not None:
            to_things = self.siglip_things @ passage.siglip
            agreement = _agreement(to_things, pictures, _SIGLIP_DISCOUNT).max(axis=1)
            columns += [pictures.embeddings @ passage.siglip, agreement, to_things.max()]
        return np.stack(np.broadcast_arrays(*columns), axis=1)

    def literalness(self, passage: Passage) -> float:
        """Returns the probability that a passage speaks of something visible."""
        weights = self.minilm_literal_weights if passage.siglip is None else self.literal_weights
        return float(1 / (1 + np.exp(-_linear(self.literal_features(passage), weights))))

    def log_odds(self, passage: Passage, pictures: Pictures) -> Floats:
        """Returns by how many log odds each picture matches a passage better than it needs to.

        The less surely the passage is meant literally, the better the match must be.
        """
        weights = self.minilm_match_weights if passage.siglip is None else self.match_weights
        spare = max(self.literalness(passage) - _MIN_PROBABILITY, 1e-9)
        needed = np.log(_MIN_PROBABILITY / spare)
        return np.asarray(_linear(self.match_features(passage, pictures), weights) - needed)

    def naming_words(
        self, passage: Passage, words: Floats, pictures: Pictures
    ) -> tuple[Ints, Floats]:
        """Returns which of a passage's words names each picture, and the doubt that any does.

        That is the word nearest to the thing that the picture shares with the passage. The doubt is
        in log odds. `words` are SigLIP's embeddings if the passage has one, and else MiniLM's.
        """
        things, own, discount = self.minilm_things, passage.minilm, _MINILM_DISCOUNT
        if passage.siglip is not None:
            things, own, discount = self.siglip_things, passage.siglip, _SIGLIP_DISCOUNT
        best = _agreement(things @ own, pictures, discount).argmax(axis=1)
        # A word such as "the" is near to the mean of all things, and so fairly near to each.
        mean = things.mean(axis=0)
        shared = things[pictures.things[np.arange(len(best)), best]] - mean
        cosines = l2_normalize(shared) @ l2_normalize(words - mean).T
        doubt = _DOUBT_PER_COSINE * np.maximum(_SURE_WORD_COSINE - cosines.max(axis=1), 0)
        if passage.siglip is None:
            return cosines.argmax(axis=1), doubt
        named = shared + 2 * pictures.embeddings + (own - mean) / 2
        return (named @ words.T).argmax(axis=1), doubt


def _linear(features: Floats, weights: Floats) -> Floats:
    return np.asarray(features @ weights[:-1] + weights[-1])


def _agreement(to_things: Floats, pictures: Pictures, discount: float) -> Floats:
    """Scores each picture's things by a passage's cosines to all things.

    The score is 0 for a thing that is nearest to both the passage and the picture, and else below.
    """
    behind = pictures.cosines - pictures.cosines[:, :1]
    return np.asarray(to_things[pictures.things] - to_things.max() + discount * behind)
