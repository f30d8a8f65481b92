"""Tests what must hold for several timeline formats alike, read and written."""

from dataclasses import replace
from fractions import Fraction as F

import opentimelineio as otio
import pytest
from lxml import etree
from opentimelineio import schema
from opentimelineio.opentime import RationalTime

import kdenlive_projects as kdenlive
from clips import FILM, NTSC
from fake_engine import FOLDER, FakeEngine, media_in, media_info, read_cuts, run_next
from nextcut.formats.read import open_document
from nextcut.formats.write import Target
from nextcut.timeline.assemble import LabelledSpan, assemble_markers
from nextcut.timeline.media_index import MediaIndex
from nextcut.workflows.stories.export import export_stories
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_proto.errors import BadRequestError, UnreadableFileError
from nextcut_proto.time import Span
from nextcut_proto.timecode import frames_from_timecode
from nextcut_proto.values import Story, VideoInfo
from timelines import (
    audio,
    clip,
    dissolve,
    frames,
    gap,
    save,
    timeline,
    title,
    two_shot_edit,
    video,
)

SUFFIXES = [".otio", ".xml", ".fcpxml", ".edl", ".kdenlive", ".mlt"]
NASTY = 'Tom\'s <b>"best"</b> & \x07\n002  AX V C 01:00:00:00'
EDIT = [("a.mov", 0, 10, 60), ("b.mov", 50, 20, 120)]
SHOT = ("s1.mov", 150, 50, 100)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("rate", "label"),
    [
        (F(25), "10:00:00:00"),
        (NTSC, "04:18:37;25"),
        (NTSC, "01:00:00:00"),
        (FILM, "01:00:00:07"),
        (F(30), "00:10:00;00"),
        (F(25), "00:10:00;00"),
        (2 * NTSC, "00:11:00;04"),
    ],
)
def test_stories_come_back_as_the_same_frames(tmp_path, suffix, rate, label):
    source = media_info(
        "Tom's é & co.mov", rate, frames_from_timecode(label, rate) / rate, label=label
    )
    spans = [(7, 1201), (1300, 1301), (1333, 1409)]
    ranges = [LabelledSpan(Span(a / rate, b / rate), NASTY, NASTY) for a, b in spans]
    path = tmp_path / f"out{suffix}"
    Target.of(str(path), None, None).write_ranges(source, ranges, path)
    cuts = [(source.path.name, at, *span) for at, span in zip((0, 1194, 1195), spans, strict=True)]
    assert read_cuts(path, FakeEngine(source), rate) == [cuts, cuts]
    edit = open_document(path, FakeEngine(source).probe).timeline
    markers = [m for item in (edit.tracks, *edit.find_clips()) for m in item.markers]
    if suffix != ".mlt":
        assert any('Tom\'s <b>"best"</b> & ' in m.name + m.comment for m in markers)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_sound_file_and_a_photo_can_be_written_in_each_format(tmp_path, suffix):
    sound = replace(media_info("a.wav", start=F(3600)), video=None, timecode_label="")
    photo = replace(
        media_info("s1.mov", start=F(0), tracks=()), duration=F(0), video=VideoInfo(None, 8, 8)
    )
    engine, path = FakeEngine(sound, photo), tmp_path / f"out{suffix}"
    Target.of(str(path), None, None).write_ranges(
        sound, [LabelledSpan(Span(F(2), F(5)), "t")], path
    )
    assert read_cuts(path, engine) == [[], [("a.wav", 0, 50, 125)]]
    run_next(save(two_shot_edit(), tmp_path / "in.otio"), path, engine, top=1)
    assert read_cuts(path, engine) == [[*EDIT, ("s1.mov", 150, 0, 50)], EDIT]


@pytest.mark.parametrize("suffix", [".xml", ".fcpxml", ".kdenlive"])
def test_stories_of_subtitles_alone_are_markers(tmp_path, suffix):
    marked = assemble_markers("talk", [LabelledSpan(Span(F(2), F(5)), "A topic")])
    Target(suffix).write(marked, MediaIndex(tmp_path, {}), path := tmp_path / f"out{suffix}")
    assert "A topic" in etree.tostring(etree.parse(path)).decode()


@pytest.mark.parametrize("suffix", [".xml", ".fcpxml", ".edl"])
def test_otios_own_readers_see_the_same_cuts(tmp_path, suffix):
    run_next(save(two_shot_edit(), tmp_path / "in.otio"), out := tmp_path / f"out{suffix}", top=1)
    read = otio.adapters.read_from_file(str(out), **({"rate": 25} if suffix == ".edl" else {}))
    (read,) = read if isinstance(read, schema.SerializableCollection) else [read]
    for track in (read.video_tracks()[0], read.audio_tracks()[0]):
        ranges = [item.source_range for item in track.find_clips()]
        assert ranges == [frames(10, 50), frames(20, 100), frames(90_050, 50)]


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_a_plain_edit_is_written_whole_again_and_again(tmp_path, suffix):
    engine, one, two = FakeEngine(), tmp_path / f"1{suffix}", tmp_path / f"2{suffix}"
    notes = run_next(save(two_shot_edit(), tmp_path / "in.otio"), one, engine)
    assert read_cuts(one, engine) == [[*EDIT, SHOT]] * 2
    notes += run_next(one, two, engine)
    assert read_cuts(two, engine) == [[*EDIT, SHOT, ("s1.mov", 200, 50, 100)]] * 2
    assert not any("only what is new" in note for note in notes)
    assert {use.path.name for use in engine.request.used} == {"a.mov", "b.mov", "s1.mov"}
    edit = open_document(two, engine.probe).timeline
    options = [item.name for item in edit.find_clips() if item.name in ("s2.mov", "s3.mov")]
    listed = [m for m in edit.tracks.markers if "option 3: s3.mov from 0:02.00" in m.comment]
    assert (len(options), len(listed)) == ((0, 1) if suffix in (".edl", ".kdenlive") else (4, 0))
    if suffix != ".kdenlive":
        assert edit.global_start_time.value == 90_000


@pytest.mark.parametrize("suffix", [".xml", ".fcpxml", ".edl", ".kdenlive"])
@pytest.mark.parametrize("lost", ["titles", "transitions", "speed changes", "effects"])
def test_where_a_format_would_lose_something_only_the_new_shot_is_written(tmp_path, suffix, lost):
    edit, engine = two_shot_edit(*[video(title(10))] * (lost == "titles")), FakeEngine()
    track = edit.tracks[0]
    track[0].effects.extend([schema.Effect("blur")] * (lost == "effects"))
    track[0].effects.extend([schema.LinearTimeWarp(time_scalar=2)] * (lost == "speed changes"))
    track[1:1] = [dissolve()] * (lost == "transitions")
    (note,) = run_next(save(edit, tmp_path / "in.otio"), out := tmp_path / f"out{suffix}", engine)
    assert (
        f"only what is new, at its place, because a copy of the edit would lose its {lost}" in note
    )
    # An EDL starts at its first event.
    shot = ("s1.mov", 0, 50, 100) if suffix == ".edl" else SHOT
    assert read_cuts(out, engine) == [[shot]] * 2
    assert suffix != ".edl" or "01:00:06:00 01:00:08:00" in out.read_text()


@pytest.mark.parametrize("suffix", [".xml", ".fcpxml", ".edl", ".kdenlive"])
def test_an_offline_clip_and_a_range_used_twice_are_kept(tmp_path, suffix):
    twice = [clip(FOLDER / "a.mov", 10, 50) for _ in range(2)]
    edit = timeline(video(clip("D:\\card\\gone.mov", 5, 20), twice[0], gap(5), twice[1]))
    run_next(save(edit, tmp_path / "in.otio"), out := tmp_path / f"out{suffix}", top=1)
    written = open_document(out, FakeEngine().probe).timeline
    kept = written.video_tracks()[0].find_clips()
    url = kept[0].media_reference.target_url.replace("\\", "/")
    assert url.endswith("D%3a/card/gone.mov" if suffix == ".xml" else "D:/card/gone.mov")
    assert [item.range_in_parent() for item in kept[:3]] == [
        frames(0, 20),
        frames(20, 50),
        frames(75, 50),
    ]


def test_a_rate_without_timecode_is_refused_where_the_format_needs_it(tmp_path):
    source, ranges = media_info("a.mov", F(120), F(0)), [LabelledSpan(Span(F(0), F(1)), "")]
    with pytest.raises(BadRequestError, match="120 frames a second has none"):
        Target(".xml").write_ranges(source, ranges, tmp_path / "a.xml")
    Target(".fcpxml").write_ranges(source, ranges, tmp_path / "a.fcpxml")
    assert read_cuts(tmp_path / "a.fcpxml", FakeEngine(source), 120)[0] == [("a.mov", 0, 0, 120)]


@pytest.mark.parametrize("suffix", [".xml", ".fcpxml", ".kdenlive", ".edl", ".otioz"])
@pytest.mark.parametrize(
    "content", ["", "<xmeml><sequence>", "<html/>", "<mlt/>", "<fcpxml/>", "1 2"]
)
def test_a_broken_file_gets_one_line(tmp_path, suffix, content):
    (path := tmp_path / f"a{suffix}").write_text(content)
    with pytest.raises(UnreadableFileError, match=rf"^[^\n]*a\{suffix}: [^\n]+$"):
        open_document(path, FakeEngine().probe)


def test_shots_of_other_rates_fill_whole_frames_and_end_with_their_sound(tmp_path):
    engine = FakeEngine(media_info("s2.mov", FILM, F(0)))
    source = save(timeline(start=RationalTime(108_000, float(NTSC))), tmp_path / "in.otio")
    run_next(source, out := tmp_path / "out.xml", engine, fill=4)
    seen, heard = read_cuts(out, engine, NTSC)
    assert seen == heard
    assert all(value.denominator == 1 for _, *values in seen for value in values)
    assert all(2 <= first / NTSC < 2.05 and 3.95 < end / NTSC < 4.01 for *_, first, end in seen)
    assert [at for _, at, *_ in seen[1:]] == [at + end - first for _, at, first, end in seen[:-1]]


def test_resolves_and_kdenlives_speed_ramps_are_followed(tmp_path):
    ramp = clip(tmp_path / "a.mov", 25, 50)
    keys = [[0.0, 0.0], [2.0, 1.0], [10.0, 17.0]]
    ramp.effects.append(schema.TimeEffect(metadata={"Resolve_OTIO": {"Key Frames": keys}}))
    expected = [("a.mov", 0, 12.5, 25), ("a.mov", 25, 25, 75)]
    assert read_cuts(save(timeline(video(ramp)), tmp_path / "a.otio"))[0] == expected
    link = kdenlive.properties({"mlt_service": "timeremap", "time_map": "0=0;50=1;250=17"})
    file = kdenlive.file("f2", tmp_path / "a.mov").replace(
        "</chain>", f"<link>{link}</link></chain>"
    )
    tracks = [kdenlive.track(kdenlive.entry("f2", 25, 74))]
    assert read_cuts(kdenlive.project(tmp_path / "a.kdenlive", [file], tracks))[0] == expected


@pytest.mark.parametrize("suffix", [".xml", ".fcpxml", ".edl", ".kdenlive", ".mlt"])
@pytest.mark.parametrize("speed", [2, 0.5, -1])
def test_stories_keep_a_retimed_clip_in_every_format(tmp_path, suffix, speed):
    engine = FakeEngine(media_in(tmp_path, "a.mov", start=F(3600)))
    tracks = (k(clip(tmp_path / "a.mov", 90_100, 100, speed=speed)) for k in (video, audio))
    source = save(timeline(*tracks), tmp_path / "a.otio")
    found = StorySet(
        source, [Story(Span(F(0), F(4)), 1, "All")], None, SourceTimeline.read(source, engine)
    )
    (path,) = export_stories(found, str(tmp_path / f"out{suffix}")).files
    assert (
        read_cuts(path, engine)
        == read_cuts(source, engine)
        == [[("a.mov", 0, 100, 100 + 100 * abs(speed))]] * 2
    )
