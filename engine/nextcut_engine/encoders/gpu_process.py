"""The functions that run inside the GPU worker, which holds the loaded networks."""

import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nextcut_engine.encoders.device import (
    free_unused_memory,
    is_out_of_memory,
    limit_memory,
    total_bytes,
    try_device,
)


class GpuError(Exception):
    """The GPU is missing or full, or it has failed. The same work can be done on the CPU."""


@dataclass(frozen=True)
class Network:
    """A folder of weights, and the function that loads them onto a device."""

    folder: Path
    load: Callable[[Path, str], Any]


@dataclass(frozen=True)
class GpuInfo:
    """A GPU's name, and all the memory that it has."""

    name: str
    total_bytes: int


_loaded: dict[Network, Any] = {}


def answer(function: Callable[..., object], *arguments: Any) -> Iterator[object]:
    """Yields the result of a call, or else a `GpuError` that gives the reason for its failure."""
    try:
        result = function(*arguments)
    except Exception as error:  # noqa: BLE001 - if it is a bug, the CPU raises it again
        traceback.print_exc()
        # nextcut's own errors blame the file for what FFmpeg says about the device.
        cause = error.__cause__ or error
        reason = str(cause).partition("\n")[0]
        result = GpuError(f"{type(cause).__name__}: {reason}")
    yield result


def describe(device: str) -> GpuInfo:
    """Checks that the GPU works, and describes it."""
    if device == "cpu":
        return GpuInfo("The CPU, standing in for a GPU", 0)
    import torch

    limit_memory(device)
    try_device(device)
    name = "Apple GPU" if device == "mps" else torch.cuda.get_device_name()
    return GpuInfo(name, total_bytes(device))


def run_network(
    device: str, network: Network, function: Callable[..., object], *arguments: Any
) -> object:
    """Returns `function(loaded, device, *arguments)`. To make room, it unloads other networks."""

    def attempt() -> object:
        limit_memory(device)
        if network not in _loaded:
            _loaded[network] = network.load(network.folder, device)
        return function(_loaded[network], device, *arguments)

    try:
        return attempt()
    except RuntimeError as error:
        if not is_out_of_memory(error) or _loaded.keys() <= {network}:
            raise
    # Not in the `except` block, where the traceback still holds the failed attempt's tensors.
    unload(device, keep=network)
    return attempt()


def unload(device: str, keep: Network | None = None) -> None:
    """Frees the memory of all the networks but `keep`."""
    for network in [other for other in _loaded if other != keep]:
        del _loaded[network]
    free_unused_memory(device)
