"""Tests what `nextcut doctor` says about a GPU, and that `--download` leaves nothing for later."""

from types import SimpleNamespace

import pytest

from nextcut_engine.analysis import catalog
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders.gpu_process import GpuError, GpuInfo
from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.jobs import diagnose
from nextcut_engine.recording import speech_model
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import DiagnoseRequest


def test_every_model_that_an_analysis_runs_is_downloaded(tmp_path, monkeypatch):
    fetched, store = set(), AnalysisStore(Cache(tmp_path, 10**6))
    monkeypatch.setattr(diagnose, "device_finding", lambda _: None)
    # Undone at teardown, this would put back the fast tier's refusal for the tests that follow.
    with monkeypatch.context() as patch:
        patch.setattr(HubModel, "fetch", lambda model, _: fetched.add(model))
        diagnose.diagnose(store, DiagnoseRequest(download=True), Task())
    analyses = [value for value in vars(catalog).values() if isinstance(value, catalog.Analysis)]
    used = {m for analysis in analyses for m in analysis.models if isinstance(m, HubModel)}
    assert used
    assert used <= fetched


@pytest.mark.parametrize(
    ("at_start", "later", "setting", "detail", "remedy"),
    [
        ("", "", "", "GTX 1060 (cuda), using at most 3000 MB", ""),
        ("", "CUDA out of memory", "", "The CPU has had to take over", "Close other programs"),
        ("", "Its process crashed", "", "(Its process crashed)", "details are in"),
        ("CUDA error: out of memory", "", "", "present and unused", "Close other programs"),
        ("no kernel image is available", "", "", "unused (no kernel image", "installer again"),
        ("torch does not list it", "", "0", "a setting keeps the networks off", ""),
    ],
)
def test_the_advice_fits_the_gpus_fault(monkeypatch, at_start, later, setting, detail, remedy):
    def describe(_):
        if at_start:
            raise GpuError(at_start)
        return GpuInfo("GTX 1060", 6 * 10**9)

    worker = SimpleNamespace(describe=describe, device="cuda", last_failure=later)
    monkeypatch.setattr(diagnose, "shared_gpu", lambda: worker)
    monkeypatch.setattr(diagnose.device, "installed_gpu", lambda: "GTX 1060")
    monkeypatch.setattr(diagnose.platform, "system", lambda: "Windows")
    monkeypatch.setenv("NEXTCUT_GPU_MB", setting)
    finding = diagnose.device_finding(Task())
    assert detail in finding.detail
    assert remedy in finding.remedy and bool(remedy) == bool(finding.remedy)


@pytest.mark.parametrize(
    ("card_gigabytes", "limit", "sizes"),
    [(12, "", ["small", "large-v3-turbo"]), (12, "2500", ["small"]), (4, "", ["small"])],
)
def test_the_gpu_check_runs_the_whispers_that_jobs_use(monkeypatch, card_gigabytes, limit, sizes):
    monkeypatch.setattr(speech_model, "gpu_gigabytes", lambda: card_gigabytes)
    monkeypatch.setenv("NEXTCUT_GPU_MB", limit)
    monkeypatch.delenv("NEXTCUT_SPEECH_MODEL")
    assert diagnose._transcribing_whispers() == sizes
