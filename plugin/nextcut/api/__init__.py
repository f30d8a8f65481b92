"""The Python API: a front end over the same workflows as the command line and the menus."""

from nextcut.api.client import Client
from nextcut.api.cutaways import FoundCutaway, FoundCutaways
from nextcut.api.drafts import Draft, DraftedShot
from nextcut.api.results import (
    DetectedShot,
    DetectedShots,
    FoundStories,
    FoundStory,
    RemovedRange,
    ShotLayout,
    SuggestedShot,
    SuggestedShots,
)
from nextcut.api.transcripts import Sentence, StoredCorrection, Transcript, Word
from nextcut.workflows.written import Written
from nextcut_proto.codes import Code
from nextcut_proto.errors import (
    BadRequestError,
    CancelledError,
    EngineUnavailableError,
    FileError,
    MissingFileError,
    ModelUnavailableError,
    NextcutError,
    NothingFoundError,
    StorageError,
    UnreadableFileError,
)
from nextcut_proto.time import Span
from nextcut_proto.values import Progress, Skipped

# As in the standard library's `random`, the functions are the methods of a default instance.
_default = Client()
detect_shots = _default.detect_shots
draft = _default.draft
find_cutaways = _default.find_cutaways
find_stories = _default.find_stories
read_timeline = _default.read_timeline
suggest_next = _default.suggest_next
tighten = _default.tighten
transcribe = _default.transcribe
write_timeline = _default.write_timeline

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
