"""The actions of a story review that change its list."""

from dataclasses import replace

from nextcut.review.page_state import ShortText, action
from nextcut.review.session import Edge
from nextcut.review.stories import edits
from nextcut.review.stories.recording import ReviewedRecording


class ListActions:
    """Trims, merges, splits, adds, drops, renames, ticks and sorts the stories."""

    def __init__(self, recording: ReviewedRecording) -> None:
        self._recording = recording

    @action
    def trim(self, id: int, edge: Edge, frame: int) -> None:
        """Moves a story's in or out point to a frame."""
        stories, outline = self._recording.editable()
        time = self._recording.time_of(frame)
        self._recording.change_stories(
            edits.move_edge(stories, id, edge, time, outline), f"{id} {edge}"
        )

    @action
    def merge(self, id: int) -> None:
        """Merges a story with the next one in time."""
        self._recording.change_stories(edits.merge(self._recording.editable()[0], id))

    @action
    def split(self, id: int, frame: int) -> None:
        stories, outline = self._recording.editable()
        self._recording.change_stories(
            edits.split(stories, id, self._recording.time_of(frame), outline)
        )

    @action
    def add(self, frame: int) -> None:
        """Adds a story that starts at a frame."""
        stories, outline = self._recording.editable()
        self._recording.change_stories(edits.add(stories, self._recording.time_of(frame), outline))

    @action
    def drop(self, id: int, and_below: bool = False) -> None:
        """Drops a story, and with `and_below` all those that are listed below it too."""
        stories, _ = self._recording.editable()
        is_by_time = self._recording.choices.is_by_time
        listed = sorted(stories, key=lambda s: s.span) if is_by_time else stories
        first = listed.index(edits.get_story(stories, id))
        dropped = listed[first : None if and_below else first + 1]
        self._recording.change_stories(
            edits.replace_stories(stories, *(replace(s, is_dropped=True) for s in dropped))
        )

    @action
    def restore(self, id: int) -> None:
        """Keeps a story that was dropped."""
        self._recording.change_stories(edits.restore(self._recording.editable()[0], id))

    @action
    def rename(self, id: int, title: ShortText) -> None:
        self._recording.change_stories(edits.rename(self._recording.editable()[0], id, title))

    @action
    def tick(self, is_ticked: bool, id: int | None = None) -> None:
        """Says whether a story is to be written. Without an id, that goes for all of them."""
        stories, _ = self._recording.editable()
        chosen = stories if id is None else [edits.get_story(stories, id)]
        ticked = (replace(story, is_ticked=is_ticked) for story in chosen if not story.is_dropped)
        self._recording.change_stories(edits.replace_stories(stories, *ticked))

    @action
    def sort(self, by_time: bool) -> None:
        """Shows the list in the recording's order, or best first. Exports stay the same."""
        self._recording.store.change(replace(self._recording.choices, is_by_time=by_time))
