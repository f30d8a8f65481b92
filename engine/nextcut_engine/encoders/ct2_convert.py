"""Converts models to CTranslate2's 8-bit format, which is at least twice as fast on a CPU."""

from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from nextcut_engine.encoders.adapters import Adapter
from nextcut_engine.encoders.converted import converted_folder
from nextcut_engine.runtime.task import Task


def convert_to_ct2(
    folder: Path, task: Task, adapter: Adapter | None = None, reduce_range: bool = False
) -> Path:
    """Returns the folder of a model's CTranslate2 version, converting it if need be.

    `folder` holds a model from the Hugging Face hub, and is named after its revision. An `adapter`
    is merged into its weights. With `reduce_range`, the weights that are multiplied get 7 bits, so
    that the 16-bit sums of a CPU without VNNI cannot overflow.
    """
    revision = adapter.revision if adapter else folder.name
    name = f"{revision}-{version('ctranslate2')}{'-reduced' * reduce_range}"
    return converted_folder(name, partial(_convert, folder, adapter, reduce_range), task)


def _convert(folder: Path, adapter: Adapter | None, reduce_range: bool, target: Path) -> None:
    from ctranslate2.converters import TransformersConverter
    from ctranslate2.specs.model_spec import visit_spec

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
            options["config"].update(adapter.config if adapter else {})
            model = super().load_model(model_class, path, **options)
            if adapter:
                adapter.merge_into(model)
            return model

        def _load(self) -> Any:
            spec = super()._load()
            if reduce_range:
                visit_spec(spec, _quantize_in_reduced_range)
            return spec

    converter = Converter(str(folder), copy_files=["tokenizer.json"])
    converter.convert(str(target), quantization=None if reduce_range else "int8")


def _quantize_in_reduced_range(layer: Any, name: str, value: Any) -> None:
    """Rounds a layer's weights to integers, with a scale for each row. Other values stay."""
    from ctranslate2.specs.common_spec import EmbeddingsSpec

    if not name.endswith("/weight") or not hasattr(layer, "weight_scale"):
        return
    rows, limit = value.detach().numpy(), 127 if isinstance(layer, EmbeddingsSpec) else 63
    layer.weight_scale = limit / np.abs(rows).max(axis=1).clip(min=1e-12)
    layer.weight = np.rint(rows * layer.weight_scale[:, None]).astype(np.int8)
