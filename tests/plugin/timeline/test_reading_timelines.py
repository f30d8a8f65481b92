"""Tests which range of which media file a timeline shows at each moment."""

import json
from fractions import Fraction as F
from pathlib import Path

import pytest
from opentimelineio import schema

from nextcut.formats.otio.serialization import read_timeline
from nextcut.timeline.edit import Edit
from nextcut.timeline.media_index import media_origin
from nextcut.timeline.media_paths import media_path
from nextcut.timeline.placements import find_placements
from nextcut.timeline.times import FrameGrid, to_seconds
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.time import Span
from nextcut_proto.values import FilesResult, MediaInfo, VideoInfo
from timelines import as_json, audio, clip, dissolve, frames, gap, save, timeline, title, video

FOLDER = Path("/project").absolute()


def probe(paths):
    """Every file is a minute at 25; those named tc start at 01:00:00:00."""
    return FilesResult(
        tuple(
            MediaInfo(
                path,
                F(60),
                VideoInfo(F(25), 16, 9, transparent=path.stem == "logo"),
                F(3600 * (path.stem == "tc")),
            )
            for path in paths
        ),
        (),
    )


def seen(*tracks, until=1000):
    edit = Edit(timeline(*tracks), FOLDER, probe)
    ranges = edit.readable_ranges(edit.shots_within(Span(F(0), F(until))))
    return [(shot.path.stem, shot.span.start * 25, shot.span.end * 25) for shot in ranges]


def test_the_top_picture_is_seen():
    lower, upper = video(clip("a", 100, 100)), video(gap(20), clip("b", 0, 30))
    assert seen(lower, upper) == [("a", 100, 120), ("b", 0, 30), ("a", 150, 200)]


def test_the_context_ends_at_the_position():
    assert seen(video(clip("a", 10, 50), clip("b", 10, 50)), until=3) == [
        ("a", 10, 60),
        ("b", 10, 35),
    ]


def test_titles_overlays_sound_and_disabled_clips_hide_nothing():
    off, muted = clip("b", 0, 50), video(clip("c", 0, 50))
    off.enabled = muted.enabled = False
    above = video(title(50)), video(clip("logo", 0, 50)), video(off), muted, audio(clip("d", 0, 50))
    assert seen(video(clip("a", 0, 50)), *above) == [("a", 0, 50)]


def test_the_last_shot_ends_before_trailing_gaps_titles_and_music():
    tracks = video(gap(25), clip("a", 0, 50), gap(25), title(50)), audio(clip("music", 0, 900))
    assert Edit(timeline(*tracks), FOLDER, probe).end_of_last_shot == 3


@pytest.mark.parametrize(
    ("speed", "source"), [(2.5, (100, 150)), (0.5, (100, 110)), (-2, (140, 180)), (0, (100, 100))]
)
def test_speed_changes_how_much_media_plays(speed, source):
    assert seen(video(clip("a", 100, 40, speed=speed)), until=F(20, 25)) == [("a", *source)]


def test_nested_stacks_are_trimmed_and_retimed():
    inner = [video(clip("a", 0, 40), clip("b", 100, 60, speed=2)), audio(clip("c", 0, 100))]
    effects = [schema.LinearTimeWarp(time_scalar=2)]
    compound = schema.Stack(children=inner, source_range=frames(30, 20), effects=effects)
    assert seen(video(gap(7), compound)) == [("a", 30, 40), ("b", 100, 160)]


@pytest.mark.parametrize(
    ("start", "available"),
    [
        (90_050, frames(86_400, 1440, 24)),
        (90_050, None),
        (90_050, frames(0, 1500)),
        (50, frames(0, 1500)),
        (50, frames(0, 0, 0)),
        (50, None),
    ],
)
def test_source_timecode_is_taken_off_however_it_was_written(start, available):
    assert seen(video(clip("tc", start, 25, available=available))) == [("tc", 50, 75)]


def test_values_a_hair_low_are_whole_frames():
    assert seen(video(clip("a", 339.99999999999994, 10))) == [("a", 340, 350)]


def test_used_ranges_include_hidden_clips_and_the_frames_under_a_dissolve():
    lower = video(clip("a", 50, 50), dissolve(5, 10), clip("b", 50, 50))
    used = Edit(timeline(lower, video(clip("c", 0, 100))), FOLDER, probe).used_ranges
    spans = [(use.path.stem, use.span.start * 25, use.span.end * 25) for use in used]
    assert spans == [("a", 50, 110), ("b", 45, 100), ("c", 0, 100)]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("/day 1/café #2 100%20.mov", "/day 1/café #2 100%20.mov"),
        ("file:///day%201/caf%C3%A9%20%232.mov", "/day 1/café #2.mov"),
        ("file://localhost/a.mov", "/a.mov"),
        ("file:///X:/a%20b/c.mov", "X:/a b/c.mov"),
        ("file://localhost/S%3a/c.mov", "S:/c.mov"),
        ("file://S:/c.mov", "S:/c.mov"),
        ("file://nas/share/c.mov", "//nas/share/c.mov"),
        ("file:////nas/share/c.mov", "//nas/share/c.mov"),
        ("file://///nas/share/c.mov", "//nas/share/c.mov"),
        ("file://localhost///nas/share/c.mov", "//nas/share/c.mov"),
        ("D:\\a\\c.mov", "D:\\a\\c.mov"),
        ("./c.mov", FOLDER / "c.mov"),
        ("file://c.MP4", FOLDER / "c.MP4"),
    ],
)
def test_each_editors_spelling_of_a_path(written, meant):
    assert media_path(clip(written, 0, 1), FOLDER) == Path(meant)


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    written = as_json(timeline(video(clip("é.mov", 0, 5))))
    text = json.dumps(written, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "a.OTIO").write_bytes(text.encode("utf-8-sig"))
    assert as_json(read_timeline(tmp_path / "a.OTIO")) == written


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is damaged"),
        (b'{"OTIO_SCHEMA": "Timeline.1", "tra', "is damaged"),
        (b'{"OTIO_SCHEMA": "Timeline.1", "tracks": 3}', "is damaged"),
        (b'{"OTIO_SCHEMA": "Timeline.9"}', "needs a newer"),
        (b"[1, 2]", "exactly one timeline"),
        (b"\xff\xfe{\x00", "not UTF-8"),
    ],
)
def test_a_broken_timeline_gets_one_line(tmp_path, content, cause):
    (tmp_path / "a.otio").write_bytes(content)
    with pytest.raises(UnreadableFileError, match=rf"a\.otio: .*{cause}[^\n]*$"):
        read_timeline(tmp_path / "a.otio")


@pytest.mark.parametrize(("count", "rate"), [(5, "nan"), (5, "inf"), (5, 0), (-5, 25)])
def test_a_clip_without_a_valid_length_is_refused(tmp_path, count, rate):
    path = save(timeline(video(clip("a.mov", 0, count, rate))), tmp_path / "a.otio")
    with pytest.raises(UnreadableFileError, match=r"'a\.mov' has no valid length"):
        read_timeline(path)


def test_a_real_cameras_start_timecode_is_taken_off(data):
    first = find_placements(read_timeline(data / "timelines/resolve_interview_linked_av.otio"))[0]
    info = MediaInfo(FOLDER / "a.mp4", F(26_616, 25), None, F(186_262, 25))
    assert first.source.shifted(-media_origin(first.item, info)) == Span(F(294, 25), F(326, 25))


def test_real_resolve_clips_map_to_the_right_media_time(data):
    def only_clip(name):
        (placement,) = find_placements(read_timeline(data / "timelines" / name))
        origin = to_seconds(placement.item.media_reference.available_range.start_time)
        return placement.source.shifted(-origin)

    assert only_clip("resolve_clip_24_in_25_start_tc.otio") == Span(F("1.28"), F("3.04"))
    fast = read_timeline(data / "timelines" / "resolve_clip_speed_250.otio")
    assert only_clip("resolve_clip_speed_250.otio").duration * FrameGrid.from_timeline(
        fast
    ).rate == F("427.5")
