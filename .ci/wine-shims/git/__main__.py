"""Stands in for git.exe, by running Linux's git on the same files."""

import _winapi
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_SCRIPT = (
    'to=$1; shift; git "$@" >"$to/out" 2>"$to/err"; echo $? >"$to/new"; mv "$to/new" "$to/code"'
)


def for_linux(argument: str) -> str:
    """Translates a path or a file URL that names a drive."""
    if not (match := re.fullmatch(r"(?:(file://)/|\\\\\?\\)?([A-Za-z]:)([\\/].*)", argument)):
        return argument
    scheme, drive, path = match.groups("")
    folder = f"{os.environ['WINEPREFIX']}/dosdevices/{drive.lower()}"
    return scheme + folder + path.replace("\\", "/")


with tempfile.TemporaryDirectory() as folder:
    arguments = map(for_linux, [folder, *sys.argv[1:]])
    line = subprocess.list2cmdline(["Z:/bin/sh", "-c", _SCRIPT, "git", *arguments])
    # Wine starts a Linux program, but gives no handle to wait for, which `subprocess` needs.
    _winapi.CreateProcess(None, line, None, None, False, 0, None, None, subprocess.STARTUPINFO())
    while not (code := Path(folder, "code")).exists():
        time.sleep(0.05)
    sys.stdout.buffer.write(Path(folder, "out").read_bytes())
    sys.stderr.buffer.write(Path(folder, "err").read_bytes())
    sys.exit(int(code.read_text()))
