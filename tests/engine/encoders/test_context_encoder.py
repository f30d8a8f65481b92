"""Tests the context encoder: its windows, and its 8-bit version against the trained one."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from nextcut_engine.arrays import l2_normalize
from nextcut_engine.encoders.adapters import CONTEXT_ADAPTER
from nextcut_engine.encoders.context_windows import (
    WINDOW_TOKENS,
    covering_windows,
    pooling_matrix,
    shortened_tokens,
)
from nextcut_engine.encoders.minilm import load_tokenizer
from nextcut_engine.runtime.task import Task
from talks import GERMAN, LINES

# A sentence is given as its tokens.
TOKENIZER = SimpleNamespace(ids=list)


def test_a_long_sentence_keeps_both_of_its_ends():
    empty, whole, long = shortened_tokens([[], range(10, 30), range(10, 110)], TOKENIZER)
    assert (empty, whole) == ([2], [*range(10, 30), 2])
    assert long == [*range(10, 28), *range(104, 110), 2]


@pytest.mark.parametrize("count", [0, 1, 2, 8, 9, 10, 300])
@pytest.mark.parametrize("sizes", [(0, 2), (0, 40), (99, 100)])
def test_the_windows_embed_each_sentence_once_and_with_its_neighbours(count, sizes):
    lengths = np.random.default_rng(count).integers(*sizes, count)
    sentences = shortened_tokens([[10 + n] * size for n, size in enumerate(lengths)], TOKENIZER)
    embedded, means = [], []
    for window, rows in covering_windows(sentences):
        own = window.rows[rows]
        assert len(window.tokens) <= WINDOW_TOKENS
        assert window.rows == range(max(0, own.start - 2), min(count, own.stop + 2))
        padded = np.array([*window.tokens, 999, 999])
        embedded += own
        means += list(pooling_matrix(window, len(padded))[rows] @ padded)
    assert embedded == list(range(count))
    assert means == pytest.approx([np.mean(tokens) for tokens in sentences], rel=1e-5)


@pytest.mark.slow
def test_in_8_bits_it_agrees_with_the_model_that_was_trained(store):
    from transformers import BertModel

    lines = [*LINES, "Yes.", "", "今天我们聊聊面包。", "very " * 300, *GERMAN.splitlines()]
    folder = CONTEXT_ADAPTER.base.fetch(Task())
    model = BertModel.from_pretrained(folder, add_pooling_layer=False, **CONTEXT_ADAPTER.config)
    windows = list(covering_windows(shortened_tokens(lines, load_tokenizer(folder))))

    @torch.no_grad()
    def embed(window):
        states = model(torch.tensor([window.tokens])).last_hidden_state[0].numpy()
        return pooling_matrix(window, len(states)) @ states

    unadapted = np.concatenate([embed(window)[rows] for window, rows in windows])
    for name, tensor in model.state_dict().items():
        tensor[:] = torch.from_numpy(CONTEXT_ADAPTER.adapt(name, tensor.numpy()))
    expected = np.concatenate([embed(window)[rows] for window, rows in windows])
    found = store.encoders.minilm.encode_in_context(lines, Task())

    assert np.sum(l2_normalize(found) * l2_normalize(expected), 1).min() > 0.99
    assert np.linalg.norm(found - expected) < 0.1 * np.linalg.norm(unadapted - expected)
    assert store.encoders.minilm.encode_in_context([], Task()).shape == (0, 384)


@pytest.mark.slow
def test_an_opening_that_refers_back_is_judged_below_one_that_names_its_subject(store):
    passages = [LINES[row : row + 3] for row in (13, 18, 4, 16)]
    logits = store.encoders.minilm.judge_openings(passages, Task())
    assert logits[:2].min() > logits[2:].max()
    assert store.encoders.minilm.judge_openings([], Task()).shape == (0,)


def test_the_adapter_is_the_one_that_stored_models_were_trained_on():
    """A user's model of format 3 reads its output. Another adapter needs a new format."""
    assert CONTEXT_ADAPTER.revision == "24e9e0da6fa5819102b67a0849c6104b14c2b486"
