"""Runs the engine's checks for `nextcut doctor`."""

import platform

import av
import cv2

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders import device
from nextcut_engine.encoders.gpu_process import GpuError
from nextcut_engine.encoders.gpu_worker import GpuWorker, shared_gpu
from nextcut_engine.encoders.haar import HAAR_CASCADES, NO_CASCADES_REMEDY
from nextcut_engine.encoders.hub import WHISPERS, HubModel, whisper_size
from nextcut_engine.jobs.downloads import models_by_role
from nextcut_engine.jobs.gpu_check.comparison import compare_devices
from nextcut_engine.jobs.gpu_check.findings import gpu_findings
from nextcut_engine.jobs.gpu_check.networks import network_trials
from nextcut_engine.media.hwaccel import hardware_device
from nextcut_engine.runtime.gpu_memory import limit_bytes
from nextcut_engine.runtime.task import Task
from nextcut_proto.home import log_file
from nextcut_proto.values import DiagnoseRequest, DiagnoseResult, Finding, ModelRole

_FULL_REMEDY = "Close other programs that use the GPU, or raise NEXTCUT_GPU_MB if it has room."


def diagnose(store: AnalysisStore, request: DiagnoseRequest, task: Task) -> DiagnoseResult:
    """Reports on the device, the decoder, the models and the cache, downloading models if asked."""
    models = dict.fromkeys(models_by_role(task).values())
    for model in models if request.download else ():
        model.fetch(task)
    task.progress("Checking for a GPU")
    cache = store.cache
    usage = f"{cache.size_bytes() / 1e6:.0f} of {cache.limit_bytes / 1e6:.0f} MB in {cache.folder}"
    findings = (
        device_finding(task),
        Finding("Decoder", f"PyAV {av.__version__}, with {hardware_device() or 'the CPU'}"),
        *map(_model_finding, models),
        _face_detector_finding(),
        Finding("Cache", usage),
    )
    if not request.gpu:
        return DiagnoseResult(findings)
    checks = compare_devices(network_trials(_transcribing_whispers()), task)
    return DiagnoseResult((*findings, *gpu_findings(checks)), tuple(checks))


def _transcribing_whispers() -> list[str]:
    """Returns the sizes of Whisper that a job would transcribe or translate with here."""
    used = models_by_role(None)[ModelRole.TRANSCRIPTION], WHISPERS[whisper_size()]
    return [size for size, model in WHISPERS.items() if model in used]


def _model_finding(model: HubModel) -> Finding:
    state = "downloaded" if model.local_folder() else f"{model.megabytes} MB, fetched on first use"
    return Finding(model.title.capitalize(), f"{model.repository}: {state}")


def _face_detector_finding() -> Finding:
    if HAAR_CASCADES.are_installed:
        return Finding("Face detector", f"OpenCV {cv2.__version__}")
    return Finding("Face detector", f"OpenCV {cv2.__version__} has none", NO_CASCADES_REMEDY)


def device_finding(task: Task) -> Finding:
    """Reports which device runs the models, with a remedy if a GPU is present but unused."""
    import torch

    build = f"torch {torch.__version__}"
    try:
        return _finding_for(shared_gpu(), build, task)
    except GpuError as error:
        reason = str(error)
    if not (gpu := device.installed_gpu()) and not device.listed_gpu():
        return Finding("Device", f"CPU (no GPU was found), {build}")
    if device.is_switched_off():
        return Finding("Device", f"CPU, since a setting keeps the networks off {gpu}; {build}")
    if device.is_out_of_memory(reason):
        remedy = _FULL_REMEDY
    elif platform.system() == "Darwin":
        remedy = "Update macOS, and install nextcut with a Python built for Apple silicon."
    else:
        remedy = (
            "Run nextcut's installer again, which chooses torch for this GPU and its driver. If "
            "that does not help, see GPU in the README."
        )
    detail = f"CPU, although {gpu or 'a GPU'} is present and unused ({reason}); {build}"
    return Finding("Device", detail, remedy)


def _finding_for(gpu: GpuWorker, build: str, task: Task) -> Finding:
    limit = f"using at most {limit_bytes() / 1e6:.0f} MB"
    detail = f"{gpu.describe(task).name} ({gpu.device}), {limit}; {build}"
    if not gpu.last_failure:
        return Finding("Device", detail)
    is_full = device.is_out_of_memory(gpu.last_failure)
    remedy = _FULL_REMEDY if is_full else f"Update its driver. The details are in {log_file()}."
    return Finding("Device", f"{detail}. The CPU has had to take over ({gpu.last_failure})", remedy)
