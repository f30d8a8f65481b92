"""Fits the subject model to sentences about photos, figures of speech, and podcasts."""

from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.models.subjects import Passage, SubjectModel
from nextcut_training.common.regression import fit_logistic_regression
from nextcut_training.subjects.examples import Examples

_FOLDS = 5
_MINILM_PENALTY, _SIGLIP_PENALTY = 0.1, 0.15
# A few of the podcasts' sentences do speak of something visible.
_PODCAST_WEIGHT = 0.1
# Of a sentence with a photo of something else.
_OTHER_PHOTO_WEIGHT = 0.06


@dataclass(frozen=True)
class Metrics:
    """The share of held-out sentences that match, in percent."""

    # With a photo that the sentence is listed under.
    literal: float
    figurative: float
    # Those without a photo that name nothing, with any photo at all.
    other: float


def fit_subjects(examples: Examples) -> tuple[SubjectModel, Metrics]:
    """Returns the model, and its cross-validated scores. No subject is in two folds."""
    folds = examples.subjects % _FOLDS
    probes = [_fit_probes(examples, folds != fold) for fold in range(_FOLDS)]
    # The last regressions must learn how far to trust the probes on unseen subjects.
    unseen = [probes[fold] for fold in folds]
    both = _Features.of(examples, examples.passages, unseen)
    alone = _Features.of(examples, [Passage(own.minilm) for own in examples.passages], unseen)

    def with_weights(model: SubjectModel, rows: Flags) -> SubjectModel:
        literal, match = both.fit(examples, rows & examples.is_read_by_siglip)
        minilm_literal, minilm_match = alone.fit(examples, rows)
        return replace(
            model,
            literal_weights=literal,
            match_weights=match,
            minilm_literal_weights=minilm_literal,
            minilm_match_weights=minilm_match,
        )

    models = [with_weights(model, folds != fold) for fold, model in enumerate(probes)]
    pictures = models[0].describe(examples.photos)
    pairs = zip(folds, examples.passages, strict=True)
    matches = np.array([models[fold].log_odds(passage, pictures) > 0 for fold, passage in pairs])
    every, literal, own = folds >= 0, examples.is_literal, examples.is_about
    metrics = Metrics(
        _percent((matches & own)[literal & own.any(axis=1)]),
        _percent((matches & own)[~literal & own.any(axis=1)]),
        _percent(matches[~literal & ~own.any(axis=1)]),
    )
    return with_weights(_fit_probes(examples, every), every), metrics


@dataclass(frozen=True)
class _Features:
    """The model's two kinds of features, for each sentence."""

    literal: list[Floats]
    match: list[Floats]

    @classmethod
    def of(
        cls, examples: Examples, passages: list[Passage], models: list[SubjectModel]
    ) -> "_Features":
        pictures = models[0].describe(examples.photos)
        pairs = list(zip(models, passages, strict=True))
        return cls(
            [model.literal_features(passage) for model, passage in pairs],
            [model.match_features(passage, pictures) for model, passage in pairs],
        )

    def fit(self, examples: Examples, rows: Flags) -> tuple[Floats, Floats]:
        """Returns the weights of both kinds. A figure of speech says nothing about its photo."""
        features = np.array([self.literal[row] for row in np.flatnonzero(rows)])
        literal = fit_logistic_regression(features, examples.is_literal[rows], np.ones(rows.sum()))
        features = np.concatenate([self.match[row] for row in np.flatnonzero(rows)])
        is_about = examples.is_about[rows]
        weights = np.where(is_about, examples.is_literal[rows, None], _OTHER_PHOTO_WEIGHT)
        return literal, fit_logistic_regression(features, is_about.ravel(), weights.ravel())


def _fit_probes(examples: Examples, rows: Flags) -> SubjectModel:
    """Returns a model without its last regressions."""
    passages, labels, podcasts = examples.passages, examples.is_literal, examples.podcasts
    minilm = fit_logistic_regression(
        np.array([*(passages[row].minilm for row in np.flatnonzero(rows)), *podcasts]),
        np.append(labels[rows], np.zeros(len(podcasts), bool)),
        np.append(np.ones(rows.sum()), np.full(len(podcasts), _PODCAST_WEIGHT)),
        _MINILM_PENALTY,
    )
    rows = rows & examples.is_read_by_siglip
    embeddings = np.array([passages[row].siglip for row in np.flatnonzero(rows)])
    siglip = fit_logistic_regression(embeddings, labels[rows], np.ones(rows.sum()), _SIGLIP_PENALTY)
    things, none = (examples.siglip_things, examples.minilm_things), np.zeros(0)
    return SubjectModel(*things, siglip, minilm, none, none, none, none)


def _percent(matches: Flags) -> float:
    return round(100 * float(matches.any(axis=1).mean()), 1)
