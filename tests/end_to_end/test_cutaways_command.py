"""Tests `nextcut cutaways` with the real models."""

import av
import pytest

from clips import sign, take, write
from talks import write_srt

# A feeling, a mention, and something that the bin lacks.
TALKS = {
    "en": ("I was really nervous.", "Then we all had a cup of coffee.", "We took the night train."),
    "de": ("Ich war sehr nervös.", "Dann gab es eine Tasse Kaffee.", "Wir nahmen den Nachtzug."),
    "zh": ("我当时真的很紧张。", "然后我们都喝了一杯咖啡。", "我们坐了夜班火车。"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cutaways")
    (folder / "bin").mkdir()
    write(folder / "talk.mp4", take(13, 200, speed=0.05), 10)
    write(folder / "bin/a.mp4", take(1, 40), 10)
    write(folder / "bin/b.mp4", sign(40), 10)
    return folder


def cover(nextcut, folder, lines, *options):
    cues = [(1 + 6 * number, 4 + 6 * number, line) for number, line in enumerate(lines)]
    words = write_srt(folder / "words.srt", cues)
    talk, bin = folder / "talk.mp4", folder / "bin"
    return nextcut.json("cutaways", talk, bin, "--transcript", words, *options)


@pytest.mark.parametrize("language", TALKS)
def test_only_the_mention_gets_a_cutaway(nextcut, folder, language):
    (cutaway,) = cover(nextcut, folder, TALKS[language])["cutaways"]
    assert cutaway["path"] == str(folder / "bin/b.mp4")
    assert 7 <= cutaway["at"] < 10
    assert cutaway["subject"].endswith(("coffee", "Kaffee", "咖啡"))


def test_the_video_shows_the_cutaway_and_returns_to_the_speaker(nextcut, folder):
    result = cover(nextcut, folder, TALKS["en"], "--render", folder / "out.mp4")
    assert result["outputs"] == [str(folder / "out.mp4")]
    with av.open(result["outputs"][0]) as video:
        is_sign = [f.to_ndarray(format="gray")[25:50].min() > 200 for f in video.decode(video=0)]
    (cutaway,) = result["cutaways"]
    first, count = round(10 * cutaway["at"]), round(10 * (cutaway["end"] - cutaway["start"]))
    assert is_sign == [first <= frame < first + count for frame in range(200)]
