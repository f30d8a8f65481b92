"""Tests that a path in a timeline cannot make Windows contact an unknown host."""

import ntpath
import os
from pathlib import Path

import pytest

import kdenlive_projects as kdenlive
from exports import edl, edl_event
from fake_engine import FakeEngine, run_next
from nextcut.cli.display import MESSAGES
from nextcut.files import network_shares
from nextcut.formats.read import ReadOptions, open_document
from nextcut.projects.recent import Project
from nextcut.review.home.relinking import relinked
from nextcut.timeline.edit import Edit
from nextcut.timeline.media_paths import decode_file_url
from nextcut_proto.errors import NothingFoundError
from requirements import posix_only
from timelines import clip, save, timeline, video


@pytest.fixture
def windows(monkeypatch):
    """Gives the paths that the system was asked about. It is connected to the host `nas`."""
    asked = []
    monkeypatch.setattr(network_shares, "_is_windows", lambda: True)
    monkeypatch.setattr(
        network_shares, "_net_use", lambda: "OK  Z:  \\\\NAS\\video  Microsoft Windows Network"
    )
    monkeypatch.setattr(network_shares, "_named", set())
    network_shares._connected.cache_clear()
    for name in ("stat", "lstat", "scandir"):
        real = getattr(os, name)
        monkeypatch.setattr(
            os, name, lambda p, *a, real=real, **k: asked.append(str(p)) or real(p, *a, **k)
        )
    yield asked
    network_shares._connected.cache_clear()


def test_relinking_a_project_does_not_ask_about_an_unknown_host(tmp_path, windows):
    (edit := tmp_path / "edit.otio").touch()
    project = Project(edit, "chapters", media=(Path("//stranger/share/a.mov"),))
    with pytest.raises(NothingFoundError):
        relinked(project, tmp_path, {})
    assert not [path for path in windows if path.startswith("//stranger")]


@pytest.mark.parametrize(
    "written",
    [
        "\\\\stranger\\share\\é.mov",
        "//stranger/share/é.mov",
        "file://stranger/share/é.mov",
        "file://///stranger/share/é.mov",
        "\\\\?\\UNC\\stranger\\share\\é.mov",
        "\\\\?\\UNC\\nas\\..\\stranger\\share\\é.mov",
        "\\\\stranger@SSL@443\\share\\é.mov",
        "\\\\.\\GLOBALROOT\\Device\\Mup\\stranger\\share\\é.mov",
        # On real Windows, a Kdenlive project's drive goes before this, which makes it local.
        pytest.param("/??/UNC/stranger/share/é.mov", marks=posix_only),
    ],
)
def test_an_unknown_host_is_never_asked_about(tmp_path, windows, written):
    class Watched(FakeEngine):
        def probe(self, paths):
            windows.extend(map(str, paths := list(paths)))
            return super().probe(paths)

    engine, here = Watched(), tmp_path / "a.mov"
    bare = decode_file_url(written)
    files = [
        kdenlive.file("f2", here),
        kdenlive.file("f3", bare),
        kdenlive.file("f4", f"{bare}.mlt", mlt_service="xml"),
    ]
    tracks = [kdenlive.track(*(kdenlive.entry(id, 0, 24) for id in ("f3", "f4", "f2")))]
    project = kdenlive.project(tmp_path / "a.kdenlive", files, tracks)
    text = project.read_text("utf-8").replace(f'root="{tmp_path}"', 'root="//stranger/share"')
    project.write_text(text, "utf-8")
    edit = save(timeline(video(clip(written, 0, 25), clip(here, 0, 25))), tmp_path / "a.otio")
    listed = edl(tmp_path, edl_event("00:00:00:00 00:00:04:00"), f"* FROM CLIP: {written}")
    for path in (edit, project):
        run_next(path, tmp_path / f"out{path.suffix}", engine, hints=ReadOptions([tmp_path]))
        assert not any("stranger" in str(file) for file in engine.request.bin)
    for path in (edit, project, listed):
        document = open_document(path, engine.probe)
        skipped = Edit(document.timeline, tmp_path, engine.probe).skipped
        assert "File Explorer" in MESSAGES.reason(skipped[0])
    assert not [
        path
        for path in windows
        if "stranger" in path and ntpath.isabs(path) and "pytest" not in path
    ]


def test_hosts_that_the_user_named_or_is_connected_to_are_opened(windows):
    assert network_shares.may_open(Path("\\\\nas\\video\\a.mov"))
    assert network_shares.may_open(Path("\\\\?\\C:\\video\\a.mov"))
    assert not network_shares.may_open(Path("//studio/video/a.mov"))
    network_shares.allow_hosts_of([Path("//STUDIO/projects/edit.otio")])
    assert network_shares.may_open(Path("//studio/video/a.mov"))
