"""Turns a time to fill into a number of shots, and keeps those that come nearest to that time."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import format_clock


@dataclass(frozen=True)
class TimedFill:
    """A wish for so many seconds of shots in a row."""

    wish: Fraction
    # The length of the gap that they must stay within, if there is one.
    gap: Fraction | None
    # How long a shot usually lasts there.
    pace: Fraction

    @property
    def seconds(self) -> Fraction:
        """The time that can be filled."""
        return min(self.wish, self.gap or self.wish)

    @property
    def count(self) -> int:
        """How many shots of about the usual length that takes. None is under a second."""
        return max(1, min(round(self.seconds / self.pace), int(self.seconds)))

    def count_to_ask_for(self, limit: int) -> int:
        """Adds spare shots, since some takes are too short. It refuses a count over the limit."""
        if self.count > limit:
            reason = f"takes over {limit} shots, which is the limit. Fill less at a time."
            raise BadRequestError(reason, option="fill", value=format_clock(self.wish))
        # The last shot of a whole gap is chosen to suit what follows, so it must not be a spare.
        spare = 0 if self.seconds == self.gap else 1 + self.count // 3
        return min(limit, self.count + spare)

    def count_to_keep(self, ends: Sequence[Fraction]) -> int:
        """Returns how many of the shots that end at these times come nearest, within the gap."""
        fitting = [end for end in ends if self.gap is None or end <= self.gap] or ends[:1]
        return 1 + ends.index(min(fitting, key=lambda end: abs(end - self.seconds)))

    def notes(self, filled: Fraction) -> tuple[str, ...]:
        """Tells the user if the shots fall short by over half a shot."""
        if self.wish - filled <= self.pace / 2:
            return ()
        note = f"The shots fill only {format_clock(filled)} of {format_clock(self.wish)}."
        if self.seconds < self.wish:
            note += f" The gap there lasts {format_clock(self.seconds)}."
        return (note,)
