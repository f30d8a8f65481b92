"""Streams a finished file to the client, because only the plugin writes to the user's folders."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from nextcut_proto.atomic import delete_file, new_partial_path
from nextcut_proto.errors import StorageError
from nextcut_proto.home import cache_folder

_CHUNK_BYTES = 1 << 20

# Sends the client the next bytes of a job's output file. It blocks while the client lags.
SendChunk = Callable[[bytes], object]


@contextmanager
def file_to_send(send_chunk: SendChunk) -> Iterator[Path]:
    """Gives a temporary path to write to, then sends that file in chunks and deletes it.

    Nothing is sent if the block raises.
    """
    with temporary_file() as path:
        yield path
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                send_chunk(chunk)


@contextmanager
def temporary_file() -> Iterator[Path]:
    """Gives a path in the cache to write to, and deletes the file afterwards."""
    # If the engine is killed, the cache deletes the leftover file later.
    path = new_partial_path(cache_folder())
    try:
        yield path
    except (OSError, av.FFmpegError) as error:
        reason = f"cannot be written ({error.strerror}). Free some space."
        raise StorageError(reason, path=path.parent) from error
    finally:
        delete_file(path)
