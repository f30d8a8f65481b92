"""Reads when and where shots were filmed, as far as their files can be trusted on that."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.location import location_of
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Flags, Floats, Ints
from nextcut_engine.next_shot.candidate_index import capture_times_of
from nextcut_engine.next_shot.capture_order import CaptureTimes
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import MediaInfo


@dataclass(frozen=True)
class Whereabouts:
    """When and where some shots were filmed. Every field has one entry for each shot."""

    times: CaptureTimes
    is_dated: Flags
    # As from `location_of`.
    locations: Floats

    @classmethod
    def of(cls, store: AnalysisStore, shots: Sequence[ShotFeatures], task: Task) -> "Whereabouts":
        """Reads them from the shots' files."""
        files = {shot.media.sha256: shot.media for shot in shots}
        locations = {sha256: location_of(store, media, task) for sha256, media in files.items()}
        exported = _find_exported(media.info for media in files.values())
        infos = [
            replace(info, captured_unix_seconds=None) if info.camera in exported else info
            for info in (shot.media.info for shot in shots)
        ]
        times = [capture_times_of(i, [float(s.anchor)]) for i, s in zip(infos, shots, strict=True)]
        return cls(
            CaptureTimes.concatenate(times),
            np.array([info.captured_unix_seconds is not None for info in infos]),
            np.array([locations[shot.media.sha256] for shot in shots]),
        )

    def take(self, rows: Ints) -> "Whereabouts":
        """Returns the entries in these rows."""
        return Whereabouts(self.times.take(rows), self.is_dated[rows], self.locations[rows])


def _find_exported(files: Iterable[MediaInfo]) -> set[str]:
    """Returns the cameras whose files are dated by an export, and not by their filming.

    Most of those start before the one before them is half over, which no camera can do.
    """
    by_camera = defaultdict(list)
    for info in files:
        if info.captured_unix_seconds is not None:
            by_camera[info.camera].append((info.captured_unix_seconds, info.duration))
    exported = set()
    for camera, stamps in by_camera.items():
        overlaps = [b[0] - a[0] < a[1] / 2 for a, b in pairwise(sorted(stamps))]
        if 2 * sum(overlaps) > len(overlaps):
            exported.add(camera)
    return exported
