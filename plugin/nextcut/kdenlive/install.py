"""Installs nextcut's menu entries as Kdenlive clip jobs, and uninstalls them."""

import json
import re
import shlex
import sys
from pathlib import Path

from nextcut.files import output
from nextcut.formats.kdenlive.bin import FOLDER_NAME
from nextcut.kdenlive.settings import FLATPAK_ID, KdenliveFolders, read_ini, set_ini_entries
from nextcut.menus.common import LABELS, InstallResult, menu_environment, python_command
from nextcut_proto.atomic import delete_file

_JOBS_FILE, _LAUNCHER = "clipjobsettings.rc", "nextcut-job"
_MODULE = "nextcut.kdenlive.job"
# The clips on which each job is offered: video, audio and image.
_CLIP_TYPES = {"next": "vai", "draft": "vai", "cutaways": "va", "stories": "va", "tighten": "va"}
_ALLOW = f"flatpak override --user --talk-name=org.freedesktop.Flatpak {FLATPAK_ID}"


def install(length: str | None, platform: str = sys.platform) -> InstallResult:
    """Adds the clip jobs to the settings of the native Kdenlive, the Flatpak or both.

    The user's own jobs are left as they are. `length` is the range of story lengths that the
    entries ask for, such as `30-90`, if any.
    """
    result, native, flatpak = (
        InstallResult(),
        KdenliveFolders.native(platform),
        KdenliveFolders.flatpak(),
    )
    has_flatpak = flatpak.config.parent.is_dir()
    for folders in [native] * (native.data.is_dir() or not has_flatpak) + [flatpak] * has_flatpak:
        # Kdenlive splits the parameters at spaces, but not the program's path.
        program, *words = python_command(_MODULE)
        if platform == "win32":
            output.save_text(folders.environment_file, json.dumps(menu_environment()))
            result.files.append(folders.environment_file)
        else:
            launcher = _write_launcher(folders)
            result.files.append(launcher)
            program, words = str(launcher), []
        jobs = {}
        for job, label in LABELS.items():
            options = [f"--length={''.join(length.split())}"] if length and "stories" in job else []
            jobs[job] = {
                "Ids": label,
                "Binary": program,
                "Parameters": " ".join([*words, job, *options, "{source}", "{output}"]),
                "Output": ".mlt",
                "EnabledTypes": _CLIP_TYPES[job.removesuffix("-review")],
                "FolderUse": "rootfolder",
                "FolderName": FOLDER_NAME,
            }
        result.files += _update_jobs_file(folders.data / _JOBS_FILE, jobs)
    if has_flatpak:
        result.warnings.append(
            "The Flatpak's sandbox cannot start nextcut until you allow it to start programs "
            f"outside itself. To allow that, run: {_ALLOW}"
        )
    return result


def uninstall(platform: str = sys.platform) -> InstallResult:
    """Removes the clip jobs and the files that `install` wrote."""
    result = InstallResult()
    for folders in _all_folders(platform):
        if "nextcut-" in read_ini(path := folders.data / _JOBS_FILE):
            result.files += _update_jobs_file(path, {job: {} for job in LABELS})
        for ours in filter(Path.exists, (folders.data / _LAUNCHER, folders.environment_file)):
            delete_file(ours)
            result.files.append(ours)
    return result


def is_kdenlive_present(platform: str = sys.platform) -> bool:
    """Whether this user has run Kdenlive, which then makes its folders."""
    return any(folders.data.is_dir() for folders in _all_folders(platform))


def installed_length(platform: str = sys.platform) -> str | None:
    """Returns the `length` that the entries were installed with."""
    text = "\n".join(read_ini(folders.data / _JOBS_FILE) for folders in _all_folders(platform))
    found = re.search(r"(?m)^nextcut-stories=.*--length=(\S+)", text)
    return found[1] if found else None


def _all_folders(platform: str) -> list[KdenliveFolders]:
    return [KdenliveFolders.native(platform), KdenliveFolders.flatpak()]


def _update_jobs_file(path: Path, jobs: dict[str, dict[str, str]]) -> list[Path]:
    """Sets each job's value in each INI section. A job with no values is removed."""
    text = read_ini(path)
    for job, values in jobs.items():
        text = set_ini_entries(text, f"nextcut-{job}", values)
    # Write to a symbolic link's target, since some people link their settings from elsewhere.
    output.save_text(path.resolve(), text)
    return [path]


def _write_launcher(folders: KdenliveFolders) -> Path:
    """Writes the shell script that Kdenlive runs to start nextcut with the right environment."""
    settings = [f"{name}={value}" for name, value in menu_environment().items()]
    # An AppImage points LD_LIBRARY_PATH at its own libraries.
    words = ["env", "-u", "LD_LIBRARY_PATH", *settings, *python_command(_MODULE)]
    lines = ["#!/bin/sh", "# Written by `nextcut install kdenlive`."]
    if folders.is_flatpak:
        words = ["flatpak-spawn", "--host", "--watch-bus", *words, "--flatpak"]
        remedy = shlex.quote(f"Kdenlive may not start nextcut. In a terminal, run: {_ALLOW}")
        lines.append(f"flatpak-spawn --host true || {{ echo {remedy} >&2; exit 1; }}")
    path = folders.data / _LAUNCHER
    output.save_text(path, "\n".join([*lines, f'exec {shlex.join(words)} "$@"', ""]))
    path.chmod(0o755)
    return path
