"""Tests the Python API on a real engine, against the command line and the examples of its page."""

import dataclasses
import re
import subprocess
import sys
import threading
from fractions import Fraction as F
from pathlib import Path

import pytest
import trustme
from opentimelineio.opentime import RationalTime

import nextcut as api
from clips import take, tone, write
from command import Command, serving
from fake_engine import read_cuts
from locations import REPOSITORY
from nextcut.client.engine import Engine
from talks import timed_cues, write_paused_talk, write_srt
from timelines import as_json, audio, clip, dissolve, save, timeline, video


@pytest.fixture(scope="module")
def folder(nextcut, tmp_path_factory):
    """Holds the files that docs/api.md names."""
    folder = tmp_path_factory.mktemp("api")
    (folder / "footage").mkdir()
    for seed in range(1, 5):
        write(folder / "footage" / f"{seed}.mp4", take(seed, 100), sounds=[tone(4)])
    write(folder / "film.mp4", take(1, 37) + take(2, 61) + take(3, 44))
    cues = timed_cues()
    write_srt(folder / "talk.srt", cues)
    write(folder / "talk.mp4", take(5, round(5 * cues[-1][1]) + 5, speed=0.05), 5)
    tracks = (kind(clip(folder / "footage/1.mp4", 0, 50)) for kind in (video, audio))
    save(timeline(*tracks), folder / "edit.otio")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEXTCUT_HOME", str(nextcut.home))
        api.write_timeline(api.read_timeline(folder / "edit.otio"), folder / "edit.fcpxml")
    return folder


@pytest.fixture
def here(nextcut, folder, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    monkeypatch.chdir(folder)
    return folder


def test_the_examples_of_the_docs_run(here, capsys, speak):
    write_paused_talk(speak, here / "interview.mp4")
    page = (REPOSITORY / "docs/api.md").read_text("utf-8")
    *local, remote = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {}
    for example in local:
        exec(example, names)
    printed = capsys.readouterr().out
    assert printed.startswith("0:00 ")
    assert f"length_too_long {here / 'talk.mp4'} lasts only" in printed
    assert [path.suffix for path in names["videos"].files] == [".mp4", ".srt"] * 2
    assert len(names["chapters"]) == 4
    assert sorted(path.name for path in here.glob("square/*.mp4")) == [
        "01 The opening.mp4",
        "02 0-20 to 0-24.mp4",
    ]
    assert [cut.kind for cut in names["tight"][0].removed] == ["pause"]
    assert len(read_cuts(here / "interview-tightened.otio", Engine())[0]) == 2
    assert all(15 <= short.duration <= 40 for short in names["shorts"])
    assert names["longer"].duration() > names["timeline"].duration()
    assert read_cuts(here / "edit.xml", Engine()) == read_cuts(here / "edit.otio", Engine())
    for name in ("talk-topics.otio", "edit-next.otio", "first-cut.fcpxml", "film-shots.edl"):
        assert read_cuts(here / name, Engine())[0]

    authority = trustme.CA()
    authority.cert_pem.write_to_path(here / "studio.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(here / "key.pem")
    (here / "token.txt").write_text("0123456789abcdefghij")
    (there := here / "nas").mkdir()
    write(there / "1.mp4", take(1, 40) + take(2, 40))
    secrets = ["--token-file", here / "token.txt", "--tls-cert", here / "key.pem"]
    options = [*secrets, "--tls-key", here / "key.pem", "--media", there]
    with serving(Command(here / "server"), *options) as address:
        exec(remote.replace("studio:50051", address).replace("/mnt/nas/footage", str(there)), names)
        with pytest.raises(api.MissingFileError) as missing:
            names["client"].detect_shots("footage/gone.mp4")
    # The file of that name here has one shot.
    assert capsys.readouterr().out == "2\n"
    assert missing.value.path == here / "footage/gone.mp4"


def test_it_gives_what_the_command_gives(nextcut, here):
    def rows(results, keys):
        return [[getattr(item, key) for key in keys] for item in results]

    def json_rows(entries, keys):
        return [[entry[key] for key in keys] for entry in entries]

    keys = ("start", "end", "title", "first_sentence", "text")
    listed = nextcut.json("stories", here / "talk.mp4", "--length", "15-40", "--top", "3")
    found = api.find_stories("talk.mp4", length=(15, F(40)), top=3)
    assert rows(found, keys) == json_rows(listed["stories"], keys)
    assert [[round(s.stands_alone, 4), round(s.interest, 4), list(s.reasons)] for s in found] == (
        json_rows(listed["stories"], ("stands_alone", "interest", "reasons"))
    )
    nextcut("stories", here / "talk.mp4", "--length", "15-40", "--top", "3", "-o", here / "c.txt")
    assert found.chapters() == (here / "c.txt").read_text("utf-8").splitlines()

    keys = ("start", "end", "scale")
    listed = nextcut.json("shots", here / "film.mp4")
    assert rows(api.detect_shots("film.mp4"), keys) == json_rows(listed["shots"], keys)

    for suffix in (".otio", ".kdenlive", ".edl"):
        ours, theirs = here / f"api{suffix}", here / f"command{suffix}"
        listed = nextcut.json("next", here / "edit.otio", here / "footage", "-o", theirs)
        shots = api.suggest_next(Path("edit.otio"), ["footage"])
        assert rows(shots, keys) == json_rows(listed["suggestions"], keys)
        assert shots.write(ours).files == (ours,)
        assert read_cuts(ours, Engine()) == read_cuts(theirs, Engine())


def test_no_argument_and_no_result_changes(here):
    edit = timeline(video(clip("footage/1.mp4", 0, 50), clip("footage/2.mp4", 0, 50)))
    before, bin = as_json(edit), ["footage"]
    shots = api.suggest_next(edit, bin, at=RationalTime(50, 25), insert=True)
    first, second = shots.to_timeline(), shots.to_timeline()
    api.write_timeline(edit, "elsewhere/copy.otio")
    api.find_stories(edit).write("stories.otio")
    assert (as_json(edit), bin) == (before, ["footage"])
    assert first is not second and as_json(first) == as_json(second)
    assert shots.at == 2
    assert first.tracks[0][1].media_reference.target_url == str(shots[0].path)
    assert read_cuts(here / "elsewhere/copy.otio", Engine())[0][1] == ("2.mp4", 50, 0, 50)
    for result, field in ((shots, "notes"), (shots[0], "score")):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(result, field, None)


def test_a_timeline_keeps_its_frame_size_and_its_file_is_never_replaced(here):
    text = (here / "edit.fcpxml").read_text("utf-8")
    sized = re.sub(r'width="\d+" height="\d+"', 'width="1080" height="1920"', text, count=1)
    assert sized != text
    (here / "tall.fcpxml").write_text(sized, "utf-8")
    edit = api.suggest_next(api.read_timeline("tall.fcpxml"), "footage", top=1).to_timeline()
    (path,) = api.write_timeline(edit, "tall.xml").files
    assert "<height>1920</height>" in path.read_text("utf-8")
    (path,) = api.write_timeline(edit, "tall.otio").files
    assert "nextcut_document" not in path.read_text("utf-8")
    with pytest.raises(api.BadRequestError, match="is an input"):
        api.write_timeline(edit, "tall.fcpxml")


def test_what_a_format_cannot_hold_is_listed(here):
    edit = timeline(video(clip("footage/1.mp4", 10, 50), dissolve(), clip("footage/2.mp4", 10, 50)))
    assert api.write_timeline(edit, "whole.otio").notes == ()
    (note,) = api.write_timeline(edit, "cuts.edl").notes
    assert "without the transitions" in note


def test_errors_and_skipped_files_are_data_and_name_no_flag(here):
    with pytest.raises(api.NothingFoundError) as caught:
        api.find_stories("talk.mp4", length=(600, 700))
    assert (caught.value.code, caught.value.path) == (api.Code.LENGTH_TOO_LONG, here / "talk.mp4")
    assert caught.value.__notes__ == ["Try a shorter `length`."]
    edit = timeline(video(clip(here / "gone.mp4", 0, 50), clip("footage/1.mp4", 0, 50)))
    (skipped,) = api.suggest_next(edit, "footage", top=1).skipped
    assert (skipped.path, skipped.code) == (here / "gone.mp4", api.Code.MEDIA_OFFLINE)
    assert skipped.reason.endswith("give its folder to `relink`.")
    nothing = api.suggest_next("edit.otio", "talk.srt")
    assert (len(nothing), [entry.path.name for entry in nothing.skipped]) == (0, ["talk.srt"])
    with pytest.raises(api.NothingFoundError):
        nothing.write("nothing.otio")


def test_a_call_reports_progress_and_can_be_cancelled_from_another_thread(here):
    def cancel(progress):
        seen.append(progress)
        thread = threading.Thread(target=client.cancel)
        thread.start()
        thread.join()

    seen, client = [], api.Client()
    with pytest.raises(api.CancelledError):
        client.detect_shots("film.mp4", on_progress=cancel)
    assert isinstance(seen[0], api.Progress)
    assert len(client.detect_shots("film.mp4")) == 3


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        ({"length": (90, 30)}, "length"),
        ({"length": 60}, "length"),
        ({"length": (-1, 30)}, "length"),
        ({"length": (0, float("inf"))}, "length"),
        ({"top": 0}, "top"),
        ({"top": 2.5}, "top"),
        ({"about": "\udc80"}, "about"),
        ({"length": ("30", "90")}, "length"),
        ({"audio_tracks": [0]}, "audio_tracks"),
        ({"relink": "nonesuch/"}, "relink"),
        ({"model": "nonesuch"}, "model"),
        ({"rate": 0}, "rate"),
    ],
)
def test_a_bad_argument_is_named_before_any_work(arguments, option):
    with pytest.raises(api.BadRequestError) as caught:
        api.find_stories("talk.mp4", **arguments)
    assert caught.value.option == option


def test_a_client_with_an_address_ignores_the_environment(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("another-engines-secret")
    monkeypatch.setenv("NEXTCUT_ENGINE_TOKEN_FILE", str(tmp_path / "token"))
    with pytest.raises(api.BadRequestError) as caught:
        api.Client(address="studio:50051")
    assert (caught.value.code, caught.value.option) == (api.Code.TOKEN_MISSING, "address")


def test_importing_is_lazy_and_brings_no_torch():
    script = (
        "import sys, nextcut; print('opentimelineio' in sys.modules); from nextcut import *; "
        "print([m for m in ('torch', 'av', 'typer', 'nextcut_engine') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "False",
        "[]",
    ]
