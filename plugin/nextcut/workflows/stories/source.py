"""A timeline that stories are cut from."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from opentimelineio import schema

from nextcut.client.engine import Engine
from nextcut.formats.document import Document
from nextcut.formats.kdenlive.document import project_of
from nextcut.formats.read import open_document
from nextcut.timeline.edit import Edit
from nextcut.timeline.excerpts import ExcerptBuilder
from nextcut.timeline.layout import flatten_timeline
from nextcut.timeline.media_paths import make_paths_absolute
from nextcut.timeline.times import FrameGrid, to_seconds
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.values import StorySource


@dataclass(frozen=True)
class SourceTimeline:
    """A timeline's document, with its clips resolved to files and its frame rate."""

    document: Document
    edit: Edit
    grid: FrameGrid

    @classmethod
    def read(cls, path: Path, engine: Engine) -> "SourceTimeline":
        return cls.of(open_document(path, engine.probe), engine)

    @classmethod
    def of(cls, document: Document, engine: Engine) -> "SourceTimeline":
        """Probes the clips, and makes their paths absolute. It refuses a timeline without any."""
        path = document.path
        edit = Edit(document.timeline, path.parent, engine.probe, document.size)
        if not edit.files:
            raise NothingFoundError("holds no clip of a video or audio file.", path=path)
        if len(edit.unreadable) == len(edit.files):
            clip = edit.unreadable[min(edit.unreadable)]
            reason = f"none of its clips can be read. {clip.path}: {clip.reason}"
            raise NothingFoundError(reason, path=path, code=clip.code)
        make_paths_absolute(document.timeline, path.parent)
        return cls(document, edit, FrameGrid.from_timeline_or_default(document.timeline))

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def timeline(self) -> schema.Timeline:
        return self.document.timeline

    @cached_property
    def excerpts(self) -> ExcerptBuilder:
        """Copies ranges of the timeline as it is at the first use, which reads all of it."""
        return ExcerptBuilder(self.timeline, self.grid)

    @property
    def start_seconds(self) -> Fraction:
        """The timecode of the first frame."""
        return to_seconds(self.timeline.global_start_time)

    def as_source(self, source: StorySource) -> StorySource:
        """Returns the source with this timeline flattened into it, as the engine takes it."""
        path = source.path
        if project := project_of(self.document):
            # Subtitles are looked for under this name, and each sequence has its own.
            path = path.with_name(path.name + project.subtitle_infix(project.active_sequence))
        return replace(source, path=path, layout=flatten_timeline(self.edit))
