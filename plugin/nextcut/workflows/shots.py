"""Finds the shots of an edited video, and writes a timeline that is split at each cut."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from opentimelineio import schema

from nextcut.client.engine import Engine
from nextcut.files import backups, output
from nextcut.files.bins import absolute_path
from nextcut.formats.write import SUFFIXES, Editor, Target
from nextcut.timeline.assemble import LabelledSpan, assemble, grid_for
from nextcut.timeline.clips import SourceRange
from nextcut.workflows.written import Written
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo, Shot


@dataclass(frozen=True)
class ShotList:
    """A video's shots in order, at the times that the engine found."""

    media: MediaInfo
    found: tuple[Shot, ...]

    @property
    def shots(self) -> list[Shot]:
        """The shots, on the frames that a timeline of them holds."""
        return [replace(shot, span=self._on_frames(shot.span)) for shot in self.found]

    @property
    def transitions(self) -> list[Span]:
        """The gradual transitions between the shots, on frames too."""
        return [self._on_frames(span) for span in self._between_shots()]

    @property
    def cuts(self) -> list[Fraction]:
        """The one time at which each shot gives way to the next, as in `cut_points`."""
        return cut_points(self.media, [shot.span for shot in self.shots])

    def to_timeline(self) -> schema.Timeline:
        return assemble(f"{self.media.path.stem}-shots", self.media, self._labelled_ranges())

    def export(self, out: str | None, editor: Editor | None, engine: Engine) -> Written:
        """Writes the timeline to the file or folder `out`, or else beside the video."""
        output.check_output_path(out, [self.media.path], SUFFIXES)
        target = Target.of(out, editor, None, engine.trim)
        path = output.choose_output_path(out, self.media.path, "shots", target.suffix)
        with backups.collect_notes() as backup_notes:
            notes = target.write_ranges(self.media, self._labelled_ranges(), path)
        return Written((path,), (*notes, *backup_notes))

    def _labelled_ranges(self) -> list[LabelledSpan]:
        ranges = [LabelledSpan(span, "Transition") for span in self._between_shots()]
        return ranges + [
            LabelledSpan(shot.span, f"Shot {number}", shot.scale.label)
            for number, shot in enumerate(self.found, 1)
        ]

    def _between_shots(self) -> list[Span]:
        return self.media.span.without(shot.span for shot in self.found)

    def _on_frames(self, span: Span) -> Span:
        return SourceRange.from_span(self.media, span, grid_for(self.media)).media_span


def cut_points(media: MediaInfo, shots: Sequence[Span]) -> list[Fraction]:
    """Returns a time between each two shots: their cut, or their transition's middle frame."""
    rate = grid_for(media).rate
    return [
        after.start - (after.start - before.end) * rate // 2 / rate
        for before, after in pairwise(shots)
    ]


def detect_shots(video: Path, engine: Engine) -> ShotList:
    result = engine.find_shots(absolute_path(video))
    return ShotList(result.media, result.shots)
