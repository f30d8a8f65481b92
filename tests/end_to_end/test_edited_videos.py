"""Tests that ranges, tightening, shapes and captions reach videos and timelines alike."""

from pathlib import Path

import pysubs2
import pytest

from clips import NTSC, decode_video, number_in, numbered, take, write
from fake_engine import read_cuts
from nextcut.client.engine import Engine
from talks import write_paused_talk, write_srt


@pytest.fixture
def talk(speak, tmp_path):
    return write_paused_talk(speak, tmp_path / "talk.mp4")


def frames_in(video):
    return [number_in(picture) for picture in decode_video(video)]


def test_given_ranges_are_rendered_as_they_are(nextcut, tmp_path):
    path = write(tmp_path / "a.mp4", numbered(take(1, 150)), NTSC)
    (table := tmp_path / "r.csv").write_text(
        "Title;Start;End\r\nLate;00:00:03:00;00:00:04:00\r\nBoth;2,002;3,337\r\n", "utf-16"
    )
    result = nextcut.json("stories", path, "--ranges", table, "--render", tmp_path / "out")
    assert [Path(video).name for video in result["outputs"]] == ["01 Late.mp4", "02 Both.mp4"]
    assert list(map(frames_in, result["outputs"])) == [list(range(90, 120)), list(range(60, 100))]


def test_a_tightened_video_its_timeline_and_its_table_hold_the_same_frames(
    nextcut, talk, tmp_path, monkeypatch
):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    video, edit, table = (tmp_path / f"tight{suffix}" for suffix in (".mp4", ".xml", ".csv"))
    (whole,) = nextcut.json("tighten", talk, "--render", video, "-o", edit)["stories"]
    kept = [n for part in whole["kept"] for n in range(*(round(25 * t) for t in part.values()))]
    assert {10, 170} <= set(kept) and not set(range(75, 125)) & set(kept)
    assert frames_in(video) == kept
    shots, _ = read_cuts(edit, Engine())
    assert [n for *_, first, end in shots for n in range(int(first), int(end))] == kept
    assert pysubs2.load(video.with_suffix(".srt"))[-1].end / 1000 <= len(kept) / 25

    nextcut("tighten", talk, "-o", table)
    again = nextcut.json("stories", talk, "--ranges", table, "--render", tmp_path / "again")
    assert frames_in(again["outputs"][0]) == kept


def test_a_square_video_has_captions_in_the_given_colour(nextcut, talk, tmp_path):
    (table := tmp_path / "r.csv").write_text("start,end\n0,2")
    look = "--aspect", "1:1", "--caption-colour", "magenta", "--highlight-color", "f0f"
    result = nextcut.json("stories", talk, "--ranges", table, "--render", tmp_path / "out", *look)
    picture = decode_video(result["outputs"][0])[20].astype(int)
    assert picture.shape[0] == picture.shape[1]
    assert (abs(picture - (255, 0, 255)).max(2) < 40).mean() > 0.002
    assert result["stories"][0]["layouts"]


def test_captions_without_a_font_are_refused_before_the_framing(nextcut, talk, tmp_path):
    words = write_srt(tmp_path / "words.srt", [(0, 2, "\U00013000\U00013001")])
    options = "--transcript", words, "--vertical", "--captions", "--render", tmp_path / "out"
    assert "no font" in nextcut("tighten", talk, *options, code=2).stderr
    assert not (tmp_path / "out").exists()
