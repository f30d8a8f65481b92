"""Gives each test of the home page a list of projects of its own."""

import pytest

from open_home import served_home


@pytest.fixture(autouse=True)
def own_home(never_the_users_home, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(folder := tmp_path_factory.mktemp("own-home")))
    return folder


@pytest.fixture
def home(own_home):
    with served_home() as client:
        yield client
