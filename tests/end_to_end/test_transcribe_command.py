"""Tests `nextcut transcribe`, and that its corrections reach the other commands and the API."""

import json

import pytest

import nextcut as api
from clips import SOUND_RATE, take, write
from command import Command, serving
from talks import LINES, synthesise_talk, write_srt


@pytest.fixture
def talk(speak, tmp_path):
    """A video with subtitles that mishear "flour", and the true cues. No two are the same file."""
    samples, cues = synthesise_talk(speak, LINES[:4])
    frames = take(hash(tmp_path) % 10**6, 2 * (len(samples) // SOUND_RATE + 1))
    (folder := tmp_path / "here").mkdir()
    write_srt(folder / "talk.srt", [(a, b, text.replace("flour", "Flower")) for a, b, text in cues])
    return write(folder / "talk.mp4", frames, 2, sounds=[samples]), cues


def test_a_correction_reaches_transcripts_stories_renders_and_the_api(nextcut, talk, monkeypatch):
    path, cues = talk
    listed = nextcut("transcribe", path, "--correct", "Flower=flour").stdout
    assert listed == ' 1. "Flower" becomes "flour" everywhere\n'
    nextcut("transcribe", path, "-o", out := path.with_name("words.json"))
    segments = json.loads(out.read_text("utf-8"))["segments"]
    assert [(s["words"][0]["start"], s["text"]) for s in segments] == [
        (pytest.approx(start, abs=0.1), text) for start, _, text in cues
    ]
    nextcut("tighten", path, "--render", video := path.with_name("tight.mp4"))
    assert "flour" in video.with_suffix(".srt").read_text("utf-8")
    (story,) = nextcut.json("stories", path, "--count", 1, "--titles", "none")["stories"]
    assert story["text"].count("flour") == 2
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    transcript = api.transcribe(path, correct={"flour": "rye"}, at=cues[2][0])
    assert [word.text for word in transcript[2].words][:4] == ["You", "mix", "the", "rye"]
    assert [entry.written for entry in transcript.corrections] == ["flour", "rye"]
    assert "rye" in transcript.write().files[0].read_text("utf-8")
    assert api.transcribe(path, undo="all").text.count("Flower") == 2


def test_speech_is_transcribed_with_terms_and_bad_options_are_refused(nextcut, talk):
    path, _ = talk
    path.with_suffix(".srt").unlink()
    assert "in that format" in nextcut("transcribe", path, "-o", "x.doc", code=2).stderr
    assert "--correct x:" in nextcut("transcribe", path, "--correct", "x", code=2).stderr
    result = nextcut.json("transcribe", path, "--terms", "Blazor, NuGet")
    assert (result["terms"], result["outputs"]) == (["Blazor", "NuGet"], [])
    text = " ".join(segment["text"] for segment in result["segments"])
    assert "water" in text
    assert "Blazor" not in text


def test_corrections_are_kept_here_and_applied_by_a_remote_engine(fresh_nextcut, talk, tmp_path):
    path, token = talk[0], tmp_path / "token"
    token.write_text("t" * 32)
    token.chmod(0o600)
    (there := tmp_path / "there").mkdir()
    for file in path.parent.iterdir():
        (there / file.name).write_bytes(file.read_bytes())
    server = Command(tmp_path / "server")
    with serving(server, "--token-file", token, "--media", there) as address:
        remote = "--engine", address, "--token-file", token, "--map", f"{path.parent}={there}"
        fresh_nextcut("transcribe", path, "--correct", "Flower=flour", *remote)
        result = fresh_nextcut.json("transcribe", path, *remote)
    assert "only flour" in result["segments"][1]["text"]
    assert [entry["path"] for entry in result["corrections"]] == [str(path)]
    assert not (server.home / "data" / "corrections").exists()
