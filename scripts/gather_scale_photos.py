"""Unpacks the openly licensed photographs that the scale head learns from into a folder.

Needs Debian 12's `apt-get` and `dpkg`. Nothing is installed.
"""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

_OPENCV = "aero? aloeL apple basketball1 building butterfly fruits home left0[159] leuvenA orange"
# For each Debian package, the glob patterns of the files to take from it.
FILES = {
    "forensics-samples-files": ["IMG*.[jJ][pP][gG]", "VID*.mp4", "movie-hello.mp4"],
    "mate-backgrounds": ["nature/*.jpg"],
    "opencv-doc": [
        *(f"examples/data/{name}.[jp][pn]g" for name in _OPENCV.split()),
        "examples/data/vtest.avi",
    ],
    "python3-imageio": ["cockatoo.mp4"],
    "python3-skimage": [
        f"data/{name}.[jp][pn]g"
        for name in ("astronaut", "camera", "chelsea", "coffee", "motorcycle_left", "rocket")
    ],
    "gcompris-qt-data": [
        f"{name}.rcc" for name in ("categorization", "erase", "explore_*", "louis-braille")
    ],
}


def gather(files: dict[str, list[str]], folder: Path) -> None:
    """Downloads each of Debian's packages in `files`, and copies what it lists into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    for package, patterns in files.items():
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
            subprocess.run(["dpkg", "-x", next(Path(scratch).glob("*.deb")), scratch], check=True)
            for path in (found for pattern in patterns for found in Path(scratch).rglob(pattern)):
                if path.suffix == ".rcc":
                    _unpack_photos(path, folder)
                else:
                    shutil.copy(path, folder / f"{package}-{path.name}")


def _unpack_photos(bundle: Path, folder: Path) -> None:
    """Extracts the photographs from a Qt resource bundle, which stores WebP files uncompressed.

    Small images are left out, and so are those with an alpha channel, which are drawings.
    """
    data = bundle.read_bytes()
    for number, match in enumerate(re.finditer(rb"RIFF(....)WEBP", data, re.DOTALL)):
        webp = data[match.start() : match.start() + 8 + int.from_bytes(match[1], "little")]
        image = Image.open(io.BytesIO(webp))
        if image.mode == "RGB" and min(image.size) >= 200:
            (folder / f"gcompris-{bundle.stem}-{number}.webp").write_bytes(webp)


if __name__ == "__main__":
    gather(FILES, Path(sys.argv[1]))
