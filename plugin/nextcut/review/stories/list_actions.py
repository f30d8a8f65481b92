"""The actions of a story review that change its list."""

from dataclasses import replace

from nextcut.review.page_state import ShortText, action
from nextcut.review.session import Edge
from nextcut.review.stories import edits
from nextcut.review.stories.search import StorySearch


class ListActions(StorySearch):
    """Trims, merges, splits, adds, drops, renames, ticks and sorts the stories."""

    @action
    def trim(self, id: int, edge: Edge, frame: int) -> None:
        """Moves a story's in or out point to a frame."""
        stories, outline = self._editable()
        time = self._preview(outline).time_of(frame)
        self._change(edits.move_edge(stories, id, edge, time, outline), f"{id} {edge}")

    @action
    def merge(self, id: int) -> None:
        """Merges a story with the next one in time."""
        self._change(edits.merge(self._editable()[0], id))

    @action
    def split(self, id: int, frame: int) -> None:
        stories, outline = self._editable()
        self._change(edits.split(stories, id, self._preview(outline).time_of(frame), outline))

    @action
    def add(self, frame: int) -> None:
        """Adds a story that starts at a frame."""
        stories, outline = self._editable()
        self._change(edits.add(stories, self._preview(outline).time_of(frame), outline))

    @action
    def drop(self, id: int, and_below: bool = False) -> None:
        """Drops a story, and with `and_below` all those that are listed below it too."""
        stories, _ = self._editable()
        listed = sorted(stories, key=lambda s: s.span) if self.store.choices.is_by_time else stories
        first = listed.index(edits.get_story(stories, id))
        dropped = listed[first : None if and_below else first + 1]
        self._change(
            edits.replace_stories(stories, *(replace(s, is_dropped=True) for s in dropped))
        )

    @action
    def restore(self, id: int) -> None:
        """Keeps a story that was dropped."""
        self._change(edits.restore(self._editable()[0], id))

    @action
    def rename(self, id: int, title: ShortText) -> None:
        self._change(edits.rename(self._editable()[0], id, title))

    @action
    def tick(self, is_ticked: bool, id: int | None = None) -> None:
        """Says whether a story is to be written. Without an id, that goes for all of them."""
        stories, _ = self._editable()
        chosen = stories if id is None else [edits.get_story(stories, id)]
        ticked = (replace(story, is_ticked=is_ticked) for story in chosen if not story.is_dropped)
        self._change(edits.replace_stories(stories, *ticked))

    @action
    def sort(self, by_time: bool) -> None:
        """Shows the list in the recording's order, or best first. Exports stay the same."""
        self.store.change(replace(self.store.choices, source=self._source, is_by_time=by_time))
