"""SigLIP's two encoders, written with torch's functions.

Importing transformers' SigLIP would take seconds, and 160 MB for as long as the engine runs.
"""

from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

_LAYERS, _HEADS, _PATCH_PIXELS, _EPSILON = 12, 12, 16, 1e-6


class SiglipNetwork:
    """The base model, with the weights of a transformers checkpoint."""

    def __init__(self, folder: Path, device: str) -> None:
        weights = load_file(folder / "model.safetensors")
        self._weights = {name: tensor.float().to(device) for name, tensor in weights.items()}

    def embed_images(self, pixels: Tensor) -> Tensor:
        """Returns a row for each image of the shape (3, 224, 224), with values from -1 to 1."""
        kernel = self._get("vision_model.embeddings.patch_embedding")
        patches = functional.conv2d(pixels, *kernel, _PATCH_PIXELS).flatten(2).mT
        states = self._normalize("vision_model.post_layernorm", self._encode("vision", patches))
        # One learnt query pools the patches.
        head, weights = "vision_model.head", self._weights
        projections = (
            weights[f"{head}.attention.in_proj_{p}"].chunk(3) for p in ("weight", "bias")
        )
        inputs = weights[f"{head}.probe"].expand(len(states), -1, -1), states, states
        pooled = self._attend(f"{head}.attention", *map(functional.linear, inputs, *projections))
        return self._feed_forward(head, "layernorm", pooled)[:, 0]

    def embed_texts(self, tokens: Tensor) -> Tensor:
        """Returns a row for each row of 64 tokens."""
        embeddings = self._weights["text_model.embeddings.token_embedding.weight"][tokens]
        last = self._encode("text", embeddings)[:, -1]
        return self._linear("text_model.head", self._normalize("text_model.final_layer_norm", last))

    def _encode(self, side: str, states: Tensor) -> Tensor:
        states = states + self._weights[f"{side}_model.embeddings.position_embedding.weight"]
        for layer in (f"{side}_model.encoder.layers.{number}" for number in range(_LAYERS)):
            normalized = self._normalize(f"{layer}.layer_norm1", states)
            parts = (self._linear(f"{layer}.self_attn.{part}_proj", normalized) for part in "qkv")
            states = states + self._attend(f"{layer}.self_attn", *parts)
            states = self._feed_forward(layer, "layer_norm2", states)
        return states

    def _attend(self, name: str, *queries_keys_values: Tensor) -> Tensor:
        queries, keys, values = (
            rows.view(*rows.shape[:2], _HEADS, -1).transpose(1, 2) for rows in queries_keys_values
        )
        mixed = functional.scaled_dot_product_attention(queries, keys, values)
        return self._linear(f"{name}.out_proj", mixed.transpose(1, 2).flatten(2))

    def _feed_forward(self, layer: str, norm: str, states: Tensor) -> Tensor:
        hidden = self._linear(f"{layer}.mlp.fc1", self._normalize(f"{layer}.{norm}", states))
        return states + self._linear(
            f"{layer}.mlp.fc2", functional.gelu(hidden, approximate="tanh")
        )

    def _linear(self, name: str, rows: Tensor) -> Tensor:
        return functional.linear(rows, *self._get(name))

    def _normalize(self, name: str, rows: Tensor) -> Tensor:
        return functional.layer_norm(rows, rows.shape[-1:], *self._get(name), _EPSILON)

    def _get(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
