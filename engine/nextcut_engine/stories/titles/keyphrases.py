"""Titles a story with its key phrases, such as "Kubernetes, Service Mesh", in any language."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from nextcut_engine.checkpoints import WEIGHTS
from nextcut_engine.stories.titles.phrase_features import PhraseIndex
from nextcut_engine.stories.titles.vocabulary import Vocabulary
from nextcut_engine.stories.titles.word_content import ContentModel
from nextcut_engine.text.terms import terms_of
from nextcut_proto.atomic import write_atomically

SHIPPED_KEYPHRASES = WEIGHTS / "keyphrases.json"
_MAX_PHRASES = 3
# A wide character, as of Chinese, counts as 2.4, so that 25 of them fit.
_MAX_WIDTH, _WIDE = 60, 2.4
# Scores are the log odds that a phrase is in the title that a publisher would write.
_MIN_SCORE = -4.5
# How much less than the first a further phrase may score, by the number of words before it.
_MAX_SHORTFALLS = {1: 2.2, 2: 1.3, 3: 0.9, 4: 0.6, 5: 0.4}
_MIN_FURTHER_CONTENT = -0.4
# For a phrase that another title has.
_REPEAT_PENALTY = 0.8
_SHORTLIST = 30
_SAME_MEANING_COSINE = 0.9
# Chinese and Japanese have their own comma for lists, and so has the Arabic script.
_SEPARATORS = {"[\u3040-\u30ff\u3400-\u9fff]": "\u3001", "[\u0600-\u06ff]": "\u060c "}


@dataclass(frozen=True)
class KeyphraseModel:
    """What was learnt from publishers' titles."""

    content: ContentModel
    # The weights of `Candidates.features`, and then the bias.
    ranking: Sequence[float]

    def save(self, path: Path) -> None:
        """Writes the model as JSON."""
        write_atomically(path, f"{json.dumps(asdict(self), ensure_ascii=False)}\n".encode())


@cache
def load_keyphrase_model(path: Path = SHIPPED_KEYPHRASES) -> KeyphraseModel:
    """Reads what `KeyphraseModel.save` wrote."""
    stored = json.loads(path.read_bytes())
    return KeyphraseModel(ContentModel(**stored["content"]), stored["ranking"])


@dataclass(frozen=True)
class _Phrase:
    text: str
    # Its words, as indices into the vocabulary.
    words: list[int]
    score: float


class KeyphraseTitler:
    """Titles the stories of one recording. It runs no network, so a title takes milliseconds."""

    def __init__(self, vocabulary: Vocabulary, model: KeyphraseModel | None = None) -> None:
        self._vocabulary, self._model = vocabulary, model or load_keyphrase_model()
        self._content = self._model.content.predict(vocabulary)
        self._index = PhraseIndex(vocabulary, self._content)

    def title(self, rows: range, taken: Iterable[str] = ()) -> str:
        """Returns one to three phrases from these sentences, or "" if none names a subject.

        The title is none of those in `taken`, and avoids their phrases if it has others as good.
        """
        others = [_phrases_of(title) for title in taken]
        used = set().union(*others)
        phrases = [
            replace(p, score=p.score - _REPEAT_PENALTY * (p.text.casefold() in used))
            for p in self._shortlist(rows)
        ]
        chosen: list[_Phrase] = []
        for phrase in sorted(phrases, key=lambda phrase: -phrase.score):
            is_taken = _phrases_of(_join(chosen)) in others
            if chosen and not is_taken and not self._is_worth_adding(phrase, chosen):
                continue
            kept = chosen[: _MAX_PHRASES - 1]
            fits = _width(_join([*kept, phrase])) <= _MAX_WIDTH
            if fits and not any(self._repeats(phrase, other) for other in kept):
                chosen = [*kept, phrase]
        return "" if _phrases_of(_join(chosen)) in others else _join(chosen)

    def _is_worth_adding(self, phrase: _Phrase, chosen: Sequence[_Phrase]) -> bool:
        """Returns whether a title gains by one more phrase. The shorter it is, the sooner."""
        shortfall = _MAX_SHORTFALLS.get(sum(len(other.words) for other in chosen), 0)
        return bool(
            len(chosen) < _MAX_PHRASES
            and phrase.score >= chosen[0].score - shortfall
            and self._content[phrase.words].max() >= _MIN_FURTHER_CONTENT
        )

    def _shortlist(self, rows: range) -> list[_Phrase]:
        """Returns the best phrases of these sentences, each as it is usually written there."""
        vocabulary, candidates = self._vocabulary, self._index.candidates(rows)
        span, ranking = vocabulary.positions_in(rows), np.array(self._model.ranking)
        scores = candidates.features @ ranking[:-1] + ranking[-1]
        phrases = []
        for row in np.argsort(-scores)[: min(_SHORTLIST, (scores >= _MIN_SCORE).sum())]:
            first, length = candidates.positions[row], candidates.lengths[row]
            spellings: Counter[str] = Counter()
            for at in self._index.occurrences(first, length).tolist():
                if at in span:
                    spellings[" ".join(vocabulary.text_at(at, length).split())] += 1
            words = vocabulary.ids[first : first + length].tolist()
            phrases.append(_Phrase(spellings.most_common(1)[0][0], words, scores[row]))
        return phrases

    def _repeats(self, phrase: _Phrase, other: _Phrase) -> bool:
        """Returns whether two phrases share a word, a stem or a meaning."""
        embeddings = self._vocabulary.embeddings
        first, second = (
            [self._vocabulary.words[word].casefold() for word in p.words] for p in (phrase, other)
        )
        pairs = (sorted(pair, key=len) for pair in product(first, second))
        return bool(
            set(terms_of(phrase.text)) & set(terms_of(other.text))
            or any(short in long and _width(short) >= 3 for short, long in pairs)
            or (embeddings[phrase.words] @ embeddings[other.words].T).max() > _SAME_MEANING_COSINE
        )


def _join(phrases: Sequence[_Phrase]) -> str:
    """Lists the phrases, each with a capital unless its first word has its own, as "iPhone" has."""
    texts = [phrase.text for phrase in phrases]
    separators = (s for script, s in _SEPARATORS.items() if re.search(script, "".join(texts)))
    if separator := next(separators, ""):
        return separator.join(texts)
    return ", ".join(t[0].title() + t[1:] if t.split()[0].islower() else t for t in texts)


def _phrases_of(title: str) -> set[str]:
    return set(re.split("|".join([", ", *_SEPARATORS.values()]), title.casefold()))


def _width(text: str) -> float:
    return sum(_WIDE if unicodedata.east_asian_width(c) == "W" else 1 for c in text)
