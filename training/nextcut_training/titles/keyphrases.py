"""Fits the weights that choose key phrases, on whether a phrase is in a story's real title."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Floats
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.titles.keyphrases import KeyphraseModel
from nextcut_engine.stories.titles.phrase_features import Candidates, PhraseIndex
from nextcut_engine.stories.titles.vocabulary import Vocabulary, build_vocabulary
from nextcut_engine.stories.titles.word_content import ContentModel, word_features
from nextcut_engine.text.word_spans import word_spans
from nextcut_training.common.regression import fit_logistic_regression
from nextcut_training.stories.corpus import training_shows
from nextcut_training.stories.podcasts import Episode, read_show

_EPISODES_PER_LANGUAGE = 72
_PUNCTUATION = re.compile(
    r'[,.?!:;"]+(?=\s|$)|[\u201c\u201d\u3001-\u300f\uff01-\uff0f\uff1a-\uff1f]'
)
# A word that is said in more than this share of a language's chapters names no subject.
_COMMON_SHARE = 0.4
_STOP_SHARE, _MIN_STOP_SHARE = 0.55, 0.08
_MAX_STOP_TITLE_RATE, _MAX_STOP_CONTENT = 0.012, -0.2
_MIN_CHAPTERS_OF_A_WORD = 4
# How much lower a common word's content is, in standard deviations.
_COMMON_PENALTY = 1.5
_CONTENT_RIDGE = 5e-5
# The share of the phrases outside the title that is learnt from.
_NEGATIVES_KEPT = 0.1
# A story that is found starts some sentences away from the publisher's.
_START_ERROR_SENTENCES = 4


@dataclass(frozen=True)
class TitledRecording:
    """A recording's words, and the sentence rows and the title of each chapter and short."""

    language: str
    vocabulary: Vocabulary
    chapters: Sequence[tuple[range, str]]
    shorts: Sequence[tuple[range, str]] = ()


def read_titled_recordings(data: Path, store: AnalysisStore, task: Task) -> list[TitledRecording]:
    """Reads some episodes of each show in DATA/podcasts that has chapters and is no test show."""
    shows = [
        episodes
        for name, path in training_shows(data).items()
        if (episodes := [e for e in read_show(path.parent, name) if e.chapter_titles])
    ]
    if not shows:
        raise SystemExit("The data is incomplete: there are no podcasts.")
    show_counts = Counter(episodes[0].language for episodes in shows)
    chosen: list[Episode] = []
    for episodes in shows:
        count = math.ceil(_EPISODES_PER_LANGUAGE / show_counts[episodes[0].language])
        chosen += episodes[:: max(1, len(episodes) // count)][:count]
    return [
        # A copy drops the episode's sentences, which take much memory, once they have been read.
        titled_recording(replace(episode), i % 4 == 3, store, task.part(i, len(chosen)))
        for i, episode in enumerate(chosen)
    ]


def titled_recording(
    episode: Episode, is_bare: bool, store: AnalysisStore, task: Task
) -> TitledRecording:
    """Finds an episode's words. `is_bare` drops punctuation and capitals, as some subtitles do."""
    texts = [sentence.text for sentence in episode.sentences]
    if is_bare:
        texts = [_PUNCTUATION.sub("", text).lower() for text in texts]
    middles = [(sentence.start + sentence.end) / 2 for sentence in episode.sentences]

    def stories(spans: Iterable[Sequence[float]], titles: Sequence[str]) -> list[tuple[range, str]]:
        ranges = (range(*np.searchsorted(middles, span[:2]).tolist()) for span in spans)
        return [(rows, title) for rows, title in zip(ranges, titles, strict=True) if rows]

    return TitledRecording(
        episode.language,
        build_vocabulary(store, texts, task),
        stories(pairwise([*episode.chapter_starts, episode.duration]), episode.chapter_titles),
        stories(episode.graded_shorts or (), episode.short_titles),
    )


class WordCounts:
    """How the words of one language are spread over its chapters and their titles."""

    def __init__(self, recordings: Sequence[TitledRecording]) -> None:
        self.chapter_count = sum(len(recording.chapters) for recording in recordings)
        self.said: Counter[str] = Counter()
        self.chapters: Counter[str] = Counter()
        self.titles: Counter[str] = Counter()
        for recording in recordings:
            vocabulary = recording.vocabulary
            folded = [word.casefold() for word in vocabulary.words]
            for rows, title in recording.chapters:
                span = vocabulary.positions_in(rows)
                counts = Counter(folded[i] for i in vocabulary.ids[span.start : span.stop].tolist())
                self.said.update(counts)
                self.chapters.update(counts.keys())
                self.titles.update(counts.keys() & _normalise(title).split())

    def share_of_chapters(self, word: str) -> float:
        return self.chapters[word.casefold()] / self.chapter_count

    def title_rate(self, word: str) -> float:
        """Returns the share of the chapters with this word that also have it in their title."""
        return self.titles[word.casefold()] / self.chapters[word.casefold()]

    def residual_idf(self, word: str) -> float:
        """Returns how much the word crowds into fewer chapters than it would by chance."""
        by_chance = -math.expm1(-self.said[word.casefold()] / self.chapter_count)
        return math.log(by_chance / self.share_of_chapters(word))

    def evidence_of_content(self, word: str) -> tuple[float, float]:
        """Returns the word's residual IDF, and how readily a chapter's title takes it up."""
        if self.share_of_chapters(word) > _COMMON_SHARE:
            return 0, 0
        return min(self.residual_idf(word), 0.8), self.title_rate(word) ** 0.5

    def is_stop_word(self, word: str, content: float) -> bool:
        """Returns whether most chapters have the word, or many do and their titles do without.

        A word of much `content`, such as "computer", is spared: other shows have it as a subject.
        """
        share = self.share_of_chapters(word)
        is_unwanted = self.title_rate(word) < _MAX_STOP_TITLE_RATE and content < _MAX_STOP_CONTENT
        return share > (_MIN_STOP_SHARE if is_unwanted else _STOP_SHARE)


def fit_content(recordings: Sequence[TitledRecording]) -> ContentModel:
    """Fits the content of words by ridge regression. Each language counts equally.

    The embeddings share one space, so the weights also serve the languages that are not here.
    """
    counts = {
        language: WordCounts([r for r in recordings if r.language == language])
        for language in sorted({recording.language for recording in recordings})
    }
    features: dict[str, dict[str, Floats]] = defaultdict(dict)
    for recording in recordings:
        known, chapters = features[recording.language], counts[recording.language].chapters
        of_words = word_features(recording.vocabulary)
        for row, word in enumerate(recording.vocabulary.words):
            if word not in known and chapters[word.casefold()] >= _MIN_CHAPTERS_OF_A_WORD:
                known[word] = of_words[row].copy()
    parts = []
    for language, known in features.items():
        shares = np.array([counts[language].share_of_chapters(word) for word in known])
        weights = np.sqrt(shares) / np.sqrt(shares).sum()
        evidence = np.array([counts[language].evidence_of_content(word) for word in known])
        targets = _standardise(_standardise(evidence, weights).sum(1), weights)
        targets = np.minimum(targets, 1.5) - _COMMON_PENALTY * np.minimum(shares / _COMMON_SHARE, 1)
        parts.append((np.array(list(known.values())), targets, weights / len(features)))
    x, y, w = map(np.concatenate, zip(*parts, strict=True))
    ridge = np.diag(np.append(np.full(x.shape[1] - 1, _CONTENT_RIDGE), 0))
    fitted = np.linalg.solve((x.T * w) @ x + ridge, x.T @ (w * y))
    stop_words = {
        language: sorted(
            {
                word.casefold()
                for word, row in known.items()
                if counts[language].is_stop_word(word, float(row @ fitted))
            }
        )
        for language, known in features.items()
    }
    return ContentModel(fitted.round(4).tolist(), stop_words)


def weigh_candidates(
    vocabulary: Vocabulary, candidates: Candidates, title: str, all_titles: Sequence[str]
) -> Floats:
    """Returns what each candidate is worth to this title. Titles are as `_normalise` gives them.

    It is 0 unless the phrase is in the title, and is no part of a longer candidate that is. Several
    words are worth twice as much as one, and a phrase's worth is shared by all titles that have it.
    """
    found = {}
    for row, (at, length) in enumerate(
        zip(candidates.positions.tolist(), candidates.lengths.tolist(), strict=True)
    ):
        words = " ".join(vocabulary.words[i] for i in vocabulary.ids[at : at + length].tolist())
        if (phrase := f" {words.casefold().replace('-', ' ')} ") in title:
            found[row] = phrase
    worth = np.zeros(len(candidates.lengths))
    for row, phrase in found.items():
        if not any(phrase in other and phrase != other for other in found.values()):
            worth[row] = min(candidates.lengths[row], 2) / sum(phrase in t for t in all_titles)
    return worth


def labelled_stories(
    recording: TitledRecording, content: ContentModel, rng: np.random.Generator
) -> Iterator[tuple[Candidates, Floats]]:
    """Yields each story's candidates and their worth. One in four also stands alone."""
    vocabulary = recording.vocabulary
    index = PhraseIndex(vocabulary, content.predict(vocabulary))
    for stories, start_error in (
        (recording.chapters, _START_ERROR_SENTENCES),
        (recording.shorts, 0),
    ):
        titles = [_normalise(title) for _, title in stories]
        for (exact_rows, _), title in zip(stories, titles, strict=True):
            start = exact_rows.start + round(rng.laplace(0, start_error))
            rows = range(min(start, exact_rows.stop - 1), exact_rows.stop)
            candidates = index.candidates(rows)
            yield candidates, weigh_candidates(vocabulary, candidates, title, titles)
            if rng.random() < 0.25:
                alone = excerpt(vocabulary, rows)
                candidates = PhraseIndex(alone, content.predict(alone)).candidates(rows)
                yield candidates, weigh_candidates(alone, candidates, title, [title])


def excerpt(vocabulary: Vocabulary, rows: range) -> Vocabulary:
    """Returns the vocabulary of these sentences alone. They keep their rows."""
    span = vocabulary.positions_in(rows)
    kept = slice(span.start, span.stop)
    words, ids = np.unique(vocabulary.ids[kept], return_inverse=True)
    return replace(
        vocabulary,
        words=[vocabulary.words[word] for word in words],
        embeddings=vocabulary.embeddings[words],
        surprisals=vocabulary.surprisals[words],
        ids=ids,
        places=vocabulary.places[kept],
        is_joined=vocabulary.is_joined[kept],
        has_capital=vocabulary.has_capital[kept],
    )


def _normalise(title: str) -> str:
    """Returns a title's words without capitals or hyphens, with a space before and after each."""
    words = " ".join(title[start:end] for start, end in word_spans(title))
    return f" {words.casefold().replace('-', ' ')} "


def _standardise(values: Floats, weights: Floats) -> Floats:
    centred = values - weights @ values
    return np.asarray(centred / np.maximum(np.sqrt(weights @ centred**2), 1e-6))


def fit_keyphrases(recordings: Sequence[TitledRecording], task: Task) -> KeyphraseModel:
    """Fits the content of words, and then the ranking of phrases. Each language counts equally."""
    content, rng = fit_content(recordings), np.random.default_rng(0)
    stories = defaultdict(list)
    for number, recording in enumerate(recordings):
        task.progress("Listing the phrases", number / len(recordings))
        # Most languages have no stop words here, so the ranking must also learn to do without.
        known = content if rng.random() < 0.5 else replace(content, stop_words={})
        for candidates, worth in labelled_stories(recording, known, rng):
            # A title that has none of the story's phrases says nothing about their order.
            if worth.any():
                kept = (worth > 0) | (rng.random(len(worth)) < _NEGATIVES_KEPT)
                weights = np.where(worth > 0, worth, 1 / _NEGATIVES_KEPT)
                stories[recording.language].append(
                    (candidates.features[kept], worth[kept] > 0, weights[kept])
                )
    parts = [(x, y, w / len(found)) for found in stories.values() for x, y, w in found]
    features, labels, weights = map(np.concatenate, zip(*parts, strict=True))
    ranking = fit_logistic_regression(features, labels, weights)
    return KeyphraseModel(content, ranking.round(4).tolist())
