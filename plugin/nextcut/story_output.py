"""Writes the stories that were found: as timelines, lists and videos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from opentimelineio import schema

from nextcut import output, story_lists
from nextcut.client import Engine
from nextcut.formats import writing
from nextcut.formats.writing import KDENLIVE, Editor, Target
from nextcut.kdenlive.writing import write_stories
from nextcut.story_source import SourceTimeline
from nextcut.timeline.assemble import Labelled, assemble, grid_for, marked_gap
from nextcut.timeline.clips import Cut
from nextcut.timeline.cut_list import CutList
from nextcut.timeline.excerpts import Excerpts
from nextcut.timeline.footage import Footage
from nextcut.timeline.times import Grid
from nextcut_proto.values import MediaInfo, RenderRequest, Skipped, StoriesResult, Story

TABLE, CHAPTERS = ".csv", ".txt"
SUFFIXES = (*writing.SUFFIXES, TABLE, CHAPTERS)


@dataclass(frozen=True)
class Found:
    path: Path
    # Best first.
    stories: Sequence[Story]
    # At most one of these two; neither for subtitles alone.
    media: MediaInfo | None
    timeline: SourceTimeline | None
    # For the user, about what was written.
    notes: list[str] = field(default_factory=list)
    skipped: Sequence[Skipped] = ()

    @classmethod
    def of(cls, path: Path, result: StoriesResult, timeline: SourceTimeline | None) -> "Found":
        notes = [*(timeline.document.notes if timeline else ()), *result.notes]
        skipped = [*(timeline.edit.skipped if timeline else ()), *result.skipped]
        return cls(path, result.stories, result.media, timeline, notes, skipped)

    def as_written(self) -> list[Story]:
        """With the frames that a timeline of them shows."""
        if (media := self.media) is None or media.rate is None:
            return list(self.stories)
        return [
            replace(s, span=Cut.of(media, s.span, grid_for(media)).media_span) for s in self.stories
        ]

    def write(self, out: str | None, editor: Editor | None = None) -> list[Path]:
        target = Target.of(out, editor, self.timeline.document if self.timeline else None)
        suffix = target.suffix if self.media or self.timeline or out is not None else TABLE
        if suffix in writing.SUFFIXES:
            return list(self._write_timelines(out, target))
        path = output.destination(out, self.path, "stories", suffix)
        if suffix == TABLE:
            output.write_text(path, story_lists.as_csv(self.as_written()))
        else:
            chapters = story_lists.as_chapters(self.as_written())
            if len(chapters) < story_lists.FEWEST_CHAPTERS:
                self.notes.append(
                    "YouTube shows chapters only if there are three. Try a shorter --length."
                )
            output.write_text(path, "".join(f"{line}\n" for line in chapters))
        return [path]

    def render(self, engine: Engine, request: RenderRequest, folder: Path) -> Iterator[Path]:
        """A video for each story, best first, and subtitles for those with words."""
        for rank, story in enumerate(self.as_written(), 1):
            video = output.new_video_name(folder, f"{rank:02} {output.as_file_name(story.title)}")
            with output.new_file(video) as file:
                result = engine.render(
                    replace(request, span=story.span), file.write, f"{rank} of {len(self.stories)}"
                )
            yield video
            if result.subtitles:
                output.write_text(video.with_suffix(".srt"), result.subtitles)
                yield video.with_suffix(".srt")

    def labelled(self) -> list[Labelled]:
        """Best first."""
        return [
            Labelled(story.span, story.title, _note(story, rank, len(self.stories)))
            for rank, story in enumerate(self.stories, 1)
        ]

    @property
    def footage(self) -> Footage:
        if self.timeline:
            return self.timeline.edit.footage
        return Footage(self.path.parent, {}).including(filter(None, [self.media]))

    def timeline_of(
        self, name: str, ranges: Sequence[Labelled], grid: Grid | None = None
    ) -> schema.Timeline:
        """`grid` is for a file's stories, which by default keep its rate."""
        if self.timeline is None:
            media = self.media
            return assemble(name, media, ranges, grid) if media else marked_gap(name, ranges)
        excerpts = Excerpts(self.timeline.timeline, self.timeline.grid)
        joined = excerpts.joined(name, ranges)
        self.notes.extend(
            f"An edge cuts {clip!r}, which has keyframes, a fade or a speed ramp. Check it."
            for clip in excerpts.disturbed
        )
        return joined

    def _write_timelines(self, out: str | None, target: Target) -> Iterator[Path]:
        groups = {"stories": self.labelled()}
        if out is not None and output.names_folder(out):
            in_order = sorted(groups["stories"], key=lambda story: story.span)
            groups = {f"story-{number:02}": [story] for number, story in enumerate(in_order, 1)}
        for label, group in groups.items():
            path = output.destination(out, self.path, label, target.suffix)
            self._write_timeline(group, target, path)
            yield path

    def _write_timeline(self, ranges: Sequence[Labelled], target: Target, path: Path) -> None:
        project = target.source and target.source.project
        if target.suffix == KDENLIVE and project and project.sequences:
            write_stories(project, ranges, path)
        elif self.media:
            self.notes.extend(target.write_ranges(self.media, ranges, path))
        else:
            if target.suffix == KDENLIVE and project:
                self.notes.append(
                    "A project from before 23.04 has one timeline, so this is a new one."
                )
            # Resolve refuses a timeline whose name is taken, so the name follows the file's.
            timeline = self.timeline_of(path.stem, ranges)
            if lost := target.would_lose(timeline, self.footage):
                self.notes.append(
                    f"The stories are written as plain cuts, without the {', '.join(lost)} of "
                    f"{self.path.name}. Their times in it are listed, to cut the original by."
                )
                timeline = CutList.of(timeline, self.footage).as_timeline()
            self.notes.extend(target.write(timeline, self.footage, path))


def _note(story: Story, rank: int, count: int) -> str:
    said = dict.fromkeys(filter(None, (story.first_sentence, story.last_sentence)))
    return " ".join([f"Ranked {rank} of {count}.", " [\u2026] ".join(said)]).strip()
