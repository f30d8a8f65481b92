"""Chooses a title for each story of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Floats, l2_normalize
from nextcut_engine.runtime.lru import LruCache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.titles import checks
from nextcut_engine.stories.titles.candidates import candidates_for
from nextcut_engine.stories.titles.excerpts import excerpt_of, prompt_for, story_embeddings
from nextcut_engine.stories.titles.keyphrases import KeyphraseTitler
from nextcut_engine.stories.titles.vocabulary import build_vocabulary
from nextcut_proto.errors import ModelUnavailableError, StorageError
from nextcut_proto.time import Span
from nextcut_proto.values import TitleKind, TitlesResult

# What a title's cosine to its story counts for, beside the mean log probability of its tokens.
_RELEVANCE_WEIGHT = 0.7
# By a recording's sentences. The review page asks for its titles a few at a time.
_RECENT_KEYPHRASES: LruCache[tuple[str, ...], KeyphraseTitler] = LruCache(capacity=1)


@dataclass(frozen=True)
class Titler:
    """Gives titles to the stories of one recording."""

    store: AnalysisStore
    inputs: StoryInputs

    def titles(
        self, spans: Sequence[Span], taken: Sequence[str], kind: TitleKind, task: Task
    ) -> TitlesResult:
        """Returns a title for each span of recording time, or "" for one without words.

        They differ from each other and from those that are `taken`, and earlier spans choose first.
        If the title model cannot be had, they are key phrases, and a note says why.
        """
        if not self.inputs.sentences or kind is TitleKind.NONE:
            return TitlesResult(("",) * len(spans))
        stories = [self.inputs.sentence_rows(span) for span in spans]
        written: dict[range, list[str]] = {}
        notes = []
        try:
            written = self._write(stories, task) if kind is TitleKind.WRITTEN else {}
        except (ModelUnavailableError, StorageError) as error:
            notes.append(f"The titles are only key phrases. {error}")
        titles = list(taken)
        for rows in stories:
            unused = (title for title in written.get(rows, ()) if not checks.repeats(title, titles))
            titles.append(next(unused, "") or self._keyphrases(rows, titles, task))
        return TitlesResult(tuple(titles[len(taken) :]), tuple(notes))

    def _keyphrases(self, rows: range, taken: Sequence[str], task: Task) -> str:
        if not rows:
            return ""
        texts = tuple(sentence.text for sentence in self.inputs.sentences)
        if (titler := _RECENT_KEYPHRASES.get(self.store, texts)) is None:
            task.progress("Finding the key phrases")
            titler = KeyphraseTitler(build_vocabulary(self.store, texts, task.silent()))
            _RECENT_KEYPHRASES.put(self.store, texts, titler)
        return titler.title(rows, taken)

    def _write(self, stories: Sequence[range], task: Task) -> dict[range, list[str]]:
        """Returns the usable written titles of each story that is in English, best first."""
        text, texts = self.inputs.text_stream, [s.text for s in self.inputs.sentences]
        assert text is not None
        transcripts = {rows: " ".join(texts[rows.start : rows.stop]) for rows in stories}
        embeddings = {
            rows: story_embeddings(text, rows)
            for rows, transcript in transcripts.items()
            if checks.is_english(transcript)
        }
        prompts = [
            prompt_for(
                excerpt_of(texts[rows.start : rows.stop], vectors),
                is_first=text.starts[rows.start] - text.starts[0] < 10,
                is_last=rows.stop == len(texts),
            )
            for rows, vectors in embeddings.items()
        ]
        candidates = candidates_for(self.store, prompts, task)
        return {
            rows: _rank(of_story, transcripts[rows], embeddings[rows])
            for rows, of_story in zip(embeddings, candidates, strict=True)
        }


def _rank(candidates: Arrays, transcript: str, embeddings: Floats) -> list[str]:
    """Returns the candidates that pass the checks, the likeliest and most relevant first."""
    relevance = candidates["embeddings"].astype(np.float32) @ l2_normalize(embeddings.sum(0))
    scores = candidates["log_probabilities"] + _RELEVANCE_WEIGHT * relevance
    titles = [str(candidates["texts"][row]) for row in np.argsort(-scores, kind="stable")]
    return [t for t in titles if checks.is_well_formed(t) and checks.is_grounded(t, transcript)]
