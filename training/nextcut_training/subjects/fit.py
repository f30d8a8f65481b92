"""Fits the subject model to sentences about photos, figures of speech, and podcasts."""

from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.models.subjects import SubjectModel
from nextcut_training.common.regression import fit_logistic_regression
from nextcut_training.subjects.examples import Examples

_FOLDS = 5
_MINILM_PENALTY, _SIGLIP_PENALTY = 0.1, 0.06
# A few of the podcasts' sentences do speak of something visible.
_PODCAST_WEIGHT = 0.1
# Of a sentence with a photo of something else.
_OTHER_PHOTO_WEIGHT = 0.12
# Footage shows its subject less plainly than these photos. Chosen on the benchmark's tuning talks.
_FOOTAGE_LOG_ODDS = 1.0


@dataclass(frozen=True)
class Metrics:
    """The share of held-out sentences that match a photo, in percent."""

    literal_with_its_own: float
    literal_with_another: float
    figurative: float


def fit_subjects(examples: Examples) -> tuple[SubjectModel, Metrics]:
    """Returns the model, and its cross-validated scores. No subject is in two folds."""
    folds = examples.subjects % _FOLDS
    features = np.zeros((*examples.is_about.shape, 6))
    # The last regression must learn how far to trust the others on unseen subjects.
    for fold in range(_FOLDS):
        model = _fit_literalness(examples, folds != fold)
        pictures = model.describe(examples.photos)
        for row in np.flatnonzero(folds == fold):
            features[row] = model.features(examples.siglip[row], examples.minilm[row], pictures)
    matches = np.zeros_like(examples.is_about)
    for fold in range(_FOLDS):
        weights = _fit_weights(examples, features, folds != fold)
        matches[folds == fold] = features[folds == fold] @ weights[:-1] + weights[-1] > 0
    every, literal, own = folds >= 0, examples.is_literal, examples.is_about
    metrics = Metrics(
        _percent((matches & own)[literal & own.any(axis=1)]),
        _percent((matches & ~own)[literal]),
        _percent(matches[~literal & own.any(axis=1)]),
    )
    weights = _fit_weights(examples, features, every)
    return replace(_fit_literalness(examples, every), weights=weights), metrics


def _fit_literalness(examples: Examples, rows: Flags) -> SubjectModel:
    """Returns a model without its last regression."""
    labels, ones, podcasts = examples.is_literal[rows], np.ones(rows.sum()), examples.podcasts
    minilm = fit_logistic_regression(
        np.concatenate([examples.minilm[rows], podcasts]),
        np.append(labels, np.zeros(len(podcasts), bool)),
        np.append(ones, np.full(len(podcasts), _PODCAST_WEIGHT)),
        _MINILM_PENALTY,
    )
    siglip = fit_logistic_regression(examples.siglip[rows], labels, ones, _SIGLIP_PENALTY)
    return SubjectModel(examples.siglip_things, examples.minilm_things, siglip, minilm, ones[:0])


def _fit_weights(examples: Examples, features: Floats, rows: Flags) -> Floats:
    is_about = examples.is_about[rows]
    weights = fit_logistic_regression(
        features[rows].reshape(is_about.size, -1),
        (is_about & examples.is_literal[rows, None]).ravel(),
        np.where(is_about, 1, _OTHER_PHOTO_WEIGHT).ravel(),
    )
    weights[-1] += _FOOTAGE_LOG_ODDS
    return weights


def _percent(matches: Flags) -> float:
    return round(100 * float(matches.any(axis=1).mean()), 1)
