"""Reads the options of `install.sh` and `install.ps1`, and runs the steps that they ask for."""

import argparse
import subprocess
import sys
from pathlib import Path

from nextcut.installer import computer
from nextcut.installer.steps import Installation


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="install.ps1" if sys.platform == "win32" else "install.sh",
        description="Installs or upgrades nextcut.",
        allow_abbrev=False,
    )
    parser.add_argument("uv", help=argparse.SUPPRESS)
    parser.add_argument("source", help="a folder, a wheel or a git+ URL; by default, this folder")
    parser.add_argument("--torch", metavar="BUILD", help="such as cpu, cu126 or default")
    parser.add_argument("--no-open", action="store_true", help="do not open the home page")
    parser.add_argument("--uninstall", action="store_true", help="remove all but your own data")
    options = parser.parse_args()
    installation = Installation(options.uv, Path(sys.prefix).parent)
    try:
        if options.uninstall:
            return installation.uninstall()
        if system := computer.unsupported_system():
            sys.exit(f"nextcut cannot be installed on {system}: some of its libraries are missing.")
        torch_build = options.torch or installation.reachable_build(computer.torch_build())
        installation.install(options.source, torch_build)
    except subprocess.CalledProcessError:
        sys.exit("That step failed, for the reason above. Mend that, and run the installer again.")
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the installer again to go on.")
    if not options.no_open:
        installation.open_home_page()


if __name__ == "__main__":
    main()
