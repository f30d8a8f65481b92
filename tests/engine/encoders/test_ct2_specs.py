"""Tests that our conversion for CTranslate2 gives the weights that its own converter does."""

import json

import numpy as np
import pytest

from nextcut_engine.encoders import downloaded_weights
from nextcut_engine.encoders.downloaded_weights import DownloadedWeights

WIDTH, TOKENS = 8, 20


def tiny_model(kind):
    import transformers

    if kind == "Bert":
        sizes = {"intermediate_size": 12, "num_hidden_layers": 2, "num_attention_heads": 2}
        return transformers.BertModel(
            transformers.BertConfig(vocab_size=TOKENS, hidden_size=WIDTH, **sizes)
        )
    if kind == "T5":
        sizes = {"d_model": WIDTH, "d_kv": 4, "d_ff": 12, "num_layers": 2, "num_heads": 2}
        flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        config = transformers.T5Config(vocab_size=TOKENS, decoder_start_token_id=0, **sizes, **flan)
        return transformers.T5ForConditionalGeneration(config)
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in {"layers": 2, "attention_heads": 2, "ffn_dim": 12}.items()
    }
    config = transformers.WhisperConfig(vocab_size=TOKENS, d_model=WIDTH, pad_token_id=0, **sizes)
    return transformers.WhisperForConditionalGeneration(config)


# Importing transformers' models takes seconds.
@pytest.mark.slow
@pytest.mark.parametrize("kind", ["Bert", "T5", "Whisper"])
def test_every_weight_and_setting_is_as_their_converter_has_it(kind, tmp_path, monkeypatch):
    from ctranslate2.converters import transformers as theirs
    from ctranslate2.specs import LayerSpec
    from safetensors.torch import save_file

    from nextcut_engine.encoders.ct2_specs import build_spec

    model = tiny_model(kind).requires_grad_(False)
    for parameter in model.parameters():
        parameter.normal_()
    tensors = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    save_file(tensors, tmp_path / "model.safetensors")
    generation = dict.fromkeys(("suppress_tokens", "begin_suppress_tokens", "alignment_heads"), ())
    for name, contents in {
        "config": model.config.to_dict(),
        "generation_config": generation | {"lang_to_id": {}},
        "tokenizer": {"model": {"vocab": {"a": 0}}, "added_tokens": []},
    }.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(contents))
    monkeypatch.setattr(downloaded_weights, "_ROWS_PER_BLOCK", 7)

    def variables(spec, quantization):
        # Unlike the model's own, this needs no vocabulary.
        LayerSpec.validate(spec)
        # They round in place, so layers must share no tensor.
        for value in spec.variables().values():
            if hasattr(value, "tensor"):
                value.tensor = value.tensor.clone()
        spec._quantize(quantization)
        found = spec.variables()
        return {name: found[name].numpy() for name in found if not name.startswith("pooler")}

    expected = variables(getattr(theirs, f"{kind}Loader")().get_model_spec(model), "int8")
    found = variables(build_spec(DownloadedWeights(tmp_path), reduce_range=False), None)
    assert found.keys() == expected.keys()
    assert [name for name in found if not np.array_equal(found[name], expected[name])] == []
