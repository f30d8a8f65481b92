"""Tests that a user's file is backed up before a result replaces it."""

import errno
from pathlib import Path

import pytest

from clips import take, write
from folders import touch
from nextcut.files import backups, output
from nextcut_proto.errors import StorageError
from talks import timed_cues, write_srt
from timelines import clip, save, timeline, video


def written(path, text):
    with backups.collect_notes() as notes:
        output.write_text(path, text)
    return notes


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_is_replaced_without_a_copy_only_if_it_is_as_we_wrote_it(tmp_path):
    (path := tmp_path / "edit.otio").write_text("three weeks")
    assert "edit-old.otio" in written(path, "first")[0]
    assert not written(path, "second")
    path.write_text("second, and edited")
    assert "edit-old-2.otio" in written(path, "third")[0]
    kept = {"edit-old.otio": "three weeks", "edit-old-2.otio": "second, and edited"}
    assert contents(tmp_path) == kept | {"edit.otio": "third"}


def test_a_kdenlive_project_keeps_its_subtitles(tmp_path):
    (tmp_path / "a.kdenlive").write_text("project")
    (tmp_path / "a.kdenlive.srt").write_text("words")
    written(tmp_path / "a.kdenlive", "new")
    kept = {"a-old.kdenlive": "project", "a-old.kdenlive.srt": "words"}
    assert contents(tmp_path) == kept | {"a.kdenlive": "new"}


@pytest.mark.parametrize("held", ["a.kdenlive", "a.kdenlive.srt", "a.kdenlive-1.ass"])
def test_a_project_is_not_parted_from_its_subtitles_if_one_file_is_held(
    tmp_path, monkeypatch, held
):
    def rename(path, target):
        if path.name == held:
            raise PermissionError(errno.EACCES, "It is in use")
        path.replace(target)

    touch(tmp_path, "a.kdenlive", "a.kdenlive.srt", "a.kdenlive-1.ass")
    before = contents(tmp_path)
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(StorageError):
        written(tmp_path / "a.kdenlive", "new")
    assert contents(tmp_path) == before


def test_a_name_with_dots_stays_whole(tmp_path):
    (path := tmp_path / "Ep. 12 v1.2.otio").write_text("mine")
    assert "Ep. 12 v1.2-old.otio" in written(path, "new")[0]


def test_a_result_that_fails_moves_nothing(tmp_path):
    (path := tmp_path / "a.txt").write_text("mine")
    with pytest.raises(ZeroDivisionError), output.new_file(path):
        raise ZeroDivisionError
    assert contents(tmp_path) == {"a.txt": "mine"}


def test_each_command_says_where_the_old_file_is(nextcut, tmp_path):
    take_path = write(tmp_path / "a.mp4", take(1, 250))
    edit = save(timeline(video(clip(take_path, 0, 25))), tmp_path / "edit.otio")
    other = write(tmp_path / "b.mp4", take(2, 100))
    commands = [
        ("shots", take_path),
        ("stories", write_srt(tmp_path / "c.srt", timed_cues())),
        ("next", edit, other),
    ]
    for command in commands:
        (out := tmp_path / f"{command[0]}.fcpxml").write_text("mine")
        assert f"kept as {tmp_path / command[0]}-old.fcpxml" in nextcut(*command, "-o", out).stderr
        assert (tmp_path / f"{command[0]}-old.fcpxml").read_text() == "mine"
