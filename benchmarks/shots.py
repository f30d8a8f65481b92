"""Compares cut detection with PySceneDetect's adaptive detector, by F1 within two frames."""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.films import Film, read_films, reencode
from nextcut.workflows.shots import cut_points
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo

_TOLERANCE_FRAMES = 2
# Labels are rounded to a millisecond.
_ROUNDING = 0.001


@dataclass(frozen=True)
class CutCounts:
    """The numbers of detected cuts, of labelled cuts, and of matches between them."""

    matched: int = 0
    found: int = 0
    labelled: int = 0

    def __add__(self, other: "CutCounts") -> "CutCounts":
        return CutCounts(
            self.matched + other.matched, self.found + other.found, self.labelled + other.labelled
        )

    @property
    def f1(self) -> float:
        """The F1 score, from 0 to 1."""
        return 2 * self.matched / max(1, self.found + self.labelled)

    def __str__(self) -> str:
        wrong, missed = self.found - self.matched, self.labelled - self.matched
        return f"{self.f1:.3f} ({wrong} extra, {missed} missed)"


def match_cuts(found: Sequence[float], labelled: Sequence[float], tolerance: float) -> CutCounts:
    """Matches detected cuts to labelled ones within `tolerance` seconds, one to one, in order."""
    unmatched = sorted(labelled)
    for cut in sorted(found):
        if match := [label for label in unmatched if abs(label - cut) <= tolerance][:1]:
            unmatched.remove(match[0])
    return CutCounts(len(labelled) - len(unmatched), len(found), len(labelled))


def tolerance_at(rate: float) -> float:
    """Returns the seconds by which a cut may be off, at a frame rate."""
    return _TOLERANCE_FRAMES / rate + _ROUNDING


def detect_shots(store: AnalysisStore, video: Path) -> tuple[MediaInfo, list[Span]]:
    """Returns a video's description and its shots."""
    media = store.open(video, Task())
    return media.info, store.exact_analysis(media, media.info.span, Task(), False).shots


def score(film: Film, cuts: Sequence[float], rate: float) -> CutCounts:
    """Scores the detected cuts, within the labelled part of a film and after its start."""
    tolerance = tolerance_at(rate)
    first, last = film.shots[0][0] + tolerance, film.valid_until
    labelled = [start for start, _ in film.shots if first < start < last]
    return match_cuts([cut for cut in cuts if first < cut < last], labelled, tolerance)


def main(folder: Path) -> None:
    """Prints both detectors' scores for each film, and pooled."""
    from scenedetect import AdaptiveDetector, detect

    print("| Film | Cuts | nextcut | PySceneDetect |\n|---|---|---|---|")
    pooled = [CutCounts(), CutCounts()]
    with tempfile.TemporaryDirectory() as scratch:
        store = AnalysisStore(Cache(Path(scratch), 10**9))
        for film in read_films(folder):
            video = reencode(film.path, Path(scratch))
            media, shots = detect_shots(store, video)
            ours = [float(time) for time in cut_points(media, shots)]
            theirs = [start.seconds for start, _ in detect(str(video), AdaptiveDetector())]
            results = [score(film, cuts, float(media.rate or 0)) for cuts in (ours, theirs)]
            pooled = [total + counts for total, counts in zip(pooled, results, strict=True)]
            print(f"| {film.path.stem} | {results[0].labelled} | {results[0]} | {results[1]} |")
    print(f"| pooled | {pooled[0].labelled} | {pooled[0]} | {pooled[1]} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
