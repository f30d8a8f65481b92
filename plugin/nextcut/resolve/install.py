"""Installs nextcut's menu entries in Resolve's Scripts folder, and uninstalls them."""

import os
import sys
from importlib.resources import files
from pathlib import Path

from nextcut.files import output
from nextcut.menus.common import LABELS, InstallResult, menu_environment, python_command
from nextcut_proto.errors import StorageError

SELF_TEST = "self-test"
_LABELS = LABELS | {SELF_TEST: "nextcut self-test"}
_SIGNATURE = b"# Written by `nextcut install resolve`."
_MAC_PYTHON = Path("/usr/local/bin/python3")


def install(
    length: str | None,
    with_self_test: bool,
    platform: str = sys.platform,
    aspect: str | None = None,
) -> InstallResult:
    """Writes a copy of `menu_script` for each menu entry, with its command filled in.

    `length` is the range of story lengths that the entries ask for, such as `30-90`, if any.
    `aspect` is the shape that "Cut into stories" gives them, such as `9:16`.
    """
    folder, result = _scripts_folder(platform), InstallResult()
    paths = {job: folder / f"{_LABELS[job]}.py" for job in (_LABELS if with_self_test else LABELS)}
    for path in paths.values():
        if path.exists() and not _is_ours(path):
            raise StorageError(
                "is another script, and is kept. Rename it, and try again.", path=path
            )
    template = files(__package__).joinpath("menu_script.py").read_text("utf-8")
    for job, path in paths.items():
        command = [*python_command("nextcut.resolve.job"), job, length or "", aspect or ""]
        settings = {"command": command, "environment": menu_environment()}
        output.save_text(path, template.replace("Any] = {}", f"Any] = {settings!a}", 1))
        result.files.append(path)
    if folder.is_relative_to(_app_store_home()):
        result.warnings.append(
            "This is the App Store's Resolve, whose sandbox may keep it from starting nextcut. "
            "If so, use the Resolve from Blackmagic's own site, or export and import as above."
        )
    if platform == "darwin" and not os.environ.get("PYTHON3HOME") and not _MAC_PYTHON.exists():
        result.warnings.append(
            f"Resolve up to 21.0 lists no Python script unless it finds {_MAC_PYTHON} or "
            "PYTHON3HOME, and this Mac has neither. Install Python from python.org."
        )
    if platform == "win32":
        result.warnings.append(
            "Resolve up to 21.0 needs a 64-bit Python of its own. If the entries do not show, "
            "install one from python.org."
        )
    return result


def uninstall(platform: str = sys.platform) -> InstallResult:
    """Deletes the scripts that `install` wrote, and leaves any others."""
    paths = (folder / f"{name}.py" for folder in _folders(platform) for name in _LABELS.values())
    result = InstallResult([path for path in paths if path.exists() and _is_ours(path)])
    for path in result.files:
        path.unlink()
    return result


def _scripts_folder(platform: str) -> Path:
    """Picks one folder to install into, since Resolve would list a script in two folders twice."""
    default, *others = _folders(platform)
    is_store_only = others and _app_store_home().is_dir() and not default.parents[2].is_dir()
    return others[0] if is_store_only else default


def _folders(platform: str) -> list[Path]:
    """Returns the folders in which Resolve looks for the user's scripts, the default one first."""
    home = Path.home()
    if platform == "win32":
        roaming = Path(os.environ.get("APPDATA") or home / "AppData/Roaming")
        roots = [roaming / "Blackmagic Design/DaVinci Resolve/Support"]
    elif platform == "darwin":
        support = "Library/Application Support"
        roots = [home / support / "Blackmagic Design/DaVinci Resolve", _app_store_home() / support]
    else:
        roots = [home / ".local/share/DaVinciResolve"]
    # Scripts in Utility are listed on every page of Resolve.
    return [root / "Fusion/Scripts/Utility" for root in roots]


def _app_store_home() -> Path:
    return Path.home() / "Library/Containers/com.blackmagic-design.DaVinciResolveLite/Data"


def _is_ours(path: Path) -> bool:
    return path.read_bytes().startswith(_SIGNATURE)
