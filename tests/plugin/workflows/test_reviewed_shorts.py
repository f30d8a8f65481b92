"""Tests which shorts of a stored review count as the user's judgement."""

from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import pytest

from nextcut.projects.story_choices import ReviewedStory
from nextcut.workflows.learning.from_reviews import iter_reviewed_shorts, iter_reviewed_stories
from nextcut_proto.time import Span
from shorts_reviews import save_review

SPANS = [Span(F(100 * n), F(100 * n + 40)) for n in range(4)]
OFFERED = [
    ReviewedStory(n + 1, span, "A title", 0.9 - n / 10, is_renamed=False, titled_span=span)
    for n, span in enumerate(SPANS)
]
DROP, CLIP = {"is_dropped": True}, {"is_clip": True, "score": 0}


@pytest.mark.parametrize(
    ("changes", "about", "kept", "dropped"),
    [
        pytest.param({}, "", [0, 1, 2, 3], [], id="exported as it was"),
        pytest.param({1: DROP}, "", [0], [1], id="not read below the drop"),
        pytest.param({0: DROP, 2: {"is_renamed": True}}, "", [1, 2], [0], id="renamed"),
        pytest.param({1: {"span": Span(F(100), F(145))}}, "", [0, 1], [], id="trimmed"),
        pytest.param({3: {"score": 0}}, "", [3], [], id="added"),
        pytest.param({3: CLIP}, "", [3], [], id="a clip"),
        pytest.param({0: DROP, 3: CLIP | {"span": Span(F(300), F(302))}}, "", [], [0], id="a word"),
        pytest.param({1: DROP}, "bread", [0], [], id="dropped for its subject"),
        pytest.param({1: DROP | {"span": Span(F(100), F(105))}}, "", [0], [], id="a remnant"),
    ],
)
def test_only_what_the_user_has_looked_at_counts(
    changes, about, kept, dropped, tmp_path, monkeypatch
):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path))
    stories = [replace(story, **changes.get(n, {})) for n, story in enumerate(OFFERED)]
    save_review(Path("talk.srt").absolute(), stories, about)
    (example,) = iter_reviewed_shorts([])
    assert (example.shorts.shortest_seconds, example.shorts.longest_seconds) == (15, 50)
    assert example.shorts.kept == tuple(stories[n].span for n in kept)
    assert example.shorts.dropped == tuple(stories[n].span for n in dropped)
    assert not example.stories and not list(iter_reviewed_stories([]))


def test_a_list_by_time_does_not_count_the_better_shorts_further_down(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path))
    stories = [OFFERED[3], OFFERED[0], OFFERED[2], replace(OFFERED[1], **DROP)]
    save_review(Path("talk.srt").absolute(), stories, is_by_time=True)
    (example,) = iter_reviewed_shorts([])
    assert (example.shorts.kept, example.shorts.dropped) == ((SPANS[0],), (SPANS[1],))
