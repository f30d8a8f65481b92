"""Judges whether a spoken passage is about something that a picture shows.

SigLIP's own score is not enough. It is high for a figure of speech, and for the nearest picture
when the right one is missing. So this model also asks whether the passage speaks of something
visible at all, and whether passage and picture are nearest to the same of a thousand common things.
"""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Floats, Ints

# A picture is described by so many things.
_THINGS_PER_PICTURE = 8
# How much less a thing counts that describes a picture less well, in cosines of text per cosine of
# SigLIP's: for its own text embeddings, and for MiniLM's, which vary more.
_SIGLIP_DISCOUNT, _MINILM_DISCOUNT = 1.2, 2.4


@dataclass(frozen=True)
class Pictures:
    """SigLIP's embeddings of some pictures, and the things that describe each best."""

    embeddings: Floats
    # Both have the shape (pictures, 8), best first.
    things: Ints
    cosines: Floats


@dataclass(frozen=True)
class SubjectModel:
    """The common things, and three logistic regressions, each with its bias as the last weight."""

    # SigLIP's and MiniLM's embedding of each thing's English name.
    siglip_things: Floats
    minilm_things: Floats
    # These tell from either embedding of a passage whether it speaks of something visible.
    siglip_literal: Floats
    minilm_literal: Floats
    # Of `features`.
    weights: Floats

    def describe(self, embeddings: Floats) -> Pictures:
        """Finds the things that describe each of some pictures."""
        cosines = embeddings @ self.siglip_things.T
        things = np.argsort(-cosines, axis=1)[:, :_THINGS_PER_PICTURE]
        return Pictures(embeddings, things, np.take_along_axis(cosines, things, 1))

    def literalness(self, minilm: Floats) -> Floats:
        """Returns the log odds that each passage speaks of something visible, by MiniLM alone."""
        return _linear(minilm, self.minilm_literal)

    def features(self, siglip: Floats, minilm: Floats, pictures: Pictures) -> Floats:
        """Compares one passage's two embeddings with the pictures. The shape is (pictures, 6)."""
        columns = (
            self.literalness(minilm),
            _linear(siglip, self.siglip_literal),
            pictures.embeddings @ siglip,
            pictures.cosines[:, 0],
            _agreement(self.siglip_things @ siglip, pictures, _SIGLIP_DISCOUNT).max(axis=1),
            _agreement(self.minilm_things @ minilm, pictures, _MINILM_DISCOUNT).max(axis=1),
        )
        return np.stack(np.broadcast_arrays(*columns), axis=1)

    def log_odds(self, siglip: Floats, minilm: Floats, pictures: Pictures) -> Floats:
        """Returns the log odds that each picture shows what one passage is about."""
        return _linear(self.features(siglip, minilm, pictures), self.weights)

    def naming_words(self, siglip: Floats, words: Floats, pictures: Pictures) -> Ints:
        """Returns which of a passage's words names each picture. `words` are SigLIP's embeddings.

        That is the word nearest to the picture, and to the thing that it shares with the passage.
        """
        best = _agreement(self.siglip_things @ siglip, pictures, _SIGLIP_DISCOUNT).argmax(axis=1)
        shared = self.siglip_things[pictures.things[np.arange(len(best)), best]]
        return np.asarray(((pictures.embeddings + shared) @ words.T).argmax(axis=1))


def _linear(features: Floats, weights: Floats) -> Floats:
    return np.asarray(features @ weights[:-1] + weights[-1])


def _agreement(to_things: Floats, pictures: Pictures, discount: float) -> Floats:
    """Scores each picture's things by a passage's cosines to all things.

    The score is 0 for a thing that is nearest to both the passage and the picture, and else below.
    """
    behind = pictures.cosines - pictures.cosines[:, :1]
    return np.asarray(to_things[pictures.things] - to_things.max() + discount * behind)
