"""The recording of a story review, with all that the review's parts share."""

from dataclasses import dataclass, replace
from fractions import Fraction

from nextcut.client.engine import Engine
from nextcut.projects.store import ChoiceStore, choices_path, find_choices
from nextcut.projects.story_choices import HandEdits, StoryChoices, StoryList, StoryQuery
from nextcut.review.page_state import StaleItemError
from nextcut.review.preview import PreviewSource
from nextcut.review.stories import edits
from nextcut.review.stories.lists import StoryLists
from nextcut.review.stories.matching import RecordingMatcher
from nextcut.review.stories.titles import TitleFiller
from nextcut.workflows.stories.by_hand import HandEditor
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.result import StorySet
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span
from nextcut_proto.values import EarlyStories, Outline

EDITING_WAITS = "You can play them now, and edit and write them when the analysis is done."


@dataclass(frozen=True)
class EarlyList:
    """The stories of the part that is transcribed so far. They are never edited or stored."""

    query: StoryQuery
    stories: edits.Stories
    editor: HandEditor


class ReviewedRecording:
    """A recording's words and lists, and the user's choices. Use it with the review's lock held."""

    def __init__(self, job: StoryJob, engine: Engine) -> None:
        self.job = job
        # The source is saved with the choices, and corrections have a file of their own.
        self.source, self._media = replace(job.source, corrections=()), job.probe(engine)
        matcher = RecordingMatcher(self.source, self._media, job.timeline)
        path = find_choices(StoryChoices, matcher.matches) or choices_path(
            StoryChoices, matcher.key
        )
        self.store = ChoiceStore(path, StoryChoices(self.source))
        self.lists = StoryLists(self.store)
        self.empty_set = StorySet(self.source.path, (), self._media, job.timeline)
        # These exist from the moment that the engine has sent the outline.
        self.editor: HandEditor | None = None
        self.titles: TitleFiller | None = None
        # Until then, the page may show this.
        self.early: EarlyList | None = None
        # It rises whenever the page has to fetch the transcript again.
        self.revision = 0

    @property
    def hand_edits(self) -> HandEdits:
        return self.store.choices.edits

    @property
    def outline(self) -> Outline | None:
        return self.editor.words.outline if self.editor else None

    @property
    def has_picture(self) -> bool:
        if self.source.layout:
            return PreviewSource.from_timeline(self.source).has_video
        return bool(self._media and self._media.video)

    def take_early(self, query: StoryQuery, found: EarlyStories) -> None:
        editor = HandEditor(self.job, found.outline)
        self.early = EarlyList(query, edits.from_stories(found.stories), editor)
        self.revision += 1

    def take_outline(self, outline: Outline, titles: TitleFiller) -> None:
        """Takes the outline of the whole recording, which lets the editing begin."""
        self.editor, self.titles = HandEditor(self.job, outline), titles
        self.revision += self.early is not None
        self.early = None

    def refuse_if_early(self) -> None:
        if self.early:
            raise BadRequestError(EDITING_WAITS)

    def ready_editor(self) -> HandEditor:
        """Returns the editor, or refuses if the outline is missing."""
        self.refuse_if_early()
        if self.editor is None:
            raise StaleItemError()
        return self.editor

    def list_for(self, query: StoryQuery) -> StoryList | None:
        """Returns the list to show for a query, with the times and titles that have arrived."""
        shown = self.lists.updated_list(query)
        if shown is None or self.editor is None or self.titles is None:
            return shown
        exact = edits.refine_clips(shown.stories, self.editor.words)
        return self.titles.fill(replace(shown, stories=exact))

    def editable(self) -> tuple[edits.Stories, Outline]:
        """Returns the stories that are shown and the outline, or refuses if either is missing."""
        outline = self.ready_editor().words.outline
        if (shown := self.list_for(self.lists.query)) is None:
            raise StaleItemError()
        return shown.stories, outline

    def time_of(self, frame: int) -> Fraction:
        return self.preview(self.ready_editor().words.outline).time_of(frame)

    def span_of(self, id: int) -> Span:
        """Returns the span of a story that is shown, on frames."""
        return self.empty_set.span_on_frames(edits.get_story(self.editable()[0], id).span)

    def change_stories(self, stories: edits.Stories, gesture: str = "") -> None:
        """Saves the user's edit to the list that is shown."""
        shown = self.list_for(self.lists.query)
        assert shown is not None
        if (stories := edits.trim_dropped(stories)) != shown.stories:
            self.store.change(self.choices_with(replace(shown, stories=stories)), gesture)

    def change_edits(self, changed: HandEdits, gesture: str = "") -> None:
        """Saves a change to what is cut out of the recording, or to how it is shown."""
        self.store.change(replace(self.choices, edits=changed), gesture)

    @property
    def choices(self) -> StoryChoices:
        """The user's choices as they are to be saved, which is with the source as it is today."""
        return replace(self.store.choices, source=self.source)

    def choices_with(self, shown: StoryList) -> StoryChoices:
        """Returns the choices with a list saved in place of the one that it came from."""
        replaced = self.lists.stored_list(shown.wish)
        others = (saved for saved in self.store.choices.lists if saved is not replaced)
        return replace(self.choices, lists=(*others, shown))

    def preview(self, outline: Outline) -> PreviewSource:
        """Returns all of the recording to play, even with the outline of a part."""
        if self.source.layout:
            return PreviewSource.from_timeline(self.source)
        duration = (self._media or outline).duration
        has_audio = bool(self._media and self._media.audio_tracks)
        return PreviewSource(self.source, duration, outline.rate, self.has_picture, has_audio)
