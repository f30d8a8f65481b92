"""Tells whether a connection comes from another user of this computer."""

import os
import sys
from contextlib import suppress
from pathlib import Path


def is_another_users(client_port: int, server_port: int) -> bool:
    """Whether Linux lists the client's socket as another user's. Elsewhere it is False.

    Root is no other user: it can read everything anyway, and WSL relays connections as root.
    """
    if sys.platform != "linux":
        return False
    ends = f":{client_port:04X}", f":{server_port:04X}"
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path("/proc/net", table).read_text().splitlines()[1:]:
                _, local, remote, _, _, _, _, owner, *_ = line.split()
                if (local[-5:], remote[-5:]) == ends and int(owner) not in (0, os.getuid()):
                    return True
    return False
