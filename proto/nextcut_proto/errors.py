"""Our errors. A message is one line for the user: the file, the fact and the remedy."""

from pathlib import Path


class NextcutError(Exception):
    pass


class BadRequestError(NextcutError):
    """An option or a request makes no sense."""


class FileError(NextcutError):
    """One file cannot be used. A bin goes on without it."""

    @classmethod
    def about(cls, path: Path, reason: str) -> "FileError":
        return cls(f"{path}: {reason}")

    def reason_for(self, path: Path) -> str:
        return str(self).removeprefix(f"{path}: ")


class MissingFileError(FileError):
    @classmethod
    def at(cls, path: Path) -> FileError:
        return cls.about(path, "not found. Check the name, or connect the drive that holds it.")


class UnreadableFileError(FileError):
    pass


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
