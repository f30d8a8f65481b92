"""Tests which videos the story review's export menu asks for, against a fake engine."""

from fractions import Fraction as F

import pytest

from dividing_engine import DividingEngine
from editing_engine import EditingEngine
from nextcut.review.stories import session
from nextcut_proto.rendering import CaptionOptions
from open_review import open_review


@pytest.mark.parametrize(
    ("preset", "aspects", "captions", "parts"),
    [
        ("videos", [], None, 1),
        ("captioned", [None], CaptionOptions(), 1),
        ("vertical", [F(9, 16)], None, 1),
        ("shorts", [F(9, 16)], CaptionOptions(), 1),
        ("tight-shorts", [F(9, 16)], CaptionOptions(), 3),
        ("square", [F(1)], CaptionOptions(), 1),
        ("tight", [], None, 3),
    ],
)
def test_each_entry_has_its_look(tmp_path, monkeypatch, preset, aspects, captions, parts):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(session, "_SETTLE_SECONDS", 0)
    editing = EditingEngine()
    for call in ("tighten", "find_framing", "render"):
        monkeypatch.setattr(DividingEngine, call, getattr(editing, call))
    (path := tmp_path / "talk.mp4").write_bytes(b"video")
    with open_review(path, DividingEngine()) as page:
        page.review.act("export", {"preset": preset})
        state = page.until(lambda state: state["export"]["kind"] != "working")
    assert len(state["exported"]["files"]) == 8
    assert [request.aspect for request in editing.asked("Framing")] == aspects
    first = editing.asked("Render")[0]
    assert (first.captions, len(first.spans)) == (captions, parts)
