"""The draft job, which every front end runs: read the options, and ask the engine for a cut."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files.bins import AUDIO_SUFFIXES, VIDEO_SUFFIXES, Bin, drop_live_photo_duplicates
from nextcut.projects import models
from nextcut.projects.corrections import with_corrections
from nextcut.workflows.options import check_text
from nextcut_proto.drafts import DraftRequest, DraftResult
from nextcut_proto.errors import BadRequestError, UnreadableFileError
from nextcut_proto.limits import read_text
from nextcut_proto.values import StorySource

_TEXT_SUFFIXES = (".txt", ".md")
_LIST_MARKER = re.compile(r"^\s*(?:[-*\u2022]|#+|\d+[.)])\s+")


@dataclass(frozen=True)
class DraftOptions:
    """What the draft should be like. Paths are absolute."""

    # None to follow the voice-over or the music.
    seconds: Fraction | None = None
    about: str = ""
    music: Path | None = None
    # A text with a line for each beat, or a voice-over.
    script: Path | None = None
    # None to take the footage's.
    rate: Fraction | None = None
    # A name or a path, or None for the user's default.
    model: str | None = None

    def __post_init__(self) -> None:
        check_text("about", self.about)


class DraftJob:
    """One bin, to be cut into a draft."""

    def __init__(self, bin: Bin, name: Path, options: DraftOptions) -> None:
        """The results are named after `name`, and go beside it unless the user says where."""
        self.name, self._bin = name, bin
        sounds = [path for path in (options.music, options.script) if path]
        # The files that no output may replace.
        self.inputs = [*bin.files, *sounds]
        footage = [path for path in bin.files if path not in sounds]
        lines, voice_over = _read_script(options.script)
        self._request = DraftRequest(
            bin=tuple(drop_live_photo_duplicates(footage, ())),
            seconds=options.seconds,
            about=options.about,
            model=models.resolve(options.model, models.NEXT_SHOT),
            music=options.music,
            script=lines,
            voice_over=voice_over,
            rate=options.rate,
        )

    def cut(self, engine: Engine) -> DraftResult:
        """Asks the engine for the draft. It raises NothingFoundError if no shot can be used."""
        draft = engine.draft(self._request)
        return replace(draft, skipped=(*self._bin.skipped, *draft.skipped))


def _read_script(path: Path | None) -> tuple[tuple[str, ...], StorySource | None]:
    """Returns a text's lines, or else the voice-over as a source."""
    if path is None:
        return (), None
    if path.suffix.lower() in AUDIO_SUFFIXES | VIDEO_SUFFIXES:
        return (), with_corrections(StorySource(path))
    if path.suffix.lower() not in _TEXT_SUFFIXES:
        reason = "is neither plain text nor a recording. Save the script as a .txt file."
        raise UnreadableFileError(reason, path=path)
    lines = (" ".join(_LIST_MARKER.sub("", line).split()) for line in read_text(path).splitlines())
    if not (script := tuple(filter(None, lines))):
        raise BadRequestError("is empty. Write a line for each part of the film.", path=path)
    return script, None
