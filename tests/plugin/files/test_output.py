"""Tests how a result is named and written without harming an input."""

import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from folders import touch
from nextcut.files import output
from nextcut.timeline.names import unused_name
from nextcut_proto.errors import BadRequestError, StorageError
from requirements import posix_only


@posix_only
def test_an_input_is_refused_as_output_under_any_name(tmp_path):
    touch(tmp_path, "edit.otio")
    (tmp_path / "link.otio").symlink_to(tmp_path / "edit.otio")
    os.link(tmp_path / "edit.otio", tmp_path / "hard.otio")
    for name in ("edit.otio", "link.otio", "hard.otio"):
        with pytest.raises(BadRequestError, match="is an input"):
            output.check_output_path(str(tmp_path / name), [tmp_path / "edit.otio"], [".otio"])


@pytest.mark.parametrize("name", ["missing.mov", "x" * 5000], ids=["missing", "too long"])
def test_an_offline_clip_does_not_keep_an_earlier_result_from_being_replaced(tmp_path, name):
    touch(tmp_path, "out.otio")
    output.check_output_path(str(tmp_path / "out.otio"), [tmp_path / name], [".otio"])


def test_a_default_name_is_always_new(tmp_path):
    touch(tmp_path, "edit-next.otio")
    assert (
        output.choose_output_path(None, tmp_path / "edit.otio", "next", ".otio").name
        == "edit-next-2.otio"
    )


@posix_only
def test_beside_a_read_only_input_the_result_goes_to_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "card").mkdir(mode=0o555)
    monkeypatch.chdir(tmp_path)
    assert (
        output.choose_output_path(None, tmp_path / "card" / "a.mp4", "stories", ".otio").parent
        == tmp_path
    )


def test_on_windows_a_locked_card_is_found_by_trying_it(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "sys", SimpleNamespace(platform="win32"))
    output.check_writable(tmp_path)
    assert list(tmp_path.iterdir()) == []
    monkeypatch.setattr(type(tmp_path), "touch", Mock(side_effect=PermissionError))
    with pytest.raises(StorageError, match="read-only"):
        output.check_writable(tmp_path / "shorts")


def test_on_windows_a_result_that_is_open_elsewhere_is_named_as_that(tmp_path, monkeypatch):
    output.write_text(path := tmp_path / "short.srt", "old")
    monkeypatch.setattr(output, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(type(path), "replace", Mock(side_effect=PermissionError))
    with pytest.raises(StorageError, match="Close it in any other program"):
        output.write_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_no_title_becomes_the_name_of_a_device_on_windows():
    titles = ["Aux", "con. artists", "COM1?", "Contact", "My aux"]
    names = ["Aux_", "con_. artists", "COM1_", "Contact", "My aux"]
    assert list(map(output.safe_file_name, titles)) == names


def test_a_folder_whose_name_differs_only_in_case_is_taken():
    assert unused_name("Talk stories", {"talk Stories"}) == "Talk stories 2"


def test_a_failed_write_keeps_the_earlier_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    touch(tmp_path, "out.otio")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(output.StorageError, match=r"out\.otio: cannot be written"):
        output.write_text(tmp_path / "out.otio", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["out.otio"]


def test_a_final_cut_package_is_never_written_into(tmp_path):
    (package := tmp_path / "a.fcpxmld").mkdir()
    (package / "Info.fcpxml").write_text("mine")
    (tmp_path / "b.fcpxmld").mkdir()
    for out, cause in (
        (package / "Info.fcpxml", "is an input"),
        (tmp_path / "b.fcpxmld", "in that format"),
    ):
        with pytest.raises(BadRequestError, match=cause):
            output.check_output_path(str(out), [package], [".fcpxml"])


def test_two_threads_never_get_the_same_new_name(tmp_path):
    with ThreadPoolExecutor(1) as other:
        first = other.submit(output.new_video_path, tmp_path, "01 Title").result()
        assert output.new_video_path(tmp_path, "01 Title").name == "01 Title (2).mp4"
    # That thread has ended without writing, so its name is free again.
    assert output.new_video_path(tmp_path, "01 Title") == first
