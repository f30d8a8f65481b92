"""Tests `nextcut stories --ranges` on tables as people type them and spreadsheets save them."""

import csv
import io
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import pytest

from editing_engine import InProcess
from fake_engine import media_in, read_cuts
from nextcut_proto.time import Span
from timelines import audio, clip, save, timeline, video

NTSC = F(30000, 1001)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    command = InProcess(monkeypatch, capsys)
    for info in (
        media_in(tmp_path, "long.mp4", seconds=7200),
        media_in(tmp_path, "ntsc.mp4", rate=NTSC),
        media_in(tmp_path, "camera.mov", start=F(3600)),
        replace(media_in(tmp_path, "a.wav"), video=None),
    ):
        command.engine.known[info.path] = info
    edit = timeline(*(kind(clip("a.mp4", 0, 1500)) for kind in (video, audio)))
    save(edit, tmp_path / "edit.otio")
    return command


def read(run, text, source="a.mp4", options="", encoding="utf-8"):
    Path("r.csv").write_bytes(text.encode(encoding))
    return run.json(f"stories {source} --ranges r.csv {options}")


def edges(entries):
    return [(entry["start"], entry["end"]) for entry in entries]


def edit_table(path, number, **cells):
    """Returns a table's text with some cells of one story changed."""
    rows = list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))))
    rows[number] |= cells
    table = csv.DictWriter(text := io.StringIO(), rows[0])
    table.writeheader()
    table.writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("source", ["a.mp4", "ntsc.mp4", "camera.mov", "a.wav", "edit.otio"])
@pytest.mark.parametrize("options", ["", "--tighten"])
def test_our_own_table_gives_the_same_frames_and_titles(run, source, options):
    found = run.json(f"stories {source} {options} -o ours.csv --render first")
    first, run.engine.requests = run.engine.asked("Render"), []
    again = run.json(f"stories {source} --ranges ours.csv --render again")
    assert [request.spans for request in run.engine.requests] == [r.spans for r in first]
    assert again["stories"][0]["title"] == found["stories"][0]["title"] == "=Later, but better"
    assert again["notes"] == []


def test_a_title_that_is_only_times_follows_the_new_times_and_gets_no_card(run):
    run("stories a.mp4 -o ours.csv")
    result = read(run, edit_table("ours.csv", 1, start="8"), options="--render out --title-card")
    assert edges(result["stories"]) == [(30, 50), (8, 20)]
    assert result["stories"][1]["title"] == "0:08 to 0:20"
    assert run.engine.asked("Render")[1].title == ""
    assert result["notes"][0].startswith("Row 3: start and end count, not start_time")


@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        ({"start": "28"}, [(28, 35), (36, 40), (43, 50)]),
        ({"start": "37", "end": "55"}, [(37, 40), (43, 55)]),
        ({"start": "41"}, [(41, 50)]),
        ({"start": "", "start_time": "0:00:32"}, [(32, 35), (36, 40), (43, 50)]),
        ({"kept": "30-40; 43 - 50"}, [(30, 40), (43, 50)]),
        ({"kept": ""}, [(30, 50)]),
    ],
)
def test_a_moved_edge_wins_over_the_kept_ranges(run, cells, kept):
    run("stories a.mp4 --tighten -o ours.csv")
    assert edges(read(run, edit_table("ours.csv", 0, **cells))["stories"][0]["kept"]) == kept


def test_tightening_leaves_the_kept_ranges_of_a_row_alone(run):
    stories = read(run, "start,end,kept\n30,50,30-32; 33-50\n34,38,\n", options="--tighten")[
        "stories"
    ]
    assert [edges(s["kept"]) for s in stories] == [[(30, 32), (33, 50)], [(34, 35), (36, 38)]]
    assert [edges(s["removed"]) for s in stories] == [[], [(35, 36)]]


def test_ranges_that_overlap_are_tightened_and_framed_in_one_request(run):
    read(run, "start,end\n8,30\n0,20\n", options="--tighten --vertical")
    tighten, framing = run.engine.requests
    assert tighten.spans == framing.spans == (Span(F(0), F(20)), Span(F(8), F(30)))


@pytest.mark.parametrize("source", ["a.mp4", "edit.otio"])
@pytest.mark.parametrize("suffix", [".otio", ".kdenlive", ".xml", ".fcpxml", ".edl"])
def test_the_ranges_play_in_the_tables_order_and_may_overlap(run, tmp_path, source, suffix):
    Path("a.mp4").touch()
    read(run, "start,end\n40,50\n2,6\n4,8\n", source, f"-o x{suffix}")
    shots, _ = read_cuts(tmp_path / f"x{suffix}")
    assert [cut[1:] for cut in shots] == [(0, 1000, 1250), (250, 50, 150), (350, 100, 200)]
    assert run.engine.requests == []


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("start,end,title\n12.4,65,Café au lait\n", "utf-8-sig"),
        ("Title\tEND\tStart\r\nCafé au lait\t65\t12.4\r\n", "utf-16"),
        ("start;end;title\r\n12,4;65;Café au lait\r\n;;\r\n", "cp1252"),
        ("sep=;\nStart (s);End (s);Name;Notes\n\n12.400;65,000;Café au lait;good\n", "utf-8"),
        ('My clips,,\n,,\nstart, end, title\n"12,4", 1:05, "Café\nau lait"\n', "utf-8"),
        ("Start time,End time,Title\r0:12.4,0:01:05.000,Café au lait", "utf-8"),
        ("in,out,title\n00:00:12:10,00:01:05:00,Café au lait\n", "utf-8"),
        ("start,end,title\n00:12.4,12:01:05 AM,Café au lait\n", "utf-8"),
        ("start,end,title\n12s 400ms,0h 1m 5s,Café au lait\n", "utf-8"),
        ("start,end,title\n1899-12-30 00:00:12.400,1/0/1900 0:01:05,Café au lait\n", "utf-8"),
        ('start,end,title\n"12.4,65,""Café au lait"""\n', "utf-8"),
    ],
)
def test_a_table_is_read_however_it_was_saved(run, text, encoding):
    result = read(run, text, "long.mp4", encoding=encoding)
    assert [(s["start"], s["end"], s["title"]) for s in result["stories"]] == [
        (12.4, 65, "Café au lait")
    ]
    assert result["notes"] == []


@pytest.mark.parametrize(
    ("text", "source", "expected"),
    [
        ('start,end\n"1,200.0","1,300.4"', "long.mp4", (1200, 1300.4)),
        ("start;end\n1.200,0;1.300.400", "long.mp4", (1200, 1300.4)),
        ("start;end\n1,200;1300", "long.mp4", (1.2, 1300)),
        ("start;end;start_time\n1.200;50;00:00:01", "long.mp4", (1.2, 50)),
        ('start,end\n"1,200",50', "a.mp4", (1.2, 50)),
        ("start,end\n01:00:10:00,01:00:20:05", "camera.mov", (10, 20.2)),
        ("start,end\n00:00:00;00,00:00:10;00", "ntsc.mp4", (0, 10.01)),
        ("start,end\n50,1:00.8", "a.mp4", (50, 60)),
        ("start,end\n\uff15,\uff10\uff1a\uff13\uff10", "a.mp4", (5, 30)),
        ("start,end\n.5,1.234", "a.wav", (0.5, 1.234)),
    ],
)
def test_a_time_is_read_by_what_the_recording_allows(run, text, source, expected):
    assert edges(read(run, text, source)["stories"]) == [expected]


@pytest.mark.parametrize(
    ("row", "expected", "note"),
    [
        ("01:30:00,02:10:00", (90, 130), "Read 01:30:00 as 01:30, and the other times likewise"),
        ("12:45:00 PM,1:10:00 PM", (765, 790), "Read 12:45:00 PM as 12:45"),
        ("23:50,24:20:00", (1430, 1460), "Read 24:20:00 as 24:20"),
        ("00:10:00,00:45:00", (600, 2700), "Read 00:10:00 as hours, minutes and seconds."),
    ],
)
def test_minutes_that_a_spreadsheet_may_have_taken_for_hours_get_a_note(run, row, expected, note):
    result = read(run, f"start,end\n{row}\n", "long.mp4")
    assert edges(result["stories"]) == [expected]
    assert result["notes"][0].startswith(note)


def test_what_is_said_in_a_range_is_shown_on_request(run):
    assert read(run, "start,end\n2.6,6", options="--text")["stories"][0]["text"] == "3 4 5"


def test_a_row_without_times_gets_a_note(run):
    result = read(run, "start,end,title\n,,Part one\n1,5,A\n")
    assert (len(result["stories"]), result["notes"]) == (
        1,
        ["Row 2: no start or end, and so no story."],
    )


@pytest.mark.parametrize(
    ("rows", "source", "words"),
    [
        ("1,5\n\n20,10", "a.mp4", "r.csv: row 4: its end, 10, is not after its start, 20."),
        ("5,5", "a.mp4", "row 2: its end, 5, is not after"),
        ("5,5.001", "a.mp4", "row 2: 5 to 5.001 is shorter than a frame."),
        (
            "50,1:30",
            "a.mp4",
            "row 2: its end, 1:30, is outside the recording, which lasts 1:00.00.",
        ),
        ("60,60.5", "a.mp4", "row 2: its start, 60, is outside"),
        ("0:00:10,1:30:00", "a.mp4", "row 2: its end, 1:30:00, is outside"),
        ("-5,10", "a.mp4", "row 2: its start, -5, is no time."),
        ("5,#VALUE!", "a.mp4", "row 2: its end, #VALUE!, is no time."),
        ("5", "a.mp4", "row 2: has no end."),
        ('"1,200",2000', "long.mp4", "its start, 1,200, can mean 0:00:01.200 or 0:20:00.000."),
        ("00:00:10:00,01:00:20:00", "camera.mov", "runs from 01:00:00:00 to 01:01:00:00."),
        ("00:00:10:00,00:00:20:29", "a.mp4", "is no timecode: frames go up to 24"),
        ("00:00:10:00,00:00:20:00", "a.wav", "the recording has no frame rate."),
        ("1,5,7,5,Title", "a.mp4", "row 2: has more cells than there are headings."),
        ('1,5,"Open\n7,9,Next\n', "a.mp4", 'row 2: a " is never closed.'),
        ("1,9,,5-9; 1-3", "a.mp4", "row 2: kept, 5-9; 1-3, is not a list in order"),
        ("1,9,,1-x", "a.mp4", "row 2: kept, 1-x, is not a list"),
        ("1,9,,1-3; 5-9\n1,9", "a.mp4", "row 3: starts and ends as row 2 does"),
        ("", "a.mp4", "holds no range."),
    ],
)
def test_a_bad_row_is_named_with_its_cause(run, rows, source, words):
    Path("r.csv").write_text(f"start,end,title,kept\n{rows}")
    assert words in run.error(f"stories {source} --ranges r.csv --render out")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--ranges gone.csv", "gone.csv: not found."),
        ("--ranges edit.otio", "has no columns headed start and end."),
        ("--ranges r.xlsx", "Save or export it as CSV."),
        ("--ranges r.csv -o r.csv", "r.csv: is an input, and is never replaced."),
        ("--ranges r.csv --top 1", "--top: is for finding stories"),
        ("--ranges r.csv --length 30-90", "--length: is for finding stories"),
    ],
)
def test_a_mistake_leaves_the_table_as_it_is(run, options, words):
    Path("r.csv").write_text("start,end\n1,5")
    assert words in run.error(f"stories a.mp4 {options}")
    assert Path("r.csv").read_text() == "start,end\n1,5"
