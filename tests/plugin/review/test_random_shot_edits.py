"""Tests that after any edits, the timeline shows, the viewer plays and the file holds the same."""

import tempfile
from collections import Counter
from fractions import Fraction as F
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from levelled_drafts import gain_at
from nextcut.formats.read import open_document
from nextcut.timeline.edit import Edit
from nextcut.timeline.layout import flatten_timeline
from shot_reviews import MIXED_RATES, ShotPage, make_project, new_review

STEPS = [
    "shot",
    "cutaway",
    "accept",
    "add",
    "swap",
    "trim",
    "trim_card",
    "move",
    "shift",
    "remove",
    "reject",
    "pin",
    "sound",
    "draft",
    "music",
    "undo",
    "redo",
    "reopen",
]
PRESETS = ("resolve", "kdenlive", "premiere", "final-cut", "playlist")
# A number stands for one of the things that a step can choose from.
steps = st.lists(
    st.tuples(st.sampled_from(STEPS), st.integers(0, 999), st.integers(0, 999)),
    min_size=8,
    max_size=20,
)


class User:
    """Makes random edits, each of which the page would allow."""

    def __init__(self, source, engine):
        self.source, self.engine = source, engine
        self.open()

    def open(self):
        self.page = ShotPage(new_review(self.source, self.engine))
        self.page.act("search")

    def do(self, step, one, other):
        page, state = self.page, self.page.state
        shots, frames = state["accepted"], state["result"]["frameCount"]
        shot = shots[one % len(shots)] if shots else None
        if step in ("shot", "cutaway") and (frames or step == "shot"):
            page.act("ask", kind=step, frame=other % (frames + (step == "shot")))
            self.do("accept", one, other)
        elif step in ("accept", "trim_card"):
            for card in page.act("show", panel="suggestions")["cards"][one % 3 :][:1]:
                if step == "trim_card":
                    page.act(
                        "trim", id=card["id"], edge="end", frame=card["first"] + 9 + other % 200
                    )
                trial = page.played(page.act("watch", id=card["id"])["trial"]["preview"])
                page.act("accept", id=card["id"])
                assert page.played() == trial
        elif step == "add":
            items = page.act("browse")["bin"]["items"]
            page.act(
                "trim", id=(id := items[one % len(items)]["id"]), edge="first", frame=other % 90
            )
            page.act("add", id=id)
        elif step == "draft":
            page.act("draft_cut" if state["draft"]["isFilm"] else "find_cutaways")
        elif step == "music" and state["draft"]["isFilm"]:
            page.act("set_music", path=self.source.parent / "song.mp3" if other % 4 else None)
        elif step in ("undo", "redo"):
            page.act(step)
        elif step == "reopen":
            page.review.close("Closed.")
            self.open()
            assert self.page.state["accepted"] == shots
        elif shot:
            self.change(step, shot, other, frames)

    def change(self, step, shot, number, frames):
        page, id = self.page, shot["id"]
        if step == "swap":
            page.act("swap", id=id)
            self.do("accept", number, number)
        elif step == "trim":
            page.act("trim", id=id, edge=("first", "end")[number % 2], frame=10 + number // 4)
        elif step in ("remove", "reject"):
            page.act(step, id=id)
        elif step in ("move", "shift"):
            values = (
                {"frame": number % (frames + 9)} if step == "move" else {"step": number % 2 * 2 - 1}
            )
            before = Counter(shot["id"] for shot in page.state["accepted"])
            assert (
                Counter(shot["id"] for shot in page.act(step, id=id, **values)["accepted"])
                == before
            )
        elif step == "pin":
            page.act("pin", id=id, is_pinned=not shot["isPinned"])
        elif step == "sound":
            page.act("set_sound", id=id, is_on=not shot["keepsAudio"])


def cuts(clips):
    return sorted(
        (c.range.path.name, c.position, round(float(c.range.span.start), 6)) for c in clips
    )


def check_file(page, path, engine):
    state, played = page.state, page.played()
    edit = Edit(open_document(path, engine.probe).timeline, path.parent, engine.probe)
    written, rate = flatten_timeline(edit), played.rate
    assert played.duration * rate == state["result"]["frameCount"]
    assert cuts(written.pictures) == cuts(played.pictures)
    assert cuts(written.sounds) == cuts(played.sounds)
    for one, other in zip(
        *(sorted(t.sounds, key=lambda c: cuts([c])) for t in (written, played)), strict=True
    ):
        middle = float(one.position.middle)
        assert gain_at(one.gain, middle) == pytest.approx(gain_at(other.gain, middle), rel=0.06)

    def new_clips(is_audio):
        clips = (c for c in edit.clips if c.is_audio == is_audio and "take" in edit.path_of(c).name)
        return sorted(
            (edit.path_of(c).name, c.position.start * rate, c.position.end * rate) for c in clips
        )

    shots = [((s["name"], s["at"], s["until"]), s) for s in state["accepted"]]
    assert new_clips(False) == sorted(place for place, _ in shots)
    assert new_clips(True) == sorted(place for place, shot in shots if shot["keepsAudio"])
    for (name, at, until), shot in shots:
        if shot["isCutaway"]:
            (top,) = (c for c in written.pictures if F(at + until, 2) / rate in c.position)
            assert (top.range.path.name, top.position.start * rate) == (name, at)
            start = shot["first"] / shot["preview"]["rate"]
            assert float(top.range.span.start) == pytest.approx(start, abs=1.5 / rate)
    own = Counter()
    for clip in (clip for clip in edit.clips if len(edit.path_of(clip).stem) == 1):
        own[edit.path_of(clip).stem, clip.is_audio] += clip.position.duration
    lengths = {} if state["draft"]["isFilm"] else {"a": 2, "b": 4, "c": 4}
    assert own == {(name, heard): n for name, n in lengths.items() for heard in (False, True)}


@pytest.mark.parametrize("source", ["edit.otio", "bin"])
@settings(max_examples=20, deadline=None, suppress_health_check=list(HealthCheck))
@given(steps=steps, preset=st.sampled_from(PRESETS), is_mixed=st.booleans())
def test_what_is_written_is_what_the_page_shows_and_plays(
    monkeypatch, source, steps, preset, is_mixed
):
    with tempfile.TemporaryDirectory() as name:
        monkeypatch.setenv("NEXTCUT_HOME", str((folder := Path(name).resolve()) / "home"))
        engine = make_project(folder, 40, MIXED_RATES if is_mixed else MIXED_RATES[-1:])
        user = User(folder / source, engine)
        try:
            for step in steps:
                user.do(*step)
            if user.page.act("choose_preset", preset=preset)["accepted"]:
                check_file(user.page, user.page.export(preset)[0], engine)
        finally:
            user.page.review.close("Closed.")
