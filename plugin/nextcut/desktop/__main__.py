"""What the launcher runs: it shows the home page, and ends when that is closed and its jobs done.

Its arguments are environment variables as NAME=value, which a shortcut cannot set in another way.
"""

import os
import signal
import sys
from contextlib import redirect_stderr, suppress
from pathlib import Path
from traceback import print_exc

from nextcut.menus.status_window import StatusWindow
from nextcut_proto.home import run_folder


def main() -> None:
    os.environ.update(argument.partition("=")[::2] for argument in sys.argv[1:])
    # A result goes here if its source's folder is read-only.
    os.chdir(Path.home())
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # There is no terminal to report to.
    with (run_folder() / "home.log").open("a", 1, "utf-8") as log, redirect_stderr(log):
        try:
            _show_home()
        except Exception as error:  # noqa: BLE001 - it is logged
            print_exc()
            StatusWindow("Home").end(f"The home page cannot be shown. {error}\nSee {log.name}.")
            sys.exit(1)


def _show_home() -> None:
    # Imported here, so that a broken installation is logged too.
    from nextcut.client.engine import Engine
    from nextcut.review.server.single_home import show_home

    with suppress(KeyboardInterrupt):
        show_home(Engine(), lambda *_: None, end_with_page=True)


main()
