"""The engine's process. Users reach it through `engine serve`."""

import argparse
import logging
import os
import sys

from nextcut_proto.errors import NextcutError

if __name__ == "__main__":
    # Jobs run side by side, and threads that spin while they wait would starve the others.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    from nextcut_engine.server.lifecycle import serve

    parser = argparse.ArgumentParser(prog="python -m nextcut_engine")
    parser.add_argument("--idle", type=float, help="leave after this many seconds without a job")
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("nextcut_engine").setLevel(logging.INFO)
    try:
        serve(parser.parse_args().idle)
    except NextcutError as error:
        sys.exit(str(error))
