"""A recording whose shorts were judged: by a labeller throughout, or by the user in a review."""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.random import Generator

from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.models.trunet.inputs import Streams
from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.models.trunet.shorts.proposals import LengthRange
from nextcut_engine.models.trunet.shorts.sentences import SentenceScores
from nextcut_engine.models.trunet.shorts_ranking import score_sentences
from nextcut_engine.models.trunet.talk import TalkDetector
from nextcut_training.stories.shorts.fit_judge import LabelledProposals
from nextcut_training.stories.shorts.labels import ShortsLabels


@dataclass(frozen=True)
class JudgedShorts:
    """A recording of speech, with its graded passages of one range of lengths."""

    name: str
    # The SHA-256 digests of the files that it came from.
    sources: frozenset[str]
    streams: Streams
    # The sentences' contextual embeddings.
    context: Floats
    # In seconds of the streams.
    labels: ShortsLabels
    lengths: LengthRange
    # Adds the openings encoder's scores, as `with_second_look` does.
    second_look: Callable[[SentenceScores], SentenceScores]

    @property
    def size(self) -> int:
        """The number of graded passages."""
        return len(self.labels.grades)

    @property
    def passages(self) -> Floats:
        """The graded passages, moved onto whole sentences."""
        text = self.streams.words
        assert text is not None
        return self.labels.on_sentences(text.starts, text.ends)

    @property
    def is_good(self) -> Flags:
        """Flags the passages of grade 2 or 3, which in a review are those that were kept."""
        return self.labels.grades >= 2

    def sentence_scores(self, model: TruNet) -> SentenceScores:
        """Runs the BANs of a model that has networks for shorts, and then the second look."""
        return self.second_look(self._ban_scores(model))

    def labelled_proposals(self, model: TruNet, rng: Generator) -> LabelledProposals:
        """Returns the FF-LSTM's training data."""
        return LabelledProposals.of(self._ban_scores(model), self.labels, self.lengths, rng)

    def _ban_scores(self, model: TruNet) -> SentenceScores:
        assert model.shorts is not None
        return score_sentences(model.shorts, TalkDetector(model, self.streams), self.context)
