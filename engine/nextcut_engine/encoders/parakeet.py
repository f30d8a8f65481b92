"""Transcribes speech in 25 European languages with Parakeet, on the CPU."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.converted import converted_folder
from nextcut_engine.encoders.converted_names import parakeet_name
from nextcut_engine.encoders.device import thread_count
from nextcut_engine.encoders.hub import PARAKEET
from nextcut_engine.encoders.model_worker import run_in_model_worker
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.filler_words import without_fillers
from nextcut_engine.text.words import Word

if TYPE_CHECKING:
    from nextcut_engine.encoders.parakeet_network import ParakeetNetwork

_CODES = "bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk"
PARAKEET_LANGUAGES = frozenset(_CODES.split())


class ParakeetTranscriber:
    """Parakeet, which runs in the model worker."""

    def transcribe(
        self, clips: Sequence[Floats], language: str, task: Task, terms: Sequence[str] = ()
    ) -> list[list[Word]]:
        """Works like `WhisperTranscriber.transcribe`, and like it leaves out the fillers.

        Parakeet cannot be told the `language`, which only says what counts as a filler.
        """
        results = []
        # With one call for each clip, an urgent job gets the cores within a second.
        for clip in clips:
            arguments = thread_count(), clip, terms
            (words,) = run_in_model_worker(PARAKEET, _converted, task, _hear, *arguments)
            results.append(without_fillers(words, is_english=language == "en"))
        return results


def _converted(folder: Path, task: Task) -> Path:
    return converted_folder(parakeet_name(folder.name), partial(_convert, folder), task)


def _convert(folder: Path, target: Path) -> None:
    from nextcut_engine.encoders.parakeet_convert import convert_parakeet

    convert_parakeet(folder, target)


def _hear(folder: Path, threads: int, clip: Floats, terms: Sequence[str]) -> Iterator[list[Word]]:
    network = _load(folder, threads)
    yield network.decode(network.encode(clip), terms)


@lru_cache(maxsize=1)
def _load(folder: Path, threads: int) -> "ParakeetNetwork":
    from nextcut_engine.encoders.parakeet_network import ParakeetNetwork

    return ParakeetNetwork(folder, threads)
