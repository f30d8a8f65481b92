"""Reads a downloaded model a tensor at a time, so that converting it takes little memory."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.adapters import Adapter

_ROWS_PER_BLOCK = 8192


class DownloadedWeights:
    """The configuration and the tensors in a download folder, with any adapter merged in.

    The file is opened for each read, since the pages of an open one would stay in memory.
    """

    def __init__(self, folder: Path, adapter: Adapter | None = None) -> None:
        self.folder, self._path, self._adapter = folder, folder / "model.safetensors", adapter
        self.config = self.read_json("config.json") | dict(adapter.config if adapter else {})
        with safe_open(self._path, "np") as file:
            names = file.keys()
            self.shapes = {name: file.get_slice(name).get_shape() for name in names}

    def read_json(self, name: str) -> Any:
        """Returns the contents of one of the folder's JSON files."""
        return json.loads((self.folder / name).read_bytes())

    def read(self, name: str) -> Floats:
        """Returns a whole tensor."""
        return np.concatenate(list(self.blocks(name)))

    def blocks(self, name: str) -> Iterator[Floats]:
        """Yields a tensor some rows at a time. A table of embeddings can be most of a model."""
        count = self.shapes[name][0]
        for first in range(0, count, _ROWS_PER_BLOCK):
            rows = slice(first, min(first + _ROWS_PER_BLOCK, count))
            with safe_open(self._path, "np") as file:
                block = np.asarray(file.get_slice(name)[rows], np.float32)
            yield self._adapter.adapt(name, block, rows) if self._adapter else block
