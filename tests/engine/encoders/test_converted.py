"""Tests putting a converted model in its place, which Windows refuses while it is being scanned."""

from pathlib import Path

import pytest

from nextcut_engine.encoders.converted import converted_folder
from nextcut_engine.runtime.process_pool import ProcessPool
from nextcut_engine.runtime.task import Task
from nextcut_proto import atomic
from nextcut_proto.errors import StorageError


def test_a_refused_rename_is_tried_again_and_then_reported(tmp_path, monkeypatch):
    def convert(folder):
        folder.mkdir()
        (folder / "model.bin").write_bytes(b"weights")

    def rename(folder, target):
        if refusals:
            raise refusals.pop()
        folder.replace(target)

    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path))
    monkeypatch.setattr(ProcessPool, "stream", lambda _, task, work, *given: work(*given))
    monkeypatch.setattr(atomic, "_RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(Path, "rename", rename)
    refusals = [PermissionError()] * 5
    with pytest.raises(StorageError):
        converted_folder("model", convert, Task())
    assert (converted_folder("model", convert, Task()) / "model.bin").read_bytes() == b"weights"
