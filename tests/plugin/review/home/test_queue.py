"""Tests the home page's jobs: what is offered, their turns, Cancel, and the server's end."""

import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from fake_engine import media_in
from nextcut.review import awake_clock, page_state
from nextcut.review.home.new_projects import jobs_for
from nextcut.review.home.session import Home
from nextcut.review.time_left import TimeLeft
from nextcut_proto.cutaways import CutawaysRequest
from nextcut_proto.drafts import DraftRequest
from nextcut_proto.errors import (
    BadRequestError,
    ModelUnavailableError,
    StorageError,
    UnreadableFileError,
)
from nextcut_proto.values import Download, DownloadsResult, ModelRole
from open_home import MISSING, HomeEngine, recordings, served_home
from review_page import ReviewClient, export_files
from waiting import eventually


def stages(state):
    busy = (job for job in state["jobs"] if job["isBusy"])
    return ["waiting" if job["isWaiting"] else job["status"]["text"] for job in busy]


@pytest.mark.parametrize(
    ("names", "jobs"),
    [
        ("a.mp4", "shorts chapters first-cut b-roll"),
        ("a.mp4 b.MOV", "shorts chapters first-cut next-shot"),
        ("a.mp3 b.srt c.otio", "shorts chapters"),
        ("a.fcpxml", "shorts chapters b-roll next-shot"),
        (".", "first-cut next-shot"),
        (". a.jpg", "first-cut next-shot"),
    ],
)
def test_only_the_jobs_that_suit_the_files_are_offered(tmp_path, names, jobs):
    assert list(jobs_for([tmp_path / name for name in names.split()])) == jobs.split()


@pytest.mark.parametrize("names", [". a.otio", "a.mp3 b.jpg", "a.pdf"])
def test_files_that_suit_no_job_are_refused(tmp_path, names):
    with pytest.raises(BadRequestError, match="cannot be used together"):
        jobs_for([tmp_path / name for name in names.split()])


def test_recordings_take_turns_and_neither_cancel_nor_failure_stops_the_rest(home, tmp_path):
    home.engine.gate.clear()
    home.engine.failures["c.mp4"] = UnreadableFileError("It is damaged.")
    files = recordings(tmp_path, "a.mp4", "b.mp4", "c.mp4", "d.mp4")
    home.start("shorts", *files, length="30-90")
    state = home.until(lambda state: stages(state) == ["Transcribing a.mp4", *["waiting"] * 3])
    first, second, third, _ = (job["id"] for job in state["jobs"])
    assert state["jobs"][0]["status"]["fraction"] == 0.4
    assert "has a job already" in home.refusal("hide", id=first)
    home.act("cancel", id=second)
    home.act("cancel", id=first)
    home.until(lambda state: stages(state) == ["Transcribing c.mp4", "waiting"])
    home.engine.gate.set()
    assert home.finished_job(third)["status"]["text"] == "It is damaged."
    unfinished = {name for name, card in home.cards().items() if card["isNew"]}
    assert unfinished == {"a.mp4", "b.mp4", "c.mp4"}
    home.engine.failures.clear()
    for id in (first, second, third):
        state = home.open(id).wait_for_search()
        assert (state["length"], len(state["stories"])) == ("30-90", 4)
    assert not any(card["isNew"] for card in home.cards().values())


@pytest.mark.parametrize(("job", "preset"), [("shorts", "videos"), ("chapters", "chapters")])
def test_a_recording_is_written_as_what_was_asked_for(home, tmp_path, job, preset):
    id = home.start(job, *recordings(tmp_path, "a.mp4"), length="30-90" * (job == "shorts"))
    home.finished_job(id)
    assert ReviewClient(f"{home.address}project/{id}/").state()["chosenPreset"] == preset


def look_of(review):
    look = review.state()["look"]
    return look["shape"], look["style"]


@pytest.mark.parametrize(("job", "look"), [("shorts", ("9:16", "bold")), ("chapters", ("", ""))])
def test_only_shorts_begin_vertical_and_captioned(home, tmp_path, job, look):
    id = home.start(job, *recordings(tmp_path, "a.mp4"), length="30-90")
    assert look_of(home.open(id)) == look


def test_shorts_without_a_picture_have_no_look(home, tmp_path):
    (path,) = recordings(tmp_path, "a.mp3")
    home.engine.known[path] = replace(media_in(tmp_path, "a.mp3"), video=None)
    assert look_of(home.open(home.start("shorts", path, length="30-90"))) == ("", "")


def test_shorts_keep_the_look_that_they_were_left_with(tmp_path):
    files = recordings(tmp_path, "a.mp4")
    with served_home() as home:
        review = home.open(id := home.start("shorts", *files, length="30-90"))
        review.act("set_shape", shape="")
        review.act("set_captions", style="")
    with served_home() as home:
        assert look_of(home.open(id)) == ("", "")
        assert look_of(home.open(home.start("shorts", *files, length="15-30"))) == ("", "")


def test_going_on_with_a_cancelled_job_keeps_the_chosen_format(home, tmp_path):
    home.engine.gate.clear()
    id = home.start("chapters", *recordings(tmp_path, "a.mp4"))
    home.until(lambda state: stages(state) == ["Transcribing a.mp4"])
    ReviewClient(f"{home.address}project/{id}/").act("choose_preset", preset="table")
    home.act("cancel", id=id)
    home.engine.gate.set()
    assert home.open(id).state()["chosenPreset"] == "table"


def test_a_job_is_done_only_with_its_titles(home, tmp_path):
    id = home.start("chapters", *recordings(tmp_path, "a.mp4"))
    home.finished_job(id)
    stories = ReviewClient(f"{home.address}project/{id}/").state()["stories"]
    assert [story["title"][:4] for story in stories] == ["From"] * 4


def test_each_job_says_what_it_will_download_before_it_starts(home, tmp_path):
    home.engine.missing += MISSING
    home.act("offer_jobs", paths=[str(*recordings(tmp_path, "a.mp4"))])
    downloads = home.until(lambda state: state["downloads"])["downloads"]
    sizes = {
        job: [sum(size for _, size in needs[when]) for when in ("now", "later")]
        for job, needs in downloads["byJob"].items()
    }
    assert (sizes["shorts"], sizes["b-roll"]) == ([2000, 800], [1800, 1000])
    assert (sizes["first-cut"], sizes["next-shot"]) == ([1000, 1800], [100, 2700])
    assert home.engine.requests == []
    assert home.engine.missing == list(MISSING)


def test_the_server_outlasts_its_tabs_until_its_jobs_are_done(tmp_path, monkeypatch):
    monkeypatch.setattr(page_state, "_CLOSED_TIMEOUT_SECONDS", 0)
    with served_home(end_with_page=True) as home:
        review = home.open(home.start("chapters", *recordings(tmp_path, "a.mp4")))
        review.state()
        home.fetch("leave", {})
        home.server.join(0.3)
        assert home.server.is_alive(), "the review's tab is open"
        home.engine.gate.clear()
        review.act("export", preset="videos")
        home.start("chapters", *recordings(tmp_path, "b.mp4"))
        review.fetch("leave", {})
        home.server.join(0.3)
        assert home.server.is_alive(), "jobs are running"
        home.engine.gate.set()
        home.server.join(60)
        assert not home.server.is_alive()
    with served_home() as home:
        cards = home.cards()
    assert sum(file["isVideo"] for file in cards["a.mp4"]["outputs"]) == 4
    assert not cards["b.mp4"]["isNew"]


def test_the_server_waits_for_each_tab_and_for_one_that_is_on_its_way(monkeypatch):
    monkeypatch.setattr(page_state, "_CLOSED_TIMEOUT_SECONDS", 0)
    with served_home(end_with_page=True) as home:
        for request in ("state?tab=asleep", "state?tab=other"):
            home.fetch(request)
        home.fetch("leave?tab=other", {})
        home.server.join(0.3)
        assert home.server.is_alive(), "a tab is open"
        home.state()
        home.fetch("leave?tab=asleep", {})
        home.server.join(0.3)
        assert home.server.is_alive(), "a second start has announced a tab"
        home.fetch("state?tab=new")
        home.fetch("leave?tab=new", {})
        home.server.join(60)
        assert not home.server.is_alive()


def test_a_job_that_ends_between_two_looks_of_the_server_is_news_to_the_page(tmp_path):
    home = Home(engine := HomeEngine())
    engine.gate.clear()
    home.act("start", {"paths": recordings(tmp_path, "a.mp4"), "job": "chapters", "footage": []})
    busy = home.state()
    engine.gate.set()
    eventually(lambda: not stages(home.state()))
    assert stages(busy) and home.state()["version"] > busy["version"]
    home.close("Closed.")


def test_a_night_of_sleep_does_not_count_against_a_tab(monkeypatch):
    times = iter([0, 1, 30_000, 30_001])
    monkeypatch.setattr(awake_clock, "time", SimpleNamespace(monotonic=lambda: next(times)))
    clock = awake_clock.AwakeClock()
    assert [clock.seconds() for _ in range(3)] == [1, 6, 7]


def test_cancel_stops_the_titles_and_opening_writes_them(home, tmp_path):
    release = threading.Event()
    home.engine.before_titles = lambda _: release.wait(60)
    id = home.start("chapters", *recordings(tmp_path, "a.mp4"))
    home.until(lambda state: stages(state) == ["Writing the titles"])
    assert stages(home.act("cancel", id=id)) == []
    release.set()
    assert home.cards()["a.mp4"]["isNew"]
    assert [story["title"][:4] for story in home.open(id).state()["stories"]] == ["From"] * 4


def test_renders_take_turns_and_cancelling_a_waiting_job_stops_no_other(home, tmp_path):
    files = recordings(tmp_path, "a.mp4", "b.mp4", "c.mp4")
    first, second, third = [home.open(home.start("chapters", file)) for file in files]
    home.engine.gate.clear()
    first.act("export", preset="videos")
    first.until(lambda state: state["export"]["text"] == "Rendering")
    for review in (second, third):
        review.act("export", preset="videos")
        review.until(lambda state: state["export"]["text"] == "Waiting for its turn")
    home.act("cancel", id=home.state()["jobs"][1]["id"])
    assert export_files(second, "table"), "only videos wait"
    home.engine.gate.set()
    outputs = {name: len(card["outputs"]) for name, card in home.cards().items()}
    assert outputs["a.mp4"] == outputs["c.mp4"] > outputs["b.mp4"] == 1


def test_why_a_job_failed_is_still_shown_after_the_next_start(tmp_path, monkeypatch):
    def fail(*_):
        raise StorageError("The disk is full.")

    monkeypatch.setattr(HomeEngine, "render", fail)
    good, bad = recordings(tmp_path, "a.mp4", "b.mp4")
    with served_home() as home:
        home.engine.failures["b.mp4"] = UnreadableFileError("\udcff is damaged.")
        home.open(home.start("chapters", good)).export("videos")
        home.finished_job(id := home.start("chapters", bad))
    with served_home() as home:
        assert {name: card["failure"] for name, card in home.cards().items()} == {
            "a.mp4": "It was not written. The disk is full.",
            "b.mp4": "? is damaged.",
        }
        home.open(id)
        assert not home.cards()["b.mp4"]["failure"]


def test_every_job_lists_the_download_of_the_chosen_speech_model(home, monkeypatch):
    def list_downloads(_, request):
        megabytes = {"tiny": 150, "": 900}[request.speech_model]
        return DownloadsResult((Download(ModelRole.TRANSCRIPTION, str(megabytes), megabytes),))

    monkeypatch.setattr(HomeEngine, "list_downloads", list_downloads)
    home.act("set_speech_model", name="tiny")
    needs = home.until(lambda state: state["downloads"])["downloads"]
    assert [needs["byJob"][job]["now"][0][1] for job in ("shorts", "b-roll")] == [150, 150]
    assert [size for _, size in needs["all"]] == [150]


def test_a_job_that_failed_starts_again_with_the_speech_model_chosen_since(home, tmp_path):
    files = recordings(tmp_path, "a.mp4")
    home.engine.failures["a.mp4"] = ModelUnavailableError("There is no connection.")
    home.start("chapters", *files)
    assert home.cards()["a.mp4"]["failure"]
    home.engine.failures.clear()
    home.act("set_speech_model", name="base")
    home.start("chapters", *files)
    assert not home.cards()["a.mp4"]["failure"]
    assert home.engine.requests[-1].source.speech_model == "base"


def test_quit_stops_the_jobs_and_they_go_on_after_the_next_start(home, tmp_path):
    home.engine.gate.clear()
    files = recordings(tmp_path, "d.mp4", "b.mp4", "c.mp4", "a.mp4")
    home.start("shorts", *files, length="15-45")
    jobs = home.until(lambda state: stages(state)[0] == "Transcribing d.mp4")["jobs"]
    first, second, third, _ = (job["id"] for job in jobs)
    ReviewClient(f"{home.address}project/{first}/").act("set_query", length="20-50")
    home.act("cancel", id=third)
    assert not home.act("quit_if_idle")["endMessage"]
    assert "has quit" in home.act("quit")["endMessage"]
    home.server.join(60)
    assert not home.server.is_alive()
    with served_home() as again:
        assert [job["name"] for job in again.state()["jobs"]] == ["d.mp4", "b.mp4", "a.mp4"]
        assert [name for name, card in again.cards().items() if card["isNew"]] == ["c.mp4"]
        assert [again.open(id).state()["length"] for id in (first, second)] == ["20-50", "15-45"]
    with served_home() as again:
        assert again.state()["jobs"] == []


def test_results_go_where_the_settings_say(home, tmp_path):
    (folder := tmp_path / "results").mkdir()
    home.act("set_output_folder", folder=str(folder))
    home.act("set_speech_model", name="base")
    assert home.act("set_model", kind="next-shot", name="nearest")["settings"]["models"][0] == [
        "next-shot",
        "nearest",
        ["shipped", "nearest"],
    ]
    assert "no such model" in home.refusal("set_model", kind="stories", name="other")
    review = home.open(home.start("chapters", *recordings(tmp_path, "a.mp4")))
    assert export_files(review, "table")[0].parent == folder
    assert home.engine.requests[0].source.speech_model == "base"
    home.act("set_output_folder", folder=None)
    assert export_files(review, "table")[0].parent == tmp_path


def test_damaged_settings_are_reported_and_replaced_by_the_next_change(own_home):
    (own_home / "data").mkdir()
    (own_home / "data/settings.json").write_text("{")
    with served_home() as home:
        assert "is damaged" in home.state()["settings"]["error"]
        assert not home.act("set_speech_model", name="tiny")["settings"]["error"]


def test_the_time_left_follows_the_recent_pace_of_the_current_bar():
    left = TimeLeft()
    assert [left.after(*report) for report in ((0, 0), (0.01, 1), (None, 2))] == [None] * 3
    assert left.after(0.5, 10) == pytest.approx(10)
    # The first half was cached, and the rest is slow.
    estimates = [left.after(0.5 + second / 1000, 10 + second) for second in range(10, 110, 10)]
    assert estimates[-1] == pytest.approx(400)
    assert left.after(0.1, 120) is None
    assert left.after(0.2, 130) == pytest.approx(80)


def test_a_first_cut_and_b_roll_are_ready_when_their_jobs_are(home, tmp_path):
    clips = recordings(tmp_path, *(f"trip/{number}.mov" for number in range(5)))
    (talk,) = recordings(tmp_path, "talk.mp4")
    arguments = {"paths": [str(talk)], "job": "b-roll", "footage": []}
    assert "Choose the footage" in home.refusal("start", **arguments)
    home.act("set_speech_model", name="base")
    home.start("first-cut", *clips[1:], length="30s")
    home.start("b-roll", talk, footage=[tmp_path / "trip"])
    cards = home.cards()
    assert {name: (card["job"], card["kept"]) for name, card in cards.items()} == {
        "1.mov and 3 more": ("first-cut", 4),
        "talk.mp4": ("b-roll", 2),
    }
    asked = {type(request): request for request in home.engine.requests}
    assert asked[DraftRequest].speech_model == asked[CutawaysRequest].source.speech_model == "base"
    film = home.open(cards["1.mov and 3 more"]["id"]).state()
    assert film["draft"]["seconds"] == 30
    assert {shot["name"] for shot in film["accepted"]} == {clip.name for clip in clips[1:]}
