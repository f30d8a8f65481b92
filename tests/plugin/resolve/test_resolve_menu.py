"""Tests the installed scripts in a bare interpreter, with a fake Resolve and the real engine."""

import ast
import copy
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import pytest

import fake_resolve as fake
from clips import FILM, NTSC, scene, take, tone, write
from folders import move_user
from nextcut.resolve import install
from requirements import posix_only
from review_page import FakeBrowser
from talks import write_paused_talk

HOUR = "01:00:00:00"
OLD_PYTHONS = sorted(Path.home().glob(".pyenv/versions/3.6.*/bin/python"))
PYTHON = os.environ.get("NEXTCUT_TEST_MENU_PYTHON") or [*OLD_PYTHONS, sys.executable][0]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Each file's path, and what Resolve would know of it."""
    folder, facts = tmp_path_factory.mktemp("day 1 é #2"), {}

    def add(name, pictures, rate=24, start=HOUR):
        write(folder / name, pictures, rate, sounds=[tone(len(pictures) / rate)], timecode=start)
        known = {"rate": round(float(rate), 3), "frames": len(pictures), "start": start}
        facts[name] = (str(folder / name), known)

    for seed, name in enumerate(("a.mov", "b.mov", "c.mov", "d é.mov", "e.mov"), 1):
        add(name, take(seed, 144))
    add("film.mov", take(6, 144), FILM)
    add("ntsc.mov", take(7, 180), NTSC, "04:18:37;25")
    add("long.mov", take(1, 500) + take(2, 601) + take(3, 483))
    cv2.imwrite(str(folder / "photo.jpg"), scene(8))
    facts["photo.jpg"] = (
        str(folder / "photo.jpg"),
        {"rate": 24, "frames": 1, "start": "00:00:00:00"},
    )
    return facts


@pytest.fixture(scope="module")
def scripts(nextcut, tmp_path_factory):
    home = tmp_path_factory.mktemp("user é")
    models = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
    nextcut("install", "resolve", "--self-test", HOME=str(home), HF_HOME=models)
    return home / ".local/share/DaVinciResolve/Fusion/Scripts/Utility"


class App:
    """A project with an edit of two clips, graded and titled, and a bin of three more."""

    def __init__(self, files, scripts, folder):
        self.paths = {name: path for name, (path, _) in files.items()}
        self.browser = FakeBrowser(folder)
        self._scripts, self._file = scripts, folder / "state.json"
        self.state = {"product": "DaVinci Resolve", "page": "edit", "quirks": [], "open": "Film"}
        self.state |= {"files": dict(files.values()), "projects": [fake.new_project("Film")]}
        self.fill_bin("c.mov", "d é.mov", "e.mov")
        self.open_edit("24")

    @property
    def project(self):
        return self.state["projects"][0]

    @property
    def current(self):
        return next(t for t in self.project["timelines"] if t["id"] == self.project["current"])

    def fill_bin(self, *names):
        self.project["root"]["clips"] = [fake.new_clip(self.paths[name]) for name in names]
        return self.project["root"]["clips"]

    def open_edit(self, rate, start=HOUR, at=0):
        edit = fake.new_timeline("Edit", rate, start)
        at += fake.frames_of(start, rate)
        for kind in fake.KINDS:
            edit["tracks"][kind][0]["items"] = [
                fake.new_item(self.paths["a.mov"], at, 12, 48, grade="warm"),
                fake.new_item(self.paths["b.mov"], at + 48, 24, 48, grade="cold"),
            ]
        edit["tracks"]["video"].append(fake.new_track("Titles", [fake.new_item(None, at, 0, 96)]))
        self.project.update(timelines=[edit], current=edit["id"])
        return edit

    def run(self, entry, *quirks):
        """Returns what the Console shows."""
        self._file.write_text(json.dumps(self.state | {"quirks": quirks}))
        command = [PYTHON, "-I", "-S", fake.__file__, self._file, self._scripts / f"{entry}.py"]
        hostile = {"LC_ALL": "C", "PYTHONHOME": "/nowhere", "PYTHONPATH": "/nowhere"}
        environment = {"PATH": os.environ["PATH"], "HOME": str(Path.home()), **hostile}
        environment |= {
            name: v for name, v in os.environ.items() if "HF_" in name or "CERT" in name
        }
        environment |= self.browser.environment
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stdout, done.stdout
        self.state = json.loads(self._file.read_text())
        assert not self.state.get("dialog")
        return done.stdout

    def next_shot(self, *quirks):
        return self.run("Suggest next shot", *quirks)


@pytest.fixture
def app(files, scripts, tmp_path):
    return App(files, scripts, tmp_path)


def items(timeline, kind):
    return [track["items"] for track in timeline["tracks"][kind]]


def ranges(track):
    return [(item["name"], item["at"], item["first"], item["count"]) for item in track]


def choices_marker(timeline):
    ((frame, marker),) = (
        m for m in timeline["markers"].items() if m[1]["name"] == "nextcut choices"
    )
    return int(frame), marker["note"]


@pytest.mark.parametrize("quirks", [(), ("end included", "injects no resolve")])
def test_the_shot_goes_into_a_duplicate_with_sound_reasons_and_disabled_choices(app, quirks):
    edit = copy.deepcopy(app.current)
    app.state["page"] = "fairlight"
    console = app.next_shot(*quirks)
    assert "did not" not in console
    assert app.project["timelines"][0] == edit
    assert app.current["name"] == "Edit (nextcut)"
    (main, titles, *options), (sound, *option_sounds) = (items(app.current, k) for k in fake.KINDS)
    assert [item.get("grade") for item in main] == ["warm", "cold", None]
    assert ranges(titles) == [("Text+", 86_400, 0, 96)]
    assert ranges(main) == ranges(sound)
    assert (main[2]["at"], main[2]["count"]) == (86_496, 48)
    assert main[2]["link"] == sound[2]["link"]
    (reason,) = main[2]["markers"].values()
    assert reason["note"] in console.encode().decode("unicode_escape")
    assert len(options) == 4
    assert list(map(ranges, options)) == list(map(ranges, option_sounds))
    assert {(item["at"], item["on"]) for (item,) in options + option_sounds} == {(86_496, False)}
    assert app.current["playhead"] == "01:00:06:00"
    frame, note = choices_marker(app.current)
    assert frame == 96
    assert f"option 2: {options[0][0]['name']} from 0:0{options[0][0]['first'] / 24:.2f}" in note


def test_the_bin_is_drafted_into_a_new_timeline(app):
    edit = copy.deepcopy(app.current)
    assert "Added the timeline 'Master draft'" in app.run("Draft a first cut")
    assert app.project["timelines"] == [edit, app.current]
    (shots,), (sounds,) = (items(app.current, kind) for kind in fake.KINDS)
    assert {item["name"] for item in shots} == {"c.mov", "d é.mov", "e.mov"}
    assert ranges(shots) == ranges(sounds)


def test_reviewed_shots_go_into_a_duplicate_end_to_end_as_they_were_trimmed(app):
    edit = copy.deepcopy(app.current)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(app.run, "Review next shots")
        page = app.browser.page()
        for first, end in ((7, 40), (90, 101)):
            best = page.wait_for_search()["cards"][0]
            page.act("trim", id=best["id"], edge="first", frame=first)
            page.act("trim", id=best["id"], edge="end", frame=end)
            state = page.act("accept", id=best["id"])
        assert state["presets"][0] == ["editor", "Send to Resolve"]
        assert (
            page.export("editor")["endMessage"]
            == "Your shots are in the timeline 'Edit (nextcut)'."
        )
        assert "did not" not in running.result()
    assert app.project["timelines"][0] == edit
    (main, _), (sound,) = (items(app.current, kind) for kind in fake.KINDS)
    one, two = (shot["name"] for shot in state["accepted"])
    assert ranges(main)[2:] == [(one, 86_496, 7, 33), (two, 86_529, 90, 11)]
    assert ranges(main) == ranges(sound)
    assert app.current["playhead"] == "01:00:05:20"


def test_reviewed_stories_become_timelines_as_they_were_changed(app):
    app.fill_bin("long.mov")[0]["selected"] = True
    with ThreadPoolExecutor() as pool:
        running = pool.submit(app.run, "Review stories")
        page = app.browser.page()
        best, other, *_ = page.wait_for_search()["stories"]
        page.act("drop", id=other["id"], and_below=True)
        page.act("trim", id=best["id"], edge="first", frame=best["first"] + 17)
        page.act("rename", id=best["id"], title="Mine")
        assert "Added 1 stories" in page.export("editor")["endMessage"]
        running.result()
    assert app.current["name"] == "01 Mine"
    ((shown,),) = items(app.current, "video")
    assert (shown["first"], shown["first"] + shown["count"]) == (best["first"] + 17, best["end"])


def test_asking_again_uses_the_duplicate_and_keeps_a_choice_that_was_enabled(app):
    app.next_shot()
    app.next_shot()
    assert [t["name"] for t in app.project["timelines"]] == ["Edit", "Edit (nextcut)"]
    main, _, *options = items(app.current, "video")
    assert [item["at"] - 86_400 for item in main] == [0, 48, 96, 144]
    assert main[2]["name"] != main[3]["name"]
    assert len(options) == 4
    assert {item["at"] for track in options for item in track} == {86_544}
    assert choices_marker(app.current)[0] == 144

    options[0][0]["on"] = True
    adopted = ranges(options[0])
    app.next_shot()
    assert ranges(items(app.current, "video")[2])[:1] == adopted


def test_a_taken_name_and_the_users_marker_are_stepped_round(app):
    app.project["timelines"].append(fake.new_timeline("Edit (nextcut)", "24"))
    app.current["markers"]["96"] = {"color": "Red", "name": "mine", "note": ""}
    app.next_shot()
    assert app.current["name"] == "Edit (nextcut 2)"
    assert app.current["markers"]["96"]["name"] == "mine"
    assert choices_marker(app.current)[0] == 97


@pytest.mark.parametrize(("quirks", "number"), [((), 1), (("inserts no track",), 2)])
def test_in_the_middle_of_a_clip_it_is_a_silent_cutaway_on_a_free_track(app, quirks, number):
    app.current["playhead"] = "01:00:01:06"
    app.next_shot(*quirks)
    pictures = items(app.current, "video")
    assert [(item["at"], item["on"]) for item in pictures[number]] == [(86_430, True)]
    assert [len(pictures[0]), *map(len, items(app.current, "audio"))] == [2, 2]


def test_a_clip_that_is_dropped_in_silence_is_tried_on_a_new_track(app):
    app.current["tracks"]["video"][0]["drops"] = True
    app.next_shot()
    assert [(item["at"], item["on"]) for item in items(app.current, "video")[2]] == [(86_496, True)]


@pytest.mark.parametrize(
    ("rate", "start", "playhead", "absolute"),
    [
        ("29.97", HOUR, "01:01:10:03", 110_103),
        ("29.97 DF", "01:00:00;00", "01:01:10;03", 109_993),
    ],
)
def test_the_playhead_at_29_97_with_clips_of_other_rates(app, rate, start, playhead, absolute):
    app.fill_bin("film.mov")
    app.open_edit(rate, start, at=2090)["playhead"] = playhead
    app.next_shot()
    (shot,) = items(app.current, "video")[1]
    assert shot["at"] == absolute
    assert choices_marker(app.current)[0] == absolute - fake.frames_of(start, rate)
    assert 45 <= shot["count"] <= 48
    assert app.current["playhead"][8] == playhead[8]
    assert fake.frames_of(app.current["playhead"], rate) == absolute + shot["count"]


def test_the_timelines_rate_counts_and_frames_start_at_the_files_head(app):
    app.fill_bin("ntsc.mov")
    app.open_edit("25")
    app.next_shot()
    shot = items(app.current, "video")[0][2]
    assert (shot["name"], shot["at"]) == ("ntsc.mov", 90_096)
    assert 45 <= shot["count"] <= 48
    assert shot["first"] + shot["count"] * NTSC / 25 <= 180


def test_only_selected_clips_are_offered_and_a_subclip_only_within_its_range(app):
    app.project["root"]["clips"].append(
        fake.new_clip(app.paths["film.mov"], first=72, count=60, selected=True)
    )
    app.next_shot()
    main, _, *options = items(app.current, "video")
    for item in (main[2], *(item for track in options for item in track)):
        assert item["name"] == "film.mov"
        assert 72 <= item["first"] <= 132 - item["count"] + 1


def test_a_photo_takes_resolves_own_length(app):
    app.fill_bin("photo.jpg")
    app.next_shot()
    assert ranges(items(app.current, "video")[0])[2] == ("photo.jpg", 86_496, 0, 125)


def test_a_choice_that_cannot_be_disabled_is_only_listed(app):
    console = app.next_shot("pretends SetClipEnabled")
    assert "only listed in a marker" in console
    assert sum(map(len, items(app.current, "video"))) == 4
    assert "option 5" in choices_marker(app.current)[1]


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [
        ("exports nothing", "did not export"),
        ("fails DuplicateTimeline", "did not duplicate"),
        ("pretends SetCurrentTimeline", "did not open the timeline"),
        ("pretends AppendToTimeline", "did not place"),
        ("lands early", "did not place"),
        ("fails GetCurrentTimeline", "No timeline is open"),
    ],
)
def test_a_refusal_is_named_and_the_edit_stays_as_it_was(app, quirk, cause):
    before = copy.deepcopy(app.project["timelines"])
    console = app.next_shot(quirk)
    assert cause in console
    assert "Added" not in console
    assert app.project["timelines"] == before
    assert app.current["name"] == "Edit"


SCENES = [(0, 500), (500, 601), (1101, 483)]


@pytest.mark.parametrize("quirks", [(), ("end included", "subclip end excluded")])
def test_stories_of_the_selected_clip_are_subclips_and_a_timeline_each(app, quirks):
    app.fill_bin("c.mov", "long.mov")[1]["selected"] = True
    for _ in range(2):
        assert "did not" not in app.run("Cut into stories", *quirks)
    assert [folder["name"] for folder in app.project["root"]["bins"]] == [
        "long stories",
        "long stories 2",
    ]
    assert app.project["bin"] == app.project["root"]["id"]
    subclips = [clip for clip in app.project["root"]["bins"][0]["clips"] if clip["path"]]
    assert [(clip["first"], clip["count"]) for clip in subclips] == SCENES
    timelines = app.project["timelines"][1:]
    assert [t["name"] for t in timelines[:3]] == [clip["name"] for clip in subclips]
    for timeline, frames in zip(timelines, SCENES * 2, strict=True):
        for kind in fake.KINDS:
            assert list(map(ranges, items(timeline, kind))) == [[("long.mov", 86_400, *frames)]]


def test_a_tightened_clip_is_a_timeline_without_its_pause(app, speak, tmp_path):
    path = app.paths["paused.mov"] = str(write_paused_talk(speak, tmp_path / "paused.mov", 24))
    app.state["files"][path] = {"rate": 24, "frames": 192, "start": "00:00:00:00"}
    app.fill_bin("paused.mov")[0]["selected"] = True
    assert "Added the tightened timeline to the bin 'paused tightened'" in app.run("Tighten speech")
    assert app.current["name"] == "paused tightened"
    ((before, after),) = items(app.current, "video")
    assert 36 < before["first"] + before["count"] < 72 and 120 < after["first"] < 149


def test_the_entry_can_be_installed_for_vertical_stories(nextcut, files, tmp_path):
    models = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
    nextcut("install", "resolve", "--vertical", HOME=str(tmp_path), HF_HOME=models)
    app = App(files, tmp_path / ".local/share/DaVinciResolve/Fusion/Scripts/Utility", tmp_path)
    app.fill_bin("c.mov")[0]["selected"] = True
    assert "did not" not in app.run("Cut into stories")
    settings = app.current["settings"]
    width, height = (int(settings[f"timelineResolution{side}"]) for side in ("Width", "Height"))
    assert 16 * width == 9 * height


def test_stories_of_a_subclip_hold_nothing_else_of_its_file(app):
    subclip = fake.new_clip(app.paths["long.mov"], first=200, count=800, selected=True)
    app.project["root"]["clips"].append(subclip)
    assert "to the bin 'long stories'" in app.run("Cut into stories")
    parts = [ranges(*items(own, "video"))[0][2:] for own in app.project["timelines"][1:]]
    assert (parts[0][0], sum(parts[-1]), sum(count for _, count in parts)) == (200, 1000, 800)


@pytest.mark.parametrize("quirks", [(), ("end included",)])
def test_stories_in_a_project_of_another_rate_round_down_and_keep_their_first_frames(app, quirks):
    app.project["rate"] = "29.97"
    app.fill_bin("long.mov")[0]["selected"] = True
    assert "did not" not in app.run("Cut into stories", *quirks)
    for timeline, (first, count) in zip(app.project["timelines"][1:], SCENES, strict=True):
        for kind in fake.KINDS:
            assert ranges(*items(timeline, kind)) == [
                ("long.mov", 108_000, first, count * NTSC // 24)
            ]


@pytest.mark.parametrize("quirks", [(), ("imports offline",), ("fails ImportTimelineFromFile",)])
def test_stories_of_the_timeline_keep_their_grades_and_are_never_offline(app, quirks):
    pieces = [(0, 100, 400), (400, 500, 300), (700, 820, 281), (981, 1101, 483)]
    for kind in fake.KINDS:
        app.current["tracks"][kind][0]["items"] = [
            fake.new_item(app.paths["long.mov"], 86_400 + at, *frames, grade=at)
            for at, *frames in pieces
        ]
    edit = copy.deepcopy(app.current)
    assert "Text+" in app.run("Cut into stories", *quirks)
    original, *stories = app.project["timelines"]
    assert original == edit
    pictures = [items(story, "video")[0] for story in stories]
    assert [
        [(i["at"] - 86_400, i["first"], i["count"], i["grade"]) for i in t] for t in pictures
    ] == [
        [(0, 100, 400, 0)],
        [(0, 500, 300, 400), (300, 820, 281, 700)],
        [(0, 1101, 483, 981)],
    ]
    assert [ranges(items(story, "audio")[0]) for story in stories] == list(map(ranges, pictures))
    assert not any(item.get("offline") for track in pictures for item in track)


def test_the_self_test_reports_each_call_and_leaves_only_the_users_project(app):
    app.state["imported"] = {"rate": 24, "frames": 192, "start": HOUR}
    before = copy.deepcopy(app.state["projects"])
    console = app.run("nextcut self-test", "end included")
    assert "0 of 8 checks failed" in console
    assert "endFrame is included" in console
    console = app.run("nextcut self-test", "pretends SetClipsLinked")
    assert "FAIL  duplicate, add tracks, link, disable and mark: Resolve did not link" in console
    assert (app.state["projects"], app.state["open"]) == (before, "Film")


def test_the_self_test_does_not_close_work_that_was_never_saved(app):
    app.state["open"] = app.project["name"] = "Untitled Project"
    assert "Save your project first" in app.run("nextcut self-test")
    assert app.state["open"] == "Untitled Project"


def test_the_script_keeps_to_python_3_6_and_its_standard_library(scripts):
    tree = ast.parse((scripts / "Suggest next shot.py").read_text("ascii"), feature_version=(3, 6))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {getattr(n, "module", n.names[0].name) for n in imports} <= sys.stdlib_module_names


@pytest.fixture
def home(tmp_path, monkeypatch):
    move_user(monkeypatch, tmp_path)
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "nextcut"))
    monkeypatch.delenv("PYTHON3HOME", raising=False)
    return tmp_path


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("linux", ".local/share/DaVinciResolve"),
        ("darwin", "Library/Application Support/Blackmagic Design/DaVinci Resolve"),
        ("win32", "AppData/Roaming/Blackmagic Design/DaVinci Resolve/Support"),
    ],
)
def test_installing_and_uninstalling_touch_only_our_scripts(home, platform, folder):
    folder = home / folder / "Fusion/Scripts/Utility"
    install.install(None, False, platform)
    written = install.install(None, False, platform).files
    assert sorted(written) == sorted(path for path in home.rglob("*") if path.is_file())
    assert written == [
        folder / name
        for name in (
            "Suggest next shot.py",
            "Review next shots.py",
            "Draft a first cut.py",
            "Add cutaways.py",
            "Cut into stories.py",
            "Review stories.py",
            "Tighten speech.py",
            "Export to nextcut.lua",
            "Import from nextcut.lua",
        )
    ]
    written[0].write_text("print('mine')")
    with pytest.raises(Exception, match="is another script"):
        install.install(None, False, platform)
    assert install.uninstall(platform).files == written[1:]
    assert list(folder.iterdir()) == written[:1]


def test_a_mac_is_told_why_the_menu_may_be_empty(home, monkeypatch):
    monkeypatch.setattr(install, "_MAC_PYTHON", home / "python3")
    container = home / "Library/Containers/com.blackmagic-design.DaVinciResolveLite/Data"
    container.mkdir(parents=True)
    outcome = install.install(None, False, "darwin")
    assert (
        outcome.files[0].parent == container / "Library/Application Support/Fusion/Scripts/Utility"
    )
    assert ["App Store" in outcome.warnings[0], "PYTHON3HOME" in outcome.warnings[1]] == [True] * 2
    (home / "python3").touch()
    assert len(install.install(None, False, "darwin").warnings) == 1


def test_free_resolve_21_1_is_given_its_route_first(nextcut, tmp_path):
    said = nextcut("install", "resolve", HOME=str(tmp_path)).stdout
    assert said.index("21.1") < said.index("Import from nextcut") < said.index(str(tmp_path))
    assert {path.suffix for path in tmp_path.rglob("*") if path.is_file()} == {".py", ".lua"}
    nextcut("install", "resolve", "--uninstall", HOME=str(tmp_path))
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_a_script_whose_nextcut_has_moved_says_what_to_do(app, scripts):
    text = (scripts / "Suggest next shot.py").read_text()
    (scripts / "moved.py").write_text(text.replace(sys.executable, "/gone/python"))
    assert "Run `nextcut install resolve` again" in app.run("moved")


@posix_only
def test_a_folders_name_stays_text_in_the_script(home, monkeypatch):
    odd = home / "é \"'''\n\\N{x}; raise SystemExit #"
    monkeypatch.setenv("NEXTCUT_HOME", str(odd))
    script = install.install(None, False, "linux").files[0].read_text("ascii")
    constants = [
        node.value for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Constant)
    ]
    assert str(odd) in constants
