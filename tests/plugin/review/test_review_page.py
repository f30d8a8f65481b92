"""Tests the review page in Chromium, on real footage with burnt-in frame numbers."""

import json
import re
import shutil
import threading
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path

import av
import pytest
from playwright.sync_api import expect

from browsing import play_until, press, settled, stopped_clock, wait_until
from clips import HEIGHT, WIDTH, number_in, numbered, tone, write
from dividing_engine import CHECK, NOTE_ON_FEW, STRENGTH, DividingEngine
from fake_engine import read_cuts
from nextcut.client.engine import Engine
from open_review import served_review
from review_page import ReviewProcess, frame_ranges
from talks import LINES, timed_cues, write_srt
from timelines import audio, clip, save, timeline, video

MARKUP = '<img src=x onerror="window.hacked=1"> &amp;'
# Records each picture that is drawn by its burnt-in number, and each sound by its pitch.
SPY = """
Object.assign(window, { drawn: [], heard: [] });
const draw = CanvasRenderingContext2D.prototype.drawImage;
CanvasRenderingContext2D.prototype.drawImage = function (...all) {
  draw.apply(this, all);
  const row = this.getImageData(0, this.canvas.height - 4, 128, 1).data;
  const bits = Array.from({ length: 16 }, (_, bit) => (row[32 * bit + 17] > 128) << bit);
  drawn.push([document.getElementById("caption").textContent, bits.reduce((a, b) => a + b)]);
};
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, seconds) {
  start.call(this, when, offset, seconds);
  for (let at = 0; at + 0.1 < seconds; at += 0.5) {
    const [from, length] = [offset + at, Math.min(0.5, seconds - at)];
    const samples = this.buffer.getChannelData(0).slice(from * 48000, (from + length) * 48000);
    const rises = samples.filter((value, n) => samples[n - 1] < 0 && value >= 0).length;
    heard.push([when + at, length, 100 * Math.round(rises / length / 100)]);
  }
};
"""


@pytest.fixture
def page(page):
    page.context.add_init_script(SPY)
    return page


@pytest.fixture(scope="module")
def film(data, tmp_path_factory):
    """Eleven of Big Buck Bunny's shots as takes, and two and a half minutes of it in one piece."""
    folder, source = tmp_path_factory.mktemp("film é"), data / "footage/big_buck_bunny.mp4"
    shots = json.loads(source.with_suffix(".json").read_text())["shots"]
    pictures = []
    with av.open(str(source)) as container:
        for frame in container.decode(video=0):
            if frame.time > 175:
                break
            pictures.append(frame.to_ndarray(format="rgb24", width=WIDTH, height=HEIGHT))
    (folder / "bin").mkdir()
    long = [(round(a * 30) + 3, round(b * 30) - 3) for a, b in shots if b - a > 4 and b < 175]
    for number, (first, end) in enumerate(long[:11]):
        item = pictures[first:end][:180]
        sound = tone(len(item) / 30, 300 + 100 * number)
        write(folder / f"bin/{number:02} {MARKUP}.mov", numbered(item), 30, sounds=[sound])
    (folder / f"bin/broken {MARKUP}.mov").write_text("no video")
    write(folder / "talk.mp4", numbered(pictures[200:4900]), 30, sounds=[tone(4700 / 30)])
    write_srt(
        folder / "talk.srt", timed_cues([*LINES[:28], "It ends with &lt;b&gt; & 1 < 2 as text."])
    )
    return folder


def edit_of(film, folder):
    tracks = (
        kind(*(clip(path, 10, 60, 30) for path in sorted((film / "bin").iterdir())[:3]))
        for kind in (video, audio)
    )
    return save(timeline(*tracks), folder / "edit.otio")


def sees(page, number):
    wait_until(page, f"drawn.at(-1)?.[1] === {number}", "drawn.slice(-3)")


def own_clips(review):
    return [name for *_, name in json.loads(review.fetch("outline")[1])["tracks"][0]["clips"]]


def written(page):
    expect(page.locator("dialog h2")).to_have_text("Written")
    folder = Path(page.locator("#folder").inner_text())
    files = [folder / name for name in page.locator("#files li span").all_inner_texts()]
    press(page, "Escape")
    return files


def numbers(video):
    with av.open(str(video)) as container:
        return [number_in(f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]


def test_shots_are_watched_trimmed_and_written_as_the_frames_that_were_seen(
    nextcut, page, film, tmp_path, monkeypatch
):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    edit = edit_of(film, tmp_path)
    before = edit.read_bytes()
    with ReviewProcess(nextcut, edit, film / "bin") as review:
        page.goto(review.address)
        state, cards = settled(page, review), page.locator(".card")
        best, last = state["cards"][0], own_clips(review)[-1]
        expect(cards).to_have_count(5)
        expect(page.locator(".clip.old img.loaded")).to_have_count(3)
        for fact in (MARKUP, best["scale"], best["reasons"][0], "2.0 s"):
            expect(cards.first).to_contain_text(fact)

        sources = set()
        for x in (10, 80):
            cards.first.locator(".thumbnail").hover(position={"x": x, "y": 40})
            scrub = cards.first.locator("img.scrub.loaded")
            expect(scrub).not_to_have_attribute("src", next(iter(sources), ""))
            sources.add(scrub.get_attribute("src"))

        sees(page, best["first"])
        page.evaluate("drawn.length = 0")
        with stopped_clock(page):
            press(page, "Space")
            # After the cut has played, the viewer draws the shot's last frame from its own file.
            play_until(page, f"video.dataset.shown === '{best['preview']['id']} {best['end'] - 1}'")
        *played, still = page.evaluate("drawn")
        assert still == [best["name"], best["end"] - 1]
        shown = {name: [n for _, n in run] for name, run in groupby(played, itemgetter(0))}
        assert list(shown) == [last, best["name"]]
        for run, first, end in zip(
            shown.values(), (10, best["first"]), (70, best["end"]), strict=True
        ):
            assert run == sorted(set(run))
            assert first <= run[0] < run[-1] < end
        heard = sorted(page.evaluate("heard"))
        pitches = [pitch for pitch, _ in groupby(pitch for *_, pitch in heard) if pitch]
        assert pitches == [500, 300 + 100 * int(best["name"][:2])]
        assert all(a[0] + a[1] == pytest.approx(b[0]) for a, b in pairwise(heard))

        press(page, "j")
        wait_until(page, f"drawn.at(-1)[1] < {best['end'] - 20}")
        press(page, "k", "Shift+I", "ArrowRight", "ArrowRight", "ArrowRight")
        sees(page, first := best["first"] + 3)
        press(page, "i", "Shift+ArrowRight", "Shift+ArrowRight")
        sees(page, first + 20)
        press(page, "o", "r")
        sees(page, first + 21)
        press(page, "Enter")
        expect(page.locator(".clip.new")).to_have_count(1)

        unwanted = settled(page, review)["cards"][1]["name"]
        press(page, "ArrowDown", "x")
        expect(cards.filter(has_text=unwanted)).to_have_count(0)
        press(page, "z")
        expect(cards.filter(has_text=unwanted)).to_have_count(1)
        press(page, "Shift+Z")
        expect(page.locator("#show-notes")).to_have_text("1 skipped · 1 rejected")
        page.locator("#show-notes").click()
        expect(page.locator("dialog")).to_contain_text(re.compile("broken <img.*is damaged"))
        press(page, "Escape", "d")
        expect(page.locator(".clip.new")).to_have_count(6)
        settled(page, review)
        page.locator(".clip.new").last.click()
        press(page, "Delete")
        expect(page.locator(".clip.new")).to_have_count(5)

        page.reload()
        expect(page.locator(".clip.new")).to_have_count(5)
        accepted = review.state()["accepted"]
        press(page, "Control+s")
        (result,) = written(page)
        page.locator("#preset").select_option("video")
        page.locator("#export").click()
        (rendered,) = written(page)

    assert (accepted[0]["first"], accepted[0]["end"]) == (first, first + 22)
    assert unwanted not in [shot["name"] for shot in accepted]
    expected, at = [], 180
    for shot in accepted:
        expected.append((shot["name"], at, shot["first"], shot["end"]))
        at += shot["end"] - shot["first"]
    pictures, sounds = read_cuts(result, Engine(), 30)
    assert pictures[3:] == sounds[3:] == expected
    assert numbers(rendered) == [
        n for *_, first, end in pictures for n in range(int(first), int(end))
    ]
    assert edit.read_bytes() == before


def test_stories_are_changed_and_written_as_the_frames_that_were_seen(
    nextcut, page, film, tmp_path, monkeypatch
):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    with ReviewProcess(nextcut, film / "talk.mp4", "-o", f"{tmp_path}/") as review:
        page.goto(review.address)
        stories, rows = settled(page, review)["stories"], page.locator(".story")
        sentences = json.loads(review.fetch("outline")[1])["sentences"]
        assert len(stories) > 1
        expect(page.locator(".block")).to_have_count(len(stories))
        expect(page.locator("#overview img.loaded")).to_have_count(18)
        expect(page.locator("#transcript p").last).to_contain_text("& 1 < 2 as text.")
        assert page.locator("#curve path").bounding_box()["height"] > 10
        story = min(stories, key=lambda item: item["first"])
        for fact in ("title", "opening", "closing"):
            expect(rows.nth(stories.index(story))).to_contain_text(story[fact])

        press(page, *["ArrowDown"] * stories.index(story))
        sees(page, story["first"])
        page.evaluate("drawn.length = 0")
        press(page, "Enter")
        sees(page, story["end"] - 1)
        shown = [number for _, number in page.evaluate("drawn")]
        assert shown == sorted(shown)
        assert shown[0] < story["first"] + 90
        assert not any(story["first"] + 90 <= number < story["end"] - 90 for number in shown)

        def now():
            return next(item for item in review.state()["stories"] if item["id"] == story["id"])

        press(page, "Shift+W")
        second = next(s for s in sentences if s["first"] > story["first"] + 9)
        sees(page, second["first"])
        assert now()["opening"] == second["text"]
        press(page, "q", "q")
        sees(page, first := second["first"] - 2)

        press(page, "m")
        expect(rows).to_have_count(len(stories) - 1)
        third = sentences[sentences.index(second) + 3]
        page.locator("#transcript p", has_text=third["text"]).click(position={"x": 14, "y": 10})
        press(page, "Shift+ArrowRight", "s")
        expect(rows).to_have_count(len(stories))
        assert now()["closing"] == sentences[sentences.index(third) - 1]["text"]
        inside = sentences[sentences.index(second) : sentences.index(third)]
        expect(page.locator("#transcript .inside")).to_have_text([s["text"] for s in inside])
        press(page, "e")
        sees(page, (end := sentences[sentences.index(third) - 1]["end"] - 1) - 1)
        press(page, "t")
        page.keyboard.type(MARKUP)
        press(page, "Enter")
        expect(page.locator(".story h3", has_text=MARKUP)).to_have_count(1)
        press(page, "ArrowDown", "x")
        expect(page.locator(".story.dropped")).to_have_count(1)
        mine = review.wait_for_search()["stories"]

        press(page, "2")
        expect(page.locator(".story h3", has_text=MARKUP)).to_have_count(0)
        shorts = settled(page, review)["stories"]
        assert all(15 * 30 <= item["end"] - item["first"] <= 30 * 30 for item in shorts)
        expect(rows).to_have_count(len(shorts))
        press(page, "1")
        expect(page.locator(".story h3", has_text=MARKUP)).to_have_count(1)
        assert review.state()["stories"] == mine
        page.locator("#export").click()
        (result,) = written(page)
        page.locator("#preset").select_option("videos")
        page.locator("#export").click()
        videos = [path for path in written(page) if path.suffix == ".mp4"]

    kept = [(item["first"], item["end"]) for item in mine if not item["isDropped"]]
    assert (first, end) in kept
    pictures, sounds = read_cuts(result, Engine(), 30)
    assert [item[2:] for item in pictures] == [item[2:] for item in sounds] == sorted(kept)
    assert [numbers(video) for video in videos] == [list(range(*item)) for item in kept]


def test_keys_act_on_the_story_of_the_sentence_that_was_clicked(nextcut, page, tmp_path):
    # The last story needs room for three edits, and no other test's review may match this file.
    talk = write_srt(tmp_path / "clicked.srt", timed_cues(start=1.3))
    with ReviewProcess(nextcut, talk) as review:
        page.goto(review.address)
        one, *_, last = sorted(settled(page, review)["stories"], key=itemgetter("first"))
        sentences = json.loads(review.fetch("outline")[1])["sentences"]
        inside = [item for item in sentences if last["first"] < item["first"] < last["end"]]

        def click(story, sentence, key):
            page.locator(".story h3", has_text=story["title"]).first.click()
            page.locator("#transcript p", has_text=sentence["text"]).click()
            before = frame_ranges(review.wait_for_search()["stories"])
            press(page, key)
            review.until(lambda state: frame_ranges(state["stories"]) != before)
            stories = review.wait_for_search()["stories"]
            assert one in stories
            return sorted(stories, key=itemgetter("first"))

        assert click(one, inside[-2], "o")[-1]["closing"] == inside[-2]["text"]
        assert click(one, inside[1], "i")[-1]["opening"] == inside[1]["text"]
        assert click(one, inside[3], "s")[-1]["opening"] == inside[3]["text"]
        page.locator("#preset").select_option("chapters")
        lines = review.until(lambda state: "chapters" in state)["chapters"]
        expect(page.locator("#chapters li")).to_have_text(lines)


def test_titles_arrive_without_disturbing_what_is_being_typed(page, tmp_path):
    engine, gate = DividingEngine(), threading.Event()
    engine.before_titles = lambda _: gate.wait(60)
    with served_review(write_srt(tmp_path / "talk.srt", timed_cues()), engine) as address:
        page.goto(address)
        headings, chapters = page.locator(".story h3"), page.locator("#chapters")
        expect(page.locator(".story h3.due")).to_have_text([""] * 4)
        page.locator("#preset").select_option("chapters")
        expect(chapters).to_have_attribute("inert", "")
        # The first click moves the cards, so the second of a double click can land on another.
        headings.nth(1).click()
        headings.nth(2).hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        expect(page.get_by_label("Title", exact=True)).to_be_focused()
        page.keyboard.type("Mi")
        gate.set()
        expect(headings).to_have_text(["From 0 to 15", "From 30 to 45", "From 45 to 60"])
        page.keyboard.type("ne")
        press(page, "Enter")
        expect(page.locator('.story[aria-selected="true"] h3')).to_have_text("Mine")
        expect(chapters).not_to_have_attribute("inert", "")

        engine.before_titles = lambda _: (tmp_path / "gone").read_text()
        press(page, "ArrowDown", "m")
        expect(page.locator("#titling")).to_contain_text("Some titles were not written.")
        expect(headings.last).to_have_text("0:30 to 1:00")
        engine.before_titles = lambda _: None
        page.get_by_role("button", name="Try again").click()
        expect(headings).to_have_text(["From 0 to 15", "Mine", "From 30 to 60"])
        expect(page.locator("#titling")).to_be_hidden()


def test_a_shorts_card_shows_its_verdict_until_it_is_edited(page, tmp_path):
    with served_review(write_srt(tmp_path / "talk.srt", timed_cues()), DividingEngine()) as address:
        page.goto(address)
        card, note = page.locator(".story").first, page.locator("#note-on-few")
        card.wait_for()
        press(page, "2")
        expect(card.locator(".measures")).to_have_text("Stands alone 50% · Interest 70%")
        expect(card.locator(".strengths")).to_have_text(STRENGTH)
        expect(card.locator(".check")).to_have_text(CHECK)
        expect(note).to_have_text(NOTE_ON_FEW)
        press(page, "Shift+E")
        expect(page.locator(".measures")).to_have_count(3)
        press(page, "z")
        expect(page.locator(".measures")).to_have_count(4)
        press(page, "1")
        expect(note).to_be_hidden()


def test_the_controls_for_length_fit_a_window_of_any_width(page, tmp_path):
    with served_review(write_srt(tmp_path / "talk.srt", timed_cues()), DividingEngine()) as address:
        page.goto(address)
        page.locator(".story").first.wait_for()
        for width in (400, 901, 920, 1100, 1280):
            page.set_viewport_size({"width": width, "height": 680})
            for control in page.locator("#lengths button, #lengths input").all():
                box = control.bounding_box()
                assert box["width"] > 50 and box["x"] + box["width"] < width, (width, control)


def test_a_second_click_or_key_rejects_no_shot_that_was_not_seen(nextcut, page, film, tmp_path):
    edit = edit_of(film, tmp_path).rename(tmp_path / "twice.otio")
    with ReviewProcess(nextcut, edit, film / "bin") as review:
        page.goto(review.address)
        best = settled(page, review)["cards"][0]
        page.locator("#actions").get_by_role("button", name="Reject").dblclick(delay=100)
        expect(page.locator(".card", has_text=best["name"])).to_have_count(0)
        settled(page, review)
        page.locator(".card").nth(1).click()
        press(page, "Enter")
        page.locator(".clip.new").click()
        press(page, "Delete")
        expect(page.locator(".clip.new")).to_have_count(0)
        settled(page, review)
        press(page, "Delete", "d")
        expect(page.locator(".clip.new")).to_have_count(5)
        assert [item["name"] for item in review.state()["rejected"]] == [best["name"]]


def test_it_says_what_to_do_when_empty_failed_or_gone(nextcut, page, film, tmp_path):
    (bin := tmp_path / "bin").mkdir()
    edit = edit_of(film, tmp_path).rename(tmp_path / "empty.otio")
    with ReviewProcess(nextcut, edit, bin) as review:
        page.goto(review.address)
        expect(page.locator(".empty")).to_contain_text("Add footage to the bin")
        expect(page.locator("#export")).to_be_disabled()
        shutil.copy(next((film / "bin").glob("07*")), bin)
        page.get_by_role("button", name="Look again").click()
        page.locator(".card:not(.coarse)").first.wait_for()
        review.process.kill()
        expect(page.locator("dialog")).to_contain_text("Your choices are saved")
    with ReviewProcess(nextcut, film / "talk.srt", "--length", "400-500") as review:
        page.goto(review.address)
        expect(page.locator("#search")).to_contain_text("Try a wider length.")
        page.get_by_role("button", name="Natural").click()
        expect(page.locator(".story").first).to_be_visible()
        expect(page.locator("#spoken")).not_to_be_empty()


def test_the_edit_resumes_after_an_insert_where_it_left_off(nextcut, page, film, tmp_path):
    edit = edit_of(film, tmp_path).rename(tmp_path / "insert.otio")
    with ReviewProcess(nextcut, edit, film / "bin", "--at", "3s", "--insert") as review:
        page.goto(review.address)
        state = settled(page, review)
        best, (_, split, _) = state["cards"][0], own_clips(review)
        # After a cutaway of this length, the edit would be at frame 15 of its third clip.
        review.act("trim", id=best["id"], edge="end", frame=best["first"] + 35)
        review.act("accept", id=best["id"])
        expect(page.locator(".clip.new")).to_have_count(1)
        expect(page.locator(".main .clip.old")).to_have_count(4)
        press(page, "Home", "PageDown", "PageDown")
        sees(page, best["first"])
        press(page, "ArrowLeft")
        sees(page, 39)
        press(page, "PageDown", "PageDown")
        sees(page, 40)
        expect(page.locator("#caption")).to_have_text(split)
        press(page, "ArrowLeft")
        sees(page, best["first"] + 34)


def test_fewer_and_more_add_up_and_lose_no_edit(nextcut, page, tmp_path):
    talk = write_srt(tmp_path / "counted.srt", timed_cues(pause=0.9))
    with ReviewProcess(nextcut, talk, "--count", 6) as review:
        page.goto(review.address)
        rows, label = page.locator(".story"), page.locator("#count output")
        mine = page.locator(".story h3", has_text="Mine")
        expect(rows).to_have_count(6)
        press(page, "t")
        page.keyboard.type("Mine")
        press(page, "Enter", "+", "=", "+", "+", "-")
        expect(label).to_have_text("9 stories")
        expect(rows).to_have_count(9)
        page.get_by_role("button", name="Fewer").click(click_count=3)
        expect(label).to_have_text("6 stories")
        expect(mine).to_have_count(1)

        press(page, "2")
        expect(label).to_be_hidden()
        press(page, "1")
        expect(mine).to_have_count(1)
        press(page, "0")
        expect(page.get_by_role("button", name="Auto")).to_have_attribute("aria-pressed", "true")
        expect(mine).to_have_count(0)
        press(page, "z")
        expect(mine).to_have_count(1)
