"""Tells the user what was left in on purpose."""

from dataclasses import dataclass, field
from fractions import Fraction

from nextcut_proto.time import format_clock

_MAX_LISTED = 5
# Less music than this is a jingle, or a misjudged noise.
_MIN_MUSIC_SECONDS = 5


@dataclass
class Leftovers:
    """What a request left in. The lists hold the times at which each thing starts."""

    without_speech: list[Fraction] = field(default_factory=list)
    action: list[Fraction] = field(default_factory=list)
    similar: list[Fraction] = field(default_factory=list)
    music_seconds: float = 0
    # Why fillers and retakes could not be looked for, if they could not.
    model_error: str = ""

    def notes(self) -> tuple[str, ...]:
        """Returns a note on each kind of thing that was left in."""
        listed = {
            "Nothing was taken out of a range without speech, at {}.": self.without_speech,
            "A silence stays where something happens in the picture, at {}.": self.action,
            "A passage that is said again in other words stays, at {}. "
            "Cut it yourself if it is an earlier take.": self.similar,
        }
        notes = [note.format(_list_times(times)) for note, times in listed.items() if times]
        if self.music_seconds >= _MIN_MUSIC_SECONDS:
            notes.append(
                f"Nothing was taken out of the {format_clock(Fraction(self.music_seconds))} with "
                "music, since the music would jump. Tighten a recording before you add music."
            )
        if self.model_error:
            notes.append(f"Only pauses were shortened. {self.model_error}")
        return tuple(notes)


def _list_times(times: list[Fraction]) -> str:
    more = f" and {len(times) - _MAX_LISTED} more" if len(times) > _MAX_LISTED else ""
    return ", ".join(map(format_clock, times[:_MAX_LISTED])) + more
