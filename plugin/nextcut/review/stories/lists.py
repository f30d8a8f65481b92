"""Works out a review's list for each query, from the user's edits and the engine's results."""

from dataclasses import replace

from nextcut.projects.store import ChoiceStore
from nextcut.projects.story_choices import StoryChoices, StoryList, StoryQuery
from nextcut.review.stories import edits
from nextcut.workflows.stories.job import MAX_COUNT
from nextcut.workflows.stories.result import StorySet


class StoryLists:
    """The lists of one review, and the counts that Fewer and More step through."""

    def __init__(self, store: ChoiceStore[StoryChoices]) -> None:
        self._store = store
        # The engine's results, by query and by whether they are coarse.
        self.results: dict[tuple[StoryQuery, bool], StorySet] = {}
        # This falls once the engine has found room for fewer stories than it was asked for.
        self.max_count = MAX_COUNT

    @property
    def query(self) -> StoryQuery:
        """The user's query, with no count beside a length, and none above what has room."""
        query = self._store.choices.wish
        if query.length:
            return replace(query, count=None)
        if query.count and query.count > self.max_count and self.stored_list(query) is None:
            return replace(query, count=self.max_count)
        return query

    def result(self, query: StoryQuery) -> StorySet | None:
        """Returns the engine's exact result for a query, or else its coarse one, if it has any."""
        return self.results.get((query, False)) or self.results.get((query, True))

    def model_count(self) -> int | None:
        """Returns how many stories there are without a length or a count, if that is known."""
        for (query, _), found in self.results.items():
            if not (query.length or query.count):
                return len(found.stories)
        stored = self.stored_list(StoryQuery())
        return len(stored.stories) if stored else None

    def current_count(self) -> int | None:
        """Returns the number that Fewer and More start from, which edits to a list do not change.

        It is None while a length is chosen, and until the engine has answered for the first time.
        """
        query = self.query
        return None if query.length or not self.results else query.count or self.model_count()

    def next_count(self, step: int) -> int | None:
        """Returns the count that a step leads to, or None if there is none in that direction.

        A count that has a list stays within reach, even if the engine finds room for fewer.
        """
        if (current := self.current_count()) is None:
            return None
        stored = filter(None, (saved.wish.count for saved in self._store.choices.lists))
        counts = (*range(1, self.max_count + 1), *stored)
        ahead = (count for count in counts if step * (count - current) > 0)
        return min(ahead, key=lambda count: abs(count - current), default=None)

    def updated_list(self, query: StoryQuery) -> StoryList | None:
        """Returns the user's list for a query, updated by the engine's results so far.

        It is None until the engine has answered, unless the user has a list for that very query.
        """
        coarse, exact = (self.results.get((query, is_coarse)) for is_coarse in (True, False))
        found, stored = exact or coarse, self.stored_list(query)
        if stored is None:
            return (
                StoryList(query, edits.from_stories(found.stories), exact is None)
                if found
                else None
            )
        if stored.wish != query:
            if found is None:
                return None
            stored = replace(
                stored, wish=query, stories=edits.rerank(stored.stories, found.stories)
            )
        if stored.is_rough and coarse and exact:
            stored = StoryList(
                query, edits.refine_edges(stored.stories, coarse.stories, exact.stories)
            )
        return replace(stored, stories=edits.trim_dropped(stored.stories))

    def stored_list(self, query: StoryQuery) -> StoryList | None:
        """Returns the user's list for a query. A subject only ranks, so it may have another one."""
        lists = [
            saved
            for saved in self._store.choices.lists
            if (saved.wish.length, saved.wish.count) == (query.length, query.count)
        ]
        return next((saved for saved in lists if saved.wish == query), lists[-1] if lists else None)
