"""Runs the engine's checks for `nextcut doctor`."""

import platform

import av
import cv2

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders import device
from nextcut_engine.encoders.haar import HAAR_CASCADES, NO_CASCADES_REMEDY
from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.jobs.downloads import models_by_role
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import DiagnoseRequest, DiagnoseResult, Finding


def diagnose(store: AnalysisStore, request: DiagnoseRequest, task: Task) -> DiagnoseResult:
    """Reports on the device, the decoder, the models and the cache, downloading models if asked."""
    models = dict.fromkeys(models_by_role().values())
    for model in models if request.download else ():
        model.fetch(task)
    task.progress("Checking for a GPU")
    cache = store.cache
    usage = f"{cache.size_bytes() / 1e6:.0f} of {cache.limit_bytes / 1e6:.0f} MB in {cache.folder}"
    return DiagnoseResult(
        (
            device_finding(),
            Finding("Decoder", f"PyAV {av.__version__}"),
            *map(_model_finding, models),
            _face_detector_finding(),
            Finding("Cache", usage),
        )
    )


def _model_finding(model: HubModel) -> Finding:
    state = "downloaded" if model.local_folder() else f"{model.megabytes} MB, fetched on first use"
    return Finding(model.title.capitalize(), f"{model.repository}: {state}")


def _face_detector_finding() -> Finding:
    if HAAR_CASCADES.are_installed:
        return Finding("Face detector", f"OpenCV {cv2.__version__}")
    return Finding("Face detector", f"OpenCV {cv2.__version__} has none", NO_CASCADES_REMEDY)


def device_finding() -> Finding:
    """Reports which device runs the models, with a remedy if a GPU is present but unused."""
    import torch

    chosen = device.best_device()
    build = f"torch {torch.__version__}"
    if chosen != "cpu":
        name = torch.cuda.get_device_name() if chosen == "cuda" else "Apple GPU"
        return Finding("Device", f"{name} ({chosen}), {build}")
    gpu = device.installed_gpu()
    if gpu is None:
        return Finding("Device", f"CPU (no GPU was found), {build}")
    if platform.system() == "Darwin":
        remedy = "Update macOS, and install nextcut with a Python built for Apple silicon."
    else:
        remedy = (
            "Run nextcut's installer again, which chooses torch for this GPU and its driver. If "
            "that does not help, see GPU in the README."
        )
    return Finding("Device", f"CPU, although {gpu} is present and unused; {build}", remedy)
