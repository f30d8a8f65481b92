"""A cheaper stand-in for the coarse tier, for talk in a video with few keyframes.

A skim has little but the keyframes. The spans that matter are then sampled closely. Which samples a
request gets never depends on what is in the cache, so neither does its result.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from nextcut_engine.analysis import catalog
from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.store import AnalysisStore, Media, report_progress
from nextcut_engine.arrays import Arrays, Floats
from nextcut_engine.media.isolated import call_in_worker, iter_in_worker
from nextcut_engine.media.packet_hints import PacketHints
from nextcut_engine.media.sampling import MAX_GAP
from nextcut_engine.media.skimming import has_long_gops, samples_at, skim_frames
from nextcut_engine.media.video import Frame
from nextcut_engine.runtime.parallel import thread_map
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span

# A shorter file has little to save, and an index may hold its coarse tier.
_MIN_SKIMMED_SECONDS = 60
# Close samples lie on multiples of the step, so that spans which overlap have the same ones. They
# keep clear of the keyframes, because two samples in quick succession look like a still picture.
_CLOSE_STEP, _KEYFRAME_CLEARANCE = Fraction(3, 2), 0.5
_STAGE = "Analysing the video of"


@dataclass(frozen=True)
class FileSamples:
    """The sampled frames of one file."""

    features: FrameFeatures
    # Shape (GOPs, 2): the start and end of each GOP that was skimmed although its view may change.
    skimmed: Floats
    # Only a skim has any.
    hints: PacketHints = field(default_factory=PacketHints)

    @classmethod
    def of(
        cls, store: AnalysisStore, media: Media, needed: Sequence[Span] | None, task: Task
    ) -> "FileSamples":
        """Returns the coarse tier, or if only some spans are `needed`, a skim of the rest."""
        if needed is None or not is_skimmable(store, media, task):
            return cls(store.frame_features(media, task), np.zeros((0, 2)))
        sparse = skim(store, media, task)
        runs = sorted({run for span in needed for run in sparse._close_times(span)})

        def step(index: int, subtask: Task) -> FrameFeatures:
            subtask.progress(f"{_STAGE} {media.path.name}", index / len(runs))
            return _close_samples(store, media, runs[index], subtask)

        features = FrameFeatures.joined([sparse.features, *thread_map(len(runs), step, task)])
        rows = np.unique(features.seconds, return_index=True)[1]
        return replace(sparse, features=features.take(rows))

    def unseen_in(self, span: Span) -> list[Span]:
        """Returns the parts of a span that lie between samples, and may hide whole shots."""
        gaps = (Span(*map(Fraction, gap)) for gap in _touching(self._unseen, span))
        return [part for gap in gaps if (part := gap.overlap(span))]

    @cached_property
    def _unseen(self) -> Floats:
        times = self.features.seconds
        gaps = np.stack([times[:-1], times[1:]], 1)[np.diff(times) > float(MAX_GAP)]
        return np.asarray(gaps[self.skimmed.ravel().searchsorted(gaps.mean(1)) % 2 == 1])

    def _close_times(self, span: Span) -> Iterator[tuple[Fraction, ...]]:
        """Yields the times to sample in each skimmed GOP, so that a span has no long gap."""
        for start, end in _touching(self.skimmed, span):
            first = max(span.start - _CLOSE_STEP / 2, Fraction(start + _KEYFRAME_CLEARANCE))
            last = min(span.end + _CLOSE_STEP / 2, Fraction(end - _KEYFRAME_CLEARANCE))
            if steps := range(math.ceil(first / _CLOSE_STEP), math.floor(last / _CLOSE_STEP) + 1):
                yield tuple(step * _CLOSE_STEP for step in steps)


def is_skimmable(store: AnalysisStore, media: Media, task: Task) -> bool:
    """Whether a skim of a file may decode much less than its coarse tier does."""

    def compute() -> Arrays:
        return {"has_some": call_in_worker(task, media.path, has_long_gops, media.source)}

    if store.decodes_all or media.info.is_photo or media.info.duration < _MIN_SKIMMED_SECONDS:
        return False
    return bool(store.get_or_compute(catalog.LONG_GOPS, [media], compute, task)["has_some"])


def skim(store: AnalysisStore, media: Media, task: Task) -> FileSamples:
    """Returns the samples that `skim_frames` takes."""
    skimmed, hints = [], {}

    def frames() -> Iterator[Frame]:
        for item in iter_in_worker(task, media.path, skim_frames, media.source):
            if isinstance(item, Span):
                skimmed.append((float(item.start), float(item.end)))
            elif isinstance(item, PacketHints):
                hints.update(vars(item))
            else:
                yield item

    def compute() -> Arrays:
        reported = report_progress(frames(), media, media.info.span, _STAGE, task)
        features = FrameFeatures.of(reported, store.encoders.resnet, task)
        return vars(features) | hints | {"skimmed": np.reshape(skimmed, (-1, 2))}

    entry = store.get_or_compute(catalog.SKIM, [media], compute, task)
    features = FrameFeatures(*(entry[column.name] for column in fields(FrameFeatures)))
    return FileSamples(features, entry["skimmed"], PacketHints(entry["steady"], entry["moving"]))


def _close_samples(
    store: AnalysisStore, media: Media, times: Sequence[Fraction], task: Task
) -> FrameFeatures:
    def compute() -> Arrays:
        frames = iter_in_worker(task, media.path, samples_at, media.source, times)
        return vars(FrameFeatures.of(frames, store.encoders.resnet, task))

    return FrameFeatures(
        **store.get_or_compute(catalog.CLOSE_SAMPLES, [media], compute, task, times)
    )


def _touching(intervals: Floats, span: Span) -> Floats:
    """Returns the rows of start and end seconds that share some time with a span."""
    starts, ends = intervals.T
    return np.asarray(intervals[(starts < float(span.end)) & (ends > float(span.start))])
