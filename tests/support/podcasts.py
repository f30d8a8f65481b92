"""Generates labelled talk: as text streams, and as a file of podcast episodes."""

import gzip
import json
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nextcut_engine.arrays import l2_normalize
from nextcut_engine.models.trunet.inputs import Streams
from nextcut_training.stories.examples import Example
from programmes import text_stream
from talks import TOPICS

SENTENCE_SECONDS = 5


def talk_example(seed, topics=8, noise=1.0):
    """Returns talk without pauses, in which each topic has its own meaning and its own words."""
    random = np.random.default_rng(seed)
    topic_of = np.repeat(np.arange(topics), random.integers(25, 70, topics))
    count, times = len(topic_of), SENTENCE_SECONDS * np.arange(len(topic_of) + 1.0)
    meanings = random.standard_normal((topics, 384))[topic_of]
    words = 3000 + 40 * topic_of[:, None] + random.integers(0, 40, (count, 32))
    tokens = np.where(random.random((count, 32)) < 0.2, words, random.integers(1, 99, (count, 32)))
    tokens[:, 12:-2] = 0
    terms = np.zeros((count, 1024), np.uint8)
    np.put_along_axis(terms, tokens % 1024, 1, axis=1)
    text = replace(
        text_stream(list(pairwise(times))),
        embeddings=l2_normalize(meanings + 2 * noise * random.standard_normal(meanings.shape)),
        tokens=tokens.astype(np.int16),
        terms=terms,
        word_counts=np.full(count, 12),
    )
    edges = times[np.searchsorted(topic_of, np.arange(topics + 1))]
    streams = Streams(int(times[-1]), words=text)
    return Example(
        f"talk {seed}", frozenset([str(seed)]), streams, np.stack([edges[:-1], edges[1:]], 1)
    )


def save_show(path, orders, chapters=True, shorts=None):
    """Saves an episode for each order of the three topics, with a chapter for each topic."""
    with gzip.open(path, "wt", encoding="utf-8") as file:
        for order in orders:
            lines = [line for topic in order for line in TOPICS[topic]]
            cues = [[5 * n, 5 * n + 5, "AB"[n // 3 % 2], line] for n, line in enumerate(lines)]
            starts = [[60 * n, "Topic"] for n in range(len(order))] if chapters else []
            episode = {"id": "".join(map(str, order)), "language": "en", "timing": "start"}
            episode |= {"shorts": shorts} if shorts else {}
            print(
                json.dumps(
                    episode | {"duration": 5 * len(lines), "cues": cues, "chapters": starts}
                ),
                file=file,
            )
    return path
