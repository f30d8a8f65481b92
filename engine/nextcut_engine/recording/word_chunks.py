"""Splits a transcript into chunks that Whisper can align, each with the audio that must hold it."""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.analysis.audio_features import AudioFeatures
from nextcut_engine.arrays import Floats
from nextcut_engine.recording.word_times import cue_slices, fit_words_to_speech
from nextcut_engine.text.words import Word

# A word may be said this long before or after its cue. In a long cue, such as a paragraph, it is
# also within the second distance of its estimated time.
_CUE_MARGIN_SECONDS, _ESTIMATE_MARGIN_SECONDS = 0.6, 6
_MIN_SECONDS, _MAX_SECONDS = 20, 29.9


@dataclass(frozen=True)
class WordChunk:
    """Consecutive words, with estimated times, that are said within 30 seconds."""

    words: list[Word]
    # Shape (words, 2): the earliest start and the latest end of each word.
    bounds: Floats

    @property
    def start(self) -> float:
        """The time before which none of the words is said."""
        return float(self.bounds[0, 0])

    @property
    def end(self) -> float:
        """The time after which none of the words is said."""
        return min(float(self.bounds[-1, 1]), self.start + _MAX_SECONDS)


def split_into_chunks(words: list[Word], audio: AudioFeatures | None) -> list[WordChunk]:
    """Splits a whole transcript, where possible at long pauses between its cues."""
    estimated = fit_words_to_speech(words, audio)
    bounds = np.array([(word.start, word.end) for word in estimated]).reshape(-1, 2)
    bounds += (-_ESTIMATE_MARGIN_SECONDS, _ESTIMATE_MARGIN_SECONDS)
    for cue in cue_slices(words):
        earliest = max(0, words[cue.start].start - _CUE_MARGIN_SECONDS)
        bounds[cue] = bounds[cue].clip(earliest, words[cue.stop - 1].end + _CUE_MARGIN_SECONDS)
    bounds = np.maximum.accumulate(bounds)
    room_after = np.append(bounds[1:, 0], np.inf) - bounds[:, 1]
    chunks, first = [], 0
    while first < len(words):
        limits = bounds[first, 0] + np.array([_MIN_SECONDS, _MAX_SECONDS])
        shortest, longest = np.searchsorted(bounds[:, 1], limits).clip(min=first + 1)
        end = shortest + int(room_after[shortest - 1 : longest].argmax())
        chunks.append(WordChunk(estimated[first:end], bounds[first:end]))
        first = end
    return chunks
