"""Installs nextcut's menu entries in Resolve's Scripts folder, and uninstalls them."""

import os
import re
import sys
from importlib.resources import files
from pathlib import Path

from nextcut.files import output, resolve_exchange
from nextcut.menus.common import LABELS, InstallResult, menu_environment, python_command
from nextcut_proto.errors import StorageError

SELF_TEST = "self-test"
_LABELS = LABELS | {SELF_TEST: "nextcut self-test"}
_LUA_LABELS = {"export": resolve_exchange.EXPORT_LABEL, "import": resolve_exchange.IMPORT_LABEL}
_SIGNATURE = b"Written by `nextcut install resolve`."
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
    jobs = _LABELS if with_self_test else LABELS
    scripts = {folder / f"{_LABELS[job]}.py": _python_script(job, length, aspect) for job in jobs}
    scripts |= {folder / f"{label}.lua": _lua_script(job) for job, label in _LUA_LABELS.items()}
    for path in scripts:
        if path.exists() and not _is_ours(path):
            raise StorageError(
                "is another script, and is kept. Rename it, and try again.", path=path
            )
    # A Lua script cannot make a folder.
    output.check_writable(resolve_exchange.inbox())
    resolve_exchange.inbox().mkdir(parents=True, exist_ok=True)
    for path, script in scripts.items():
        output.save_text(path, script)
        result.files.append(path)
    if folder.is_relative_to(_app_store_home()):
        result.warnings.append(
            "This is the App Store's Resolve, whose sandbox may keep it from starting nextcut. "
            f"If so, use {' and '.join(_LUA_LABELS.values())}, or the Resolve from Blackmagic's "
            "own site."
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
    names = [f"{label}.py" for label in _LABELS.values()]
    names += [f"{label}.lua" for label in _LUA_LABELS.values()]
    paths = (folder / name for folder in _folders(platform) for name in names)
    result = InstallResult([path for path in paths if path.exists() and _is_ours(path)])
    for path in result.files:
        path.unlink()
    return result


def is_resolve_present(platform: str = sys.platform) -> bool:
    """Whether this user has run Resolve, which then makes its folders."""
    return any(folder.parents[2].is_dir() for folder in _folders(platform))


def installed_options(platform: str = sys.platform) -> tuple[str | None, str | None, bool]:
    """Returns the `length`, `aspect` and `with_self_test` that the entries were installed with."""
    script, self_test = (
        _scripts_folder(platform) / f"{_LABELS[job]}.py" for job in ("stories", SELF_TEST)
    )
    text = script.read_text("utf-8", "replace") if script.exists() else ""
    found = re.search(r"'stories', '([^']*)', '([^']*)'\]", text)
    length, aspect = found.groups() if found else ("", "")
    return length or None, aspect or None, self_test.exists()


def _python_script(job: str, length: str | None, aspect: str | None) -> str:
    command = [*python_command("nextcut.resolve.job"), job, length or "", aspect or ""]
    settings = {"command": command, "environment": menu_environment()}
    return _template("menu_script.py").replace("Any] = {}", f"Any] = {settings!a}", 1)


def _lua_script(job: str) -> str:
    inbox, result = resolve_exchange.inbox(), resolve_exchange.latest_result()
    place = f"{inbox}{os.sep}" if job == "export" else str(result)
    return _template("menu_script.lua").replace("nil, nil", f'"{job}", {_lua_string(place)}', 1)


def _lua_string(text: str) -> str:
    """Writes a text's UTF-8 as a literal in ASCII. Lua 5.1 has only decimal escapes."""
    return '"{}"'.format(
        "".join(
            chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03}"
            for byte in os.fsencode(text)
        )
    )


def _template(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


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
    return path.read_bytes().startswith((b"# " + _SIGNATURE, b"-- " + _SIGNATURE))
