"""Writes an ONNX model node by node, with its matrices quantised for ONNX Runtime."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from nextcut_engine.arrays import Floats

# An x86 processor without VNNI adds pairs of products in 16 bits, which larger weights overflow.
_MAX_WEIGHT = 64
_ROTATED_CHANNELS = 32
_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "MultiHeadAttention"}
_MAX_INLINE_BYTES = 1 << 16
# Weights can be mapped into memory from such offsets on every system.
_ALIGNMENT_BYTES = 1 << 16


class Graph:
    """A graph whose values are known by their names. Large constants go straight to a file."""

    def __init__(self, path: Path, inputs: Mapping[str, type[np.generic]]) -> None:
        self._path, self._weights = path, path.with_suffix(".weights")
        self._inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), None
            )
            for name, kind in inputs.items()
        ]
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Adds a node, and returns its output. An input that is not a name becomes a constant."""
        return self.add_many(operator, 1, *inputs, **attributes)[0]

    def add_many(self, operator: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        """Adds a node that has `count` outputs, and returns them."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = [f"{operator} {len(self._nodes)}.{index}" for index in range(count)]
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else None
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def linear(self, rows: str, weight: Floats, bias: Floats | None = None) -> str:
        """Adds `rows @ weight.T + bias`, which is computed with 8-bit integers.

        A few large channels would take up the integers' whole range. So the rows and the weight are
        both rotated first, which spreads those channels out and leaves the product as it is.
        """
        rotation = _hadamard(_ROTATED_CHANNELS)
        groups = self.add("MatMul", self.add("Reshape", rows, [-1, len(rotation)]), rotation)
        rows = self.add("Reshape", groups, self.add("Shape", rows))
        weight = (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
        scales = np.abs(weight).max(axis=1).clip(min=1e-12) / _MAX_WEIGHT
        integers = np.rint(weight / scales[:, None]).astype(np.int8).T
        offset = "" if bias is None else bias
        return self.add("DynamicQuantizeMatMul", rows, integers, scales, "", offset)

    def save(self, *outputs: str) -> None:
        """Writes the model, whose outputs are floats."""
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(
            self._nodes, self._path.stem, self._inputs, results, self._constants
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        self._path.write_bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        tensor = numpy_helper.from_array(np.asarray(value), f"constant {len(self._constants)}")
        if len(data := tensor.raw_data) > _MAX_INLINE_BYTES:
            with self._weights.open("ab") as file:
                file.write(bytes(-file.tell() % _ALIGNMENT_BYTES))
                place = {"location": self._weights.name, "offset": file.tell(), "length": len(data)}
                file.write(data)
            # A new message, since one that has held the data keeps its memory.
            tensor = TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type)
            tensor.data_location = TensorProto.EXTERNAL
            for key, entry in place.items():
                tensor.external_data.add(key=key, value=str(entry))
        self._constants.append(tensor)
        return tensor.name


def _hadamard(size: int) -> Floats:
    """Returns an orthogonal matrix whose entries differ only in sign. `size` is a power of two."""
    numbers = np.arange(size)
    signs = np.where(np.bitwise_count(numbers[:, None] & numbers) % 2, -1, 1)
    return np.asarray(signs / size**0.5, np.float32)
