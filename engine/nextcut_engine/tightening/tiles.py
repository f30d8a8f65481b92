"""Analyses the sound of a recording in tiles, which are cached one by one.

The tiles lie on a fixed grid, so any span is analysed alike whichever request asks for it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND
from nextcut_engine.analysis.catalog import ACOUSTICS, SPEECH_SOUNDS, TAKE_TEXT, Analysis
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Floats
from nextcut_engine.encoders.speech import SPEECH_WHISPER_SIZE
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import join_words
from nextcut_engine.tightening.acoustics import level_db, pitch_hertz, tonality, voice_probability
from nextcut_proto.time import Span

# With the context on both sides, a tile is the 30 seconds that Whisper takes.
TILE_STEPS, _CONTEXT_STEPS = 26 * STEPS_PER_SECOND, 2 * STEPS_PER_SECOND
_KEPT_TILES = 4
# The parts of a unit vector are stored as bytes.
_VECTOR_SCALE = 127


@dataclass(frozen=True)
class Tiles:
    """Gives the analyses of any tile of a mix. Each array has one row for each 20 ms step."""

    store: AnalysisStore
    mix: AudioMix
    task: Task
    _recent_vectors: dict[int, Floats] = field(default_factory=dict)

    def acoustics(self, tile: int) -> Arrays:
        """Returns a tile's `level_db`, `voice_probability`, `pitch_hertz` and `tonality`."""

        def measure(samples: Floats) -> Arrays:
            measures = level_db, voice_probability, pitch_hertz, tonality
            return {measure.__name__: measure(samples).astype(np.float16) for measure in measures}

        return self._analyse(ACOUSTICS, tile, measure)

    def speech_sounds(self, tile: int) -> Arrays:
        """Returns a tile's `filler_logits`, `is_english` and phonetic `vectors`."""
        encoder = self.store.encoders.speech

        def encode(samples: Floats) -> Arrays:
            states, language = encoder.encode(samples, self.task)
            return {
                "filler_logits": encoder.heads.filler_logits(states).astype(np.float16),
                "is_english": np.full(len(states), language == "en"),
                "vectors": np.int8(np.rint(_VECTOR_SCALE * encoder.heads.phonetic_vectors(states))),
            }

        return self._analyse(SPEECH_SOUNDS.with_model(encoder.heads), tile, encode)

    def phonetic_vectors(self, steps: list[int]) -> Floats:
        """Returns the vectors of some steps. Only those of the last few tiles stay in memory."""
        recent, rows = self._recent_vectors, []
        for tile, row in (divmod(step, TILE_STEPS) for step in steps):
            if tile not in recent:
                if len(recent) == _KEPT_TILES:
                    del recent[min(recent)]
                recent[tile] = self.speech_sounds(tile)["vectors"]
            rows.append(recent[tile][row])
        return np.array(rows, np.float32) / _VECTOR_SCALE

    def transcribe(self, first: int, end: int, language: str) -> str:
        """Returns what is said in up to 30 seconds of steps, when Whisper hears nothing else."""

        def compute() -> Arrays:
            whisper = self.store.encoders.whisper[SPEECH_WHISPER_SIZE]
            (words,) = whisper.transcribe([self.samples(first, end)], language, self.task)
            return {"text": join_words(words)}

        parameters = first, end, language
        entry = self.mix.get_or_compute(self.store, TAKE_TEXT, compute, self.task, parameters)
        return str(entry["text"])

    def samples(self, first: int, end: int) -> Floats:
        """Decodes the steps from `first` to `end`."""
        span = Span(Fraction(first, STEPS_PER_SECOND), Fraction(end, STEPS_PER_SECOND))
        return np.concatenate(list(self.mix.blocks(span, self.task)))

    def _analyse(self, analysis: Analysis, tile: int, run: Callable[[Floats], Arrays]) -> Arrays:
        def compute() -> Arrays:
            start = tile * TILE_STEPS
            first = max(0, start - _CONTEXT_STEPS)
            last = math.ceil(self.mix.duration * STEPS_PER_SECOND)
            samples = self.samples(first, min(start + TILE_STEPS + _CONTEXT_STEPS, last))
            return {name: rows[start - first :][:TILE_STEPS] for name, rows in run(samples).items()}

        return self.mix.get_or_compute(self.store, analysis, compute, self.task, [tile])
