"""Converts models to CTranslate2's 8-bit format, which is at least twice as fast on a CPU."""

import sys
from functools import partial
from pathlib import Path

from nextcut_engine.encoders.adapters import Adapter
from nextcut_engine.encoders.converted import converted_folder
from nextcut_engine.encoders.converted_names import ct2_name
from nextcut_engine.encoders.downloaded_weights import DownloadedWeights
from nextcut_engine.runtime.task import Task


def convert_to_ct2(
    folder: Path, task: Task, adapter: Adapter | None = None, reduce_range: bool = False
) -> Path:
    """Returns the folder of a model's CTranslate2 version, converting it if need be.

    `folder` holds a model from the Hugging Face hub, and is named after its revision. An `adapter`
    is merged into its weights. With `reduce_range`, the weights that are multiplied get 7 bits, so
    that the 16-bit sums of a CPU without VNNI cannot overflow.
    """
    name = ct2_name(adapter.revision if adapter else folder.name, reduce_range)
    return converted_folder(name, partial(_convert, folder, adapter, reduce_range), task)


def _convert(folder: Path, adapter: Adapter | None, reduce_range: bool, target: Path) -> None:
    # CTranslate2 imports torch if it can, for 500 MB. This process only converts, and needs none.
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    from nextcut_engine.encoders.ct2_specs import build_spec

    spec = build_spec(DownloadedWeights(folder, adapter), reduce_range)
    spec.register_file(str(folder / "tokenizer.json"))
    spec.validate()
    # This stores equal tensors once.
    spec.optimize()
    target.mkdir()
    spec.save(str(target))
