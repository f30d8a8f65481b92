"""The API's results. Each is a frozen sequence that can also be written or made a timeline."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self, TypeVar, overload

from opentimelineio import schema

from nextcut.api import arguments
from nextcut.api.arguments import (
    AspectName,
    EditorName,
    LayoutName,
    PathLike,
    copy_document,
    to_editor,
    to_path,
)
from nextcut.api.calls import Calls, log_notes, word_notes, word_skipped, word_written
from nextcut.client.engine import ProgressCallback
from nextcut.formats.document import Document
from nextcut.formats.write import Target
from nextcut.workflows.messages import media_warnings
from nextcut.workflows.next_shot.export import export_plan
from nextcut.workflows.next_shot.job import NextShotJob
from nextcut.workflows.shots import ShotList
from nextcut.workflows.stories.editing import edit_options
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.render_options import RenderOptions, caption_options
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.written import Written
from nextcut_proto.time import Span
from nextcut_proto.values import NextResult, Skipped, Story

Item = TypeVar("Item")


@dataclass(frozen=True)
class Timed:
    # These are fields, so that `print`, `dataclasses.asdict` and pandas show them.
    start: float = field(init=False)
    end: float = field(init=False)
    # The same times as exact fractions. The end is not included.
    span: Span = field(repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "start", float(self.span.start))
        object.__setattr__(self, "end", float(self.span.end))

    @property
    def duration(self) -> float:
        return float(self.span.duration)


@dataclass(frozen=True)
class RemovedRange(Timed):
    """A stretch that tightening takes out, in seconds from the recording's start."""

    # "pause", "filler" or "retake".
    kind: str
    # What is said in it, if that is known.
    text: str


@dataclass(frozen=True)
class ShotLayout(Timed):
    """How a shot of a story fills a frame of another shape."""

    # "follow", "split", "slide" or "fit".
    layout: str


@dataclass(frozen=True)
class FoundStory(Timed):
    """A stretch of a recording that stands alone, in seconds from the recording's start."""

    title: str
    # From 0 to 1. Higher is better.
    score: float
    # Empty where nobody speaks.
    first_sentence: str
    last_sentence: str
    # All that is said in it.
    text: str = ""
    # For a spoken short, and else None: the chance that it needs nothing from before and ends
    # after its point, and how interesting it is. Both are from 0 to 1.
    stands_alone: float | None = None
    interest: float | None = None
    # For a spoken short: what speaks for it, and what to check.
    reasons: tuple[str, ...] = ()
    # The ranges that play, in order, and what tightening has taken out.
    kept: tuple[Span, ...] = ()
    removed: tuple[RemovedRange, ...] = ()
    # Empty without an aspect.
    layouts: tuple[ShotLayout, ...] = ()


@dataclass(frozen=True)
class SuggestedShot(Timed):
    """A range of a file to cut to, in seconds from the file's first frame."""

    path: Path
    # Higher is better. Scores compare only within one result.
    score: float
    # "extreme_close", "close", "medium", "full" or "long".
    scale: str
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class DetectedShot(Timed):
    """One shot of an edited video, in seconds from the video's first frame."""

    # As in SuggestedShot.
    scale: str


@dataclass(frozen=True)
class Results(Sequence[Item]):
    """What every result has."""

    items: tuple[Item, ...]
    # Sentences for people about how the result came about.
    notes: tuple[str, ...]
    # The files that could not be used.
    skipped: tuple[Skipped, ...]
    _calls: Calls = field(repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.items)

    @overload
    def __getitem__(self, index: int) -> Item: ...

    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...

    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        return self.items[index]


@dataclass(frozen=True)
class FoundStories(Results[FoundStory]):
    """The stories of one recording, best first, or the given ranges in their order."""

    _job: StoryJob = field(repr=False, compare=False)
    _found: StorySet = field(repr=False, compare=False)

    @classmethod
    def of(cls, found: StorySet, job: StoryJob, calls: Calls) -> Self:
        """Wraps the workflow's result."""
        return cls(
            items=tuple(_found_story(found, story) for story in found.on_frames()),
            notes=word_notes([*media_warnings(filter(None, [found.media])), *found.notes]),
            skipped=word_skipped(found.skipped),
            _calls=calls,
            _job=job,
            _found=found,
        )

    def chapters(self) -> list[str]:
        """Returns the lines of a YouTube chapter list, such as "1:30 Title"."""
        with self._calls.start() as engine:
            return self._job.with_other_topics(self._found, engine).chapters()

    def to_timeline(self) -> schema.Timeline:
        """Returns a new timeline of the stories in the order of the recording, each marked."""
        found = self._found
        name = f"{found.path.stem}-{found.label}"
        timeline, notes = found.build_timeline(name, found.labelled_ranges())
        log_notes(notes)
        if found.timeline is None:
            return timeline
        return arguments.to_timeline(timeline, found.timeline.document)

    def write(self, path: PathLike, *, editor: EditorName | None = None) -> Written:
        """Writes a timeline, a .csv table or a .txt chapter list, or timelines into a folder."""
        with self._calls.start() as engine:
            written = self._job.export(self._found, os.fspath(path), to_editor(editor), engine)
        return word_written(written)

    def render(
        self,
        folder: PathLike,
        *,
        vertical: bool = False,
        aspect: AspectName | None = None,
        layout: LayoutName | None = None,
        captions: bool = False,
        caption_style: Literal["bold", "box", "clean"] | None = None,
        caption_colour: str | None = None,
        highlight_colour: str | None = None,
        caption_size: float | None = None,
        caption_position: Literal["auto", "top", "middle", "bottom"] | None = None,
        font: PathLike | None = None,
        title_card: bool = False,
        srt: bool = True,
        on_progress: ProgressCallback | None = None,
    ) -> Written:
        """Writes an MP4 of each story into a folder, and an SRT of each one that has words.

        For a whole recording, `folder` can also be the name of the MP4. `vertical` or `aspect`
        gives these videos a shape of their own. Any caption option turns captions on: a colour is
        a name or hex digits, and the size is a percentage.
        """
        with self._calls.start(on_progress) as engine:
            burnt_in = caption_options(
                captions,
                caption_style,
                caption_colour,
                highlight_colour,
                caption_size,
                caption_position,
                None if font is None else Path(font),
            )
            look = RenderOptions(burnt_in, title_card, srt)
            edits = edit_options(vertical=vertical, aspect=aspect, layout=layout)
            written = self._job.render(self._found, to_path(folder), look, engine, edits)
        return word_written(written)


def _found_story(found: StorySet, story: Story) -> FoundStory:
    span, verdict = story.span, story.verdict
    return FoundStory(
        span=span,
        title=story.title,
        score=story.score,
        first_sentence=story.first_sentence,
        last_sentence=story.last_sentence,
        text=story.text,
        stands_alone=verdict.stands_alone if verdict else None,
        interest=verdict.interest if verdict else None,
        reasons=verdict.reasons if verdict else (),
        kept=tuple(found.kept(span)),
        removed=tuple(
            RemovedRange(r.span, r.kind.name.lower(), r.text) for r in found.removed(span)
        ),
        layouts=tuple(ShotLayout(part, kind.name.lower()) for part, kind in found.layouts(span)),
    )


@dataclass(frozen=True)
class SuggestedShots(Results[SuggestedShot]):
    """The shots to cut to, best first, or with `fill` in playing order. It may be empty."""

    # Where they go, in seconds from the timeline's start.
    at: float
    # The edit as it was read. Each result is made in a copy of it.
    _document: Document = field(repr=False, compare=False)
    _job: NextShotJob = field(repr=False, compare=False)
    _result: NextResult = field(repr=False, compare=False)

    def to_timeline(self) -> schema.Timeline:
        """Returns a copy of the edit with the best shot added, and the others on disabled clips."""
        with self._calls.start() as engine:
            job = self._job.reopen(copy_document(self._document), engine)
            return arguments.to_timeline(job.apply(job.plan(self._result)), self._document)

    def write(self, path: PathLike, *, editor: EditorName | None = None) -> Written:
        """Writes a copy of the edit with the best shot added, as `nextcut next` does."""
        with self._calls.start() as engine:
            out, document = os.fspath(path), copy_document(self._document)
            target = Target.of(out, to_editor(editor), document, engine.trim)
            job = self._job.reopen(document, engine, frame_origin=target.frame_origin)
            return word_written(export_plan(job, job.plan(self._result), target, out))


@dataclass(frozen=True)
class DetectedShots(Results[DetectedShot]):
    """The shots of one video, in order."""

    # The dissolves, fades, wipes and slides between them.
    transitions: tuple[Span, ...]
    # One time between each two shots, in seconds: their cut, or the middle of their transition.
    cuts: tuple[float, ...]
    _found: ShotList = field(repr=False, compare=False)

    def to_timeline(self) -> schema.Timeline:
        """Returns a new timeline of the video that is split at each cut."""
        return self._found.to_timeline()

    def write(self, path: PathLike, *, editor: EditorName | None = None) -> Written:
        """Writes that timeline, in the format that the path ends in."""
        with self._calls.start() as engine:
            return word_written(self._found.export(os.fspath(path), to_editor(editor), engine))
