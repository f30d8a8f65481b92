"""Tests the way from the free Resolve 21.1 to the home page and back, in a real Lua."""

import copy
import os
from importlib import import_module

import pytest

import fake_resolve as fake
from folders import move_user
from lua_resolve import run_lua
from nextcut.files import resolve_exchange
from nextcut.resolve import install
from open_home import recordings, served_home
from review_page import export_files

EXPORT, IMPORT = "Export to nextcut", "Import from nextcut"


class FreeResolve:
    """A project with an edit of one clip, and nextcut's entries in its menu."""

    def __init__(self, lua, folder):
        self._lua = lua
        self._scripts = {path.stem: path for path in install.install(None, False, "linux").files}
        (talk,) = map(str, recordings(folder, "talk.mp4"))
        self.project, self.edit = fake.new_project("Film", "25"), fake.new_timeline("Edit", "25")
        self.edit["tracks"]["video"][0]["items"] = [fake.new_item(talk, 90000, 0, 250)]
        self.project.update(timelines=[self.edit], current=self.edit["id"])
        self.state = {"product": "DaVinci Resolve", "open": "Film", "projects": [self.project]}
        self.state["files"] = {talk: {"rate": 25, "frames": 1500, "start": "00:00:00:00"}}

    def run(self, entry, *quirks):
        return run_lua(self._lua, self._scripts[entry], self.state, *quirks)


@pytest.fixture(params=["lua51", "luajit21"])
def resolve(request, tmp_path, monkeypatch):
    move_user(monkeypatch, tmp_path)
    # The folder's name must stay text in the script.
    name = 'Zoë 山田 "]] \\n --' if os.name == "posix" else "Zoë 山田 ']] --"
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / name))
    return FreeResolve(import_module(f"lupa.{request.param}"), tmp_path)


def take(home):
    """Waits for one export, and returns its name and where it has been moved."""
    (waiting,) = home.until(lambda state: state["inbox"])["inbox"]
    return waiting["name"], home.act("take_export", id=waiting["id"])["takenExport"]


def test_a_timeline_goes_to_the_home_page_and_its_result_comes_back_as_a_new_one(resolve):
    before = copy.deepcopy(resolve.edit)
    with served_home() as home:
        assert "Exported Edit" in resolve.run(EXPORT)
        name, path = take(home)
        assert name == "Film - Edit"
        review = home.open(home.start("chapters", path))
        review.wait_for_search()
        (written,) = export_files(review, "resolve")
        assert IMPORT in review.state()["exported"]["notes"][-1]
    assert written.read_bytes() == resolve_exchange.latest_result().read_bytes()

    assert resolve.run(IMPORT) == "nextcut: Imported nextcut result."
    assert resolve.run(IMPORT, "injects no resolve") == "nextcut: Imported nextcut result 2."
    edit, _, latest = resolve.project["timelines"]
    assert edit == before
    assert resolve.project["current"] == latest["id"]
    clips = latest["tracks"]["video"][0]["items"]
    assert clips and not any(clip["offline"] for clip in clips)


def test_a_second_export_replaces_nothing_that_a_project_uses(resolve):
    with served_home() as home:
        resolve.run(EXPORT)
        _, first = take(home)
        home.until(lambda state: not state["inbox"])
        resolve.run(EXPORT)
        _, second = take(home)
    assert first != second
    assert len(list(resolve_exchange.inbox().parent.glob("*.otio"))) == 2


@pytest.mark.parametrize(
    ("project", "timeline", "file"),
    [
        ("../Film", 'a/b\\c: "d"?', "Film - a b c d .otio"),
        ("Été", "山" * 99, f"Été - {'山' * 47}.otio"),
    ],
)
def test_any_name_gives_a_valid_file_in_the_inbox(resolve, project, timeline, file):
    resolve.project["name"] = resolve.state["open"] = project
    resolve.edit["name"] = timeline
    resolve.run(EXPORT)
    assert [path.name for path in resolve_exchange.waiting_exports()] == [file]


def test_the_console_says_what_to_do(resolve):
    assert "install resolve` again" in resolve.run(EXPORT, "fails Export")
    assert "Write a Resolve timeline" in resolve.run(IMPORT, "fails ImportTimelineFromFile")
    resolve.project["current"] = None
    assert "Open a timeline first" in resolve.run(EXPORT)
    resolve.state["open"] = None
    assert "Open a project first" in resolve.run(IMPORT)


def test_without_the_entries_a_result_is_copied_nowhere(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path))
    (result := tmp_path / "a.otio").touch()
    assert resolve_exchange.offer_result(result) == ()
    assert not resolve_exchange.latest_result().exists()
