"""The labels, messages and environment of the menu entries in both editors."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from nextcut.client import remote
from nextcut.client.engine import Engine
from nextcut.client.launcher import path_settings
from nextcut.timeline.parse_time import parse_length
from nextcut.workflows.messages import COMMANDS, Messages
from nextcut.workflows.stories.editing import EditOptions, edit_options
from nextcut.workflows.stories.job import StoryJob, StoryOptions
from nextcut.workflows.stories.render_options import RenderOptions
from nextcut.workflows.stories.result import StorySet
from nextcut_proto.values import SHIPPED_MODEL, StorySource

# The text of each menu entry, by the job name that the entry passes to nextcut.
LABELS = {
    "next": "Suggest next shot",
    "next-review": "Review next shots",
    "draft": "Draft a first cut",
    "cutaways": "Add cutaways",
    "stories": "Cut into stories",
    "stories-review": "Review stories",
    "tighten": "Tighten speech",
}
# A menu entry has no options but those that it was installed with.
MESSAGES = Messages({"length": "length", **COMMANDS})
NO_CUTAWAYS = "No cutaway was placed. Add footage of what is talked about to the bin."
_INHERITED_VARIABLES = (
    "NEXTCUT_CACHE_MB",
    "NEXTCUT_IDLE_SECONDS",
    "NEXTCUT_SPEECH_MODEL",
    "NEXTCUT_DECODE_ALL",
    "NEXTCUT_DEVICE",
    "NEXTCUT_GPU_MB",
    "NEXTCUT_HARDWARE_DECODING",
    remote.ADDRESS_VARIABLE,
    remote.PATH_MAP_VARIABLE,
)
# Downloads follow these, and the proxies' names are as often in lower case.
_NETWORK_VARIABLES = (
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "HF_ENDPOINT",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
)


@dataclass
class InstallResult:
    """The files that installing or uninstalling the menu entries changed, and any warnings."""

    files: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def python_command(module: str) -> list[str]:
    """Returns the command line with which a menu entry runs one of nextcut's modules."""
    # -I ignores the PYTHONHOME and PYTHONPATH that an editor sets for a Python of its own.
    return [sys.executable, "-I", "-m", module]


def menu_environment() -> dict[str, str]:
    """Returns nextcut's environment variables, to be stored in the menu entries.

    An editor that is started from the desktop does not see what a shell's profile sets.
    """
    settings = {name: os.environ[name] for name in _INHERITED_VARIABLES if os.environ.get(name)}
    network = {name: value for name, value in _network_settings() if not _has_password(value)}
    return settings | network | path_settings()


def password_warnings() -> list[str]:
    """Says which variables the menu entries lack, since other users can read a command line."""
    return [
        f"{name} holds a password, so it was not copied. Run `nextcut doctor --download` here."
        for name, value in _network_settings()
        if _has_password(value)
    ]


def _network_settings() -> list[tuple[str, str]]:
    return [item for item in os.environ.items() if item[0].upper() in _NETWORK_VARIABLES]


def _has_password(value: str) -> bool:
    return "@" in value and not Path(value).is_absolute()


def find_stories(
    path: Path, length: str | None, engine: Engine, aspect: str | None = None
) -> StorySet:
    """Finds the stories of a file or a timeline. `length` is as typed, such as "30-90"."""
    lengths = parse_length(length) if length else None
    options = StoryOptions(length=lengths, edits=edit_options(aspect=aspect))
    return StoryJob(StorySource(path), engine).find(options, engine)


def tighten(path: Path, engine: Engine) -> StorySet:
    """Takes the long pauses, fillers and retakes out of a whole file or timeline."""
    job = StoryJob(StorySource(path), engine, SHIPPED_MODEL)
    return job.take_whole(EditOptions(tighten=True), RenderOptions(), engine)
