"""Adds the launcher to Linux's application menu, macOS's Applications or Windows's Start menu."""

import io
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import platformdirs

from nextcut.desktop.windows_shortcut import write_shortcut
from nextcut.files.output import save_text
from nextcut.menus.common import InstallResult, menu_environment, python_command
from nextcut_proto.atomic import write_atomically
from nextcut_proto.errors import BadRequestError

_DESCRIPTION = "Cut shorts, chapters and first cuts from your videos"
_ICON = Path(__file__).with_name("icon.png")
_BUNDLE_ID = "org.nextcut.launcher"
# 0x08000000 is CREATE_NO_WINDOW. The engine's own programs share that unseen console.
_START_UNSEEN = "import subprocess, sys; subprocess.Popen(sys.argv[1:], creationflags=0x08000000)"


def install(platform: str = sys.platform) -> InstallResult:
    """Writes the launcher for this user, with the current settings of the environment."""
    settings = (f"{name}={value}" for name, value in menu_environment().items())
    command = [*python_command("nextcut.desktop"), *settings]
    launcher, icon = _paths(platform)
    if platform == "darwin" and launcher.exists() and not _is_our_bundle(launcher):
        raise BadRequestError("is another application. Move it away first.", path=launcher)
    for folder in (launcher.parent, icon.parent):
        folder.mkdir(parents=True, exist_ok=True)
    _write_icon(icon)
    writers = {"darwin": _write_bundle, "win32": _write_start_menu_entry}
    writers.get(platform, _write_desktop_entry)(launcher, command, icon)
    return InstallResult([launcher])


def uninstall(platform: str = sys.platform) -> InstallResult:
    """Removes what `install` wrote."""
    launcher, icon = _paths(platform)
    if not (_is_our_bundle(launcher) if platform == "darwin" else launcher.exists()):
        return InstallResult()
    icon.unlink(missing_ok=True)
    shutil.rmtree(launcher) if platform == "darwin" else launcher.unlink()
    return InstallResult([launcher])


def _paths(platform: str) -> tuple[Path, Path]:
    """Returns the paths of the launcher and of its icon."""
    if platform == "darwin":
        bundle = Path.home() / "Applications/nextcut.app"
        return bundle, bundle / "Contents/Resources/nextcut.icns"
    if platform == "win32":
        roaming = Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming")
        menu = roaming / "Microsoft/Windows/Start Menu/Programs"
        return menu / "nextcut.lnk", roaming / "nextcut/nextcut.ico"
    data = platformdirs.user_data_path()
    return data / "applications/nextcut.desktop", data / "icons/nextcut.png"


def _write_icon(path: Path) -> None:
    from PIL import Image

    with Image.open(_ICON) as image:
        image.save(data := io.BytesIO(), path.suffix[1:])
    write_atomically(path, data.getvalue())


def _write_desktop_entry(path: Path, command: list[str], icon: Path) -> None:
    def quote(argument: str) -> str:
        return '"' + re.sub(r'(["`$\\])', r"\\\1", argument).replace("%", "%%") + '"'

    # The program's own path may hold no "=", and desktops look it up before they undo "%%".
    program = ["/bin/sh", "-c", 'exec "$@"', "nextcut"]
    entries = {
        "Type": "Application",
        "Name": "nextcut",
        "Comment": _DESCRIPTION,
        "Exec": " ".join(map(quote, [*program, *command])),
        "Icon": str(icon),
        "Terminal": "false",
        # It has no window of its own to wait for.
        "StartupNotify": "false",
        "Categories": "AudioVideo;Video;AudioVideoEditing;",
    }
    escapes = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})
    lines = (f"{key}={value.translate(escapes)}\n" for key, value in entries.items())
    save_text(path, "".join(["[Desktop Entry]\n", *lines]))


def _write_bundle(bundle: Path, command: list[str], icon: Path) -> None:
    facts = {
        "CFBundleName": "nextcut",
        "CFBundleDisplayName": "nextcut",
        "CFBundleIdentifier": _BUNDLE_ID,
        "CFBundlePackageType": "APPL",
        "CFBundleExecutable": "nextcut",
        "CFBundleIconFile": icon.name,
        "CFBundleVersion": version("nextcut"),
        "CFBundleShortVersionString": version("nextcut"),
        # It has no window, so no icon in the Dock.
        "LSUIElement": True,
        # A script does not say which processors it runs on, and macOS would ask for Rosetta.
        "LSArchitecturePriority": ["arm64", "x86_64"],
        "LSRequiresNativeExecution": True,
    }
    save_text(bundle / "Contents/Info.plist", plistlib.dumps(facts).decode())
    # It ends at once, since macOS does not start an application that is still running.
    script = bundle / "Contents/MacOS/nextcut"
    save_text(script, f"#!/bin/sh\nnohup {shlex.join(command)} >/dev/null 2>&1 &\n")
    script.chmod(0o755)


def _is_our_bundle(bundle: Path) -> bool:
    facts = bundle / "Contents/Info.plist"
    return facts.is_file() and _BUNDLE_ID.encode() in facts.read_bytes()


def _write_start_menu_entry(path: Path, command: list[str], icon: Path) -> None:
    # Some releases of uv give an environment a pythonw.exe that opens a console after all.
    base = Path(getattr(sys, "_base_executable", sys.executable))
    arguments = subprocess.list2cmdline(["-I", "-c", _START_UNSEEN, *command])
    write_shortcut(path, base.with_name("pythonw.exe"), arguments, icon, _DESCRIPTION)
