"""Tests reading and writing EDLs."""

from dataclasses import replace
from fractions import Fraction as F

import pytest

from clips import NTSC
from exports import edl, edl_event
from fake_engine import (
    FOLDER,
    FakeEngine,
    media_in,
    media_info,
    read_cuts,
    run_next,
    write_one_story,
)
from messages import raises_in_terminal
from nextcut.formats.read import ReadOptions
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.time import Span
from nextcut_proto.timecode import frames_from_timecode
from timelines import (
    audio,
    clip,
    save,
    timeline,
    video,
)

PREMIERE_EDL = """TITLE: Cut
FCM: DROP FRAME

001  AX       V     C        01:00:59:20 01:01:00:10 01:00:00:00 01:00:00:18
001  AX       AA    C        01:00:59:20 01:01:00:10 01:00:00:00 01:00:00:18
* FROM CLIP NAME: A.MOV

002  AX       V     C        01:01:00:10 01:01:00:10 01:00:00:18 01:00:00:18
002  AX       V     D    010 01:00:51:00 01:00:52:00 01:00:00:18 01:00:01:18
* FROM CLIP NAME: A.MOV
* TO CLIP NAME: b
003  AX       NONE  C        01:00:51:00 01:00:52:00 01:00:00:18 01:00:01:18
AUD  3
"""


@pytest.mark.parametrize("spelling", [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_an_edl_finds_its_media_by_name_and_takes_their_rate(tmp_path, spelling):
    (tmp_path / "card").mkdir()
    start, files = frames_from_timecode("01:00:50;00", NTSC) / NTSC, []
    for name in ("a.mov", "b.mov"):
        (path := tmp_path / "card" / name).touch()
        files.append(replace(media_info(name, NTSC, start, label="01:00:50;00"), path=path))
    (path := tmp_path / "a.edl").write_text(PREMIERE_EDL, spelling[0], newline=spelling[1])
    seen, heard = read_cuts(path, FakeEngine(*files), NTSC, ReadOptions(bin=[tmp_path / "card"]))
    assert (seen, heard) == ([("a.mov", 0, 290, 308), ("b.mov", 18, 30, 60)], seen[:1])
    engine = FakeEngine(files[0], replace(media_info("", F(25)), path=files[1].path))
    with raises_in_terminal(UnreadableFileError, r"does not state its frame rate.*--rate"):
        read_cuts(path, engine, hints=ReadOptions([tmp_path]))
    with pytest.raises(UnreadableFileError, match="does not add up at 25 "):
        read_cuts(path, engine, hints=ReadOptions([tmp_path], rate=F(25)))


def test_an_edl_at_half_its_footages_rate_is_not_misread(tmp_path):
    engine = FakeEngine(media_info("a.mov", F(50), F(0)))
    edit = timeline(video(*(clip(FOLDER / "a.mov", 100 + first, 3) for first in range(0, 21, 7))))
    run_next(save(edit, tmp_path / "in.otio"), out := tmp_path / "out.edl", engine, top=1)
    assert read_cuts(out, engine)[0][1] == ("a.mov", 3, 107, 110)
    out.write_text(out.read_text().partition("004")[0])
    with raises_in_terminal(UnreadableFileError, "--rate"):
        read_cuts(out, engine)


@pytest.mark.parametrize(
    ("source", "motion", "plays"),
    [
        ("00:00:10:00 00:00:14:00", "050.0 00:00:10:00", (250, 450)),
        ("00:00:10:00 00:00:18:00", "050.0 00:00:10:00", (250, 450)),
        ("00:00:10:00 00:00:14:00", "012.5 00:00:10:00", (250, 300)),
        ("00:00:10:00 00:00:14:00", "000.0 00:00:10:00", (250, 250)),
        ("00:00:09:24 00:00:13:24", "-025.0 00:00:09:24", (150, 250)),
        ("00:00:06:00 00:00:10:00", "-025.0 00:00:09:24", (150, 250)),
        ("00:00:00:00 00:00:04:00", "-025.0 00:00:00:00", (0, 100)),
    ],
)
def test_an_m2_line_sets_the_speed_whatever_the_source_out_says(tmp_path, source, motion, plays):
    path = edl(tmp_path, edl_event(source), f"M2   AX       {motion}", "* FROM CLIP NAME: a.mov")
    assert read_cuts(path)[0] == [("a.mov", 0, *plays)]


def test_an_m2_line_may_only_state_the_rate_of_a_file(tmp_path):
    lines = (
        edl_event("00:00:10:40 00:00:14:40"),
        "M2 AX 050.0 00:00:10:40",
        "* FROM CLIP NAME: a.mov",
    )
    engine = FakeEngine(media_in(tmp_path, "a.mov", rate=F(50)))
    assert read_cuts(edl(tmp_path, *lines), engine)[0] == [("a.mov", 0, 270, 370)]


def test_an_edls_dissolves_black_keys_and_further_tracks_keep_their_places(tmp_path):
    later = "01:00:04:00 01:00:06:00"
    path = edl(
        tmp_path,
        "001  BL V C 00:00:00:00 00:00:00:00 01:00:00:00 01:00:00:00",
        edl_event("00:00:01:00 00:00:05:00", "D 025"),
        "* FROM CLIP NAME: a.mov",
        edl_event("00:00:05:00 00:00:05:00", "C", "01:00:04:00 01:00:04:00", number=2),
        edl_event("00:00:20:00 00:00:22:00", "D 010", later, number=2),
        "M2   AX 050.0 00:00:20:00",
        "* FROM CLIP NAME: a.mov",
        "* TO CLIP NAME: b.mov",
        edl_event("00:00:30:00 00:00:32:00", "C", later, "NONE", 3),
        "AUD  3",
        "* FROM CLIP NAME: music.wav",
        edl_event("00:00:00:00 00:00:02:00", "K 000", later, number=4),
        "* FROM CLIP NAME: key.mov",
    )
    assert read_cuts(path) == [
        [("a.mov", 0, 25, 125), ("b.mov", 100, 500, 600)],
        [("music.wav", 100, 750, 800)],
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (edl_event("00:00:10:00 00:00:19:00"), "event 001 differ"),
        ("001  AX V C 00:00:10:00 01:00:00:00", "line 3 is no event"),
    ],
)
def test_an_event_that_does_not_add_up_is_refused(tmp_path, line, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        read_cuts(edl(tmp_path, line, "* FROM CLIP NAME: a.mov"))


def test_an_edl_in_a_windows_code_page_finds_its_media(tmp_path):
    path = edl(
        tmp_path, edl_event("00:00:00:00 00:00:04:00"), "* FROM CLIP NAME: Interview Müller.mov"
    )
    path.write_bytes(path.read_text("utf-8").encode("cp1252"))
    assert read_cuts(path)[0] == [("Interview Müller.mov", 0, 0, 100)]


def test_no_comment_makes_premiere_name_a_clip_unknown(tmp_path):
    source = save(timeline(video(clip(tmp_path / "a.mov", 0, 50))), tmp_path / "a.otio")
    text = write_one_story(source, tmp_path / "out.edl", FakeEngine(), Span(F(0), F(2))).read_text()
    assert [line for line in text.splitlines() if line.startswith("* FROM")] == [
        "* FROM CLIP NAME:  a.mov"
    ]


def test_an_edl_keeps_the_sound_that_runs_under_a_cutaway_and_the_music(tmp_path):
    a, b, c = (tmp_path / name for name in ("a.mov", "b.mov", "c.wav"))
    tracks = video(clip(a, 0, 50), clip(b, 0, 50)), audio(clip(a, 0, 100)), audio(clip(c, 9, 100))
    source = save(timeline(*tracks), tmp_path / "a.otio")
    out = write_one_story(source, tmp_path / "out.edl", FakeEngine(), Span(F(0), F(4)))
    assert read_cuts(out) == read_cuts(source)
