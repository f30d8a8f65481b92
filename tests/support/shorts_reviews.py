"""Stores a review of shorts, as the review page does."""

from fractions import Fraction

from nextcut.projects.store import ChoiceStore, choices_path
from nextcut.projects.story_choices import StoryChoices, StoryList, StoryQuery
from nextcut_proto.values import StorySource


def save_review(path, stories, about="", is_by_time=False):
    """Stores a list of shorts of 15 to 50 seconds for a recording."""
    query = StoryQuery((Fraction(15), Fraction(50)), about)
    lists = (StoryList(query, tuple(stories)),)
    choices = StoryChoices(StorySource(path), query, lists, is_by_time=is_by_time)
    store = ChoiceStore(choices_path(StoryChoices, path.name), choices)
    store.save(choices)
    store.close()
