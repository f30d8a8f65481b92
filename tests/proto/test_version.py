"""Tests that a recorded version stands in for the engine's files only while they are unchanged."""

import pytest

from nextcut_proto import version


@pytest.fixture
def install(tmp_path, monkeypatch):
    for package in ("nextcut_proto", "nextcut_engine", "torch"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "version.py").write_text(package)
    (tmp_path / "nextcut_engine/model.safetensors").write_text("weights")
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(version, "_folder_of", lambda package: tmp_path / package)
    for name in ("build_version", "recorded_version"):
        monkeypatch.setattr(version, name, getattr(version, name).__wrapped__)
    return tmp_path


def test_the_record_is_used_while_no_file_changes(install, monkeypatch):
    built = version.recorded_version()
    version.record_version()
    monkeypatch.setattr(version, "build_version", lambda: "built again")
    assert version.recorded_version() == built


@pytest.mark.parametrize(
    "name", ["nextcut_engine/model.safetensors", "nextcut_proto/new.py", "torch/version.py"]
)
def test_a_changed_or_new_file_voids_the_record(install, monkeypatch, name):
    version.record_version()
    monkeypatch.setattr(version, "build_version", lambda: "built again")
    (install / name).write_text("something else")
    assert version.recorded_version() == "built again"
