"""Has the title model write candidates for each story, and caches them by what it read."""

import hashlib
from collections.abc import Sequence

import numpy as np

from nextcut_engine.analysis.catalog import TITLE_CANDIDATES
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays
from nextcut_engine.runtime.task import Task

# Other jobs can use the model worker between two batches.
_BATCH_SIZE = 8


def candidates_for(store: AnalysisStore, prompts: Sequence[str], task: Task) -> list[Arrays]:
    """Returns, for each prompt, the `texts`, `log_probabilities` and `embeddings` of its titles."""
    keys = {prompt: [hashlib.sha256(prompt.encode()).hexdigest()] for prompt in prompts}
    missing = [p for p, key in keys.items() if not store.is_cached(TITLE_CANDIDATES, [], key)]
    written: dict[str, Arrays] = {}

    def cached(prompt: str) -> Arrays:
        def compute() -> Arrays:
            # The entry may have been evicted since it was looked for.
            return written.get(prompt) or _write(store, [prompt], task)[0]

        return store.get_or_compute(TITLE_CANDIDATES, [], compute, task, keys[prompt])

    for first in range(0, len(missing), _BATCH_SIZE):
        task.progress("Writing the titles", first / len(missing))
        batch = missing[first : first + _BATCH_SIZE]
        written.update(zip(batch, _write(store, batch, task), strict=True))
        for prompt in batch:
            cached(prompt)
    return [cached(prompt) for prompt in prompts]


def _write(store: AnalysisStore, prompts: Sequence[str], task: Task) -> list[Arrays]:
    by_prompt = store.encoders.flan_t5.write(prompts, task)
    texts = [title.text for titles in by_prompt for title in titles]
    embeddings = store.encoders.minilm.encode(texts, task.silent()).astype(np.float16)
    ends = np.cumsum([len(titles) for titles in by_prompt])
    return [
        {
            "texts": np.array([title.text for title in titles], str),
            "log_probabilities": np.array([title.log_probability for title in titles]),
            "embeddings": rows,
        }
        for titles, rows in zip(by_prompt, np.split(embeddings, ends[:-1]), strict=True)
    ]
