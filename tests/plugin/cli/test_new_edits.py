"""Tests `next` and `review` from a folder alone, and filling a time."""

from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import pytest

import nextcut as api
from drafting_engine import DraftingEngine
from editing_engine import InProcess
from fake_engine import media_in, read_cuts
from folders import touch
from nextcut.api import calls
from nextcut.formats.read import open_document
from nextcut.timeline.edit import Edit
from nextcut_proto.values import VideoInfo
from open_review import OpenReview
from timelines import clip, gap, save, timeline, video

PHONE = VideoInfo(F(30), 1080, 1920)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """The folder `trip` has a 16:9 clip at 25 fps, and then many vertical ones at 30."""
    monkeypatch.chdir(tmp_path)
    names = [f"b{number:02}.mp4" for number in range(20)]
    touch(tmp_path / "trip", "a.mp4", *names)
    known = (replace(media_in(tmp_path / "trip", name), video=PHONE) for name in names)
    command = InProcess(monkeypatch, capsys, DraftingEngine(*known))
    monkeypatch.setattr(calls, "Engine", lambda *_: command.engine)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return command


def frame_of(run, path):
    document = open_document(path := Path(path).absolute(), run.engine.probe)
    edit = Edit(document.timeline, path.parent, run.engine.probe, document.size)
    return edit.rate, edit.size


@pytest.mark.parametrize("suffix", [".otio", ".kdenlive", ".xml", ".fcpxml"])
def test_a_new_edit_has_the_rate_and_the_size_of_most_of_the_footage(run, tmp_path, suffix):
    result = run.json(f"next trip -o x{suffix}")
    assert (result["context"], result["at"], len(result["suggestions"])) == ([], 0, 5)
    assert read_cuts(tmp_path / f"x{suffix}", run.engine, 30)[0] == [("a.mp4", 0, 60, 180)]
    assert frame_of(run, f"x{suffix}") == (30, (1080, 1920))


def test_an_edl_has_that_rate_and_the_user_may_choose_another(run):
    run("next trip -o x.edl")
    run("next trip --rate 24 -o x.otio")
    assert [frame_of(run, name)[0] for name in ("x.edl", "x.otio")] == [30, 24]


def test_further_folders_have_a_say_and_the_result_can_be_continued(run):
    Path("empty").mkdir()
    run("next empty trip")
    assert frame_of(run, "empty-next.otio") == (30, (1080, 1920))
    assert run.json("next empty-next.otio trip")["at"] == 4
    shots = api.suggest_next("empty", "trip", fill="8s")
    assert shots.to_timeline().duration().to_frames() == 240


def test_photos_alone_give_hd_turned_as_they_are(run, tmp_path):
    touch(tmp_path / "photos", "a.jpg")
    photo = media_in(tmp_path / "photos", "a.jpg", 0, tracks=())
    run.engine.known[photo.path] = replace(photo, video=VideoInfo(None, 3000, 4000))
    run("next photos -o x.fcpxml")
    assert frame_of(run, "x.fcpxml") == (25, (1080, 1920))


def test_the_result_goes_beside_the_folder_or_into_the_working_one(run, tmp_path, monkeypatch):
    Path("trip").rename("trip.2")
    run("next trip.2/")
    monkeypatch.chdir("trip.2")
    run("next .")
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.otio")}
    assert written == {"trip.2-next.otio", "trip.2/trip.2-next.otio"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("next empty", "empty: holds no media files"),
        ("review empty", "empty: holds no media files"),
        ("review trip --count 3", "leave out the options for stories"),
        ("next trip --fill 0", "--fill"),
        ("next trip --fill 51", "--fill"),
        ("next trip --fill 0.2s", "--fill 0.2s: give"),
        ("next trip --fill many", "--fill many: give a number of shots"),
        ("next trip --fill 10m", "takes over 50 shots"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(run, line, words):
    Path("empty").mkdir()
    assert words in run.error(line)
    assert run.engine.requests == []


@pytest.fixture
def review(run, monkeypatch):
    """Opens `nextcut review` without its server, and yields the page and its first state."""
    opened = []

    def serve(home, *_, start):
        opened.append(home.review(start.split("/")[1]))

    monkeypatch.setattr("nextcut.review.server.run.serve", serve)

    @contextmanager
    def open_folder(folder):
        run(f"review {folder}")
        try:
            yield (page := OpenReview(opened[-1])), page.act("search")
        finally:
            opened[-1].close("Closed.")

    return open_folder


def test_a_review_of_a_folder_exports_its_shots_and_opens_with_them_again(
    run, review, tmp_path, monkeypatch
):
    with review("trip") as (page, state):
        assert state["result"]["frameCount"] == 0
        for _ in range(2):
            state = page.act("accept", id=state["cards"][0]["id"])
        for preset in ("resolve", "final-cut", "video"):
            page.review.act("export", {"preset": preset})
            assert page.until(lambda state: state["export"]["kind"] != "working")["exported"]
    for name in ("trip-next.otio", "trip-next.fcpxml"):
        shown = read_cuts(tmp_path / name, run.engine, 30)[0]
        assert shown == [("a.mp4", 0, 60, 180), ("b00.mp4", 120, 60, 180)]
        assert frame_of(run, name) == (30, (1080, 1920))
    layout = run.engine.asked("Render")[0].source.layout
    assert (layout.duration, layout.rate, layout.width) == (8, 30, 1080)
    monkeypatch.chdir("trip")
    with review(".") as (_, again):
        assert again["accepted"] == state["accepted"]


@pytest.mark.parametrize("names", [("may/clips", "june/clips"), ("day.1", "day.2")])
def test_folders_of_like_names_keep_their_own_choices(review, names):
    touch(Path(), *(f"{name}/{number}.mp4" for name in names for number in (1, 2)))
    with review(names[0]) as (page, state):
        page.act("accept", id=state["cards"][0]["id"])
    for name, count in zip(reversed(names), (0, 1), strict=True):
        with review(name) as (_, state):
            assert len(state["accepted"]) == count


def filled(run, line):
    result = run.json(f"next {line}")
    return [shot["end"] - shot["start"] for shot in result["suggestions"]], result["notes"]


@pytest.mark.parametrize(("stretch", "count"), [(1, 8), (F(4, 5), 10), (F(8, 5), 5)])
def test_a_time_is_filled_whether_the_takes_are_short_or_long(run, stretch, count):
    run.engine.stretch = stretch
    lengths, notes = filled(run, "trip --fill 30s")
    assert (len(lengths), sum(lengths), notes) == (count, pytest.approx(30, abs=0.5), [])


def test_a_bare_number_is_a_count_and_too_little_footage_is_noted(run):
    assert filled(run, "trip --fill 6")[0] == [4] * 6
    assert filled(run, "trip --fill 2:00")[1] == ["The shots fill only 1:24 of 2:00."]


@pytest.mark.parametrize(
    ("options", "lengths", "is_muted", "note"),
    [
        ("--at 4s --fill 8s", [4] * 2, False, ""),
        ("--at 4s --fill 12s", [4] * 3, False, ""),
        ("--at 4s --fill 30s", [4] * 3, False, "0:12 of 0:30. The gap there lasts 0:12."),
        ("--at 14s --fill 30s", [2], False, "0:02 of 0:30. The gap there lasts 0:02."),
        ("--at 4s --fill 20s --insert", [4] * 5, False, ""),
        ("--at 0s --fill 8s", [4] * 2, True, ""),
    ],
)
def test_a_time_is_filled_at_the_edits_pace_and_within_a_gap(run, options, lengths, is_muted, note):
    save(timeline(video(clip("x.mp4", 0, 100), gap(300), clip("y.mp4", 0, 100))), Path("e.otio"))
    found, notes = filled(run, f"e.otio trip {options}")
    assert found == pytest.approx(lengths, abs=0.1)
    assert run.engine.requests[-1].muted == is_muted
    assert notes == [f"The shots fill only {note}"] * bool(note)
