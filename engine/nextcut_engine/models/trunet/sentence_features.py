"""Turns a transcript into the sentence BAN's input: one row of features for each sentence."""

from typing import NamedTuple

import numpy as np

from nextcut_engine.arrays import Floats, Ints, l2_normalize, prefix_sums
from nextcut_engine.models.trunet.boundary_features import standardise
from nextcut_engine.models.trunet.inputs import Streams, TextStream, VideoStream

NUM_SENTENCE_FEATURES = 65
# The columns of `relations` that come from the speakers' names.
SPEAKER_COLUMNS = slice(31, 38)
_RADII_SECONDS = (8, 20, 50, 120, 300)
_NEIGHBOURS = (1, 4, 12)
_CHAIN_GAPS_SECONDS = (30, 100)
_MAX_CUE_DISTANCE_SECONDS = 6
# The share of topics that are assumed to open on a new slide, and a limit on what that is worth.
_SLIDE_RECALL, _MAX_SLIDE_LOG_ODDS = 0.5, 2


class SentenceFeatures(NamedTuple):
    """The sentence BAN's input for one recording."""

    # The sentence embeddings as they are: (sentences, dim).
    embeddings: Floats
    # As in `TextStream`: (sentences, tokens).
    tokens: Ints
    # How each sentence relates to those around it: (sentences, 65).
    relations: Floats
    # The evidence of a pause and of a new slide before each sentence: (sentences, 2).
    cues: Floats


def extract_sentence_features(streams: Streams) -> SentenceFeatures:
    """Computes the features of a recording that has a transcript."""
    text = streams.words
    assert text is not None
    columns = [
        *_compare_sides(text.centred_embeddings, text.starts),
        *_compare_sides(text.tf_idf, text.starts),
        *_form(text),
        *_speaker_turns(text),
        *_position(text.starts, streams.seconds),
        *_compare_neighbours(text),
        *_lexical_chains(text.tokens, text.starts, pairs=False),
        *_lexical_chains(text.tokens, text.starts, pairs=True),
    ]
    relations = np.stack(np.broadcast_arrays(*columns), 1).astype(np.float16)
    cues = np.stack([_pauses(text), _slide_changes(text.starts, streams.picture)], 1)
    return SentenceFeatures(text.embeddings, text.tokens, relations, cues.astype(np.float16))


def _compare_sides(vectors: Floats, starts: Floats) -> list[Floats]:
    """Returns 13 columns that compare the talk before each sentence with the talk from it on."""
    sums, rows = prefix_sums(vectors), np.arange(len(starts))
    own, columns = l2_normalize(vectors), []
    for radius in _RADII_SECONDS:
        first = np.maximum(np.searchsorted(starts, starts - radius, "right") - 1, 0)
        end = np.maximum(np.searchsorted(starts, starts + radius), rows + 1)
        before, after = l2_normalize(sums[:-1] - sums[first]), sums[end] - sums[:-1]
        columns.append(standardise(_dot(before, l2_normalize(after))))
        if radius > _RADII_SECONDS[0]:
            # A sentence that opens a topic resembles what follows, and not what came before.
            following = l2_normalize(after - vectors)
            columns += [3 * _dot(own, before), 3 * _dot(own, following)]
    return columns


def _compare_neighbours(text: TextStream) -> list[Floats]:
    """Returns six columns on each sentence's best match among the few before it and after it."""
    vectors = l2_normalize(text.centred_embeddings)
    padded = np.pad(vectors, ((_NEIGHBOURS[-1],) * 2, (0, 0)))
    columns = []
    for way in (-1, 1):
        offsets = _NEIGHBOURS[-1] + way * np.arange(1, _NEIGHBOURS[-1] + 1)
        similarities = [_dot(vectors, padded[at : at + len(vectors)]) for at in offsets]
        best = np.maximum.accumulate(similarities)
        columns += [3 * best[count - 1] - 1 for count in _NEIGHBOURS]
    return columns


def _lexical_chains(tokens: Ints, starts: Floats, pairs: bool) -> list[Floats]:
    """Returns eight columns on the words, or pairs of words, that recur within a short time.

    A topic brings words of its own. So their chains of repeats start just after its boundary, end
    just before the next, and seldom cross either.
    """
    ids = tokens[:, :-2].astype(np.int64)
    if pairs:
        ids = (ids[:, :-1] << 16 | ids[:, 1:]) * (ids[:, 1:] > 0)
    count = len(starts)
    # Each word's sentences, in order.
    words, rows = np.divmod(np.unique((ids * count + np.arange(count)[:, None])[ids > 0]), count)
    _, which, totals = np.unique(words, return_inverse=True, return_counts=True)
    rarity = np.log((count + 30) / (totals[which] + 1)).clip(2.5, None) - 2.5
    gaps = np.where(np.diff(words) == 0, np.diff(starts[rows]), np.inf)
    since, until = np.append(np.inf, gaps)[: len(rows)], np.append(gaps, np.inf)[: len(rows)]
    columns: list[Floats] = [np.bincount(rows, rarity * np.isinf(since), count) / 30]
    columns.append(np.bincount(rows, rarity * (since < _CHAIN_GAPS_SECONDS[0]), count) / 6)
    for gap in _CHAIN_GAPS_SECONDS:
        opens, closes = (since > 2 * gap) & (until < gap), (since < gap) & (until > 2 * gap)
        columns += [np.bincount(rows, rarity * flags, count) / 4 for flags in (opens, closes)]
        links = np.flatnonzero(gaps < gap)
        changes = np.bincount(rows[links] + 1, rarity[links], count + 1)
        changes -= np.bincount(rows[links + 1] + 1, rarity[links], count + 1)
        columns.append(standardise(np.sqrt(np.cumsum(changes)[:count].clip(0, None))))
    return [np.clip(column, -4, 4) for column in columns]


def _form(text: TextStream) -> list[np.ndarray]:
    """Returns five columns on each sentence's length and punctuation."""
    lengths = np.log(text.word_counts)
    durations = np.log(np.clip(np.diff(text.starts, append=text.ends[-1]), 0.3, 30))
    return [
        lengths / 2 - 1,
        durations / 2 - 0.7,
        text.is_question,
        text.is_closed,
        text.is_closed.mean(),
    ]


def _speaker_turns(text: TextStream) -> list[Floats]:
    """Returns seven columns on who speaks. They are all zero without named speakers."""
    speakers = np.unique(text.speakers, return_inverse=True)[1]
    if not speakers.any():
        return [np.zeros(len(text))] * 7
    is_first = np.diff(speakers, prepend=-1) != 0
    turns = np.cumsum(is_first) - 1
    turn_lengths = np.log1p(np.bincount(turns, text.word_counts)) / 3 - 1
    words = np.bincount(speakers, text.word_counts)
    # A host asks more and says less than a guest.
    asks = np.bincount(speakers, text.is_question) / np.bincount(speakers)
    return [
        np.ones(len(text)),
        is_first,
        turn_lengths[turns],
        np.append(0, turn_lengths)[turns] * is_first,
        (words / words.sum())[speakers],
        np.clip(5 * (asks[speakers] - text.is_question.mean()), -2, 2),
        speakers == speakers[0],
    ]


def _position(starts: Floats, seconds: int) -> list[Floats]:
    """Returns five columns on the recording's length, and the distance from its two ends."""
    nearness = [np.exp(-time / scale) for time in (starts, seconds - starts) for scale in (40, 240)]
    return [*nearness, np.log(np.clip(seconds, 300, 15_000) / 3000)]


def _pauses(text: TextStream) -> Floats:
    """Returns how unusually long the pause before each sentence is. It is zero without pauses."""
    pauses = np.log1p(np.clip(text.starts - np.append(text.starts[0], text.ends[:-1]), 0, 10))
    return np.asarray(np.clip((pauses - pauses.mean()) / (pauses.std() + 0.1), -1, 4))


def _slide_changes(starts: Floats, video: VideoStream | None) -> Floats:
    """Returns the log likelihood ratio of a topic's start, at the sentences that open a new shot.

    A return to an earlier camera does not count. The more new shots there are, the less each says,
    so a video that never changes and one that always does both give zero.
    """
    if video is None or len(starts) < 2:
        return np.zeros(len(starts))
    times = video.new_shot_starts
    nearest = np.searchsorted((starts[1:] + starts[:-1]) / 2, times)
    opens_shot = np.zeros(len(starts))
    opens_shot[nearest[np.abs(starts[nearest] - times) <= _MAX_CUE_DISTANCE_SECONDS]] = 1
    log_ratio = np.log(_SLIDE_RECALL / max(opens_shot.mean(), 1e-6))
    return np.asarray(opens_shot * np.clip(log_ratio, 0, _MAX_SLIDE_LOG_ODDS))


def _dot(rows: Floats, others: Floats) -> Floats:
    return np.asarray(np.einsum("nd,nd->n", rows, others))
