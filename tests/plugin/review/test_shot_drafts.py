"""Tests drafting a first cut and a talk's cutaways on the page, and browsing the bin."""

import shutil
from dataclasses import replace

import pytest

from fake_engine import read_cuts
from levelled_drafts import gain_at
from nextcut.formats.read import ReadOptions, open_document
from nextcut.review.next_shot.opening import open_shot_review
from nextcut.timeline.edit import Edit
from nextcut.timeline.layout import flatten_timeline
from nextcut.timeline.playback import geometry_of
from nextcut.workflows.learning.from_reviews import iter_reviewed_edits
from nextcut.workflows.next_shot.job import NextShotOptions
from nextcut_proto.errors import BadRequestError, NothingFoundError
from shot_reviews import DUCKED_GAIN, MIXED_RATES, MUSIC_GAIN, make_project, open_shots


@pytest.fixture(autouse=True)
def own_home(never_the_users_home, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))


@pytest.fixture
def engine(tmp_path):
    return make_project(tmp_path, 30)


@pytest.fixture
def page(tmp_path, engine):
    with open_shots(tmp_path / "bin", engine) as page:
        yield page


def numbers(page):
    return [int(name[4:]) for name, *_ in page.shots()]


def test_drafting_again_keeps_what_is_pinned_and_brings_other_shots_each_time(page, engine):
    assert page.act("draft_cut", length="6s")["panel"] == "draft"
    page.act("pin", id=page.id_of("take01"), is_pinned=True)
    page.act("reject", id=page.id_of("take02"))
    page.act("draft_cut")
    assert numbers(page) == [1, 3, 4]
    assert [(shot.path.name, shot.at) for shot in engine.requests[-1].pinned] == [("take01.mov", 2)]
    page.act("draft_cut")
    assert numbers(page) == [1, 5, 6]
    assert page.act("set_length", length="0:08")["draft"]["isOutdated"]
    assert not page.act("draft_cut")["draft"]["isOutdated"]
    assert numbers(page) == [1, 0, 3, 4]
    page.act("undo")
    assert numbers(page) == [1, 5, 6]


def test_shots_come_back_when_the_footage_has_no_others(page):
    page.act("draft_cut", length="50s")
    (note,) = page.act("draft_cut")["draft"]["notes"]
    assert "some shots have come back" in note and len(numbers(page)) == 25


def test_a_change_during_a_draft_is_not_lost_and_opening_the_page_does_not_stop_it(page, engine):
    page.act("draft_cut", length="6s")
    id = page.id_of("take02")
    engine.gate.clear()
    page.review.act("draft_cut", {})
    engine.is_waiting.wait(30)
    page.review.act("pin", {"id": id, "is_pinned": True})
    page.review.act("search", {})
    engine.gate.set()
    assert numbers(page) == [2, 3, 4]


def test_five_shots_cannot_be_asked_for_in_the_middle_of_a_draft(page, engine):
    engine.gate.clear()
    page.review.act("draft_cut", {})
    page.review.act("show", {"panel": "suggestions"})
    with pytest.raises(BadRequestError, match="Wait for it"):
        page.review.act("draft_sequence", {})
    engine.gate.set()
    assert numbers(page) == [0, 1, 2, 3]


def test_a_film_has_its_music_even_if_its_shots_were_to_be_inserted(engine, tmp_path):
    with open_shots(tmp_path / "bin", engine, insert=True) as page:
        page.accept()
        assert page.act("set_music", path=tmp_path / "song.mp3")["draft"]["music"]["beds"]


def test_a_film_follows_its_renamed_folder_and_not_another_of_that_name(page, engine, tmp_path):
    def reopened(folder):
        reading = ReadOptions(bin=[folder])
        review = open_shot_review(folder, [folder], NextShotOptions(), reading, engine)
        review.close("Closed.")
        return review.store.choices

    (more := tmp_path / "bin/more").mkdir()
    shutil.copy(tmp_path / "a.mov", more)
    page.act("add_footage", paths=[more]), page.act("draft_cut", length="70s")
    page.review.close("Closed.")
    renamed = (tmp_path / "bin").rename(tmp_path / "Rome")
    (other := tmp_path / "card/bin").mkdir(parents=True)
    shutil.copy(tmp_path / "b.mov", other)
    assert not reopened(other).drafts
    choices = reopened(renamed)
    assert len(choices.files) == 31 and all(path.exists() for path in choices.files)
    assert choices.footage == (renamed / "more",)


def test_the_music_has_beats_and_stops_ducking_for_a_shot_that_is_switched_off(page, tmp_path):
    def music_level():
        (music,) = (c for c in page.played().sounds if c.range.path.name == "song.mp3")
        return gain_at(music.gain, 1)

    page.act("set_music", path=tmp_path / "song.mp3")
    music = page.act("draft_cut")["draft"]["music"]
    assert (music["name"], music["beats"][:3], music["bars"][1]) == ("song.mp3", [0, 10, 20], 40)
    assert music_level() == pytest.approx(DUCKED_GAIN, rel=0.01)
    page.act("set_sound", id=page.id_of("take00"), is_on=False)
    assert music_level() == pytest.approx(MUSIC_GAIN, rel=0.01)
    assert "take00.mov" not in [clip.range.path.name for clip in page.played().sounds]
    assert page.export("premiere")[1] == []
    assert "may ignore the levels" in page.export("edl")[1][0]
    assert "no music" in page.export("videos")[1][0]
    assert page.act("set_music", path=None)["draft"]["music"] is None
    assert len(page.played().sounds) == 3


def test_drafted_and_swapped_shots_keep_the_cuts_in_place_at_mixed_frame_rates(tmp_path):
    with open_shots(tmp_path / "bin", make_project(tmp_path, 12, MIXED_RATES)) as page:
        page.act("draft_cut")
        page.act("swap", id=page.id_of("take01"))
        page.accept(3)
        for preset in ("resolve", "kdenlive", "premiere"):
            state = page.act("choose_preset", preset=preset)
            length = round(2 * state["result"]["rate"])
            assert [at for _, at, _ in page.shots()] == [0, length, 2 * length, 3 * length]
        assert numbers(page) == [0, 6, 2, 3]


def test_bad_wishes_are_refused_and_change_nothing(page, engine, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(BadRequestError, match="a second or more"):
        page.act("draft_cut", length="soon")
    with pytest.raises(NothingFoundError, match="holds no media"):
        page.act("add_footage", paths=[tmp_path / "empty"])
    with pytest.raises(BadRequestError, match="no talk"):
        page.act("find_cutaways")
    assert not page.state["canUndo"]
    refusal = pytest.raises(BadRequestError, match="starts from a folder")
    with open_shots(tmp_path / "edit.otio", engine) as other, refusal:
        other.act("draft_cut")


def test_training_learns_from_a_first_cut_only_once_it_is_written(page):
    page.act("draft_cut")
    assert not list(iter_reviewed_edits([]))
    page.export("resolve")
    (example,) = iter_reviewed_edits([])
    assert len(example.shots) == 4


def test_a_videos_cutaways_are_found_again_around_the_one_that_was_moved(engine, tmp_path):
    with open_shots(tmp_path / "a.mov", engine) as page:
        shots = page.act("find_cutaways")["accepted"]
        assert page.shots() == [("take00", 125, 200), ("take01", 500, 575)]
        assert shots[0]["reasons"] == ("shows 'boat'", 'over "the <boat>"')
        assert engine.requests[-1].source.layout is None
        page.act("move", id=shots[1]["id"], frame=150)
        page.act("find_cutaways")
        assert page.shots() == [("take01", 150, 225), ("take02", 500, 575)]
        seen, heard = read_cuts(page.export("final-cut")[0], engine)
    assert [cut[:2] for cut in seen[1::2]] == [("take01.mov", 150), ("take02.mov", 500)]
    assert heard == [("a.mov", 0, 0, 1500)]
    with open_shots(tmp_path / "a.mov", engine) as page:
        assert page.state["panel"] == "draft"


@pytest.mark.parametrize("source", ["edit.otio", "bin"])
def test_an_upright_cutaway_fills_the_frame_on_the_page_and_in_the_file(engine, tmp_path, source):
    upright = engine.known[tmp_path / "bin/take01.mov"]
    engine.known[upright.path] = replace(upright, video=replace(upright.video, width=9, height=16))
    with open_shots(tmp_path / source, engine) as page:
        page.add("shot", page.state["result"]["frameCount"], 50)
        page.add("cutaway", page.state["result"]["frameCount"] - 40)
        path = page.export("final-cut")[0]
        document = open_document(path, engine.probe)
        written = flatten_timeline(Edit(document.timeline, tmp_path, engine.probe, document.size))
        shown, held = (flat.layers[-1].keyframes[0] for flat in (page.played(), written))
        assert any("holds no zoom" in note for note in page.export("edl")[1])
    assert geometry_of(shown).covers_frame
    assert held.matrix == pytest.approx(shown.matrix, abs=0.01)
    assert engine.asked("Framing")[0].source.path == upright.path


def test_the_bin_is_listed_by_pages_searched_and_added_to(page, tmp_path):
    def names(**query):
        return [item["name"][:-4] for item in page.act("browse", **query)["bin"]["items"]]

    assert (len(names()), names(page=7)[0], page.state["bin"]["page"]) == (20, "take20", 1)
    assert names(text="E1 7") == ["take17"]
    assert names(text="ke2", by_content=True) == [f"take{n}" for n in range(20, 30)]
    assert names(text="sea", by_content=True) == []
    (more := tmp_path / "more").mkdir()
    shutil.copy(tmp_path / "a.mov", more / "sea.mov")
    page.act("add_footage", paths=[more])
    assert names(text="sea") == ["sea"]
    assert page.act("undo")["bin"]["count"] == 0


def test_any_range_of_the_bin_can_be_added_even_twice(page, engine):
    id = page.act("browse", text="take05")["bin"]["items"][0]["id"]
    page.act("trim", id=id, edge="first", frame=1000)
    page.act("trim", id=id, edge="end", frame=1013)
    page.act("add", id=id)
    one, two = page.act("add", id=id)["accepted"]
    assert one["id"] != two["id"] and page.state["bin"]["items"][0]["isUsed"]
    seen, _ = read_cuts(page.export("resolve")[0], engine)
    assert seen == [("take05.mov", 0, 1000, 1013), ("take05.mov", 13, 1000, 1013)]
