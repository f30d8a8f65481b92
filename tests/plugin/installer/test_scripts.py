"""Runs `install.sh` and `install.ps1` with the real uv, offline, on small stand-ins for wheels.

The stand-in for nextcut has the real installer, and commands that only record their arguments.
"""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import nextcut
from requirements import posix_only, skip_or_fail

pytestmark = [pytest.mark.slow, posix_only]

PACKAGE = Path(nextcut.__file__).parent
ROOT = Path(__file__).parents[3]
RECORDER = """\
import os, sys
with open(os.environ["CALLS"], "a") as calls:
    print(__package__, *sys.argv[1:], file=calls)
"""
# Each build of torch is in a folder, and there is no Python to download.
UV = """\
#!/bin/sh
[ "$1" = python ] && exit 1
for word; do
    shift
    case $word in --torch-backend=*) word="--find-links=$WHEELS/${word#*=}" ;; esac
    set -- "$@" "$word"
done
case $* in *--find-links*) ;; *) export UV_FIND_LINKS="$WHEELS/default" ;; esac
"$REAL_UV" --offline "$@" || exit
# install.ps1 looks for Python where it is on Windows.
if [ "$1" = venv ]; then
    mkdir "$word/Scripts" && ln -s ../bin/python "$word/Scripts/python.exe"
fi
"""


def write_wheel(folder, name, version, files, metadata=""):
    folder.mkdir(parents=True, exist_ok=True)
    path, info = folder / f"{name}-{version}-py3-none-any.whl", f"{name}-{version}.dist-info"
    about = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(path, "w") as wheel:
        for member, text in (files | {f"{info}/{n}": text for n, text in about.items()}).items():
            wheel.writestr(member, text)
    return path


class Computer:
    """A user's home without nextcut, and the script that installs it."""

    def __init__(self, folder, command, uv):
        self.home, self.wheels, self._command = folder / "Zoë's home", folder / "wheels", command
        self._programs, self._calls = folder / "bin", folder / "calls"
        self._programs.mkdir()
        self.home.mkdir()
        self.add_program("uv", UV)
        for downloader in ("curl", "wget"):
            self.add_program(downloader, "#!/bin/sh\nexit 1\n")
        self.add_program("nvidia-smi", "#!/bin/sh\nexit 9\n")
        (self._programs / "python3").symlink_to(Path(sys.executable).resolve())
        for build, version in (("default", "2.9"), ("cpu", "2.9+cpu"), ("cu126", "2.8+cu126")):
            write_wheel(self.wheels / build, "torch", version, {})
        real = [PACKAGE / "__init__.py", *PACKAGE.glob("installer/*.py")]
        files = {str(path.relative_to(PACKAGE.parent)): path.read_text() for path in real}
        files |= dict.fromkeys(("nextcut/__main__.py", "nextcut_engine/uninstall.py"), RECORDER)
        self.wheel = write_wheel(self.home, "nextcut", "1", files, "Requires-Dist: torch\n")
        self._environment = {
            "HOME": self.home,
            "LOCALAPPDATA": self.home / ".local/share",
            "PATH": f"{self._programs}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
            "CALLS": self._calls,
            "WHEELS": self.wheels,
            "REAL_UV": uv,
        }

    def add_program(self, name, text):
        (self._programs / name).write_text(text)
        (self._programs / name).chmod(0o755)

    def run(self, *arguments, code=0):
        """Returns what the script printed, and which of nextcut's commands it ran."""
        self._calls.write_text("")
        command = [*self._command, *arguments, "--no-open"]
        result = subprocess.run(
            command, cwd=self.home, env=self._environment, capture_output=True, text=True
        )
        assert result.returncode == code, result.stdout + result.stderr
        return result.stdout + result.stderr, self._calls.read_text().splitlines()

    def torch_versions(self):
        found = self.home.glob(".local/share/uv/tools/nextcut/lib/*/*/torch-*.dist-info")
        return [path.stem.removeprefix("torch-") for path in found]


@pytest.fixture(params=["install.sh", "install.ps1"])
def computer(request, tmp_path):
    if sys.platform != "linux":
        pytest.skip("expects Linux's builds of torch")
    if not (uv := os.environ.get("UV") or shutil.which("uv")):
        skip_or_fail("needs uv")
    if request.param == "install.sh":
        return Computer(tmp_path, ["/bin/sh", ROOT / request.param], uv)
    if not (powershell := shutil.which("pwsh")):
        pytest.skip("needs PowerShell, which conda-forge has")
    (offline := tmp_path / "offline.ps1").write_text(
        f"function Invoke-RestMethod {{ 'fetch-uv' }}\n& '{ROOT / request.param}' @args\n"
        "exit $LASTEXITCODE\n"
    )
    return Computer(tmp_path, [powershell, "-NoProfile", "-File", offline], uv)


def test_it_installs_upgrades_for_a_new_gpu_and_removes(computer):
    set_up = ["nextcut install all", "nextcut doctor"]
    assert computer.run(computer.wheel.name)[1] == set_up
    assert computer.torch_versions() == ["2.9+cpu"]
    assert (computer.home / ".local/bin/nextcut").exists()
    assert not list(computer.home.glob(".local/share/nextcut/installer/cache/archive*/*"))

    computer.add_program("nvidia-smi", "#!/bin/sh\necho 6.1\n")
    assert computer.run(computer.wheel)[1] == ["nextcut quit", *set_up]
    assert computer.torch_versions() == ["2.8+cu126"]

    (data := computer.home / ".local/share/nextcut/data").mkdir()
    removal = ["nextcut quit", "nextcut install all --uninstall", "nextcut_engine"]
    assert computer.run("--uninstall")[1] == removal
    assert list(data.parent.iterdir()) == [data]
    assert computer.torch_versions() == list(computer.home.glob(".local/bin/*")) == []


def test_an_unreachable_build_gives_way_to_the_default_unless_it_was_asked_for(computer):
    shutil.rmtree(computer.wheels / "cpu")
    assert "cannot be fetched" in computer.run(computer.wheel)[0]
    assert "That step failed" in computer.run(computer.wheel, "--torch", "cpu", code=1)[0]
    assert computer.torch_versions() == ["2.9"]


def test_it_brings_its_own_uv_if_the_users_is_too_old(computer):
    computer.add_program("uv", "#!/bin/sh\necho 'Usage: uv tool install'\n")
    computer.add_program("downloaded-uv", UV)
    copy = 'mkdir -p "$UV_UNMANAGED_INSTALL"; cp ../bin/downloaded-uv "$UV_UNMANAGED_INSTALL/uv"'
    computer.add_program("fetch-uv", f'#!/bin/sh\n{copy}\ncd "$UV_UNMANAGED_INSTALL"; cp uv uv.exe')
    computer.add_program("curl", "#!/bin/sh\necho fetch-uv\n")
    computer.run(computer.wheel)
    assert computer.torch_versions() == ["2.9+cpu"]
    computer.run("--uninstall")
    assert not (computer.home / ".local/share/nextcut/installer").exists()


def test_a_bare_name_is_not_looked_up_in_an_index(computer):
    assert "is not a folder, a wheel or a URL" in computer.run("nextcut", code=1)[0]
