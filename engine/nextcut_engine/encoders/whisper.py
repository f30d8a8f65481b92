"""Transcribes speech with Whisper, through faster-whisper on a CPU and transformers on a GPU.

faster-whisper runs on CTranslate2, which needs a different CUDA version from the one that comes
with torch, and does not support MPS.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.batching import Batcher
from nextcut_engine.encoders.ct2_convert import convert_to_ct2
from nextcut_engine.encoders.device import best_device, thread_count
from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.encoders.model_worker import lower_priority, run_in_model_worker
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word
from nextcut_proto.errors import BadRequestError

# Text that compresses better than this means that Whisper is stuck repeating one phrase.
_MAX_COMPRESSION_RATIO = 2.4
# Each clip in a batch takes about 130 MB, and the engine as a whole should stay under 2 GB.
_CPU_BATCH_SIZE = 2
# The prompt shares 448 tokens with the text, and slows each of its steps.
_MAX_PROMPT_BYTES = 300


class Transcriber:
    """A Whisper model of one size, which runs in the model worker."""

    def __init__(self, source: HubModel) -> None:
        self._source = source

    def transcribe(
        self, clips: Sequence[Floats], language: str, task: Task, terms: Sequence[str] = ()
    ) -> list[list[Word]]:
        """Returns the words in each clip, timed in seconds from the start of that clip.

        A clip is up to 30 seconds of mono audio at 16 kHz. An empty `language` is detected.
        Whisper reads `terms` as if they had just been said, and so expects them.
        """
        return self._run(clips, language or None, "transcribe", task, _prompt_of(terms))

    def translate_to_english(self, samples: Floats, task: Task) -> str:
        """Returns what is said in the first 30 seconds of the audio, translated into English."""
        (words,) = self._run([samples[: 30 * SAMPLE_RATE]], None, "translate", task)
        return "".join(word.text for word in words).strip()

    def _run(
        self,
        clips: Sequence[Floats],
        language: str | None,
        whisper_task: str,
        task: Task,
        prompt: str = "",
    ) -> list[list[Word]]:
        device = best_device()
        prepare = convert_to_ct2 if device == "cpu" else lambda folder, _: folder
        arguments = device, thread_count(), clips, language, whisper_task, prompt
        return run_in_model_worker(self._source, prepare, task, _run_in_worker, *arguments)


def _prompt_of(terms: Sequence[str]) -> str:
    """Lists as many of the first terms as fit."""
    sizes = accumulate(len(term.encode()) + 2 for term in terms)
    listed = [term for term, size in zip(terms, sizes, strict=True) if size <= _MAX_PROMPT_BYTES]
    return f"{', '.join(listed)}." if listed else ""


def _run_in_worker(
    folder: Path,
    device: str,
    threads: int,
    clips: Sequence[Floats],
    language: str | None,
    whisper_task: str,
    prompt: str,
) -> list[list[Word]]:
    return _load_backend(folder, device, threads).transcribe(clips, language, whisper_task, prompt)


def check_language(code: str) -> None:
    """Raises `BadRequestError` unless `code` is a language that these Whisper models know."""
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    # Only Whisper's large models, which are not offered, know Cantonese.
    if code not in LANGUAGES or code == "yue":
        raise BadRequestError(
            "give a code that Whisper knows, such as en or de.", option="language", value=code
        )


class FasterWhisperBackend:
    """Runs a Whisper model that was converted for CTranslate2 on the CPU."""

    def __init__(self, folder: Path, threads: int) -> None:
        from faster_whisper import WhisperModel

        self._model = WhisperModel(str(folder), "cpu", cpu_threads=threads)

    def transcribe(
        self, clips: Sequence[Floats], language: str | None, whisper_task: str, prompt: str = ""
    ) -> list[list[Word]]:
        """Returns the words in each clip. `whisper_task` is "transcribe" or "translate".

        A clip on which Whisper gets stuck in a loop is decoded again with repetition forbidden.
        """
        words = []
        for clip, segments in zip(
            clips, self._segments(clips, language, whisper_task, hotwords=prompt), strict=True
        ):
            if any(segment.compression_ratio > _MAX_COMPRESSION_RATIO for _, segment in segments):
                (segments,) = self._segments([clip], language, whisper_task, no_repeat_ngram_size=6)
            timed = [(start, word) for start, segment in segments for word in segment.words]
            words.append([Word(w.start - start, w.end - start, w.word) for start, w in timed])
        return words

    def _segments(
        self, clips: Sequence[Floats], language: str | None, whisper_task: str, **options: int | str
    ) -> list[list[tuple[int, Any]]]:
        """Transcribes the clips as one recording, in which each is padded to 30 seconds.

        Returns each clip's segments, each paired with the second at which that clip starts.
        """
        from faster_whisper import BatchedInferencePipeline

        clip_times = [
            {"start": 30 * i, "end": 30 * i + len(c) / SAMPLE_RATE} for i, c in enumerate(clips)
        ]
        segments, _ = BatchedInferencePipeline(self._model).transcribe(
            np.concatenate([np.pad(clip, (0, 30 * SAMPLE_RATE - len(clip))) for clip in clips]),
            language,
            whisper_task,
            clip_timestamps=clip_times,
            word_timestamps=True,
            beam_size=1,
            batch_size=_CPU_BATCH_SIZE,
            language_detection_segments=3,
            language_detection_threshold=0.8,
            **options,
        )
        by_clip: list[list[tuple[int, Any]]] = [[] for _ in clips]
        for segment in segments:
            index = round(segment.seek / self._model.frames_per_second / 30)
            by_clip[index].append((30 * index, segment))
        return by_clip


class TransformersBackend:
    """Runs Whisper through a transformers pipeline, in half precision on a GPU."""

    def __init__(self, folder: Path) -> None:
        from transformers import pipeline

        precision = "float32" if best_device() == "cpu" else "float16"
        self._pipeline: Any = pipeline(
            "automatic-speech-recognition", str(folder), device=best_device(), dtype=precision
        )
        self._batcher = Batcher(cpu_batch_size=1)

    def transcribe(
        self, clips: Sequence[Floats], language: str | None, whisper_task: str, prompt: str = ""
    ) -> list[list[Word]]:
        """Returns the words in each clip. `whisper_task` is "transcribe" or "translate"."""
        options = {"language": language, "task": whisper_task, "num_beams": 1}
        if prompt:
            tokens = self._pipeline.tokenizer.get_prompt_ids(prompt, return_tensors="pt")
            options["prompt_ids"] = tokens.to(best_device())

        def run(batch: Sequence[Floats]) -> Any:
            return self._pipeline(
                list(batch),
                batch_size=len(batch),
                return_timestamps="word",
                generate_kwargs=options,
            )

        results: list[dict[str, Any]] = self._batcher.map(run, clips)
        return [
            [_word_from_chunk(chunk, len(clip) / SAMPLE_RATE) for chunk in result["chunks"]]
            for clip, result in zip(clips, results, strict=True)
        ]


def _word_from_chunk(chunk: dict[str, Any], clip_seconds: float) -> Word:
    start, end = chunk["timestamp"]
    return Word(start, clip_seconds if end is None else end, chunk["text"])


@lru_cache(maxsize=1)
def _load_backend(
    folder: Path, device: str, threads: int
) -> FasterWhisperBackend | TransformersBackend:
    lower_priority()
    return FasterWhisperBackend(folder, threads) if device == "cpu" else TransformersBackend(folder)
