"""The stories job, which every front end runs: open a source, find its stories, write them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from nextcut.client.engine import EarlyCallback, Engine
from nextcut.files import backups, output
from nextcut.files.bins import absolute_path
from nextcut.formats.document import Document
from nextcut.formats.range_table import RangeTable
from nextcut.formats.read import DEFAULT_READ_OPTIONS, ReadOptions, is_timeline, open_document
from nextcut.formats.write import Editor
from nextcut.projects import models
from nextcut.projects.corrections import with_corrections
from nextcut.timeline.times import ZERO
from nextcut.workflows.options import check_count, check_text
from nextcut.workflows.sidecars import is_named_after, record_export
from nextcut.workflows.stories.editing import EditOptions, edit_stories
from nextcut.workflows.stories.export import CHAPTERS, STORY_SUFFIXES, export_stories
from nextcut.workflows.stories.ranges import with_given_ranges
from nextcut.workflows.stories.render import check_fonts, check_render_path, render_stories
from nextcut.workflows.stories.render_options import RenderOptions
from nextcut.workflows.stories.result import Origin, StorySet
from nextcut.workflows.stories.source import SourceTimeline
from nextcut.workflows.timelines import input_files
from nextcut.workflows.written import Written
from nextcut_proto.codes import Code
from nextcut_proto.errors import (
    BadRequestError,
    MissingFileError,
    Note,
    NothingFoundError,
    UnreadableFileError,
)
from nextcut_proto.time import Span
from nextcut_proto.transcripts import TranscribeRequest
from nextcut_proto.values import (
    MediaInfo,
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
    # Gets the stories so far now and then, while a long recording is transcribed.
    on_early: EarlyCallback | None = None
    titles: TitleKind = TitleKind.WRITTEN
    # The user's own ranges, to use in place of finding any.
    ranges: RangeTable | None = None
    edits: EditOptions = field(default_factory=EditOptions)
    # How they will be rendered, so that text which cannot be drawn is refused early.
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
        if self.ranges:
            for option in ("length", "count", "top", "about"):
                if getattr(self, option):
                    reason = "is for finding stories, so it cannot be combined with given ranges."
                    raise BadRequestError(reason, option=option)
        elif self.render.title_card and self.titles is TitleKind.NONE:
            raise BadRequestError("needs titles, which are turned off.", option="title_card")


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


class StoryJob:
    """One video, audio file, subtitle file or timeline, opened to be cut into stories."""

    def __init__(
        self,
        source: StorySource,
        engine: Engine,
        model: str | None = None,
        hints: ReadOptions = DEFAULT_READ_OPTIONS,
        document: Document | None = None,
        ranges_path: Path | None = None,
    ) -> None:
        """`model` is a name or a path, or None for the user's default.

        A timeline is read from the source's path, unless it is given as `document`.
        `ranges_path` is the file that the user's ranges come from, which must not be replaced.
        """
        self.path = source.path
        self._model = models.resolve(model, models.STORIES)
        if document is None and is_timeline(source.path):
            document = open_document(source.path, engine.probe, hints)
        self.timeline = SourceTimeline.of(document, engine) if document else None
        # As the engine takes it.
        self.source = with_corrections(self.timeline.as_source(source) if self.timeline else source)
        self._other_inputs = [source.transcript, ranges_path]

    @property
    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        timeline = self.timeline
        files = [*input_files(timeline.document), *timeline.edit.files] if timeline else [self.path]
        return list(filter(None, [*files, *self._other_inputs]))

    def reload_corrections(self) -> None:
        """Takes in the corrections that were stored since the job was opened."""
        self.source = with_corrections(self.source)

    def check_output(self, out: str | None) -> None:
        """Refuses an output that cannot be written, or one that would replace an input."""
        output.check_output_path(out, self.inputs, STORY_SUFFIXES)

    def probe(self, engine: Engine) -> MediaInfo | None:
        """Returns the facts of the source, if that is a video or an audio file."""
        if self.source.is_subtitles and not self.path.exists():
            raise MissingFileError.at(self.path)
        if self.timeline or self.source.is_subtitles:
            return None
        found = engine.probe([self.path])
        for skipped in found.skipped:
            is_missing = skipped.code is Code.MISSING_FILE
            raise (MissingFileError if is_missing else UnreadableFileError).from_skipped(skipped)
        return found.files[0]

    def find(self, options: StoryOptions, engine: Engine) -> StorySet:
        """Finds the stories, and edits them. It raises NothingFoundError if there are none."""
        self._check_streams(options.edits, options.render, engine)
        if options.ranges:
            empty = self._story_set((), self.probe(engine))
            found = with_given_ranges(empty, options.ranges, self._duration(empty))
        else:
            found = self._find(options, engine)
        check_fonts(found, self.source, options.render, engine)
        return edit_stories(found, self.source, options.edits, engine)

    def take_whole(self, edits: EditOptions, look: RenderOptions, engine: Engine) -> StorySet:
        """Edits the whole recording as one story, without the analysis that finds stories."""
        self._check_streams(edits, look, engine)
        found = self._story_set((), self.probe(engine))
        story = Story(Span(ZERO, self._duration(found) or ZERO), 0, self.path.stem, has_title=False)
        whole = replace(found, stories=[story], origin=Origin.WHOLE)
        check_fonts(whole, self.source, look, engine)
        return edit_stories(whole, self.source, edits, engine)

    def _duration(self, found: StorySet) -> Fraction | None:
        recording = self.source.layout or found.media
        return recording.duration if recording else None

    def _check_streams(self, edits: EditOptions, look: RenderOptions, engine: Engine) -> None:
        """Refuses to frame or caption what has no picture, or to tighten what has no sound."""
        needs_picture = edits.aspect is not None or look.has_text
        if not (needs_picture or edits.tighten):
            return
        if self.source.is_subtitles:
            reason = "has no picture or sound. Name the video, and give this as its transcript."
            raise BadRequestError(reason, path=self.path)
        media, layout = self.probe(engine), self.source.layout
        has_picture = (layout.pictures or layout.layers) if layout else media and media.rate
        if needs_picture and not has_picture:
            raise BadRequestError("has no picture.", path=self.path, code=Code.NO_VIDEO)
        if edits.tighten and not (layout.sounds if layout else media and media.audio_tracks):
            raise BadRequestError("has no sound, so it cannot be tightened.", path=self.path)

    def _story_set(self, stories: Sequence[Story], media: MediaInfo | None) -> StorySet:
        timeline = self.timeline
        notes, skipped = (timeline.document.notes, timeline.edit.skipped) if timeline else ((), ())
        return StorySet(self.path, stories, media, timeline, tuple(notes), tuple(skipped))

    def _find(self, options: StoryOptions, engine: Engine) -> StorySet:
        shortest, longest = options.length or (None, None)
        captions = options.render.captions
        request = StoriesRequest(
            source=self.source,
            top=options.top,
            shortest_seconds=shortest,
            longest_seconds=longest,
            about=options.about,
            model=self._model,
            coarse_only=options.coarse_only,
            with_outline=options.with_outline,
            for_captions=options.render.has_text,
            font=captions.font if captions else None,
            count=options.count,
            titles=options.titles,
            with_early_stories=options.on_early is not None,
        )
        result = engine.find_stories(request, options.on_early)
        found = self._story_set(result.stories, result.media)
        notes = [*found.notes, *result.notes]
        if options.count and len(result.stories) < min(options.count, options.top or MAX_COUNT):
            notes.append(no_room_note(len(result.stories)))
        return replace(
            found,
            notes=(*notes, *_audio_track_notes(result)),
            skipped=(*found.skipped, *result.skipped),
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

    def with_text(self, found: StorySet, engine: Engine) -> StorySet:
        """Adds what is said in the user's own ranges. Stories that were found have that already."""
        if found.origin is Origin.FOUND:
            return found
        sentences = engine.transcribe(TranscribeRequest(self.source)).sentences
        words = [word for sentence in sentences for word in sentence.words]

        def said_in(span: Span) -> str:
            start, end = float(span.start), float(span.end)
            return "".join(w.text for w in words if start <= (w.start + w.end) / 2 < end).strip()

        return replace(found, stories=[replace(s, text=said_in(s.span)) for s in found.stories])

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

    def render(
        self,
        found: StorySet,
        path: Path,
        look: RenderOptions,
        engine: Engine,
        edits: EditOptions | None = None,
    ) -> Written:
        """Writes a video of each story into the folder `path`, after any further `edits`."""
        edits = edits or EditOptions()
        # A review page, or a result of the API, can be older than a correction.
        self.reload_corrections()
        check_render_path(path, self.source, self.inputs, found.origin is Origin.WHOLE)
        self._check_streams(edits, look, engine)
        check_fonts(found, self.source, look, engine)
        edited = edit_stories(replace(found, notes=()), self.source, edits, engine)
        with backups.collect_notes() as backup_notes:
            written = render_stories(edited, self.source, path, look, engine)
        for file in written.files:
            # It is timed to its video, and must not be taken for the recording's subtitles.
            if file.suffix == ".srt" and is_named_after(file, self.inputs):
                record_export(file, self.source)
        return Written(notes=(*edited.notes, *backup_notes)) + written


def no_room_note(count: int) -> str:
    """Returns the note for a recording that cannot be cut into more than `count` stories."""
    return f"The recording has room for only {count} {'story' if count == 1 else 'stories'}."


def _audio_track_notes(result: StoriesResult) -> list[Note]:
    numbers = " and ".join(str(index + 1) for index in result.chosen_audio_tracks)
    note = Note(f"Listened to sound track {numbers}.", code=Code.AUDIO_TRACK_CHOSEN)
    return [note] if numbers else []
