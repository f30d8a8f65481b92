"""The settings that the home page offers."""

from contextlib import suppress

from nextcut.projects.models import MODEL_KINDS, default_name, trained_models
from nextcut.projects.settings import read_settings
from nextcut.review.messages import MESSAGES
from nextcut_proto.errors import FileError

# The keys in settings.json.
SPEECH_MODEL, OUTPUT_FOLDER = "speech_model", "output_folder"


def setting(key: str) -> str:
    """Returns a setting, or "" for its default. The settings dialog reports a damaged file."""
    with suppress(FileError):
        return str(read_settings().get(key, ""))
    return ""


def default_output() -> str | None:
    """Returns the folder for results, as an `out` option, or None to put them beside the source."""
    return f"{folder}/" if (folder := setting(OUTPUT_FOLDER)) else None


def describe_settings() -> dict[str, object]:
    """Describes the settings. Each kind of model is (its name, the default, all that there are)."""
    error = ""
    try:
        defaults = [default_name(kind) for kind in MODEL_KINDS]
    except FileError as failure:
        defaults, error = [kind.built_in[0] for kind in MODEL_KINDS], MESSAGES.error(failure)
    return {
        "speechModel": setting(SPEECH_MODEL),
        "outputFolder": setting(OUTPUT_FOLDER),
        "models": [
            [kind.name, name, list(dict.fromkeys((*kind.built_in, *trained_models(kind), name)))]
            for kind, name in zip(MODEL_KINDS, defaults, strict=True)
        ],
        "error": error,
    }
