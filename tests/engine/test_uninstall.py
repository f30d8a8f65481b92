"""Tests that uninstalling deletes nextcut's downloads and cache, and nothing else."""

import os
import subprocess
import sys

from nextcut_engine.encoders import hub


def test_the_users_data_and_other_programs_models_stay(tmp_path):
    def download(repository, revision):
        return write(f"hub/models--{repository.replace('/', '--')}/snapshots/{revision}/weights")

    def write(name):
        (path := tmp_path / name).parent.mkdir(parents=True)
        path.write_text(name)
        return path

    for model in (hub.RESNET, *hub.WHISPERS.values()):
        download(model.repository, model.revision)
    write("home/cache/entry"), write("home/run/engine.log")
    write(f"hub/models--{hub.SIGLIP.repository.replace('/', '--')}/blobs/unfinished.part")
    kept = {
        write("home/data/settings.json"),
        download("someone/else", "a" * 40),
        download(hub.RESNET.repository, "b" * 40),
    }
    folders = {"HF_HUB_CACHE": str(tmp_path / "hub"), "NEXTCUT_HOME": str(tmp_path / "home")}
    command = [sys.executable, "-m", "nextcut_engine.uninstall"]
    subprocess.run(command, env=os.environ | folders, check=True)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == kept
