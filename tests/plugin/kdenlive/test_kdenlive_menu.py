"""Tests installing the clip jobs, and running them as Kdenlive does without D-Bus."""

import configparser
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from clips import take, tone, write
from fake_engine import read_cuts
from folders import move_user
from kdenlive_projects import entry, file, project, track
from nextcut.kdenlive import install
from nextcut.kdenlive.job import ClipJob, main
from nextcut.kdenlive.open_project import read_open_project
from nextcut.kdenlive.settings import KdenliveFolders
from nextcut.menus.common import LABELS
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.values import Progress
from requirements import posix_only
from review_page import FakeBrowser
from talks import write_paused_talk

USERS_JOBS = (
    "# mine\r\n[Ids]\r\nj1=Caf\u00e9 100%\r\n\r\n[Binary]\r\nj1[$e]=$HOME/a b\\\\c\r\n\r\n"
    "[Param1List]\r\nj1=one  two\r\n"
).encode()


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "my home é").mkdir()
    move_user(monkeypatch, folder)
    return folder


def jobs_in(path):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(path, "utf-8")
    return {
        label: {section: parser[section].get(key) for section in parser.sections()}
        for key, label in parser["Ids"].items()
    }


def recent(folder, *projects):
    """Newest last, and numbered past 9."""
    folder.mkdir(parents=True, exist_ok=True)
    spelt = [path.as_posix().replace(Path.home().as_posix(), "$HOME") for path in projects]
    lines = [f"File{n}[$e]={text}" for n, text in enumerate(spelt, 11 - len(projects))]
    text = "\n".join(["[Recent Files]", *sorted(lines), "[x]", ""])
    (folder / "kdenliverc").write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("linux", ".local/share/kdenlive"),
        ("linux", ".var/app/org.kde.kdenlive/data/kdenlive"),
        ("darwin", "Library/Application Support/kdenlive"),
        ("win32", "AppData/Roaming/kdenlive"),
    ],
)
def test_the_users_own_jobs_survive_installing_and_uninstalling(home, platform, folder):
    (home / folder).mkdir(parents=True)
    (path := home / folder / "clipjobsettings.rc").write_bytes(USERS_JOBS)
    install.install(None, platform)
    outcome = install.install("30 - 90", platform)
    jobs = jobs_in(path)
    assert set(jobs) == {"Caf\u00e9 100%", *LABELS.values()}
    assert all(path.is_relative_to(home / folder) for path in outcome.files)
    ours = jobs["Cut into stories"]
    assert ours["Parameters"].endswith("stories --length=30-90 {source} {output}")
    assert (ours["Output"], ours["FolderUse"]) == (".mlt", "rootfolder")
    assert os.access(ours["Binary"], os.X_OK)
    assert any("flatpak override" in text for text in outcome.warnings) == (".var" in folder)
    install.uninstall(platform)
    assert {own: own.read_bytes() for own in path.parent.iterdir()} == {path: USERS_JOBS}


def test_on_windows_a_job_gets_the_proxy_that_it_was_installed_with(home, monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, "HTTPS_PROXY": "http://proxy.test:3128"})
    install.install(None, "win32")
    del os.environ["HTTPS_PROXY"]
    folders, seen = KdenliveFolders.native("win32"), []
    monkeypatch.setattr(KdenliveFolders, "native", lambda: folders)
    monkeypatch.setattr(ClipJob, "__init__", lambda *_: seen.append(os.environ["HTTPS_PROXY"]))
    monkeypatch.setattr(ClipJob, "draft", lambda _: None)
    monkeypatch.setattr(sys, "argv", ["job", "draft", "a.mov", "a.mlt"])
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    main()
    assert seen == ["http://proxy.test:3128"]


@posix_only
def test_the_flatpak_starts_us_outside_its_sandbox_or_says_how_to_allow_it(home):
    (home / ".var/app/org.kde.kdenlive").mkdir(parents=True)
    launcher, _ = install.install(None, "linux").files

    def run(spawn):
        (home / "flatpak-spawn").write_text(f"#!/bin/sh\n{spawn}\n")
        (home / "flatpak-spawn").chmod(0o755)
        command = [launcher, "next", "a b", "c"]
        return subprocess.run(command, env={"PATH": str(home)}, capture_output=True, text=True)

    asked = run('printf "%s|" "$@"').stdout
    assert asked.endswith(f"{sys.executable}|-I|-m|nextcut.kdenlive.job|--flatpak|next|a b|c|")
    assert "flatpak override" in run("exit 1").stderr


def holding(folder, name, *clips, age=0):
    files = [file(f"f{n}", clip) for n, clip in enumerate(clips, 2)]
    path = project(folder / f"{name}.kdenlive", files, [track(entry("f2", 0, 9))])
    os.utime(path, (path.stat().st_mtime - age,) * 2)
    return path


def test_the_open_project_is_found_or_never_guessed(home):
    folders, clip = KdenliveFolders.native("linux"), home / "a.mov"
    other, fresh = holding(home, "other", "b.mov"), holding(home, "fresh", clip)
    old, older = (holding(home, name, clip, age=3600) for name in ("old", "older"))
    for projects, meant in [((other, old), old), ((old, fresh), fresh)]:
        recent(folders.config, *projects)
        assert read_open_project(folders, None, clip).path == meant
    for projects in [(), (old, other), (older, old), (fresh, old), (old, home / "gone.kdenlive")]:
        recent(folders.config, *projects)
        with pytest.raises(NothingFoundError, match="cannot tell which project is open"):
            read_open_project(folders, None, clip)


def test_of_two_projects_of_one_name_the_open_one_is_that_which_kdenlive_saves(home):
    folders, clip = KdenliveFolders.native("linux"), home / "a.mov"
    (home / "copy").mkdir()
    shown, twin = (holding(folder, "edit", clip, age=9) for folder in (home, home / "copy"))
    recent(folders.config, shown, twin)

    class Window:
        save = shown.touch

        def project_name(self):
            return "edit"

    assert read_open_project(folders, Window(), clip).path == shown


def test_progress_moves_kdenlives_bar(home, capsys):
    job = ClipJob(home / "a.mov", home / "a.mlt", KdenliveFolders.native("linux"))
    for fraction in (0.25, 0.251, 1):
        job._log_progress(Progress("Watching", fraction))
    assert capsys.readouterr().err == "Watching\npercentage: 25\npercentage: 99\n"


def test_the_job_returns_one_choice_after_another_and_replaces_no_file(nextcut, home):
    (card := home / "card").mkdir()
    clips = [write(card / f"{n}.mov", take(n, 100), sounds=[tone(4)]) for n in (1, 2, 3)]
    files = [file(f"f{n}", clip, 100) for n, clip in enumerate(clips, 2)]
    edit = project(home / "edit.kdenlive", files, [track(entry("f2", 0, 49))])
    # The job's home holds no models, so the engine is started from here.
    nextcut("index", card)
    nextcut("install", "kdenlive", HOME=str(home))
    job = jobs_in(home / ".local/share/kdenlive/clipjobsettings.rc")["Suggest next shot"]

    def run(out):
        words = (word.format(source=clips[0], output=out) for word in job["Parameters"].split())
        environment = {"HOME": str(home), "PATH": os.defpath, "PYTHONHOME": "/nowhere"}
        done = subprocess.run([job["Binary"], *words], env=environment, capture_output=True)
        return done.stderr.decode()

    assert "cannot tell which project is open" in run(card / "1.mlt")
    assert not (card / "1.mlt").exists()
    recent(home / ".config", edit)
    assert "with % or ? in its path" in run(card / "100%.mlt")
    assert re.search(r"(?m)^percentage: \d\d?$", run(card / "1.mlt"))
    first = (card / "1.mlt").read_bytes()
    assert "1.mlt exists already" in run(card / "1.mlt")
    assert (card / "1.mlt").read_bytes() == first
    one, two = (read_cuts(card / name) for name in ("1.mlt", "1-nextcut.mlt"))
    assert one[0] == one[1] != two[0] == two[1]


def test_a_tightened_clip_is_one_playlist_without_its_pause(nextcut, home, speak):
    talk, out = write_paused_talk(speak, home / "talk.mov"), home / "talk.mlt"
    nextcut("index", talk)
    nextcut("install", "kdenlive", HOME=str(home))
    job = jobs_in(home / ".local/share/kdenlive/clipjobsettings.rc")["Tighten speech"]
    words = (word.format(source=talk, output=out) for word in job["Parameters"].split())
    subprocess.run([job["Binary"], *words], env={"HOME": str(home), "PATH": os.defpath}, check=True)
    (_, _, _, end), (_, _, first, _) = read_cuts(out)[0]
    assert 36 < end < 75 and 125 < first < 155
    assert list(home.glob("**/*.mlt")) == [out]


def test_the_review_entries_return_what_was_sent_and_end_when_the_page_is_closed(nextcut, home):
    (card := home / "card").mkdir()
    clips = [write(card / f"{n}.mov", take(n, 100), sounds=[tone(4)]) for n in (1, 2, 3)]
    long = write(card / "long.mov", take(4, 500) + take(5, 500), sounds=[tone(40)])
    files = [file(f"f{n}", clip, 100) for n, clip in enumerate(clips, 2)]
    recent(home / ".config", project(home / "edit.kdenlive", files, [track(entry("f2", 0, 49))]))
    nextcut("index", card)
    nextcut("install", "kdenlive", HOME=str(home))
    jobs, browser = jobs_in(home / ".local/share/kdenlive/clipjobsettings.rc"), FakeBrowser(home)

    def start(label, source, out):
        words = (w.format(source=source, output=out) for w in jobs[label]["Parameters"].split())
        environment = {"HOME": str(home), "PATH": os.defpath, **browser.environment}
        command = [jobs[label]["Binary"], *words]
        return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)

    job, page = start("Review next shots", clips[0], out := card / "1.mlt"), browser.page()
    first = page.act("accept", id=page.wait_for_search()["cards"][0]["id"])["accepted"]
    page.wait_for_search()
    page.fetch("leave", {})
    assert "nothing was sent" in job.communicate(timeout=60)[1]
    assert not out.exists()

    job, page = start("Review next shots", clips[0], out), browser.page()
    assert page.wait_for_search()["accepted"] == first
    one, two = page.act("accept", id=page.state()["cards"][0]["id"])["accepted"]
    assert "'2 shots, for 0:02'" in page.export("editor")["endMessage"]
    job.communicate(timeout=60)
    expected = [
        (one["name"], 0, one["first"], one["end"]),
        (two["name"], one["end"] - one["first"], two["first"], two["end"]),
    ]
    assert read_cuts(out) == [expected, expected]

    job, page = start("Review stories", long, out := card / "long.mlt"), browser.page()
    story = min(page.wait_for_search()["stories"], key=lambda story: story["first"])
    page.act("trim", id=story["id"], edge="first", frame=33)
    page.export("editor")
    job.communicate(timeout=60)
    assert read_cuts(out)[0][0] == ("long.mov", 0, 33, story["end"])
