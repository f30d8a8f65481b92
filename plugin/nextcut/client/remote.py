"""Connects to an engine on another computer, and maps local paths to that computer's."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from importlib import metadata
from pathlib import Path

import grpc

from nextcut_proto.codes import Code
from nextcut_proto.endpoint import (
    CHANNEL_OPTIONS,
    KEEPALIVE_MILLISECONDS,
    Endpoint,
    is_loopback,
    read_token,
)
from nextcut_proto.errors import BadRequestError, EngineUnavailableError
from nextcut_proto.limits import read_bytes

ADDRESS_VARIABLE = "NEXTCUT_ENGINE"
PATH_MAP_VARIABLE = "NEXTCUT_ENGINE_MAP"
TOKEN_FILE_VARIABLE = "NEXTCUT_ENGINE_TOKEN_FILE"
CERTIFICATE_VARIABLE = "NEXTCUT_ENGINE_CERT"


class RemoteEngine:
    """The address and credentials of another computer's engine, and the mapping of paths to it."""

    def __init__(
        self,
        address: str,
        token_file: Path | None,
        certificate: Path | None = None,
        folders: Iterable[tuple[Path, str]] = (),
    ) -> None:
        """`folders` pairs each local folder with its path on the other computer.

        Without a `certificate`, the engine's must be signed by an authority that gRPC trusts.
        """
        self.address = address
        self._is_loopback = is_loopback(address, "engine")
        if token_file is None:
            reason = "needs that engine's token."
            raise BadRequestError(reason, code=Code.TOKEN_MISSING, option="engine", value=address)
        self.metadata = (("authorization", Endpoint.authorization(read_token(token_file))),)
        self._certificate = read_bytes(certificate.expanduser()) if certificate else None
        pairs = ((here.expanduser().absolute(), there.rstrip("/\\")) for here, there in folders)
        self._deepest_first = sorted(pairs, key=lambda pair: -len(pair[0].parts))
        self._local_paths: dict[str, str] = {}
        self._is_same_release = False

    @classmethod
    def from_options(
        cls,
        address: str | None = None,
        path_map: Sequence[str] | None = None,
        token_file: Path | None = None,
        certificate: Path | None = None,
    ) -> "RemoteEngine | None":
        """Builds it from the options, and from the environment for those that are not given.

        It returns None if neither gives an address, which means the local engine.
        """
        if not (address := (address or os.environ.get(ADDRESS_VARIABLE, "")).strip()):
            return None
        pairs = ";".join(path_map or ()) or os.environ.get(PATH_MAP_VARIABLE, "")
        return cls(
            address,
            token_file or _path_from_environment(TOKEN_FILE_VARIABLE),
            certificate or _path_from_environment(CERTIFICATE_VARIABLE),
            [_parse_folder_pair(text) for text in pairs.split(";") if text.strip()],
        )

    def channel(self) -> grpc.Channel:
        """Opens a gRPC channel. TLS is left out only on loopback, as with an SSH tunnel."""
        options = (
            *CHANNEL_OPTIONS,
            ("grpc.keepalive_time_ms", KEEPALIVE_MILLISECONDS),
            # Releases of gRPC differ in which of these two they heed.
            ("grpc.keepalive_timeout_ms", KEEPALIVE_MILLISECONDS),
            ("grpc.http2.ping_timeout_ms", KEEPALIVE_MILLISECONDS),
            # A client sends nothing after its request, and would stop at two pings.
            ("grpc.http2.max_pings_without_data", 0),
        )
        if self._certificate is None and self._is_loopback:
            return grpc.insecure_channel(self.address, options)
        credentials = grpc.ssl_channel_credentials(self._certificate)
        return grpc.secure_channel(self.address, credentials, options)

    def check_release(self, version: Callable[[], str]) -> None:
        """Refuses an engine of another release, which would ignore the fields that it lacks.

        `version` asks the engine for its version, and is called until one has matched.
        """
        if self._is_same_release:
            return
        # What follows the + differs with the build of torch.
        there, here = version().partition("+")[0], metadata.version("nextcut")
        if there != here:
            raise BadRequestError(
                f"runs nextcut {there}, and this computer has {here}. Install the same release "
                "on both.",
                option="engine",
                value=self.address,
            )
        self._is_same_release = True

    def to_remote_path(self, local: str) -> str:
        """Returns the other computer's path for a local one, and remembers the pair."""
        path, remote = Path(local), local
        for folder, name in self._deepest_first:
            if path.is_relative_to(folder):
                separator = "\\" if re.match(r"[A-Za-z]:|\\\\", name) else "/"
                parts = path.relative_to(folder).parts
                remote = separator.join([name.replace("/", separator), *parts])
                break
        self._local_paths[remote] = local
        return remote

    def to_local_path(self, remote: str) -> str:
        """Returns the local path that was sent as this one. Any other path is left as it is."""
        return self._local_paths.get(remote, remote)

    def unreachable_error(self) -> EngineUnavailableError:
        """Returns the error for a failed connection to this engine."""
        reason = f"The engine at {self.address} cannot be reached, or has stopped."
        return EngineUnavailableError(reason, code=Code.REMOTE_UNREACHABLE)


def _path_from_environment(variable: str) -> Path | None:
    return Path(text) if (text := os.environ.get(variable)) else None


def _parse_folder_pair(text: str) -> tuple[Path, str]:
    here, _, there = (part.strip() for part in text.partition("="))
    if not here or not there:
        reason = "give a folder here and its path there, as HERE=THERE."
        raise BadRequestError(reason, option="path_map", value=text)
    return Path(here), there
