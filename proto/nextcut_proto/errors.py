"""Our errors. A message is one line for the user: the file, the fact and the remedy."""

from pathlib import Path

from nextcut_proto.values import Skipped


class NextcutError(Exception):
    pass


class BadRequestError(NextcutError):
    """An option or a request makes no sense."""


class FileError(NextcutError):
    """One file cannot be used. A bin goes on without it."""

    @classmethod
    def about(cls, path: Path, reason: str) -> "FileError":
        return cls(f"{path}: {reason}")

    def as_skipped(self, path: Path) -> Skipped:
        return Skipped(path, str(self).removeprefix(f"{path}: "))


class MissingFileError(FileError):
    @classmethod
    def at(cls, path: Path) -> FileError:
        return cls.about(path, "not found. Check the name, or connect the drive that holds it.")


class UnreadableFileError(FileError):
    pass


def file_error(path: Path, error: OSError) -> FileError:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        return MissingFileError.at(path)
    return UnreadableFileError.about(
        path, f"cannot be read ({error.strerror}). Check its permissions and its drive."
    )


class NothingFoundError(NextcutError):
    """The input is sound, but holds no result."""


class ModelUnavailableError(NextcutError):
    pass


class StorageError(NextcutError):
    """A result or the cache cannot be written."""


class CancelledError(NextcutError):
    pass


class EngineUnavailableError(NextcutError):
    pass
