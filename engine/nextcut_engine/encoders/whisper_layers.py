"""Whisper's forward pass for a known text, written with torch's functions.

It gives the attention of single heads, which CTranslate2 does not. Importing transformers' Whisper
would take longer than aligning a minute of speech.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.mel import mel_filters
from nextcut_engine.media.audio import SAMPLE_RATE

_HEAD_DIM, _MEL_BANDS = 64, 80
_FFT_SAMPLES, _HOP_SAMPLES, _CLIP_SAMPLES = 400, 160, 30 * SAMPLE_RATE


class Whisper:
    """The network, with the weights of a transformers checkpoint."""

    def __init__(self, folder: Path, device: str) -> None:
        self._device = device
        config = json.loads((folder / "generation_config.json").read_bytes())
        self._start: int = config["decoder_start_token_id"]
        self.language_codes: list[str] = [name.strip("<|>") for name in config["lang_to_id"]]
        self.language_tokens: list[int] = list(config["lang_to_id"].values())
        self._weights = {
            name.removeprefix("model."): tensor.float().to(device)
            for name, tensor in load_file(folder / "model.safetensors").items()
        }
        self._layers = sum(name.endswith("encoder_attn.q_proj.bias") for name in self._weights)

    def encode(self, samples: Floats) -> Tensor:
        """Returns the encoder's states for up to 30 seconds of audio: one row every 20 ms."""
        states = _log_mel(samples).to(self._device)
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            states = functional.gelu(functional.conv1d(states, *self._get(name), stride, 1))
        states = states.T + self._weights["encoder.embed_positions.weight"]
        for layer in range(self._layers):
            states = self._self_attention(f"encoder.layers.{layer}", states, is_causal=False)
            states = self._feed_forward(f"encoder.layers.{layer}", states)
        return self._normalize("encoder.layer_norm", states)

    def language_logits(self, audio: Tensor) -> Tensor:
        """Returns a logit for each of the `language_codes`, from the encoder's states."""
        # The other rows are a third of the file, and stay on disk as long as nothing reads them.
        languages = self._weights["decoder.embed_tokens.weight"][self.language_tokens]
        return languages @ self.decode([self._start], audio)[0]

    def decode(self, tokens: Sequence[int], audio: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the last token's final state, and the cross-attention.

        The attention has the shape (layers, heads, tokens, rows of `audio`).
        """
        embeddings = self._weights["decoder.embed_tokens.weight"]
        positions = self._weights["decoder.embed_positions.weight"][: len(tokens)]
        states, attention = embeddings[list(tokens)] + positions, []
        for layer in range(self._layers):
            name = f"decoder.layers.{layer}"
            states = self._self_attention(name, states, is_causal=True)
            normalized = self._normalize(f"{name}.encoder_attn_layer_norm", states)
            queries, keys, values = self._heads(f"{name}.encoder_attn", normalized, audio)
            attention.append((queries @ keys.mT / _HEAD_DIM**0.5).softmax(-1))
            states = states + self._join(f"{name}.encoder_attn", attention[-1] @ values)
            states = self._feed_forward(name, states)
        return self._normalize("decoder.layer_norm", states[-1]), torch.cat(attention)

    def _self_attention(self, layer: str, states: Tensor, is_causal: bool) -> Tensor:
        normalized = self._normalize(f"{layer}.self_attn_layer_norm", states)
        heads = self._heads(f"{layer}.self_attn", normalized, normalized)
        mixed = functional.scaled_dot_product_attention(*heads, is_causal=is_causal)
        return states + self._join(f"{layer}.self_attn", mixed)

    def _heads(self, name: str, states: Tensor, attended: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the queries, keys and values, each of the shape (1, heads, rows, 64)."""
        queries, keys, values = (
            self._linear(f"{name}.{part}_proj", rows)
            .view(1, len(rows), -1, _HEAD_DIM)
            .transpose(1, 2)
            for part, rows in (("q", states), ("k", attended), ("v", attended))
        )
        return queries, keys, values

    def _join(self, name: str, heads: Tensor) -> Tensor:
        return self._linear(f"{name}.out_proj", heads[0].transpose(0, 1).flatten(1))

    def _feed_forward(self, layer: str, states: Tensor) -> Tensor:
        hidden = self._linear(f"{layer}.fc1", self._normalize(f"{layer}.final_layer_norm", states))
        return states + self._linear(f"{layer}.fc2", functional.gelu(hidden))

    def _linear(self, name: str, rows: Tensor) -> Tensor:
        return functional.linear(rows, *self._get(name))

    def _normalize(self, name: str, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, rows.shape[-1:], *self._get(name))

    def _get(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")


def _log_mel(samples: Floats) -> Tensor:
    """Returns Whisper's input: the spectrogram of the samples, padded to 30 seconds."""
    padded = torch.from_numpy(np.pad(samples, (0, _CLIP_SAMPLES - len(samples)))).float()
    window = torch.hann_window(_FFT_SAMPLES)
    spectra = torch.stft(padded, _FFT_SAMPLES, _HOP_SAMPLES, window=window, return_complex=True)
    filters = torch.from_numpy(mel_filters(_MEL_BANDS, _FFT_SAMPLES))
    levels = (filters @ spectra[:, :-1].abs() ** 2).clamp(min=1e-10).log10()
    return (levels.clamp(min=levels.max() - 8) + 4) / 4
