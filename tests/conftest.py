"""The fixtures that all folders share, and the hooks that keep the fast tier fast."""

import os
import shutil
import subprocess
import sys
from contextlib import nullcontext, suppress

import av
import numpy as np
import pytest

from clips import SOUND_RATE
from command import Command
from fast_tier import slow_work_forbidden
from locations import SHARED_DATA
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from requirements import skip_or_fail

os.environ["NEXTCUT_SPEECH_MODEL"] = "tiny"
# The tests run in two processes, each with an engine, whose threads would spin for one another.
os.environ.setdefault("OMP_NUM_THREADS", str(max(1, os.cpu_count() // 2)))

collect_ignore = [] if os.name == "nt" else ["windows"]
if sys.platform != "linux":
    collect_ignore.append("plugin/kdenlive/test_real_kdenlive.py")

# A test that uses one of these, even through another fixture, is marked slow.
SLOW_FIXTURES = {"nextcut", "fresh_nextcut", "data", "speak", "browser", "kdenlive", "cluster"}


# This must run before `-m` selects tests by their marks.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if os.name != "posix":
        foreign = [item for item in items if item.get_closest_marker("posix_only")]
        config.hook.pytest_deselected(items=foreign)
        items[:] = [item for item in items if not item.get_closest_marker("posix_only")]
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    # The slow files go first, so that neither process is left with a long one at the end.
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_files)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    with guard_for(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    with guard_for(item):
        return (yield)


def guard_for(item):
    return nullcontext() if item.get_closest_marker("slow") else slow_work_forbidden()


@pytest.fixture(scope="session")
def new_home(tmp_path_factory, worker_id):
    """Makes empty homes that share their converted models, each of which takes ten seconds."""
    run = tmp_path_factory.getbasetemp()
    converted = (run if worker_id == "master" else run.parent) / "converted"
    converted.mkdir(exist_ok=True)

    def make():
        home = tmp_path_factory.mktemp("home")
        (home / "cache").mkdir(mode=0o700)
        # Windows allows links only in its developer mode.
        with suppress(OSError):
            (home / "cache/converted").symlink_to(converted, target_is_directory=True)
        return home

    return make


@pytest.fixture(scope="session")
def stray_home(new_home):
    return new_home()


@pytest.fixture(scope="session")
def nextcut(new_home):
    """Shares one warm engine among the tests."""
    command = Command(new_home())
    yield command
    command("engine", "stop")


@pytest.fixture
def fresh_nextcut(new_home, monkeypatch):
    """Has no engine yet. Code in the test's own process uses the same home."""
    command = Command(new_home())
    monkeypatch.setenv("NEXTCUT_HOME", str(command.home))
    yield command
    command("engine", "stop")


@pytest.fixture
def no_converted_models(fresh_nextcut):
    """Leaves it to `fresh_nextcut` to make its cache folder, and all that is in it."""
    shutil.rmtree(fresh_nextcut.home / "cache")


@pytest.fixture(autouse=True)
def never_the_users_home(stray_home, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(stray_home))


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    return AnalysisStore(Cache(tmp_path_factory.mktemp("cache"), 10**9))


@pytest.fixture(scope="session")
def data():
    if not SHARED_DATA.is_dir():
        skip_or_fail("needs the real footage and editor files in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def speak(tmp_path_factory):
    """Turns text into samples, with no silence at either end."""
    if not shutil.which("espeak-ng"):
        skip_or_fail("needs espeak-ng to make speech")
    path = tmp_path_factory.mktemp("speech") / "said.wav"

    def spoken(text, language="en"):
        subprocess.run(["espeak-ng", "-v", language, "-s", "150", "-w", path, text], check=True)
        resampler = av.AudioResampler("flt", "mono", SOUND_RATE)
        with av.open(str(path)) as container:
            frames = [mono for f in container.decode(audio=0) for mono in resampler.resample(f)]
        samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        loud = np.flatnonzero(np.abs(samples) > 0.01)
        return samples[loud[0] : loud[-1]]

    return spoken
