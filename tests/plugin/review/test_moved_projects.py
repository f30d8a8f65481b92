"""Tests that a review's choices are found again after its project or media has moved."""

import json
import shutil
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import pytest

from clips import take, write
from fake_engine import read_cuts
from locations import STORED
from nextcut.client.engine import Engine
from nextcut.projects.shot_choices import ShotChoices
from nextcut.projects.store import choices_path, read_choices, review_files
from nextcut.projects.story_choices import StoryChoices, StoryQuery
from nextcut.workflows.learning.from_reviews import iter_reviewed_shorts, iter_reviewed_stories
from review_page import ReviewProcess, accept_first_card, export_files, frame_ranges
from talks import timed_cues, write_srt
from timelines import clip, save, timeline, video


@pytest.fixture(autouse=True)
def same_home(never_the_users_home, nextcut, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    shutil.rmtree(nextcut.home / "data/reviews", ignore_errors=True)


@pytest.fixture
def project(tmp_path):
    (card := tmp_path / "trip/card").mkdir(parents=True)
    for seed in range(1, 6):
        write(card / f"{seed}.mov", take(seed, 100))
    save(timeline(video(clip("card/1.mov", 10, 50))), card.parent / "edit.otio")
    return card.parent


def choose(nextcut, project):
    with ReviewProcess(nextcut, project / "edit.otio", project / "card") as review:
        accept_first_card(review, 3, 44)
        review.act("reject", id=review.wait_for_search()["cards"][0]["id"])
        return chosen(review)


def chosen(review):
    state = review.wait_for_search()
    return frame_ranges(state["accepted"]), frame_ranges(state["rejected"])


def as_format_1(kind, name=None):
    """It lacked these keys, and was else the same."""
    (path,) = review_files(kind)
    saved = json.loads(path.read_text())
    path.unlink()
    older = {key: item for key, item in saved.items() if key not in ("fingerprints", "timeline")}
    (name or path).write_text(json.dumps(older | {"version": 1}))


@pytest.mark.parametrize("version", [1, 2])
def test_a_project_keeps_its_review_in_a_renamed_folder(nextcut, project, version):
    before = choose(nextcut, project)
    if version == 1:
        as_format_1(ShotChoices)
    project = project.rename(project.with_name("Trip 2026"))
    with ReviewProcess(nextcut, project / "edit.otio", project / "card") as review:
        assert chosen(review) == before
        assert read_cuts(export_files(review, "resolve")[0], Engine())[0][1][2:] == (3, 44)


def test_shots_are_found_in_a_renamed_footage_folder_under_new_names(nextcut, project):
    ((name, *span),), _ = choose(nextcut, project)
    card = (project / "card").rename(project / "day 1")
    (card / name).rename(card / "sunset.mov")
    # A namesake with other pictures is not the shot that was accepted.
    write(card / name, take(9, 100))
    with ReviewProcess(nextcut, project / "edit.otio", "--relink", card) as review:
        assert chosen(review)[0] == [("sunset.mov", *span)]
        assert read_cuts(export_files(review, "resolve")[0], Engine())[0][1][0] == "sunset.mov"


def test_another_project_of_the_same_name_starts_empty(nextcut, project, tmp_path):
    choose(nextcut, project)
    (other := tmp_path / "other").mkdir()
    write(other / "1.mov", take(8, 100))
    edit = save(timeline(video(clip("1.mov", 10, 50))), other / "edit.otio")
    with ReviewProcess(nextcut, edit, project / "card") as review:
        assert chosen(review) == ([], [])


@pytest.mark.parametrize("version", [1, 2])
def test_a_renamed_video_keeps_its_stories(nextcut, tmp_path, version):
    path = write(tmp_path / "talk.mp4", take(1, 200) + take(2, 200))
    with ReviewProcess(nextcut, path) as review:
        review.act("rename", id=review.wait_for_search()["stories"][0]["id"], title="Mine")
        before = review.state()["stories"]
    if version == 1:
        facts = "talk.mp4", path.stat().st_size, "16", None
        as_format_1(StoryChoices, choices_path(StoryChoices, ascii(facts)))
    path = path.rename(tmp_path / "Episode 12.mp4")
    with ReviewProcess(nextcut, path) as review:
        assert review.wait_for_search()["stories"] == before
    with ReviewProcess(nextcut, write(tmp_path / "talk.mp4", take(3, 400))) as review:
        assert "Mine" not in [story["title"] for story in review.wait_for_search()["stories"]]


def test_topics_and_shorts_are_learnt_from_apart(nextcut, tmp_path):
    with ReviewProcess(
        nextcut, write_srt(tmp_path / "talk.srt", timed_cues()), "--length", "15-30"
    ) as review:
        review.act("rename", id=review.wait_for_search()["stories"][0]["id"], title="A short")
        assert not list(iter_reviewed_stories([]))
        review.act("set_query", length="")
        review.act("rename", id=review.wait_for_search()["stories"][0]["id"], title="A topic")
        topics = len(review.state()["stories"])
        review.act("set_query", length="15-30")
        review.act("drop", id=review.wait_for_search()["stories"][-1]["id"])
    assert [len(example.stories) for example in iter_reviewed_stories([])] == [topics]
    assert [len(example.shorts.dropped) for example in iter_reviewed_shorts([])] == [1]


def test_choices_of_format_2_open_whole():
    shots = read_choices(STORED / "review_shots_v2.json", ShotChoices)
    assert (shots.timeline, shots.fingerprints) == (
        Path("/card/edit.otio"),
        {Path("/card/b.mov"): "12-ab"},
    )
    assert (shots.drafts[0].accepted[0].anchor, len(shots.rejected)) == (2, 1)
    stories = read_choices(STORED / "review_stories_v2.json", StoryChoices)
    assert stories.fingerprints == {Path("/card/a.mov"): "12-ab"}
    assert [(item.title, item.span.end) for item in stories.lists[0].stories] == [
        ("Café", F(40)),
        ("", F(90)),
    ]
    assert stories.wish == stories.lists[0].wish == StoryQuery((30, 90), "bread", count=None)


def test_choices_of_format_3_open_whole():
    shots = read_choices(STORED / "review_shots_v3.json", ShotChoices)
    assert shots == replace(read_choices(STORED / "review_shots_v2.json", ShotChoices), version=3)
    stories = read_choices(STORED / "review_stories_v3.json", StoryChoices)
    shorts, counted = stories.lists
    assert stories.wish == StoryQuery((30, 90), "bread", count=2)
    assert (shorts,) == read_choices(STORED / "review_stories_v2.json", StoryChoices).lists
    assert counted.wish == StoryQuery(count=2)
    assert [(item.title, item.span.end) for item in counted.stories] == [
        ("Planets", 100),
        ("Bread", 55),
    ]
