"""Words errors, skipped files and notes for a front end, with remedies that its user can use."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from nextcut_proto.codes import Code
from nextcut_proto.errors import NextcutError, Note
from nextcut_proto.values import MediaInfo, Skipped

_WORK_OFFLINE = "To work offline, run `{doctor_command} --download` beforehand."
# A name in braces is an option or a command. Of each code's remedies, a front end shows the first
# that names only what it has.
REMEDIES: dict[Code, tuple[str, ...]] = {
    Code.MEDIA_OFFLINE: (
        "Connect its drive, relink it in your editor, or give its folder to {relink}.",
        "Connect its drive, or relink it in your editor.",
    ),
    Code.MEDIA_NOT_RELINKED: ("Give {relink} its folder.", "Relink it in your editor."),
    Code.MEDIA_AMBIGUOUS: ("Give {relink} only the right folder.", "Relink it in your editor."),
    Code.UNTRUSTED_HOST: (
        "If you trust it, open that folder in File Explorer first, or give it to {relink}.",
        "If you trust it, open that folder in File Explorer first.",
    ),
    Code.UNKNOWN_FRAME_RATE: (
        "Give its rate with {rate}, such as 25.",
        "Export the timeline in another format.",
    ),
    Code.TIMELINE_CHANGED: (
        "Open the {review} again: it offers to bring your shots along.",
        "Ask for suggestions again.",
    ),
    Code.CANNOT_INSERT: ("Leave {insert} out.",),
    Code.INSERT_NOT_AT_CUT: ("Move {at} to a plain cut.", "Insert at a plain cut instead."),
    Code.LENGTH_TOO_LONG: ("Try a shorter {length}.",),
    Code.LENGTH_TOO_NARROW: ("Try a wider {length}.",),
    Code.COUNT_TOO_LOW: ("Ask for more with {count}.", "Ask for more stories, or split one."),
    Code.COUNT_WITH_LENGTH: ("To get that many shorts, use {top}.",),
    Code.ALL_BACKGROUND: ("Give a {length}, or set {model} to shipped.", "Give a {length}."),
    Code.NO_VIDEO: ("Leave out {vertical}, {aspect}, {captions} and {title_card}.",),
    Code.ASPECT_MISSING: ("Add {vertical} or {aspect}.",),
    Code.NOTHING_TO_MATCH: ("Leave out {about}.", "Leave the subject empty."),
    Code.AUDIO_TRACK_CHOSEN: ("Choose others with {audio_track}.",),
    Code.FONT_MISSING: ("Install one, or name it with {font}.", "Install one."),
    Code.UNUSABLE_MODEL: ("Set {model} to shipped, or train it again.", "Choose another model."),
    Code.DEFAULT_MODEL_LOST: ("Run `{models_command} JOB --use shipped`.", "Choose another."),
    Code.SETTINGS_DAMAGED: ("Run `{models_command} --use shipped` to write it anew.", "Delete it."),
    Code.DOWNLOAD_FAILED: (_WORK_OFFLINE,),
    Code.LARGE_SPEECH_DOWNLOAD_FAILED: (
        f"Or try {{speech_model}} small, which is 971 MB and may be here already. {_WORK_OFFLINE}",
        _WORK_OFFLINE,
        "The home page's Settings offer a smaller download.",
    ),
    Code.TOO_FEW_SHOTS: ("Raw takes go in with {bin}.",),
    Code.TOKEN_MISSING: ("Add {token_file}.", "Set NEXTCUT_ENGINE_TOKEN_FILE."),
    Code.TOKEN_REFUSED: ("Check {token_file}.", "Check the token file."),
    Code.REMOTE_UNREACHABLE: (
        "Check that it runs, and that {tls_cert} is its certificate, made for that name.",
        "Check that it runs, and that its certificate is made for that name.",
    ),
    Code.OUTSIDE_MEDIA_FOLDERS: (
        "Check {path_map}, and the folders that the engine serves.",
        "Check the folders that the engine serves.",
    ),
    Code.RAY_ON_REMOTE_ENGINE: ("Leave out {engine}.",),
}

# For a front end whose user has a terminal at hand.
COMMANDS = {"models_command": "nextcut models", "doctor_command": "nextcut doctor"}


@dataclass(frozen=True)
class Messages:
    """The messages of one front end. `options` gives its spelling of each option that it has."""

    options: Mapping[str, str] = field(default_factory=dict)

    def remedy(self, code: Code) -> str:
        """Returns what the user can do about a cause here, or an empty string."""
        for template in REMEDIES.get(code, ()):
            with suppress(KeyError):
                return template.format_map(self.options)
        return ""

    def error(self, error: NextcutError | OSError) -> str:
        """Returns the line that reports an error, with its remedy."""
        if isinstance(error, OSError):
            return f"{error}. Check the name, its permissions and the drive."
        return self._with_remedy(error.message(self._spell), error.code)

    def note(self, note: str) -> str:
        """Returns a note, with its remedy if it has a code."""
        return self._with_remedy(note, note.code) if isinstance(note, Note) else note

    def notes(self, notes: Iterable[str], skipped: Iterable[Skipped] = ()) -> list[str]:
        """Returns a line for each skipped file and each note, without repeats."""
        lines = [f"Skipped {entry.path}: {self.reason(entry)}" for entry in skipped]
        return list(dict.fromkeys([*lines, *map(self.note, notes)]))

    def reason(self, skipped: Skipped) -> str:
        """Returns why a file was skipped, and the remedy."""
        return self._with_remedy(skipped.reason, skipped.code)

    def _with_remedy(self, text: str, code: Code) -> str:
        return f"{text} {self.remedy(code)}".rstrip()

    def _spell(self, option: str) -> str:
        spelling = self.options.get(option, option.replace("_", " "))
        return spelling[0].upper() + spelling[1:]


def media_warnings(files: Iterable[MediaInfo]) -> list[str]:
    """Returns a line for each fault that did not stop a file from being read, without repeats."""
    return list(dict.fromkeys(f"{info.path}: {text}" for info in files for text in info.warnings))
