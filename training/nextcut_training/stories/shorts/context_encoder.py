"""Fine-tunes the context encoder, an adapter over the text model, together with its head."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.adapters import CONTEXT_ADAPTER, Adapter
from nextcut_engine.encoders.context_windows import (
    WINDOW_TOKENS,
    pooling_matrix,
    shortened_tokens,
    window_from,
)
from nextcut_engine.models.trunet.shorts.wording import ROLES, WordingHead
from nextcut_engine.runtime.task import Task
from nextcut_training.common.lora import adapter_of, add_adapter
from nextcut_training.common.precision import mixed_precision
from nextcut_training.common.trainer import TrainConfig, train_loop, training_device
from nextcut_training.stories.examples import Example
from nextcut_training.stories.podcasts import TOLERANCE_SECONDS, Episode, is_evenly_spaced
from nextcut_training.stories.talk.dataset import label_likelihood

# The encoder leaves these shows out, so that settings can be chosen on them.
VALIDATION_SHOWS = (
    "changelog-friends",
    "devtools-fm",
    "huberman-lab",
    "zh-coffeeplus",
    "zh-siwen-bailei",
    "zh-wenti-qingnian",
)
_RANK = 16
_CONFIG = TrainConfig(steps_per_epoch=2600, learning_rate=1.5e-3, warmup_fraction=0.04)
# Windows from anywhere in an episode with labelled shorts, and windows around a chapter's start.
_SHORTS_WINDOWS, _CHAPTER_WINDOWS = 8, 4
_UNPUNCTUATED_FRACTION = 0.1
_PUNCTUATION = re.compile(r"[^\w\s']")
_ROLE_WEIGHTS = {"start": 3, "end": 3, "inside": 0.5, "good": 0.5, "best": 0.5, "turn": 0.5}
_CHAPTER_WEIGHT, _CHAPTER_RATE_WEIGHT = 0.15, 1.0
_SENTENCES_PER_WINDOW, PADDING = 12, 1


@dataclass(frozen=True)
class LabelledWording:
    """One episode's sentences as tokens, with their labels."""

    sentences: list[list[int]]
    starts: Floats
    # For each of the `ROLES`: 1, 0, or NaN where it is not known. Shape (sentences, roles).
    roles: Floats
    chapter_starts: Floats
    tolerance_seconds: float

    @classmethod
    def of(cls, episode: Episode, tokenizer: Any) -> "LabelledWording":
        starts, ends = episode.sentence_boundaries[:-1], episode.sentence_boundaries[1:]
        labels = dict.fromkeys(ROLES, np.full(len(starts), np.nan))
        if episode.graded_shorts is not None:
            shorts = episode.shorts()
            labels["start"], labels["end"] = (
                np.isin(starts, shorts[:, 0]),
                np.isin(ends, shorts[:, 1]),
            )
            for grade, role in enumerate(("inside", "good", "best"), 1):
                labels[role] = (
                    np.searchsorted(np.sort(episode.shorts(grade).ravel()), starts, "right") % 2
                )
        if len(set(episode.speakers)) > 1:
            speakers = np.array(
                [sentence.speaker for sentence in episode.sentences_with_speakers()]
            )
            labels["turn"] = np.append(True, speakers[1:] != speakers[:-1])
        chapters = episode.chapters() if episode.chapter_starts else np.zeros((0, 2))
        chapter_starts = chapters[: 0 if is_evenly_spaced(chapters) else None, 0][1:]
        if len(chapter_starts):
            labels["chapter"] = np.isin(starts, chapter_starts)
        texts = [sentence.text for sentence in episode.sentences]
        return cls(
            sentences=shortened_tokens(texts, tokenizer),
            starts=starts,
            roles=np.stack([labels[role] for role in ROLES], 1).astype(np.float32),
            chapter_starts=chapter_starts,
            tolerance_seconds=TOLERANCE_SECONDS.get(episode.timing, Example.tolerance_seconds),
        )

    @property
    def has_shorts(self) -> bool:
        return not np.isnan(self.roles[0, ROLES.index("start")])


def label_wording(
    episodes: Sequence[Episode], tokenizer: Any, rng: Generator
) -> list[LabelledWording]:
    """Labels one show's episodes. A few lose their punctuation, as automatic captions have none."""
    labelled = []
    for episode in episodes:
        if episode.paragraphs and (episode.chapter_starts or episode.graded_shorts is not None):
            paragraphs = episode.paragraphs
            if rng.random() < _UNPUNCTUATED_FRACTION:
                paragraphs = [(t, unpunctuated(text)) for t, text in paragraphs]
            # The copy's sentences, which are large, are freed with it.
            labelled.append(LabelledWording.of(replace(episode, paragraphs=paragraphs), tokenizer))
    return labelled


class _Batch(NamedTuple):
    tokens: Tensor
    # From `pooling_matrix`: (windows, sentences, tokens).
    pooling: Tensor
    roles: Tensor
    # For the windows around a chapter's start, which come last: the log likelihood of its label,
    # if it really starts at each sentence.
    chapter_log_likelihoods: Tensor


def train_context_encoder(
    shows: Sequence[Sequence[LabelledWording]], seed: int, task: Task
) -> tuple[dict[str, Tensor], WordingHead]:
    """Returns the adapter's tensors, and the head that was trained with it."""
    device, encoder = training_device(), adaptable_minilm(CONTEXT_ADAPTER, seed, task)
    head, sampler = WordingHead(), _Sampler(shows, np.random.default_rng(seed))

    def loss(batch: _Batch) -> Tensor:
        batch = _Batch(*(tensor.to(device) for tensor in batch))
        with mixed_precision():
            states = encoder(batch.tokens, batch.tokens != PADDING).last_hidden_state
        return _loss(head(batch.pooling @ states.float())[1], batch)

    def batches(_: int) -> Iterator[_Batch]:
        return (sampler.batch() for _ in range(_CONFIG.steps_per_epoch))

    train_loop(nn.ModuleList([encoder, head]), batches, loss, replace(_CONFIG, seed=seed), task)
    return adapter_of(encoder), head


def adaptable_minilm(adapter: Adapter, seed: int, task: Task) -> nn.Module:
    """Returns the text model in the shape that `adapter` is for, with an untrained adapter."""
    from transformers import BertModel

    encoder: nn.Module = BertModel.from_pretrained(
        adapter.base.fetch(task),
        num_hidden_layers=adapter.config["num_hidden_layers"],
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
        add_pooling_layer=False,
        attn_implementation="eager",
    )
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    add_adapter(encoder, "^encoder", _RANK)
    return encoder


def unpunctuated(text: str) -> str:
    """Returns a text as automatic captions have it."""
    return _PUNCTUATION.sub(" ", text.lower())


def _loss(logits: Tensor, batch: _Batch) -> Tensor:
    """Returns the roles' cross entropy, plus that of finding where each chapter starts."""
    weights = [_ROLE_WEIGHTS.get(role, _CHAPTER_RATE_WEIGHT) for role in ROLES]
    weight = logits.new_tensor(weights) * ~batch.roles.isnan()
    roles = binary_cross_entropy_with_logits(
        logits, batch.roles.nan_to_num(), weight, reduction="sum"
    )
    likelihoods = batch.chapter_log_likelihoods
    chapter = logits[-len(likelihoods) :, :, ROLES.index("chapter")]
    chapter = chapter.masked_fill(likelihoods.isinf(), -1e4).log_softmax(1)
    found = (chapter + likelihoods.clamp(min=-30)).logsumexp(1).mean()
    return roles / (_SHORTS_WINDOWS * _SENTENCES_PER_WINDOW) - _CHAPTER_WEIGHT * found


class _Sampler:
    """Draws windows. Those for shorts do not repeat until all the text has been seen."""

    def __init__(self, shows: Sequence[Sequence[LabelledWording]], rng: Generator) -> None:
        self._rng = rng
        self._with_shorts = [e for show in shows for e in show if e.has_shorts]
        self._queue: list[tuple[LabelledWording, int]] = []
        self._chapters = [(e, start) for show in shows for e in show for start in e.chapter_starts]
        # A show counts by the square root of its chapters, and less if their times are loose.
        weights = [
            (sum(len(other.chapter_starts) for other in show) + 300) ** -0.5 / e.tolerance_seconds
            for show in shows
            for e in show
        ]
        counts = [len(e.chapter_starts) for show in shows for e in show]
        self._chapter_weights = np.repeat(weights, counts) / np.dot(weights, counts)

    def batch(self) -> _Batch:
        places = [self._next_for_shorts() for _ in range(_SHORTS_WINDOWS)]
        picks = self._rng.choice(len(self._chapters), _CHAPTER_WINDOWS, p=self._chapter_weights)
        chapters = [self._chapters[pick] for pick in picks]
        places += [(e, self._first_row_around(e, start)) for e, start in chapters]
        windows = [window_from(episode.sentences, first) for episode, first in places]
        roles = [e.roles[window.rows] for (e, _), window in zip(places, windows, strict=True)]
        likelihoods = [np.zeros(len(window.rows)) for window in windows[:_SHORTS_WINDOWS]]
        for index, (episode, start) in enumerate(chapters, _SHORTS_WINDOWS):
            distances = np.abs(episode.starts[windows[index].rows] - start)
            likelihood = label_likelihood(distances, episode.tolerance_seconds)
            likelihoods.append(np.log(likelihood + 1e-12))
            # These windows were chosen by their labels, so they say nothing about any rate.
            roles[index][:, np.array(ROLES) != "turn"] = np.nan
        tokens = _padded([np.array(window.tokens) for window in windows], PADDING)
        return _Batch(
            tokens=nn.functional.pad(tokens, (0, WINDOW_TOKENS - tokens.shape[1]), value=PADDING),
            pooling=_padded([pooling_matrix(window, WINDOW_TOKENS) for window in windows], 0),
            roles=_padded(roles, np.nan),
            chapter_log_likelihoods=_padded(likelihoods, -np.inf)[_SHORTS_WINDOWS:].float(),
        )

    def _next_for_shorts(self) -> tuple[LabelledWording, int]:
        if not self._queue:
            for episode in self._with_shorts:
                first = int(self._rng.integers(10))
                while first < len(episode.sentences):
                    self._queue.append((episode, first))
                    first = window_from(episode.sentences, first).rows.stop
            self._queue = [self._queue[row] for row in self._rng.permutation(len(self._queue))]
        return self._queue.pop()

    def _first_row_around(self, episode: LabelledWording, start: float) -> int:
        """Returns the first row of a window that has the time `start` well inside it."""
        row = int(np.searchsorted(episode.starts, start))
        lengths = [len(tokens) for tokens in episode.sentences[max(0, row - 40) : row]]
        tokens_before = self._rng.uniform(0.15, 0.8) * WINDOW_TOKENS
        return row - int(np.sum(np.cumsum(lengths[::-1]) < tokens_before))


def _padded(arrays: Sequence[np.ndarray], value: float) -> Tensor:
    return pad_sequence([torch.from_numpy(array) for array in arrays], True, value)
