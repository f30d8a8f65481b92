"""Installs, upgrades and removes nextcut as a tool of uv's."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from nextcut.installer.computer import DEFAULT_BUILD


class Installation:
    """nextcut's installation for this user. A step that fails raises `CalledProcessError`."""

    def __init__(self, uv: str, folder: Path) -> None:
        """`folder` is the installer's own, in which the scripts keep uv, Python and downloads."""
        self._uv, self._folder = uv, folder
        tools = subprocess.check_output([uv, "tool", "dir", "--color=never"], encoding="utf-8")
        python = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
        self._python = Path(tools.strip(), "nextcut", python)
        self._removed_mark = folder / "removed"
        self._removed_mark.unlink(missing_ok=True)

    def install(self, source: str, torch_build: str) -> None:
        """Installs or upgrades nextcut, adds its launcher and menu entries, and checks it."""
        self._quit()
        command = [self._uv, "tool", "install", "--upgrade", "--python", sys.executable]
        command += [*_backend_option(torch_build), "--reinstall-package=nextcut"]
        # uv would keep an installed build of torch whose version sorts higher.
        record = self._folder / "torch-build"
        if not record.exists() or record.read_text() != torch_build:
            command.append("--reinstall-package=torch")
        _say(f"Installing nextcut, with the {torch_build} build of torch")
        subprocess.run([*command, source], check=True)
        record.write_text(torch_build)
        # The downloads are kept only so that an interrupted install need not fetch them again.
        # On Windows, `rmtree` would leave git's read-only files, and so a broken clone.
        clean = [self._uv, "cache", "clean", "--cache-dir", str(self._folder / "cache")]
        subprocess.run(clean, capture_output=True)
        # This fails if the shell's profile has the folder and this terminal has not read it yet.
        subprocess.run([self._uv, "tool", "update-shell"], capture_output=True)
        _say("Adding the launcher and the editors' menu entries")
        self._run("nextcut", "install", "all").check_returncode()
        _say("Checking the installation")
        self._run("nextcut", "doctor").check_returncode()
        _say("nextcut is installed. A new terminal will know the command `nextcut`.")

    def open_home_page(self) -> None:
        """Starts what the launcher starts, so that the terminal can be closed."""
        options: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NO_WINDOW
        command = [str(self._python), "-I", "-m", "nextcut.desktop"]
        subprocess.Popen(command, start_new_session=True, **options)

    def uninstall(self) -> None:
        """Removes all but the user's data, and tells the script to delete the installer."""
        if os.path.lexists(self._python):
            self._quit()
            # A broken installation must be removable too.
            with suppress(OSError):
                self._run("nextcut", "install", "all", "--uninstall")
                self._run("nextcut_engine.uninstall")
            subprocess.run([self._uv, "tool", "uninstall", "nextcut"], check=True)
        self._removed_mark.touch()
        _say("nextcut is removed.")

    def reachable_build(self, torch_build: str) -> str:
        """Returns that build, or the default one if a firewall lets only its index through."""

        def is_found(build: str) -> bool:
            command = [self._uv, "pip", "compile", "--no-deps", "--python", sys.executable, "-"]
            command += _backend_option(build)
            return not subprocess.run(command, input=b"torch", capture_output=True).returncode

        if torch_build == DEFAULT_BUILD or is_found(torch_build) or not is_found(DEFAULT_BUILD):
            return torch_build
        _say(
            f"torch's {torch_build} build cannot be fetched from here, so its default build is "
            "taken. On Linux that takes 5 GB more, and on Windows it uses no GPU."
        )
        return DEFAULT_BUILD

    def _quit(self) -> None:
        """Ends nextcut's programs, whose files Windows would not let uv replace."""
        with suppress(OSError):
            if self._run("nextcut", "quit", is_quiet=True).returncode:
                self._run("nextcut", "engine", "stop", is_quiet=True)

    def _run(self, *module: str, is_quiet: bool = False) -> subprocess.CompletedProcess[bytes]:
        """Runs a module of the installed nextcut, with the arguments that follow its name."""
        return subprocess.run([self._python, "-I", "-m", *module], capture_output=is_quiet)


def _backend_option(torch_build: str) -> list[str]:
    return [] if torch_build == DEFAULT_BUILD else [f"--torch-backend={torch_build}"]


def _say(text: str) -> None:
    print(f"\n{text}", flush=True)
