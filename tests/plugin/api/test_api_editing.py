"""Tests the API's ranges, tightening, shapes and caption options, against a fake engine."""

from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest

import nextcut as api
from editing_engine import EditingEngine
from nextcut.api import calls
from nextcut.projects.corrections import change_corrections
from nextcut_proto.framing import Layout
from nextcut_proto.rendering import CaptionOptions, CaptionPosition, CaptionStyle
from nextcut_proto.values import Correction, FileCorrections


@pytest.fixture(autouse=True)
def engine(monkeypatch, tmp_path):
    fake = EditingEngine()
    monkeypatch.setattr(calls, "Engine", lambda *_: fake)
    monkeypatch.chdir(tmp_path)
    return fake


def test_a_story_says_what_plays_and_how(engine):
    stories = api.find_stories("a.mp4", tighten=True, aspect="1:1", layout="split")
    best = stories[0]
    assert [(span.start, span.end) for span in best.kept] == [(30, 35), (36, 40), (43, 50)]
    assert [(r.start, r.kind) for r in best.removed] == [(35, "filler"), (40, "retake")]
    assert [(shot.start, shot.end, shot.layout) for shot in best.layouts] == [(30, 50, "split")]
    stories.render("out")
    assert engine.asked("Render")[0].spans == best.kept
    assert len(engine.asked("Tighten")) == len(engine.asked("Framing")) == 1


def test_a_render_can_have_its_own_shape_and_captions(engine):
    stories = api.find_stories("a.mp4", aspect="1:1")
    stories.render(
        "out",
        vertical=True,
        layout="fit",
        caption_style="clean",
        caption_colour="#102030",
        highlight_colour="light blue",
        caption_size=np.float32(120),
        caption_position="middle",
        title_card=True,
    )
    request = engine.asked("Render")[0]
    assert (request.framing.width, request.framing.shots[0].layout) == (810, Layout.FIT)
    assert request.title == stories[0].title
    assert request.captions == CaptionOptions(
        CaptionStyle.CLEAN, None, 0x102030, 0xADD8E6, 1.2, CaptionPosition.MIDDLE
    )
    stories.render("square")
    assert engine.asked("Render")[-1].framing.width == 1440


def test_a_render_has_the_corrections_that_were_made_after_the_search(
    engine, tmp_path, monkeypatch
):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    (video := tmp_path / "a.mp4").write_text("video")
    stories, later = api.find_stories(video), FileCorrections(video, (Correction("Mowie", "MAUI"),))
    change_corrections(video, lambda _: later)
    stories.render("out", captions=True)
    assert {request.source.corrections for request in engine.asked("Render")} == {(later,)}


def test_a_whole_recording_is_tightened(engine, tmp_path):
    tight = api.tighten("a.mp4")
    assert (len(tight), tight[0].duration, len(tight[0].removed)) == (1, 60, 4)
    assert tight.to_timeline().duration().to_seconds() == 53
    assert tight.render("b.mp4", srt=False).files == (tmp_path / "b.mp4",)
    assert not engine.asked("Stories")


def test_a_replaced_video_keeps_no_subtitles_but_those_that_the_user_changed(tmp_path):
    tight, subtitles = api.tighten("a.mp4"), tmp_path / "b.srt"
    assert subtitles in tight.render("b.mp4").files
    assert not tight.render("b.mp4", srt=False).notes
    assert not subtitles.exists()
    subtitles.write_text("mine")
    assert "b.srt is older than its video" in tight.render("b.mp4", srt=False).notes[0]
    assert subtitles.read_text() == "mine"


def test_ranges_are_a_list_or_a_file_that_is_never_replaced(engine):
    given = api.find_stories("a.mp4", ranges=[(F(20), np.float64(30.4), "Two"), ("0:05", "10s")])
    rows = [(20, 30.4, "Two"), (5, 10, "0:05 to 0:10")]
    assert [(story.start, story.end, story.title) for story in given] == rows
    given.write("r.csv")
    again = api.find_stories("a.mp4", ranges=Path("r.csv"))
    assert list(again) == list(given)
    with pytest.raises(api.BadRequestError, match="is an input"):
        again.write("r.csv")
    assert engine.requests == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"ranges": []}, "ranges: holds no range"),
        ({"ranges": (10, 20)}, "ranges 10: give a start, an end"),
        ({"ranges": [(1, 5), (9, 7)]}, "ranges: row 2: its end, 7, is not after"),
        ({"ranges": [(1, float("nan"))]}, "give seconds"),
        ({"ranges": [(1, 5)], "count": 2}, "count: is for finding stories"),
        ({"aspect": 9 / 16}, "aspect 0.5625: give one of 9:16"),
        ({"layout": "fit"}, "layout fit: says how"),
    ],
)
def test_a_bad_argument_is_named(arguments, words):
    with pytest.raises(api.BadRequestError, match=words):
        api.find_stories("a.mp4", **arguments)
