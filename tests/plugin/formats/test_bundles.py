"""Tests packing and unpacking .otioz bundles."""

import zipfile
from dataclasses import replace
from pathlib import Path

import opentimelineio as otio
import pytest

from fake_engine import FakeEngine
from nextcut.formats.read import open_document
from nextcut.formats.write import Target
from nextcut.timeline.media_index import MediaIndex
from nextcut_proto.errors import UnreadableFileError
from timelines import (
    clip,
    load,
    save,
    timeline,
    video,
)


def test_a_bundle_holds_relative_media_namesakes_and_offline_clips(tmp_path):
    for folder in ("in/one", "in/two #1"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a 100%.mov").write_text(folder)
    names = ("./one/a 100%.mov", "two #1/a 100%.mov", "D:\\gone.mov")
    source = save(timeline(video(*(clip(name, 0, 1500) for name in names))), tmp_path / "in/a.otio")
    document = open_document(source, FakeEngine().probe)
    files = FakeEngine().probe(sorted(tmp_path.rglob("*.mov"))).files
    footage = MediaIndex(source.parent, {own.path: replace(own, audio_tracks=()) for own in files})
    Target(".otioz").write(document.timeline, footage, out := tmp_path / "out/a.otioz")
    assert len(load(out).find_clips()) == 3
    one, two, gone = (
        Path(item.media_reference.target_url)
        for item in open_document(out, FakeEngine().probe).timeline.find_clips()
    )
    assert (one.read_text(), two.read_text(), str(gone)) == ("in/one", "in/two #1", names[2])
    assert one.is_relative_to(tmp_path / "out")


def test_a_bundle_from_a_mac_unpacks_under_names_that_windows_allows(tmp_path):
    members = ['media/Why "so"?.mov', "media/aux.wav"]
    with zipfile.ZipFile(path := tmp_path / "a.otioz", "w") as bundle:
        edit = timeline(video(*(clip(member, 0, 5) for member in members)))
        bundle.writestr("content.otio", otio.adapters.write_to_string(edit))
        for member in members:
            bundle.writestr(member, member)
    clips = open_document(path, FakeEngine().probe).timeline.find_clips()
    files = [Path(item.media_reference.target_url) for item in clips]
    assert [file.name for file in files] == ["Why _so__.mov", "aux_.wav"]
    assert [file.read_text() for file in files] == members


def test_a_bundle_unpacks_only_into_its_folder(tmp_path):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(path := tmp_path / "in/a.otioz", "w") as bundle:
        edit = timeline(video(clip("../../../a.mov", 0, 5)))
        bundle.writestr("content.otio", otio.adapters.write_to_string(edit))
        bundle.writestr("../../../a.mov", "x")
    with pytest.raises(UnreadableFileError, match="outside its folder"):
        open_document(path, FakeEngine().probe)
    assert [own for own in tmp_path.rglob("*") if own.is_file()] == [path]
