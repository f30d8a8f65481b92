"""Whisper: through faster-whisper on a CPU, and through transformers on a GPU.

CTranslate2, which faster-whisper runs on, needs another CUDA than torch brings, and has no MPS.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.converted import converted, thread_count
from nextcut_engine.encoders.device import best_device
from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.encoders.lazy import LazyModel
from nextcut_engine.media.sound import SAMPLE_RATE
from nextcut_engine.task import Task
from nextcut_engine.text.words import Word
from nextcut_proto.errors import BadRequestError

# Text that compresses better than this is Whisper saying one phrase over and over.
_LOOPING = 2.4


class Transcriber:
    def __init__(self, source: HubModel) -> None:
        self._model = LazyModel(source, _load)

    def words(self, clips: Sequence[Floats], language: str, task: Task) -> list[list[Word]]:
        """For each clip of up to 30 seconds at 16 kHz, timed from its start."""
        with self._model.in_use(task) as model:
            return model.words(clips, language or None, "transcribe")

    def in_english(self, samples: Floats, task: Task) -> str:
        """What is said in one such clip, translated if need be."""
        with self._model.in_use(task) as model:
            (words,) = model.words([samples[: 30 * SAMPLE_RATE]], None, "translate")
        return "".join(word.text for word in words).strip()


def check_language(code: str) -> None:
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    # Cantonese came with Whisper's large models.
    if code not in LANGUAGES or code == "yue":
        raise BadRequestError(
            f"--language {code}: give a code that Whisper knows, such as en or de."
        )


class OnProcessor:
    def __init__(self, folder: Path) -> None:
        from faster_whisper import WhisperModel

        self._model = WhisperModel(str(converted(folder)), "cpu", cpu_threads=thread_count())

    def words(self, clips: Sequence[Floats], language: str | None, job: str) -> list[list[Word]]:
        found = []
        for clip, segments in zip(clips, self._segments(clips, language, job), strict=True):
            if any(segment.compression_ratio > _LOOPING for _, segment in segments):
                (segments,) = self._segments([clip], language, job, no_repeat_ngram_size=6)
            timed = [(start, word) for start, segment in segments for word in segment.words]
            found.append([Word(w.start - start, w.end - start, w.word) for start, w in timed])
        return found

    def _segments(
        self, clips: Sequence[Floats], language: str | None, job: str, **options: int
    ) -> list[list[tuple[int, Any]]]:
        """Each clip's segments, with the second at which the clip lay among the others."""
        from faster_whisper import BatchedInferencePipeline

        places = [
            {"start": 30 * i, "end": 30 * i + len(c) / SAMPLE_RATE} for i, c in enumerate(clips)
        ]
        segments, _ = BatchedInferencePipeline(self._model).transcribe(
            np.concatenate([np.pad(clip, (0, 30 * SAMPLE_RATE - len(clip))) for clip in clips]),
            language,
            job,
            clip_timestamps=places,
            word_timestamps=True,
            beam_size=1,
            language_detection_segments=3,
            language_detection_threshold=0.8,
            **options,
        )
        found: list[list[tuple[int, Any]]] = [[] for _ in clips]
        for segment in segments:
            index = round(segment.seek / self._model.frames_per_second / 30)
            found[index].append((30 * index, segment))
        return found


class OnDevice:
    def __init__(self, folder: Path) -> None:
        from transformers import pipeline

        self._pipeline: Any = pipeline(
            "automatic-speech-recognition", str(folder), device=best_device()
        )

    def words(self, clips: Sequence[Floats], language: str | None, job: str) -> list[list[Word]]:
        options = {"language": language, "task": job, "num_beams": 1}
        heard = self._pipeline(list(clips), return_timestamps="word", generate_kwargs=options)
        return [
            [_word(chunk, len(clip) / SAMPLE_RATE) for chunk in result["chunks"]]
            for clip, result in zip(clips, heard, strict=True)
        ]


def _word(chunk: dict[str, Any], clip_seconds: float) -> Word:
    start, end = chunk["timestamp"]
    return Word(start, clip_seconds if end is None else end, chunk["text"])


def _load(folder: Path) -> OnProcessor | OnDevice:
    return OnProcessor(folder) if best_device() == "cpu" else OnDevice(folder)
