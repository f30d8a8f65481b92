"""Reranks stories by how relevant they are to the user's text query."""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.analysis.image_embeddings import MIN_MATCH_LOGIT, image_embeddings, match_logits
from nextcut_engine.analysis.prompt_embeddings import embed_query
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import embed_texts
from nextcut_engine.arrays import Floats
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.text.terms import terms_of
from nextcut_proto.codes import Code
from nextcut_proto.errors import NothingFoundError

# Cosines of the text model: from unrelated, to plainly on the subject.
_UNRELATED, _RELATED = 0.15, 0.55
# How much of the new score depends on the old one, which says how whole a story is.
_STORY_SCORE_WEIGHT = 0.3


@dataclass(frozen=True)
class QueryRelevance:
    """How relevant each second of a recording is to a query."""

    # From 0 to 1, for each second of the streams.
    relevance: Floats

    @classmethod
    def of(
        cls, store: AnalysisStore, inputs: StoryInputs, about: str, task: Task
    ) -> "QueryRelevance":
        """Compares the query with the transcript, and also with the video if there is
        little talk.
        """
        if inputs.streams.is_spoken or (inputs.text_stream is not None and inputs.video is None):
            return cls(_text_relevance(store, inputs, about, task))
        if inputs.video is None:
            raise NothingFoundError(
                "has neither speech nor picture to match a subject with.",
                code=Code.NOTHING_TO_MATCH,
                path=inputs.recording.source.path,
            )
        relevance = _video_relevance(store, inputs, about, task)
        if inputs.text_stream is not None:
            relevance = np.maximum(relevance, _text_relevance(store, inputs, about, task))
        return cls(relevance)

    @property
    def is_found(self) -> bool:
        """Whether any second is clearly relevant."""
        return bool(self.relevance.max() > 0.5)

    def rerank(self, scored: ScoredIntervals) -> ScoredIntervals:
        """Returns the same intervals, scored mostly by relevance and partly by their old scores.

        A long story counts by its most relevant half minute, as well as by its mean.
        """
        sums = np.append(0, np.cumsum(self.relevance))
        means = np.diff(sums[scored.spans])[:, 0] / np.diff(scored.spans)[:, 0].clip(1, None)
        window = min(30, len(self.relevance))
        window_means = np.append((sums[window:] - sums[:-window]) / window, 0)
        firsts = scored.spans[:, 0].clip(0, len(window_means) - 2)
        bounds = np.stack(
            [firsts, (scored.spans[:, 1] - window + 1).clip(0, len(window_means) - 1)], 1
        )
        peaks = np.where(
            np.diff(scored.spans)[:, 0] < window,
            means,
            np.maximum.reduceat(window_means, bounds.ravel())[::2],
        )
        relevance = np.sqrt((means + peaks) / 2)
        return ScoredIntervals(
            scored.spans,
            (0.05 + 0.95 * relevance) * (1 - _STORY_SCORE_WEIGHT * (1 - scored.scores)),
        )


def rerank_by_query(
    store: AnalysisStore, inputs: StoryInputs, found: ScoredIntervals, about: str, task: Task
) -> tuple[ScoredIntervals, list[str]]:
    """Rescores intervals by the query `about`, and returns a note for the user if nothing fits it.

    An empty query changes nothing.
    """
    if not about.strip():
        return found, []
    relevance = QueryRelevance.of(store, inputs, about.strip(), task)
    notes = [] if relevance.is_found else [f"Nothing here seems to be about '{about}'."]
    return relevance.rerank(found), notes


def _text_relevance(store: AnalysisStore, inputs: StoryInputs, about: str, task: Task) -> Floats:
    """Returns each second's relevance, from the sentence that is spoken in it."""
    text, query_terms = inputs.streams.words, set(terms_of(about))
    assert text is not None
    cosines = text.embeddings.astype(np.float32) @ embed_texts(store, [about], task)[0]
    by_sentence = np.clip((cosines - _UNRELATED) / (_RELATED - _UNRELATED), 0, 1)
    by_sentence *= np.minimum(text.word_counts / 6, 1)
    # The text model knows few names, so a sentence with all of the query's terms matches too.
    has_all_terms = [
        bool(query_terms) and query_terms <= set(terms_of(s.text)) for s in inputs.sentences
    ]
    relevance = np.zeros(inputs.streams.seconds)
    for start, end, value in zip(
        text.starts, text.ends, np.maximum(by_sentence, has_all_terms), strict=True
    ):
        seconds = slice(int(start), int(end) + 1)
        relevance[seconds] = np.maximum(relevance[seconds], value)
    return relevance


def _video_relevance(store: AnalysisStore, inputs: StoryInputs, about: str, task: Task) -> Floats:
    """Returns each second's relevance, from SigLIP's score for the frame sampled nearest to it."""
    video, clips = inputs.video, inputs.recording.video_clips
    assert video is not None
    query = embed_query(store, about, task).T
    cosines = {
        media.sha256: (image_embeddings(store, media, task) @ query).max(axis=1)
        for media in inputs.recording.video_files
    }
    rows = zip(video.clip_indexes, video.file_rows, strict=True)
    odds = match_logits(np.array([cosines[clips[clip].media.sha256][row] for clip, row in rows]))
    by_sample = np.append(1 / (1 + np.exp((MIN_MATCH_LOGIT - odds) / 2)), 0)
    return np.asarray(by_sample[video.sample_by_second[inputs.recording_seconds]])
