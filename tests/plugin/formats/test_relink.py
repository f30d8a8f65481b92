"""Tests how a timeline's missing media is found again."""

import os
from fractions import Fraction as F
from pathlib import Path

import pytest

import kdenlive_projects as kdenlive
from exports import edl, edl_event, fcpxml, xmeml, xmeml_item
from fake_engine import FakeEngine, media_in
from nextcut.formats.read import ReadOptions, open_document
from nextcut.formats.relink import Relinker
from nextcut.timeline.edit import Edit
from nextcut.timeline.media_paths import decode_file_url
from timelines import (
    clip,
    frames,
    save,
    timeline,
    title,
    video,
)


def test_relinking_goes_by_name_and_folders_and_never_guesses(tmp_path):
    files = ["day1/C1.MP4", "day2/C1.MP4", "x/cafe\u0301.mov", "x/twin.mov", "y/twin.mov"]
    for name in [*files, "x/copy.mov", "y/copy.mov"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        text = "" if "copy" in name else name * len(name) + name[0] * 9
        (tmp_path / name).write_text(text, "utf-8")
    (tmp_path / "y/twin.mov").write_text("another")
    names = [
        "D:\\card\\day2\\c1.mp4",
        "file:///old/caf%C3%A9.mov",
        "/o/copy.mov",
        "/o/twin.mov",
        "/o/no.mov",
    ]
    edit = timeline(video(*(clip(name, 0, 5) for name in names), title(5)))
    edit.tracks[0][-1].media_reference.metadata["Resolve_OTIO"] = {"Media Url": "E:\\day1\\C1.MP4"}
    (relinker := Relinker([tmp_path], FakeEngine().probe)).relink(edit, tmp_path)
    urls = (item.media_reference.target_url.replace(os.sep, "/") for item in edit.find_clips())
    found = [url.removeprefix(f"{tmp_path.as_posix()}/") for url in urls]
    assert found == [files[1], files[2], "x/copy.mov", *names[3:], files[0]]
    assert "twin.mov: could be" in relinker.notes[1]


def relinked(tmp_path, path, *files):
    for file in files:
        file.path.parent.mkdir(exist_ok=True)
        file.path.write_text(str(file.path))
    document = open_document(path, FakeEngine(*files).probe, ReadOptions([tmp_path]))
    (item, *_) = document.timeline.find_clips()
    return Path(decode_file_url(item.media_reference.target_url)).parent.name, " ".join(
        document.notes
    )


def exports_of_a_lost_file(folder):
    lost = folder / "lost/C1.MP4"
    stated = timeline(video(clip(lost, 25, 750, available=frames(0, 1500))))
    tracks = [kdenlive.track(kdenlive.entry("f2", 25, 774))]
    return [
        save(stated, folder / "stated.otio"),
        save(timeline(video(clip(lost, 25, 750))), folder / "bare.otio"),
        fcpxml(
            folder, '<asset-clip ref="lost/C1.MP4" offset="0s" duration="30s"/>', ["lost/C1.MP4"]
        ),
        xmeml(folder, [xmeml_item(lost)]),
        kdenlive.project(folder / "a.kdenlive", [kdenlive.file("f2", lost)], tracks),
        edl(folder, edl_event("00:00:20:00 00:00:24:00"), f"* FROM CLIP: {lost}"),
    ]


@pytest.mark.parametrize("number", range(6))
def test_relinking_takes_only_the_namesake_that_the_timeline_describes(tmp_path, number):
    path, short = (
        exports_of_a_lost_file(tmp_path)[number],
        media_in(tmp_path / "other", "C1.MP4", 3),
    )
    folder, notes = relinked(tmp_path, path, short)
    assert folder == "lost" and f"other{os.sep}C1.MP4, which lasts 0:03" in notes
    assert relinked(tmp_path, path, short, media_in(tmp_path / "right", "C1.MP4"))[0] == "right"


def test_namesakes_of_one_length_are_told_apart_by_timecode(tmp_path):
    item = clip("/lost/C1.MP4", 180_000, 25, available=frames(180_000, 1500))
    path = save(timeline(video(item)), tmp_path / "a.otio")
    files = [media_in(tmp_path / f"hour{n}", "C1.MP4", start=F(3600 * n)) for n in (1, 2, 3)]
    assert relinked(tmp_path, path, files[0])[0] == "lost"
    assert relinked(tmp_path, path, *files)[0] == "hour2"


def test_a_file_that_ends_before_the_clip_starts_is_not_taken_for_it(tmp_path):
    engine = FakeEngine(media_in(tmp_path, "a.mov", 3))
    edit = Edit(timeline(video(clip(tmp_path / "a.mov", 500, 25))), tmp_path, engine.probe)
    assert "lasts 0:03, and the timeline plays it from 0:20" in edit.skipped[0].reason
