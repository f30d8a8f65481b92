"""Tests that tightened and framed stories reach a fake Resolve, in this process."""

from dataclasses import replace

import pytest

import fake_resolve as fake
from fake_engine import FakeEngine
from framings import framed, wide
from nextcut.resolve.session import ResolveSession
from nextcut.resolve.stories import add_stories
from nextcut.resolve.timeline import LiveTimeline
from nextcut.workflows.stories.source import SourceTimeline
from timelines import audio, clip, save, timeline, video

KEPT = [(0, 2, 18), (18, 24, 36), (54, 75, 25)]


@pytest.fixture
def media(tmp_path):
    media = wide(tmp_path)
    files = {str(media.path): {"rate": 25, "frames": 1500, "start": "00:00:00:00"}}
    fake.STATE.update(product="DaVinci Resolve", page="edit", quirks=[], calls=[], files=files)
    fake.STATE.update(open="Film", projects=[fake.new_project("Film", "25")])
    yield media
    fake.STATE.clear()


@pytest.fixture
def session(media, tmp_path):
    return ResolveSession(fake.Resolve(), tmp_path)


def cuts(kind):
    """Returns each track of the current timeline as (position, first frame, length)."""
    tracks = fake.current_timeline()["tracks"][kind]
    return [[(i["at"] - 90_000, i["first"], i["count"]) for i in t["items"]] for t in tracks]


def test_a_tightened_story_is_its_ranges_with_a_subclip_of_all_of_it(media, session):
    add_stories(session, framed(media, framing=None), "talk")
    assert cuts("video") == cuts("audio") == [KEPT]
    assert len(fake.current_timeline()["markers"]) == 1
    clips = fake.project()["root"]["bins"][0]["clips"]
    assert [(own["first"], own["count"]) for own in clips if "first" in own] == [(2, 98)]
    assert not session.notes


def test_a_framed_story_gets_its_frame_and_each_pane_its_grade(media, session, tmp_path):
    pieces = [(0, 50), (50, 50)]
    edit = fake.new_timeline("Edit", "25")
    edit["tracks"]["video"][0]["items"] = [
        fake.new_item(str(media.path), 90_000 + first, first, count, grade=first)
        for first, count in pieces
    ]
    clips = [clip(media.path, *piece) for piece in pieces]
    for own in clips:
        own.name = media.path.name
    exported = timeline(video(*clips), audio(clip(media.path, 0, 100)))
    exported.global_start_time = clips[0].source_range.start_time
    source = SourceTimeline.read(save(exported, tmp_path / "edit.otio"), FakeEngine(media))
    live = LiveTimeline(session, fake.add_timeline(edit))
    add_stories(session, framed(source=source), "Edit", live)
    story = fake.current_timeline()
    assert story["settings"]["timelineResolutionHeight"] == "1920"
    grades = [[item["grade"] for item in track["items"]] for track in story["tracks"]["video"]]
    assert grades == [[50], [0, 0, 0, 50, 50], [0, 50]]
    assert cuts("audio") == [KEPT]
    assert ["Gaussian Blur" in note for note in session.notes] == [True]


@pytest.mark.parametrize(
    ("quirk", "words", "tracks"),
    [("pretends SetSetting", "resolution to 1080x1920", 3), ("imports offline", "keeps the", 1)],
)
def test_a_framing_that_resolve_refuses_is_reported(media, session, quirk, words, tracks):
    fake.STATE["quirks"] = [quirk]
    add_stories(session, replace(framed(media), removals=()), "talk")
    assert words in session.notes[0]
    assert len(cuts("video")) == tracks
    assert len(fake.project()["timelines"]) == 1
