"""The rows that `eval` compares the shorts with: parts left out, and the paper's rivals."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from nextcut_engine.arrays import Ints
from nextcut_engine.models.trunet.intervals import ScoredIntervals, iou, nms
from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.models.trunet.proposals import dilated_merge
from nextcut_engine.models.trunet.shorts.ban import INSIDE, START
from nextcut_engine.models.trunet.shorts.network import JUDGE_OUTPUTS, JUDGE_WIDTH, shorts_ff_lstm
from nextcut_engine.models.trunet.shorts.proposals import LengthRange
from nextcut_engine.models.trunet.shorts.sentences import SentenceScores
from nextcut_engine.models.trunet.shorts.wording import WordingHead
from nextcut_engine.runtime.task import Task
from nextcut_training.stories.baselines import sliding_windows
from nextcut_training.stories.shorts.examples import JudgedShorts
from nextcut_training.stories.shorts.fit_judge import LabelledProposals, VsLSTM, fit_judge
from nextcut_training.stories.shorts.recipes import JUDGE_CONFIG
from nextcut_training.stories.shorts.results import TOP, ShortsPrediction, predict, predict_with

_TAG_LEVELS = np.arange(1, 10) / 10
# With this many proposals for each step, a rival sees each of them about four times.
_PROPOSALS_PER_STEP, _MIN_STEPS = 64, 10


def predict_ablations(
    model: TruNet, example: JudgedShorts, sentences: SentenceScores
) -> dict[str, ShortsPrediction]:
    """Returns the predictions of a model and of its ablations, by the name of their row."""
    assert model.shorts is not None
    default = predict_with(model.shorts.judge, sentences, example.lengths)
    without_wording = copy.deepcopy(model)
    assert without_wording.shorts is not None
    without_wording.shorts.wording = _NoWording()
    return {
        "default": default,
        "without the FF-LSTM": predict_with(None, sentences, example.lengths),
        "without the second look": predict_with(
            model.shorts.judge, replace(sentences, opening_logits={}), example.lengths
        ),
        "without the context encoder": predict(without_wording, example),
    } | {
        name: _score_like(default.proposals, spans, example.lengths)
        for name, spans in _other_proposals(sentences, example.lengths).items()
    }


def train_rivals(
    proposals: Sequence[LabelledProposals], seed: int, task: Task
) -> dict[str, nn.Module]:
    """Trains a new FF-LSTM and its rivals from the paper's Table 6, all in the same way."""
    steps = sum(len(recording.ious) for recording in proposals) // _PROPOSALS_PER_STEP
    steps = int(np.clip(steps, _MIN_STEPS, JUDGE_CONFIG.steps_per_epoch))
    config = replace(JUDGE_CONFIG, steps_per_epoch=steps, seed=seed)
    torch.manual_seed(seed)
    ff_lstm = shorts_ff_lstm()
    rivals: dict[str, tuple[nn.Module, bool]] = {
        "new FF-LSTM": (ff_lstm, False),
        "new LSTM": (shorts_ff_lstm(fast_forward=False), False),
        "vsLSTM": (VsLSTM(2 * JUDGE_WIDTH, JUDGE_OUTPUTS), False),
        "HD-VS": (copy.deepcopy(ff_lstm), True),
    }
    for index, (judge, by_ranking) in enumerate(rivals.values()):
        fit_judge(judge, proposals, config, task.part(index, len(rivals)), by_ranking=by_ranking)
    return {name: judge for name, (judge, _) in rivals.items()}


class _NoWording(WordingHead):
    """Gives the BANs zeros, as they get in the training windows that leave the wording out."""

    def features(self, embeddings: Tensor) -> Tensor:
        return torch.zeros_like(super().features(embeddings))


def _other_proposals(sentences: SentenceScores, lengths: LengthRange) -> dict[str, Ints]:
    """Returns the proposals of the paper's methods, which group seconds that lie in a story."""
    seconds, starts = sentences.streams.seconds, np.rint(sentences.text.starts).astype(int)
    current = (starts.searchsorted(np.arange(seconds), "right") - 1).clip(0)
    inside, begins = sentences.probabilities[current, INSIDE], sentences.probabilities[:, START]
    # As many beginnings as the BAN expects.
    beginnings = starts[np.argsort(-begins)[: round(float(begins.sum()))]]
    levels = [dilated_merge(inside > level, starts[:0]) for level in _TAG_LEVELS]
    return {
        "dilated merge": dilated_merge(inside > 0.5, beginnings),
        "TAG": np.unique(np.vstack(levels), axis=0),
        "sliding window": sliding_windows(seconds, lengths.usual),
    }


def _score_like(scored: ScoredIntervals, spans: Ints, lengths: LengthRange) -> ShortsPrediction:
    """Gives each span of an allowed length the score of the scored one that it overlaps most."""
    seconds = np.diff(spans)[:, 0]
    spans = spans[(lengths.shortest <= seconds) & (seconds <= lengths.longest)]
    scores = np.zeros(len(spans))
    if len(scored.spans):
        scores = scored.scores[iou(spans, scored.spans).argmax(1)]
    return ShortsPrediction(ScoredIntervals(spans, scores), spans[nms(spans, scores, 0)[:TOP]])
