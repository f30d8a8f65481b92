"""Fills in the titles of a review's stories in the background, a few at a time."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from nextcut.client.engine import Engine
from nextcut.projects.story_choices import ReviewedStory, StoryList, StoryQuery
from nextcut.review.background import BackgroundJob
from nextcut.review.stories.edits import sentence_range
from nextcut.workflows.stories.job import StoryJob
from nextcut_proto.time import Span
from nextcut_proto.values import Outline, TitleKind

_STAGE = "Writing the titles"
_PUNCTUATION = ' .,!?;:"\u3001\u3002\uff01\uff0c\uff1f'
_BATCH_SIZE = 4
# A title lasts while the story's IoU with the span that it was written for is at least this.
_MIN_IOU = 2 / 3


def is_due(story: ReviewedStory) -> bool:
    """Returns whether a story needs a title from the engine: its first, or one that fits again."""
    if story.is_renamed or story.span == (titled := story.titled_span):
        return False
    if titled is None or not story.title or (common := story.span.overlap(titled)) is None:
        return True
    return common.duration < _MIN_IOU * (story.span.duration + titled.duration - common.duration)


class TitleFiller:
    """Asks the engine for the titles that are due, and remembers its answers.

    The answers are laid over a list whenever it is read. So they are no step to undo, they outlast
    an undo, and a late one cannot replace what the user has typed. Call it with the lock held.
    """

    def __init__(
        self,
        story_job: StoryJob,
        outline: Outline,
        job: BackgroundJob,
        lock: threading.Condition,
        wanted_lists: Callable[[], Sequence[StoryList]],
        on_titles: Callable[[StoryQuery], None],
    ) -> None:
        """`wanted_lists` returns the lists to title, most urgent first, and each after `fill`.

        `on_titles` is called with the query of a list that has got some.
        """
        self._story_job, self._outline, self._job, self._lock = story_job, outline, job, lock
        self._wanted_lists, self._on_titles = wanted_lists, on_titles
        # By list and by sentences, which stay the same when an edge moves within a pause.
        self._answers: dict[tuple[StoryQuery, Span | None], str] = {}
        # They say why the title model cannot be had.
        self.notes: Sequence[str] = ()

    def fill(self, shown: StoryList) -> StoryList:
        """Returns a list with those of its due titles that have arrived."""

        def filled(story: ReviewedStory) -> ReviewedStory:
            _, sentences = key = self._key(shown, story)
            title = self._answers.get(key) if sentences else ""
            return story if title is None else replace(story, title=title, titled_span=story.span)

        stories = (
            replace(s, titled_span=None) if self._is_misheard(s) else s for s in shown.stories
        )
        return replace(shown, stories=tuple(filled(s) if is_due(s) else s for s in stories))

    def follow(self, outline: Outline) -> None:
        """Takes in a corrected outline, and forgets the titles with words that it has lost."""
        old, self._outline = self._outline, outline

        def is_outdated(span: Span | None, title: str) -> bool:
            if span is None:
                return False
            said = (w.text for n in sentence_range(span, old) for w in old.sentences[n].words)
            return self._lacks_any(span, title, said)

        self._answers = {
            key: title for key, title in self._answers.items() if not is_outdated(key[1], title)
        }
        # Titles that are on their way were written for the old words.
        if self._job.is_running:
            self._job.start(_STAGE, self._run)

    def start(self) -> None:
        """Starts the background job, if a title is due and it is not running."""
        if not self._job.is_running and self._next_list():
            self._job.start(_STAGE, self._run)

    def _is_misheard(self, story: ReviewedStory) -> bool:
        """Whether the engine's title has words that the user has corrected since."""
        files = () if story.is_renamed else self._story_job.source.corrections
        heard = (correction.heard for file in files for correction in file.corrections)
        return self._lacks_any(story.span, story.title, heard)

    def _lacks_any(self, span: Span, title: str, phrases: Iterable[str]) -> bool:
        """Whether a title has any of some phrases that its story lacks, if only in that case."""
        bare = (phrase.strip(_PUNCTUATION) for phrase in phrases)
        if not (used := [phrase for phrase in bare if phrase.casefold() in title.casefold()]):
            return False
        text = " ".join(
            self._outline.sentences[n].text for n in sentence_range(span, self._outline)
        )
        return any(
            phrase not in text if phrase in title else phrase.casefold() not in text.casefold()
            for phrase in used
        )

    def _next_list(self) -> StoryList | None:
        return next((s for s in self._wanted_lists() if any(map(is_due, s.stories))), None)

    def _run(self, engine: Engine) -> None:
        while True:
            with self._lock:
                if (shown := self._next_list()) is None:
                    return
            due = sorted(filter(is_due, shown.stories), key=lambda story: story.is_dropped)
            batch = due[:_BATCH_SIZE]
            taken = [story.title for story in shown.stories if story.title and not is_due(story)]
            # Otherwise each batch would wait for a download that fails.
            kind = TitleKind.KEYPHRASES if self.notes else TitleKind.WRITTEN
            result = self._story_job.write_titles([s.span for s in batch], taken, kind, engine)
            with self._lock:
                engine.check()
                for story, title in zip(batch, result.titles, strict=True):
                    self._answers[self._key(shown, story)] = title
                self.notes = self.notes or result.notes
                self._on_titles(shown.wish)

    def _key(self, shown: StoryList, story: ReviewedStory) -> tuple[StoryQuery, Span | None]:
        rows, sentences = sentence_range(story.span, self._outline), self._outline.sentences
        # A correction may change the sentences' indices, but hardly their times.
        span = Span(sentences[rows[0]].span.start, sentences[rows[-1]].span.end) if rows else None
        # A subject only ranks a list.
        return replace(shown.wish, about=""), span
