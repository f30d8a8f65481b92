"""The sentence BAN's training data: windows of sentences, with loosely timed boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from nextcut_engine.arrays import Flags, Floats, Ints
from nextcut_engine.models.trunet.network import BACKGROUND
from nextcut_engine.models.trunet.sentence_features import (
    SPEAKER_COLUMNS,
    SentenceFeatures,
    extract_sentence_features,
)
from nextcut_engine.models.trunet.sentence_network import (
    REFERENCE_SECONDS,
    TOKEN_BUCKETS,
    VOCABULARY_SIZE,
    SentenceBatch,
)
from nextcut_training.stories.examples import Example

WINDOW_SENTENCES = 128
# Most users' subtitles name no speakers.
_SPEAKER_DROPOUT = 0.6
# These stand in for recognition errors, and keep the network from learning sentences by heart.
_TOKEN_DROPOUT, _EMBEDDING_NOISE = 0.2, 0.035
# A label is usually within its example's tolerance of the true start, and now and then far off.
_FAR_OFF_FRACTION, _FAR_OFF_SECONDS = 0.15, 25


class LabelledWindows(NamedTuple):
    """A batch for the sentence BAN."""

    inputs: SentenceBatch
    # Whether each sentence can start a story, and whether it is background: (windows, sentences).
    is_candidate: Tensor
    is_background: Tensor
    # The log of how much more frequent boundaries are than the network assumes: (windows,).
    log_rate_offsets: Tensor
    # For each labelled boundary: its window, and for each sentence there, the log likelihood of
    # the label if the story really starts at that sentence.
    boundary_windows: Tensor
    boundary_log_likelihoods: Tensor
    # The features of the speakers, whether or not `inputs` shows them.
    speaker_features: Tensor


@dataclass(frozen=True)
class LabelledSentences:
    """One example's features and labels."""

    features: SentenceFeatures
    starts: Floats
    is_background: Flags
    boundaries: Floats
    tolerance_seconds: float
    log_rate_offset: float
    weight: float

    @classmethod
    def of(cls, example: Example) -> "LabelledSentences":
        streams = example.streams
        assert streams.words is not None
        edges = np.unique(example.target_intervals())
        middles = ((streams.words.starts + streams.words.ends) / 2).astype(int)
        return cls(
            features=extract_sentence_features(streams),
            starts=streams.words.starts,
            is_background=example.class_labels()[middles.clip(0, streams.seconds - 1)]
            == BACKGROUND,
            boundaries=edges[(edges > 0) & (edges < streams.seconds)].astype(float),
            tolerance_seconds=example.tolerance_seconds,
            log_rate_offset=float(np.log(example.size * REFERENCE_SECONDS / streams.seconds)),
            weight=example.weight * streams.seconds,
        )


def sample_windows(
    recordings: Sequence[LabelledSentences], count: int, rng: Generator
) -> LabelledWindows:
    """Samples windows by the recordings' weights, and adds noise to their features."""
    weights = np.array([recording.weight for recording in recordings])
    chosen = [recordings[i] for i in rng.choice(len(weights), count, p=weights / weights.sum())]
    inputs, is_candidate, is_background, windows, likelihoods = [], [], [], [], []
    speakers = []
    for window, recording in enumerate(chosen):
        length = len(recording.starts)
        wanted = random_window(length, WINDOW_SENTENCES, rng)
        rows = wanted.clip(0, length - 1)
        inputs.append(with_noise(SentenceFeatures(*(f[rows] for f in recording.features)), rng))
        speakers.append(recording.features.relations[rows, SPEAKER_COLUMNS])
        is_candidate.append((wanted > 0) & (wanted < length))
        is_background.append(recording.is_background[rows])
        starts, boundaries = recording.starts[rows], recording.boundaries
        inside = boundaries[(starts[0] <= boundaries) & (boundaries <= starts[-1])]
        distances = np.abs(starts - inside[:, None])
        likelihoods.append(
            label_likelihood(distances, recording.tolerance_seconds) * is_candidate[-1]
        )
        windows += [window] * len(inside)
    return LabelledWindows(
        inputs=SentenceBatch.of(inputs),
        is_candidate=torch.from_numpy(np.stack(is_candidate)),
        is_background=torch.from_numpy(np.stack(is_background)).float(),
        log_rate_offsets=torch.tensor([recording.log_rate_offset for recording in chosen]),
        speaker_features=torch.from_numpy(np.stack(speakers)).float(),
        boundary_windows=torch.tensor(windows, dtype=torch.long),
        boundary_log_likelihoods=torch.from_numpy(np.log(np.vstack(likelihoods) + 1e-12)).float(),
    )


def random_window(length: int, size: int, rng: Generator) -> Ints:
    """Returns `size` consecutive rows, which run past the end of a shorter recording."""
    # A recording's two ends get as many windows as its middle does.
    first = int(rng.integers(length)) - size // 2
    return max(0, min(first, length - size)) + np.arange(size)


def choose_vocabulary(recordings: Sequence[LabelledSentences]) -> Ints:
    """Returns `SentenceBAN.vocabulary`: the tokens that open sentences in the most recordings."""
    spread = np.zeros(TOKEN_BUCKETS)
    for recording in recordings:
        counts = np.bincount(recording.features.tokens[:, :8].ravel(), minlength=TOKEN_BUCKETS)
        spread += recording.weight * np.sqrt(counts / len(recording.starts))
    vocabulary = np.zeros(TOKEN_BUCKETS, int)
    vocabulary[1 + np.argsort(-spread[1:])[:VOCABULARY_SIZE]] = np.arange(1, VOCABULARY_SIZE + 1)
    return vocabulary


def with_noise(window: SentenceFeatures, rng: Generator) -> SentenceFeatures:
    if rng.random() < _SPEAKER_DROPOUT:
        window.relations[:, SPEAKER_COLUMNS] = 0
    noise = _EMBEDDING_NOISE * rng.standard_normal(window.embeddings.shape, np.float32)
    tokens = window.tokens * (rng.random(window.tokens.shape) > _TOKEN_DROPOUT)
    return window._replace(embeddings=window.embeddings + noise, tokens=tokens)


def label_likelihood(distances: Floats, tolerance: float) -> Floats:
    near = (1 - _FAR_OFF_FRACTION) * np.exp(-distances / tolerance)
    far = _FAR_OFF_FRACTION * tolerance / _FAR_OFF_SECONDS * np.exp(-distances / _FAR_OFF_SECONDS)
    return np.asarray(near + far)
