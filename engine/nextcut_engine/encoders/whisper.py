"""Transcribes speech with Whisper, through faster-whisper on a CPU and transformers on a GPU.

faster-whisper runs on CTranslate2, which needs a different CUDA version from the one that comes
with torch, and does not support MPS.
"""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.batching import Batcher
from nextcut_engine.encoders.ct2_convert import convert_to_ct2
from nextcut_engine.encoders.device import thread_count
from nextcut_engine.encoders.gpu_process import GpuError
from nextcut_engine.encoders.gpu_worker import shared_gpu
from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.encoders.model_worker import run_in_model_worker
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word, join_words
from nextcut_proto.errors import BadRequestError

# Text that compresses better than this means that Whisper is stuck repeating one phrase.
_MAX_COMPRESSION_RATIO = 2.4
_NO_REPEAT_TOKENS = 6
# Each clip in a batch takes about 130 MB, and the engine as a whole should stay under 2 GB.
_CPU_BATCH_SIZE = 2
# The prompt shares 448 tokens with the text, and slows each of its steps.
_MAX_PROMPT_BYTES = 300


class WhisperTranscriber:
    """A Whisper model of one size, which runs in the GPU worker, or else in the model worker."""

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
        source, arguments = self._source, (clips, language, whisper_task, prompt)
        with suppress(GpuError):
            return shared_gpu().run(source, TransformersBackend, task, words_in, *arguments)
        return run_in_model_worker(
            source, convert_to_ct2, task, _run_on_cpu, thread_count(), *arguments
        )


def _prompt_of(terms: Sequence[str]) -> str:
    """Lists as many of the first terms as fit."""
    sizes = accumulate(len(term.encode()) + 2 for term in terms)
    listed = [term for term, size in zip(terms, sizes, strict=True) if size <= _MAX_PROMPT_BYTES]
    return f"{', '.join(listed)}." if listed else ""


def _run_on_cpu(folder: Path, threads: int, *arguments: Any) -> list[list[Word]]:
    return words_in(_load_on_cpu(folder, threads), "cpu", *arguments)


def words_in(
    backend: "FasterWhisperBackend | TransformersBackend",
    _device: str,
    clips: Sequence[Floats],
    language: str | None,
    whisper_task: str,
    prompt: str,
) -> list[list[Word]]:
    """A clip on which Whisper gets stuck in a loop is decoded again with repetition forbidden."""
    transcribe = backend.transcribe
    results = transcribe(clips, language, whisper_task, prompt)
    return [
        transcribe([clip], language, whisper_task, no_repeat_tokens=_NO_REPEAT_TOKENS)[0]
        if _is_looping(words)
        else words
        for clip, words in zip(clips, results, strict=True)
    ]


def _is_looping(words: Sequence[Word]) -> bool:
    text = join_words(words).encode()
    return len(text) > _MAX_COMPRESSION_RATIO * len(zlib.compress(text))


def check_language(code: str) -> None:
    """Raises `BadRequestError` unless `code` is a language that these Whisper models know."""
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    # Only the large model, which needs a GPU, knows Cantonese.
    if code not in LANGUAGES or code == "yue":
        raise BadRequestError(
            "give a code that Whisper knows, such as en or de.", option="language", value=code
        )


class FasterWhisperBackend:
    """Runs a Whisper model that was converted for CTranslate2 on the CPU."""

    def __init__(self, folder: Path, threads: int) -> None:
        from faster_whisper import WhisperModel
        from faster_whisper.feature_extractor import FeatureExtractor

        self._model = WhisperModel(str(folder), "cpu", cpu_threads=threads)
        # It assumes 80 mel bands. The large model, which comes here if its GPU fails, has 128.
        self._model.feature_extractor = FeatureExtractor(self._model.model.n_mels)

    def transcribe(
        self,
        clips: Sequence[Floats],
        language: str | None,
        whisper_task: str,
        prompt: str = "",
        no_repeat_tokens: int = 0,
    ) -> list[list[Word]]:
        """Returns the words in each clip. `whisper_task` is "transcribe" or "translate".

        No run of `no_repeat_tokens` tokens is written twice in a clip, unless that is 0.
        """
        from faster_whisper import BatchedInferencePipeline

        # The clips become one recording, in which each is padded to 30 seconds.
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
            hotwords=prompt,
            no_repeat_ngram_size=no_repeat_tokens,
        )
        by_clip: list[list[Word]] = [[] for _ in clips]
        for segment in segments:
            index = round(segment.seek / self._model.frames_per_second / 30)
            start = 30 * index
            by_clip[index] += (Word(w.start - start, w.end - start, w.word) for w in segment.words)
        return by_clip


class TransformersBackend:
    """Runs Whisper through a transformers pipeline, in half precision on a GPU."""

    batcher = Batcher(cpu_batch_size=1)

    def __init__(self, folder: Path, device: str) -> None:
        from transformers import pipeline

        precision = "float32" if device == "cpu" else "float16"
        self._pipeline: Any = pipeline(
            "automatic-speech-recognition", str(folder), device=device, dtype=precision
        )
        self._device = device
        encoder = self._pipeline.model.get_encoder()
        # Word times need only the decoder's attention. transformers would keep the encoder's too,
        # on the GPU and again in RAM, and that is 2.9 GB a clip for the large model.
        encoder.register_forward_pre_hook(
            lambda _, arguments, options: (arguments, options | {"output_attentions": False}),
            with_kwargs=True,
        )
        # It would also have the encoder work out whole attention maps, which the large model has
        # no room for. That is set in the model's configuration, so the encoder gets a copy.
        for layer in encoder.layers:
            layer.self_attn.config = copy(layer.self_attn.config)

    def transcribe(
        self,
        clips: Sequence[Floats],
        language: str | None,
        whisper_task: str,
        prompt: str = "",
        no_repeat_tokens: int = 0,
    ) -> list[list[Word]]:
        """Works like `FasterWhisperBackend.transcribe`."""
        options = {"language": language, "task": whisper_task, "num_beams": 1}
        options["no_repeat_ngram_size"] = no_repeat_tokens
        if prompt:
            tokens = self._pipeline.tokenizer.get_prompt_ids(prompt, return_tensors="pt")
            options["prompt_ids"] = tokens.to(self._device)

        def run(batch: Sequence[Floats]) -> Any:
            return self._pipeline(
                list(batch),
                batch_size=len(batch),
                return_timestamps="word",
                generate_kwargs=options,
            )

        results: list[dict[str, Any]] = self.batcher.map(run, clips, self._device)
        return [
            [_word_from_chunk(chunk, len(clip) / SAMPLE_RATE) for chunk in result["chunks"]]
            for clip, result in zip(clips, results, strict=True)
        ]

    def first_logits(self, clips: Sequence[Floats]) -> Floats:
        """Returns the logits of each clip's first token, by which devices can be compared."""
        import torch

        model = self._pipeline.model

        def run(batch: Sequence[Floats]) -> list[Floats]:
            inputs = self._pipeline.feature_extractor(batch, sampling_rate=SAMPLE_RATE)
            features = torch.tensor(np.array(inputs.input_features)).to(self._device, model.dtype)
            start = torch.full((len(batch), 1), model.config.decoder_start_token_id)
            with torch.inference_mode():
                logits = model(features, decoder_input_ids=start.to(self._device)).logits
            return list(logits[:, 0].float().cpu().numpy())

        return np.array(self.batcher.map(run, clips, self._device))


def _word_from_chunk(chunk: dict[str, Any], clip_seconds: float) -> Word:
    start, end = chunk["timestamp"]
    return Word(start, clip_seconds if end is None else end, chunk["text"])


_load_on_cpu = lru_cache(maxsize=1)(FasterWhisperBackend)
