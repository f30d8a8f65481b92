"""Gram matrices of the features of one project's shots. Checkpoints depend on these definitions."""

import numpy as np

from nextcut_engine.arrays import Floats, l2_normalize


def centred_gram(rows: Floats) -> Floats:
    """Returns the Gram matrix of the rows after their mean is subtracted."""
    centred = rows.astype(np.float64) - rows.mean(axis=0)
    gram: Floats = centred @ centred.T
    return gram


def embedding_gram(embeddings: Floats) -> Floats:
    """Returns the centred Gram matrix of embeddings. Roots keep strong features from dominating."""
    return centred_gram(l2_normalize(np.sqrt(np.maximum(embeddings, 0))))


def log_hue_gram(hue: Floats) -> Floats:
    """Returns the centred Gram matrix of log hue histograms, in which rare hues count too."""
    return centred_gram(np.log(hue + 1e-3))


def cosines(gram: Floats) -> Floats:
    """Turns a Gram matrix into cosines."""
    lengths = np.sqrt(np.maximum(np.diag(gram), 1e-9))
    return gram / lengths[:, None] / lengths


def whiten(gram: Floats) -> Floats:
    """Damps the directions in which the whole project varies, such as day against night."""
    damping = 2 * np.trace(gram) / min(len(gram), 180) + 1e-9
    return np.linalg.solve(gram + damping * np.eye(len(gram)), gram)
