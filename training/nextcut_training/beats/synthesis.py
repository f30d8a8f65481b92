"""Plays a MIDI song with FluidSynth."""

import subprocess
import tempfile
from pathlib import Path

import mido
import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_training.beats.arranging import Song

# At MIDI's default tempo, this makes a tick last a millisecond.
_TICKS_PER_BEAT = 500
_ALL_SOUND_OFF = 120
_OPTIONS = "-niq -R0 -C0 -T raw -O float -E little -o synth.dynamic-sample-loading=1"


def synthesise(song: Song, start: float, end: float, soundfont: Path) -> Floats:
    """Returns mono samples of the notes that start between two times, in seconds."""
    seconds = np.interp([at for at, _ in song.events], range(len(song.seconds)), song.seconds)
    track, before = mido.MidiTrack(), 0
    for time, (_, message) in zip(seconds, song.events, strict=True):
        if time < end and (time >= start or message.type in ("program_change", "control_change")):
            tick = round(1000 * max(0, time - start))
            track.append(message.copy(skip_checks=True, time=tick - before))
            before = tick
    # FluidSynth would go on for as long as any note sounds.
    track += [mido.Message("control_change", channel=n, control=_ALL_SOUND_OFF) for n in range(16)]
    with tempfile.TemporaryDirectory() as scratch:
        score, sound = Path(scratch, "song.mid"), Path(scratch, "song.raw")
        mido.MidiFile(ticks_per_beat=_TICKS_PER_BEAT, tracks=[track]).save(score)
        command = ["fluidsynth", *_OPTIONS.split(), "-r", str(SAMPLE_RATE), "-F", str(sound)]
        subprocess.run([*command, soundfont, score], capture_output=True, check=True)
        stereo = np.fromfile(sound, "<f4").reshape(-1, 2)[: int((end - start) * SAMPLE_RATE)]
    return np.asarray(stereo[:, 0] + stereo[:, 1])
