"""The API's result of cutting a bin into a draft."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from opentimelineio import schema

from nextcut.api import arguments
from nextcut.api.arguments import EditorName, PathLike, to_editor
from nextcut.api.calls import Calls, word_notes, word_skipped, word_written
from nextcut.api.results import Results, Timed
from nextcut.client.engine import ProgressCallback
from nextcut.workflows.draft.export import draft_document, export_draft, render_draft
from nextcut.workflows.draft.job import DraftJob
from nextcut.workflows.messages import media_warnings
from nextcut.workflows.written import Written
from nextcut_proto.drafts import DraftResult


@dataclass(frozen=True)
class DraftedShot(Timed):
    """A shot of a draft, in seconds from its file's first frame."""

    path: Path
    # Where it starts, in seconds from the draft's start.
    at: float
    scale: str
    reasons: tuple[str, ...]
    # Counted from 1.
    scene: int
    # The line of the script that it shows, if there is a script.
    line: str


@dataclass(frozen=True)
class Draft(Results[DraftedShot]):
    """The shots of a first cut, in playing order."""

    duration: float
    _job: DraftJob = field(repr=False, compare=False)
    _draft: DraftResult = field(repr=False, compare=False)

    @classmethod
    def of(cls, draft: DraftResult, job: DraftJob, calls: Calls) -> Self:
        """Wraps the workflow's result."""
        return cls(
            items=tuple(
                DraftedShot(
                    span=shot.span,
                    path=shot.media.path,
                    at=float(shot.at),
                    scale=shot.scale.name.lower(),
                    reasons=shot.reasons,
                    scene=shot.scene + 1,
                    line=shot.line,
                )
                for shot in draft.shots
            ),
            notes=word_notes([*media_warnings(shot.media for shot in draft.shots), *draft.notes]),
            skipped=word_skipped(draft.skipped),
            duration=float(draft.duration),
            _calls=calls,
            _job=job,
            _draft=draft,
        )

    def to_timeline(self) -> schema.Timeline:
        """Returns the draft as a new timeline, with its music and its voice-over."""
        document = draft_document(self._job, self._draft)
        return arguments.to_timeline(document.timeline, document)

    def write(self, path: PathLike, *, editor: EditorName | None = None) -> Written:
        """Writes that timeline, in the format that the path ends in."""
        with self._calls.start() as engine:
            out, editor_ = os.fspath(path), to_editor(editor)
            return word_written(export_draft(self._job, self._draft, out, editor_, engine))

    def render(self, path: PathLike, *, on_progress: ProgressCallback | None = None) -> Written:
        """Writes an MP4 of the draft."""
        with self._calls.start(on_progress) as engine:
            return word_written(render_draft(self._job, self._draft, os.fspath(path), engine))
