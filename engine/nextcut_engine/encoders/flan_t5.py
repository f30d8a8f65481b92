"""Writes candidate titles with Flan-T5 and the title adapter."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from nextcut_engine.encoders.adapters import TITLE_ADAPTER
from nextcut_engine.encoders.ct2_convert import convert_to_ct2
from nextcut_engine.encoders.device import thread_count
from nextcut_engine.encoders.model_worker import run_in_model_worker
from nextcut_engine.runtime.task import Task

_BEAMS, _MAX_PROMPT_TOKENS, _MAX_TITLE_TOKENS = 6, 512, 24


class TitleCandidate(NamedTuple):
    """A title, and the mean log probability of its tokens."""

    text: str
    log_probability: float


class TitleWriter:
    """Runs the title model in the model worker."""

    def write(self, prompts: Sequence[str], task: Task) -> list[list[TitleCandidate]]:
        """Returns the likeliest few titles for each prompt, best first."""
        convert = partial(convert_to_ct2, adapter=TITLE_ADAPTER)
        # The first time, this takes minutes, in which other jobs must be able to use the worker.
        convert(TITLE_ADAPTER.base.fetch(task), task)
        return run_in_model_worker(
            TITLE_ADAPTER.base, convert, task, _search, thread_count(), prompts
        )


def _search(folder: Path, threads: int, prompts: Sequence[str]) -> Iterator[list[TitleCandidate]]:
    model, tokenizer = _load(folder, threads)
    results = model.translate_batch(
        [encoding.tokens for encoding in tokenizer.encode_batch(prompts)],
        beam_size=_BEAMS,
        num_hypotheses=_BEAMS,
        max_decoding_length=_MAX_TITLE_TOKENS,
        no_repeat_ngram_size=3,
        disable_unk=True,
        return_scores=True,
    )
    for result in results:
        yield [
            TitleCandidate(tokenizer.decoder.decode(tokens).strip(), score)
            for tokens, score in zip(result.hypotheses, result.scores, strict=True)
            # A title that reaches the limit was cut off.
            if len(tokens) < _MAX_TITLE_TOKENS
        ]


@lru_cache(maxsize=1)
def _load(folder: Path, threads: int) -> tuple[Any, Any]:
    from ctranslate2 import Translator
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_PROMPT_TOKENS)
    return Translator(str(folder), intra_threads=threads), tokenizer
