"""Sums up the checks of the GPU, with advice."""

from collections.abc import Iterator, Sequence

from nextcut_engine.encoders.device import listed_gpu
from nextcut_engine.runtime.gpu_memory import limit_bytes
from nextcut_proto.gpu_checks import GpuCheck, Verdict
from nextcut_proto.values import Finding

_SUBJECT = "GPU check"


def gpu_findings(checks: Sequence[GpuCheck]) -> Iterator[Finding]:
    """Yields a finding for all the checks together, and one for each that went wrong."""
    if not checks:
        detail = "there is no GPU that nextcut can use, so nothing was compared"
        yield Finding(_SUBJECT, detail, "nextcut works without one, on the CPU.")
        return
    same = sum(check.verdict == Verdict.SAME for check in checks)
    scope = {
        None: ". The networks have no GPU, so only the decoder was checked",
        "cpu": ". The CPU stood in for the GPU, so this says nothing about one",
    }.get(listed_gpu(), "")
    yield Finding(_SUBJECT, f"{same} of {len(checks)} checks gave the CPU's results{scope}")
    for check in checks:
        if finding := _finding_for(check):
            yield finding


def _finding_for(check: GpuCheck) -> Finding | None:
    if check.verdict == Verdict.DIFFERENT:
        setting = "HARDWARE_DECODING=0" if check.unit == "frames" else "DEVICE=cpu"
        remedy = f"Update the GPU's driver. Until this check passes, set NEXTCUT_{setting}."
        return Finding(check.name, "the GPU's results differ from the CPU's", remedy)
    if check.verdict == Verdict.FAILED:
        return Finding(check.name, f"failed ({check.failure})", "In a job, the CPU takes over.")
    if check.verdict == Verdict.OUT_OF_TIME:
        return Finding(check.name, "ran out of time", "Try again with other programs closed.")
    if (check.driver_megabytes or 0) > limit_bytes() / 1e6:
        remedy = "Unless another program took that memory meanwhile, lower NEXTCUT_GPU_MB."
        return Finding(check.name, f"took {check.driver_megabytes} MB, over the limit", remedy)
    return None
