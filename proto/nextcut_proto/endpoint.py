"""Lets a client find the local engine, and checks the addresses and tokens of remote ones.

The engine writes its address and token to a private file. That file is valid only while the engine
holds its lock.
"""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from ipaddress import ip_address
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from nextcut_proto.atomic import write_atomically
from nextcut_proto.errors import BadRequestError, file_error
from nextcut_proto.home import run_folder

# A bin of 100,000 files is far over gRPC's default of 4 MB.
MESSAGE_SIZE_OPTIONS = (
    ("grpc.max_receive_message_length", 256 << 20),
    ("grpc.max_send_message_length", 256 << 20),
)
# A proxy named in the environment must see neither the token nor the paths.
_NO_PROXY = ("grpc.enable_http_proxy", 0)
# Errors are sent in the metadata, where long paths would exceed gRPC's default of 8 KB.
_METADATA_SIZE = ("grpc.max_metadata_size", 1 << 20)
CHANNEL_OPTIONS = (*MESSAGE_SIZE_OPTIONS, _NO_PROXY, _METADATA_SIZE)
# A client pings a remote engine this often, or it would wait for ever if the network went away.
KEEPALIVE_MILLISECONDS = 30_000


@dataclass(frozen=True)
class Endpoint:
    """The address and token of a running local engine, with its process id and version."""

    address: str
    token: str
    pid: int
    version: str

    @staticmethod
    def authorization(token: str) -> str:
        """Returns the value of the `authorization` header for a token."""
        return f"Bearer {token}"

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """The gRPC metadata that every call to this engine must carry."""
        return (("authorization", self.authorization(self.token)),)


def is_loopback(address: str, option: str) -> bool:
    """Whether a HOST:PORT address is on this computer.

    A malformed address raises an error that names `option`.
    """
    if not (match := re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", address)):
        reason = "give a host and a port, as in studio:50051."
        raise BadRequestError(reason, option=option, value=address)
    with suppress(ValueError):
        return ip_address(match[1].strip("[]")).is_loopback
    return match[1] == "localhost"


def read_token(path: Path) -> str:
    """Reads a token from a file, and refuses one that is too short or not printable ASCII."""
    try:
        token = path.expanduser().read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        raise file_error(path, error) from error
    if not re.fullmatch(r"[!-~]{16,1000}", token):
        raise BadRequestError(
            "is not a token. Write one line of 16 or more random letters.", path=path
        )
    return token


def engine_lock() -> BaseFileLock:
    """Returns the lock that an engine holds while it runs.

    The operating system releases it even if the engine crashes.
    """
    return FileLock(run_folder() / "engine.lock")


def engine_is_alive(timeout_seconds: float = 0.02) -> bool:
    """Whether an engine holds the lock. If none does, a stale endpoint file is deleted.

    It waits up to `timeout_seconds` for the lock, since another client may hold it for an instant.
    """
    try:
        with engine_lock().acquire(timeout=timeout_seconds, poll_interval=0.005):
            # Another program may have taken a dead engine's port, and must not get our calls.
            remove_endpoint()
            return False
    except Timeout:
        return True


def live_endpoint() -> Endpoint | None:
    """Returns the endpoint of the running engine, or None if there is none yet."""
    return published_endpoint() if engine_is_alive() else None


def published_endpoint() -> Endpoint | None:
    """Returns what the endpoint file says, if it exists, without checking that the engine runs."""
    try:
        return Endpoint(**json.loads(endpoint_file().read_bytes()))
    # Windows denies access to a file that is being replaced or deleted.
    except (FileNotFoundError, PermissionError):
        return None


def publish_endpoint(endpoint: Endpoint) -> None:
    """Writes the endpoint file, which only its owner can read."""
    write_atomically(endpoint_file(), json.dumps(asdict(endpoint)).encode(), mode=0o600)


def remove_endpoint() -> None:
    """Deletes the endpoint file, if it can."""
    # On Windows a reader may have it open. The next client that finds the lock free deletes it.
    with suppress(FileNotFoundError, PermissionError):
        endpoint_file().unlink()


def endpoint_file() -> Path:
    """Returns the path of the file that holds the running engine's endpoint."""
    return run_folder() / "endpoint.json"
