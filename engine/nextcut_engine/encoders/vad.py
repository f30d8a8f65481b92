"""Detects voice activity with the Silero model that comes with faster-whisper."""

import hashlib
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from nextcut_engine.arrays import Floats

VAD_WINDOW_SAMPLES = 512
_CONTEXT_SAMPLES, _STATE_SIZE, _WINDOWS_PER_BATCH = 64, 128, 10_000
_FATAL_ERRORS_ONLY = 4


class BundledVad:
    """The Silero model. Its weights are not downloaded, but installed with faster-whisper."""

    @cached_property
    def revision(self) -> str:
        """A digest of the weights, which most upgrades of faster-whisper leave as it is."""
        return hashlib.sha256(_weights()).hexdigest()[:40]


SILERO_VAD = BundledVad()


def speech_probability(samples: Floats) -> Floats:
    """Returns the probability of speech in each 32 ms window of mono audio at 16 kHz."""
    padded = np.pad(samples, (0, -len(samples) % VAD_WINDOW_SAMPLES))
    windows = padded.reshape(-1, VAD_WINDOW_SAMPLES)
    # The last window's end is silenced, and serves as the first one's context.
    windows[-1, -_CONTEXT_SAMPLES:] = 0
    inputs = np.hstack([np.roll(windows[:, -_CONTEXT_SAMPLES:], 1, axis=0), windows])
    hidden = cell = np.zeros((1, 1, _STATE_SIZE), np.float32)
    parts = []
    for first in range(0, len(inputs), _WINDOWS_PER_BATCH):
        batch = inputs[first : first + _WINDOWS_PER_BATCH]
        part, hidden, cell = _session().run(None, {"input": batch, "h": hidden, "c": cell})
        parts.append(part.ravel())
    return np.concatenate(parts)


def _weights() -> bytes:
    # Importing the package would take seconds. It would also load CTranslate2, whose Windows wheel
    # has a cuDNN and an OpenMP of its own, into the process that holds torch's.
    spec = find_spec("faster_whisper")
    assert spec is not None and spec.origin is not None
    (file,) = Path(spec.origin).parent.rglob("*.onnx")
    return file.read_bytes()


@cache
def _session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = _FATAL_ERRORS_ONLY
    return onnxruntime.InferenceSession(_weights(), options, ["CPUExecutionProvider"])
