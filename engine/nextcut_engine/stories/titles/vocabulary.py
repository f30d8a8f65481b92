"""Splits a recording's sentences into dictionary words, in any script, and embeds them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.analysis.text_embeddings import embed_texts, word_surprisals
from nextcut_engine.arrays import Flags, Floats, Ints
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.word_spans import word_spans
from nextcut_engine.text.words import UNSPACED_SCRIPTS, add_leading_space

# Within a script without spaces, a space separates clauses.
_SPACE = re.compile(rf"(?![{UNSPACED_SCRIPTS}]\s+[{UNSPACED_SCRIPTS}])\S\s+\S")
# Two words, here with a space, that may be parts of one: Thai ones, or short Chinese ones.
_MAYBE_ONE_WORD = re.compile(
    "[\u0e00-\u0e7f]+ [\u0e00-\u0e7f]+"
    "|[\u3400-\u9fff] [\u3400-\u9fff]{1,3}|[\u3400-\u9fff]{2,3} [\u3400-\u9fff]"
)
# The commonest particles of Chinese are in many tokens, but belong to no word.
_MIN_PART_SURPRISAL = 8.5
# Japanese and Korean attach particles, in hiragana and Hangul, to their nouns.
_MAYBE_PARTICLE = re.compile("[\u3041-\u3096\uac00-\ud7a3]+")
_MAX_PARTICLE_SURPRISAL = 9.95

# A word's sentence, and its start and end there.
Place = tuple[int, int, int]


@dataclass(frozen=True)
class Vocabulary:
    """The distinct words of some sentences, and the places where they occur."""

    texts: Sequence[str]
    # Each distinct word, in the capitals that it usually has.
    words: Sequence[str]
    embeddings: Floats
    surprisals: Floats
    # The rest has one row for each occurrence, in order. This is its index in `words`.
    ids: Ints
    # The columns are those of a `Place`.
    places: Ints
    # Whether it follows the previous word without punctuation or a particle between them.
    is_joined: Flags
    has_capital: Flags

    def positions_in(self, rows: range) -> range:
        """Returns the occurrences that belong to these sentences."""
        return range(*np.searchsorted(self.places[:, 0], [rows.start, rows.stop]).tolist())

    def text_at(self, position: int, length: int) -> str:
        """Returns some consecutive words of one sentence, as they are written there."""
        row, start, _ = self.places[position]
        return str(self.texts[row][start : self.places[position + length - 1, 2]])


def build_vocabulary(store: AnalysisStore, texts: Sequence[str], task: Task) -> Vocabulary:
    """Finds the words of the sentences, and embeds each distinct one through the cache."""
    places = [(row, *span) for row, text in enumerate(texts) for span in word_spans(text)]

    def look_up(words: Iterable[str]) -> dict[str, float]:
        distinct = sorted(set(words))
        values = word_surprisals(store, distinct, task).tolist() if distinct else []
        return dict(zip(distinct, values, strict=True))

    def written() -> list[str]:
        return [texts[row][start:end] for row, start, end in places]

    pairs = _touching_pairs(places, written())
    surprisals = look_up(text for pair in pairs.values() for text in (*pair, "".join(pair)))
    places = _rejoin(places, pairs, surprisals)

    forms = written()
    surprisals = look_up(
        t for form in set(forms) for split in _particle_splits(form) for t in split
    )
    lengths = {form: len(_without_particle(form, surprisals)) for form in set(forms)}
    places = [(row, at, at + lengths[f]) for (row, at, _), f in zip(places, forms, strict=True)]

    forms = written()
    is_joined = [
        row == previous_row
        and (end == start or bool(_SPACE.fullmatch(texts[row], end - 1, start + 1)))
        for (previous_row, _, end), (row, start, _) in pairwise([(-1, 0, 0), *places])
    ]
    # The capital at the start of a sentence says nothing about the word.
    inner = Counter(form for form, joined in zip(forms, is_joined, strict=True) if joined)
    ranked = [form for counts in (inner, Counter(forms)) for form, _ in counts.most_common()]
    usual = {form.casefold(): form for form in reversed(ranked)}
    ids, words = {folded: index for index, folded in enumerate(usual)}, list(usual.values())
    surprisals = look_up(map(add_leading_space, words))
    return Vocabulary(
        texts=texts,
        words=words,
        embeddings=embed_texts(store, words, task),
        surprisals=np.array([surprisals[add_leading_space(word)] for word in words]),
        ids=np.array([ids[form.casefold()] for form in forms], int),
        places=np.array(places, int).reshape(-1, 3),
        is_joined=np.array(is_joined, bool),
        has_capital=np.array([form != form.lower() for form in forms], bool),
    )


def _touching_pairs(places: Sequence[Place], forms: Sequence[str]) -> dict[int, tuple[str, str]]:
    """Returns the pairs of words that could be one word, by the position of the second."""
    return {
        i: (forms[i - 1], forms[i])
        for i in range(1, len(forms))
        if places[i - 1][::2] == places[i][:2]
        and _MAYBE_ONE_WORD.fullmatch(f"{forms[i - 1]} {forms[i]}")
    }


def _rejoin(
    places: Sequence[Place], pairs: Mapping[int, tuple[str, str]], surprisals: Mapping[str, float]
) -> list[Place]:
    """Joins each pair that is far likelier as one word, since BudouX cuts up compounds."""

    def is_one_word(first: str, second: str) -> bool:
        parts = surprisals[first], surprisals[second]
        return min(parts) > _MIN_PART_SURPRISAL and surprisals[first + second] < sum(parts) - 3

    joined: list[Place] = []
    for position, place in enumerate(places):
        if position in pairs and is_one_word(*pairs[position]):
            joined[-1] = (*joined[-1][:2], place[2])
        else:
            joined.append(place)
    return joined


def _particle_splits(word: str) -> Iterator[tuple[str, str, str]]:
    """Yields the word, a stem and an ending that could be a particle, the longest ending first."""
    for length in (3, 2, 1):
        if len(word) > length and _MAYBE_PARTICLE.fullmatch(word[-length:]):
            yield add_leading_space(word), add_leading_space(word[:-length]), word[-length:]


def _without_particle(word: str, surprisals: Mapping[str, float]) -> str:
    """Removes an ending that is very frequent, if what it leaves is likelier than the word."""
    for whole, stem, ending in _particle_splits(word):
        if surprisals[ending] <= _MAX_PARTICLE_SURPRISAL and surprisals[stem] < surprisals[whole]:
            return stem.strip()
    return word
