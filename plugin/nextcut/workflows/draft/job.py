"""The draft job, which every front end runs: read the options, and ask the engine for a cut."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Self

from nextcut.client.engine import Engine
from nextcut.files.backups import is_unchanged_output
from nextcut.files.bins import (
    VISUAL_SUFFIXES,
    Bin,
    absolute_path,
    check_has_footage,
    drop_live_photo_duplicates,
    gather_bin,
)
from nextcut.projects import models
from nextcut.projects.corrections import with_corrections
from nextcut.timeline.names import format_names
from nextcut.workflows.draft.script import is_voice_over, read_lines
from nextcut.workflows.new_edit import timeline_path_for
from nextcut.workflows.options import check_text
from nextcut_proto.drafts import DraftRequest, DraftResult, PinnedShot
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import MediaRange, StorySource

LABEL = "draft"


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
    # The model that transcribes, or "" for the default.
    speech_model: str = ""

    def __post_init__(self) -> None:
        check_text("about", self.about)


class DraftJob:
    """One bin, to be cut into a draft."""

    def __init__(
        self, bin: Bin, name: Path, options: DraftOptions, notes: Sequence[str] = ()
    ) -> None:
        """The results are named after `name`, and go beside it unless the user says where."""
        self.name, self._bin, self._notes = name, bin, notes
        script, others = options.script, [path for path in (options.music, options.script) if path]
        # The files that no output may replace.
        self.inputs = [*bin.files, *others]
        footage = [path for path in bin.files if path not in others]
        check_has_footage(replace(bin, files=tuple(footage)))
        voice_over = None
        if script and is_voice_over(script):
            voice_over = StorySource(script, speech_model=options.speech_model)
        self._request = DraftRequest(
            bin=tuple(drop_live_photo_duplicates(footage, ())),
            seconds=options.seconds,
            about=options.about,
            model=models.resolve(options.model, models.NEXT_SHOT),
            music=options.music,
            script=read_lines(script) if script and not voice_over else (),
            voice_over=voice_over and with_corrections(voice_over),
            rate=options.rate,
            speech_model=options.speech_model,
        )

    @property
    def title(self) -> str:
        """The name of the draft in an editor."""
        return f"{self.name.stem} {LABEL}"

    @classmethod
    def from_places(cls, places: Sequence[Path], options: DraftOptions) -> Self:
        """Takes these files and folders. The results are named after the first.

        A video that nextcut has rendered into a folder, such as an earlier draft, is not footage,
        unless it is named itself or there is nothing else.
        """
        if not places:
            raise BadRequestError("Name the files or folders to cut the draft from.")
        bin, named = gather_bin(places, VISUAL_SUFFIXES), set(map(absolute_path, places))
        footage = [path for path in bin.files if path in named or not is_unchanged_output(path)]
        notes = []
        if footage and (renders := sorted(path.name for path in {*bin.files} - {*footage})):
            bin = replace(bin, files=tuple(footage))
            notes.append(
                f"These are left out, because nextcut rendered them: {format_names(renders)}. "
                "To use one as footage, name it too."
            )
        return cls(bin, timeline_path_for(places[0]), options, notes)

    def cut(
        self,
        engine: Engine,
        pinned: Sequence[PinnedShot] = (),
        excluded: Sequence[MediaRange] = (),
        rejected: Sequence[MediaRange] = (),
    ) -> DraftResult:
        """Asks the engine for the draft. It raises NothingFoundError if no shot can be used.

        The arguments are the fields of `DraftRequest`, which `engine.proto` documents.
        """
        excluded = (*excluded, *self._bin.outside_subclips())
        request = replace(self._request, excluded=excluded, rejected=tuple(rejected))
        draft = engine.draft(replace(request, pinned=tuple(pinned)))
        skipped = (*self._bin.skipped, *draft.skipped)
        return replace(draft, notes=(*self._notes, *draft.notes), skipped=skipped)

    def mix(self, engine: Engine, shots: Sequence[PinnedShot]) -> DraftResult:
        """Returns the draft of just these shots, with its levels and beats. It chooses nothing."""
        return engine.draft(replace(self._request, bin=(), pinned=tuple(shots)))
