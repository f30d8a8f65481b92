"""Tests what the options for shape, captions and tightening ask of the engine, and refuse."""

from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path

import pytest

from editing_engine import InProcess
from fake_engine import media_in, read_cuts
from nextcut_proto.framing import Layout
from nextcut_proto.limits import text_digest
from nextcut_proto.rendering import CaptionOptions, CaptionPosition, CaptionStyle
from nextcut_proto.time import Span
from timelines import audio, clip, save, timeline, video


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("a.mp4", "a.srt", "font.ttf"):
        Path(name).write_text("input")
    command = InProcess(monkeypatch, capsys)
    for info in (
        media_in(tmp_path, "silent.mp4", tracks=()),
        replace(media_in(tmp_path, "a.wav"), video=None),
    ):
        command.engine.known[info.path] = info
    return command


def spans(*pairs):
    return tuple(Span(F(start), F(end)) for start, end in pairs)


def test_a_timeline_and_the_videos_share_one_tightening_and_one_framing(run):
    result = run.json("stories a.mp4 --tighten --aspect 4:5 --layout fit -o x.otio --render out")
    (tighten,), (framing,) = run.engine.asked("Tighten"), run.engine.asked("Framing")
    assert tighten.spans == framing.spans == spans((4, 20), (30, 50))
    assert (framing.aspect, framing.layout) == (F(4, 5), Layout.FIT)
    renders = run.engine.asked("Render")
    assert [r.spans for r in renders] == [
        spans((30, 35), (36, 40), (43, 50)),
        spans((5, 10), (12, 20)),
    ]
    assert {(r.framing.width, r.captions, r.title) for r in renders} == {(1152, None, "")}
    played = {(start / 25, end / 25) for *_, start, end in read_cuts(Path("x.otio").absolute())[1]}
    assert played == {(span.start, span.end) for r in renders for span in r.spans}
    best = result["stories"][0]
    assert (best["start"], best["end"], best["kept"][1]) == (30, 50, {"start": 36, "end": 40})
    assert best["removed"] == [
        {"start": 35, "end": 36, "kind": "filler", "text": "um"},
        {"start": 40, "end": 43, "kind": "retake", "text": "So the the point"},
    ]
    assert best["layouts"] == [{"start": 30, "end": 50, "layout": "fit"}]


def test_without_those_options_a_story_is_kept_whole(run):
    best = run.json("stories a.mp4 --render out")["stories"][0]
    assert (best["kept"], best["removed"], best["layouts"]) == ([{"start": 30, "end": 50}], [], [])
    assert len(run.engine.requests) == 3
    assert [r.framing for r in run.engine.asked("Render")] == [None, None]


def test_the_terminal_says_what_was_taken_out(run):
    lines = [
        line.strip() for line in run("stories a.mp4 --tighten --vertical -o x.otio").split("\n")
    ]
    assert "Took out 4.0 s, which leaves 16.0 s: 1 filler, 1 retake." in lines
    assert "Retake at 0:40.00: So the the point" in lines
    assert "Took out 3.0 s, which leaves 13.0 s: 2 pauses." in lines
    assert "Layout: follow." in lines


def test_the_framing_that_places_captions_stays_out_of_the_timeline(run):
    result = run.json("stories a.mp4 --captions --render out -o with/x.otio")
    run("stories a.mp4 -o without/x.otio")
    assert [request.aspect for request in run.engine.asked("Framing")] == [None]
    assert all(request.framing for request in run.engine.asked("Render"))
    assert result["stories"][0]["layouts"] == []
    assert Path("with/x.otio").read_bytes() == Path("without/x.otio").read_bytes()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--captions", {}),
        ("--caption-style box", {"style": CaptionStyle.BOX}),
        ("--caption-colour Yellow", {"colour": 0xFFFF00}),
        ("--caption-color black", {"colour": 0}),
        ("--highlight-colour #1E90ff", {"highlight_colour": 0x1E90FF}),
        ("--highlight-color f80", {"highlight_colour": 0xFF8800}),
        ("--caption-size 150%", {"scale": 1.5}),
        ("--caption-size 80", {"scale": 0.8}),
        ("--caption-position top", {"position": CaptionPosition.TOP}),
    ],
)
def test_each_caption_option_turns_captions_on(run, options, expected):
    run(f"stories a.mp4 --render out {options}")
    assert run.engine.asked("Render")[0].captions == CaptionOptions(**expected)


def test_the_font_is_checked_with_the_search(run, tmp_path):
    run("stories a.mp4 --render out --font font.ttf")
    (search,) = run.engine.asked("Stories")
    assert search.for_captions
    assert search.font == run.engine.asked("Render")[0].captions.font == tmp_path / "font.ttf"


@pytest.mark.parametrize(
    "line",
    [
        "tighten a.mp4 --captions",
        "stories a.mp4 --ranges r.csv --tighten --captions",
        "stories a.mp4 --ranges r.csv --title-card",
    ],
)
def test_text_without_a_font_is_refused_before_tightening_and_framing(run, line):
    Path("r.csv").write_text("start,end,title\n1,5,Plain\n6,9,\u4f60\u597d", "utf-8")
    run.engine.speech = "\u4f60\u597d"
    assert "no font" in run.error(f"{line} --vertical --render out")
    assert run.engine.requests == []


@pytest.mark.parametrize(("options", "needs_words"), [("", False), ("--captions", True)])
def test_without_subtitle_files_only_captions_need_the_words(run, options, needs_words):
    result = run.json(f"stories a.mp4 --render out --no-srt {options}")
    assert [Path(name).suffix for name in result["outputs"]] == [".mp4", ".mp4"]
    assert {r.without_words for r in run.engine.asked("Render")} == {not needs_words}
    assert result["notes"] == []


def test_only_a_real_title_gets_a_card(run):
    result = run.json("stories a.mp4 --render out --title-card")
    assert [request.title for request in run.engine.asked("Render")] == ["=Later, but better", ""]
    assert result["notes"] == ["A story without a title gets no title card: number 2."]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("", ["a-tightened.otio"]),
        ("-o out/", ["out/a-tightened.otio"]),
        ("--render out", ["out/a-tightened.mp4", "out/a-tightened.srt"]),
        ("--render new/b.MP4 -o b.edl", ["b.edl", "new/b.MP4", "new/b.srt"]),
    ],
)
def test_a_whole_recording_is_tightened_without_a_search(run, options, names):
    before = set(Path().rglob("*.*"))
    printed = run(f"tighten a.mp4 {options}")
    assert set(Path().rglob("*.*")) - before == set(map(Path, names))
    assert printed.startswith("Took out 7.0 s, which leaves 53.0 s: 2 pauses, 1 filler, 1 retake.")
    assert not run.engine.asked("Stories")
    assert [request.spans for request in run.engine.asked("Tighten")] == [spans((0, 60))]


def test_a_video_of_the_users_is_kept_under_another_name(run):
    Path("b.mp4").write_text("mine")
    (note,) = run.json("tighten a.mp4 --render b.mp4")["notes"]
    assert "b-old.mp4" in note
    assert Path("b-old.mp4").read_text() == "mine"


def test_a_whole_timeline_is_tightened(run, tmp_path):
    save(timeline(*(kind(clip("a.mp4", 0, 500)) for kind in (video, audio))), tmp_path / "e.otio")
    (whole,) = run.json("tighten e.otio")["stories"]
    assert [(part["start"], part["end"]) for part in whole["kept"]] == [(0, 4), (5, 10), (12, 20)]


def test_a_renders_subtitles_are_not_taken_for_the_recordings_own(run, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    save(timeline(*(kind(clip("a.mp4", 0, 500)) for kind in (video, audio))), tmp_path / "e.otio")
    for _ in range(2):
        assert run.json("tighten e.otio --render e.mp4")["notes"] == []
    (stored,) = run.engine.asked("Tighten")[-1].source.corrections
    assert stored.exported == (text_digest(Path("e.srt")),)


@pytest.mark.parametrize("video_name", ["a.mp4", "a.en.mp4"])
def test_a_render_never_replaces_a_timelines_footage_or_its_subtitles(run, tmp_path, video_name):
    save(timeline(*(kind(clip("a.mp4", 0, 500)) for kind in (video, audio))), tmp_path / "e.otio")
    Path("a.srt").rename("a.en.srt")
    assert "never replaced" in run.error(f"tighten e.otio --render {video_name}")
    assert Path("a.mp4").read_text() == Path("a.en.srt").read_text() == "input"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("stories a.mp4 --layout fit --render out", "Add --vertical or --aspect."),
        ("stories a.mp4 --layout zoom --vertical --render out", "one of auto, follow, split, fit"),
        ("stories a.mp4 --aspect 3:2 --render out", "--aspect 3:2: give one of 9:16, 1:1, 4:5"),
        ("stories a.mp4 --aspect 1:1 --vertical --render out", "Give only one shape"),
        ("stories a.mp4 --vertical", "Add --render DIR, or name a timeline"),
        ("stories a.mp4 --vertical -o x.txt", "Add --render DIR, or name a timeline"),
        ("stories a.mp4 --caption-style box -o x.otio", "are for videos. Add --render"),
        ("stories a.mp4 --title-card", "are for videos. Add --render"),
        ("stories a.mp4 --title-card --titles none --render out", "--title-card: needs titles"),
        ("stories a.mp4 --caption-style neon --render out", "give one of bold, box, clean"),
        ("stories a.mp4 --caption-colour #12345 --render out", "--caption-colour #12345: give a"),
        ("stories a.mp4 --highlight-color sky --render out", "--highlight-colour sky: give a"),
        ("stories a.mp4 --caption-size 1.5 --render out", "a percentage of the style's size"),
        ("stories a.mp4 --caption-size nan --render out", "from 50 to 200"),
        ("stories a.mp4 --font Arial --render out", "Arial: not found. Name a .ttf"),
        ("stories a.wav --aspect 1:1 -o x.otio", "has no picture. Leave out --vertical"),
        ("stories a.wav --captions --render out", "has no picture."),
        ("stories silent.mp4 --tighten", "has no sound"),
        ("stories a.srt --tighten", "has no picture or sound. Name the video"),
        ("stories a.srt --vertical -o x.otio", "has no picture or sound"),
        ("stories a.srt --render out", "cannot be rendered"),
        ("stories a.mp4 --render a.mp4", "is a file"),
        ("stories a.mp4 --render a.srt/out", "cannot be written (a.srt is a file)"),
        ("stories a.mp4 -o a.srt/x.otio", "cannot be written (a.srt is a file)"),
        ("tighten silent.mp4", "has no sound"),
        ("tighten a.srt", "has no picture or sound"),
        ("tighten a.wav --vertical --render out", "has no picture."),
        ("tighten a.mp4 --render a.mp4", "a.mp4: is an input"),
        ("tighten a.mov --render a.mp4", "a.srt: may be the recording's subtitles"),
        ("tighten a.mp4 --render b.mov", "End the name in .mp4"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(run, tmp_path, line, words):
    assert words in run.error(line)
    assert run.engine.requests == []
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.skipif(Path("/").absolute().drive != "", reason="Windows has no read-only folders")
@pytest.mark.parametrize("options", ["--render locked/new", "-o locked/x.otio", "-o locked/"])
def test_a_read_only_folder_is_refused_before_any_work(run, tmp_path, options):
    (tmp_path / "locked").mkdir(0o555)
    assert "cannot be written (it is read-only)" in run.error(f"stories a.mp4 {options}")
    assert run.engine.requests == []
