"""Reads MIDI songs, and varies their instruments, balance and timing. Times are in beats."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import mido
import numpy as np

from nextcut_engine.arrays import Floats

_DRUMS = 9
# The kits of General MIDI soundfonts, from standard to brushes.
_KITS = (0, 0, 8, 16, 24, 25, 32, 40)
# The programs from here on are effects.
_PROGRAMS = 112
# Voices, winds, bowed strings, leads and guitars.
_MELODY_PROGRAMS = (52, 53, 54, 85, 22, 40, 56, 65, 71, 73, 80, 81, 26, 29, 0, 11)
_C_MAJOR = [note for note in range(55, 82) if note % 12 in (0, 2, 4, 5, 7, 9, 11)]

# A channel message and its time.
Event = tuple[float, mido.Message]


@dataclass(frozen=True)
class Song:
    """A MIDI song in one metre, which starts with a bar."""

    events: list[Event]
    # The time of each beat in seconds. The last is the song's end.
    seconds: Floats
    beats_per_bar: int

    @classmethod
    def read(cls, path: Path) -> "Song | None":
        """Returns None if the file is damaged, its metre is unusual, or its notes ignore it."""
        try:
            file = mido.MidiFile(path, clip=True)
        except (mido.KeySignatureError, OSError, EOFError):
            return None
        messages = mido.merge_tracks(file.tracks, skip_checks=True)
        times = np.cumsum([message.time for message in messages]) / file.ticks_per_beat
        events = list(zip(times.tolist(), messages, strict=True))
        metres = {(m.numerator, m.denominator) for m in messages if m.type == "time_signature"}
        starts = np.array([at for at, message in events if _starts_note(message)])
        if (
            len(metres) > 1
            or metres - {(3, 4), (4, 4)}
            or np.mean((starts + 0.06) % 1 < 0.12) < 0.2
        ):
            return None
        changes = {0.0: 0.5} | {at: m.tempo / 1e6 for at, m in events if m.type == "set_tempo"}
        edges = [*changes, times[-1]]
        clock = np.append(0, np.cumsum(np.diff(edges) * list(changes.values())))
        return cls(
            [(at, message) for at, message in events if hasattr(message, "channel")],
            np.interp(np.arange(int(starts[-1]) + 1), edges, clock),
            metres.pop()[0] if metres else 4,
        )

    def with_melody(self, rng: np.random.Generator) -> "Song":
        """Adds a loosely timed and often syncopated line in C major, as a singer would."""
        channel = min(set(range(16)) - {m.channel for _, m in self.events} - {_DRUMS}, default=0)
        program = int(rng.choice(_MELODY_PROGRAMS))
        events = [(0.0, mido.Message("program_change", channel=channel, program=program))]
        at, degree, unit = 0.0, len(_C_MAJOR) // 2, rng.choice([0.5, 0.5, 0.25])
        while at < len(self.seconds):
            length = unit * rng.choice([1, 1, 1, 2, 2, 2, 3, 4, 6])
            degree = int(np.clip(degree + rng.integers(-2, 3), 0, len(_C_MAJOR) - 1))
            if rng.random() < 0.8:
                note = mido.Message("note_on", channel=channel, note=_C_MAJOR[degree])
                start = max(0, at + rng.normal(0, 0.04))
                events.append((start, note.copy(velocity=int(rng.integers(70, 120)))))
                events.append((at + 0.9 * length, note.copy(velocity=0)))
            at += length
        return replace(self, events=sorted([*self.events, *events], key=lambda event: event[0]))

    def varied(self, rng: np.random.Generator) -> "Song":
        """Returns the song in another key, with other instruments, and perhaps without drums."""
        drift = np.cumsum(rng.normal(0, rng.choice([0, 0, 0.004]), len(self.seconds) - 1))
        seconds = np.append(0, np.cumsum(np.diff(self.seconds) * np.exp(drift)))
        return replace(self, events=list(self._rescored(rng)), seconds=seconds)

    def without_pulse(self, rng: np.random.Generator) -> "Song":
        """Returns a few of the song's pitched notes, at no steady pace."""
        events = [
            (at, message)
            for at, message in self.events
            if not _starts_note(message) or (message.channel != _DRUMS and (at + 0.1) % 1 < 0.2)
        ]
        gaps = rng.uniform(0.3, 1) * np.exp(rng.normal(0, 0.6, len(self.seconds) - 1))
        return replace(self, events=events, seconds=np.append(0, np.cumsum(gaps)))

    def _rescored(self, rng: np.random.Generator) -> Iterator[Event]:
        shift, gains = int(rng.integers(-5, 6)), rng.uniform(0.6, 1.15, 16)
        is_swapped, programs = rng.random(16) < 0.4, rng.integers(_PROGRAMS, size=16)
        is_swapped[_DRUMS], programs[_DRUMS] = True, rng.choice(_KITS)
        if len({message.channel for _, message in self.events}) > 3:
            gains[rng.random(16) < 0.1] = 0
            gains[_DRUMS] *= rng.random() < 0.6
        for at, message in self.events:
            channel = message.channel
            if message.type == "program_change" and is_swapped[channel]:
                # Each eight programs are a family. A bass stays a bass.
                is_bass = message.program // 8 == 4 and channel != _DRUMS
                message = message.copy(
                    program=int(32 + programs[channel] % 8 if is_bass else programs[channel])
                )
            elif message.type in ("note_on", "note_off"):
                note = min(127, max(0, message.note + shift * (channel != _DRUMS)))
                velocity = min(127, int(message.velocity * gains[channel]))
                message = message.copy(skip_checks=True, note=note, velocity=velocity)
            yield at, message


def _starts_note(message: mido.Message) -> bool:
    return bool(message.type == "note_on" and message.velocity)
