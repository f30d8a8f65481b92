"""Loads what a next-shot request needs: the edit's last shots, and the bin's candidates."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.arrays import Floats
from nextcut_engine.next_shot.candidate_index import (
    CandidateIndex,
    FileCandidates,
    capture_times_of,
)
from nextcut_engine.next_shot.candidates import drop_rejected, find_candidates
from nextcut_engine.next_shot.capture_order import CaptureTimes
from nextcut_engine.next_shot.edit_shots import load_edit_shots
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.runtime.lru import LruCache
from nextcut_engine.runtime.parallel import both, map_files
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError, UnreadableFileError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, NextRequest, Skipped


@dataclass(frozen=True)
class RankingInputs:
    """The features of the edit and of the bin that ranking works from."""

    # Up to four shots before the suggestion, oldest first. Drafted shots count among them.
    context: list[ShotFeatures]
    # The shot after the suggestion. It is None at the end of the edit.
    following: ShotFeatures | None
    index: CandidateIndex
    # When the edit's shots were filmed, in the edit's order. It goes back beyond the context.
    history: CaptureTimes
    # The most camera shake in the edit's last shots, in frame widths a second.
    accepted_jitter: float
    skipped: list[Skipped]

    @cached_property
    def _cosines(self) -> Floats:
        """Each candidate's cosine to each of `_shots`, and in a last column to the mean
        embedding.
        """
        embeddings = [shot.embedding for shot in self._shots]
        return self.index.cosines(np.array([*embeddings, self.index.mean_embedding]))

    @property
    def _shots(self) -> list[ShotFeatures]:
        return [*self.context, *filter(None, [self.following])]

    def similarity_to(self, shot: ShotFeatures) -> Floats:
        """Returns each candidate's cosine to a shot, which is in `context` or is `following`."""
        return self._cosines[:, self._shots.index(shot)]

    @property
    def typicality(self) -> Floats:
        """Each candidate's dot product with the bin's mean embedding."""
        return self._cosines[:, -1]

    def context_similarity(self) -> Floats:
        """Returns each candidate's best cosine to a context shot, with the bin's mean subtracted.

        This is the `nearest_to_any` baseline, in a form that is fast enough for a whole bin.
        """
        mean = self.index.mean_embedding
        context = np.array([shot.embedding for shot in self.context])
        # Expanding the products avoids making a centred copy of every embedding.
        products = self._cosines[:, : len(context)] - self.typicality[:, None]
        products += mean @ mean - context @ mean
        candidate_norms = np.sqrt(np.maximum(1 - 2 * self.typicality + mean @ mean, 1e-6))
        context_norms = np.maximum(np.linalg.norm(context - mean, axis=1), 1e-3)
        return np.asarray((products / context_norms).max(axis=1) / candidate_norms)


# What a file's candidates depend on: its stat key, its used and its rejected ranges, and the length
# of a candidate.
_FileKey = tuple[str, tuple[Span, ...], tuple[Span, ...], int]


@dataclass(frozen=True)
class _IndexedBin:
    """The candidates of a bin, as a request found them."""

    files: dict[_FileKey, FileCandidates]
    index: CandidateIndex


# By the bin's paths and the length of a candidate. Each open project needs one entry. The paths are
# strings, which are far quicker to hash.
_RECENT_BINS: LruCache[tuple[tuple[str, ...], int], _IndexedBin] = LruCache(capacity=4)


def load_ranking_inputs(store: AnalysisStore, request: NextRequest, task: Task) -> RankingInputs:
    """Loads the features of the edit's shots, and finds the candidates in the bin.

    A file that cannot be read is listed in `skipped`. It is an error only if the request has a
    context and none of that can be read.
    """
    # The edit's shots keep the decoders busy while this process reads the bin's index.
    edit, in_bin = both(
        partial(load_edit_shots, store, request), partial(_build_index, store, request), task
    )
    index, unusable = in_bin
    history = []
    for shot in (*request.context, *request.drafted):
        with suppress(FileError):
            info = store.probe(shot.path, task).info
            history.append(capture_times_of(info, [float(shot.span.middle)]))
    return RankingInputs(
        context=edit.context,
        following=edit.following,
        index=index,
        history=CaptureTimes.concatenate(history),
        accepted_jitter=edit.jitter,
        skipped=edit.skipped + unusable,
    )


def _build_index(
    store: AnalysisStore, request: NextRequest, task: Task
) -> tuple[CandidateIndex, list[Skipped]]:
    """Indexes the bin's candidates, and lists the files that are unusable.

    Whatever a recent request found is reused, if it has not changed since.
    """
    used = _RangesByContent(store, (*request.used, *request.drafted), task)
    rejected = _RangesByContent(store, request.rejected, task)
    # In whole seconds, so that a slight change of pace finds the same candidates again.
    length = math.ceil(request.shot_seconds)
    bin_key = tuple(map(str, request.bin)), length
    previous = _RECENT_BINS.get(store, bin_key)
    # A bin that has gained or lost a file is a new entry, so look for its files in all of them.
    known: dict[_FileKey, FileCandidates] = {}
    for recent in _RECENT_BINS.values(store):
        known |= recent.files
    current: dict[_FileKey, FileCandidates] = {}

    def load_file(path: Path, part: Task) -> FileCandidates:
        media = store.open(path, part)
        used_spans, rejected_spans = used.of(media), rejected.of(media)
        key = media.stat_key, used_spans, rejected_spans, length
        current[key] = known.get(key) or _find_file_candidates(
            store, media, used_spans, rejected_spans, length, part
        )
        return current[key]

    files, unusable = map_files(request.bin, load_file, task.new_progress())
    # Only the first of a file's copies is indexed.
    first_copies: dict[str, FileCandidates] = {}
    files = [file for file in files if first_copies.setdefault(file.media.sha256, file) is file]
    files = list(dict.fromkeys(files))
    index = (
        previous.index if previous and previous.index.by_file == files else CandidateIndex(files)
    )
    _RECENT_BINS.put(store, bin_key, _IndexedBin(current, index))
    return index, unusable


def _find_file_candidates(
    store: AnalysisStore,
    media: Media,
    used: tuple[Span, ...],
    rejected: tuple[Span, ...],
    length: int,
    task: Task,
) -> FileCandidates:
    """Finds one file's candidates, each about `length` seconds long. Raises if it is unusable."""
    path = media.path
    if media.info.video is None:
        raise UnreadableFileError("has no picture. Only videos and photos count.", path=path)
    if media.info.video.transparent:
        raise UnreadableFileError(
            "is transparent, so it counts as an overlay and not as a shot.", path=path
        )
    frames = store.frame_features(media, task)
    if frames.is_blank.all():
        raise UnreadableFileError("is black or white throughout. Leave it out.", path=path)
    unused = find_candidates(media, frames, used + rejected, Fraction(length))
    candidates = list(drop_rejected(unused, media, frames, rejected))
    return FileCandidates.of(media, candidates, used=used, rejected=rejected)


class _RangesByContent:
    """Looks up ranges by their file's content, so that those of a renamed copy count too."""

    def __init__(self, store: AnalysisStore, used: Sequence[MediaRange], task: Task) -> None:
        self._store, self._task = store, task
        self._spans: dict[Path, list[Span]] = defaultdict(list)
        for use in used:
            self._spans[use.path].append(use.span)
        # Only a file of the same length can be a copy, which spares reading all the others.
        self._by_duration: dict[tuple[int, int], list[Path]] = defaultdict(list)
        for path in self._spans:
            with suppress(FileError):
                duration = store.probe(path, task).info.duration
                self._by_duration[duration.as_integer_ratio()].append(path)
        self._hashes: dict[Path, str] = {}

    def of(self, media: Media) -> tuple[Span, ...]:
        """Returns the ranges that lie in this file or in any copy of it."""
        spans = []
        for path in self._by_duration.get(media.info.duration.as_integer_ratio(), ()):
            with suppress(FileError):
                if path not in self._hashes:
                    self._hashes[path] = self._store.open(path, self._task).sha256
                if self._hashes[path] == media.sha256:
                    spans += self._spans[path]
        return tuple(spans)
