"""Holds that a story review writes what its page shows, after any edits, against a fake engine."""

import csv
import os
import tempfile
from contextlib import ExitStack, suppress
from fractions import Fraction as F
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fake_engine import read_cuts
from nextcut.projects.corrections import with_corrections
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource
from open_review import open_review
from speaking_engine import ENGLISH, JAPANESE, RATE, SpeakingEngine
from timelines import audio, clip, save, timeline, video

SECONDS = 30
# Each edit is made of a story, a frame in it, a run of words and a number, whichever it needs.
EDITS = {
    "strike": lambda words, **_: {"words": words},
    "unstrike": lambda words, id, **_: {"words": words, "id": id},
    "make_clip": lambda words, **_: {"words": words},
    "correct": lambda words, n, **_: {
        "words": words | {"end": words["first"] + 1},
        "text": ("", "one", "two more")[n % 3],
        "everywhere": n % 2 == 0,
    },
    "toggle_cut": lambda id, frame, **_: {"id": id, "frame": frame // 125 * 125 + 110},
    "set_tightening": lambda n, **_: {"tighten": n % 4 > 0},
    "set_shape": lambda n, **_: {"shape": ("9:16", "1:1", "")[n % 3]},
    "set_captions": lambda n, **_: {"style": ("bold", "")[n % 2]},
    "set_layout": lambda id, frame, n, **_: {
        "id": id,
        "frame": frame,
        "layout": ("split", "auto")[n % 2],
    },
    "move_crop": lambda id, frame, n, **_: {
        "id": id,
        "frame": frame,
        "pane": 0,
        "x": n % 11 / 10,
        "y": n % 3 / 2,
        "zoom": 1 + n % 2,
    },
    "trim": lambda id, n, **_: {"id": id, "edge": ("first", "end")[n % 2], "frame": n},
    "split": lambda id, frame, **_: {"id": id, "frame": frame},
    "merge": lambda id, **_: {"id": id},
    "drop": lambda id, **_: {"id": id},
    "restore": lambda id, **_: {"id": id},
    "tick": lambda id, n, **_: {"id": id, "is_ticked": n % 2 == 0},
    "undo": lambda **_: {},
    "redo": lambda **_: {},
    "reopen": lambda **_: {},
}
NUMBER = st.integers(0, SECONDS * RATE)
STEPS = st.lists(st.tuples(st.sampled_from(list(EDITS)), NUMBER, NUMBER), min_size=6, max_size=16)


def edit(page, name, one, other):
    stories, count = page.review.state()["stories"], len(page.word_texts())
    story, first = stories[one % len(stories)], other % count
    revision = page.act("select", id=story["id"])["transcript"]["revision"]
    words = {"first": first, "end": min(count, first + 1 + one % 9), "revision": revision}
    frame = story["first"] + other % (story["end"] - story["first"])
    with suppress(BadRequestError):
        page.act(name, **EDITS[name](id=story["id"], frame=frame, words=words, n=other))


def shown(page):
    """Returns what the page shows of each story that is to be written, best first."""
    stories = [dict(s) for s in page.review.state()["stories"] if s["isTicked"] and s["seconds"]]
    for story in stories:
        story |= page.act("select", id=story["id"])["selected"]
        holes = [Span(hole["first"], hole["end"]) for hole in story["holes"]]
        story["parts"] = [
            (p.start, p.end) for p in Span(story["first"], story["end"]).without(holes)
        ]
        assert story["seconds"] == pytest.approx(sum(b - a for a, b in story["parts"]) / RATE)
    return stories


def check_words(page, engine, media, story):
    """No cut reaches into a word that stays, and at most a frame of a struck one stays."""
    state = page.review.state()
    struck = {n for run in state["transcript"]["struck"] for n in range(run["first"], run["end"])}
    proposed = {n for cut in story["cuts"] for n in range(cut["first"], cut["end"])}
    played = {n for first, end in story["parts"] for n in range(first, end)}
    cut = set(range(story["first"], story["end"])) - played - proposed
    for index, word in enumerate(engine.spoken(with_corrections(StorySource(media)))):
        start, end = word.start * RATE + 1e-3, word.end * RATE - 1e-3
        if index in struck:
            assert not any(start <= frame and frame + 1 <= end for frame in played), word
        else:
            assert not any(start < frame + 1 and frame < end for frame in cut), word


def check_written(page, engine, stories):
    (table,) = page.export("table")
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert [row["title"] for row in rows] == [story["title"] for story in stories]
    kept = (row.get("kept") or f"{row['start']}-{row['end']}" for row in rows)
    assert [
        [tuple(F(time) * RATE for time in part.split("-")) for part in cell.split("; ")]
        for cell in kept
    ] == [story["parts"] for story in stories]

    _, sounds = read_cuts(page.export("resolve")[0], engine)
    in_order = sorted(stories, key=lambda story: (story["first"], story["end"]))
    assert [n for *_, first, end in sounds for n in range(int(first), int(end))] == [
        n for story in in_order for part in story["parts"] for n in range(*part)
    ]

    page.export("videos")
    for story, request in zip(stories, engine.asked("Render"), strict=True):
        assert [(span.start * RATE, span.end * RATE) for span in request.spans] == story["parts"]
        previewed = story["rendered"] and page.review.previews.get(story["rendered"]["id"]).render
        assert request == previewed or not (previewed or request.framing or request.captions)
        for shot in story["shots"]:
            time = F(shot["middle"], RATE)
            (framed,) = (one for one in request.framing.shots if time in one.span)
            crops = [tuple(vars(pane.crop_at(time)).values()) for pane in framed.panes]
            assert crops == [pane["crop"] for pane in shot["panes"]]


@pytest.mark.parametrize(("lines", "is_timeline"), [(ENGLISH, False), (JAPANESE, True)])
@settings(max_examples=int(os.environ.get("NEXTCUT_FUZZ_EXAMPLES", "15")), deadline=None)
# It corrects away a filler that tightening has cut.
@example(steps=[("correct", 0, 8), ("reopen", 0, 0)], starts_edited=True)
@given(steps=STEPS, starts_edited=st.booleans())
def test_what_is_written_is_what_the_page_shows(lines, is_timeline, steps, starts_edited):
    with ExitStack() as stack, ExitStack() as review:
        # Windows keeps the lock file of a name that is still claimed.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        stack.enter_context(patch.dict(os.environ, NEXTCUT_HOME=str(folder / "home")))
        (source := (media := folder / "talk.mp4")).write_bytes(b"video")
        if is_timeline:
            tracks = (kind(clip(media, 0, SECONDS * RATE, RATE)) for kind in (video, audio))
            source = save(timeline(*tracks), folder / "edit.otio")
        engine = SpeakingEngine(lines, SECONDS, 10)
        page = review.enter_context(open_review(source, engine))
        first_steps = [("set_tightening", 0, 1), ("set_shape", 0, 0)] * starts_edited
        for name, *numbers in (*first_steps, *steps):
            if name != "reopen":
                edit(page, name, *numbers)
                continue
            before = [story["parts"] for story in shown(page)]
            review.close()
            page = review.enter_context(open_review(source, engine))
            assert [story["parts"] for story in shown(page)] == before
        if stories := shown(page):
            for story in stories:
                check_words(page, engine, media, story)
            check_written(page, engine, stories)
