"""nextcut suggests the next shot of an edit, and cuts long videos into whole stories.

The names here are the public Python API, which docs/api.md describes.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nextcut.api import (
        BadRequestError,
        CancelledError,
        Client,
        Code,
        DetectedShot,
        DetectedShots,
        Draft,
        DraftedShot,
        EngineUnavailableError,
        FileError,
        FoundCutaway,
        FoundCutaways,
        FoundStories,
        FoundStory,
        MissingFileError,
        ModelUnavailableError,
        NextcutError,
        NothingFoundError,
        Progress,
        RemovedRange,
        Sentence,
        ShotLayout,
        Skipped,
        Span,
        StorageError,
        StoredCorrection,
        SuggestedShot,
        SuggestedShots,
        Transcript,
        UnreadableFileError,
        Word,
        Written,
        detect_shots,
        draft,
        find_cutaways,
        find_stories,
        read_timeline,
        suggest_next,
        tighten,
        transcribe,
        write_timeline,
    )

__all__ = [
    "BadRequestError",
    "CancelledError",
    "Client",
    "Code",
    "DetectedShot",
    "DetectedShots",
    "Draft",
    "DraftedShot",
    "EngineUnavailableError",
    "FileError",
    "FoundCutaway",
    "FoundCutaways",
    "FoundStories",
    "FoundStory",
    "MissingFileError",
    "ModelUnavailableError",
    "NextcutError",
    "NothingFoundError",
    "Progress",
    "RemovedRange",
    "Sentence",
    "ShotLayout",
    "Skipped",
    "Span",
    "StorageError",
    "StoredCorrection",
    "SuggestedShot",
    "SuggestedShots",
    "Transcript",
    "UnreadableFileError",
    "Word",
    "Written",
    "detect_shots",
    "draft",
    "find_cutaways",
    "find_stories",
    "read_timeline",
    "suggest_next",
    "tighten",
    "transcribe",
    "write_timeline",
]

if not TYPE_CHECKING:
    # On first use, since every command imports this package and none needs the API.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("nextcut.api"), name)

    def __dir__() -> list[str]:
        return __all__
