"""Runs both jobs and the page on Windows, with its drives, its names and its locked files."""

import shutil
import struct
from pathlib import Path

import cv2
import numpy as np
import pytest

from clips import decode_audio, decode_video, number_in, numbered, take, tone, write
from nextcut.client.engine import Engine
from nextcut.formats.read import open_document
from nextcut.timeline.media_paths import media_path
from review_page import ReviewProcess, accept_first_card, export_files
from timelines import clip, save, timeline, video


def files_in(path):
    """Returns the files that a timeline's clips refer to."""
    clips = open_document(path, Engine().probe).timeline.find_clips()
    return {media_path(item, path.parent) for item in clips}


@pytest.fixture(autouse=True)
def same_home(never_the_users_home, nextcut, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))


@pytest.fixture
def edit(card, tmp_path):
    return save(timeline(video(clip(card / "пляж.mp4", 5, 40))), tmp_path / "edit.otio")


@pytest.mark.parametrize("suffix", [".otio", ".fcpxml"])
def test_a_result_finds_its_footage_on_another_drive(nextcut, card, edit, suffix):
    out = edit.with_name(f"монтаж 編集{suffix}")
    best = nextcut.json("next", edit, card, "--top", 1, "-o", out)["suggestions"][0]
    assert Path(best["path"]) in set(card.iterdir()) - {card / "пляж.mp4"}
    assert files_in(out) == {card / "пляж.mp4", Path(best["path"])}


def test_a_used_clip_is_known_however_its_folder_is_spelt(nextcut, card, edit):
    result = nextcut.json("next", edit, f"{str(card).upper()}\\")
    # All but a few frames of the third file are in the edit already.
    names = {Path(shot["path"]).name for shot in result["suggestions"]}
    assert names == {"夕焼け 100%.mov", "سوق 🎬.mp4"}


def test_stories_are_rendered_frame_for_frame_beyond_260_characters(nextcut, tmp_path):
    folder = tmp_path.joinpath(*["длинная папка 長い名前 " * 4 + "x"] * 3)
    folder.mkdir(parents=True)
    path = write(folder / "фильм.mp4", numbered(take(1, 60)), sounds=[tone(2.4)])
    assert len(str(folder)) > 260
    result = nextcut.json("stories", path, "--render", folder / "ролики", "-o", folder / "a.otio")
    (rendered,) = (folder / "ролики").iterdir()
    assert str(rendered) in result["outputs"]
    assert [number_in(frame) for frame in decode_video(rendered)] == list(range(60))
    assert np.abs(decode_audio(rendered)).max() > 0.05
    assert files_in(folder / "a.otio") == {path}


def test_a_file_that_is_open_elsewhere_is_named_and_left_whole(nextcut, card, edit):
    (out := edit.with_name("open.otio")).write_text("mine")
    with out.open():
        refusal = nextcut("next", edit, card, "-o", out, code=1).stderr
    assert "open.otio: cannot be replaced. Close it" in " ".join(refusal.split())
    assert out.read_text() == "mine"
    assert set(edit.parent.iterdir()) == {edit, out}


def test_footage_that_a_recorder_holds_is_skipped_and_none_is_held_afterwards(
    nextcut, card, edit, tmp_path
):
    import _winapi

    folder = shutil.copytree(card, tmp_path / "bin", copy_function=shutil.copyfile)
    held = write(folder / "recording.mp4", take(9, 50))
    no_sharing = 0
    handle = _winapi.CreateFile(
        str(held), _winapi.GENERIC_WRITE, no_sharing, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    try:
        result = nextcut.json("next", edit, folder)
    finally:
        _winapi.CloseHandle(handle)
    assert [Path(entry["path"]) for entry in result["skipped"]] == [held]
    assert str(held) in [shot["path"] for shot in nextcut.json("next", edit, folder)["suggestions"]]
    # Windows refuses this while the engine has any of the files open.
    shutil.rmtree(folder)


def test_the_page_shows_saves_and_exports_a_shot(nextcut, card, edit):
    with ReviewProcess(nextcut, edit, card) as review:
        assert b"<script" in review.fetch("")[1]
        best = review.wait_for_search()["cards"][0]
        status, data = review.fetch(f"frames/{best['preview']['id']}?first=7&count=1&height=180")
        assert status == 200, data
        jpeg = np.frombuffer(data, np.uint8, *struct.unpack_from("<I", data), 4)
        assert number_in(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)) == 7
        accept_first_card(review)
    with ReviewProcess(nextcut, edit, card) as review:
        assert [shot["name"] for shot in review.wait_for_search()["accepted"]] == [best["name"]]
        (copy,) = export_files(review, "resolve")
    assert files_in(copy) == {card / "пляж.mp4", card / best["name"]}
