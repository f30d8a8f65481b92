"""Writes the stories that were found: as timelines, lists and videos."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from opentimelineio import schema

from nextcut import output, story_lists
from nextcut.client import Engine
from nextcut.story_source import SourceTimeline
from nextcut.timeline.assemble import Labelled, assemble, grid_for, marked_gap
from nextcut.timeline.clips import Cut
from nextcut.timeline.excerpts import Excerpts
from nextcut.timeline.files import write_timeline
from nextcut_proto.values import MediaInfo, RenderRequest, Story

TABLE, CHAPTERS = ".csv", ".txt"
SUFFIXES = (output.SUFFIX, TABLE, CHAPTERS)
_TITLE_BYTES = 80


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

    def as_written(self) -> list[Story]:
        """With the frames that a timeline of them shows."""
        if (media := self.media) is None or media.rate is None:
            return list(self.stories)
        return [
            replace(s, span=Cut.of(media, s.span, grid_for(media)).media_span) for s in self.stories
        ]

    def write(self, out: str | None) -> list[Path]:
        suffix = output.SUFFIX if self.media or self.timeline else TABLE
        if out is not None:
            suffix = output.SUFFIX if output.names_folder(out) else Path(out).suffix.lower()
        if suffix == output.SUFFIX:
            return list(self._write_timelines(out))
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
            video = _new_name(folder, f"{rank:02} {_as_file_name(story.title)}")
            with output.new_file(video) as file:
                result = engine.render(
                    replace(request, span=story.span), file.write, f"{rank} of {len(self.stories)}"
                )
            yield video
            if result.subtitles:
                output.write_text(video.with_suffix(".srt"), result.subtitles)
                yield video.with_suffix(".srt")

    def _write_timelines(self, out: str | None) -> Iterator[Path]:
        ranked = [
            Labelled(story.span, story.title, _note(story, rank, len(self.stories)))
            for rank, story in enumerate(self.stories, 1)
        ]
        groups = {"stories": ranked}
        if out is not None and output.names_folder(out):
            in_order = sorted(ranked, key=lambda story: story.span)
            groups = {f"story-{number:02}": [story] for number, story in enumerate(in_order, 1)}
        for label, group in groups.items():
            path = output.destination(out, self.path, label)
            # Resolve refuses a timeline whose name is taken, so the name follows the file's.
            write_timeline(self._timeline_of(path.stem, group), path)
            yield path

    def _timeline_of(self, name: str, ranges: Sequence[Labelled]) -> schema.Timeline:
        if self.timeline is None:
            return assemble(name, self.media, ranges) if self.media else marked_gap(name, ranges)
        excerpts = Excerpts(self.timeline.timeline, self.timeline.grid)
        joined = excerpts.joined(name, ranges)
        self.notes.extend(
            f"An edge cuts {clip!r}, which has keyframes, a fade or a speed ramp. Check it."
            for clip in excerpts.disturbed
        )
        return joined


def _note(story: Story, rank: int, count: int) -> str:
    said = dict.fromkeys(filter(None, (story.first_sentence, story.last_sentence)))
    return " ".join([f"Ranked {rank} of {count}.", " [\u2026] ".join(said)]).strip()


def _as_file_name(title: str) -> str:
    words = re.sub(r'[\x00-\x1f\x7f-\x9f<>"/\\|?*%\u2026]', " ", title.replace(":", "-")).split()
    return " ".join(words).encode()[:_TITLE_BYTES].decode(errors="ignore").strip(" .")


def _new_name(folder: Path, stem: str) -> Path:
    videos = (folder / f"{stem.strip()}{f' ({n})' if n > 1 else ''}.mp4" for n in count(1))
    return next(
        v for v in videos if not os.path.lexists(v) and not os.path.lexists(v.with_suffix(".srt"))
    )
