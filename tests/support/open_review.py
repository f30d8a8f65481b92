"""Opens a story review in the test's own process, against a fake engine."""

import threading
from bisect import bisect_right
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from queue import SimpleQueue

from nextcut.review.export_presets import OutputLocation
from nextcut.review.server.run import serve
from nextcut.review.stories.session import StoryReview
from nextcut.workflows.stories.job import StoryJob
from nextcut_proto.values import StorySource
from review_page import is_settled


class OpenReview:
    """Calls a review's actions, and waits for its search and its titles."""

    def __init__(self, review):
        self.review = review

    def until(self, is_true):
        state = self.review.state()
        while not is_true(state):
            version, state = state["version"], self.review.state(state["version"], 30)
            assert state["version"] != version, state
        return state

    def act(self, name, /, **values):
        self.review.act(name, values)
        return self.until(is_settled)

    def word_texts(self):
        return [word for line in self.review.outline()["sentences"] for word in line["words"]]

    def text(self):
        return "".join(self.word_texts()).strip()

    def words(self, phrase):
        """Returns a selection of the words in which a phrase first occurs."""
        texts = self.word_texts()
        at, ends = "".join(texts).index(phrase), list(accumulate(map(len, texts)))
        first, last = (bisect_right(ends, offset) for offset in (at, at + len(phrase) - 1))
        return {"first": first, "end": last + 1, "revision": self.review.outline()["revision"]}

    def export(self, preset, **story):
        """Writes the stories, or the one with the given `id`, and returns the files."""
        self.review.act("export_story" if story else "export", {"preset": preset, **story})
        state = self.until(lambda state: state["export"]["kind"] != "working")
        exported = state["exported"]
        assert exported, state["export"]
        return [Path(exported["folder"], name) for name in exported["files"]]

    def step(self, *steps):
        return [self.act("step_count", step=step) for step in steps][-1]


def titles(state):
    return [story["title"] for story in state["stories"]]


@contextmanager
def open_review(path, engine, waits=True, **query):
    """Yields a review of a file once it shows stories, and with `waits` their titles too."""
    review = _review_of(path, engine)
    try:
        review.act("set_query", query)
        review.act("search", {})
        page = OpenReview(review)
        page.until(is_settled if waits else lambda state: state["search"]["kind"] != "working")
        yield page
    finally:
        review.close("Closed.")


@contextmanager
def served_review(path, engine):
    """Serves a review of a file for the length of the block, and yields the page's address."""
    review, addresses = _review_of(path, engine), SimpleQueue()
    server = threading.Thread(target=serve, args=(review, addresses.put, False))
    server.start()
    try:
        yield addresses.get(timeout=60)
    finally:
        review.close("Closed.")
        server.join()


def _review_of(path, engine):
    location = OutputLocation(path.name, path, None)
    return StoryReview(location, StoryJob(StorySource(path), engine), engine)
