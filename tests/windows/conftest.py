"""Fixtures for the tests of what only Windows has. Other systems do not collect this folder."""

import os
import tempfile
from pathlib import Path

import pytest

from clips import numbered, take, tone, write
from command import Command
from requirements import skip_or_fail


@pytest.fixture(scope="session")
def nextcut(tmp_path_factory):
    """Shares one engine, whose home has a name that no single code page can spell."""
    command = Command(tmp_path_factory.mktemp("home") / "Zoë Иванова 山田")
    yield command
    command("engine", "stop")


@pytest.fixture(scope="session")
def card(tmp_path_factory):
    """A folder of three clips, on another drive than the tests' temporary folders."""
    drive = os.environ.get("NEXTCUT_TEST_OTHER_DRIVE")
    if not drive or Path(drive).drive.upper() == tmp_path_factory.getbasetemp().drive.upper():
        skip_or_fail("needs NEXTCUT_TEST_OTHER_DRIVE to name a folder on a second drive")
    name = "Съёмка 旅行 #1 "
    # The engine may still be reading it, for a page that has just been closed.
    with tempfile.TemporaryDirectory(prefix=name, dir=drive, ignore_cleanup_errors=True) as folder:
        for seed, name in enumerate(("пляж.mp4", "夕焼け 100%.mov", "سوق 🎬.mp4"), 1):
            write(Path(folder, name), numbered(take(seed, 50)), sounds=[tone(2)])
        yield Path(folder)
