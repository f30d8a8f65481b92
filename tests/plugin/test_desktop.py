"""Tests the launchers that `nextcut install desktop` writes, and what they start."""

import json
import os
import plistlib
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from filelock import FileLock
from PIL import Image

from folders import move_user
from nextcut.desktop import install as launcher
from nextcut.menus.common import menu_environment, password_warnings
from nextcut_proto.errors import BadRequestError
from requirements import posix_only, skip_or_fail
from review_page import FakeBrowser
from waiting import TIMEOUT_SECONDS, eventually

ODD = "é \"a\" 'b' $HOME `id` \\ 100%f x=y;"


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    (folder := tmp_path / "user").mkdir()
    move_user(monkeypatch, folder)
    return folder


@pytest.fixture
def started(tmp_path, monkeypatch):
    """Puts a script with an odd path in Python's place. Returns a check that it was run rightly."""
    (folder := tmp_path / ODD).mkdir()
    script, record = folder / "python", tmp_path / "arguments"
    script.write_text(
        f'#!/bin/sh\nprintf "%s\\n" "$@" > {record}.new && mv {record}.new {record}\n'
    )
    script.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(script))
    monkeypatch.setenv("NEXTCUT_HOME", str(folder))

    def check():
        eventually(record.exists)
        settings = [f"{name}={value}" for name, value in menu_environment().items()]
        assert f"NEXTCUT_HOME={folder}" in settings
        assert record.read_text().splitlines() == ["-I", "-m", "nextcut.desktop", *settings]

    return check


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@posix_only
def test_the_desktop_entry_is_valid_and_starts_nextcut_from_any_path(user, started):
    if not (shutil.which("desktop-file-validate") and shutil.which("gio")):
        skip_or_fail("needs desktop-file-validate and gio")
    (entry,) = launcher.install("linux").files
    assert entry == user / ".local/share/applications/nextcut.desktop"
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    assert "\nTerminal=false\n" in entry.read_text()
    subprocess.run(["gio", "launch", entry], check=True)
    started()
    assert launcher.uninstall("linux").files == [entry]
    assert files_in(user) == launcher.uninstall("linux").files == []


@posix_only
def test_the_macos_application_names_its_script_and_its_icon(user, started):
    launcher.install("darwin")
    (bundle,) = launcher.install("darwin").files
    facts = plistlib.loads((bundle / "Contents/Info.plist").read_bytes())
    with Image.open(bundle / "Contents/Resources" / facts["CFBundleIconFile"]) as icon:
        assert icon.format == "ICNS"
    subprocess.run([bundle / "Contents/MacOS" / facts["CFBundleExecutable"]], check=True)
    started()
    launcher.uninstall("darwin")
    assert files_in(user) == []


def test_another_application_of_that_name_is_left_alone(user):
    (other := user / "Applications/nextcut.app/Contents").mkdir(parents=True)
    (other / "Info.plist").write_bytes(plistlib.dumps({"CFBundleIdentifier": "other"}))
    with pytest.raises(BadRequestError, match="another application"):
        launcher.install("darwin")
    assert launcher.uninstall("darwin").files == []
    assert files_in(user) == [other / "Info.plist"]


def test_the_windows_shortcut_starts_a_python_without_a_console(user, monkeypatch):
    def write(path, program, arguments, icon, _):
        path.write_text(json.dumps([program.name, arguments, str(icon)]))

    monkeypatch.setattr(launcher, "write_shortcut", write)
    (shortcut,) = launcher.install("win32").files
    assert shortcut == user / "AppData/Roaming/Microsoft/Windows/Start Menu/Programs/nextcut.lnk"
    program, arguments, icon = json.loads(shortcut.read_text())
    assert program == "pythonw.exe"
    assert f'creationflags=0x08000000)" {sys.executable} -I -m nextcut.desktop ' in arguments
    with Image.open(icon) as image:
        assert (image.format, image.size) == ("ICO", (256, 256))
    launcher.uninstall("win32")
    assert files_in(user) == []


@posix_only
def test_the_launcher_carries_the_proxy_but_no_password(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://proxy.test:3128")
    monkeypatch.setenv("HTTP_PROXY", "http://me:secret@proxy.test:3128")
    text = launcher.install("linux").files[0].read_text()
    assert '"https_proxy=http://proxy.test:3128"' in text and "secret" not in text
    warnings = "".join(password_warnings())
    assert "HTTP_PROXY holds a password" in warnings and "secret" not in warnings


def test_a_launcher_that_fails_says_so_in_a_window(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["nextcut"])
    monkeypatch.setattr("signal.signal", Mock())
    monkeypatch.setattr("nextcut.menus.status_window.StatusWindow", window := Mock())
    failing = Mock(side_effect=BadRequestError("It does not answer."))
    monkeypatch.setattr("nextcut.review.server.single_home.show_home", failing)
    with pytest.raises(SystemExit):
        runpy.run_module("nextcut.desktop")
    assert "It does not answer." in window().end.call_args.args[0]
    assert "Traceback" in (tmp_path / "run/home.log").read_text()


@pytest.mark.slow
def test_the_launcher_and_the_command_share_one_home_page(fresh_nextcut, tmp_path):
    browser, home = FakeBrowser(tmp_path), fresh_nextcut.home
    assert "is for a review" in fresh_nextcut("review", "--count", "3", code=2).stderr
    command = [sys.executable, "-m", "nextcut.desktop", f"NEXTCUT_HOME={home}"]
    environment = os.environ | browser.environment | {"NEXTCUT_HOME": str(tmp_path / "wrong")}
    with subprocess.Popen(command, env=environment) as process:
        try:
            page = browser.page()
            second = fresh_nextcut("review", **browser.environment)
            assert second.stdout == f"The home page is at {page.address}\n"
            assert browser.page().address == page.address
            assert b"Choose files" in page.fetch("")[1]
            page.act("quit")
            assert process.wait(TIMEOUT_SECONDS) == 0
        finally:
            process.kill()
    assert Path(home, "run/home.log").read_text() == ""
    with FileLock(home / "run/home.lock", timeout=0):
        assert not (home / "run/home.json").exists()
