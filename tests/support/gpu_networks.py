"""Stand-ins for networks and decoders that fail as a GPU does. A worker process can import them."""

import os
from dataclasses import dataclass
from pathlib import Path

from nextcut_engine.encoders import gpu_process
from nextcut_engine.media import hwaccel


@dataclass(frozen=True)
class StandInModel:
    """A `HubModel` whose folder holds a file named `fault` if the GPU is to fail."""

    folder: Path
    title = repository = "stand-in model"

    def fetch(self, _):
        return self.folder


def _fault(folder):
    is_worker = os.getpid() != int(os.environ["TEST_PROCESS"])
    return (folder / "fault").read_text() if is_worker and (folder / "fault").exists() else ""


def load(folder, device):
    fault = _fault(folder)
    if fault == "full at loading" or (fault == "needs all the room" and gpu_process._loaded):
        raise RuntimeError("CUDA out of memory. Tried to allocate 20.00 MiB.\nMore advice.")
    return folder


def double(folder, device, number):
    """Returns twice the number, and the process that worked it out."""
    if _fault(folder) == "error":
        raise RuntimeError("CUDA error: an illegal memory access was encountered")
    if _fault(folder) == "crash":
        os._exit(11)
    return 2 * number, os.getpid()


def loaded_names(folder, device):
    return {network.folder.name for network in gpu_process._loaded}


def count_until_the_driver_crashes(crashes_on_cpu):
    for number in range(6):
        if number == 3 and (crashes_on_cpu or not hwaccel._is_switched_off):
            os._exit(11)
        yield number, "cpu" if hwaccel._is_switched_off else "gpu"
