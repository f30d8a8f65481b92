"""Runs the frame searches of one request, and caches what they measure."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import fields
from fractions import Fraction
from functools import cache

from nextcut_engine.analysis.catalog import SEARCHED_FRAMES
from nextcut_engine.analysis.coarse_shots import find_view_changes
from nextcut_engine.analysis.exact import FrameMeasurements
from nextcut_engine.analysis.frame_search import FrameSearch, is_enough, measure_for, widest_range
from nextcut_engine.analysis.store import AnalysisStore, Media, report_progress
from nextcut_engine.arrays import Arrays
from nextcut_engine.media.isolated import iter_in_worker
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span


class SearchedFrames:
    """The frames that a request has measured. A search uses another's, if they are enough.

    It never uses those of another request's searches, or the cache's contents would change results.
    """

    def __init__(self, store: AnalysisStore) -> None:
        self._store = store
        # By each file's hash.
        self._seen: dict[str, dict[FrameSearch, FrameMeasurements]] = defaultdict(dict)

    def of(self, media: Media, search: FrameSearch, task: Task) -> FrameMeasurements:
        """Returns the frames that a search needs."""
        if self._store.decodes_all:
            whole = widest_range(search, media.info.span)
            return self._store.unrounded_exact_analysis(media, whole, task)
        known = self._seen[media.sha256]
        if search not in known:
            # They are read from the coarse tier, which a cached search can do without.
            changes = cache(lambda: self._view_changes(media, search, task))
            enough = (s for s in known.values() if is_enough(search, s, changes(), media.info.span))
            known[search] = next(enough, None) or self._measure(media, search, changes, task)
        return known[search]

    def _measure(
        self, media: Media, search: FrameSearch, changes: Callable[[], Sequence[Span]], task: Task
    ) -> FrameMeasurements:
        def compute() -> Arrays:
            arguments = search, media.source, changes()
            steps = iter_in_worker(task, media.path, measure_for, *arguments)
            steps = report_progress(steps, media, search.limit, "Finding the cuts in", task)
            (seen,) = deque(steps, maxlen=1)
            return {field.name: getattr(seen, field.name) for field in fields(seen)}

        entry = self._store.get_or_compute(SEARCHED_FRAMES, [media], compute, task, [search])
        return FrameMeasurements(**entry)

    def _view_changes(self, media: Media, search: FrameSearch, task: Task) -> Sequence[Span]:
        frames = self._store.frame_features(media, task)
        return find_view_changes(frames, search.limit.padded(Fraction(1)), media.info.duration)
