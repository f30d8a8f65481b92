"""Runs TruNet on continuous talk: a podcast, a lecture, an interview or a vlog.

The sentence BAN scores each sentence's start. The proposals are the stories that are likely under
those scores and the expected length, and the tiling with the best expected F1 is chosen. There is
no FF-LSTM here: on shows that it had not seen, one made the result slightly worse.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.models.trunet.boundary_constraints import move_scores_to_allowed
from nextcut_engine.models.trunet.boundary_scores import MAX_LOG_ODDS, BoundaryScores
from nextcut_engine.models.trunet.inference import StoryDetector
from nextcut_engine.models.trunet.inputs import MIN_TALK_FRACTION, STREAMS, Streams, TextStream
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.models.trunet.network import TalkNet, TruNet
from nextcut_engine.models.trunet.partitions import Partitions
from nextcut_engine.models.trunet.sentence_features import (
    SentenceFeatures,
    extract_sentence_features,
)
from nextcut_engine.models.trunet.sentence_network import REFERENCE_SECONDS, SentenceBatch

_MEAN_SECONDS_RANGE = (30, 900)
# `BoundaryScores.boundary` assumes that about one second in seven is a boundary.
_LOG_ODDS_OFFSET = 4.0


def is_talk(streams: Streams) -> bool:
    """Returns whether the words lead: they fill most of a video, or much of anything else."""
    if (text := streams.words) is None or not streams.is_spoken:
        return False
    speech_seconds = np.sum(text.ends - text.starts)
    return streams.picture is None or bool(speech_seconds > MIN_TALK_FRACTION * streams.seconds)


def detector_for(model: TruNet, streams: Streams) -> StoryDetector:
    """Returns the detector that suits a recording, of those that the model has networks for."""
    kind = TalkDetector if model.talk is not None and is_talk(streams) else StoryDetector
    return kind(model, streams)


@dataclass(frozen=True)
class TalkDetector(StoryDetector):
    """Finds the chapters of one recording of talk."""

    # The BANs to use, or None for all. Training uses the one that has not seen the recording.
    members: Sequence[int] | None = None

    @cached_property
    def features(self) -> SentenceFeatures:
        """The input of the BANs."""
        return extract_sentence_features(self.streams)

    @cached_property
    def sentence_outputs(self) -> tuple[Floats, Floats]:
        """Each sentence's log boundary rate and background logit, as the mean of the BANs."""
        batch, bans = SentenceBatch.of([self.features]), self._talk.bans
        with torch.inference_mode():
            outputs = [
                torch.cat(bans[member].eval()(batch)[:2])
                for member in self.members or range(len(bans))
            ]
        log_rates, background_logits = torch.stack(outputs).mean(0).numpy()
        # The first sentence starts no second story.
        return np.append(-np.inf, log_rates[1:]), background_logits

    @cached_property
    def length_features(self) -> Floats:
        """The logs of the duration, and of how frequent the BAN's boundaries and sure ones are."""
        rates, seconds = np.exp(self.sentence_outputs[0]).clip(0, 1), self.streams.seconds
        expected = seconds / REFERENCE_SECONDS
        ratios = [seconds / 3600, (rates.sum() + 1) / (expected + 1)]
        ratios.append((10 * np.sum(rates**2) + 1) / (expected + 1))
        return np.log(ratios).astype(np.float32)

    @cached_property
    def boundary_scores(self) -> BoundaryScores:
        """The BAN's scores, each on the second at which its sentence starts."""
        streams, (log_rates, background_logits) = self.streams, self.sentence_outputs
        starts = np.rint(self._text.starts).astype(int).clip(0, streams.seconds)
        boundary = np.full(streams.seconds + 1, -np.inf)
        np.logaddexp.at(boundary, starts, log_rates + _LOG_ODDS_OFFSET)
        boundary = move_scores_to_allowed(boundary, streams).clip(None, MAX_LOG_ODDS - 1)
        boundary[list(streams.breaks)], boundary[[0, -1]] = np.inf, -np.inf
        current = np.searchsorted(starts, np.arange(streams.seconds), "right") - 1
        with torch.inference_mode():
            log_length = float(self._talk.length(torch.from_numpy(self.length_features)))
        return BoundaryScores(
            background=1 / (1 + np.exp(-background_logits[current.clip(0, None)])),
            boundary=boundary.clip(-MAX_LOG_ODDS, MAX_LOG_ODDS),
            typical_seconds=float(np.clip(np.exp(log_length), *_MEAN_SECONDS_RANGE)),
            stream_weights=np.array([name == "words" for name in STREAMS], float),
            encodings=np.zeros((streams.seconds, 0)),
        )

    @cached_property
    def partitions(self) -> Partitions:
        """The likely ways to cut the recording into stories of its usual length."""
        scores, breaks = self.boundary_scores, self.streams.breaks
        count = max(scores.seconds / scores.typical_seconds, len(breaks) + 1.1)
        return Partitions.of(scores, count, breaks)

    def propose(self) -> Ints:
        """Returns the stories that are likely in a partition of the usual length."""
        return self.partitions.proposals

    def score(self, spans: Ints) -> ScoredIntervals:
        """Scores each span by how well it is expected to match a true story."""
        if not len(spans):
            return ScoredIntervals(spans, np.zeros(0))
        return ScoredIntervals(spans, self.partitions.expected_matches(spans))

    def detect(self) -> ScoredIntervals:
        """Chooses the tiling with the best expected F1, and drops its stories of background."""
        stories = self.partitions.best_stories(self.boundary_scores.typical_seconds)
        background = self.boundary_scores.background
        return stories.take(np.array([background[a:b].mean() < 0.5 for a, b in stories.spans]))

    @property
    def _talk(self) -> TalkNet:
        assert self.model.talk is not None
        return self.model.talk

    @property
    def _text(self) -> TextStream:
        assert self.streams.words is not None
        return self.streams.words
