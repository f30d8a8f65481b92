"""Compares cut detection with PySceneDetect's adaptive detector, by F1 within two frames."""

import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.films import Film, read_films, reencode
from benchmarks.stopwatch import time_nextcut, warm_engine
from nextcut.client.engine import Engine

# The detector learnt from no film, but its thresholds were chosen on this one.
VALIDATION_FILM = "big_buck_bunny"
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


def score(film: Film, cuts: Sequence[float], rate: float) -> CutCounts:
    """Scores the detected cuts, within the labelled part of a film and after its start."""
    tolerance = tolerance_at(rate)
    first, last = film.shots[0][0] + tolerance, film.valid_until
    labelled = [start for start, _ in film.shots if first < start < last]
    return match_cuts([cut for cut in cuts if first < cut < last], labelled, tolerance)


def _score_detectors(film: Film, folder: Path) -> tuple[CutCounts, CutCounts]:
    """Returns the scores of the `shots` command and of PySceneDetect."""
    from scenedetect import AdaptiveDetector, detect

    video = reencode(film.path, folder)
    rate = float(Engine().probe([video]).files[0].rate or 0)
    ours = time_nextcut("shots", video)[1]["cuts"]
    theirs = [start.seconds for start, _ in detect(str(video), AdaptiveDetector())]
    return score(film, ours, rate), score(film, theirs, rate)


def _print_row(name: str, scores: Iterable[tuple[CutCounts, CutCounts]]) -> None:
    ours, theirs = (sum(counts, CutCounts()) for counts in zip(*scores, strict=True))
    print(f"| {name} | {ours.labelled} | {ours} | {theirs} |")


def main(folder: Path) -> None:
    """Prints both detectors' scores for each film, and pooled."""
    with tempfile.TemporaryDirectory() as scratch, warm_engine(Path(scratch) / "home"):
        scores = {f.path.stem: _score_detectors(f, Path(scratch)) for f in read_films(folder)}
    print("| Film | Cuts | nextcut | PySceneDetect |\n|---|---|---|---|")
    for name, pair in scores.items():
        _print_row(name, [pair])
    _print_row("the test films", (scores[name] for name in scores if name != VALIDATION_FILM))
    _print_row("all", scores.values())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
