"""What the BANs say of each sentence of a recording, as proposals and the FF-LSTM take it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nextcut_engine.arrays import Floats, Ints, l2_normalize, prefix_sums
from nextcut_engine.models.trunet.boundary_constraints import SentenceGaps
from nextcut_engine.models.trunet.inputs import Streams, TextStream
from nextcut_engine.models.trunet.sentence_network import REFERENCE_SECONDS
from nextcut_engine.models.trunet.shorts.ban import BEST, END, GOOD, HIGHLIGHT, INSIDE, START
from nextcut_engine.models.trunet.shorts.proposals import (
    MAX_BOUNDARY_PROBABILITY,
    STORY_COVERAGE,
    CutPoints,
    LengthRange,
    Proposals,
)

NUM_SHORTS_FEATURES = 18
# A proposal is read in 12 steps: single sentences around its edges, and quarters between them.
_STEPS_INSIDE = slice(2, 10)
_CONTENT_DIM = 48
_MIN_SECOND_LOOKS, _SECONDS_PER_SECOND_LOOK = 40, 30
# A sentence that is too unlikely a start to get one seldom opens well.
_UNSEEN_OPENING_LOGIT = -1.5


@dataclass(frozen=True)
class SentenceScores:
    """The outputs of the BANs for shorts and for chapters, with a row for each sentence."""

    streams: Streams
    # From `ShortsBAN`: (sentences, 6).
    logits: Floats
    # As in `SentenceOutputs`.
    log_chapter_rates: Floats
    # The second look: the logit that a passage's first words stand alone, if it starts at this
    # sentence. Only the `likely_starts` have one.
    opening_logits: Mapping[int, float] = field(default_factory=dict)

    @property
    def text(self) -> TextStream:
        """The recording's sentences."""
        assert self.streams.words is not None
        return self.streams.words

    @cached_property
    def gaps(self) -> SentenceGaps:
        """The gaps between sentences that are the `cut_points`."""
        return SentenceGaps.of(self.text, self.streams.seconds)

    @cached_property
    def probabilities(self) -> Floats:
        """The `logits` as probabilities."""
        return np.asarray(1 / (1 + np.exp(-self.logits)))

    def cut_points(self, lengths: LengthRange) -> CutPoints:
        """Scores the gaps: for short lengths as shorts' edges, and for long ones as chapters'."""
        following, share = self.gaps.next_sentence, lengths.story_share
        starts = np.append(self.probabilities[:, START], 0)
        ends = np.append(0, self.probabilities[:, END])
        # A short may not start with an answer, so it starts with the question.
        starts = np.add.reduceat(starts, following)
        chapters = np.add.reduceat(np.exp(np.append(self.log_chapter_rates, -np.inf)), following)
        chapters *= (REFERENCE_SECONDS / lengths.usual) ** share
        chapters[[0, -1]] = 1
        boundaries = np.minimum(1 - np.exp(-chapters), MAX_BOUNDARY_PROBABILITY)

        def blend(rates: Floats) -> Floats:
            return np.asarray((1 - share) * np.log(rates + 1e-6) + share * np.log(chapters + 1e-6))

        in_shorts = float(self.probabilities[:, INSIDE] @ (self.text.ends - self.text.starts))
        return CutPoints(
            closes_at=self.gaps.starts,
            opens_at=self.gaps.ends,
            log_start_rates=blend(starts),
            log_end_rates=blend(ends[following]),
            boundaries=boundaries,
            short_seconds=(1 - share) * in_shorts + share * STORY_COVERAGE * self.streams.seconds,
            breaks=np.array(self.streams.breaks, int),
        )

    def likely_starts(self) -> list[int]:
        """Returns the sentences that are worth a second look, as the first of a passage."""
        rows = self.gaps.next_sentence[:-1]
        rates = np.add.reduceat(self.probabilities[:, START] + np.exp(self.log_chapter_rates), rows)
        count = _MIN_SECOND_LOOKS + self.streams.seconds // _SECONDS_PER_SECOND_LOOK
        return sorted(rows[np.argsort(-rates, kind="stable")[:count]].tolist())

    def openings(self, edges: Ints) -> Floats:
        """Returns the chance that each passage's first words stand alone."""
        logits = np.full(len(self.text), _UNSEEN_OPENING_LOGIT if self.opening_logits else 0.0)
        logits[list(self.opening_logits)] = list(self.opening_logits.values())
        return np.asarray(1 / (1 + np.exp(-logits[self.gaps.next_sentence[edges[:, 0]]])))

    def mean_probabilities(self, edges: Ints) -> Floats:
        """Returns the means of the `probabilities` over passages, by time: (passages, 6)."""
        seconds = (self.text.ends - self.text.starts)[:, None] + 0.1
        sums = prefix_sums(np.hstack([self.probabilities, np.ones_like(seconds)]) * seconds)
        totals = np.diff(sums[self.gaps.next_sentence[edges]], axis=1)[:, 0]
        return np.asarray(totals[:, :-1] / totals[:, -1:]).clip(1e-4, 1 - 1e-4)

    def content(self, edges: Ints) -> Floats:
        """Returns a unit vector for what each passage is about."""
        sums = prefix_sums(self.text.centred_embeddings)
        return l2_normalize(np.diff(sums[self.gaps.next_sentence[edges]], axis=1)[:, 0])

    def steps(self, proposals: Proposals, lengths: LengthRange) -> Floats:
        """Returns the FF-LSTM's input, with shape (proposals, 12, `NUM_SHORTS_FEATURES`)."""
        first, end = np.split(self.gaps.next_sentence[proposals.edges], 2, axis=1)
        body_first = np.minimum(first + 2, end)
        body_end = np.maximum(end - 2, body_first)
        bounds = np.hstack(
            [
                first + np.arange(-2, 2),
                np.rint(body_first + (body_end - body_first) * np.linspace(0, 1, 5)).astype(int),
                np.maximum(end - 1, body_end),
                end + np.arange(3),
            ]
        ).clip(0, len(self.text))
        sizes = np.diff(bounds)[..., None]
        means = np.diff(self._row_sums[bounds], axis=1) / sizes.clip(1)
        content = np.diff(self._content_sums[bounds], axis=1)
        rest = np.repeat(content[:, _STEPS_INSIDE].sum(1, keepdims=True), sizes.shape[1], axis=1)
        rest[:, _STEPS_INSIDE] -= content[:, _STEPS_INSIDE]
        is_inside = np.zeros(sizes.shape)
        is_inside[:, _STEPS_INSIDE] = 1
        seconds = self.text.ends[end[:, 0] - 1] - self.text.starts[first[:, 0]]
        of_proposal = [
            proposals.log_probabilities.clip(-12) / 3 + 2,
            np.log(proposals.matches).clip(-8) / 2 + 1,
            np.log(seconds.clip(1) / lengths.usual).clip(-1.5, 1),
        ]
        columns = [
            means,
            is_inside,
            sizes == 0,
            2 * np.sum(l2_normalize(content) * l2_normalize(rest), -1, keepdims=True),
            np.repeat(np.stack(of_proposal, 1)[:, None], sizes.shape[1], axis=1),
        ]
        return np.concatenate(columns, -1, dtype=np.float32)

    @cached_property
    def _row_sums(self) -> Floats:
        logits, text = self.logits.clip(-8, 4), self.text
        columns = [
            *(logits[:, [START, END]] / 2 + 2).T,
            *(4 * self.probabilities[:, [START, END]]).T,
            logits[:, INSIDE] + 1,
            logits[:, GOOD] - 0.7,
            logits[:, BEST] + 1.5,
            logits[:, HIGHLIGHT] + 4,
            self.log_chapter_rates.clip(-8) / 2 + 2.5,
            4 * np.exp(self.log_chapter_rates).clip(0, 0.5),
            text.is_question,
            np.log(text.word_counts) - 2.5,
        ]
        return prefix_sums(np.stack(columns, 1))

    @cached_property
    def _content_sums(self) -> Floats:
        """Prefix sums of the embeddings, made smaller by a fixed random projection."""
        embeddings = self.text.centred_embeddings
        shape = embeddings.shape[1], _CONTENT_DIM
        return prefix_sums(embeddings @ np.random.default_rng(0).standard_normal(shape, np.float32))
