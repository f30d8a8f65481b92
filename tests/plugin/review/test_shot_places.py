"""Tests shots and cutaways at several places of one edit, and what each format makes of them."""

import json
from fractions import Fraction as F

import pytest

from fake_engine import read_cuts
from kdenlive_projects import entry, file, project, track
from locations import STORED
from nextcut.projects.shot_choices import FirstCut, ShotChoices, TakeKey
from nextcut.projects.store import choices_path, read_choices
from nextcut.review.next_shot.matching import ShotProject
from nextcut_proto.errors import BadRequestError, MissingFileError
from nextcut_proto.time import Span
from shot_reviews import MIXED_RATES, make_project, open_shots
from timelines import audio, clip, load, save, timeline, title, video


@pytest.fixture(autouse=True)
def own_home(never_the_users_home, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))


@pytest.fixture
def engine(tmp_path):
    return make_project(tmp_path)


@pytest.fixture
def page(tmp_path, engine):
    with open_shots(tmp_path / "edit.otio", engine) as page:
        yield page


def add_everywhere(page):
    """Adds a shot at the end, one in the gap, one between two clips, and a cutaway."""
    for kind, frame in (("shot", 310), ("shot", 70), ("shot", 200), ("cutaway", 260)):
        page.add(kind, frame)


EVERYWHERE = [("take01", 50, 75), ("take02", 210, 235), ("take03", 260, 285), ("take00", 335, 360)]


def test_all_places_go_into_one_copy_and_the_edit_stays_as_it_was(page, engine, tmp_path):
    before = (tmp_path / "edit.otio").read_bytes()
    add_everywhere(page)
    assert page.shots() == EVERYWHERE
    seen, heard = read_cuts(page.export("resolve")[0], engine)
    own = [("a.mov", 0, 10, 60), ("take01.mov", 50, 50, 75), ("b.mov", 110, 100, 200)]
    own += [("take02.mov", 210, 50, 75)]
    assert heard == [*own, ("c.mov", 235, 0, 100), ("take00.mov", 335, 50, 75)]
    covered = [("c.mov", 235, 0, 25), ("take03.mov", 260, 50, 75), ("c.mov", 285, 50, 100)]
    assert seen == [*own, *covered, heard[-1]]
    assert (tmp_path / "edit.otio").read_bytes() == before
    page.export("video")
    assert engine.asked("Render")[-1].source.layout == page.played()


def test_a_place_knows_the_shots_on_both_sides_and_offers_none_that_is_in_use(page, engine):
    page.add("shot", 310), page.add("shot", 335)
    state, request = page.act("ask", kind="shot", frame=333), engine.requests[-1]
    assert (state["place"]["frame"], state["place"]["timecode"]) == (335, "00:00:13:10")
    assert [shot.path.name for shot in request.drafted] == ["take00.mov"]
    assert request.following.path.name == "take01.mov"
    assert state["cards"][0]["name"] == "take02.mov"
    page.accept(), page.accept()
    assert [name for name, *_ in page.shots()] == ["take00", "take02", "take03", "take01"]


def test_a_cutaway_over_a_new_shot_moves_with_it_and_outlasts_it(page, engine):
    page.add("shot", 310, 50), page.add("shot", 360, 50)
    page.act("ask", kind="cutaway", frame=370)
    request = engine.requests[-1]
    assert request.muted and [part.span.start for part in request.audio_under] == [F(60, 25)]
    page.add("cutaway", 370)
    page.act("shift", id=page.id_of("take01"), step=-1)
    assert page.shots() == [("take01", 310, 360), ("take02", 320, 345), ("take00", 360, 410)]
    page.act("remove", id=page.id_of("take01"))
    assert page.shots() == [("take00", 310, 360), ("take02", 320, 345)]


def test_a_shot_moves_to_any_cut_and_a_cutaway_to_any_frame(page):
    page.add("shot", 310), page.add("cutaway", 10), page.add("cutaway", 150)
    shot, cutaway = page.id_of("take00"), page.id_of("take01")
    starts = []
    for step in (-1, -1, -1, -1, 1, 1, 1, 1):
        shots = page.act("shift", id=shot, step=step)["accepted"]
        starts.append(next(item["at"] for item in shots if item["id"] == shot))
    assert starts == [210, 110, 0, 0, 50, 210, 310, 310]
    page.act("move", id=cutaway, frame=140)
    assert page.shots()[:2] == [("take01", 140, 165), ("take02", 165, 190)]
    page.act("move", id=cutaway, frame=3)
    assert page.shots()[:2] == [("take01", 3, 28), ("take02", 150, 175)]
    with pytest.raises(BadRequestError, match="nothing to cut away from"):
        page.act("ask", kind="cutaway", frame=335)


def test_taking_a_cutaway_out_of_a_row_leaves_the_others_where_they_are(page):
    page.add("cutaway", 120), page.add("cutaway", 144), page.add("cutaway", 169)
    row = page.shots()
    page.act("shift", id=(first := page.id_of("take00")), step=1)
    assert page.shots() == [(name, at + 5, end + 5) for name, at, end in row]
    page.act("move", id=first, frame=10)
    assert page.shots() == [("take00", 10, 35), *row[1:]]
    page.act("undo"), page.act("undo"), page.act("remove", id=first)
    assert page.shots() == row[1:]


def test_a_swap_keeps_the_place_and_the_length_and_can_be_undone(page):
    page.add("shot", 310, 31), page.add("shot", 341)
    before = page.shots()
    assert page.act("swap", id=(id := page.id_of("take00")))["place"]["replaces"] == id
    assert page.accept(2)["place"]["replaces"] is None
    assert page.shots() == [("take03", 310, 341), before[1]]
    page.act("undo")
    assert page.shots() == before


def test_the_preview_follows_the_frames_of_the_format_that_is_chosen(tmp_path):
    with open_shots(tmp_path / "edit.otio", make_project(tmp_path, rates=MIXED_RATES)) as page:
        for length in (37, 81, 13):
            page.add("shot", page.state["result"]["frameCount"], length)
        played = []
        for preset in ("resolve", "premiere", "kdenlive-otio"):
            page.act("choose_preset", preset=preset)
            played.append(page.played())
    assert played[0] != played[1] != played[2]


def test_a_format_that_cannot_hold_everything_says_what_it_lacks(page, engine):
    add_everywhere(page)
    path, (only_new, room) = page.export("edl")
    assert "holds only what is new" in only_new and "0:08.40" in room
    # An EDL is read from its first event on.
    assert [(name[:-4], at + 50) for name, at, *_ in read_cuts(path, engine)[0]] == [
        shot[:2] for shot in EVERYWHERE
    ]
    page.add("cutaway", 340, 10)
    assert "a cutaway over a new shot is left out" in page.export("edl")[1][-1]


def test_a_kdenlive_project_takes_every_place_but_one_that_moves_its_clips(tmp_path, engine):
    files = [file("f2", tmp_path / "a.mov", 1500), file("f3", tmp_path / "b.mov", 1500)]
    path = project(
        tmp_path / "cut.kdenlive", files, [track(entry("f2", 0, 49), entry("f3", 0, 49))]
    )
    with open_shots(path, engine) as page:
        page.add("shot", 100), page.add("cutaway", 10), page.add("cutaway", 105, 10)
        shown = [(name, at) for name, at, *_ in read_cuts(page.export("kdenlive")[0], engine)[0]]
        assert shown == [(c.range.path.name, c.position.start * 25) for c in page.played().pictures]
        assert len(shown) == 7
        page.add("shot", 48)
        page.review.act("export", {"preset": "kdenlive"})
        assert "cannot move a Kdenlive project's clips" in page.state["export"]["text"]


def test_a_locked_track_refuses_a_shot_that_would_move_it_and_not_a_cutaway(tmp_path, engine):
    edit = load(tmp_path / "edit.otio")
    edit.tracks[1].metadata["Resolve_OTIO"] = {"Locked": True}
    with open_shots(save(edit, tmp_path / "edit.otio"), engine) as page:
        with pytest.raises(BadRequestError, match="is locked"):
            page.act("ask", kind="shot", frame=200)
        assert len(page.add("cutaway", 200)["accepted"]) == 1


def test_the_tracks_are_described_once_with_their_titles(tmp_path, engine):
    own = clip(tmp_path / "a.mov", 0, 50)
    edit = timeline(
        video(own, name="V1"), video(title(20), name="V2"), audio(own.clone(), name="A")
    )
    with open_shots(save(edit, tmp_path / "edit.otio"), engine) as page:
        assert [tuple(track.values()) for track in page.review.outline()["tracks"]] == [
            ("V1", False, [[0, 50, "a.mov"]]),
            ("V2", False, [[0, 20, "Text+"]]),
            ("A", True, [[0, 50, "a.mov"]]),
        ]


def test_the_written_copy_opens_without_the_shots_that_it_has(page, engine):
    add_everywhere(page)
    copy = page.export("resolve")[0]
    page.review.close("Closed.")
    with open_shots(copy, engine) as again:
        assert (again.shots(), again.state["leftBehind"]) == ([], 0)


def test_shots_follow_their_places_when_the_edit_is_changed_before_them(page, engine, tmp_path):
    add_everywhere(page)
    page.review.close("Closed.")
    edit = load(tmp_path / "edit.otio")
    for own in edit.tracks:
        own.insert(0, clip(tmp_path / "a.mov", 500, 40))
        own.append(clip(tmp_path / "a.mov", 900, 40))
    with open_shots(save(edit, tmp_path / "edit.otio"), engine) as again:
        assert again.shots() == [(name, at + 40, end + 40) for name, at, end in EVERYWHERE[:3]]
        assert again.state["leftBehind"] == 1
        again.act("adopt_draft")
        assert again.shots()[-1] == ("take00", 415, 440)


def lengthen_at_start(path):
    edit = load(path)
    for own in edit.tracks:
        own.insert(0, clip(path.parent / "a.mov", 500, 40))
    return save(edit, path)


def test_shots_that_were_only_watched_in_a_video_still_follow_their_places(page, engine, tmp_path):
    page.add("shot", 70), page.export("video")
    page.review.close("Closed.")
    with open_shots(lengthen_at_start(tmp_path / "edit.otio"), engine) as again:
        assert again.shots() == [("take00", 90, 115)]


def test_shots_do_not_follow_their_place_onto_others_that_have_it(page, engine, tmp_path):
    page.add("shot", 70), page.export("edl")
    page.review.close("Closed.")
    first = (path := tmp_path / "edit.otio").read_bytes()
    with open_shots(lengthen_at_start(path), engine) as other:
        other.act("ask", kind="shot", frame=110), other.accept(2)
    path.write_bytes(first)
    with open_shots(path, engine) as again:
        assert (again.shots(), again.state["leftBehind"]) == ([("take00", 50, 75)], 1)
        again.act("swap", id=again.id_of("take00")), again.act("adopt_draft")
        assert [name for name, *_ in again.shots()] == ["take01", "take00"]


def test_an_offline_shot_keeps_its_place_until_its_file_is_back(page, engine, tmp_path):
    page.add("shot", 310), page.add("shot", 335)
    shots, take = page.shots(), tmp_path / "bin/take00.mov"
    away = take.rename(tmp_path / "away")
    assert page.act("search")["accepted"][0]["preview"] is None
    assert page.shots() == shots and page.played().duration == F(360, 25)
    with pytest.raises(MissingFileError):
        page.act("export", preset="resolve")
    away.rename(take)
    assert page.act("search")["accepted"][0]["preview"]


def test_every_place_follows_a_folder_that_is_renamed(tmp_path):
    (trip := tmp_path / "trip").mkdir()
    engine = make_project(trip)
    save(timeline(video(clip("a.mov", 10, 50), clip("b.mov", 0, 50))), trip / "edit.otio")
    with open_shots(trip / "edit.otio", engine) as page:
        page.add("shot", 50), page.add("cutaway", 55, 10), page.add("cutaway", 5)
        shots = page.shots()
    with open_shots(trip.rename(tmp_path / "Rome") / "edit.otio", engine) as page:
        assert page.shots() == shots and all(shot["preview"] for shot in page.state["accepted"])


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_older_choices_open_with_the_shots_of_all_their_positions(tmp_path, engine, version):
    stored = json.loads((STORED / f"review_shots_v{version}.json").read_text())
    (old,) = stored["drafts"]

    def part(name, start, end):
        return {"path": str(tmp_path / name), "span": {"start": start, "end": end}}

    def draft(at, name, *context):
        take = old["accepted"][0] | part(f"bin/{name}", "2", "3")
        return old | {"at": at, "context": context, "accepted": [take]}

    first, second = part("a.mov", "2/5", "12/5"), part("b.mov", "4", "8")
    stored["drafts"] = [
        draft("2", "take00.mov", first),
        draft("27/5", "take01.mov", first, part("b.mov", "4", "5")),
        draft("62/5", "take02.mov", first, second, part("c.mov", "0", "4")),
    ]
    path = choices_path(ShotChoices, ShotProject.from_path(tmp_path / "edit.otio").key)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(stored))
    with open_shots(tmp_path / "edit.otio", engine) as page:
        assert page.shots() == [("take00", 50, 75), ("take01", 135, 160), ("take02", 310, 335)]
        assert [shot["isCutaway"] for shot in page.state["accepted"]] == [False, True, False]
        assert (page.state["about"], len(page.state["rejected"])) == ("a dog", 1)


def test_choices_of_format_5_open_whole():
    choices = read_choices(STORED / "review_shots_v5.json", ShotChoices)
    film, cutaway = choices.drafts
    assert [(t.is_pinned, t.has_sound, t.is_timed) for t in film.accepted] == [
        (False, None, True),
        (True, False, True),
    ]
    assert (film.kind, film.following, cutaway.kind) == ("shots", (), "cutaways")
    assert (cutaway.host, cutaway.at) == (TakeKey(film.accepted[1].path, F(2)), F(7, 5))
    assert (cutaway.accepted[0].scale, choices.marked[0].span) == (None, Span(F(1), F(4)))
    assert choices.first_cut == FirstCut(F(30), choices.footage[0].parent / "song.mp3", "sea", True)
