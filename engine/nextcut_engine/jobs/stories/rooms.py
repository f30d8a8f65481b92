"""The room that each edge has: clear of every sentence, by the words and by the sound."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.models.trunet.gaps import Gaps
from nextcut_engine.models.trunet.streams import Stretch
from nextcut_engine.recording.material import Material, exact
from nextcut_proto.time import Span

# The coarse tier knows the picture every two or three seconds, so an edge is this uncertain.
_REACH = 2.5
_BREATH_BEFORE, _BREATH_AFTER = 0.25, 0.4
# A voice starts and dies away more softly than can be measured.
_CLEARANCE = 0.05
# How far subtitles and Whisper may be off, where they give a time and where it is a guess.
_TIMED_ERROR, _GUESSED_ERROR = 0.8, 1.8
_FURTHEST_OFF = 2


@dataclass(frozen=True)
class Room:
    earliest: float
    wanted: float
    latest: float


@dataclass(frozen=True)
class Rooms:
    material: Material

    def around(self, first: int, end: int) -> tuple[Room, Room] | None:
        """For a story of these whole seconds of the recording. None if nothing happens in it."""
        busy = first + np.flatnonzero(~self.material.lulls.idle[first:end])
        if not len(busy):
            return None
        return self._room(first, int(busy[0]), True), self._room(end, int(busy[-1]) + 1, False)

    @cached_property
    def _gaps(self) -> Gaps | None:
        words = self.material.words
        return None if words is None else Gaps.of(words, float(self.material.duration))

    def _room(self, second: int, busy: int, opens: bool) -> Room:
        """`busy` is that second, moved inwards past any lull."""
        material = self.material
        duration = float(material.duration)
        earliest, latest = 0.0, duration
        time = duration if busy >= material.seconds else float(busy)
        if (gaps := self._gaps) is not None:
            gap = gaps.nearest(second)
            earliest, latest = self._pause(gap, opens)
            is_first, is_last = (
                gaps.following[gap] == 0,
                gaps.following[gap] == len(material.sentences),
            )
            clear = min(_CLEARANCE, (latest - earliest) / 2)
            free = earliest + clear * (not is_first), latest - clear * (not is_last)
            if opens and not is_last and time > latest - 1.5:
                middle = earliest if is_first else (earliest + latest) / 2
                wanted = max(latest - _BREATH_BEFORE, middle)
                return Room(max(free[0], latest - _REACH), wanted, free[1])
            if not opens and not is_first and (time < earliest + 1.5 or latest - earliest < 1.5):
                middle = latest if is_last else (earliest + latest) / 2
                wanted = min(earliest + _BREATH_AFTER, middle)
                return Room(free[0], wanted, min(free[1], earliest + _REACH))
            earliest = free[0] if is_first else min(earliest + _BREATH_AFTER, free[1])
            latest = free[1] if is_last else max(latest - 2 * _BREATH_BEFORE, earliest)
        time = min(max(time, earliest), latest)
        earliest, latest = max(earliest, time - _REACH), min(latest, time + _REACH)
        if material.heard.sound is not None and 0 < time < duration and busy == second:
            time = float(material.heard.sound.quietest_in(Span(exact(earliest), exact(latest))))
        return Room(earliest, min(max(time, earliest), latest), latest)

    def _pause(self, gap: int, opens: bool) -> Stretch:
        """The gap as it is heard. Without a voice in the sound, the words' own times stand."""
        assert self._gaps is not None
        material, sound = self.material, self.material.heard.sound
        start, end = float(self._gaps.starts[gap]), float(self._gaps.ends[gap])
        if sound is None or not sound.has_speech:
            return start, end
        following = material.sentences[self._gaps.following[gap] :][:1]
        is_timed = not following or following[0].words[0].is_timed
        pause = _nearest(
            sound.pauses, start, end, opens, _TIMED_ERROR if is_timed else _GUESSED_ERROR
        )
        if pause is None:
            return start, end
        # A pause that reaches far into a sentence is a voice that the detector missed.
        first, last = pause
        if first < start - _FURTHEST_OFF and last > end + _TIMED_ERROR:
            return start, end
        return first, min(last, float(material.duration))


def _nearest(pauses: Floats, start: float, end: float, opens: bool, error: float) -> Stretch | None:
    """The pause that best fits a gap: near it, long, and next to the story's own words."""
    off = np.maximum(pauses[:, 0] - end, start - pauses[:, 1]).clip(0, None)
    own = end if opens else start
    aside = np.maximum(pauses[:, 0] - own, own - pauses[:, 1]).clip(0, None)
    costs = off / error + 0.2 * aside - 0.7 * np.log(np.diff(pauses)[:, 0].clip(0, 1))
    if not np.any(off <= error):
        return None
    first, last = pauses[np.where(off <= error, costs, np.inf).argmin()].tolist()
    return first, last
