"""Tests what the file picker lists, and the paths that it takes."""

import os
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest

from folders import move_user
from nextcut.files.file_manager import show_command
from nextcut.review import picker
from nextcut.review.picker import BrowseRequest, browse
from nextcut_proto.errors import NextcutError
from open_home import recordings
from requirements import posix_only


def listing(path, kinds=("video",), **more):
    return browse(BrowseRequest(path=str(path), kinds=kinds, **more))


def test_a_listing_holds_only_the_names_of_folders_and_of_the_wanted_kinds(tmp_path):
    names = (
        "take 10.MOV",
        "Take 2.mp4",
        "z/a.mp4",
        "notes.pdf",
        "song.mp3",
        "cut.fcpxmld/Info.fcpxml",
    )
    recordings(tmp_path, *names, ".hidden.mp4", ".ssh/id")
    if os.name == "posix":
        (tmp_path / "loop.mp4").symlink_to("loop.mp4")
    # Only Linux has names that are not UTF-8.
    if sys.platform == "linux":
        (tmp_path / os.fsdecode(b"\xff.mp4")).touch()
    found = listing(tmp_path, ("video", "timeline"))
    assert found["entries"] == [
        ("z", "folder"),
        ("cut.fcpxmld", "timeline"),
        ("Take 2.mp4", "video"),
        ("take 10.MOV", "video"),
    ]
    assert Path(found["prefix"] + "z") == tmp_path / "z"
    hidden = listing(tmp_path, hidden=True)["entries"]
    assert [name for name, _ in hidden if name[0] == "."] == [".ssh", ".hidden.mp4"]
    assert listing(tmp_path / ".ssh", hidden=True)["entries"] == []
    assert listing(tmp_path.anchor)["parent"] is None


@pytest.mark.parametrize(
    "form", ["{path}", ' "{path}"\n', "'{path}'", "{uri}", "~/é 100%/../é 100%/.a.mp4"]
)
def test_a_pasted_path_leads_to_its_file(tmp_path, monkeypatch, form):
    move_user(monkeypatch, tmp_path)
    (path,) = recordings(tmp_path, "é 100%/.a.mp4")
    found = listing(form.format(path=path, uri=path.as_uri()))
    assert (found["folder"], found["named"]) == (str(path.parent), ".a.mp4")
    assert found["entries"] == [(".a.mp4", "video")]


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("clips", "not the whole path"),
        ("~nobody-of-that-name", "not the whole path"),
        ("{folder}/\0", "not the whole path"),
        ("{folder}/gone", "not found"),
        ("{folder}/" + "x" * 5000, "not found"),
        ("{folder}/notes.pdf", "not a kind of file"),
    ],
)
def test_a_bad_path_gets_a_clear_error(tmp_path, typed, reason):
    recordings(tmp_path, "notes.pdf")
    with pytest.raises(NextcutError, match=reason):
        listing(typed.format(folder=tmp_path))


def test_an_unreadable_folder_says_so(tmp_path, monkeypatch):
    def refuse(_):
        raise PermissionError(13, "Permission denied")

    # Root, who runs the tests, can read any folder.
    with monkeypatch.context() as patch, pytest.raises(NextcutError, match="Permission denied"):
        patch.setattr(os, "scandir", refuse)
        listing(tmp_path)


def test_a_folder_past_the_limit_says_how_many_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(picker, "MAX_ENTRIES", 3)
    recordings(tmp_path, *(f"{number}.mp4" for number in range(5)))
    found = listing(tmp_path / "4.mp4")
    assert ([name for name, _ in found["entries"]], found["more"]) == (
        ["0.mp4", "1.mp4", "4.mp4"],
        2,
    )


@posix_only
def test_the_picker_starts_among_the_usual_places(tmp_path, monkeypatch):
    move_user(monkeypatch, tmp_path)
    recordings(tmp_path, "Videos/a.mp4", "Desktop/b.mp4")
    found = listing("")
    assert found["entries"] == [("a.mp4", "video")]
    assert [name for name, _ in found["places"][0]] == ["Videos", "Desktop", "Home folder"]
    assert ["Computer", "/"] in found["places"][1]


def test_a_file_is_shown_in_its_folder_without_a_shell(monkeypatch):
    monkeypatch.setenv("SYSTEMROOT", r"C:\Windows")
    path = PurePosixPath("/a; b/$(c).mp4")
    assert show_command(path, "linux") == ["xdg-open", "/a; b"]
    assert show_command(path, "darwin") == ["open", "-R", "/a; b/$(c).mp4"]
    assert show_command(PureWindowsPath(r"D:\a, b\c & d.mp4"), "win32") == (
        r'"C:\Windows\explorer.exe" /select,"D:\a, b\c & d.mp4"'
    )
