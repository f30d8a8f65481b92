"""Tests the frames, audio and captions of the videos that `nextcut stories --render` writes."""

from pathlib import Path

import av
import numpy as np
import pysubs2
import pytest

from clips import (
    FILM,
    HEIGHT,
    SOUND_RATE,
    decode_audio,
    decode_video,
    number_in,
    numbered,
    take,
    tone,
    write,
)
from talks import write_srt


def test_each_video_holds_its_own_frames_and_none_of_the_next(nextcut, tmp_path):
    frames = numbered(take(1, 600) + take(2, 700))
    beep = tone(54) / 4
    beep[30 * SOUND_RATE : 30 * SOUND_RATE + 480] *= 4
    path = write(tmp_path / "gop.mkv", frames, FILM, sounds=[beep], keyframe_every=250)
    result = nextcut.json("stories", path, "--render", tmp_path / "clips")
    videos = dict(zip((s["start"] for s in result["stories"]), result["outputs"], strict=True))
    first, second = (Path(videos[start]) for start in sorted(videos))
    assert [number_in(picture) for picture in decode_video(first)] == list(range(600))
    assert [number_in(picture) for picture in decode_video(second)] == list(range(600, 1300))
    onset = np.flatnonzero(np.abs(decode_audio(second)[0]) > 0.1)[0] / SOUND_RATE
    assert onset == pytest.approx(30 - 600 / FILM, abs=0.003)
    with av.open(str(second)) as container:
        assert container.streams.video[0].average_rate == FILM

    before = {file: file.read_bytes() for file in first.parent.iterdir()}
    nextcut("stories", path, "--top", 1, "--render", first.parent)
    assert {file: file.read_bytes() for file in before} == before
    assert len(list(first.parent.iterdir())) == 3


def test_a_video_gets_its_subtitles_and_captions(nextcut, tmp_path):
    path = write(tmp_path / "a.mp4", take(1, 1) * 400)
    said = ["What is in ../the <oven>: bread?", "A loaf of bread is in the oven."]
    write_srt(tmp_path / "a.srt", [(6, 8, said[0].replace("<", "&lt;")), (10, 12, said[1])])
    result = nextcut.json("stories", path, "--render", tmp_path / "clips", "--captions")
    video, subtitles = map(Path, result["outputs"])
    assert video.parent == subtitles.parent == tmp_path / "clips"
    start = result["stories"][0]["start"]
    cues = [(e.start / 1000 + start, e.text.replace("\u2060", "")) for e in pysubs2.load(subtitles)]
    assert cues == [(pytest.approx(6), said[0]), (pytest.approx(10), said[1])]
    pictures = np.array(decode_video(video), int)
    changed = np.sum(np.abs(pictures - pictures[0]).max(3) > 100, axis=2)
    shown = [round(start * 25) + n for n in np.flatnonzero(changed.sum(1) > 50)]
    # A caption stays for 0.4 s after its last word.
    assert shown == [*range(150, 210), *range(250, 310)]
    assert not changed[:, : HEIGHT // 2].any()


def test_a_sound_file_is_rendered_as_sound(nextcut, tmp_path):
    path = write(tmp_path / "a.wav", sounds=[tone(5)])
    (video,) = nextcut.json("stories", path, "--render", tmp_path / "clips")["outputs"]
    assert decode_audio(video).shape[1] / SOUND_RATE == pytest.approx(5, abs=0.03)
    refused = nextcut("stories", path, "--render", tmp_path / "more", "--vertical", code=2)
    assert "has no picture" in refused.stderr
    assert not list((tmp_path / "more").glob("*"))
