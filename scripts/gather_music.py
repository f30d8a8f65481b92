"""Unpacks the openly licensed music that the beat network learns from, and is measured on.

Needs Debian 12's `apt-get` and `dpkg`. Nothing is installed. It downloads 1.8 GB.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# For each folder, the suffixes of its files and the packages that they come from.
FOLDERS = {
    "train": (
        ".ogg .opus",
        "colobot-common-sounds drascula-music nexuiz-music singularity-music supertux-data"
        " ufoai-music warzone2100-music wesnoth-1.16-music",
    ),
    "tuning": (".ogg", "hedgewars-data hyperrogue-music"),
    "test": (".ogg", "supertuxkart-data"),
    "midi": (".mid", "openttd-openmsx planetblupi-music-midi simutrans-data"),
    "soundfonts": (".sf2", "fluid-soundfont-gm timgm6mb-soundfont"),
}
# Smaller recordings are sound effects and jingles.
_MIN_RECORDING_BYTES = 500 * 1024
# SuperTuxKart has faster versions of its own pieces, and one piece of SuperTux.
_REPEATS = ("*_fast.ogg", "*_f.ogg", "beneath_the_rabbit_hole.ogg")


def gather(root: Path) -> None:
    """Downloads each package, and copies its music into a folder of `root`."""
    for name, (suffixes, packages) in FOLDERS.items():
        for package in packages.split():
            with tempfile.TemporaryDirectory() as scratch:
                subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
                (archive,) = Path(scratch).glob("*.deb")
                subprocess.run(["dpkg", "-x", archive, scratch], check=True)
                copy_music(Path(scratch), suffixes.split(), root / name, package)


def copy_music(unpacked: Path, suffixes: list[str], folder: Path, package: str) -> None:
    """Copies a package's files with some suffixes, also from its zip archives."""
    folder.mkdir(parents=True, exist_ok=True)
    for archive in list(unpacked.rglob("*.pk3")):
        with zipfile.ZipFile(archive) as members:
            members.extractall(unpacked)
    for path in unpacked.rglob("*"):
        if path.suffix not in suffixes or path.is_symlink() or any(map(path.match, _REPEATS)):
            continue
        if path.suffix == ".mid" or path.stat().st_size > _MIN_RECORDING_BYTES:
            shutil.copy(path, folder / f"{package}-{path.name}")


if __name__ == "__main__":
    gather(Path(sys.argv[1]))
