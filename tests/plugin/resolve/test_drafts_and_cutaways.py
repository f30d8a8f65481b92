"""Tests Resolve's entries for drafts and cutaways, on a fake Resolve and a fake engine."""

import copy

import pytest

import fake_resolve as fake
from drafting_engine import DraftingEngine
from fake_engine import read_cuts
from folders import touch
from nextcut.resolve.cutaways import add_cutaways
from nextcut.resolve.draft import draft_first_cut
from nextcut.resolve.review import review_next_shots
from nextcut.resolve.session import RefusedError, ResolveSession
from nextcut_proto.errors import BadRequestError, NextcutError, NothingFoundError
from shot_reviews import ShotsEngine, sending

CLIPS = ["a.mov", "b.mov", "c.mov", "d.mov"]
HOUR = 90_000


@pytest.fixture
def session(tmp_path, monkeypatch):
    """The open timeline has a talk under a title, and the open bin has `CLIPS` and two songs."""
    names = [*CLIPS, "song.mp3", "other.wav", "talk.mov"]
    touch(tmp_path / "card", *names)
    *paths, talk = (str(tmp_path / "card" / name) for name in names)
    facts = {"rate": 25, "frames": 1500, "start": "00:00:00:00"}
    fake.STATE.update(product="DaVinci Resolve", page="media", quirks=[], calls=[], open="Film")
    fake.STATE.update(files=dict.fromkeys([*paths, talk], facts))
    fake.STATE.update(projects=[project := fake.new_project("Film", "25")])
    edit = fake.new_timeline("Edit", "25")
    for kind in fake.KINDS:
        edit["tracks"][kind][0]["items"] = [fake.new_item(talk, HOUR, 0, 1500, grade="warm")]
    edit["tracks"]["video"].append(fake.new_track("Titles", [fake.new_item(None, HOUR, 0, 150)]))
    project["root"]["bins"].append(folder := fake.new_bin("Day 1/2", paths))
    project.update(timelines=[edit], current=edit["id"], bin=folder["id"])
    before = copy.deepcopy(edit)
    # The bridge adds this method.
    monkeypatch.setattr(fake.Resolve, "constant", lambda own, n: getattr(own, n), raising=False)
    yield ResolveSession(fake.Resolve(), tmp_path)
    assert project["timelines"][0]["tracks"]["video"] == before["tracks"]["video"]
    fake.STATE.clear()


def select(*names):
    for clip in fake.current_bin()["clips"]:
        clip["selected"] = clip["name"] in names


def tracks(kind):
    """Returns each track of the current timeline as (name, position, first frame, length)."""
    return [
        [(item["name"], item["at"] - HOUR, item["first"], item["count"]) for item in own["items"]]
        for own in fake.current_timeline()["tracks"][kind]
    ]


def test_a_draft_of_the_open_bin_is_a_new_timeline_over_the_selected_music(session):
    select("song.mp3")
    assert "'Day 1 2 draft', of 0:08" in draft_first_cut(session, DraftingEngine())
    shots = [(name, 50 * number, 25, 50) for number, name in enumerate(CLIPS)]
    assert (tracks("video"), tracks("audio")) == ([shots], [shots, [("song.mp3", 0, 25, 200)]])
    assert not session.notes


def test_a_draft_keeps_within_a_subclip(session):
    path, engine = fake.current_bin()["clips"][0]["path"], DraftingEngine()
    fake.current_bin()["clips"].append(fake.new_clip(path, first=100, count=50, selected=True))
    draft_first_cut(session, engine)
    before, after = (part.span for part in engine.requests[-1].excluded)
    assert (before.start, before.end, after.start) == (0, 4, 6)


def test_a_draft_takes_the_selected_clips_the_projects_rate_and_an_unused_name(session):
    engine = DraftingEngine()
    select("b.mov", "d.mov")
    fake.project()["rate"] = "50"
    for name in ("Day 1 2 draft", "Day 1 2 draft 2"):
        draft_first_cut(session, engine)
        assert fake.current_timeline()["name"] == name
    request = engine.requests[-1]
    assert [path.name for path in request.bin] == ["b.mov", "d.mov"]
    assert (request.rate, request.music) == (50, None)


@pytest.mark.parametrize("quirk", ["imports offline", "fails ImportTimelineFromFile"])
def test_a_draft_that_resolve_does_not_import_is_saved(session, tmp_path, quirk):
    fake.STATE["quirks"] = [quirk]
    with pytest.raises(RefusedError, match=r"Import > Timeline, and open .*Day 1 2-draft.otio"):
        draft_first_cut(session, DraftingEngine())
    assert len(read_cuts(tmp_path / "card" / "Day 1 2-draft.otio")[0]) == 4
    assert len(fake.project()["timelines"]) == 1


def test_two_songs_or_no_footage_are_refused_before_any_work(session):
    engine = DraftingEngine()
    select("song.mp3", "other.wav")
    with pytest.raises(BadRequestError, match="Select one"):
        draft_first_cut(session, engine)
    fake.current_bin()["clips"] = []
    for entry in (draft_first_cut, add_cutaways):
        with pytest.raises(NothingFoundError, match="no video or photo"):
            entry(session, engine)
    assert engine.requests == []


@pytest.mark.parametrize("quirks", [[], ["end included"], ["inserts no track"]])
def test_cutaways_share_a_new_track_of_a_duplicate_and_leave_the_sound(session, quirks):
    fake.STATE["quirks"] = quirks
    assert add_cutaways(session, DraftingEngine()) == "Added 2 cutaways to 'Edit (nextcut)'."
    talk, title = [("talk.mov", 0, 0, 1500)], [("Text+", 0, 0, 150)]
    cutaways = [("a.mov", 125, 50, 75), ("b.mov", 500, 50, 75)]
    above = [title, cutaways] if "inserts no track" in quirks else [cutaways, title]
    assert (tracks("video"), tracks("audio")) == ([talk, *above], [talk])
    items = [item for own in fake.current_timeline()["tracks"]["video"] for item in own["items"]]
    assert [item["name"] for item in items if item.get("Scaling") == 3] == ["a.mov", "b.mov"]
    assert not session.notes


def move_the_sound():
    fake.current_timeline()["tracks"]["audio"][0]["items"][0]["at"] += 10


@pytest.mark.parametrize(
    ("facts", "quirks", "words"),
    [
        ({"has_cutaways": False}, [], "No cutaway was placed"),
        ({"before_answer": move_the_sound}, [], "changed meanwhile"),
        ({}, ["pretends AppendToTimeline"], "did not place a.mov"),
    ],
)
def test_no_duplicate_is_left_without_its_cutaways(session, facts, quirks, words):
    vars(engine := DraftingEngine()).update(facts)
    fake.STATE["quirks"] = quirks
    with pytest.raises(NextcutError, match=words):
        add_cutaways(session, engine)
    assert fake.project()["timelines"] == [fake.current_timeline()]


def send_review(session, monkeypatch, tmp_path, *places):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    serve = sending(lambda page: [page.add(kind, frame, 50) for kind, frame in places])
    monkeypatch.setattr("nextcut.resolve.review.serve_until_sent", serve)
    return review_next_shots(session, ShotsEngine(), print)


def test_a_reviews_places_go_into_one_duplicate_each_above_what_it_covers(
    session, monkeypatch, tmp_path
):
    places = ("shot", 1500), ("cutaway", 25), ("cutaway", 1510), ("cutaway", 900)
    assert "'Edit (nextcut)'" in send_review(session, monkeypatch, tmp_path, *places)
    main, cutaways, titles = tracks("video")
    assert main == tracks("audio")[0] == [("talk.mov", 0, 0, 1500), ("a.mov", 1500, 50, 50)]
    above = sorted(item[:2] for item in (*cutaways, *titles) if item[0] in CLIPS)
    assert above == [("b.mov", 25), ("c.mov", 1510), ("d.mov", 900)]
    assert cutaways[0][:2] == ("b.mov", 25)


def test_a_review_that_moves_clips_is_imported_and_says_what_it_lacks(
    session, monkeypatch, tmp_path
):
    said = send_review(session, monkeypatch, tmp_path, ("shot", 0))
    assert "lacks the grades" in said
    assert tracks("video")[0] == [("a.mov", 0, 50, 50), ("talk.mov", 50, 0, 1500)]
