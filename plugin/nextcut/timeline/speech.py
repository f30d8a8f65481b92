"""Where someone speaks in a timeline, found out as far as it is asked about."""

import threading
from collections.abc import Callable, Sequence
from fractions import Fraction

from nextcut.timeline.edit import Edit
from nextcut.timeline.times import ZERO
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, SpeechResult

# In steps, so that the engine's cache answers when a draft grows.
_STEP_SECONDS = Fraction(30)
# Less than this is the tail of a word, or a cough.
_LEAST_SECONDS = Fraction(1, 2)


class SpeechMap:
    def __init__(self, edit: Edit, start: Fraction) -> None:
        self._edit, self._known_until = edit, start
        self._spoken: list[Span] = []
        self._lock = threading.Lock()

    def listen(self, until: Fraction, find: Callable[[Sequence[MediaRange]], SpeechResult]) -> None:
        with self._lock:
            while self._known_until < until:
                step = Span(self._known_until, self._known_until + _STEP_SECONDS)
                placed = self._edit.placed(self._edit.sounds_within(step))
                heard = dict.fromkeys(own.range for own in placed if own.range.span.duration)
                for found in find(list(heard)).spoken if heard else ():
                    for own in placed:
                        if own.range.path == found.path and (
                            part := own.range.span.overlap(found.span)
                        ):
                            pace = own.position.duration / own.range.span.duration
                            start = own.position.start + (part.start - own.range.span.start) * pace
                            self._spoken.append(Span(start, start + part.duration * pace))
                self._known_until = step.end

    def is_spoken(self, position: Span) -> bool:
        silent = sum((part.duration for part in position.without(self._spoken)), ZERO)
        return position.duration - silent >= _LEAST_SECONDS
