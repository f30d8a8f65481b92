"""Tests `nextcut stories` on generated talks and films, with the real engine and models."""

import csv
import io
from itertools import pairwise

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import talks
from clips import HEIGHT, SOUND_RATE, WIDTH, solid_frames, take, tone, write
from talks import LINES, TOPICS, edges_inside_sentences, timed_cues, write_srt
from timelines import load

RATE = 5


def in_order(result):
    stories = sorted(result["stories"], key=lambda story: story["start"])
    assert all(a["end"] <= b["start"] for a, b in pairwise(stories))
    return stories


def still(seconds, seed=1):
    return take(seed, 1) * round(seconds * RATE)


def slow_video(path, frames, sounds=()):
    return write(path, frames, RATE, sounds=sounds, keyframe_every=2 * RATE)


def assert_the_three_topics(stories):
    found = [(story["first_sentence"], story["last_sentence"]) for story in stories]
    assert found == [(topic[0], topic[-1]) for topic in TOPICS]


@pytest.fixture(scope="module")
def subtitles(tmp_path_factory):
    return write_srt(tmp_path_factory.mktemp("talk") / "talk.srt", timed_cues())


@pytest.fixture(scope="module")
def radio(tmp_path_factory, speak):
    """The talk over a still picture, with no subtitles."""
    samples, cues = talks.synthesise_talk(speak)
    path = tmp_path_factory.mktemp("radio") / "radio.mp4"
    return slow_video(path, still(len(samples) / SOUND_RATE), [samples]), cues


def test_subtitles_alone_give_their_topics(nextcut, subtitles):
    stories = in_order(nextcut.json("stories", subtitles))
    assert_the_three_topics(stories)
    assert edges_inside_sentences(stories, timed_cues()) == []


def test_a_count_gives_that_many_stories_in_every_output(nextcut, tmp_path):
    path = write_srt(tmp_path / "talk.srt", timed_cues(start=30, pause=2))
    for name in ("out.otio", "out.txt"):
        result = nextcut.json("stories", path, "--count", 4, "-o", tmp_path / name)
        assert (len(stories := in_order(result)), result["notes"]) == (4, [])
    assert (stories[0]["first_sentence"], stories[-1]["last_sentence"]) == (LINES[0], LINES[-1])
    assert "Ranked 4 of 4." in (tmp_path / "out.otio").read_text()
    chapters = (tmp_path / "out.txt").read_text().splitlines()
    assert [line.split(" ", 1)[1] for line in chapters] == [story["title"] for story in stories]

    options = "--count", 4, "--top", 1, "--about", "football", "-o", tmp_path / "top.txt"
    (best,) = nextcut.json("stories", path, *options)["stories"]
    assert best["start"] in [story["start"] for story in stories[2:]]
    assert (tmp_path / "top.txt").read_text().splitlines() == chapters

    result = nextcut.json("stories", path, "--count", 1000)
    assert result["notes"] == [f"The recording has room for only {len(result['stories'])} stories."]


def test_a_story_does_not_open_on_a_nod(nextcut, tmp_path):
    lines = ["Okay, cool.", *TOPICS[0], "Right.", "Yeah.", *TOPICS[1]]
    stories = in_order(
        nextcut.json("stories", write_srt(tmp_path / "a.srt", timed_cues(lines, start=0)))
    )
    assert [story["first_sentence"] for story in stories] == [TOPICS[0][0], TOPICS[1][0]]


def test_a_spoken_talk_is_cut_between_its_sentences(nextcut, radio):
    path, cues = radio
    stories = in_order(nextcut.json("stories", path))
    assert edges_inside_sentences(stories, cues) == []
    assert len(stories) == 3
    for story, first, last in zip(stories, cues[::12], cues[11::12], strict=True):
        assert 0.05 <= first[0] - story["start"] <= 0.5
        assert 0.05 <= story["end"] - last[1] <= 0.6
    assert any(word in stories[1]["title"].lower() for word in ("planet", "night sky"))


def test_shorts_stand_alone_inside_a_topic(nextcut, radio):
    path, cues = radio
    shorts = in_order(nextcut.json("stories", path, "--length", "12-25"))
    assert len(shorts) >= 3
    assert edges_inside_sentences(shorts, cues) == []
    for short in shorts:
        assert 12 <= short["end"] - short["start"] <= 25
        said = [n for n, cue in enumerate(cues) if short["start"] < cue[0] < short["end"]]
        assert said[0] // 12 == said[-1] // 12
        assert not LINES[said[0]].startswith(("So that's", "And", "But", "Then"))
        assert not LINES[said[0] - 1].endswith("?")
        assert not LINES[said[-1]].endswith("?")


def test_a_short_comes_with_its_text_and_a_verdict_and_a_chapter_without(nextcut, subtitles):
    options = "stories", subtitles, "--titles", "none", "--top", 1
    (short,) = nextcut.json(*options, "--length", "20-40")["stories"]
    first, last = (LINES.index(short[key]) for key in ("first_sentence", "last_sentence"))
    assert short["text"] == " ".join(LINES[first : last + 1])
    assert 0 < short["stands_alone"] < 1 and 0 < short["interest"] < 1
    brief, whole = (
        " ".join(nextcut(*options, "--length", "20-40", *more).stdout.split())
        for more in ([], ["--text"])
    )
    assert f"Text: {short['text']}" in whole and LINES[first + 1] not in brief
    assert all(words in brief for words in ("Stands alone", *short["reasons"]))

    (chapter,) = nextcut.json(*options)["stories"]
    assert chapter["text"] in map(" ".join, TOPICS)
    assert (chapter["stands_alone"], chapter["interest"], chapter["reasons"]) == (None, None, [])


def test_subtitles_that_are_off_are_checked_against_the_sound(nextcut, radio, tmp_path):
    path, cues = radio
    late = write_srt(tmp_path / "late.srt", [(a + 0.6, b + 0.6, text) for a, b, text in cues])
    stories = in_order(nextcut.json("stories", path, "--transcript", late))
    assert_the_three_topics(stories)
    assert edges_inside_sentences(stories, cues) == []


@pytest.mark.parametrize(("about", "topic"), [("astronomy", 1), ("Fußball", 2), ("パンを焼く", 0)])
def test_about_ranks_by_subject_in_any_language(nextcut, subtitles, about, topic):
    (best,) = nextcut.json("stories", subtitles, "--about", about, "--top", 1)["stories"]
    assert best["first_sentence"] == TOPICS[topic][0]


def test_about_steers_shorts_and_says_when_nothing_fits(nextcut, subtitles):
    result = nextcut.json("stories", subtitles, "--about", "oven heat", "--length", "10-20")
    assert "oven" in " ".join(map(str, result["stories"][0].values()))
    assert result["notes"] == []
    (note,) = nextcut.json("stories", subtitles, "--about", "mortgage interest rates")["notes"]
    assert "Nothing here seems to be about" in note


def test_two_cameras_change_nothing_but_give_the_edges_their_cuts(nextcut, tmp_path):
    cues = timed_cues(pause=1.2)
    cut = round((cues[11][1] + 0.6) * RATE)
    cameras, frames = [still(1, 1)[0], still(1, 2)[0]], []
    for number in range(round((cues[-1][1] + 1) * RATE)):
        frames.append(cameras[(number - cut) // (7 * RATE) % 2])
    path = slow_video(tmp_path / "show.mp4", frames)
    write_srt(tmp_path / "show.en.srt", cues)
    result = nextcut.json("stories", path)
    assert_the_three_topics(stories := in_order(result))
    assert stories[0]["end"] == stories[1]["start"] == cut / RATE
    assert result["notes"] == ["The words are from show.en.srt."]


def test_a_subtitle_track_is_read(nextcut, tmp_path):
    cues, path = timed_cues(), tmp_path / "show.mkv"
    with (
        av.open(str(slow_video(tmp_path / "bare.mp4", still(cues[-1][1] + 1)))) as bare,
        av.open(str(write_srt(tmp_path / "words.srt", cues))) as words,
        av.open(str(path), "w") as both,
    ):
        copies = [both.add_stream_from_template(own.streams[0]) for own in (bare, words)]
        for own, copy in zip((bare, words), copies, strict=True):
            for packet in (packet for packet in own.demux() if packet.size):
                packet.stream = copy
                both.mux(packet)
    assert_the_three_topics(in_order(nextcut.json("stories", path)))


def test_a_long_silence_before_the_first_word_is_left_out(nextcut, speak, tmp_path):
    samples, cues = talks.synthesise_talk(speak, LINES[:2], lead=10, pause=0.8)
    frames = solid_frames(0, 10 * RATE) + still(len(samples) / SOUND_RATE - 10)
    for name, pictures in (("black.mp4", frames), ("still.mp4", frames[-1:] * len(frames))):
        (story,) = nextcut.json("stories", slow_video(tmp_path / name, pictures, [samples]))[
            "stories"
        ]
        assert 9.5 <= story["start"] < 10
        assert story["end"] > cues[-1][1]


def test_an_edge_goes_round_a_sentence_and_not_onto_the_cut_in_it(nextcut, tmp_path):
    path = write(tmp_path / "b.mp4", take(1, 50) + take(2, 50), sounds=[tone(4)])
    cues = [(1.5, 2.5, "This runs over the cut.")]
    write_srt(tmp_path / "b.srt", cues)
    for options in ([], ["--length", "1-3"]):
        stories = nextcut.json("stories", path, *options, "-o", tmp_path / "out.otio")["stories"]
        assert edges_inside_sentences(stories, cues) == []
        assert any(story["start"] <= 1.5 and story["end"] >= 2.5 for story in stories)
        for clip in load(tmp_path / "out.otio").find_clips():
            assert clip.media_reference.available_range.duration.to_seconds() == 4


@pytest.mark.parametrize("pause", [1, 4])
@pytest.mark.parametrize("options", [[], ["--length", "8-20"], ["--length", "20-40"]])
def test_a_pause_after_a_question_is_no_ending(nextcut, tmp_path, pause, options):
    asking = timed_cues(TOPICS[0][:7], pause=0.2)
    answering = timed_cues([TOPICS[0][7], *TOPICS[1]], start=asking[-1][1] + pause, pause=0.2)
    path = write_srt(tmp_path / "talk.srt", asking + answering)
    stories = nextcut.json("stories", path, *options)["stories"]
    question_and_answer = [(asking[-1][0], answering[0][1], "")]
    assert edges_inside_sentences(stories, question_and_answer) == []
    if not options:
        assert in_order({"stories": stories})[0]["last_sentence"] == TOPICS[0][7]


def applause(seconds):
    random = np.random.default_rng(0)
    claps = random.standard_normal(seconds * SOUND_RATE) * (
        random.random(seconds * SOUND_RATE) < 0.02
    )
    return 0.3 * np.convolve(claps, np.exp(-np.arange(60) / 12) * np.cos(np.arange(60) / 5), "same")


def chord(seconds, *pitches):
    return sum(tone(seconds, pitch) for pitch in pitches) / len(pitches)


def test_applause_stays_with_its_act(nextcut, tmp_path):
    acts = [chord(70, 110, 220, 330), applause(10), chord(60, 1500, 2250, 3000), applause(8)]
    stories = in_order(
        nextcut.json("stories", write(tmp_path / "gig.wav", sounds=[np.concatenate(acts)]))
    )
    assert [story["end"] for story in stories] == pytest.approx([80, 148], abs=1)


def credits(seconds):
    roll = Image.new("RGB", (WIDTH, HEIGHT + 4 * seconds * RATE))
    jobs = ["Camera", "Sound", "Editing", "Lighting", "Music", "Catering"]
    for line in range(roll.height // 15):
        text = f"{jobs[line % 6]}     Second Unit {line}"
        ImageDraw.Draw(roll).text(
            (WIDTH / 2, 15 * line), text, "white", ImageFont.load_default(12), "mt"
        )
    return [np.asarray(roll)[4 * n : 4 * n + HEIGHT] for n in range(seconds * RATE)]


def bars(seconds):
    colours = np.uint8(
        [[1, 1, 1], [1, 1, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1], [1, 0, 0], [0, 0, 1]]
    )
    row = 191 * colours[np.arange(WIDTH) * 7 // WIDTH]
    return [np.tile(row, (HEIGHT, 1, 1))] * (seconds * RATE)


def test_slates_black_and_credits_are_left_out(nextcut, tmp_path):
    scenes = [take(seed, 40 * RATE, speed=1) for seed in (1, 2)]
    frames = bars(10) + scenes[0] + solid_frames(0, 8 * RATE) + scenes[1] + credits(30)
    sound = np.concatenate([tone(10, 1000), tone(40), 0 * tone(8), tone(70)])
    result = nextcut.json("stories", slow_video(tmp_path / "film.mp4", frames, [sound]))
    assert result["notes"][0].startswith("Left out as dead air, slates or credits: 0:00 to")
    stories = in_order(result)
    assert [(story["start"], story["end"]) for story in stories] == [(10, 50), (58, 98)]
    assert stories[0]["title"] == "0:10 to 0:50"


def test_credits_that_start_over_a_picture_are_no_story(nextcut, data):
    stories = nextcut.json("stories", data / "footage/big_buck_bunny.mp4")["stories"]
    assert 460 < max(story["end"] for story in stories) < 500


def test_a_silent_screen_recording_is_not_taken_for_credits(nextcut, tmp_path):
    stories = in_order(nextcut.json("stories", slow_video(tmp_path / "screen.mp4", credits(30))))
    assert sum(story["end"] - story["start"] for story in stories) == pytest.approx(30)


def test_the_track_with_the_voice_is_heard_unless_another_is_chosen(nextcut, speak, tmp_path):
    first, _ = talks.synthesise_talk(speak, LINES[12:14])
    seconds = len(first) / SOUND_RATE
    path = slow_video(tmp_path / "obs.mkv", still(seconds), [0 * first, tone(seconds), first])
    result = nextcut.json("stories", path, "-o", tmp_path / "out.otio")
    assert "planet" in result["stories"][0]["first_sentence"]
    assert result["notes"] == ["Listened to sound track 3. Choose others with --audio-track."]
    written = load(tmp_path / "out.otio")
    assert [track.kind for track in written.tracks] == ["Video"] + ["Audio"] * 3
    assert nextcut.json("stories", path, "--audio-track", 2)["stories"][0]["first_sentence"] == ""
    assert "It has: 1, 2, 3" in nextcut("stories", path, "--audio-track", 4, code=2).stderr


def test_each_speakers_own_track_is_heard(nextcut, speak, tmp_path):
    host, guest = speak(LINES[18]), speak(LINES[19])
    tracks = [
        np.pad(host, (0, len(guest) + SOUND_RATE)),
        np.pad(guest, (len(host) + SOUND_RATE, 0)),
    ]
    path = slow_video(tmp_path / "two.mkv", still(len(tracks[0]) / SOUND_RATE + 0.5), tracks)
    (story,) = nextcut.json("stories", path)["stories"]
    assert "telescope" in story["first_sentence"]
    assert "bright" in story["last_sentence"]


def test_another_language_is_written_down_in_its_own_words(nextcut, speak, tmp_path):
    said = speak("Heute sprechen wir über das Wetter. Morgen scheint die Sonne in Berlin.", "de")
    (story,) = nextcut.json("stories", write(tmp_path / "de.wav", sounds=[said]))["stories"]
    assert story["first_sentence"].startswith("Heute sprechen wir")


def test_lists_for_youtube_and_spreadsheets(nextcut, tmp_path):
    cues = timed_cues(start=30)
    cues[0] = (*cues[0][:2], '=HYPERLINK("x") bread, and baking it.')
    path = write_srt(tmp_path / "talk.srt", cues)
    result = nextcut.json("stories", path, "-o", tmp_path / "chapters.txt")
    lines = (tmp_path / "chapters.txt").read_text().splitlines()
    expected = [
        f"{int(s['start']) // 60}:{int(s['start']) % 60:02} {s['title']}" for s in in_order(result)
    ]
    assert lines == ["0:00 Intro", *expected]

    nextcut("stories", path)
    table = (tmp_path / "talk-stories.csv").read_bytes().decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [float(row["start"]) for row in rows] == [story["start"] for story in result["stories"]]
    assert f"'{cues[0][2]}" in [row["first_sentence"] for row in rows]


def test_subtitles_in_timecode_are_brought_onto_the_files_clock(nextcut, tmp_path):
    path = write(tmp_path / "a.mov", take(1, 1) * 300, timecode="01:00:00:00")
    words = write_srt(tmp_path / "from_resolve.srt", timed_cues(LINES[:1], start=3605))
    (story,) = nextcut.json("stories", path, "--transcript", words)["stories"]
    assert story["start"] == pytest.approx(4.75, abs=0.04)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("a.mp4 --transcript gone.srt", 1, "gone.srt: not found"),
        ("a.mp4 --transcript late.srt", 1, "after the recording's end"),
        ("a.mp4 --transcript music.srt", 1, "holds no spoken words"),
        ("a.mp4 --language klingon", 2, "give a code that Whisper knows"),
        ("a.mp4 --count 3 --length 30-90", 2, "--count 3: is for chapters"),
        ("a.mp4 --count 1001", 2, "--count"),
        ("a.mp4 --vertical", 2, "Add --render"),
        ("a.mp4 --render a.mp4", 2, "is a file"),
        ("a.mp4 -o out.aaf", 2, ".csv, .txt"),
        ("late.srt --render out", 2, "cannot be rendered"),
        ("late.srt --length 30-90", 1, "no passage of that length"),
    ],
)
def test_a_mistake_gets_its_reason_and_writes_nothing(nextcut, tmp_path, arguments, code, words):
    write(tmp_path / "a.mp4", take(1, 25))
    write_srt(tmp_path / "late.srt", timed_cues(LINES[:2], start=100))
    write_srt(tmp_path / "music.srt", [(0, 1, "[Music]")])
    assert words in nextcut("stories", *arguments.split(), cwd=tmp_path, code=code).stderr
    assert len(list(tmp_path.iterdir())) == 3
