"""Reads and embeds what the subject model learns from."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.image_embeddings import image_embeddings
from nextcut_engine.analysis.prompt_embeddings import embed_prompts, photo_prompt
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import embed_texts
from nextcut_engine.arrays import Flags, Floats, Ints
from nextcut_engine.models.subjects import Passage
from nextcut_engine.next_shot.mentions import embed_passages
from nextcut_engine.runtime.task import Task
from nextcut_training.stories.podcasts import read_show

_FOLDER = Path(__file__).parent
# How many sentences to draw from the first three episodes of each show.
_SHOWS = {
    "syntax": 400,
    "huberman-lab": 200,
    "lennys-podcast": 400,
    "engineering-kiosk": 250,
    "zh-buheshiyi": 250,
}


@dataclass(frozen=True)
class Examples:
    """The embeddings of the labelled sentences, of the photos, of podcasts and of the things."""

    passages: list[Passage]
    is_literal: Flags
    # The number of each sentence's subject. A sentence without photos is a subject of its own.
    subjects: Ints
    # Shape (sentences, photos): whether a sentence is listed under a photo, literal or not.
    is_about: Flags
    photos: Floats
    podcasts: Floats
    siglip_things: Floats
    minilm_things: Floats

    @property
    def is_read_by_siglip(self) -> Flags:
        """Flags the sentences that have both embeddings."""
        return np.array([passage.siglip is not None for passage in self.passages])


def load_examples(store: AnalysisStore, podcasts: Path, photos: Path, task: Task) -> Examples:
    """`photos` is the folder that scripts/gather_scale_photos.py fills."""
    texts, literal, listed = zip(*_read_sentences(), strict=True)
    names = list(dict.fromkeys(name for names in listed for name in names))
    subjects = [names or text for text, names in zip(texts, listed, strict=True)]
    numbers = {subject: number for number, subject in enumerate(dict.fromkeys(subjects))}
    things = list(dict.fromkeys(t for line in _lines("things.txt") for t in line.split(", ")))
    files = (store.open(photos / name, task) for name in names)
    return Examples(
        passages=embed_passages(store, texts, embed_texts(store, texts, task), task),
        is_literal=np.array(literal),
        subjects=np.array([numbers[subject] for subject in subjects]),
        is_about=np.array([[name in own for name in names] for own in listed]),
        photos=np.array([image_embeddings(store, media, task)[0] for media in files], np.float32),
        podcasts=embed_texts(store, list(_podcast_sentences(podcasts)), task),
        siglip_things=embed_prompts(store, list(map(photo_prompt, things)), task),
        minilm_things=embed_texts(store, things, task),
    )


def _lines(name: str) -> list[str]:
    lines = (_FOLDER / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _read_sentences() -> Iterator[tuple[str, bool, tuple[str, ...]]]:
    """Yields each sentence, whether it is literal, and the photos that it is listed under."""
    photos: tuple[str, ...] = ()
    for line in _lines("sentences.txt"):
        if line.startswith("="):
            photos = tuple(line.split()[1:])
        else:
            yield line[2:], line.startswith("+"), photos


def _podcast_sentences(folder: Path) -> Iterator[str]:
    rng = random.Random(0)
    for show, count in _SHOWS.items():
        sentences = [s for episode in read_show(folder, show)[:3] for s in episode.sentences]
        yield from (sentence.text for sentence in rng.sample(sentences, count))
