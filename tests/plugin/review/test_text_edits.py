"""Tests editing stories by their text, against a fake engine."""

import csv
import re
import threading
from fractions import Fraction as F
from functools import partial
from pathlib import Path

import pytest

from fake_engine import read_cuts
from locations import STORED
from nextcut.formats.range_table import read_range_table
from nextcut.projects.corrections import with_corrections
from nextcut.projects.store import read_choices
from nextcut.projects.story_choices import ChosenLayout, HandEdits, MovedCrop, StoryChoices
from nextcut.review.export_presets import TIMELINE_PRESETS
from nextcut.workflows.learning.from_reviews import iter_reviewed_shorts, iter_reviewed_stories
from nextcut.workflows.stories.export import NO_FRAMING
from nextcut.workflows.stories.job import StoryJob, StoryOptions
from nextcut.workflows.stories.render_options import RenderOptions
from nextcut.workflows.transcripts.changes import without_common_punctuation
from nextcut_proto.errors import BadRequestError, ModelUnavailableError
from nextcut_proto.framing import Layout
from nextcut_proto.home import data_folder
from nextcut_proto.rendering import CaptionOptions, CaptionPosition, CaptionStyle
from nextcut_proto.time import Span
from nextcut_proto.transcripts import WordTimesRequest
from nextcut_proto.values import StorySource
from open_review import open_review, titles
from review_page import is_settled
from speaking_engine import FACE, JAPANESE, RATE, SpeakingEngine

# The id of the story from second 0 to 15, which ranks last.
FIRST = 4


@pytest.fixture
def engine():
    return SpeakingEngine()


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    (path := tmp_path / "talk.mp4").write_bytes(b"video")
    return path


@pytest.fixture
def opened(engine, path):
    return partial(open_review, path, engine)


@pytest.fixture
def page(opened):
    with opened() as page:
        page.act("select", id=FIRST)
        yield page


def holes(state):
    return [(hole["first"], hole["end"]) for hole in state["selected"]["holes"]]


def written_frames(page, **values):
    (timeline,) = page.export("resolve", **values)
    return [cut[2:] for cut in read_cuts(timeline, page.review.engine)[0]]


def test_a_strike_cuts_on_frames_and_never_into_the_words_beside_it(page, engine, path):
    state = page.act("strike", words=page.words("small apps"))
    before, first, last, after = engine.spoken(StorySource(path))[1:5]
    ((start, end),) = holes(state)
    assert before.end <= start / RATE < first.start + 1 / RATE
    assert last.end - 1 / RATE < end / RATE <= after.start
    assert written_frames(page, id=FIRST) == [(0, start), (end, 15 * RATE)]
    page.export("videos", id=FIRST)
    (struck,) = engine.asked("Render")[0].struck
    assert (float(struck.start), float(struck.end)) == pytest.approx(
        (first.start, last.end), abs=1e-3
    )


def test_a_strike_is_saved_and_shown_at_once_and_writing_waits_for_its_times(opened, engine):
    gate = threading.Event()
    engine.hooks["before"] = lambda request: isinstance(request, WordTimesRequest) and gate.wait(60)
    with opened() as page:
        page.act("select", id=FIRST)
        page.review.act("strike", {"words": page.words("apps")})
        estimated = holes(page.review.state())
        assert read_choices(page.review.store.path, StoryChoices).edits.struck
        page.review.act("export_story", {"preset": "videos", "id": FIRST})
        gate.set()
        ((start, end),) = exact = holes(page.until(is_settled))
        page.until(lambda state: state["exported"])
    assert estimated != exact
    assert engine.asked("Render")[0].spans == (Span(0, F(start, RATE)), Span(F(end, RATE), 15))


def test_striking_a_storys_first_sentence_leaves_no_sliver_and_all_of_it_no_story(page):
    assert (
        holes(page.act("strike", words=page.words("Mowie builds small apps for every phone.")))[0][
            0
        ]
        == 0
    )
    story = page.review.state()["stories"][-1]
    state = page.act("strike", words=story["words"] | {"revision": 0})
    assert (state["stories"][-1]["seconds"], len(state["transcript"]["struck"])) == (0, 1)
    assert written_frames(page)[0] == (15 * RATE, 30 * RATE)


def test_a_story_that_is_mostly_pictures_outlasts_its_only_words(path):
    engine = SpeakingEngine(("Wow.", "", ""))
    with open_review(path, engine) as page:
        state = page.act("strike", words=page.words("Wow."))
    assert 10 < state["stories"][-1]["seconds"] < 12


def test_struck_words_are_quoted_on_no_card_marker_or_row(page):
    page.act("rename", id=FIRST, title="Ours")
    page.act("strike", words=page.words("Mowie builds small apps for every phone. So um"))
    story = page.act("strike", words=page.words("<b>Mowie</b>"))["stories"][-1]
    quotes = "the café opens at nine.", "We tried again, and it worked."
    assert (story["opening"], story["closing"]) == quotes
    for preset in ("table", "resolve"):
        text = page.export(preset, id=FIRST)[0].read_text("utf-8-sig")
        assert quotes[1] in text and "Mowie" not in text


def test_some_of_the_struck_words_can_be_put_back(page):
    page.act("strike", words=page.words("builds small apps"))
    state = page.act("unstrike", words=page.words("small"))
    assert state["transcript"]["struck"] == [{"first": 1, "end": 2}, {"first": 3, "end": 4}]


def test_a_clip_lies_within_a_story_and_takes_nothing_from_it(page, engine, path):
    before = page.review.state()["stories"]
    *others, clip = page.act("make_clip", words=page.words("small apps for"))["stories"]
    assert [(s["first"], s["end"]) for s in others] == [(s["first"], s["end"]) for s in before]
    words = engine.spoken(StorySource(path))
    assert 0 <= words[2].start - clip["first"] / RATE < 1 / RATE
    assert 0 <= clip["end"] / RATE - words[4].end < 1 / RATE
    assert (clip["words"], clip["isClip"]) == ({"first": 2, "end": 5}, True)
    page.act("trim", id=clip["id"], edge="end", frame=20 * RATE)
    assert written_frames(page)[:3] == [(0, 375), (clip["first"], 500), (375, 750)]
    assert len(page.export("chapters")[0].read_text().splitlines()) == 4
    with pytest.raises(BadRequestError, match="cannot be merged"):
        page.act("merge", id=clip["id"])


def test_tightening_shows_its_cuts_and_each_can_be_put_back(page):
    cuts = page.act("set_tightening", tighten=True)["selected"]["cuts"]
    assert [cut["kind"] for cut in cuts] == ["pause", "filler", "pause", "pause"]
    assert cuts[1]["words"] | {"revision": 0} == page.words("um")
    page.act("toggle_cut", id=FIRST, frame=cuts[0]["first"])
    state = page.act("unstrike", id=FIRST, words=page.words("um"))
    assert [cut["isPutBack"] for cut in state["selected"]["cuts"]] == [True, True, False, False]
    assert written_frames(page, id=FIRST) == [(0, 225), (250, 350)]
    assert holes(page.act("toggle_cut", id=FIRST, frame=cuts[0]["first"]))[0] == (100, 125)


def test_a_failed_step_says_why_and_can_be_tried_again(page, engine):
    def fail(_):
        raise ModelUnavailableError("The model crashed.")

    engine.hooks["before"] = fail
    assert page.act("set_tightening", tighten=True)["preparing"]["text"] == "The model crashed."
    engine.hooks["before"] = lambda _: None
    assert page.act("sort", by_time=True)["preparing"]["kind"] == "failed"
    assert page.act("retry")["selected"]["cuts"]


@pytest.mark.parametrize(("everywhere", "count"), [(False, 1), (True, 4)])
def test_a_correction_is_stored_shown_followed_by_titles_and_undone(page, path, everywhere, count):
    page.act("strike", words=page.words("small"))
    page.act("rename", id=1, title="It builds")
    state = page.act("correct", words=page.words("builds"), text="is for", everywhere=everywhere)
    assert page.text().count("is for") == count
    assert (titles(state)[0], titles(state)[-1]) == ("It builds", "Mowie is for")
    assert state["transcript"]["struck"] == [{"first": 3, "end": 4}]
    assert with_corrections(StorySource(path)).corrections[0].corrections[0].written == "is for"
    assert titles(page.act("undo"))[-1] == "Mowie builds small"
    assert "is for" not in page.text()
    assert not with_corrections(StorySource(path)).corrections[0].corrections
    page.act("redo")
    assert page.text().count("is for") == count


def struck_text(page):
    texts, runs = page.word_texts(), page.review.state()["transcript"]["struck"]
    return "".join(text for run in runs for text in texts[run["first"] : run["end"]]).strip()


@pytest.mark.parametrize(
    ("struck", "after"), [("So um", "So um"), ("every phone.", "every phone in the wide world.")]
)
def test_words_that_a_correction_adds_are_struck_only_if_the_old_one_was(opened, struck, after):
    with opened() as page:
        page.act("strike", words=page.words(struck))
        page.act("correct", words=page.words("phone."), text="phone in the wide world.")
        assert struck_text(page) == after
        page.act("undo")
        assert struck_text(page) == struck
        page.act("redo")
    with opened() as page:
        assert struck_text(page) == after


def test_a_correction_that_takes_away_a_cut_says_so(page):
    page.act("strike", words=page.words("um"))
    state = page.act("correct", words=page.words("um"), text="", everywhere=True)
    assert "changed a cut" in state["transcript"]["notice"]
    page.act("undo")
    assert struck_text(page) == "um"


def test_undo_takes_back_only_the_last_of_two_equal_corrections(page):
    for heard, text in (("builds", "makes"), ("makes", "builds"), ("builds", "makes")):
        page.act("correct", words=page.words(heard), text=text, everywhere=True)
    page.act("undo")
    page.act("undo")
    assert page.text().startswith("Mowie makes")


def test_a_correction_that_cannot_be_stored_says_so_and_is_the_next_to_be_undone(page, path):
    page.act("strike", words=page.words("apps"))
    (data_folder() / "corrections").write_text("in the way of a folder")
    state = page.act("correct", words=page.words("builds"), text="makes")
    assert state["texting"]["kind"] == "failed"
    assert page.act("undo")["texting"]["kind"] == "idle"
    assert struck_text(page) == "apps"


def test_a_title_follows_a_correction_of_only_the_case(page):
    page.act("drop", id=1)
    assert (
        titles(page.act("correct", words=page.words("builds"), text="BUILDS"))[-1][6:12] == "BUILDS"
    )


def test_a_selection_from_before_a_correction_is_refused(page):
    words = page.words("apps")
    page.act("correct", words=page.words("Mowie"), text="")
    with pytest.raises(BadRequestError, match="Select the words again"):
        page.act("strike", words=words)


def test_japanese_is_cut_and_corrected(path):
    with open_review(path, SpeakingEngine(JAPANESE)) as page:
        page.act("select", id=FIRST)
        page.act("correct", words=page.words("は東今の"), text="は東京の", everywhere=True)
        assert page.text().startswith("今日は東京の天気を話します。")
        assert len(holes(page.act("strike", words=page.words("天気")))) == 1


def test_subtitles_alone_can_be_cut_into_a_table_but_not_tightened_or_framed(path, engine):
    (subtitles := path.with_suffix(".srt")).write_text("any")
    with open_review(subtitles, engine) as page:
        page.act("strike", words=page.words("apps"))
        page.export("resolve", id=FIRST)
        assert "has no cuts" in page.review.state()["exported"]["notes"][0]
        (table,) = page.export("table", id=FIRST)
        for name, values in (
            ("set_tightening", {"tighten": True}),
            ("set_shape", {"shape": "1:1"}),
        ):
            with pytest.raises(BadRequestError):
                page.act(name, **values)
    (row,) = csv.DictReader(Path(table).read_text("utf-8-sig").splitlines())
    assert row["kept"] == "0.000-1.920; 2.320-15.000"


def test_a_table_carries_the_cuts_and_keeps_struck_words_out_of_captions(page, engine, path):
    page.act("strike", words=page.words("apps"))
    page.export("videos", id=FIRST)
    (table,) = page.export("table", id=FIRST)
    job = StoryJob(StorySource(path), engine)
    found = job.find(StoryOptions(ranges=read_range_table(table)), engine)
    job.render(found, path.with_name("again"), RenderOptions(), engine)
    from_page, from_table = engine.asked("Render")
    assert from_table == from_page


def test_a_film_without_speech_can_be_framed(path):
    with open_review(path, SpeakingEngine(())) as page:
        page.act("select", id=FIRST)
        state = page.act("set_shape", shape="9:16")
    assert not state["look"]["canTighten"]
    assert len(state["selected"]["shots"]) == 2


def test_a_layout_and_a_crop_hold_for_their_shot_alone(page, engine):
    page.act("set_captions", style="box", position="top")
    page.act("set_shape", shape="9:16")
    page.act("set_layout", id=FIRST, frame=300, layout="split")
    page.act("move_crop", id=FIRST, frame=0, pane=0, x=0.55, y=0.5)
    state = page.act("trim", id=FIRST, edge="first", frame=50)
    assert [(shot["layout"], shot["isMoved"]) for shot in state["selected"]["shots"]] == [
        ("follow", True),
        ("split", False),
    ]
    assert state["chosenPreset"] == "videos"
    page.export("videos", id=FIRST)
    (request,) = engine.asked("Render")
    assert request == page.review.previews.get(state["selected"]["rendered"]["id"]).render
    assert request.captions == CaptionOptions(CaptionStyle.BOX, position=CaptionPosition.TOP)
    moved, split = request.framing.shots
    crop = moved.panes[0].crop_at(5)
    assert (crop.left + crop.right, len(split.panes)) == (pytest.approx(1.1), 2)
    assert moved.keep_clear[0].left == pytest.approx(FACE.left - 0.05 / crop.width)
    assert not page.act("set_shape", shape="1:1")["selected"]["shots"][0]["isMoved"]


@pytest.mark.parametrize("preset", [p.key for p in TIMELINE_PRESETS if p.key != "bundle"])
def test_every_timeline_has_the_cuts_and_either_the_crop_or_a_note(page, preset):
    def write():
        (file,) = page.export(preset, id=FIRST)
        assert [cut[2:] for cut in read_cuts(file, page.review.engine)[1]] == kept
        return re.sub(r"stories-\d|\{?[\da-f-]{36}\}?", "stories", file.read_text("utf-8"))

    ((start, end),) = holes(page.act("strike", words=page.words("small apps")))
    kept = [(0, start), (end, 10 * RATE)]
    page.act("trim", id=FIRST, edge="end", frame=10 * RATE)
    page.act("set_shape", shape="9:16")
    centred = write()
    page.act("move_crop", id=FIRST, frame=0, pane=0, x=0.2, y=0.5)
    assert (write() == centred) == (NO_FRAMING in page.review.state()["exported"]["notes"])


def test_changing_one_part_of_a_shot_leaves_the_other_storys_part_as_it_was(page):
    def first_shot(id):
        shot = page.act("select", id=id)["selected"]["shots"][0]
        return shot["layout"], shot["panes"][0]["crop"][0]

    page.act("set_shape", shape="9:16")
    page.act("set_layout", id=FIRST, frame=0, layout="split")
    page.act("move_crop", id=FIRST, frame=0, pane=0, x=0.5, y=0.5)
    before = first_shot(FIRST)
    second = page.act("split", id=FIRST, frame=5 * RATE)["stories"][-1]["id"]
    assert first_shot(second) == before
    page.act("move_crop", id=second, frame=5 * RATE, pane=0, x=1, y=0.5)
    assert first_shot(FIRST) == before != first_shot(second)
    page.act("set_layout", id=second, frame=5 * RATE, layout="auto")
    assert (first_shot(FIRST), first_shot(second)[0]) == (before, "follow")


def test_only_what_is_ticked_is_written_whatever_the_order_of_the_list(page):
    page.act("sort", by_time=True)
    page.act("tick", is_ticked=False)
    with pytest.raises(BadRequestError, match="Tick at least one"):
        page.export("resolve")
    page.act("tick", id=2, is_ticked=True)
    assert written_frames(page) == [(750, 1125)]
    assert written_frames(page, id=FIRST) == [(0, 375)]


def test_dropping_all_below_follows_the_order_of_the_list(page):
    page.act("sort", by_time=True)
    page.act("drop", id=2, and_below=True)
    assert written_frames(page) == [(0, 375), (375, 750)]


def test_training_learns_nothing_from_a_clip_within_a_story_or_from_a_missing_tick(page):
    page.act("make_clip", words=page.words("small apps"))
    page.act("set_query", length="10-20")
    page.act("make_clip", words=page.words("small apps"))
    page.act("tick", id=2, is_ticked=False)
    (topics,), (shorts,) = iter_reviewed_stories([]), iter_reviewed_shorts([])
    assert topics.stories == tuple(Span(n, n + 15) for n in range(0, 60, 15))
    assert (shorts.shorts.kept, shorts.shorts.dropped) == ((Span(45, 60),), ())


def test_choices_of_format_5_open_whole():
    choices = read_choices(STORED / "review_stories_v5.json", StoryChoices)
    assert choices.edits == HandEdits(
        struck=(Span(F(17, 10), F(21, 10)),),
        tighten=True,
        put_back=(Span(4, 5),),
        aspect=F(9, 16),
        captions=CaptionOptions(CaptionStyle.BOX, position=CaptionPosition.TOP),
        title_card=True,
        layouts=(ChosenLayout(Span(10, 15), F(9, 16), Layout.SPLIT),),
        crops=(MovedCrop(Span(0, 10), F(9, 16), Layout.FOLLOW, 0, 0.25, 0.5, 1.5),),
    )
    story, clip = choices.lists[0].stories
    assert (story.is_ticked, clip.is_clip, clip.rough_words) == (False, True, Span(5, 7))
    assert choices.is_by_time
    assert choices.corrections[0].corrections[0].written == "MAUI"


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (('"Mowie,"', '"MAUI,"'), ("Mowie", "MAUI")),
        ((".net.", ".NET."), (".net", ".NET")),
        (("c#", "C#"), ("c#", "C#")),
        (("done,", "done."), ("done,", "done.")),
    ],
)
def test_a_correction_leaves_out_the_stops_around_a_word_but_not_a_names_signs(typed, stored):
    assert without_common_punctuation(*typed) == stored
