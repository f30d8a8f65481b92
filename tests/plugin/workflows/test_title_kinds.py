"""Tests asking for a kind of title through the API, against a fake engine."""

import pytest

import nextcut as api
from dividing_engine import DividingEngine
from nextcut.api import calls
from nextcut_proto.values import TitleKind


@pytest.fixture(autouse=True)
def engine(monkeypatch, tmp_path):
    fake = DividingEngine()
    monkeypatch.setattr(calls, "Engine", lambda *_: fake)
    monkeypatch.chdir(tmp_path)
    return fake


@pytest.mark.parametrize("titles", ["", "Written", None, 0, ["none"]])
def test_an_unknown_kind_is_refused(engine, titles):
    with pytest.raises(api.BadRequestError, match=r"^titles.*one of written, keyphrases, none"):
        api.find_stories("talk.srt", titles=titles)
    assert not engine.requests


@pytest.mark.parametrize(
    ("options", "kind"), [({}, TitleKind.WRITTEN), ({"titles": "keyphrases"}, TitleKind.KEYPHRASES)]
)
def test_a_chapter_list_titles_only_the_topics_that_were_left_out(engine, options, kind):
    stories = api.find_stories("talk.srt", top=3, **options)
    assert stories.chapters() == [f"0:{n:02} From {n} to {n + 15}" for n in range(0, 60, 15)]
    assert [request.titles for request in engine.requests] == [kind, TitleKind.NONE]
    (request,) = engine.title_requests
    assert ([span.start for span in request.spans], request.titles) == ([45], kind)
    assert request.taken == tuple(story.title for story in stories)


def test_without_titles_the_chapters_are_numbered(engine):
    stories = api.find_stories("talk.srt", top=1, titles="none")
    assert stories[0].title == "0:00 to 0:15"
    assert stories.chapters() == ["0:00 Part 1", "0:15 Part 2", "0:30 Part 3", "0:45 Part 4"]
    assert not engine.title_requests
