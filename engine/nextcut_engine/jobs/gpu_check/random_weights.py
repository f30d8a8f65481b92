"""Writes models of the real shapes with random weights, laid out like their download folders."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

Shapes = Mapping[str, tuple[int, ...]]

# For each size: the width, the layers of the encoder and of the decoder, and the mel bands.
_WHISPERS = {
    "tiny": (384, 4, 4, 80),
    "base": (512, 6, 6, 80),
    "small": (768, 12, 12, 80),
    "large-v3-turbo": (1280, 32, 4, 128),
}
_TEXT_TOKENS, _TIME_TOKENS = 50_257, 1501
_SPECIAL_TOKENS = "endoftext startoftranscript en de translate transcribe startofprev notimestamps"


def write_resnet(folder: Path) -> None:
    """Writes ResNet-50's convolutions and batch norms, under timm's names."""
    from nextcut_engine.encoders.resnet_layers import BLOCKS

    shapes: dict[str, tuple[int, ...]] = {}

    def add(conv: str, norm: str, outputs: int, inputs: int, side: int) -> None:
        shapes[f"{conv}.weight"] = outputs, inputs, side, side
        for part in ("weight", "bias", "running_mean", "running_var"):
            shapes[f"{norm}.{part}"] = (outputs,)

    add("conv1", "bn1", channels := 64, 3, 7)
    for stage, blocks in enumerate(BLOCKS, 1):
        width = 32 << stage
        add(f"layer{stage}.0.downsample.0", f"layer{stage}.0.downsample.1", 4 * width, channels, 1)
        for block in (f"layer{stage}.{number}" for number in range(blocks)):
            add(f"{block}.conv1", f"{block}.bn1", width, channels, 1)
            add(f"{block}.conv2", f"{block}.bn2", width, width, 3)
            add(f"{block}.conv3", f"{block}.bn3", channels := 4 * width, width, 1)
    _write_weights(folder, shapes, np.float32)


def write_siglip(folder: Path) -> None:
    """Writes SigLIP's base model, with a tokenizer that reads one byte at a time."""
    from transformers import SiglipConfig, SiglipModel

    _write_model(folder, SiglipModel, SiglipConfig())
    _new_tokenizer(256, model_max_length=64).save_pretrained(folder)


def write_whisper(size: str, folder: Path) -> None:
    """Writes one size of Whisper, with a tokenizer whose words mean nothing."""
    import transformers

    tokenizer = _new_tokenizer(_TEXT_TOKENS)
    names = _SPECIAL_TOKENS.split()
    tokenizer.add_special_tokens({"extra_special_tokens": [f"<|{name}|>" for name in names]})
    ids = {name: tokenizer.convert_tokens_to_ids(f"<|{name}|>") for name in names}
    tokenizer.save_pretrained(folder)

    width, encoder_layers, decoder_layers, bands = _WHISPERS[size]
    tokens: dict[str, Any] = {
        **dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), ids["endoftext"]),
        "decoder_start_token_id": ids["startoftranscript"],
    }
    sizes: dict[str, Any] = {"d_model": width, "vocab_size": len(tokenizer) + _TIME_TOKENS}
    for part, layers in (("encoder", encoder_layers), ("decoder", decoder_layers)):
        sizes[f"{part}_layers"], sizes[f"{part}_ffn_dim"] = layers, 4 * width
        sizes[f"{part}_attention_heads"] = width // 64
    config = transformers.WhisperConfig(num_mel_bins=bands, **sizes, **tokens)
    _write_model(folder, transformers.WhisperForConditionalGeneration, config)
    extractor: Any = transformers.WhisperFeatureExtractor
    extractor(feature_size=bands).save_pretrained(folder)
    generation: Any = transformers.GenerationConfig
    generation(
        **tokens,
        is_multilingual=True,
        lang_to_id={f"<|{code}|>": ids[code] for code in ("en", "de")},
        task_to_id={task: ids[task] for task in ("translate", "transcribe")},
        no_timestamps_token_id=ids["notimestamps"],
        prev_sot_token_id=ids["startofprev"],
        # One pass, with as many tokens as quick speech. Random times would cause many passes.
        max_new_tokens=128,
        suppress_tokens=list(range(ids["notimestamps"] + 2, config.vocab_size)),
        alignment_heads=[[decoder_layers - 1, 0]],
    ).save_pretrained(folder)


def _new_tokenizer(count: int, **options: Any) -> Any:
    """Returns a tokenizer with a token for each byte, and numbers up to `count` tokens in all."""
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import WhisperTokenizer

    pieces = sorted(ByteLevel.alphabet())
    # This letter stands for a space.
    pieces += (f"\u0120{number}" for number in range(len(pieces), count))
    vocabulary = {piece: token for token, piece in enumerate(pieces)}
    return WhisperTokenizer(vocabulary, pad_token="<|endoftext|>", **options)


def _write_model(folder: Path, kind: Any, config: Any) -> None:
    import torch

    # The model is built for its shapes alone. Initialising a large one would take half a minute.
    with torch.device("meta"):
        shapes = {name: tuple(weight.shape) for name, weight in kind(config).named_parameters()}
    config.architectures, config.dtype = [kind.__name__], "float32"
    config.save_pretrained(folder)
    _write_weights(folder, shapes, np.float16)


def _write_weights(folder: Path, shapes: Shapes, dtype: type[np.floating]) -> None:
    """Writes weights that keep each layer's output at about the size of its input."""
    rng = np.random.default_rng(0)
    # The tensors repeat parts of this, which is many times as quick as drawing every number.
    noise = rng.standard_normal(1_000_003, np.float32)

    def tensor(name: str, shape: tuple[int, ...]) -> np.ndarray:
        if len(shape) < 2 and not name.endswith(("bias", "running_mean")):
            return np.ones(shape, dtype)
        scale = math.prod(shape[1:]) ** -0.5 if len(shape) > 1 else 0.02
        part = np.roll(noise, rng.integers(len(noise)))[: math.prod(shape)]
        return np.resize((scale * part).astype(dtype), shape)

    tensors = {name: tensor(name, shape) for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
