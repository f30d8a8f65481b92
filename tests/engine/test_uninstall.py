"""Tests that uninstalling deletes nextcut's downloads and cache, and nothing else."""

import os
import subprocess
import sys

import pytest

from nextcut_engine.encoders import hub

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the user's folders by XDG")


def write(path, text="content"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def files_after_uninstalling(folder, moved_home=""):
    folders = {f"XDG_{kind}_HOME": str(folder) for kind in ("CACHE", "STATE", "DATA")}
    folders |= {"HF_HUB_CACHE": str(folder / "hub"), "NEXTCUT_HOME": str(moved_home)}
    command = [sys.executable, "-m", "nextcut_engine.uninstall"]
    subprocess.run(command, env=os.environ | folders, check=True)
    return {path for path in folder.rglob("*") if path.is_file()}


def test_the_users_data_and_other_programs_models_stay(tmp_path):
    def folder_of(repository):
        return tmp_path / f"hub/models--{repository.replace('/', '--')}"

    def download(repository, revision):
        return write(folder_of(repository) / f"snapshots/{revision}/weights")

    for model in (hub.RESNET, *hub.WHISPERS.values()):
        download(model.repository, model.revision)
    write(tmp_path / "nextcut/cache/entry"), write(tmp_path / "nextcut/run/engine.log")
    write(folder_of(hub.SIGLIP.repository) / "blobs/unfinished.part")
    kept = {
        write(tmp_path / "nextcut/data/settings.json"),
        download("someone/else", "a" * 40),
        download(hub.RESNET.repository, "b" * 40),
        download(hub.MINILM.repository, hub.MINILM.revision),
        write(folder_of(hub.MINILM.repository) / "refs/main", hub.MINILM.revision),
    }
    assert files_after_uninstalling(tmp_path) == kept


def test_nothing_is_deleted_from_a_folder_that_the_user_chose(tmp_path):
    kept = {write(tmp_path / f"drive/{name}") for name in ("cache/render.mov", "run/marathon.mp4")}
    assert files_after_uninstalling(tmp_path, tmp_path / "drive") == kept
