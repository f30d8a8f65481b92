"""Computes SigLIP embeddings of text, for matching it with images."""

from collections.abc import Sequence

import numpy as np

from nextcut_engine.analysis.catalog import PROMPT_EMBEDDING
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import embed_texts
from nextcut_engine.arrays import Floats
from nextcut_engine.checkpoints import load_subject_model
from nextcut_engine.encoders.siglip import SIGLIP_DIM
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.writing_systems import main_script

_BATCH_SIZE = 32
_WELL_KNOWN_SCRIPTS = ("Latn", "Cyrl", None)
# MiniLM puts a word that it does not know up to this near to a wrong one.
_MIN_TRANSLATION_COSINE = 0.92


def photo_prompt(subject: str) -> str:
    """Returns the prompt that finds pictures of a subject, which may be in any language."""
    return f"a photo of {subject.lower()}."


def is_read_by_siglip(text: str) -> bool:
    """Whether a text is in a script of which SigLIP knows many words."""
    return main_script(text) in _WELL_KNOWN_SCRIPTS


def embed_query(store: AnalysisStore, about: str, task: Task) -> Floats:
    """Returns one or two embeddings of what a user asks for. A picture may match either.

    SigLIP knows fewer words in the scripts of Asia and Africa. There the second is that of the
    English word, if MiniLM is sure of one.
    """
    direct = embed_prompts(store, [photo_prompt(about)], task)
    if is_read_by_siglip(about):
        return direct
    model = load_subject_model()
    cosines = model.minilm_things @ embed_texts(store, [about], task)[0]
    if cosines.max() < _MIN_TRANSLATION_COSINE:
        return direct
    return np.vstack([direct, model.siglip_things[cosines.argmax()]])


def embed_prompts(store: AnalysisStore, prompts: Sequence[str], task: Task) -> Floats:
    """Returns a SigLIP embedding for each prompt.

    Each costs as much as two frames of the index, and is cached on its own, since talks share
    their words and an edit keeps most of its sentences.
    """
    distinct = list(dict.fromkeys(prompts))
    vectors: dict[str, Floats] = {}
    for first in range(0, len(distinct), _BATCH_SIZE):
        task.progress("Matching the words with the footage", first / len(distinct))
        vectors |= _embed_batch(store, distinct[first : first + _BATCH_SIZE], task)
    return np.array([vectors[prompt] for prompt in prompts], np.float32).reshape(-1, SIGLIP_DIM)


def _embed_batch(store: AnalysisStore, prompts: Sequence[str], task: Task) -> dict[str, Floats]:
    def encode(texts: Sequence[str]) -> Floats:
        return store.encoders.siglip.encode_texts(texts, task).astype(np.float16)

    missing = [prompt for prompt in prompts if not store.is_cached(PROMPT_EMBEDDING, [], [prompt])]
    new = dict(zip(missing, encode(missing), strict=True)) if missing else {}

    def load(prompt: str) -> Floats:
        # An entry may have been evicted since it was looked up.
        def compute() -> dict[str, Floats]:
            return {"vector": new[prompt] if prompt in new else encode([prompt])[0]}

        vector: Floats = store.get_or_compute(PROMPT_EMBEDDING, [], compute, task, [prompt])[
            "vector"
        ]
        return vector

    return {prompt: load(prompt) for prompt in prompts}
