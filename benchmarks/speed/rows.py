"""A measurement beside its yardstick, as a row of the table."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.stopwatch import PeakMemory


@dataclass(frozen=True)
class SpeedRow:
    """One measurement beside its reference. The fields are the keys of the JSON file.

    `work` names what was measured, `yardstick` names the reference, and `theirs` is its value.
    """

    work: str
    measured: float
    yardstick: str
    theirs: float
    # The highest ratio allowed; None where it is only reported.
    target: float | None
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.measured / self.theirs
        verdict = (
            f"{self.target:g}, {'met' if ratio <= self.target else 'missed'}" if self.target else ""
        )
        ours, theirs = (f"{value:.4g} {self.unit}" for value in (self.measured, self.theirs))
        return f"| {self.work} | {ours} | {self.yardstick}, {theirs} | {ratio:.2f} | {verdict} |"


def memory_rows(
    name: str, peak: PeakMemory, smaller: str, small_peak: PeakMemory
) -> Iterator[SpeedRow]:
    """Yields the peak memory against the limit, and against that of a smaller job."""
    yield SpeedRow(f"memory, {name}", peak.megabytes, "limit", 2500, 1, "MB")
    yield SpeedRow(f"memory, {name}", peak.megabytes, smaller, small_peak.megabytes, None, "MB")
