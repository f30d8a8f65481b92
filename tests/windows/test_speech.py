"""Runs the speech, text and title models on Windows, from a real recording to a captioned short."""

import shutil
from pathlib import Path

from clips import decode_video


def test_a_talk_becomes_a_titled_vertical_video_with_captions(nextcut, data, tmp_path):
    talk = shutil.copyfile(min((data / "presenter").glob("*.mp4")), tmp_path / "доклад.mp4")
    options = "--length", "5-10", "--top", 1, "--vertical", "--captions"
    result = nextcut.json("stories", talk, "--render", tmp_path / "ролики", *options)
    (story,) = result["stories"]
    video, subtitles = map(Path, result["outputs"])
    assert story["title"]
    assert story["first_sentence"].split()[0] in subtitles.read_text("utf-8")
    height, width, _ = decode_video(video)[0].shape
    assert height > width
