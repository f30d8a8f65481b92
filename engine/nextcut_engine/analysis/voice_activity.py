"""Detects and transcribes speech in a short range of one file."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextcut_engine.analysis.catalog import TRANSLATION, VOICE_ACTIVITY
from nextcut_engine.analysis.store import AnalysisStore, Media, widen_span
from nextcut_engine.arrays import Arrays, Floats
from nextcut_engine.encoders.hub import WHISPERS, whisper_size
from nextcut_engine.encoders.vad import VAD_WINDOW_SAMPLES, speech_probability
from nextcut_engine.media.audio import SAMPLE_RATE, audio_blocks
from nextcut_engine.media.isolated import iter_in_worker
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span

_STEP_SECONDS = VAD_WINDOW_SAMPLES / SAMPLE_RATE
_SILENT_PEAK = 1e-3
# A pause is this much quieter than speech, and longer than the silence before a p, t or k.
_PAUSE_DEPTH_DB = 22
_MIN_PAUSE_STEPS = 5


@dataclass(frozen=True)
class VoiceActivity:
    """The speech probability and loudness of a range, with one value for each step of 32 ms."""

    # The media time of each step's middle.
    seconds: Floats
    # The probability that someone speaks.
    speech_probability: Floats
    loudness_db: Floats

    def speech_seconds(self, span: Span) -> float:
        """Returns how many seconds of a span are speech."""
        inside = (self.seconds >= float(span.start)) & (self.seconds < float(span.end))
        return float(np.sum(self.speech_probability[inside] > 0.5) * _STEP_SECONDS)

    def cut_cost(self, seconds: Floats) -> Floats:
        """Returns the cost of cutting at each of these media times.

        It is 0 away from speech, small in a pause between words, and 1 or more inside a word.
        """
        speaking = self.speech_probability > 0.5
        if not speaking.any():
            return np.zeros(len(seconds))
        speech_db = np.percentile(self.loudness_db[speaking], 80)
        # In steady noise, a pause is no quieter than the noise.
        pause_db = max(speech_db - _PAUSE_DEPTH_DB, np.percentile(self.loudness_db, 5) + 2)
        excess_db = _moving_max(self.loudness_db, _MIN_PAUSE_STEPS) - pause_db
        cost = _moving_max(speaking * 1.0, 9) * (0.05 + np.clip(excess_db / 12, 0, None))
        return np.asarray(np.interp(seconds, self.seconds, cost), np.float64)


def detect_voice_activity(
    store: AnalysisStore, media: Media, span: Span, task: Task
) -> VoiceActivity:
    """Returns the voice activity in a span of a file, widened to whole seconds."""
    whole = widen_span(media, span)

    def compute() -> Arrays:
        samples = _read_samples(media, whole, task)
        samples = np.pad(samples, (0, VAD_WINDOW_SAMPLES - len(samples) % VAD_WINDOW_SAMPLES))
        power = np.mean(samples.reshape(-1, VAD_WINDOW_SAMPLES) ** 2, axis=1)
        seconds = float(whole.start) + (np.arange(len(power)) + 0.5) * _STEP_SECONDS
        return vars(
            VoiceActivity(seconds, speech_probability(samples), 10 * np.log10(power + 1e-8))
        )

    entry = store.get_or_compute(VOICE_ACTIVITY, [media], compute, task, (whole.start, whole.end))
    return VoiceActivity(**entry)


def transcribe_to_english(
    store: AnalysisStore, media: Media, span: Span, task: Task, speech_model: str = ""
) -> str:
    """Returns what is said in the first 30 seconds of a span, translated to English if needed."""
    whole, size = widen_span(media, span), whisper_size(speech_model)

    def compute() -> Arrays:
        task.progress(f"Analysing the audio of {media.path.name}")
        return {
            "words": store.encoders.whisper[size].translate_to_english(
                _read_samples(media, whole, task), task
            )
        }

    analysis = TRANSLATION.with_model(WHISPERS[size])
    entry = store.get_or_compute(analysis, [media], compute, task, (whole.start, whole.end))
    return str(entry["words"])


def _read_samples(media: Media, span: Span, task: Task) -> Floats:
    """Decodes a span of the audio track with the most speech in it, or else the first audible one.

    If every track is silent, the result is zeros.
    """
    audible = []
    for track in media.info.audio_tracks:
        blocks = iter_in_worker(task, media.path, audio_blocks, media.source, track.index, span)
        samples = np.concatenate([np.zeros(1, "f4"), *blocks])
        audible += [samples[1:]] if np.abs(samples).max() > _SILENT_PEAK else []
    if len(audible) > 1:
        return max(audible, key=lambda candidate: int(np.sum(speech_probability(candidate) > 0.5)))
    return audible[0] if audible else np.zeros(round(span.duration * SAMPLE_RATE), np.float32)


def _moving_max(curve: Floats, steps: int) -> Floats:
    """Returns the maximum over a centred window of an odd number of steps."""
    peaks: Floats = sliding_window_view(np.pad(curve, steps // 2, "edge"), steps).max(axis=1)
    return peaks
