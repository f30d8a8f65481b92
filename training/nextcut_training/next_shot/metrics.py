"""Measures how often models and baselines rank the true next shot highly (Recall@k)."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.models.tcc.affinity import STEP, AffinityGraph
from nextcut_engine.models.tcc.baselines import nearest_to_any, nearest_to_last
from nextcut_engine.models.tcc.batches import BatchBuilder
from nextcut_engine.models.tcc.inputs import Shots
from nextcut_engine.models.tcc.network import TCC
from nextcut_engine.models.tcc.similarity import EMBEDDING, HUE, SimilarityFeatures
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import MethodScores, Recall
from nextcut_training.next_shot.dataset import batch_in_isolation
from nextcut_training.next_shot.windows import (
    EditedSequence,
    ShotWindows,
    make_bin_windows,
    make_paper_windows,
)

# A model or a baseline. It returns scores of shape (windows, candidates).
WindowScorer = Callable[[Shots, ShotWindows], Floats]

_BIN_CANDIDATES = 50
_BATCH_SIZE = 64
# The bootstrap resamples whole recordings. With fewer than this, it resamples runs of windows.
_MIN_BOOTSTRAP_RECORDINGS = 8
_WINDOWS_PER_RUN = 9


def baseline_scorers() -> dict[str, WindowScorer]:
    """Returns the untrained scorers, by the name of their row in the results."""
    generator = np.random.default_rng(0)
    return {
        "random walk": _nearest_by(lambda shots: AffinityGraph.of(shots).measures[..., STEP]),
        "mean of ten similarities": _nearest_by(partial(_mean_similarity, slice(None))),
        "picture and hue": _nearest_by(partial(_mean_similarity, [EMBEDDING, HUE])),
        "nearest to any": lambda shots, w: nearest_to_any(shots, w.context, w.candidates),
        "nearest to last": lambda shots, w: nearest_to_last(shots, w.context, w.candidates),
        "random": lambda shots, w: generator.random(w.candidates.shape),
    }


def _mean_similarity(kinds: slice | list[int], shots: Shots) -> Floats:
    return np.asarray(SimilarityFeatures.of(shots).similarity[..., kinds].mean(axis=-1))


def _nearest_by(compare: Callable[[Shots], Floats]) -> WindowScorer:
    """Returns a scorer that takes a candidate's highest similarity to any shot of the context.

    `compare` gives the similarity of every pair of shots.
    """

    def score(shots: Shots, windows: ShotWindows) -> Floats:
        similarity = compare(shots)
        scores: Floats = similarity[windows.candidates[..., None], windows.context[:, None]].max(-1)
        return scores

    return score


def model_scorer(
    model: TCC, semantic: float = 1, scale: float = 1, isolated: bool = False
) -> WindowScorer:
    """Returns a scorer that runs `model`, with `semantic` and `scale` weighting its two streams.

    With `isolated`, each window's features are computed from its own shots only.
    """

    def score(shots: Shots, windows: ShotWindows) -> Floats:
        inputs = model.config.inputs
        if model.config.picture_features not in (0, shots.embeddings.shape[1]):
            raise BadRequestError("That model learnt from another backbone's raw features.")
        builder = None if isolated else BatchBuilder(shots, inputs)
        scores = []
        for rows in np.array_split(np.arange(len(windows)), len(windows) // _BATCH_SIZE + 1):
            chunk = windows.take(rows)
            batch = (
                builder.build(chunk.context, chunk.candidates)
                if builder
                else batch_in_isolation(shots, chunk, inputs)
            )
            terms = model.score_terms(batch)
            scores.append(semantic * terms[0] + scale * terms[1])
        return np.concatenate(scores)

    return score


def hits_at_k(scores: Floats, k: int) -> Floats:
    """Returns 1 for each window whose true shot, its first candidate, is in the top `k`, else 0.

    A tie earns the probability that a random order would put the true shot there. A score that is
    not a number earns nothing, or a model whose training has diverged would win.
    """
    better = np.sum(scores[:, 1:] > scores[:, :1] + 1e-6, axis=1)
    tied = np.sum(np.abs(scores - scores[:, :1]) <= 1e-6, axis=1)
    credit: Floats = np.clip((k - better) / np.maximum(tied, 1), 0, 1)
    return credit * np.isfinite(scores).all(axis=1)


def recall_with_interval(hits_by_recording: Sequence[Floats]) -> Recall:
    """Returns the recall over all windows, in percent, with a 95% bootstrap interval.

    Neighbouring windows share shots, so they are resampled together.
    """
    groups = list(hits_by_recording)
    if len(groups) < _MIN_BOOTSTRAP_RECORDINGS:
        groups = [run for g in groups for run in np.array_split(g, len(g) // _WINDOWS_PER_RUN + 1)]
    sums, sizes = np.array([g.sum() for g in groups]), np.array([len(g) for g in groups])
    draws = np.random.default_rng(0).integers(len(groups), size=(2000, len(groups)))
    low, high = np.percentile(sums[draws].sum(1) / sizes[draws].sum(1), [2.5, 97.5])
    if len(groups) < 3:
        low, high = 0, 1
    return Recall(
        *(round(100 * float(fraction), 2) for fraction in (sums.sum() / sizes.sum(), low, high))
    )


class RecallMeter:
    """Accumulates Recall@1 and Recall@3, among 5 and among 50 candidates, for several methods."""

    def __init__(self) -> None:
        self._hits: dict[str, list[Floats]] = defaultdict(list)

    def add(self, recording: EditedSequence, methods: Mapping[str, WindowScorer]) -> None:
        """Scores each method on the same windows of one edit. Its digest seeds the negatives."""
        generator = np.random.default_rng(int(min(recording.sources)[:8], 16))
        window_sets = [
            (
                part.shots,
                make_paper_windows(part, generator),
                make_bin_windows(part, _BIN_CANDIDATES, generator),
            )
            for part in recording.split_into_parts()
        ]
        for name, method in methods.items():
            columns = []
            for shots, paper_windows, bin_windows in window_sets:
                both = method(shots, paper_windows), method(shots, bin_windows)
                columns.append([hits_at_k(scores, k) for scores in both for k in (1, 3)])
            self._hits[name].append(np.concatenate(columns, axis=1))

    def recall_at_1_of_last(self, recordings: int, method: str) -> float:
        """Returns a method's Recall@1 of 5, in percent, on that many of the last recordings
        added.
        """
        return recall_with_interval([hit[0] for hit in self._hits[method][-recordings:]]).value

    def totals(self) -> tuple[MethodScores, ...]:
        """Returns each method's recalls over all the recordings added."""
        return tuple(
            MethodScores(
                name,
                *(
                    recall_with_interval([hit[column] for hit in by_recording])
                    for column in range(4)
                ),
            )
            for name, by_recording in self._hits.items()
        )
