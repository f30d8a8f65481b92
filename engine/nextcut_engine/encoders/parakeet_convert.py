"""Converts a transformers checkpoint of Parakeet to two 8-bit ONNX models.

Exporting through torch would take twice the checkpoint's 2.5 GB of memory. This reads one tensor at
a time.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from onnx import TensorProto

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.downloaded_weights import DownloadedWeights
from nextcut_engine.encoders.onnx_graph import Graph

# The encoder's frames in 30 seconds, with a few to spare.
_MAX_FRAMES = 384
_EPSILON = 1e-5
_CHANNELS_AT_ONCE = 16


def convert_parakeet(folder: Path, target: Path) -> None:
    """Writes `encoder.onnx` and `decoder.onnx`, with the configuration and the tokenizer."""
    target.mkdir()
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(folder / name, target / name)
    _Encoder(folder, Graph(target / "encoder.onnx", {"spectrogram": np.float32})).write()
    step = Graph(
        target / "decoder.onnx", {"frame": np.float32, "token": np.int64, "state": np.float32}
    )
    _Decoder(folder, step).write()


class _Network:
    def __init__(self, folder: Path, graph: Graph) -> None:
        weights, self._graph, self._add = DownloadedWeights(folder), graph, graph.add
        self._read, self._config = weights.read, weights.config

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        return self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _linear(self, name: str, rows: str, factor: float = 1) -> str:
        weight = self._read(f"{name}.weight")
        return self._graph.linear(rows, factor * weight.reshape(len(weight), -1))


class _Encoder(_Network):
    """A FastConformer. It turns a spectrogram of the shape (1, 1, steps, bands) into frames."""

    def write(self) -> None:
        states = self._subsample("spectrogram")
        self._length = self._add("Shape", states, start=1, end=2)
        for layer in range(self._config["encoder_config"]["num_hidden_layers"]):
            name = f"encoder.layers.{layer}"
            for norm, part, module in (
                ("feed_forward1", "feed_forward1", self._feed_forward),
                ("self_att", "self_attn", self._attention),
                ("conv", "conv", self._convolution),
                ("feed_forward2", "feed_forward2", self._feed_forward),
            ):
                change = module(f"{name}.{part}", self._normalize(f"{name}.norm_{norm}", states))
                states = self._add("Add", states, change)
            states = self._normalize(f"{name}.norm_out", states)
        self._graph.save(self._graph.linear(states, *self._pair("encoder_projector")))

    def _subsample(self, spectrogram: str) -> str:
        def convolve(layer: int, image: str, channels: slice = slice(None)) -> str:
            weight, bias = (p[channels] for p in self._pair(f"encoder.subsampling.layers.{layer}"))
            is_depthwise = layer in (2, 5)
            halving = {"strides": [2, 2], "pads": [1] * 4} if weight.shape[-1] > 1 else {}
            groups = len(weight) if is_depthwise else 1
            image = self._add("Conv", image, weight, bias, group=groups, **halving)
            return image if is_depthwise else self._add("Relu", image)

        # The first layer's output would take 100 MB. The second shrinks each channel on its own, so
        # the two work on a few channels at a time.
        count = self._config["encoder_config"]["subsampling_conv_channels"]
        parts = (slice(at, at + _CHANNELS_AT_ONCE) for at in range(0, count, _CHANNELS_AT_ONCE))
        shrunk = (convolve(2, convolve(0, spectrogram, part), part) for part in parts)
        image = self._add("Concat", *shrunk, axis=1)
        for layer in (3, 5, 6):
            image = convolve(layer, image)
        rows = self._add("Reshape", self._add("Transpose", image, perm=[0, 2, 1, 3]), [0, 0, -1])
        weight, bias = self._pair("encoder.subsampling.linear")
        return self._add("Add", self._add("MatMul", rows, weight.T), bias)

    def _feed_forward(self, name: str, rows: str) -> str:
        hidden = self._swish(self._linear(f"{name}.linear1", rows))
        return self._linear(f"{name}.linear2", hidden, factor=0.5)

    def _attention(self, name: str, rows: str) -> str:
        queries, keys, values = (self._linear(f"{name}.{part}_proj", rows) for part in "qkv")
        content_bias = self._read(f"{name}.bias_u")
        by_content = self._add("Add", queries, content_bias.ravel())
        mixed = self._add(
            "MultiHeadAttention",
            *(by_content, keys, values, "", "", self._scores_by_distance(name, queries)),
            num_heads=len(content_bias),
        )
        return self._linear(f"{name}.o_proj", mixed)

    def _scores_by_distance(self, name: str, queries: str) -> str:
        """Returns Transformer-XL's term for relative positions: (1, heads, frames, frames)."""
        add, length, bias = self._add, self._length, self._read(f"{name}.bias_v")
        heads, width = bias.shape
        keys = self._read(f"{name}.relative_k_proj.weight") @ _distance_codes(bias.size).T
        keys = (keys / width**0.5).reshape(heads, width, -1).astype(np.float16)
        first, end = add("Sub", [_MAX_FRAMES], length), add("Add", [_MAX_FRAMES], length)
        near = add("Cast", add("Slice", keys, first, end, [2]), to=TensorProto.FLOAT)
        by_head = add("Add", add("Reshape", queries, [1, -1, heads, width]), bias)
        scores = add("MatMul", add("Transpose", by_head, perm=[0, 2, 1, 3]), near)
        # Read with rows that are one shorter, each row moves by one, from distances to frames.
        flat = add(
            "Slice", add("Reshape", scores, [1, heads, -1]), add("Sub", length, [1]), [-1], [2]
        )
        shifted = add("Reshape", flat, add("Concat", [1, heads], length, [-1], axis=0))
        return add("Slice", shifted, [0], length, [3])

    def _convolution(self, name: str, rows: str) -> str:
        add, doubled = self._add, self._linear(f"{name}.pointwise_conv1", rows)
        signal, gate = self._graph.add_many("Split", 2, doubled, axis=2)
        gated = add("Mul", signal, add("Sigmoid", gate))
        # The batch normalisation is merged into the kernel.
        gain, bias = self._pair(f"{name}.norm")
        gain = gain / np.sqrt(self._read(f"{name}.norm.running_var") + _EPSILON)
        bias = bias - gain * self._read(f"{name}.norm.running_mean")
        kernel = (self._read(f"{name}.depthwise_conv.weight") * gain[:, None, None])[:, None]
        # ONNX Runtime is quicker with images than with sequences.
        image = add("Transpose", add("Unsqueeze", gated, [1]), perm=[0, 3, 1, 2])
        pads = [0, kernel.shape[-1] // 2] * 2
        image = add("Conv", image, kernel, bias, group=len(kernel), pads=pads)
        rows = add("Squeeze", add("Transpose", image, perm=[0, 2, 3, 1]), [1])
        return self._linear(f"{name}.pointwise_conv2", self._swish(rows))

    def _normalize(self, name: str, rows: str) -> str:
        return self._add("LayerNormalization", rows, *self._pair(name), epsilon=_EPSILON)

    def _swish(self, rows: str) -> str:
        return self._add("Mul", rows, self._add("Sigmoid", rows))


class _Decoder(_Network):
    """One step of the transducer: the logits of a token and of its duration, and the next state.

    `state` has two rows for each layer of the LSTM, as they were before the last `token`.
    """

    def write(self) -> None:
        add, state = self._add, []
        rows = add("Gather", self._read("decoder.embedding.weight"), "token")
        for layer in range(self._config["num_decoder_layers"]):
            hidden, cell = (add("Gather", "state", [2 * layer + row]) for row in range(2))
            gates = add("Add", *self._gate_terms(layer, ih=rows, hh=hidden))
            admit, keep, candidate, show = self._graph.add_many("Split", 4, gates, axis=1)
            admitted = add("Mul", add("Sigmoid", admit), add("Tanh", candidate))
            cell = add("Add", add("Mul", add("Sigmoid", keep), cell), admitted)
            rows = add("Mul", add("Sigmoid", show), add("Tanh", cell))
            state += [rows, cell]
        prediction = self._graph.linear(rows, *self._pair("decoder.decoder_projector"))
        joint = add("Relu", add("Add", prediction, "frame"))
        logits = self._graph.linear(joint, *self._pair("joint.head"))
        self._graph.save(logits, add("Concat", *state, axis=0))

    def _gate_terms(self, layer: int, **inputs: str) -> Iterator[str]:
        for kind, rows in inputs.items():
            names = (f"decoder.lstm.{part}_{kind}_l{layer}" for part in ("weight", "bias"))
            yield self._graph.linear(rows, *map(self._read, names))


def _distance_codes(width: int) -> Floats:
    """Returns sines and cosines in turn, with a row for each distance from the largest down."""
    distances = np.arange(_MAX_FRAMES - 1, -_MAX_FRAMES - 1, -1)
    angles = np.outer(distances, 10_000 ** (-np.arange(0, width, 2) / width))
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, width).astype(np.float32)
