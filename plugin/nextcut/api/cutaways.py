"""The API's result of covering a talk with B-roll."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from opentimelineio import schema

from nextcut.api import arguments
from nextcut.api.arguments import EditorName, PathLike, to_editor
from nextcut.api.calls import Calls, word_notes, word_skipped, word_written
from nextcut.api.results import Results, Timed
from nextcut.client.engine import Engine, ProgressCallback
from nextcut.workflows.cutaways.export import (
    covered_timeline,
    export_cutaways,
    render_cutaways,
    target_of,
)
from nextcut.workflows.cutaways.job import CutawayJob
from nextcut.workflows.messages import media_warnings
from nextcut.workflows.written import Written
from nextcut_proto.cutaways import CutawaysResult


@dataclass(frozen=True)
class FoundCutaway(Timed):
    """A range of a file to show over a talk, in seconds from the file's first frame."""

    path: Path
    # Where it starts, in seconds from the talk's start.
    at: float
    # What is said under it.
    words: str
    # The words that it shows. Empty if it only hides a jump cut.
    subject: str
    hides_jump_cut: bool


@dataclass(frozen=True)
class FoundCutaways(Results[FoundCutaway]):
    """The cutaways of one talk, in playing order. It is empty if nothing matches."""

    _job: CutawayJob = field(repr=False, compare=False)
    _found: CutawaysResult = field(repr=False, compare=False)

    @classmethod
    def of(cls, found: CutawaysResult, job: CutawayJob, calls: Calls, engine: Engine) -> Self:
        """Wraps the workflow's result."""
        placed = job.on_frames(found, target_of(job, None, None, engine).frame_origin)
        return cls(
            items=tuple(
                FoundCutaway(
                    c.span, c.media.path, float(c.at), c.words, c.subject, c.hides_jump_cut
                )
                for c in placed
            ),
            notes=word_notes([*media_warnings(c.media for c in placed), *found.notes]),
            skipped=word_skipped(found.skipped),
            _calls=calls,
            _job=job,
            _found=found,
        )

    def to_timeline(self) -> schema.Timeline:
        """Returns a copy of the talk's timeline with the cutaways on a track above it."""
        with self._calls.start() as engine:
            timeline = covered_timeline(self._job, self._found, engine)
        return arguments.to_timeline(timeline, self._job.talk.document)

    def write(self, path: PathLike, *, editor: EditorName | None = None) -> Written:
        """Writes that timeline, in the format that the path ends in."""
        with self._calls.start() as engine:
            out, editor_ = os.fspath(path), to_editor(editor)
            return word_written(export_cutaways(self._job, self._found, out, editor_, engine))

    def render(self, path: PathLike, *, on_progress: ProgressCallback | None = None) -> Written:
        """Writes an MP4 of the talk with its cutaways."""
        with self._calls.start(on_progress) as engine:
            return word_written(render_cutaways(self._job, self._found, os.fspath(path), engine))
