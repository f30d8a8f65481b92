"""The stories job, which every front end runs: open a source, find its stories, write them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files import output
from nextcut.files.bins import absolute_path
from nextcut.formats.document import Document
from nextcut.formats.read import DEFAULT_READ_OPTIONS, ReadOptions, is_timeline, open_document
from nextcut.formats.write import Editor
from nextcut.projects import models
from nextcut.workflows.options import check_count, check_text
from nextcut.workflows.stories.export import CHAPTERS, STORY_SUFFIXES, export_stories
from nextcut.workflows.stories.render import RenderOptions
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.stories.source import SourceTimeline
from nextcut.workflows.timelines import input_files
from nextcut.workflows.written import Written
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError, Note, NothingFoundError
from nextcut_proto.time import Span
from nextcut_proto.values import (
    StoriesRequest,
    StoriesResult,
    Story,
    StorySource,
    TitleKind,
    TitlesRequest,
    TitlesResult,
)

MAX_STORIES = 10_000
MAX_COUNT = 1000
MAX_AUDIO_TRACK = 1000


@dataclass(frozen=True)
class StoryOptions:
    """Which stories to find."""

    # The shortest and the longest in seconds, or None to let the recording decide.
    length: tuple[Fraction, Fraction] | None = None
    # How many of the best to keep, or None for all.
    top: int | None = None
    # A subject to rank by.
    about: str = ""
    # How many stories to cut all of the recording into, or None to let the recording decide.
    count: int | None = None
    # Answer at once, with edges that are not yet moved onto the video's cuts.
    coarse_only: bool = False
    with_outline: bool = False
    titles: TitleKind = TitleKind.WRITTEN
    # How they will be rendered, so that captions which cannot be drawn are refused early.
    render: RenderOptions = field(default_factory=RenderOptions)

    def __post_init__(self) -> None:
        check_count("top", self.top, MAX_STORIES)
        check_count("count", self.count, MAX_COUNT)
        check_text("about", self.about)
        if self.count and self.length:
            reason = "is for chapters, so it cannot be combined with a length, which is for shorts."
            raise BadRequestError(
                reason, code=Code.COUNT_WITH_LENGTH, option="count", value=str(self.count)
            )


def story_source(
    path: Path,
    transcript: Path | None = None,
    audio_tracks: Sequence[int] = (),
    language: str = "",
    speech_model: str = "",
) -> StorySource:
    """Checks the options that say what to listen to. `audio_tracks` count from 1."""
    check_text("language", language)
    for number in audio_tracks:
        check_count("audio_track", number, MAX_AUDIO_TRACK)
    if audio_tracks and is_timeline(path):
        reason = "is for a file. In a timeline, turn off the other tracks."
        raise BadRequestError(reason, option="audio_track")
    return StorySource(
        absolute_path(path),
        transcript=transcript and absolute_path(transcript),
        audio_tracks=tuple(number - 1 for number in audio_tracks),
        language=language.strip().lower(),
        speech_model=speech_model,
    )


def title_kind(name: str) -> TitleKind:
    """Returns the kind of title that a user has named."""
    kinds = {kind.name.lower(): kind for kind in TitleKind}
    if name not in tuple(kinds):
        raise BadRequestError(f"give one of {', '.join(kinds)}.", option="titles", value=str(name))
    return kinds[name]


class StoryJob:
    """One video, audio file, subtitle file or timeline, opened to be cut into stories."""

    def __init__(
        self,
        source: StorySource,
        engine: Engine,
        model: str | None = None,
        hints: ReadOptions = DEFAULT_READ_OPTIONS,
        document: Document | None = None,
    ) -> None:
        """`model` is a name or a path, or None for the user's default.

        A timeline is read from the source's path, unless it is given as `document`.
        """
        self.path = source.path
        self._model = models.resolve(model, models.STORIES)
        if document is None and is_timeline(source.path):
            document = open_document(source.path, engine.probe, hints)
        self.timeline = SourceTimeline.of(document, engine) if document else None
        # As the engine takes it.
        self.source = self.timeline.as_source(source) if self.timeline else source

    def check_output(self, out: str | None) -> None:
        """Refuses an output of an unknown format, or one that would replace an input."""
        inputs = input_files(self.timeline.document) if self.timeline else [self.path]
        output.check_output_path(
            out, filter(None, [*inputs, self.source.transcript]), STORY_SUFFIXES
        )

    def find(self, options: StoryOptions, engine: Engine) -> StorySet:
        """Asks the engine for the stories. It raises NothingFoundError if there are none."""
        shortest, longest = options.length or (None, None)
        request = StoriesRequest(
            source=self.source,
            top=options.top,
            shortest_seconds=shortest,
            longest_seconds=longest,
            about=options.about,
            model=self._model,
            coarse_only=options.coarse_only,
            with_outline=options.with_outline,
            for_captions=options.render.captions,
            font=options.render.font,
            count=options.count,
            titles=options.titles,
        )
        result, timeline = engine.find_stories(request), self.timeline
        notes = [*(timeline.document.notes if timeline else ()), *result.notes]
        if options.count and len(result.stories) < min(options.count, options.top or MAX_COUNT):
            notes.append(no_room_note(len(result.stories)))
        return StorySet(
            path=self.path,
            stories=result.stories,
            media=result.media,
            timeline=timeline,
            notes=(*notes, *_audio_track_notes(result)),
            skipped=(*(timeline.edit.skipped if timeline else ()), *result.skipped),
            is_selection=bool(options.top or options.length),
            outline=result.outline,
            count=options.count,
            is_shorts=bool(options.length),
            titles=options.titles,
        )

    def write_titles(
        self, spans: Sequence[Span], taken: Sequence[str], kind: TitleKind, engine: Engine
    ) -> TitlesResult:
        """Asks the engine for a title for each span, unlike those that are `taken`."""
        request = TitlesRequest(self.source, tuple(spans), tuple(taken), self._model, kind)
        return engine.write_titles(request)

    def with_other_topics(self, found: StorySet, engine: Engine) -> StorySet:
        """Adds the topics that a selection leaves out, so that no chapter runs on across them."""
        if not found.is_selection:
            return found
        options = StoryOptions(count=found.count, coarse_only=True, titles=TitleKind.NONE)
        try:
            topics = self.find(options, engine).stories
        except NothingFoundError:
            return found
        # Unless it is of shorts, the selection is of these same topics, with slightly other edges.
        same = () if found.is_shorts else found.stories
        others = [t for t in topics if not any(t.span.middle in story.span for story in same)]
        others = self._with_titles(others, found, engine)
        if found.count:
            return replace(found, left_out=others)
        spans = sorted(topic.span for topic in topics)
        everything = Story(Span(spans[0].start, spans[-1].end), 0, "")
        return replace(found, left_out=[*sorted(others, key=lambda t: t.span), everything])

    def _with_titles(self, others: list[Story], found: StorySet, engine: Engine) -> list[Story]:
        """Gives more stories the kind of title that the found ones have, but none of theirs."""
        if not others or found.titles is TitleKind.NONE:
            return others
        spans, taken = [story.span for story in others], [story.title for story in found.stories]
        titles = self.write_titles(spans, taken, found.titles, engine).titles
        return [
            replace(story, title=title, has_title=True) if title else story
            for story, title in zip(others, titles, strict=True)
        ]

    def export(
        self, found: StorySet, out: str | None, editor: Editor | None, engine: Engine
    ) -> Written:
        """Writes the stories to the file or folder `out`, or else beside the source."""
        self.check_output(out)
        if out is not None and out.lower().endswith(CHAPTERS):
            found = self.with_other_topics(found, engine)
        return export_stories(found, out, editor, engine.trim)


def no_room_note(count: int) -> str:
    """Returns the note for a recording that cannot be cut into more than `count` stories."""
    return f"The recording has room for only {count} {'story' if count == 1 else 'stories'}."


def _audio_track_notes(result: StoriesResult) -> list[Note]:
    numbers = " and ".join(str(index + 1) for index in result.chosen_audio_tracks)
    note = Note(f"Listened to sound track {numbers}.", code=Code.AUDIO_TRACK_CHOSEN)
    return [note] if numbers else []
