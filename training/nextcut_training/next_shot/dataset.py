"""Builds TCC's training datasets: windows of shots, in the forms that real requests take."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from nextcut_engine.arrays import Ints
from nextcut_engine.models.tcc.batches import Batch, BatchBuilder, InputKind
from nextcut_engine.models.tcc.inputs import CONTEXT_SHOTS, Shots
from nextcut_training.next_shot.windows import (
    EditedSequence,
    ShotWindows,
    make_bin_windows,
    make_paper_windows,
)

_BIN_CANDIDATES = 20
# Similarity features are computed once and held in memory, so a large corpus is subsampled.
_MAX_WINDOWS = 16_000


class WindowDataset(Protocol):
    """A dataset of windows that all have the same numbers of context shots and of candidates."""

    def __len__(self) -> int: ...

    def batch(self, rows: Ints) -> Batch:
        """Returns the model's inputs for the windows with these indices."""


@dataclass(frozen=True)
class _PrecomputedDataset:
    """A dataset whose inputs are all held in memory."""

    all_windows: Batch

    def __len__(self) -> int:
        return len(self.all_windows.context)

    def batch(self, rows: Ints) -> Batch:
        return Batch(*(tensor[rows] for tensor in self.all_windows))


@dataclass(frozen=True)
class _LazyDataset:
    """A dataset that builds the inputs of each batch when it is asked for."""

    builder: BatchBuilder
    windows: ShotWindows

    def __len__(self) -> int:
        return len(self.windows)

    def batch(self, rows: Ints) -> Batch:
        return self.builder.build(self.windows.context[rows], self.windows.candidates[rows])


def build_raw_datasets(recordings: Sequence[EditedSequence], seed: int) -> list[WindowDataset]:
    """Returns the datasets for a TCC on raw features.

    They hold the paper's windows. If an edit has unused takes, they also hold windows whose
    negatives come from anywhere in the edit or those takes.
    """
    generator = np.random.default_rng(seed)
    context, candidates = [], []
    offset = 0
    for recording in recordings:
        window_sets = [make_paper_windows(recording, generator)]
        if len(recording.shots) > recording.edit_length:
            window_sets.append(
                make_bin_windows(recording, window_sets[0].candidates.shape[1], generator)
            )
        context += [windows.context + offset for windows in window_sets]
        candidates += [windows.candidates + offset for windows in window_sets]
        offset += len(recording.shots)
    builder = BatchBuilder(Shots.concatenate([recording.shots for recording in recordings]), "raw")
    return [_LazyDataset(builder, ShotWindows(np.vstack(context), np.vstack(candidates)))]


def build_similarity_datasets(
    recordings: Sequence[EditedSequence], seed: int, add_reversed: bool
) -> list[WindowDataset]:
    """Returns the datasets for a TCC on similarity features, one for each shape of window.

    `add_reversed` adds each edit played backwards, which doubles the examples of similarity.
    """
    generator = np.random.default_rng(seed)
    # The order of shot scales is not symmetric in time, so edits that have them are not reversed.
    backwards = [r.reversed() for r in recordings if add_reversed and not r.shots.scale.any()]
    parts = [
        part for recording in (*recordings, *backwards) for part in recording.split_into_parts()
    ]
    keep_fraction = min(1, _MAX_WINDOWS / sum(part.window_count for part in parts))
    by_shape = defaultdict(list)
    for part in parts:
        for batch in _iter_batches(part, keep_fraction, generator):
            by_shape[batch.candidates.shape[1:]].append(batch.to("cpu", torch.half))
    return [_PrecomputedDataset(concatenate_batches(batches)) for batches in by_shape.values()]


def _iter_batches(
    recording: EditedSequence, keep_fraction: float, generator: np.random.Generator
) -> Iterator[Batch]:
    """Yields a random sample of an edit's windows, as one batch for each kind of request."""

    def sample(windows: ShotWindows, fraction: float) -> ShotWindows:
        count = int(np.ceil(len(windows) * fraction * keep_fraction))
        return windows.take(generator.permutation(len(windows))[:count])

    builder = BatchBuilder(recording.shots, "affinity")
    paper_windows = make_paper_windows(recording, generator)
    bin_windows = make_bin_windows(recording, _BIN_CANDIDATES, generator)
    for windows in (sample(paper_windows, 1), sample(bin_windows, 0.25)):
        yield builder.build(windows.context, windows.candidates)
    # A small bin: the model knows no shots but those of the window.
    for windows in (sample(paper_windows, 0.7), sample(bin_windows, 0.1)):
        yield batch_in_isolation(recording.shots, windows)
    # An edit that has only just begun.
    for length in range(1, CONTEXT_SHOTS):
        few, many = sample(paper_windows, 0.04), sample(bin_windows, 0.04)
        yield batch_in_isolation(
            recording.shots, ShotWindows(few.context[:, -length:], few.candidates)
        )
        yield builder.build(many.context[:, -length:], many.candidates)


def batch_in_isolation(shots: Shots, windows: ShotWindows, inputs: InputKind = "affinity") -> Batch:
    """Returns a batch in which each window's features are computed from its own shots only."""
    length = windows.context.shape[1]
    rows = np.arange(length + windows.candidates.shape[1])[None]
    return concatenate_batches(
        [
            BatchBuilder(shots.take(window), inputs).build(rows[:, :length], rows[:, length:])
            for window in np.hstack([windows.context, windows.candidates])
        ]
    )


def concatenate_batches(batches: Sequence[Batch]) -> Batch:
    """Concatenates batches whose windows have the same shape."""
    return Batch(*map(torch.cat, zip(*batches, strict=True)))
