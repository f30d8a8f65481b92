"""Tests that `nextcut doctor --download` leaves nothing for a later job to download."""

from nextcut_engine.analysis import catalog
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.jobs import diagnose
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_proto.values import DiagnoseRequest


def test_every_model_that_an_analysis_runs_is_downloaded(tmp_path, monkeypatch):
    fetched, store = set(), AnalysisStore(Cache(tmp_path, 10**6))
    monkeypatch.setattr(diagnose, "device_finding", lambda: None)
    # Undone at teardown, this would put back the fast tier's refusal for the tests that follow.
    with monkeypatch.context() as patch:
        patch.setattr(HubModel, "fetch", lambda model, _: fetched.add(model))
        diagnose.diagnose(store, DiagnoseRequest(download=True), Task())
    analyses = [value for value in vars(catalog).values() if isinstance(value, catalog.Analysis)]
    used = {m for analysis in analyses for m in analysis.models if isinstance(m, HubModel)}
    assert used
    assert used <= fetched
