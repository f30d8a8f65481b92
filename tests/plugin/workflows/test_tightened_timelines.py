"""Tests that a tightened story is its kept ranges in every format."""

import csv
import zipfile
from fractions import Fraction as F
from itertools import accumulate

import pytest
from opentimelineio import schema

import kdenlive_projects as kdenlive
from clips import NTSC
from fake_engine import FakeEngine, media_in, read_cuts
from nextcut.formats.read import open_document
from nextcut.timeline.cut_list import CutList
from nextcut.timeline.media_index import MediaIndex
from nextcut.workflows.stories.export import export_chapters, export_stories
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_proto.tightening import Removal, RemovalKind
from nextcut_proto.time import Span
from nextcut_proto.values import Story, TrimResult
from timelines import audio, clip, frames, gap, load, save, timeline, video

SUFFIXES = (".otio", ".kdenlive", ".mlt", ".xml", ".fcpxml", ".edl")


def story_set(stories, removed, rate, media=None, source=None):
    """The stories and the removals are pairs of frames."""
    return StorySet(
        (media or source).path,
        [Story(Span(a / rate, b / rate), 1, f"From {a}") for a, b in stories],
        media,
        source,
        removals=[Removal(Span(a / rate, b / rate), RemovalKind.PAUSE) for a, b in removed],
    )


def end_to_end(name, kept, shift=0):
    starts = accumulate((b - a for a, b in kept), initial=0)
    return [(name, at, a + shift, b + shift) for at, (a, b) in zip(starts, kept, strict=False)]


def markers(path, engine):
    written = open_document(path, engine.probe).timeline
    cuts = CutList.from_timeline(written, MediaIndex(path.parent, engine.known))
    return [(marker.start_frame, marker.text[:9]) for marker in cuts.all_markers()]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_hundreds_of_cuts_in_a_file_keep_their_frames(tmp_path, suffix):
    media = media_in(tmp_path, "a.mov", 200, rate=NTSC, start=108_000 / NTSC)
    media.path.touch()
    removed = [(n + 7, n + 10) for n in range(100, 3100, 10)]
    found = story_set([(2100, 3100), (100, 1100)], removed, NTSC, media)
    written = export_stories(found, str(path := tmp_path / f"out{suffix}"))
    kept = [(n, n + 7) for n in (*range(100, 1100, 10), *range(2100, 3100, 10))]
    assert read_cuts(path, FakeEngine(media), NTSC) == [end_to_end("a.mov", kept)] * 2
    assert not written.notes
    if suffix != ".mlt":
        assert markers(path, FakeEngine(media)) == [(0, "From 100:"), (700, "From 2100")]


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_every_track_of_a_timeline_is_cut_at_the_same_frames(tmp_path, suffix):
    a, b, voice = (tmp_path / name for name in ("a.mov", "b.mov", "voice.mov"))
    edit = timeline(
        video(clip(a, 0, 500)), video(gap(100), clip(b, 0, 100)), audio(clip(voice, 30, 500))
    )
    source = SourceTimeline.read(save(edit, tmp_path / "edit.otio"), FakeEngine())
    found = story_set([(50, 300)], [(0, 60), (90, 110), (150, 160)], F(25), source=source)
    export_stories(found, str(path := tmp_path / f"out{suffix}"))
    cutaway = [("b.mov", 30, 10, 50), ("b.mov", 70, 60, 100)]
    assert read_cuts(path) == [
        [("a.mov", 0, 60, 90), *cutaway, ("a.mov", 110, 200, 300)],
        end_to_end("voice.mov", [(60, 90), (110, 150), (160, 300)], 30),
    ]


def test_the_users_markers_appear_once_and_none_is_cut_out(tmp_path):
    edit = timeline(video(clip(tmp_path / "a.mov", 0, 500)))
    marked = {"across": (20, 100), "in a pause": (55, 0), "at the end": (195, 0)}
    edit.tracks.markers.extend(schema.Marker(name, frames(*at)) for name, at in marked.items())
    source = SourceTimeline.read(save(edit, tmp_path / "edit.otio"), FakeEngine())
    found = story_set([(10, 200)], [(50, 60), (190, 200)], F(25), source=source)
    export_stories(found, str(path := tmp_path / "out.otio"))
    assert [(m.name, m.marked_range) for m in load(path).tracks.markers] == [
        ("From 10", frames(0, 1)),
        ("across", frames(10, 90)),
        ("in a pause", frames(40, 0)),
        ("at the end", frames(169, 1)),
    ]


def test_a_kdenlive_project_gets_a_nested_cut_for_each_range(tmp_path):
    cut = kdenlive.entry("f2", 100, 599)
    tracks = [kdenlive.track(cut, sound=True), kdenlive.track(cut)]
    files = [kdenlive.file("f2", tmp_path / "a.mov")]
    project = kdenlive.project(tmp_path / "edit.kdenlive", files, tracks)
    source = SourceTimeline.read(project, FakeEngine())
    found = story_set([(50, 300)], [(90, 110), (150, 160)], F(25), source=source)
    export_stories(found, str(path := tmp_path / "out.kdenlive"))
    assert read_cuts(path) == [end_to_end("a.mov", [(50, 90), (110, 150), (160, 300)], 100)] * 2
    assert markers(path, FakeEngine()) == [(0, "From 50: ")]


@pytest.mark.parametrize("is_timeline", [False, True])
def test_a_bundle_holds_what_was_cut_out_of_a_story(tmp_path, is_timeline):
    media, asked = media_in(tmp_path, "a.mov"), []

    def trim(request, write):
        asked.append(request.range.span)
        return TrimResult(request.range.span)

    edit = save(timeline(video(clip(media.path, 0, 1500))), tmp_path / "edit.otio")
    origin = (None, SourceTimeline.read(edit, FakeEngine())) if is_timeline else (media, None)
    found = story_set([(10, 30), (45, 50)], [(12, 25)], F(1), *origin)
    export_stories(found, str(path := tmp_path / "out.otioz"), trim=trim)
    assert asked == [Span(F(8), F(32)), Span(F(43), F(52))]
    with zipfile.ZipFile(path) as bundle:
        assert sum(name.startswith("media/") for name in bundle.namelist()) == 2


def test_an_edl_of_too_many_events_is_whole_and_says_so(tmp_path):
    media = media_in(tmp_path, "a.mov", 200)
    media.path.touch()
    found = story_set([(0, 3000)], [(n + 2, n + 3) for n in range(0, 3000, 3)], F(25), media)
    (note,) = export_stories(found, str(path := tmp_path / "out.edl")).notes
    assert "1000 events" in note
    assert read_cuts(path, FakeEngine(media))[0][-1] == ("a.mov", 1998, 2997, 2999)


def test_the_table_and_the_chapters_count_tightened_time(tmp_path):
    media = media_in(tmp_path, "a.mov", 200)
    found = story_set([(0, 40), (50, 80), (100, 130)], [(10, 25), (70, 80)], F(1), media)
    export_stories(found, str(table := tmp_path / "out.csv"))
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [(row["end"], row["length"], row["kept"]) for row in rows] == [
        ("40.000", "25.000", "0.000-10.000; 25.000-40.000"),
        ("70.000", "20.000", "50.000-70.000"),
        ("130.000", "30.000", "100.000-130.000"),
    ]
    export_chapters(found, chapters := tmp_path / "out.txt", of_the_cut=True)
    assert chapters.read_text().splitlines() == ["0:00 From 0", "0:25 From 50", "0:45 From 100"]


def test_no_range_is_a_sliver_and_no_story_is_lost(tmp_path):
    media = media_in(tmp_path, "a.mov")
    found = story_set([(F(19, 2), 50), (100, 110)], [(10, 20), (90, 120)], F(25), media)
    assert [r.kept for r in found.labelled_ranges()] == [
        [Span(F(20, 25), F(2))],
        [Span(F(4), F(110, 25))],
    ]
