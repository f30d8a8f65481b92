"""Tests replacing or deleting a file that is being read, which Windows refuses."""

import os
from pathlib import Path

import pytest

from nextcut_proto import atomic


def test_a_file_is_replaced_once_its_reader_has_let_go(tmp_path, monkeypatch):
    def replace(partial, path):
        if refusals:
            raise refusals.pop()
        return partial.rename(path)

    monkeypatch.setattr(atomic, "_RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(Path, "replace", replace)
    refusals, file = [PermissionError()] * 2, tmp_path / "choices.json"
    atomic.write_atomically(file, b"saved")
    refusals += [PermissionError()] * 3
    with pytest.raises(PermissionError):
        atomic.write_atomically(file, b"refused")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"saved"]


def test_a_file_is_deleted_once_its_reader_has_let_go(tmp_path, monkeypatch):
    def unlink(path):
        if refusals:
            raise refusals.pop()
        os.unlink(path)  # noqa: PTH108

    monkeypatch.setattr(atomic, "_RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(Path, "unlink", unlink)
    refusals, file = [PermissionError()] * 2, tmp_path / "thumbnail.jpg"
    file.touch()
    atomic.delete_file(file)
    assert not file.exists()
    atomic.delete_file(file)
