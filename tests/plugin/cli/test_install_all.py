"""Tests `nextcut install all`, which the installer runs."""

from pathlib import Path

import pytest

from folders import move_user
from nextcut.cli import install
from nextcut.kdenlive.settings import KdenliveFolders
from nextcut.resolve import install as resolve_menu
from requirements import posix_only

pytestmark = posix_only


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    move_user(monkeypatch, tmp_path)


def contents():
    return {path: path.read_bytes() for path in Path.home().rglob("*") if path.is_file()}


def test_only_the_editors_that_have_been_run_get_entries():
    install.everything()
    kdenlive = KdenliveFolders.native().data
    assert contents() and not kdenlive.exists()
    kdenlive.mkdir(parents=True)
    install.everything()
    assert b"nextcut-stories=" in contents()[kdenlive / "clipjobsettings.rc"]
    assert not resolve_menu.is_resolve_present()
    install.everything(uninstall=True)
    assert not any(contents().values())


def test_the_entries_are_written_anew_with_the_options_that_they_had():
    install.desktop()
    install.resolve("20-40", vertical=True, self_test=True)
    install.kdenlive("25 - 45")
    before = contents()
    next(path for path in before if path.name == "Tighten speech.py").unlink()
    install.everything()
    assert contents() == before
