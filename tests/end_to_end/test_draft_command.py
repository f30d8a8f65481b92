"""Tests the way from a folder alone to a timeline and a video, on the real engine."""

import av
import pytest

from clips import take, tone, write
from fake_engine import read_cuts


def test_a_folder_becomes_a_draft_and_its_video(nextcut, tmp_path):
    (folder := tmp_path / "day 1 é").mkdir()
    for seed in (1, 2, 3):
        write(folder / f"{seed}.mp4", take(seed, 100), sounds=[tone(4)])
    options = ("--length", "8s", "--render", "cut.mp4", "-o", "cut.xml")
    result = nextcut.json("draft", ".", *options, cwd=folder)
    assert result["duration"] == pytest.approx(8, abs=1)
    shown, heard = read_cuts(folder / "cut.xml")
    listed = [[round(25 * shot[key]) for key in ("at", "start", "end")] for shot in result["shots"]]
    assert [list(frames) for _, *frames in shown] == listed
    assert heard == shown
    with av.open(str(folder / "cut.mp4")) as video, av.open(str(folder / "1.mp4")) as clip:
        rendered, filmed = video.streams.video[0], clip.streams.video[0]
        assert rendered.frames == round(25 * result["duration"])
        assert rendered.width * filmed.height == rendered.height * filmed.width
        assert len(video.streams.audio) == 1
    assert nextcut.json("draft", folder, "--length", "8s")["shots"] == result["shots"]
    (folder / "cut.mp4").unlink()
    shots = nextcut.json("next", folder, "--fill", "7s")["suggestions"]
    assert sum(shot["end"] - shot["start"] for shot in shots) == pytest.approx(7, abs=1)
