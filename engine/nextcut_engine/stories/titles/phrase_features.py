"""Lists the phrases of a story that could be in its title, with the features that rank them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints, l2_normalize
from nextcut_engine.stories.titles.vocabulary import Vocabulary
from nextcut_engine.stories.titles.word_content import MIN_CONTENT
from nextcut_engine.text.terms import terms_of
from nextcut_engine.text.words import UNSPACED_SCRIPTS

_MAX_WORDS = 4
# Below this, a word is more often a filler or a verb than a subject.
_LOW_CONTENT = -0.3
# Words that cannot start or end a phrase: one that is broken off or elided, an abbreviation such as
# "e.g.", and in Japanese what is written or inflected in hiragana.
_NO_EDGE = re.compile(
    r".*[-'\u2019]|[^\W\d](\.[^\W\d])+|[\u3041-\u3096]|.*([\u3041-\u3096]{2}|[\u3063\u3093])"
)
# One short function word may link the others, as in "base de datos".
_LINK = re.compile(f"[^{UNSPACED_SCRIPTS}]{{1,3}}")
# Neither is a phrase by itself.
_CHARACTER, _NUMBER = re.compile("."), re.compile(r"[\d\W]+")


@dataclass(frozen=True)
class Candidates:
    """The distinct phrases of a story, one in each row."""

    # Where each is first said in the story, as a position in the `Vocabulary`.
    positions: Ints
    # In words.
    lengths: Ints
    features: Floats


@dataclass(frozen=True)
class _Phrases:
    """All phrases of one length in a recording."""

    length: int
    # For each position, the phrase that starts there, or -1 if no candidate does.
    ids: Ints
    counts: Ints
    # Those that are the same in every story, with a row for each phrase.
    features: Floats


class PhraseIndex:
    """Counts a recording's phrases once, so that any story's candidates are quick to list.

    `content` is the result of `ContentModel.predict`.
    """

    def __init__(self, vocabulary: Vocabulary, content: Floats) -> None:
        self._vocabulary, self._content = vocabulary, content
        stems = ["".join(terms_of(word)) or word for word in vocabulary.words]
        self._stems = np.unique(stems, return_inverse=True)[1][vocabulary.ids]
        self._stem_counts = np.bincount(self._stems)
        self._phrases = list(_index_phrases(vocabulary, content))

    def candidates(self, rows: range) -> Candidates:
        """Returns the candidates among these sentences."""
        vocabulary, span = self._vocabulary, self._vocabulary.positions_in(rows)
        story, size, total = slice(span.start, span.stop), max(len(span), 1), len(vocabulary.ids)
        stems = self._stems[story]
        stem_counts = np.bincount(stems)[stems]
        stem_keyness = _keyness(stem_counts, self._stem_counts[stems], size, total)
        words, firsts, inverse, counts = np.unique(
            vocabulary.ids[story], return_index=True, return_inverse=True, return_counts=True
        )
        weights = np.log1p(counts) * np.maximum(self._content[words], 0)
        centralities = [
            _centrality(vocabulary.embeddings[words], w)[inverse]
            for w in (weights, weights * np.maximum(stem_keyness[firsts], 0))
        ]
        of_words = np.column_stack([np.log(stem_counts), stem_keyness, *centralities])

        parts = []
        for phrases in self._phrases:
            offsets = np.flatnonzero(phrases.ids[story] >= 0)
            ids, firsts, inverse, counts = np.unique(
                phrases.ids[story][offsets],
                return_index=True,
                return_inverse=True,
                return_counts=True,
            )
            starts = offsets[firsts]
            inner = of_words[starts[:, None] + np.arange(phrases.length)]
            # In how many eighths of the story it is said.
            spread = np.bincount(np.unique(8 * inverse + 8 * offsets // size) // 8)
            features = [
                np.log(counts),
                counts == 1,
                np.log(spread),
                _keyness(counts, phrases.counts[ids], size, total),
                counts / phrases.counts[ids] * (1 - size / max(total, 1)),
                starts / size,
                np.log(5 + starts),
                np.full(len(ids), np.log(size)),
                np.full(len(ids), np.log1p(min(total / size, 8))),
                inner.min(1),
                inner.max(1),
                phrases.features[ids],
            ]
            parts.append(
                (span.start + starts, np.full(len(ids), phrases.length), np.column_stack(features))
            )
        return Candidates(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def occurrences(self, position: int, length: int) -> Ints:
        """Returns every position in the recording where the same phrase starts as at this one."""
        ids = self._phrases[length - 1].ids
        return np.flatnonzero(ids == ids[position])


def _keyness(counts: Ints, totals: Ints, size: int, total_size: int) -> Floats:
    """Returns the log ratio of the counts to those that the rest of the recording predicts."""
    expected = (totals - counts + 0.5) * size / (total_size - size + 1000)
    return np.asarray(np.log((counts + 0.5) / (expected + 0.5)))


def _centrality(embeddings: Floats, weights: Floats) -> Floats:
    """Returns each word's cosine with the weighted sum of the others, all less their mean."""
    centred = l2_normalize(embeddings - embeddings.sum(0) / max(len(embeddings), 1))
    weighted = centred * weights[:, None].astype(np.float32)
    return np.asarray((centred * l2_normalize(weighted.sum(0) - weighted)).sum(1))


def _index_phrases(vocabulary: Vocabulary, content: Floats) -> Iterator[_Phrases]:
    """Yields the phrases of each length, from one word up."""
    words, size = vocabulary.ids, len(vocabulary.ids)
    positions = np.arange(size)
    is_joined = np.append(vocabulary.is_joined, np.zeros(_MAX_WORDS, bool))
    # The ids of all runs of words of each length, and how often each is said.
    runs, is_run = [words], np.ones(size, bool)
    for length in range(1, _MAX_WORDS + 1):
        is_run = is_run & is_joined[positions + length]
        longer = runs[-1] * len(content) + np.roll(words, -length)
        runs.append(np.where(is_run, np.unique(longer, return_inverse=True)[1], -1))
    counts = [np.bincount(ids + 1)[ids + 1] * (ids >= 0) for ids in runs]
    of_words = _features_of_words(vocabulary, content)[words]

    for length, at in _candidate_positions(vocabulary, content, counts):
        count = counts[length - 1]
        _, firsts, inverse = np.unique(runs[length - 1][at], return_index=True, return_inverse=True)
        ids, first = np.full(size, -1), at[firsts]
        ids[at] = inverse

        # A fragment is one that the same word, or a word of content, keeps coming before or after.
        around = []
        for neighbour, joins, longer_at in (
            (at - 1, is_joined[at], at - 1),
            ((at + length) % max(size, 1), is_joined[at + length], at),
        ):
            same = joins * (counts[length][longer_at] - 1) / count[at]
            has_content = joins * np.clip(content[words[neighbour]] - MIN_CONTENT, 0, 1.5)
            around += [joins, same, has_content, same * has_content]
            around += [joins * of_words[neighbour, column] for column in (1, 2)]
        mean_around = [np.bincount(inverse, values) / count[first] for values in around]

        inner = content[words[first[:, None] + np.arange(length)]]
        extremes = np.column_stack([np.minimum(inner[:, 0], inner[:, -1]), inner.max(1)])
        part_counts = counts[max(length - 2, 0)][[first, first + (length > 1)]]
        features = [
            np.full((len(first), 2), [length > 1, length > 2]),
            np.log(count[first]),
            count[first] == 1,
            # Its cohesion: how seldom its parts are said without each other.
            np.log((count[first] - 0.5) / (part_counts - 0.5)).T,
            of_words[first],
            of_words[first + length - 1],
            extremes,
            np.minimum(extremes, _LOW_CONTENT),
            *mean_around,
        ]
        yield _Phrases(length, ids, count[first], np.column_stack(features))


def _candidate_positions(
    vocabulary: Vocabulary, content: Floats, counts: Sequence[Ints]
) -> Iterator[tuple[int, Ints]]:
    """Yields each length, and the positions where a candidate of that length starts.

    `counts[length - 1]` says how often the run of words at each position is said.
    """

    def matches(pattern: re.Pattern[str]) -> Flags:
        found = [bool(pattern.fullmatch(word)) for word in vocabulary.words]
        return np.array(found, bool)[vocabulary.ids]

    is_function_word = content[vocabulary.ids] < MIN_CONTENT
    can_be_edge, is_character = ~is_function_word & ~matches(_NO_EDGE), matches(_CHARACTER)
    # One link is allowed, so any other function word counts as two.
    link_counts = is_function_word * np.where(matches(_LINK), 1, 2)
    yield 1, np.flatnonzero(can_be_edge & ~is_character & ~matches(_NUMBER))
    for length in range(2, _MAX_WORDS + 1):
        links = sum(np.roll(link_counts, -shift) for shift in range(length))
        # The likelier a run of words is to be a fragment, the more often it must be said.
        is_doubtful = (length > 2) | np.roll(is_character, 1 - length)
        min_counts = np.where((links > 0) | is_character, 3, 1 + is_doubtful)
        has_edges = can_be_edge & np.roll(can_be_edge, 1 - length)
        yield length, np.flatnonzero(has_edges & (links <= 1) & (counts[length - 1] >= min_counts))


def _features_of_words(vocabulary: Vocabulary, content: Floats) -> Floats:
    """Returns each word's content, capitals, brevity, rarity and digits."""
    ids, is_inner = vocabulary.ids, vocabulary.is_joined
    capitals = np.bincount(ids, is_inner & vocabulary.has_capital, len(content))
    counts = np.bincount(ids, is_inner, len(content))
    # Where many words have a capital, as German nouns do, it tells against a word to have none.
    is_cased = np.array([word.lower() != word.upper() for word in vocabulary.words])
    usual = min(capitals.sum() / max(counts.sum(), 1), 0.2) / 0.2
    return np.column_stack(
        [
            content,
            capitals / (counts + 0.3),
            [len(word) == 1 for word in vocabulary.words],
            usual * is_cased * (counts - capitals) / (counts + 0.3),
            np.log(np.maximum(vocabulary.surprisals, 1)),
            [any(map(str.isdigit, word)) for word in vocabulary.words],
        ]
    )
