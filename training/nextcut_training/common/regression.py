"""Fits logistic regressions."""

import numpy as np

from nextcut_engine.arrays import Flags, Floats

_NEWTON_STEPS = 14


def fit_logistic_regression(
    features: Floats, labels: Flags, weights: Floats, penalty: float = 1e-4
) -> Floats:
    """Returns the coefficients and then the bias, found by damped Newton steps.

    `penalty` weighs the squares of the standardised coefficients.
    """
    mean, deviation = features.mean(0), features.std(0) + 1e-6
    x = np.column_stack([(features - mean) / deviation, np.ones(len(features))])
    weights = weights / weights.sum()
    ridge = np.append(np.full(len(mean), penalty), 0)
    fitted = np.zeros(x.shape[1])
    for _ in range(_NEWTON_STEPS):
        p = 1 / (1 + np.exp(-x @ fitted))
        hessian = (x.T * (weights * p * (1 - p))) @ x + np.diag(ridge)
        step = np.linalg.solve(hessian, x.T @ (weights * (p - labels)) + ridge * fitted)
        fitted -= step / max(1, np.abs(step).max())
    coefficients = fitted[:-1] / deviation
    return np.append(coefficients, fitted[-1] - coefficients @ mean)
