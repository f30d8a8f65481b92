"""Estimates how long a progress bar will take to fill."""

from collections import deque

# The pace is that of the last minute, since files that are cached go by at once.
_WINDOW_SECONDS = 60
_MIN_SECONDS = 3


class TimeLeft:
    """Follows one job's reports. A bar that is empty or has gone back is a new one."""

    def __init__(self) -> None:
        self._reports: deque[tuple[float, float]] = deque()

    def after(self, fraction: float | None, now: float) -> float | None:
        """Takes a report at a time in seconds. It returns the seconds left, if it can tell."""
        if fraction is None:
            return None
        reports = self._reports
        if reports and (not fraction or fraction < reports[-1][1]):
            reports.clear()
        reports.append((now, fraction))
        while len(reports) > 2 and now - reports[1][0] >= _WINDOW_SECONDS:
            reports.popleft()
        seconds, done = now - reports[0][0], fraction - reports[0][1]
        return (1 - fraction) * seconds / done if done and seconds >= _MIN_SECONDS else None
