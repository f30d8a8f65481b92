"""Tests that a user's edits to a list of stories leave it valid."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextcut.review.stories import edits
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span
from nextcut_proto.values import Outline, Story, TimedSentence, TimedWord

SAID = tuple(
    TimedSentence(
        Span(F(10 * n + 1), F(10 * n + 9)), (TimedWord(10 * n + 1, 10 * n + 9, f"Sentence {n}."),)
    )
    for n in range(10)
)
OUTLINE = Outline(F(100), F(25), (), SAID)


def found(*spans):
    return [Story(Span(F(start), F(end)), 0.5, "") for start, end in spans]


def spans(stories):
    return [(story.span.start, story.span.end) for story in stories if not story.is_dropped]


def test_an_edge_moved_by_a_sentence_takes_it_from_the_neighbour_without_the_pause():
    stories = edits.from_stories(found((1, 29), (31, 59)))
    assert spans(edits.move_edge(stories, 1, "end", F(39), OUTLINE)) == [(1, 39), (41, 59)]
    assert spans(edits.move_edge(stories, 2, "first", F(21), OUTLINE)) == [(1, 19), (21, 59)]
    assert spans(edits.move_edge(stories, 1, "end", F(35), OUTLINE)) == [(1, 35), (35, 59)]


def test_a_sentence_belongs_to_the_story_that_holds_its_midpoint():
    stories = edits.from_stories(found((0, 15), (15, 36), (37, 44)))
    ranges = [edits.sentence_range(story.span, OUTLINE) for story in stories]
    assert list(map(list, ranges)) == [[0], [1, 2, 3], []]


def test_a_dropped_story_is_never_inside_one_that_is_kept():
    one, two, three = edits.from_stories(found((1, 29), (31, 59), (61, 89)))
    stories = one, replace(two, is_dropped=True), three
    with pytest.raises(BadRequestError, match="A dropped story lies between"):
        edits.merge(stories, one.id)
    longer = edits.trim_dropped(edits.move_edge(stories, one.id, "end", F(39), OUTLINE))
    assert [item.span for item in longer if item.is_dropped] == [Span(41, 59)]


def test_settling_moves_the_engines_edges_and_never_the_users():
    rough, exact = found((0, 30), (30, 60), (60, 90)), found((0, 31), (31, 62), (62, 89))
    stories = edits.move_edge(edits.from_stories(rough), 3, "first", F(61), OUTLINE)
    assert spans(edits.refine_edges(stories, rough, exact)) == [(0, 31), (31, 61), (61, 89)]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(1, 6), st.integers(0, 100)), max_size=12))
def test_kept_stories_never_overlap_or_vanish(steps):
    rough, exact = found((31, 59), (1, 29), (59, 99)), found((30, 60), (2, 30), (60, 98))
    stories = edits.from_stories(rough)
    for kind, id, second in steps:
        time = F(second)
        with suppress(BadRequestError):
            match kind:
                case 0 | 1:
                    stories = edits.move_edge(stories, id, ("first", "end")[kind], time, OUTLINE)
                case 2:
                    stories = edits.merge(stories, id)
                case 3:
                    stories = edits.split(stories, id, time, OUTLINE)
                case 4:
                    stories = edits.add(stories, time, OUTLINE)
                case 5:
                    stories = edits.restore(stories, id)
                case _:
                    dropped = replace(edits.get_story(stories, id), is_dropped=True)
                    stories = edits.replace_stories(stories, dropped)
    for item in (stories, edits.refine_edges(stories, rough, exact)):
        assert all(a[1] <= b[0] for a, b in pairwise(sorted(spans(item))))
        assert all(story.span.duration > 0 for story in item)
        assert len({story.id for story in item}) == len(item)
