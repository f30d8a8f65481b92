"""Tests Kdenlive's entries for drafts and cutaways, on a fake engine."""

from fractions import Fraction as F

import pytest

from drafting_engine import DraftingEngine
from fake_engine import read_cuts
from folders import touch
from kdenlive_projects import entry, file, project, track
from nextcut.formats.read import open_document
from nextcut.kdenlive import job
from nextcut.kdenlive.settings import KdenliveFolders
from nextcut.timeline.times import FrameGrid
from shot_reviews import ShotsEngine, sending

CLIPS = ["a.mov", "b.mov", "c.mov", "d.mov"]


@pytest.fixture
def engine(monkeypatch):
    fake = DraftingEngine()
    monkeypatch.setattr(job, "Engine", lambda *_: fake)
    return fake


@pytest.fixture
def run(engine, tmp_path, monkeypatch):
    """Runs a job on a clip of a project at 50 fps, and returns the playlist's cuts."""
    touch(tmp_path, *(names := [*CLIPS, "song.mp3"]))
    files = [file(f"f{n}", tmp_path / name, 3000) for n, name in enumerate(names, 2)]
    edit = project(tmp_path / "edit.kdenlive", files, [track(entry("f2", 0, 49))], rate=(50, 1))
    monkeypatch.setattr(KdenliveFolders, "recent_projects", lambda _: [edit])
    before, out = edit.read_bytes(), tmp_path / "out.mlt"

    def run_job(name, clicked):
        monkeypatch.setattr("sys.argv", ["job", name, str(tmp_path / clicked), str(out)])
        job.main()
        assert edit.read_bytes() == before
        written = open_document(out, engine.probe)
        assert (FrameGrid.from_timeline(written.timeline).rate, written.size) == (F(50), (320, 180))
        return read_cuts(out, engine, 50)

    return run_job


@pytest.mark.parametrize("clicked", ["b.mov", "song.mp3"])
def test_a_draft_is_one_clip_of_the_whole_bin_over_the_clicked_music(run, tmp_path, clicked):
    shown, heard = run("draft", clicked)
    assert shown == [(name, 50 * number, 50, 100) for number, name in enumerate(CLIPS)]
    assert {name for name, *_ in heard} == {*CLIPS, clicked}
    assert "volume" in (tmp_path / "out.mlt").read_text()


def test_the_clicked_talk_is_one_clip_with_its_cutaways_and_its_sound(run):
    shown, heard = run("cutaways", "b.mov")
    # Kdenlive shows the nearest frame of a file, so at twice its rate a range ends a frame early.
    assert heard == [("b.mov", 0, 0, 2999)]
    assert shown == [
        ("b.mov", 0, 0, 250),
        ("a.mov", 250, 100, 249),
        ("b.mov", 399, 399, 1000),
        ("c.mov", 1000, 100, 249),
        ("b.mov", 1149, 1149, 2999),
    ]


def test_a_review_sends_a_clip_for_each_place(run, engine, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(job, "Engine", lambda *_: ShotsEngine())
    serve = sending(lambda page: (page.add("shot", 50), page.add("cutaway", 0, 10)))
    monkeypatch.setattr("nextcut.menus.review.serve_until_sent", serve)
    shown, heard = run("next-review", "b.mov")
    assert ([name for name, *_ in shown], heard) == (["c.mov"], [])
    (other,) = (tmp_path / "edit shots").iterdir()
    assert [cuts[0][0] for cuts in read_cuts(other, engine, 50)] == ["b.mov"] * 2
    assert "2 clips, each named after its place" in capsys.readouterr().err


def test_without_cutaways_the_job_fails_and_writes_nothing(run, engine, tmp_path):
    engine.has_cutaways = False
    with pytest.raises(SystemExit, match="No cutaway was placed"):
        run("cutaways", "b.mov")
    assert not (tmp_path / "out.mlt").exists()
