"""The engine's entry point. Users run `nextcut engine serve`, which documents the options."""

import argparse
import gc
import io
import logging
import os
import sys
from pathlib import Path

from nextcut_proto.errors import NextcutError

_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def main() -> None:
    """Parses the command line, and serves until the engine is stopped or has been idle too long."""
    # Jobs run concurrently, so math threads that busy-wait would starve the other jobs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Imports make many objects and no garbage. At Python's own pace, collecting takes a sixth of
    # the time to the first answer.
    gc.disable()
    from nextcut_engine.server.lifecycle import serve, serve_remote
    from nextcut_engine.server.remote import RemoteConfig

    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()

    parser = argparse.ArgumentParser(prog="python -m nextcut_engine")
    parser.add_argument("--idle", type=float)
    parser.add_argument("--listen")
    for option in ("--token-file", "--tls-cert", "--tls-key"):
        parser.add_argument(option, type=Path)
    parser.add_argument("--media", type=Path, action="append", default=[])
    options = parser.parse_args()
    # On Windows, the log would be in a narrow code page.
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("nextcut_engine").setLevel(logging.INFO)
    if options.listen is None:
        serve(options.idle)
    else:
        config = RemoteConfig.from_options(
            address=options.listen,
            token_file=options.token_file,
            certificate=options.tls_cert,
            key=options.tls_key,
            media=options.media,
            spell=_flag,
        )
        serve_remote(config, options.idle)


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


if __name__ == "__main__":
    try:
        main()
    except NextcutError as error:
        sys.exit(error.message(_flag))
