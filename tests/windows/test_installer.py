"""Runs `install.ps1` with the real uv and libraries, for a user whose folders are temporary."""

import json
import os
import shutil
import subprocess

import psutil
import pytest

from locations import REPOSITORY
from requirements import UNDER_WINE, skip_or_fail
from waiting import eventually

pytestmark = pytest.mark.slow

SOURCES = ["pyproject.toml", "README.md", "LICENSE", "proto", "plugin", "engine", "training"]


class User:
    """A user without nextcut. Nothing that is run for them reaches the real user's files."""

    def __init__(self, home, powershell):
        self.home, self._powershell = home, powershell
        self.local, self.programs = home / "AppData/Local", home / ".local/bin"
        self.roaming, self.tools = home / "AppData/Roaming", home / "AppData/Roaming/uv/tools"
        for folder in (self.local, self.roaming):
            folder.mkdir(parents=True)
        ours = ("NEXTCUT_", "HF_", "UV_TOOL_", "VIRTUAL_ENV")
        kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self._environment = kept | {
            "USERPROFILE": str(home),
            "APPDATA": str(self.roaming),
            "LOCALAPPDATA": str(self.local),
            "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(self.local),
            "HF_HOME": str(home / "models"),
            "UV_TOOL_DIR": str(self.tools),
            "UV_TOOL_BIN_DIR": str(self.programs),
            "UV_PYTHON_DOWNLOADS": "never",
            # With this, uv leaves the registry's PATH as it is.
            "PATH": f"{self.programs};{os.environ['PATH']}",
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
        }

    def start(self, *command):
        return subprocess.Popen(
            list(map(str, command)),
            cwd=self.home,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            # PowerShell needs a console, even if it is never seen.
            creationflags=subprocess.CREATE_NO_WINDOW,
        )

    def run(self, *command):
        process = self.start(*command)
        printed, _ = process.communicate(timeout=1800)
        assert process.returncode == 0, printed
        return printed

    def run_installer(self, *arguments):
        options = "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", REPOSITORY / "install.ps1"
        return self.run(self._powershell, *options, *arguments, "--torch", "default", "--no-open")

    def engine(self):
        return json.loads(self.run(self.programs / "nextcut.exe", "engine", "status", "--json"))


@pytest.fixture
def user(tmp_path):
    # Wine has only a stub in place of the PowerShell 5.1 that comes with Windows.
    powershell = shutil.which("pwsh" if UNDER_WINE else "powershell")
    if not (powershell and shutil.which("uv") and shutil.which("git")):
        skip_or_fail("needs PowerShell, uv and git")
    return User(tmp_path / "Zoë's дом", powershell)


def test_it_installs_a_wheel_upgrades_from_git_while_running_and_removes(user, tmp_path):
    release = tmp_path / "release"
    release.mkdir()
    for source in (REPOSITORY / name for name in SOURCES):
        if source.is_dir():
            shutil.copytree(source, release / source.name, ignore=lambda *_: ["__pycache__"])
        else:
            shutil.copy(source, release)
    user.run("uv", "build", "--wheel", "--out-dir", user.home, release)
    assert "nextcut is installed" in user.run_installer(*user.home.glob("*.whl"))
    shortcut = user.roaming / "Microsoft/Windows/Start Menu/Programs/nextcut.lnk"
    assert shortcut.exists()
    (settings := user.local / "nextcut/data/mine.txt").parent.mkdir(exist_ok=True)
    settings.write_text("mine")

    with (release / "engine/nextcut_engine/__init__.py").open("a") as file:
        file.write("# The next release.\n")
    git = "git", "-C", release, "-c", "user.name=Test", "-c", "user.email=test@example.com"
    for step in (["init"], ["add", "."], ["commit", "--message", "Release"]):
        user.run(*git, *step)
    old = user.engine()
    with user.start(user.programs / "nextcut.exe", "review", "--no-browser") as home_page:
        assert home_page.stdout.readline().startswith("The home page is at")
        try:
            user.run_installer(f"git+{release.as_uri()}")
            eventually(lambda: home_page.poll() is not None)
        finally:
            home_page.kill()
    new = user.engine()
    assert new["version"] != old["version"]
    assert not list(user.local.glob("nextcut/installer/cache/git*/db/*"))

    assert "nextcut is removed" in user.run_installer("--uninstall")
    assert not psutil.pid_exists(new["pid"])
    assert not shortcut.exists()
    assert not [*user.programs.iterdir(), *user.tools.glob("nextcut")]
    assert list((user.local / "nextcut").iterdir()) == [settings.parent]
    assert settings.read_text() == "mine"
