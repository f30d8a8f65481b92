"""Computes SigLIP embeddings of a file's sampled frames, for matching them with text queries."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from nextcut_engine.analysis.catalog import IMAGE_EMBEDDINGS
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.arrays import Arrays, Floats, Ints, l2_normalize
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError

# SigLIP costs seven times as much as ResNet-50, so samples whose ResNet-50 embeddings have at least
# this cosine similarity share one SigLIP embedding.
_MIN_SIMILARITY_TO_SHARE = 0.8
# Below this logit, an image has nothing to do with a text query.
MIN_MATCH_LOGIT = -6.5


def image_embeddings(store: AnalysisStore, media: Media, task: Task) -> Floats:
    """Returns a SigLIP embedding for each row of the file's `FrameFeatures`.

    They are not part of the index: they are computed on first use, and then cached.
    """

    def compute() -> Arrays:
        representatives = _choose_representatives(
            l2_normalize(store.frame_features(media, task).embedding.astype(np.float32))
        )
        to_encode, rows = np.unique(representatives, return_inverse=True)
        indexes = set(to_encode.tolist())
        frames = enumerate(store.decode_samples(media, task))
        images = (frame.rgb for index, frame in frames if index in indexes)
        features: list[Floats] = []
        while batch := list(islice(images, store.encoders.siglip.batcher.size)):
            task.progress(
                f"Preparing the keyword search in {media.path.name}", len(features) / len(to_encode)
            )
            features += list(store.encoders.siglip.encode_images(batch, task))
        return {"features": np.array(features, np.float16), "rows": rows}

    entry = store.get_or_compute(IMAGE_EMBEDDINGS, [media], compute, task)
    embeddings: Floats = entry["features"][entry["rows"]]
    return embeddings


def readable_image_embeddings(
    store: AnalysisStore, files: Iterable[Media], task: Task
) -> Iterator[tuple[Media, Floats]]:
    """Yields each distinct file with its `image_embeddings`, unless it cannot be read.

    Such a file matches nothing. It is reported if it is picked, and fails again.
    """
    distinct = {media.sha256: media for media in files}
    for index, media in enumerate(distinct.values()):
        with suppress(FileError):
            part = task.new_progress().part(index, len(distinct))
            yield media, image_embeddings(store, media, part)


def match_logits(cosines: Floats) -> Floats:
    """Converts image-text cosine similarities to logits, with SigLIP's learned scale and bias."""
    return 117.33 * cosines - 12.93


def _choose_representatives(embeddings: Floats) -> Ints:
    """Returns, for each unit-length row, the index of the row whose SigLIP embedding it uses.

    That is the most similar of the last 50 representatives, or the row itself if none is close.
    """
    chosen = [0]
    representatives = []
    for row, embedding in enumerate(embeddings):
        recent = chosen[-50:]
        similarity = embeddings[recent] @ embedding
        if similarity.max() < _MIN_SIMILARITY_TO_SHARE:
            chosen.append(row)
        representatives.append(row if chosen[-1] == row else recent[int(similarity.argmax())])
    return np.array(representatives)
