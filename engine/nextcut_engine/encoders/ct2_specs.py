"""Fills CTranslate2's description of BERT, T5 or Whisper with a download's weights, in 8 bits.

CTranslate2's own converter gives the same model. But it loads the whole checkpoint through
transformers and copies most of it, which takes over 2 GB.
"""

from typing import Any

import numpy as np
from ctranslate2 import specs
from ctranslate2.specs.common_spec import Activation, EmbeddingsMerge

from nextcut_engine.encoders.downloaded_weights import DownloadedWeights

_FULL_RANGE, _REDUCED_RANGE = 127, 63


def build_spec(weights: DownloadedWeights, reduce_range: bool) -> Any:
    """Returns the model's specification. `convert_to_ct2` explains `reduce_range`."""
    kind = {"bert": _Bert, "t5": _T5, "whisper": _Whisper}[weights.config["model_type"]]
    return kind(weights, _REDUCED_RANGE if reduce_range else _FULL_RANGE).build()


class _Builder:
    def __init__(self, weights: DownloadedWeights, linear_range: int) -> None:
        self._weights, self._config, self._linear_range = weights, weights.config, linear_range

    def build(self) -> Any:
        raise NotImplementedError

    def _linear(self, spec: Any, *names: str) -> None:
        """Sets a linear layer or a convolution. Several layers become one, with all their rows."""
        self._quantize(spec, names, self._linear_range)
        read, shapes = self._weights.read, self._weights.shapes
        if any(f"{name}.bias" in shapes for name in names):
            spec.bias = np.concatenate(
                [
                    read(f"{name}.bias")
                    if f"{name}.bias" in shapes
                    else np.zeros(shapes[f"{name}.weight"][0], np.float32)
                    for name in names
                ]
            )

    def _embeddings(self, spec: Any, name: str) -> None:
        self._quantize(spec, (name,), _FULL_RANGE)

    def _quantize(self, spec: Any, names: tuple[str, ...], limit: int) -> None:
        """Rounds the weights to integers of at most `limit`, with a scale for each row."""
        integers, scales = [], []
        for block in (block for name in names for block in self._weights.blocks(f"{name}.weight")):
            rows = block.reshape(len(block), -1)
            scales.append(limit / np.abs(rows).max(axis=1).clip(min=1e-12))
            integers.append(
                np.rint(rows * scales[-1][:, None]).astype(np.int8).reshape(block.shape)
            )
        spec.weight, spec.weight_scale = np.concatenate(integers), np.concatenate(scales)

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma = self._weights.read(f"{name}.weight")
        if f"{name}.bias" in self._weights.shapes:
            spec.beta = self._weights.read(f"{name}.bias")

    def _attention(self, spec: Any, query: str, key: str, value: str, output: str) -> None:
        # Attention to the encoder reads its queries from other states, so it has a layer more.
        inputs = [(query, key, value)] if len(spec.linear) == 2 else [(query,), (key, value)]
        for layer, names in zip(spec.linear, [*inputs, (output,)], strict=True):
            self._linear(layer, *names)

    def _vocabulary(self) -> list[str]:
        """Returns the tokens by id, with a made-up one for each unused row of the embeddings."""
        tokenizer = self._weights.read_json("tokenizer.json")
        pieces = tokenizer["model"]["vocab"]
        if isinstance(pieces, dict):
            tokens = {number: piece for piece, number in pieces.items()}
        else:
            tokens = {number: piece for number, (piece, _) in enumerate(pieces)}
        tokens |= {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
        return [tokens.get(row, f"<unused {row}>") for row in range(self._config["vocab_size"])]


class _Bert(_Builder):
    def build(self) -> Any:
        encoder = specs.TransformerEncoderSpec(
            self._config["num_hidden_layers"],
            self._config["num_attention_heads"],
            pre_norm=False,
            activation=Activation.GELU,
            layernorm_embedding=True,
            num_source_embeddings=2,
            embeddings_merge=EmbeddingsMerge.ADD,
        )
        encoder.scale_embeddings = False
        self._embeddings(encoder.embeddings[0], "embeddings.word_embeddings")
        self._embeddings(encoder.embeddings[1], "embeddings.token_type_embeddings")
        positions = self._weights.read("embeddings.position_embeddings.weight")
        encoder.position_encodings.encodings = positions
        self._norm(encoder.layernorm_embedding, "embeddings.LayerNorm")
        for number, layer in enumerate(encoder.layer):
            name = f"encoder.layer.{number}"
            parts = "self.query", "self.key", "self.value", "output.dense"
            self._attention(layer.self_attention, *(f"{name}.attention.{part}" for part in parts))
            self._norm(layer.self_attention.layer_norm, f"{name}.attention.output.LayerNorm")
            self._linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
            self._linear(layer.ffn.linear_1, f"{name}.output.dense")
            self._norm(layer.ffn.layer_norm, f"{name}.output.LayerNorm")
        spec = specs.TransformerEncoderModelSpec(encoder)
        spec.config.layer_norm_epsilon = self._config["layer_norm_eps"]
        spec.register_vocabulary(self._vocabulary())
        return spec


class _T5(_Builder):
    """T5 1.1, as Flan-T5 is: with gated feed-forward layers, and an output layer of its own."""

    def build(self) -> Any:
        spec = specs.TransformerSpec.from_config(
            (self._config["num_layers"], self._config["num_decoder_layers"]),
            self._config["num_heads"],
            pre_norm=True,
            activation=Activation.GELUTanh,
            ffn_glu=True,
            relative_attention_bias=True,
            rms_norm=True,
        )
        self._embeddings(spec.encoder.embeddings[0], "shared")
        self._embeddings(spec.decoder.embeddings, "shared")
        self._stack(spec.encoder, "encoder")
        self._stack(spec.decoder, "decoder")
        self._linear(spec.decoder.projection, "lm_head")
        tokens = self._vocabulary()
        spec.register_source_vocabulary(tokens)
        spec.register_target_vocabulary(tokens)
        start = tokens[self._config["decoder_start_token_id"]]
        spec.config.bos_token = spec.config.decoder_start_token = start
        return spec

    def _stack(self, spec: Any, side: str) -> None:
        spec.scale_embeddings = False
        self._norm(spec.layer_norm, f"{side}.final_layer_norm")
        # All the layers use the first one's.
        first = f"{side}.block.0.layer.0.SelfAttention"
        bias = self._weights.read(f"{first}.relative_attention_bias.weight")
        distance = np.int32(self._config["relative_attention_max_distance"])
        for number, layer in enumerate(spec.layer):
            name = f"{side}.block.{number}.layer"
            layer.self_attention.relative_attention_bias = bias
            layer.self_attention.relative_attention_max_distance = distance
            attentions = {"SelfAttention": layer.self_attention}
            if side == "decoder":
                attentions["EncDecAttention"] = layer.attention
            for place, (kind, attention) in enumerate(attentions.items()):
                attention.queries_scale = 1.0
                self._attention(attention, *(f"{name}.{place}.{kind}.{part}" for part in "qkvo"))
                self._norm(attention.layer_norm, f"{name}.{place}.layer_norm")
            last = f"{name}.{len(attentions)}"
            self._linear(layer.ffn.linear_0, f"{last}.DenseReluDense.wi_0")
            self._linear(layer.ffn.linear_0_noact, f"{last}.DenseReluDense.wi_1")
            self._linear(layer.ffn.linear_1, f"{last}.DenseReluDense.wo")
            self._norm(layer.ffn.layer_norm, f"{last}.layer_norm")


class _Whisper(_Builder):
    def build(self) -> Any:
        spec = specs.WhisperSpec(
            *(
                self._config[f"{side}_{count}"]
                for side in ("encoder", "decoder")
                for count in ("layers", "attention_heads")
            )
        )
        self._linear(spec.encoder.conv1, "model.encoder.conv1")
        self._linear(spec.encoder.conv2, "model.encoder.conv2")
        self._stack(spec.encoder, "encoder")
        self._stack(spec.decoder, "decoder")
        self._embeddings(spec.decoder.embeddings, "model.decoder.embed_tokens")
        self._linear(spec.decoder.projection, "model.decoder.embed_tokens")
        generation = self._weights.read_json("generation_config.json")
        spec.config.suppress_ids = generation["suppress_tokens"]
        spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
        spec.config.alignment_heads = generation["alignment_heads"]
        spec.config.lang_ids = sorted(generation["lang_to_id"].values())
        spec.register_vocabulary(self._vocabulary())
        return spec

    def _stack(self, spec: Any, side: str) -> None:
        positions = self._weights.read(f"model.{side}.embed_positions.weight")
        spec.position_encodings.encodings = positions
        self._norm(spec.layer_norm, f"model.{side}.layer_norm")
        for number, layer in enumerate(spec.layer):
            name = f"model.{side}.layers.{number}"
            attentions = {"self_attn": layer.self_attention}
            if side == "decoder":
                attentions["encoder_attn"] = layer.attention
            for kind, attention in attentions.items():
                parts = "q_proj", "k_proj", "v_proj", "out_proj"
                self._attention(attention, *(f"{name}.{kind}.{part}" for part in parts))
                self._norm(attention.layer_norm, f"{name}.{kind}_layer_norm")
            self._linear(layer.ffn.linear_0, f"{name}.fc1")
            self._linear(layer.ffn.linear_1, f"{name}.fc2")
            self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
