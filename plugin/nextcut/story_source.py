"""What stories are cut from: a file, or a timeline."""

from dataclasses import dataclass, replace
from pathlib import Path

from opentimelineio import schema

from nextcut.client import Engine
from nextcut.output import SUFFIX
from nextcut.timeline.edit import Edit
from nextcut.timeline.files import read_timeline
from nextcut.timeline.media_paths import anchor_relative_paths
from nextcut.timeline.times import Grid, seconds, trimmed_span
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import DEFAULT_RATE
from nextcut_proto.values import Layout, StorySource


@dataclass(frozen=True)
class SourceTimeline:
    path: Path
    timeline: schema.Timeline
    edit: Edit
    grid: Grid

    @classmethod
    def read(cls, path: Path, engine: Engine) -> "SourceTimeline":
        timeline = read_timeline(path)
        edit = Edit(timeline, path.parent, engine.probe)
        if not edit.files:
            raise NothingFoundError(f"{path}: holds no clip of a video or sound file.")
        if len(edit.unreadable) == len(edit.files):
            clip, reason = min(edit.unreadable.items())
            raise NothingFoundError(f"{path}: none of its clips can be read. {clip}: {reason}")
        anchor_relative_paths(timeline, path.parent)
        return cls(path, timeline, edit, Grid.of(timeline) or Grid.at(DEFAULT_RATE))

    def as_source(self, source: StorySource) -> StorySource:
        duration, start = (
            trimmed_span(self.timeline.tracks).duration,
            seconds(self.timeline.global_start_time),
        )
        pictures, sounds = self.edit.placed(self.edit.shots), self.edit.placed(self.edit.sounds)
        return replace(source, layout=Layout(duration, self.grid.rate, start, pictures, sounds))


def is_timeline(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX
