"""Tests asking for a number of stories through the API, against a fake engine."""

import numpy as np
import pytest

import nextcut as api
from dividing_engine import MAX_COUNT, DividingEngine
from nextcut.api import calls


@pytest.fixture(autouse=True)
def engine(monkeypatch, tmp_path):
    fake = DividingEngine()
    monkeypatch.setattr(calls, "Engine", lambda *_: fake)
    monkeypatch.chdir(tmp_path)
    return fake


@pytest.mark.parametrize("count", [0, -1, 1001, 2.5, "3"])
def test_a_count_out_of_range_is_refused(engine, count):
    with pytest.raises(api.BadRequestError, match=r"^count .*from 1 to 1,000"):
        api.find_stories("talk.srt", count=count)
    assert not engine.requests


def test_a_count_with_a_length_is_refused(engine):
    with pytest.raises(api.BadRequestError, match="count 3: is for chapters"):
        api.find_stories("talk.srt", count=3, length=(10, 20))
    assert not engine.requests


@pytest.mark.parametrize(
    ("count", "top", "found", "has_note"),
    [
        (np.int64(5), None, 5, False),
        (MAX_COUNT, None, MAX_COUNT, False),
        (1000, None, MAX_COUNT, True),
        (5, 9, 5, False),
        (20, 2, 2, False),
        (20, 15, MAX_COUNT, True),
    ],
)
def test_a_note_says_when_fewer_fit(count, top, found, has_note):
    stories = api.find_stories("talk.srt", count=count, top=top)
    assert len(stories) == found
    assert stories.notes == (f"The recording has room for only {MAX_COUNT} stories.",) * has_note


@pytest.mark.parametrize("top", [None, 1])
def test_a_chapter_list_has_that_many_lines_and_no_intro(engine, top):
    engine.start = 15
    stories = api.find_stories("talk.srt", count=3, top=top)
    assert stories.chapters() == ["0:00 From 15 to 30", "0:30 From 30 to 45", "0:45 From 45 to 60"]
    assert stories.write("chapters.txt").notes == ()
    assert api.find_stories("talk.srt", top=top).chapters()[0] == "0:00 Intro"


@pytest.mark.parametrize("top", [None, 2])
def test_a_note_says_when_youtube_allows_fewer_chapters(engine, top):
    engine.start = 10
    written = api.find_stories("talk.srt", count=5, top=top).write("chapters.txt")
    assert written.notes == ()
    written = api.find_stories("talk.srt", count=8, top=top).write("chapters.txt")
    lines = written.files[0].read_text().splitlines()
    (note,) = written.notes
    assert note.startswith(f"The 8 stories make only {len(lines)} chapters, because YouTube")


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({}, " Ask for more with `count`."),
        ({"count": 2}, " Ask for more with `count`."),
        ({"count": 3}, ""),
        ({"length": (5, 9)}, " Try a shorter `length`."),
    ],
)
def test_too_few_chapters_get_a_remedy_that_fits_the_request(engine, options, remedy):
    engine.start = 55
    written = api.find_stories("talk.srt", **options).write("chapters.txt")
    assert written.notes[-1] == f"YouTube shows chapters only if there are at least three.{remedy}"
