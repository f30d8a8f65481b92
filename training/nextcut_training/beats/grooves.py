"""Composes a MIDI song in each style that MMA, the Musical MIDI Accompaniment generator, knows."""

import re
import subprocess
from pathlib import Path

import numpy as np

_LIBRARY = Path("/usr/share/mma/lib")
_GROOVE = re.compile(r"^DefGroove\s+(\S+)", re.IGNORECASE | re.MULTILINE)
_METRE = re.compile(r"^Time\s+(\S+)", re.IGNORECASE | re.MULTILINE)
_NOT_MAIN = re.compile("intro|end|fill|break|count|metronome|none", re.IGNORECASE)
# The ranges of tempo that words in a style's name call for. The first that matches counts.
_TEMPOS = {
    "slow|ballad|bald|lullaby|hymn|ambient|trip|hip|12?8|68": (60, 100),
    "fast|bebop|quick|jive|grass|dixie|gypsy|vienese|charleston|punk|thr|dnb": (140, 200),
    "house|techno|trance|rave|dance|disco": (115, 145),
    "": (80, 165),
}
# In C major, to which the melodies of `arranging` keep.
_CHORDS = ("C", "C", "F", "G", "Am", "Dm", "Em", "G7", "Dm7", "Am7", "FM7", "C6")
_PHRASES = 8


def compose_songs(folder: Path, rng: np.random.Generator) -> list[Path]:
    """Writes a song for each style in 3/4 or 4/4, and returns their paths."""
    songs = []
    for style in sorted(_LIBRARY.glob("*/*.mma")):
        text = style.read_text("latin-1")
        grooves = [name for name in _GROOVE.findall(text) if not _NOT_MAIN.search(name)]
        metres = {metre.removesuffix("/4") for metre in _METRE.findall(text)}
        if not grooves or _NOT_MAIN.match(style.stem) or metres not in ({"3"}, {"4"}):
            continue
        score = folder / f"{style.parent.name}-{style.name}"
        score.write_text(_score(style, grooves, metres.pop(), rng), "latin-1")
        # A few of the library's styles have errors.
        if subprocess.run(["mma", score], capture_output=True, check=False).returncode == 0:
            songs.append(score.with_suffix(".mid"))
    return songs


def _score(style: Path, grooves: list[str], metre: str, rng: np.random.Generator) -> str:
    tempos = next(own for words, own in _TEMPOS.items() if re.search(words, style.stem))
    lines = [f"RndSeed {rng.integers(1000)}", f"Use {style}", f"Tempo {rng.integers(*tempos)}"]
    for _ in range(_PHRASES):
        lines += [f"Groove {rng.choice(grooves)}", f"TimeSig {metre} 4"]
        # Most chords last a bar, some two bars, and some half of one.
        bars = np.repeat(rng.choice(_CHORDS, 4), rng.choice([1, 1, 2]))[:4].tolist()
        for chord in bars:
            changes = metre == "4" and rng.random() < 0.15
            lines.append(f"{chord} / {rng.choice(_CHORDS)}" if changes else chord)
    return "\n".join([*lines, ""])
