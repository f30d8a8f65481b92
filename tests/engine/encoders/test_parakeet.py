"""Tests Parakeet's parts on made-up numbers, and the whole on a tiny model with random weights."""

import json
import shutil

import numpy as np
import onnxruntime
import pytest

from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.encoders.model_worker import free_model_worker
from nextcut_engine.encoders.onnx_graph import Graph
from nextcut_engine.encoders.parakeet import ParakeetTranscriber
from nextcut_engine.encoders.parakeet_convert import convert_parakeet
from nextcut_engine.encoders.parakeet_network import ParakeetNetwork, join_pieces
from nextcut_engine.encoders.term_boost import TermBoost
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.filler_words import without_fillers
from nextcut_engine.text.words import Word, distribute_words, join_words, split_words

PIECES = [" Mar", " Mor", "k", "c", " the"]
VOCABULARY = ["▁uh", *(f"▁w{number}" for number in range(1, 12))]


def quantised_product(folder, rows, weight, bias=None):
    graph = Graph(folder / "a.onnx", {"rows": np.float32})
    graph.save(graph.linear("rows", weight, bias))
    return onnxruntime.InferenceSession(folder / "a.onnx").run(None, {"rows": rows})[0]


def test_the_largest_integers_do_not_saturate(tmp_path):
    # The rotation turns such a row into equal values, all of which get the largest integer.
    rows = np.tile(np.eye(1, 32, dtype=np.float32), (8, 4))
    assert quantised_product(tmp_path, rows, rows) == pytest.approx(rows @ rows.T, rel=0.01)


def test_a_large_channel_does_not_swamp_a_quantised_product(tmp_path):
    random = np.random.default_rng(0)
    rows, weight = random.standard_normal((2, 320, 320), np.float32)
    rows[:, 7] *= 40
    weight[:, 7] /= 40
    ours, exact = quantised_product(tmp_path, rows, weight, weight[0]), rows @ weight.T + weight[0]
    assert np.linalg.norm(ours - exact) < 0.15 * np.linalg.norm(exact)
    assert (tmp_path / "a.weights").stat().st_size == weight.size


@pytest.mark.parametrize(
    ("terms", "steps", "expected"),
    [
        ([], [[9, 0, 0, 0, 0], [0, 0, 9, 6, 0]], " Mark"),
        (["Marc"], [[9, 0, 0, 0, 0], [0, 0, 9, 6, 0]], " Marc"),
        (["Marc"], [[8.5, 9, 0, 0, 0], [0, 0, 9, 6, 0]], " Marc"),
        (["Marc"], [[9, 0, 0, 0, 0], [0, 0, 9, -9, 0]], " Mark"),
        (["Marc"], [[0, 9, 0, 0, 0], [0, 0, 9, 8, 0]], " Mork"),
        (["Marc"], [[9, 0, 0, 0, 0], [0, 0, 0, -9, 9], [0, 0, 9, 8, 0]], " Mar thek"),
    ],
)
def test_a_term_wins_only_where_it_is_nearly_heard(terms, steps, expected):
    boost = TermBoost(terms, PIECES)
    assert "".join(PIECES[boost.choose(np.array(logits, float))] for logits in steps) == expected


def test_pieces_become_words_whose_punctuation_takes_no_time():
    texts = ["It", "'s", " ", "3", ".", "5", ".", " ", " Yes"]
    assert join_pieces(Word(n, n + 1, text) for n, text in enumerate(texts)) == [
        Word(0, 2, " It's"),
        Word(2, 6, " 3.5."),
        Word(8, 9, " Yes"),
    ]


@pytest.mark.parametrize(
    ("text", "is_english", "expected"),
    [
        ("Uh so it is uh cold. Um, iPhones work.", True, "So it is cold. iPhones work."),
        ("Is it done, uh? Yes. Um.", True, "Is it done? Yes."),
        ("Ähm, um acht Uhr.", False, "Um acht Uhr."),
        ("It is um late. Er kommt um acht.", True, "It is late. Er kommt um acht."),
        ("Um, um momento, por favor. Um, wait.", True, "Um, um momento, por favor. Wait."),
        ("Das weiß er, oder? Er, I think so.", True, "Das weiß er, oder? I think so."),
        ("Kommt er? Um. Sure.", True, "Kommt er? Sure."),
        ("He went to the ER.", True, "He went to the ER."),
    ],
)
def test_a_text_reads_well_without_its_fillers(text, is_english, expected):
    words = distribute_words(split_words(text), 0, 9)
    assert join_words(without_fillers(words, is_english)) == expected


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """transformers' Parakeet with random weights, and the folder that it is saved in."""
    import torch
    from transformers import ParakeetForTDT, ParakeetTDTConfig

    sizes = {"hidden_size": 64, "intermediate_size": 96, "subsampling_conv_channels": 8}
    counts = {"num_hidden_layers": 2, "num_attention_heads": 2, "num_mel_bins": 128}
    absent = dict.fromkeys(("attention_bias", "convolution_bias", "scale_input"), False)
    config = ParakeetTDTConfig(
        encoder_config=sizes | counts | absent,
        decoder_hidden_size=32,
        vocab_size=len(VOCABULARY) + 1,
        blank_token_id=len(VOCABULARY),
    )
    torch.manual_seed(0)
    model, folder = ParakeetForTDT(config).eval(), tmp_path_factory.mktemp("parakeet")
    # Fresh weights are so small, or so even, that leaving one out would not show.
    for name, tensor in model.state_dict().items():
        if tensor.dim() > 1 and "bias" not in name:
            tensor.normal_(0, 1.5 / tensor[0].numel() ** 0.5)
        elif tensor.is_floating_point():
            tensor.uniform_(*((-0.2, 0.2) if "bias" in name else (0.5, 1.5)))
    model.state_dict()["joint.head.bias"][config.blank_token_id] += 4.5
    model.save_pretrained(folder)
    vocabulary = {piece: token for token, piece in enumerate(VOCABULARY)}
    (folder / "tokenizer.json").write_text(json.dumps({"model": {"vocab": vocabulary}}))
    return model, folder


def swelling_noise(seconds):
    times = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    noise = np.random.default_rng(0).normal(0, 0.1, len(times))
    return (noise * (1.01 + np.sin(9 * times))).astype(np.float32)


@pytest.mark.slow
def test_without_rounding_it_writes_what_transformers_does(tiny, tmp_path, monkeypatch):
    from transformers import ParakeetFeatureExtractor

    def exact_linear(graph, rows, weight, bias=None):
        product = graph.add("MatMul", rows, weight.T)
        return product if bias is None else graph.add("Add", product, bias)

    (model, folder), clip = tiny, swelling_noise(6.03)
    monkeypatch.setattr(Graph, "linear", exact_linear)
    convert_parakeet(folder, tmp_path / "exact")
    network = ParakeetNetwork(tmp_path / "exact", 1)
    inputs = ParakeetFeatureExtractor(128)(clip, sampling_rate=SAMPLE_RATE, return_tensors="pt")
    frames, theirs = network.encode(clip), model.get_audio_features(**inputs).pooler_output[0]
    assert frames == pytest.approx(theirs.detach().numpy(), abs=0.002)

    blank = len(VOCABULARY)
    durations = [blank + 1 + index for index, _ in enumerate(model.config.durations)]
    options = {"decoder_start_token_id": blank, "suppress_tokens": durations, "max_new_tokens": 500}
    output = model.generate(**inputs, **options)
    tokens, ends = output.sequences[0].tolist(), 0.08 * output.durations[0].cumsum(0).numpy()
    expected = [
        (VOCABULARY[token][1:], pytest.approx(start), pytest.approx(end))
        for token, start, end in zip(tokens[1:], ends, ends[1:], strict=False)
        if token != blank
    ]
    assert [(w.text.strip(), w.start, w.end) for w in network.decode(frames)] == expected
    assert len({text for text, _, _ in expected}) > 3 and blank in tokens[1:]


@pytest.mark.slow
def test_a_download_is_converted_and_takes_clips_of_any_length(tiny, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny[1], tmp_path / "random weights é")
    monkeypatch.setattr(HubModel, "fetch", lambda *_: folder)
    clips = [swelling_noise(30), swelling_noise(0), np.zeros(SAMPLE_RATE, np.float32)]
    words, *_ = ParakeetTranscriber().transcribe(clips, "en", Task(), ["w3 w4"])
    free_model_worker()
    assert 25 < words[-1].end < 30.5
    assert " uh" not in {word.text for word in words}
