"""The recipe for the networks for shorts."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from nextcut_engine.models.trunet.network import TruNet
from nextcut_engine.models.trunet.sentence_features import extract_sentence_features
from nextcut_engine.models.trunet.shorts.ban import NUM_WORDING_FEATURES, ShortsBAN
from nextcut_engine.models.trunet.shorts.network import ShortsNet
from nextcut_engine.models.trunet.shorts.proposals import LengthRange
from nextcut_engine.models.trunet.shorts.wording import WordingHead
from nextcut_engine.models.trunet.shorts_ranking import score_sentences
from nextcut_engine.models.trunet.talk import TalkDetector
from nextcut_engine.runtime.task import Task
from nextcut_training.common.trainer import TrainConfig
from nextcut_training.stories.shorts.corpus import ShortsExample
from nextcut_training.stories.shorts.fit_ban import TargetSentences, fit_shorts_ban
from nextcut_training.stories.shorts.fit_judge import LabelledProposals, fit_judge
from nextcut_training.stories.talk.recipes import without_speakers

# The lengths that the shorts were labelled for.
LABELLED_LENGTHS = LengthRange(20, 90)
_BAN_CONFIG = TrainConfig(steps_per_epoch=800, learning_rate=3e-3, weight_decay=3.0)
JUDGE_CONFIG = TrainConfig(steps_per_epoch=600, weight_decay=1.0)
# What an episode weighs if it has only highlights.
_HIGHLIGHTS_WEIGHT = 0.15


def train_shorts(
    start: TruNet,
    head: WordingHead,
    folds: Sequence[Sequence[ShortsExample]],
    seed: int,
    task: Task,
) -> TruNet:
    """Returns a copy of `start` with new networks for shorts.

    Fold i holds the shows that the chapters' BAN i left out. The shorts' BAN i starts from that one
    and leaves them out too. The FF-LSTM then learns from scores as unsure as a user's will be.
    """
    model = copy.deepcopy(start)
    assert model.talk is not None
    model.config = replace(model.config, shorts_members=len(folds))
    torch.manual_seed(seed)
    model.shorts = networks = ShortsNet(model.config.talk_width, len(folds))
    networks.wording = head
    targets = [[_target_sentences(head, example) for example in fold] for fold in folds]
    rng, proposals = np.random.default_rng(seed), []
    for member, ban in enumerate(networks.bans):
        assert isinstance(ban, ShortsBAN)
        ban.sentences.load_state_dict(model.talk.bans[member].state_dict())
        others = [t for fold, of_fold in enumerate(targets) if fold != member for t in of_fold]
        config = replace(_BAN_CONFIG, seed=seed * 100 + member)
        fit_shorts_ban(ban, others, config, task.part(member, len(folds) + 1))
        for example in folds[member]:
            if example.context is not None:
                chapters = TalkDetector(model, without_speakers(example.streams), [member])
                sentences = score_sentences(networks, chapters, example.context, [member])
                proposals.append(
                    LabelledProposals.of(sentences, example.labels, LABELLED_LENGTHS, rng)
                )
    subtask = task.part(len(folds), len(folds) + 1)
    fit_judge(networks.judge, proposals, replace(JUDGE_CONFIG, seed=seed), subtask)
    return model.eval()


def _target_sentences(head: WordingHead, example: ShortsExample) -> TargetSentences:
    text = example.streams.words
    assert text is not None
    wording = np.zeros((len(text), NUM_WORDING_FEATURES), np.float16)
    if example.context is not None:
        with torch.inference_mode():
            wording[:] = head.features(torch.from_numpy(example.context)[None].float())[0].numpy()
    # The copy's cached arrays, which are large, are freed with it.
    features = extract_sentence_features(replace(example.streams, words=replace(text)))
    weight = len(text) * (1 if example.labels.is_complete else _HIGHLIGHTS_WEIGHT)
    targets = example.labels.sentence_targets(text.starts, text.ends)
    return TargetSentences(features, wording, targets, weight)
