"""Tests what `nextcut draft` asks of the engine, writes and refuses, and the API's `draft`."""

import zipfile
from fractions import Fraction as F
from pathlib import Path

import pytest

import nextcut as api
from drafting_engine import DraftingEngine
from editing_engine import InProcess
from fake_engine import read_cuts
from folders import touch
from nextcut.api import calls

CLIPS = ["a.mp4", "b.mp4", "c.mp4", "d.mp4"]
SHOWN = [(name, 50 * number, 25, 75) for number, name in enumerate(CLIPS)]


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    touch(tmp_path / "trip", *CLIPS)
    touch(tmp_path, "song.mp3", "voice.wav", "script.docx")
    command = InProcess(monkeypatch, capsys, DraftingEngine())
    monkeypatch.setattr(calls, "Engine", lambda *_: command.engine)
    return command


def bin_names(run):
    return [path.name for path in run.engine.asked("Draft")[-1].bin]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("", ["trip-draft.otio"]),
        ("--json", []),
        ("-o out/", ["out/trip-draft.otio"]),
        ("--render cut.mp4", ["cut.mp4"]),
        ("--render out/ -o x.edl --json", ["out/trip-draft.mp4", "x.edl"]),
    ],
)
def test_only_the_files_that_were_asked_for_are_written(run, options, names):
    before = set(Path().rglob("*.*"))
    printed = run(f"draft trip {options}")
    assert set(Path().rglob("*.*")) - before == set(map(Path, names))
    assert all(Path(name).name in printed for name in names)


@pytest.mark.parametrize("suffix", [".otio", ".kdenlive", ".xml", ".fcpxml"])
def test_the_json_describes_the_timeline(run, tmp_path, suffix):
    result = run.json(f"draft trip --length 1:30 --music song.mp3 --about sea -o x{suffix}")
    (request,) = run.engine.asked("Draft")
    assert (request.seconds, request.music, request.about) == (90, tmp_path / "song.mp3", "sea")
    assert set(result) == {"shots", "duration", "music", "outputs", "notes", "skipped"}
    assert result["shots"][1] == {
        "path": str(tmp_path / "trip" / "b.mp4"),
        **{"start": 1, "end": 3, "at": 2, "scale": "full", "scene": 1, "line": ""},
        "reasons": ["a reason", "<another>"],
    }
    assert result["music"] == {"path": str(tmp_path / "song.mp3"), "start": 1, "end": 9}
    assert (result["duration"], result["outputs"]) == (8, [str(tmp_path / f"x{suffix}")])
    shown, heard = read_cuts(tmp_path / f"x{suffix}")
    assert shown == SHOWN
    assert {name for name, *_ in heard} == {*CLIPS, "song.mp3"}


def test_the_video_has_the_whole_draft_with_its_music(run):
    assert run.json("draft trip")["music"] is None
    run("draft trip --music song.mp3 --render cut.mp4")
    (request,) = run.engine.asked("Render")
    layout = request.source.layout
    assert [(span.start, span.end) for span in request.spans] == [(0, 8)]
    assert [clip.range.path.name for clip in layout.pictures] == CLIPS
    assert "song.mp3" in {clip.range.path.name for clip in layout.sounds}


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("s.txt", "The café at dawn\r\n\r\n3 boats leave\r\n", "utf-8-sig"),
        ("s.TXT", "The café at dawn\r\n3 boats leave", "utf-16"),
        ("s.txt", "1. The café at dawn\r\n2) 3 boats leave", "cp1252"),
        ("s", "\u2022\tThe café  at dawn\r\u2022\t3 boats leave", "utf-8"),
        ("s.md", "## The **café** at dawn\n\n---\n  - [ ] 3 boats leave\n-\n", "utf-8"),
    ],
)
def test_a_script_is_read_as_it_was_saved(run, name, text, encoding):
    Path(name).write_bytes(text.encode(encoding))
    run(f"draft trip --script {name}")
    assert run.engine.asked("Draft")[0].script == ("The café at dawn", "3 boats leave")


def test_a_voice_over_in_the_folder_is_no_footage(run, tmp_path):
    run("draft trip --script trip/a.mp4")
    (request,) = run.engine.asked("Draft")
    assert (request.voice_over.path, request.script) == (tmp_path / "trip" / "a.mp4", ())
    assert bin_names(run) == CLIPS[1:]


def test_a_render_in_the_footage_folder_is_no_footage_and_can_be_made_again(run, monkeypatch):
    monkeypatch.chdir("trip")
    assert run.json("draft . --render 1.mp4")["notes"] == []
    for name in ("1.mp4", "2.mp4"):
        (note,) = run.json(f"draft . --render {name}")["notes"]
        assert "nextcut rendered them: 1.mp4" in note
        assert bin_names(run) == CLIPS
    run("draft . 2.mp4")
    assert bin_names(run) == ["2.mp4", *CLIPS]
    assert Path("trip-draft.otio").exists()
    Path("1.mp4").write_text("graded by the user")
    assert "1.mp4: is an input" in run.error("draft . --render 1.mp4")


def test_a_folder_of_only_renders_is_footage(run):
    run("draft trip --render out/")
    assert run.json("draft out")["notes"] == []
    assert bin_names(run) == ["trip-draft.mp4"]


def test_a_file_of_the_users_is_kept_and_a_missing_folder_is_listed(run):
    touch(Path(), "cut.mp4")
    result = run.json("draft trip gone --render cut.mp4")
    assert Path("cut-old.mp4").read_text() == "cut.mp4"
    assert "cut-old.mp4" in result["notes"][0]
    assert [entry["code"] for entry in result["skipped"]] == ["missing_file"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("gone", "gone: not found"),
        ("empty", "empty: holds no media files"),
        ("song.mp3 --music song.mp3", "no video or photo"),
        ("trip --length 30-90", "--length 30-90: give one length"),
        ("trip --length 0", "a second or more"),
        ("trip --rate fast", "--rate fast"),
        ("trip --model nobody", "nobody"),
        ("trip --script gone.txt", "gone.txt: not found"),
        ("trip --script blank.txt", "is empty"),
        ("trip --script script.docx", "Save the script as a .txt"),
        ("trip --script rich.txt", "Save the script as a .txt"),
        ("trip --script packed", "Save the script as a .txt"),
        ("trip -o x.txt", "cannot be written in that format"),
        ("trip -o song.mp3/x.otio", "song.mp3 is a file"),
        ("trip --render cut.mov", "End the name in .mp4"),
        ("trip --render trip/a.mp4", "a.mp4: is an input"),
        ("trip/b.mp4 --music trip/a.mp4 --render trip/a.mp4", "a.mp4: is an input"),
        ("trip/b.mp4 --script trip/a.mp4 --render trip/a.mp4", "a.mp4: is an input"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(run, line, words):
    Path("empty").mkdir()
    Path("blank.txt").write_text("\n - \n")
    Path("rich.txt").write_text(r"{\rtf1\ansi The café}", encoding="utf-8")
    with zipfile.ZipFile("packed", "w") as document:
        document.writestr("word/document.xml", "The café")
    assert words in run.error(f"draft {line}")
    assert run.engine.requests == []


def test_the_api_gives_and_writes_what_the_command_does(run, tmp_path):
    listed = run.json("draft trip --length 90 --rate 50 --music song.mp3 -o cli/x.xml")
    cut = api.draft("trip", length=90, rate=50, music="song.mp3")
    first, second = run.engine.asked("Draft")
    assert first == second and first.rate == F(50)
    keys = ("start", "end", "at", "scale", "scene")
    assert [[getattr(shot, key) for key in keys] for shot in cut] == [
        [shot[key] for key in keys] for shot in listed["shots"]
    ]
    assert cut.to_timeline().duration().to_seconds() == cut.duration == listed["duration"]
    assert cut.write("api/x.xml").files[0].read_bytes() == Path("cli/x.xml").read_bytes()
    assert cut.render("cut.mp4").files == (tmp_path / "cut.mp4",)
    with pytest.raises(api.BadRequestError, match="is an input"):
        cut.render("trip/a.mp4")
    with pytest.raises(api.BadRequestError, match="Name the files"):
        api.draft([])
