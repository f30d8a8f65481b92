"""The results of `nextcut doctor --gpu`. `engine.proto` describes each field."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    """How the GPU did, beside the CPU."""

    SAME = "same"
    DIFFERENT = "different"
    FAILED = "failed"
    OUT_OF_TIME = "out_of_time"


@dataclass(frozen=True)
class GpuCheck:
    """One network or decoder, as it ran on the GPU and on the CPU."""

    name: str
    unit: str
    verdict: Verdict
    has_random_weights: bool = False
    gpu_per_second: float | None = None
    cpu_per_second: float | None = None
    difference: float | None = None
    torch_megabytes: int | None = None
    driver_megabytes: int | None = None
    failure: str = ""
