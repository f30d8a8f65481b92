"""Tests that kills, a full disk, damage and races spoil no later run and leave nothing behind."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from clips import take, tone, write
from nextcut.client import launcher
from nextcut.client.launcher import ensure_engine
from nextcut.files import output
from nextcut_engine.encoders.ct2_convert import convert_to_ct2
from nextcut_engine.encoders.hub import WHISPERS
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import StorageError
from timelines import clip, load, save, timeline, video
from waiting import eventually

resource = pytest.importorskip("resource")
FILES = 10


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    for seed in range(FILES):
        write(folder / f"{seed}.mp4", take(seed, 200), sounds=[tone(8)])
    return folder


@pytest.fixture
def asked(card, tmp_path):
    return "next", save(timeline(video(clip(card / "0.mp4", 0, 50))), tmp_path / "edit.otio"), card


def choices(result):
    return [(own["path"], own["start"], own["end"]) for own in result["suggestions"]]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def entries(command):
    return {path: path.stat().st_ino for path in command.home.glob("cache/*.npz")}


def test_after_kills_at_several_moments_the_answer_is_the_same(nextcut, fresh_nextcut, asked):
    finished = {}
    for victim, count in (("engine", 2), ("command", 12), ("engine", 22)):
        engine = psutil.Process(ensure_engine().pid)
        with fresh_nextcut.start(*asked) as process:
            eventually(lambda count=count: len(entries(fresh_nextcut)) >= count)
            family = [engine, *engine.children(recursive=True)]
            (engine if victim == "engine" else process).kill()
            said = process.communicate()[1]
        if victim == "engine":
            assert (process.returncode, "Try again" in said, len(family) > 1) == (1, True, True)
            eventually(lambda family=family: all(map(is_gone, family)))
        else:
            eventually(lambda: fresh_nextcut.json("engine", "status")["running_jobs"] == 0)
        finished = entries(fresh_nextcut) | finished
    assert choices(fresh_nextcut.json(*asked)) == choices(nextcut.json(*asked))
    assert finished.items() <= entries(fresh_nextcut).items()
    assert [path.name for path in asked[1].parent.iterdir()] == ["edit.otio"]
    assert not list(fresh_nextcut.home.rglob("*.partial"))

    for number, path in enumerate(entries(fresh_nextcut)):
        path.write_bytes(path.read_bytes()[: -number or None] if number % 2 else b"junk")
    fresh_nextcut("engine", "stop")
    assert choices(fresh_nextcut.json(*asked)) == choices(nextcut.json(*asked))


def test_four_commands_at_once_each_get_a_file(fresh_nextcut, asked):
    processes = [
        fresh_nextcut.start(*asked, "-o", f"{asked[1].parent}/", "--json") for _ in range(4)
    ]
    results = [json.loads(process.communicate()[0]) for process in processes]
    assert len({result["output"] for result in results}) == 4
    assert all(choices(result) == choices(results[0]) for result in results)
    assert all(load(result["output"]).find_clips() for result in results)


WRITER = """
import sys, time
from pathlib import Path
from nextcut.cli.common import run
from nextcut.files import output

def write():
    path = output.choose_output_path(None, Path(sys.argv[1]), "next", ".otio")
    with output.new_file(path) as file:
        print(file.write(b"half"), flush=True)
        time.sleep(600)

run(write)
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_writer_holds_its_name_and_leaves_nothing_when_it_is_ended(tmp_path, number):
    source = tmp_path / "a.otio"
    with subprocess.Popen([sys.executable, "-c", WRITER, source], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        output.write_text(
            other := output.choose_output_path(None, source, "next", ".otio"), "whole"
        )
        assert (other.name, len(list(tmp_path.iterdir()))) == ("a-next-2.otio", 2)
        writer.send_signal(number)
    if number == signal.SIGKILL:
        output.write_text(other, "the next write clears up")
    assert list(tmp_path.iterdir()) == [other]


def test_a_full_disk_is_named_and_costs_nothing_that_was_there(nextcut, fresh_nextcut, asked):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    (out := asked[1].with_stem("out")).write_text("earlier")
    for command, cause in ((fresh_nextcut, "Free some space"), (nextcut, "cannot be written")):
        # The first starts an engine that cannot write. The second has one, and cannot write itself.
        nextcut.json(*asked)
        words = [sys.executable, "-m", "nextcut", *asked, "-o", out]
        done = subprocess.run(words, env=command.environment, preexec_fn=full, capture_output=True)
        assert (done.returncode, cause in done.stderr.decode()) == (1, True), done.stderr
        assert (out.read_text(), len(list(out.parent.iterdir()))) == ("earlier", 2)
    assert not list(fresh_nextcut.home.rglob("*.partial"))
    fresh_nextcut("engine", "stop")
    assert choices(fresh_nextcut.json(*asked)) == choices(nextcut.json(*asked))


def test_a_damaged_copy_of_a_model_is_made_again(no_converted_models):
    source = WHISPERS["tiny"].fetch(Task())
    weights = convert_to_ct2(source, Task()) / "model.bin"
    whole = weights.read_bytes()
    weights.write_bytes(whole[:5000] + bytes(100) + whole[5100:])
    assert (convert_to_ct2(source, Task()) / "model.bin").read_bytes() == whole
    assert list(weights.parents[1].iterdir()) == [weights.parent]


def test_a_full_disk_is_named_where_the_engine_cannot_start(fresh_nextcut, monkeypatch):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")

    def on_a_full_disk(**_):
        return Path("/dev/full").open("wb", 0)

    monkeypatch.setattr(launcher.tempfile, "TemporaryFile", on_a_full_disk)
    with pytest.raises(StorageError, match=r"No space left.*Free some space.*NEXTCUT_HOME"):
        launcher.ensure_engine()
