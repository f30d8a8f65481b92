"""Computes the exact tier of many short spans together, ahead of the requests for each."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from nextcut_engine.analysis.catalog import EXACT_TIER
from nextcut_engine.analysis.exact import ExactAnalysis, FrameChunk, chunks_of
from nextcut_engine.analysis.fingerprint import require_unchanged
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.media.container import Source
from nextcut_engine.media.isolated import iter_in_worker
from nextcut_engine.media.span_reader import frames_of_spans
from nextcut_engine.runtime.parallel import MAX_THREADS, thread_map
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span

# Each worker has a decoder with threads of its own, so more would only take memory.
_MAX_WORKERS = min(MAX_THREADS, 3)
# Spans that are this near are decoded in one pass. Its frames are all held, so it must be short.
_MAX_GAP_SECONDS, _MAX_PASS_SECONDS = Fraction(1, 2), 12

# A span of frames to decode, and the spans within it that are analysed.
_Pass = tuple[Span, list[Span]]


def cache_exact_analyses(
    store: AnalysisStore, wanted: Iterable[tuple[Media, Span]], stage: str, task: Task
) -> None:
    """Caches just what `store.unrounded_exact_analysis` would for each span, but sooner.

    The store must not decode all. `stage` is the text for the progress.
    """
    missing: dict[Media, set[Span]] = {}
    for media, span in wanted:
        if not store.is_cached(EXACT_TIER, [media], (span.start, span.end)):
            missing.setdefault(media, set()).add(span)
    batches = [
        (media, passes[first::_MAX_WORKERS])
        for media, spans in missing.items()
        for passes in [_passes_over(spans)]
        for first in range(min(len(passes), _MAX_WORKERS))
    ]
    done: list[Span] = []
    total = sum(map(len, missing.values()))

    def cache(media: Media, span: Span, chunks: list[FrameChunk], subtask: Task) -> None:
        arrays = ExactAnalysis.of(chunks, store.encoders.resnet, subtask).to_arrays()
        store.get_or_compute(EXACT_TIER, [media], lambda: arrays, subtask, (span.start, span.end))

    def step(index: int, subtask: Task) -> None:
        media, passes = batches[index]
        subtask.progress(stage, len(done) / total)
        with require_unchanged({media.path: media.stat_key}):
            for span, chunks in iter_in_worker(subtask, media.path, _measure, media.source, passes):
                # The store reports a span without frames, once it is asked for it.
                if chunks:
                    cache(media, span, chunks, subtask)
                done.append(span)
                subtask.progress(stage, len(done) / total)

    thread_map(len(batches), step, task, _MAX_WORKERS)


def _passes_over(spans: Iterable[Span]) -> list[_Pass]:
    passes: list[_Pass] = []
    for span in sorted(spans):
        last, parts = passes[-1] if passes else (span, [])
        joined = Span(last.start, max(last.end, span.end))
        is_near = span.start <= last.end + _MAX_GAP_SECONDS
        if parts and is_near and joined.duration <= _MAX_PASS_SECONDS:
            passes[-1] = joined, [*parts, span]
        else:
            passes.append((span, [span]))
    return passes


def _measure(source: Source, passes: Sequence[_Pass]) -> Iterator[tuple[Span, list[FrameChunk]]]:
    """Measures each span by itself, so that its neighbours do not change it. This is a worker's."""
    decoded = frames_of_spans(source, [whole for whole, _ in passes])
    for (_, spans), frames in zip(passes, decoded, strict=True):
        times = [frame.time for frame in frames]
        for span in spans:
            first = max(0, bisect_right(times, span.start) - 1)
            yield span, list(chunks_of(frames[first : bisect_left(times, span.end)], span.end))
