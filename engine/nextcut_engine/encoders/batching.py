"""Runs networks in batches sized for the device, and in half precision on a GPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.encoders.device import is_out_of_memory, listed_gpu

Input = TypeVar("Input")
Output = TypeVar("Output")

_GPU_BATCH_FACTOR = 8


@dataclass(frozen=True)
class Batcher:
    """Splits inputs into batches, which are larger on a GPU and shrink if its memory runs out."""

    cpu_batch_size: int

    @property
    def size(self) -> int:
        """The number of inputs to collect for one call of the network."""
        return self.size_on(listed_gpu() or "cpu")

    def size_on(self, device: str) -> int:
        """Returns the number of inputs in a full batch on a device."""
        return self.cpu_batch_size * (1 if device == "cpu" else _GPU_BATCH_FACTOR)

    def map(
        self,
        run: Callable[[Sequence[Input]], Sequence[Output]],
        inputs: Sequence[Input],
        device: str,
    ) -> list[Output]:
        """Calls `run` on each batch of the inputs, and returns one output for each input.

        If the GPU runs out of memory, the batches are halved. The next call starts with full ones
        again, since the editor may have freed memory by then.
        """
        outputs: list[Output] = []
        size = self.size_on(device)
        while batch := inputs[len(outputs) : len(outputs) + size]:
            try:
                outputs += run(batch)
            except RuntimeError as error:
                if not is_out_of_memory(error) or len(batch) == 1 or device == "cpu":
                    raise
                size = len(batch) // 2
        return outputs


def run_inference(forward: Callable[[], Any], device: str) -> Floats:
    """Calls `forward` in inference mode, and returns the tensor that it gives as a NumPy array.

    On a GPU it runs in half precision, and again in full precision if that overflowed. If even that
    gives no numbers, the GPU is at fault, and they must not get into the cache.
    """
    import torch

    with torch.inference_mode():
        if device == "cpu":
            return np.asarray(forward().numpy())
        for is_half in (True, False):
            with torch.autocast(device, torch.float16, enabled=is_half):
                if (output := forward()).isfinite().all():
                    return np.asarray(output.float().cpu().numpy())
    raise FloatingPointError("the GPU's result is not finite")
