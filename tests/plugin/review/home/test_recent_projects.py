"""Tests the list of recent projects: reopening, earlier releases' reviews, and moved files."""

import json
import shutil
from pathlib import Path

import pytest

from locations import STORED
from nextcut.projects.recent import Project, read_project_file
from nextcut_proto.errors import UnreadableFileError
from open_home import recordings, served_home
from open_review import open_review
from review_page import accept_first_card, export_files
from timelines import clip, save, timeline, video


def kept_titles(review):
    stories = review.wait_for_search()["stories"]
    return [story["title"] for story in stories if not story["isDropped"]]


def reviewed_talk(home, folder):
    """Makes a project of talk.mp4, of which one chapter is dropped and one renamed."""
    id = home.start("chapters", *recordings(folder, "talk.mp4"))
    review = home.open(id)
    first, second, *_ = review.wait_for_search()["stories"]
    review.act("rename", id=first["id"], title="Mine")
    review.act("drop", id=second["id"])
    return id, kept_titles(review)


def test_a_project_is_listed_with_its_state_and_reopens_as_it_was_left(tmp_path):
    with served_home() as home:
        id, titles = reviewed_talk(home, tmp_path)
        home.open(id).act("choose_preset", preset="table")
        (table,) = export_files(home.open(id), "table")
    with served_home() as home:
        card = home.cards()["talk.mp4"]
        assert (card["job"], card["kept"], card["missing"]) == ("chapters", 3, [])
        assert [file["name"] for file in card["outputs"]] == [table.name]
        assert home.fetch(f"thumbnail/{id}")[1].startswith(b"\xff\xd8")
        assert kept_titles(home.open(id)) == titles
        assert home.open(id).state()["chosenPreset"] == "table"
        table.unlink()
        assert home.cards()["talk.mp4"]["outputs"] == []


def test_taking_a_project_off_the_list_loses_nothing(home, tmp_path):
    id, titles = reviewed_talk(home, tmp_path)
    home.act("hide", id=id)
    assert home.cards() == {}
    home.act("hide", id=id, is_hidden=False)
    assert kept_titles(home.open(home.cards()["talk.mp4"]["id"])) == titles


def test_a_review_that_was_opened_elsewhere_is_listed_and_taken_over(home, tmp_path):
    id, titles = reviewed_talk(home, tmp_path)
    (other,) = recordings(tmp_path, "other.mp4")
    with open_review(other, home.engine, length="30-90"):
        assert home.cards()["other.mp4"]["job"] == "shorts"
    with open_review(tmp_path / "talk.mp4", home.engine):
        assert not home.finished_job(id)["isOpen"]
    assert kept_titles(home.open(id)) == titles


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_reviews_of_earlier_releases_are_listed_and_left_as_they_are(own_home, home, version):
    (folder := own_home / "data/reviews").mkdir(parents=True)
    stored = {"next-shot-1.json": "shots", "stories-1.json": "stories"}
    for name, kind in stored.items():
        shutil.copy(STORED / f"review_{kind}_v{version}.json", folder / name)
    (folder / "stories-2.json").write_text("{")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    home.cards()
    cards = home.state()["projects"]
    assert sorted(card["job"] == "next-shot" for card in cards) == [False, True]
    assert all(card["isSourceMissing"] for card in cards)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_project_of_format_1_opens_whole():
    assert read_project_file(STORED / "project_v1.json") == Project(
        Path("/films/é/edit.edl"),
        "next-shot",
        footage=(Path("/films/day 1"),),
        length="60s",
        is_new=True,
        is_hidden=True,
        opened_unix_seconds=1798900000.5,
        choices="next-shot-1.json",
        media=(Path("/films/a.mov"),),
        outputs=(Path("/films/edit-next.otio"),),
        relink=(Path("/card"),),
        at="0:10",
        insert=True,
        rate="25",
        model="nearest",
        out="/results/",
        transcript=Path("/films/a.srt"),
        audio_tracks=(2,),
        language="de",
        speech_model="base",
        version=1,
    )


def test_an_entry_of_a_newer_release_is_left_alone(own_home, tmp_path):
    with served_home() as home:
        id, _ = reviewed_talk(home, tmp_path)
    file = own_home / f"data/projects/{id}.json"
    file.write_text(newer := json.dumps(json.loads(file.read_text()) | {"version": 2}))
    with pytest.raises(UnreadableFileError, match="newer nextcut"):
        read_project_file(file)
    with served_home() as home:
        assert home.open(home.cards()["talk.mp4"]["id"]).state()["stories"]
    assert file.read_text() == newer


@pytest.mark.parametrize("place", ["new", "new/deeper/renamed.mp4"])
def test_a_moved_recording_is_found_by_its_content(home, tmp_path, place):
    id, titles = reviewed_talk(home, tmp_path / "old")
    (stranger,) = recordings(tmp_path / "wrong", "talk.mp4")
    (tmp_path / "new/deeper").mkdir(parents=True)
    (tmp_path / "old/talk.mp4").rename(tmp_path / "new/deeper/renamed.mp4")
    assert home.cards()["talk.mp4"]["isSourceMissing"]
    assert "not the same recording" in home.relink(id, stranger)
    assert "none of the missing files" in home.relink(id, stranger.parent)
    assert not home.relink(id, tmp_path / place)
    (card,) = home.cards().values()
    assert (card["name"], card["missing"]) == ("renamed.mp4", [])
    assert kept_titles(home.open(card["id"])) == titles


def test_a_timeline_whose_clips_have_all_moved_is_relinked(home, tmp_path):
    clips = recordings(tmp_path / "card", "a.mov", "b.mov")
    edit = save(timeline(video(*(clip(path, 0, 750) for path in clips))), tmp_path / "edit.otio")
    (tmp_path / "card").rename(tmp_path / "drive")
    id = home.start("chapters", edit)
    assert "none of its clips" in home.finished_job(id)["status"]["text"]
    assert home.cards()["edit.otio"]["missing"] == list(map(str, clips))
    assert not home.relink(id, tmp_path / "drive/a.mov")
    assert home.open(id).wait_for_search()["skipped"] == []
    assert home.cards()["edit.otio"]["missing"] == []


def test_other_clips_of_a_folder_are_another_film_and_each_follows_a_move(home, tmp_path):
    def shots(name):
        state = home.open(home.cards()[name]["id"]).state()
        return {shot["name"] for shot in state["accepted"] if shot["preview"]}

    clips = recordings(tmp_path / "videos", *(f"{number}.mov" for number in range(8)))
    films = {"0.mov and 3 more": clips[:4], "4.mov and 3 more": clips[4:]}
    for own in films.values():
        home.finished_job(home.start("first-cut", *own, length="30s"))
    (tmp_path / "videos").rename(tmp_path / "moved")
    for name, own in films.items():
        assert not home.relink(home.cards()[name]["id"], tmp_path / "moved")
        assert shots(name) == {path.name for path in own}
    assert home.cards().keys() == films.keys()


def test_a_renamed_folder_of_footage_keeps_its_shots(home, tmp_path):
    recordings(tmp_path / "trip", "a.mov", "b.mov")
    id = home.start("next-shot", tmp_path / "trip")
    name = accept_first_card(home.open(id))["name"]
    (tmp_path / "trip").rename(tmp_path / "holiday")
    recordings(tmp_path / "other", "a.mov", "b.mov")
    assert "none of the missing files" in home.relink(id, tmp_path / "other")
    assert not home.relink(id, tmp_path / "holiday/b.mov")
    card = home.cards()["holiday"]
    assert (card["kept"], card["missing"]) == (1, [])
    (shot,) = home.open(card["id"]).wait_for_search()["accepted"]
    assert (shot["name"], bool(shot["preview"])) == (name, True)
    assert list(home.cards()) == ["holiday"]
