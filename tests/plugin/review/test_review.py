"""Tests a review through its HTTP API: what is saved, what is exported, and who may ask."""

import re
import shutil
import struct
from fractions import Fraction as F
from pathlib import Path
from urllib.parse import urlsplit

import av
import cv2
import numpy as np
import pytest

from clips import FILM, SOUND_RATE, number_in, numbered, scene, take, tone, write
from fake_engine import read_cuts
from locations import STORED
from nextcut.client.engine import Engine
from nextcut.projects.shot_choices import ShotChoices
from nextcut.projects.store import read_choices, review_files
from nextcut.projects.story_choices import StoryChoices
from nextcut.workflows.learning.from_reviews import iter_reviewed_edits
from nextcut_proto.time import Span
from review_page import (
    FakeBrowser,
    ReviewClient,
    ReviewProcess,
    accept_first_card,
    export_files,
    frame_ranges,
)
from talks import timed_cues, write_srt
from timelines import audio, clip, gap, save, timeline, video


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    for seed in range(1, 10):
        write(folder / f"{seed}.mov", numbered(take(seed, 200)), sounds=[tone(8)])
    return folder


@pytest.fixture(autouse=True)
def same_home(never_the_users_home, nextcut, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    shutil.rmtree(nextcut.home / "data/reviews", ignore_errors=True)


def edit_of(card, path, *seeds):
    def items():
        return [clip(card / f"{seed}.mov", 10, 50) if seed else gap(60) for seed in seeds]

    return save(timeline(video(*items()), audio(*items())), path)


def pictures(review, preview, first, count, step=1):
    query = f"first={first}&count={count}&step={step}&height=480"
    status, data = review.fetch(f"frames/{preview['id']}?{query}")
    assert status == 200, data
    while data:
        (size,) = struct.unpack_from("<I", data)
        yield cv2.imdecode(np.frombuffer(data, np.uint8, size, 4), cv2.IMREAD_COLOR_RGB)
        data = data[4 + size :]


def test_killing_the_process_loses_no_choice_and_a_rejection_lasts_for_the_project(
    nextcut, card, tmp_path
):
    edit = edit_of(card, tmp_path / "edit.otio", 1, 2)
    with ReviewProcess(nextcut, edit, card) as review:
        accept_first_card(review, 3, 44)
        unwanted, other, *_ = review.wait_for_search()["cards"]
        review.act("reject", id=unwanted["id"])
        review.wait_for_search()
        review.act("trim", id=other["id"], edge="end", frame=other["end"] - 5)
        before = review.wait_for_search()
        review.process.kill()
    nextcut("engine", "stop")
    with ReviewProcess(nextcut, edit, card) as review:
        after = review.wait_for_search()
        for part in ("accepted", "cards", "rejected"):
            assert frame_ranges(after[part]) == frame_ranges(before[part])
        assert (other["name"], other["first"], other["end"] - 5) in frame_ranges(after["cards"])
        (copy,) = export_files(review, "resolve")
    with ReviewProcess(nextcut, copy, card / unwanted["name"]) as review:
        state = review.wait_for_search()
        assert (state["accepted"], state["cards"], state["leftBehind"]) == ([], [], 0)
        review.act("restore", id=unwanted["id"])
        assert review.wait_for_search()["cards"][0]["name"] == unwanted["name"]


def test_a_rejection_is_of_the_shot_on_the_card_wherever_it_was_trimmed_to(nextcut, card, tmp_path):
    two = write(tmp_path / "two.mov", take(11, 150) + take(12, 150))
    with ReviewProcess(nextcut, edit_of(card, tmp_path / "edit.otio", 1), two) as review:
        best = review.wait_for_search()["cards"][0]
        is_first = best["first"] < 150
        review.act("trim", id=best["id"], edge="first", frame=200 if is_first else 0)
        review.act("trim", id=best["id"], edge="end", frame=250 if is_first else 50)
        review.act("reject", id=best["id"])
        assert {item["first"] < 150 for item in review.wait_for_search()["cards"]} == {not is_first}


def test_shots_that_were_never_written_can_be_brought_to_a_changed_edit(nextcut, card, tmp_path):
    with ReviewProcess(nextcut, edit_of(card, tmp_path / "edit.otio", 1, 2), card) as review:
        shot = accept_first_card(review)
    with ReviewProcess(nextcut, edit_of(card, tmp_path / "edit.otio", 1), card) as review:
        assert (review.wait_for_search()["accepted"], review.state()["leftBehind"]) == ([], 1)
        assert review.act("adopt_draft")["accepted"] == [shot | {"at": 50, "until": 100}]


def test_only_shots_that_the_opened_copy_lacks_are_offered_to_be_brought(nextcut, card, tmp_path):
    with ReviewProcess(nextcut, edit_of(card, tmp_path / "edit.otio", 1), card) as review:
        accept_first_card(review), accept_first_card(review)
        (copy,) = export_files(review, "resolve")
        later = [accept_first_card(review)]
    with ReviewProcess(nextcut, copy, card) as review:
        assert review.wait_for_search()["leftBehind"] == 1
        assert frame_ranges(review.act("adopt_draft")["accepted"]) == frame_ranges(later)


def test_a_draft_keeps_the_trim_of_its_first_card(nextcut, card, tmp_path):
    with ReviewProcess(nextcut, edit_of(card, tmp_path / "edit.otio", 1), card) as review:
        best = review.wait_for_search()["cards"][0]
        review.act("trim", id=best["id"], edge="first", frame=3)
        review.act("trim", id=best["id"], edge="end", frame=20)
        review.wait_for_search()
        review.act("draft_sequence")
        drafted = frame_ranges(review.wait_for_search()["accepted"])
    assert (drafted[0], len(drafted)) == ((best["name"], 3, 20), 5)


def test_a_draft_begun_over_speech_is_heard_once_that_ends(nextcut, card, speak, tmp_path):
    said = speak("Welcome to the kitchen, where we bake.")
    voice = write(tmp_path / "voice.wav", sounds=[np.append(said, np.zeros(30 * SOUND_RATE))])
    edit = timeline(video(clip(card / "1.mov", 10, 20)), audio(clip(voice, 0, 750)))
    with ReviewProcess(nextcut, save(edit, tmp_path / "edit.otio"), card, "--at", "0.8s") as review:
        review.wait_for_search()
        review.act("draft_sequence")
        shown = review.wait_for_search()["accepted"]
        seen, heard = read_cuts(export_files(review, "resolve")[0], Engine())
    after_the_speech = [item for item in seen[1:] if item[1] > 25 * len(said) / SOUND_RATE + 15]
    assert seen[1] not in heard and after_the_speech
    assert set(after_the_speech) <= set(heard)
    assert [item["keepsAudio"] for item in shown] == [item in heard for item in seen[1:]]


def test_the_chapters_that_are_shown_are_those_that_are_written(nextcut, tmp_path):
    with ReviewProcess(nextcut, write_srt(tmp_path / "talk.srt", timed_cues())) as review:
        one, two, *_ = sorted(review.wait_for_search()["stories"], key=lambda story: story["first"])
        rate = review.state()["preview"]["rate"]
        stories = review.act("split", id=one["id"], frame=round(8.7 * rate))["stories"]
        second = next(item for item in stories if item["end"] == one["end"])
        review.act("rename", id=second["id"], title="Named")
        review.act("drop", id=two["id"])
        review.wait_for_search()
        presets = "chapters", "cut-chapters"
        shown = {key: review.act("choose_preset", preset=key)["chapters"] for key in presets}
        for preset, lines in shown.items():
            assert export_files(review, preset)[0].read_text("utf-8").splitlines() == lines
    start = int(two["first"] / rate)
    assert shown["chapters"][:2] == ["0:00 Named", f"{start // 60}:{start % 60:02} Other topics"]
    cut = int((one["end"] - one["first"]) / rate)
    assert shown["cut-chapters"][1].startswith(f"{cut // 60}:{cut % 60:02} ")
    assert len(shown["cut-chapters"]) == len(shown["chapters"]) - 1


def test_a_subject_ranks_the_list_that_the_user_made(nextcut, tmp_path):
    with ReviewProcess(nextcut, write_srt(tmp_path / "talk.srt", timed_cues())) as review:
        one, *_, last = sorted(
            review.wait_for_search()["stories"], key=lambda story: story["first"]
        )
        review.act("rename", id=one["id"], title="Mine")
        before = review.act("drop", id=last["id"])["stories"]
        review.act("set_query", about="planets and telescopes")
        after = review.wait_for_search()["stories"]
        assert "Mine" in export_files(review, "table")[0].read_text("utf-8")
    assert sorted(map(str, after)) == sorted(map(str, before))
    assert after[0]["title"] != "Mine"


def test_work_that_was_saved_meanwhile_is_in_the_copy_or_stops_the_writing(nextcut, card, tmp_path):
    edit = edit_of(card, tmp_path / "edit.otio", 1, None, None, 2)
    with ReviewProcess(nextcut, edit, card, "--at", "2s") as review:
        accept_first_card(review)
        edit_of(card, edit, 1, None, None, 2, 9)
        assert read_cuts(export_files(review, "resolve")[0], Engine())[0][-1] == (
            "9.mov",
            220,
            10,
            60,
        )
        edit_of(card, edit, 3, None, None, 2)
        assert "changed where your new shots go" in review.export("resolve")["export"]["text"]


def test_opening_it_again_takes_the_review_over(nextcut, card, tmp_path):
    edit = edit_of(card, tmp_path / "edit.otio", 1, 2)
    with ReviewProcess(nextcut, edit, card) as first:
        shot = accept_first_card(first)
        with ReviewProcess(nextcut, edit, card) as second:
            assert first.process.wait(30) == 0
            assert second.wait_for_search()["accepted"] == [shot]


def test_every_format_holds_the_same_frames_and_no_file_is_replaced(nextcut, card, tmp_path):
    with ReviewProcess(nextcut, edit_of(card, tmp_path / "edit.otio", 1, 2), card) as review:
        assert "Accept a shot first" in review.refusal("export", preset="resolve")
        one, two = accept_first_card(review, 3, 44), accept_first_card(review, 150, 200)
        presets = [key for key, _ in review.state()["presets"] if "video" not in key]
        files = [export_files(review, key)[0] for key in (*presets, "resolve")]
        videos = export_files(review, "videos")
    assert len(set(files)) == 9
    expected = [(one["name"], 100, 3, 44), (two["name"], 141, 150, 200)]
    for file in files:
        assert [item[2:] for item in read_cuts(file, Engine())] == [expected, expected], file
    for path, shot in zip(videos, (range(3, 44), range(150, 200)), strict=True):
        with av.open(str(path)) as container:
            assert container.streams.audio
            shown = [number_in(f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]
        assert shown == list(shot)


def test_a_shot_in_a_gap_is_heard_and_one_over_the_edit_is_not(nextcut, card, tmp_path):
    edit = edit_of(card, tmp_path / "edit.otio", 1, None, 2)
    with ReviewProcess(nextcut, edit, card, "--at", "2s") as review:
        filler, cutaway = accept_first_card(review, 20, 80), accept_first_card(review, 20, 40)
        assert [shot["keepsAudio"] for shot in (filler, cutaway)] == [True, False]
        seen, heard = read_cuts(export_files(review, "resolve")[0], Engine())
    start = [("1.mov", 0, 10, 60), (filler["name"], 50, 20, 80)]
    assert seen == [*start, (cutaway["name"], 110, 20, 40), ("2.mov", 130, 30, 60)]
    assert heard == [*start, ("2.mov", 110, 10, 60)]
    with ReviewProcess(nextcut, edit, card, "--at", "1s", "--insert") as review:
        id = review.wait_for_search()["cards"][0]["id"]
        accept_first_card(review, 20, 40)
        shot, *earlier = review.state()["accepted"]
        assert (shot["id"], [other["at"] for other in earlier]) == (id, [70, 130])
        for item in read_cuts(export_files(review, "resolve")[0], Engine()):
            assert item[1:3] == [(shot["name"], 25, 20, 40), ("1.mov", 45, 35, 60)]


def test_an_empty_edit_opens_with_a_photo_and_an_offline_shot_is_never_written(nextcut, tmp_path):
    (bin := tmp_path / "bin").mkdir()
    cv2.imwrite(str(photo := bin / "photo.jpg"), scene(3))
    edit = save(timeline(video()), tmp_path / "edit.otio")
    with ReviewProcess(nextcut, edit, bin) as review:
        shot = accept_first_card(review, 0, 130)
        assert [item.shape for item in pictures(review, shot["preview"], 100, 2)] == [
            (360, 640, 3)
        ] * 2
        assert read_cuts(export_files(review, "resolve")[0], Engine())[0] == [
            ("photo.jpg", 0, 0, 130)
        ]
    photo.rename(tmp_path / "away.jpg")
    with ReviewProcess(nextcut, edit, bin) as review:
        assert review.wait_for_search()["accepted"][0]["preview"] is None
        assert "photo.jpg: not found" in review.refusal("export", preset="resolve")


def test_words_steer_the_cards(nextcut, data, tmp_path):
    edit = save(timeline(video()), tmp_path / "edit.otio")
    (bin := tmp_path / "bin").mkdir()
    for name, second in (("big_buck_bunny", 45), ("tears_of_steel_opening", 30)):
        with av.open(str(data / f"footage/{name}.mp4")) as container:
            frame = next(f for f in container.decode(video=0) if f.time >= second)
            frame.to_image().save(bin / f"{name}.jpg")
    with ReviewProcess(nextcut, edit, bin, "--about", "a cartoon rabbit") as review:
        assert review.wait_for_search()["cards"][0]["name"] == "big_buck_bunny.jpg"
        review.act("set_keywords", about="a man and a woman")
        assert review.wait_for_search()["cards"][0]["name"] == "tears_of_steel_opening.jpg"


def test_previews_are_small_rotated_and_exact_whatever_the_source(nextcut, data, tmp_path):
    made = {"hevc.mp4": "libx265", "prores.mov": "prores_ks"}
    for name, codec in made.items():
        write(tmp_path / name, numbered(take(len(name), 60)), FILM, codec=codec, sounds=[tone(2.5)])
    sources = [tmp_path / name for name in made]
    sources += [data / "camera/hdr10_vfr.mp4", data / "camera/portrait_4k60.mp4"]
    shown = {}
    for source in sources:
        edit = save(timeline(video()), tmp_path / f"{source.stem}.otio")
        with ReviewProcess(nextcut, edit, source) as review:
            preview = review.wait_for_search()["cards"][0]["preview"]
            shown[source.stem] = [
                *pictures(review, preview, 0, 1),
                *pictures(review, preview, 21, 3, 2),
            ]
            if source.name in made:
                _, data = review.fetch(f"audio/{preview['id']}?start=1&seconds=1")
                left = np.frombuffer(data, "<i2")[::2]
                assert (len(left), np.abs(np.fft.rfft(left)).argmax()) == (48_000, 440)
    for name in ("hevc", "prores"):
        assert list(map(number_in, shown[name])) == [0, 21, 23, 25]
    assert shown["portrait_4k60"][1].shape == (480, 270, 3)
    assert max(shown["hdr10_vfr"][1].shape) <= 853
    assert np.percentile(shown["hdr10_vfr"][1], 99) > 180


def test_only_this_runs_page_is_served_and_only_this_reviews_media(nextcut, card, tmp_path):
    browser = FakeBrowser(tmp_path)
    process = nextcut.start(
        "review", edit_of(card, tmp_path / "a.otio", 1), card / "2.mov", **browser.environment
    )
    try:
        review = browser.page()
        id, host = review.wait_for_search()["cards"][0]["id"], urlsplit(review.address).netloc
        assert host.startswith("127.0.0.1:")
        assert review.fetch("", Origin=f"http://{host}")[0] == 200
        assert ReviewClient(browser.address).fetch("")[0] == 403
        for path in ("", "common/main.js", "state", "wrong/state", "%C3%A9/state"):
            assert ReviewClient(f"http://{host}/").fetch(path)[0] == 403
        for headers in (
            {"Host": "example.test"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ):
            assert review.fetch("state", **headers)[0] == 403
            assert review.fetch("act/accept", {"id": id}, **headers)[0] == 403
        assert review.state()["accepted"] == []
        for path in ("../app.py", "..%2Fapp.py", f"frames/{card / '3.mov'}", "audio/3.mov"):
            assert review.fetch(f"{path}?first=0&count=1&height=90&start=0&seconds=1")[0] == 404
        result = review.state()["result"]["id"]
        assert review.fetch(f"frames/{result}?first=0&count=99999&height=90")[0] == 400
        assert review.fetch("act/set_keywords", {}, **{"Content-Length": "2000000"})[0] == 413
        assert "no action" in review.refusal("close", why="")
        assert "integer" in review.refusal("trim", id=id, edge="end", frame="soon")
    finally:
        process.kill()
        process.communicate()


def test_without_speech_an_edge_finds_the_cuts_and_a_timeline_is_a_source(nextcut, card, tmp_path):
    clips = [clip(card / f"{seed}.mov", 0, 190) for seed in range(1, 7)]
    edit = save(timeline(video(*clips)), tmp_path / "edit.otio")
    with ReviewProcess(nextcut, edit, "--stories") as review:
        best, *others = review.wait_for_search()["stories"]
        assert review.fetch("cuts/source?start=8&seconds=8")[1] == b'[{"end": 380, "first": 380}]'
        preview = review.state()["preview"]
        assert list(map(number_in, pictures(review, preview, 188, 4))) == [188, 189, 0, 1]
        for other in others:
            review.act("drop", id=other["id"])
        review.act("trim", id=best["id"], edge="first", frame=0)
        review.act("trim", id=best["id"], edge="end", frame=200)
        review.act("trim", id=best["id"], edge="first", frame=185)
        assert "start before it ends" in review.refusal("trim", id=best["id"], edge="end", frame=9)
        seen, _ = read_cuts(export_files(review, "resolve")[0], Engine())
    assert seen == [("1.mov", 0, 185, 190), ("2.mov", 5, 0, 10)]


def test_errors_and_notes_name_no_command_line_option(nextcut, card, speak, tmp_path):
    with ReviewProcess(nextcut, write_srt(tmp_path / "talk.srt", timed_cues())) as review:
        bad_length = review.refusal("set_query", length="soon")
        review.act("set_query", length="400-500")
        nothing_found = review.wait_for_search()["search"]["text"]
    clips = clip(tmp_path / "lost.mov", 0, 50), clip(card / "1.mov", 10, 50)
    edit = save(timeline(video(*clips)), tmp_path / "edit.otio")
    with ReviewProcess(nextcut, edit, card / "2.mov") as review:
        ((name, _, offline),) = review.wait_for_search()["skipped"]
    voice = speak("Welcome to the kitchen, where we bake bread every morning.")
    frames = take(1, round(25 * len(voice) / SOUND_RATE))
    recording = write(tmp_path / "tracks.mkv", frames, sounds=[0 * voice, voice])
    with ReviewProcess(nextcut, recording) as review:
        (tracks,) = review.wait_for_search()["notes"]
    assert bad_length.startswith("Length soon: ")
    assert nothing_found.endswith("Try a wider length.")
    assert name == "lost.mov" and offline.endswith("relink it in your editor.")
    assert tracks.endswith("track 2.")
    for text in (bad_length, nothing_found, offline, tracks):
        assert not re.search(r"(^|\W)--?[a-z]|\bnextcut [a-z]", text), text


def test_training_learns_from_reviews(nextcut, card, tmp_path):
    assert "nextcut review" in nextcut("train", "next-shot", code=2).stderr
    for name, seeds in (("a", (1, 2, 3, 4)), ("b", (21, 22, 23, 24))):
        bin = card
        if name == "b":
            (bin := tmp_path / "other").mkdir()
            for seed in range(21, 30):
                write(bin / f"{seed}.mov", take(seed, 100))
        with ReviewProcess(nextcut, edit_of(bin, tmp_path / f"{name}.otio", *seeds), bin) as review:
            accept_first_card(review)
            accept_first_card(review)
        subtitles = write_srt(tmp_path / f"{name}.srt", timed_cues(pause=0.6 + (name == "b") / 10))
        with ReviewProcess(nextcut, subtitles) as review:
            review.act("rename", id=review.wait_for_search()["stories"][0]["id"], title="Mine")
            stories = len(review.state()["stories"])
    trained = nextcut.json("train", "next-shot")
    assert (trained["windows"], trained["adopted"]) == (2, False)
    assert Path(trained["model"]).exists()
    Path(trained["model"]).unlink()
    scored = nextcut.json("eval", "stories")
    assert len(scored["recordings"]) == 2
    assert scored["stories"] > stories


def test_choices_of_format_1_open_whole(nextcut):
    (folder := nextcut.home / "data/reviews").mkdir(parents=True)
    shutil.copy(STORED / "review_shots_v1.json", folder / "next-shot-1.json")
    shutil.copy(STORED / "review_stories_v1.json", folder / "stories-1.json")
    shots = read_choices(folder / "next-shot-1.json", ShotChoices)
    (draft,) = shots.drafts
    assert (draft.at, draft.about, draft.is_written) == (F(1001, 250), "a dog", True)
    assert [item.anchor for item in (*draft.accepted, *draft.trimmed, *shots.rejected)] == [2, 4, 6]
    assert draft.accepted[0].over_speech
    (edit,) = iter_reviewed_edits([])
    assert [shot.span for shot in edit.shots] == [Span(0, F(1001, 250)), Span(F(1, 25), 3)]
    assert [item.path.name for item in edit.rejected] == ["e.mov", "c.mov"]
    stories = read_choices(folder / "stories-1.json", StoryChoices)
    assert (stories.wish.length, stories.wish.about) == ((30, 90), "bread")
    assert [story.title for story in stories.lists[0].stories] == ["Café", ""]
    assert stories.lists[0].is_rough
    assert [(item.span, item.is_dropped) for item in stories.lists[0].stories] == [
        (Span(F(1, 25), 40), False),
        (Span(40, 90), True),
    ]
    assert stories.source.layout.sounds[0].audio_tracks == (1,)


@pytest.mark.parametrize(("text", "said"), [('{"version": 6}', "newer"), ('{"versi', "damaged")])
def test_choices_that_cannot_be_read_are_left_as_they_are(nextcut, card, tmp_path, text, said):
    edit = edit_of(card, tmp_path / "edit.otio", 1)
    with ReviewProcess(nextcut, edit, card) as review:
        accept_first_card(review)
    (path,) = review_files(ShotChoices)
    path.write_text(text)
    assert said in nextcut("review", edit, card, "--no-browser", code=1).stderr
    assert path.read_text() == text
