"""Measures how much the shortcuts in decoding change the results, against decoding every frame.

    python -m benchmarks.short_cuts FILMS WORK

Each comparison takes two analysis stores: the first uses the shortcuts, and the second does not.
"""

import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from benchmarks import footage
from benchmarks.films import Film, read_films
from benchmarks.footage import FULL_HD, SMALL, SMALL_LONG_GOP
from benchmarks.shots import CutCounts, match_cuts
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.next_shot.pipeline import suggest_next
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.pipeline import find_stories
from nextcut_proto.time import Span
from nextcut_proto.values import (
    MediaRange,
    NextRequest,
    StoriesRequest,
    StorySource,
    Suggestion,
    TitleKind,
)

_SHOT_SECONDS = Fraction(3)
# The labels are good to about two frames.
_LABEL_TOLERANCE_SECONDS = 0.09


def _labelled_shots(film: Film) -> list[Span]:
    """Returns the film's labelled shots that are longer than half a second."""
    shots = (shot for shot in film.shots if shot[1] <= film.valid_until and shot[1] - shot[0] > 0.5)
    return [Span(*(Fraction(str(time)) for time in shot)) for shot in shots]


def _requests(film: Film, work: Path, as_takes: bool) -> Iterator[NextRequest]:
    """Yields a request after every third shot. The bin is the whole film, or a take per shot."""
    video, spans = footage.encode_film(film, SMALL, work), _labelled_shots(film)
    shots = [MediaRange(video, span) for span in spans]
    if as_takes:
        takes = [footage.extract_shot(film, span, work) for span in spans]
        shots = [MediaRange(t, s.shifted(-s.start)) for t, s in zip(takes, spans, strict=True)]
    bin = tuple(dict.fromkeys(shot.path for shot in shots))
    for end in range(4, len(shots) - 2, 3):
        yield NextRequest(tuple(shots[end - 4 : end]), tuple(shots[:end]), bin, 3, _SHOT_SECONDS)


def _shot_id(film: Film, suggestion: Suggestion, as_takes: bool) -> object:
    """Returns a value that identifies the labelled shot in which a suggestion lies."""
    return (
        suggestion.media.path
        if as_takes
        else sum(a <= suggestion.span.middle for a, _ in film.shots)
    )


def next_shots(stores: Sequence[AnalysisStore], films: list[Film], work: Path) -> None:
    """Prints how often both agree on the next shot, and how many suggestions span a cut."""
    for as_takes, name in ((True, "a take for each shot"), (False, "the film as its own bin")):
        same = among = total = ranges = 0
        spanning = [0, 0]
        for film in films:
            cuts = [start for start, _ in film.shots[1:] if start < film.valid_until]
            for request in _requests(film, work, as_takes):
                answers = [suggest_next(store, request, Task()).suggestions for store in stores]
                ours, full = (
                    [_shot_id(film, s, as_takes) for s in suggestions] for suggestions in answers
                )
                total, ranges = total + 1, ranges + len(ours)
                same, among = same + (ours[0] == full[0]), among + (full[0] in ours)
                for side, answer in enumerate(answers):
                    spanning[side] += sum(
                        any(
                            s.span.start + _LABEL_TOLERANCE_SECONDS
                            < c
                            < s.span.end - _LABEL_TOLERANCE_SECONDS
                            for c in cuts
                        )
                        for s in answer
                    )
        print(f"{name}: the same best shot in {same} of {total}; among the best three in {among}")
        if not as_takes:
            print(f"  {spanning[0]} of {ranges} ranges span a labelled cut; {spanning[1]} in full")


def _iou(first: Span, second: Span) -> Fraction:
    both = shared.duration if (shared := first.overlap(second)) else Fraction(0)
    return both / (first.duration + second.duration - both)


def _find_story_spans(store: AnalysisStore, video: Path, offset: int = 0) -> list[Span]:
    """Returns the stories of a video, shifted later by `offset` seconds."""
    request = StoriesRequest(StorySource(video), titles=TitleKind.NONE)
    found = find_stories(store, request, Task()).stories
    return [story.span.shifted(Fraction(offset)) for story in found]


def stories(stores: Sequence[AnalysisStore], films: list[Film], work: Path) -> None:
    """Prints how many of the stories from a full decode are also found with the shortcuts.

    The control decodes in full too, but starts 2 seconds in, and so samples other frames.
    """
    best: dict[str, list[Fraction]] = {"with the short cuts": [], "the control": []}
    for film in films:
        video = footage.encode_film(film, SMALL, work)
        later = footage.make_excerpt(video, 2, 3600, video.with_stem(f"{video.stem}-later"))
        ours, full = (_find_story_spans(store, video) for store in stores)
        control = _find_story_spans(stores[1], later, 2)
        for overlaps, found in zip(best.values(), (ours, control), strict=True):
            overlaps += [max(_iou(story, span) for span in found) for story in full]
    for name, overlaps in best.items():
        same, near = (sum(overlap >= min_iou for overlap in overlaps) for min_iou in (0.9, 0.5))
        print(f"{name}: {same} of {len(overlaps)} stories at IoU 0.9, and {near} at 0.5")


def cuts(stores: Sequence[AnalysisStore], films: list[Film], work: Path) -> None:
    """Prints how well the cuts agree at 1080p, where the shortcuts skip the deblocking filter."""
    total = CutCounts()
    for film in films:
        starts = []
        for store in stores:
            media = store.open(footage.encode_film(film, FULL_HD, work), Task())
            found = store.exact_analysis(
                media, Span(Fraction(0), Fraction(100)), Task(), False
            ).shots
            starts.append([float(shot.start) for shot in found[1:]])
        total += match_cuts(starts[0], starts[1], tolerance=0.001)
    print(f"cuts on the very same frame, of {total.labelled}: F1 {total}")


def sampled_shots(stores: Sequence[AnalysisStore], films: list[Film], work: Path) -> None:
    """Prints how many labelled shots get a sample in files whose keyframes are 10 seconds apart."""
    lengths, sampled = [], []
    for film in films:
        video = footage.encode_film(film, SMALL_LONG_GOP, work)
        samples = [store.decode_samples(store.open(video, Task()), Task()) for store in stores]
        times = [[frame.time for frame in frames] for frames in samples]
        for shot in _labelled_shots(film):
            lengths.append(float(shot.duration))
            sampled.append([any(time in shot for time in side) for side in times])
    for shortest, limit in pairwise((0.5, 1.5, 3, math.inf)):
        rows = [row for row, n in zip(sampled, lengths, strict=True) if shortest <= n < limit]
        ours, full = (sum(row[side] for row in rows) for side in (0, 1))
        print(f"of {len(rows)} shots of {shortest} to {limit} s, sampled: {ours}; in full: {full}")


def main(films: list[Film], work: Path) -> None:
    """Runs all the comparisons."""
    with tempfile.TemporaryDirectory() as scratch:
        cache = Cache(Path(scratch), 10**10)
        stores = [AnalysisStore(cache), AnalysisStore(cache, decodes_all=True)]
        for compare in (stories, next_shots, cuts, sampled_shots):
            compare(stores, films, work)


if __name__ == "__main__":
    main(read_films(Path(sys.argv[1])), Path(sys.argv[2]).resolve())
