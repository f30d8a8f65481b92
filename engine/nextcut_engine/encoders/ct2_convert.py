"""Converts models to CTranslate2's 8-bit format, which is at least twice as fast on a CPU."""

from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nextcut_engine.encoders.adapters import Adapter
from nextcut_engine.encoders.converted import converted_folder
from nextcut_engine.runtime.task import Task


def convert_to_ct2(folder: Path, task: Task, adapter: Adapter | None = None) -> Path:
    """Returns the folder of a model's CTranslate2 version, converting it if need be.

    `folder` holds a model from the Hugging Face hub, and is named after its revision. An `adapter`
    is merged into its weights.
    """
    revision = adapter.revision if adapter else folder.name
    name = f"{revision}-{version('ctranslate2')}"
    return converted_folder(name, partial(_convert, folder, adapter), task)


def _convert(folder: Path, adapter: Adapter | None, target: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
            options["config"].update(adapter.config if adapter else {})
            model = super().load_model(model_class, path, **options)
            if adapter:
                adapter.merge_into(model)
            return model

    converter = Converter(str(folder), copy_files=["tokenizer.json"])
    converter.convert(str(target), quantization="int8")
