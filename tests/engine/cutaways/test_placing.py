"""Tests where cutaways go, with networks that know only colours: "red" names a red picture."""

import re
from dataclasses import replace
from fractions import Fraction as F

import cv2
import numpy as np
import pytest

from clips import take, tone, write
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import l2_normalize
from nextcut_engine.cutaways import pipeline
from nextcut_engine.next_shot.mentions import Mention
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_proto.cutaways import CutawaysRequest, JumpCuts
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import Span
from nextcut_proto.values import (
    FlatTimeline,
    Layer,
    LayerKeyframe,
    MediaRange,
    PlacedClip,
    StorySource,
)
from stub_encoders import StubEncoders, stub_voice_detector
from talks import write_srt

RATE = 10
COLOURS = {"red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1)}


def tinted(colour, seconds, seed=1):
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in take(seed, int(seconds * RATE)))
    return [grey[..., None] * np.uint8(COLOURS[colour]) for grey in greys]


def colours_of(images, size):
    means = np.float32([image.mean(axis=(0, 1)) for image in images])
    return l2_normalize(np.pad(means, ((0, 0), (0, size - 3))))


def find_colour_words(store, sentences, pictures, task):
    mentions = []
    for row, text in enumerate(sentences):
        for word in re.finditer("|".join(COLOURS), text):
            log_odds = 8 * (pictures[:, :3] @ COLOURS[word[0]]) - 4
            if (log_odds > 0).any():
                scores = log_odds, log_odds > 0, 0.4 if "saw red" in text else 0.9
                mentions.append(Mention(row, *word.span(), word[0], *scores))
    return mentions


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    encoders = StubEncoders()
    encoders.resnet.encode_with_textures = lambda images, _: (
        colours_of(images, 2048),
        colours_of(images, 512),
    )
    encoders.siglip.encode_images = lambda images, _: colours_of(images, 768)
    return AnalysisStore(Cache(tmp_path_factory.mktemp("cache"), 10**9), encoders=encoders)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The speaker is blue."""
    folder = tmp_path_factory.mktemp("files")
    frames = {
        "talk": tinted("blue", 30),
        "edited": tinted("blue", 14) + tinted("green", 4) + tinted("blue", 12),
        "jumpy": tinted("blue", 15) + tinted("blue", 15, seed=2),
        "red": tinted("red", 6),
        "more_red": tinted("red", 4, seed=2),
        "green": tinted("green", 6),
        "retake": tinted("blue", 4),
        "two_shots": tinted("green", 3) + tinted("red", 2.5, seed=3) + tinted("green", 3),
        "flash": tinted("red", 1.5),
    }
    paths = {name: write(folder / f"{name}.mp4", shot, RATE) for name, shot in frames.items()}
    return paths | {"heard": write(folder / "heard.mp4", frames["talk"], RATE, sounds=[tone(30)])}


@pytest.fixture
def cover(store, files, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "find_mentions", find_colour_words)

    def run(said, bin, talk="talk", layout=None, **options):
        """`said` has a sentence for each second at which one starts. It lasts three seconds."""
        cues = [(start, start + 3, text) for start, text in said.items()]
        transcript = write_srt(tmp_path / "words.srt", cues) if cues else None
        source = StorySource(files[talk], layout, transcript)
        request = CutawaysRequest(source, tuple(files[name] for name in bin), **options)
        with stub_voice_detector():
            return pipeline.find_cutaways(store, request, Task())

    return run


def names(result):
    return [cutaway.media.path.stem for cutaway in result.cutaways]


def placed(path, start, end, at):
    return PlacedClip(MediaRange(path, Span(F(start), F(end))), Span(F(at), F(at + end - start)))


def timeline(*pictures, sounds=(), layers=()):
    return FlatTimeline(pictures[-1].position.end, F(RATE), F(0), pictures, sounds, layers)


def test_each_cutaway_is_on_the_words_that_it_shows(cover):
    said = {1: "I was nervous.", 8: "Then the green one came.", 20: "And last came the red."}
    result = cover(said, ["red", "green"])
    assert [(c.media.path.stem, c.subject) for c in result.cutaways] == [
        ("green", "green"),
        ("red", "red"),
    ]
    for cutaway, start in zip(result.cutaways, (8, 20), strict=True):
        assert start <= cutaway.at < start + 2
        assert cutaway.subject in cutaway.words
        assert 2 <= cutaway.span.duration <= 5
        assert all((t * RATE).denominator == 1 for t in (cutaway.at, *vars(cutaway.span).values()))


def test_nothing_is_placed_where_nothing_matches(cover):
    result = cover({5: "I was really nervous."}, ["red", "green"])
    assert result.cutaways == ()
    assert "Nothing in the bin clearly shows" in result.notes[-1]


def test_a_shot_is_used_once(cover):
    result = cover({2: "A red one.", 12: "A red one again.", 22: "Still red."}, ["red"])
    assert names(result) == ["red"]
    assert result.notes[-1].endswith("is left for 'red' at 0:12, 'red' at 0:22.")


def test_the_last_shot_goes_to_the_words_that_are_meant_literally(cover):
    (cutaway,) = cover({2: "I just saw red.", 12: "A red one came."}, ["red"]).cutaways
    assert cutaway.at >= 12


def test_a_cutaway_holds_no_cut_and_is_no_flash(cover):
    (cutaway,) = cover({5: "A red one came along."}, ["flash", "two_shots"]).cutaways
    assert cutaway.media.path.stem == "two_shots"
    assert 3 <= cutaway.span.start < cutaway.span.end <= F(11, 2)


def test_neither_the_speaker_nor_used_footage_is_shown(cover, files):
    used = (MediaRange(files["red"], Span(F(0), F(6))),)
    result = cover({5: "A blue one.", 15: "A red one."}, ["talk", "retake", "red"], used=used)
    assert result.cutaways == ()


@pytest.mark.parametrize("kind", ["inside a video", "silent", "heard"])
def test_b_roll_is_not_covered(cover, files, kind):
    said = {2: "A red one came.", 14.5: "A red one came.", 18.1: "Red."}
    if kind == "inside a video":
        result = cover(said, ["red", "more_red"], "edited")
    else:
        talk = files["heard" if kind == "heard" else "talk"]
        pictures = (
            placed(talk, 0, 14, 0),
            placed(files["green"], 0, 4, 14),
            placed(talk, 18, 30, 18),
        )
        sounds = (placed(talk, 0, 30, 0),) if kind == "heard" else ()
        result = cover(said, ["red", "more_red"], layout=timeline(*pictures, sounds=sounds))
    assert [int(cutaway.at) for cutaway in result.cutaways] == [2]
    assert result.notes[-1].endswith("leaves no room at 'red' at 0:14.")


@pytest.fixture
def jumping(files):
    """Time skips at 15 s. At 25 s the clip is only split."""
    parts = (0, 15, 0), (17, 27, 15), (27, 30, 25)
    return timeline(*(placed(files["talk"], *part) for part in parts))


def test_a_jump_cut_is_hidden_with_what_is_named_nearby(cover, jumping):
    said = {2: "A red one came.", 14: "I was nervous."}
    result = cover(said, ["green", "red", "more_red"], layout=jumping)
    assert sorted(names(result)) == ["more_red", "red"]
    hiding = result.cutaways[1]
    assert hiding.hides_jump_cut
    assert hiding.at < 15 < hiding.at + hiding.span.duration
    assert (
        len(cover(said, ["red", "more_red"], layout=jumping, jump_cuts=JumpCuts.NONE).cutaways) == 1
    )


def test_unsuited_footage_hides_a_jump_cut_only_on_request(cover, jumping):
    result = cover({14: "I was nervous."}, ["green"], layout=jumping)
    assert result.cutaways == ()
    assert result.notes[-1].startswith("Jump cuts still show at 0:15. ")
    result = cover({14: "I was nervous."}, ["green"], layout=jumping, jump_cuts=JumpCuts.ALL)
    assert [(c.subject, c.hides_jump_cut) for c in result.cutaways] == [("", True)]


def test_a_jump_cut_inside_a_video_is_hidden_too(cover):
    result = cover({2: "A red one came."}, ["red", "more_red"], "jumpy")
    assert [cutaway.hides_jump_cut for cutaway in result.cutaways] == [False, True]
    (stretched,) = cover({11.2: "A red one came."}, ["red"], "jumpy").cutaways
    assert stretched.at < 15 < stretched.at + stretched.span.duration


def test_a_video_is_searched_only_where_footage_could_hide_a_cut(cover, store, monkeypatch):
    spans, analyse = [], store.short_exact_analysis

    def record(media, span, task):
        spans.extend([span] * (media.path.stem == "jumpy"))
        return analyse(media, span, task)

    monkeypatch.setattr(store, "short_exact_analysis", record)
    cover({2: "A red one came."}, ["red", "green"], "jumpy")
    assert 6 < max(span.end for span in spans) < 9


def test_each_sentence_gets_a_cutaway_before_any_gets_two(cover):
    said = {2: "A red one came and", 5: "went and", 8: "one more red.", 15: "Oh, red again."}
    assert [int(cutaway.at) for cutaway in cover(said, ["red", "more_red"]).cutaways] == [2, 15]


def test_a_short_sentence_gets_one_cutaway(cover):
    said = {2: "A red one came and", 5: "then one more red."}
    assert len(cover(said, ["red", "more_red"]).cutaways) == 1


def test_a_punch_in_is_no_jump_cut(cover, jumping):
    zoom = LayerKeyframe(15, 1, (0, 0, 1, 1), (1.3, 0, -0.15, 0, 1.3, -0.15))
    layers = [
        Layer(c.position, c, None, (zoom,) if c.position.start else ()) for c in jumping.pictures
    ]
    layout = replace(jumping, layers=tuple(layers))
    assert cover({14: "Hello."}, ["green"], layout=layout, jump_cuts=JumpCuts.ALL).cutaways == ()


def test_a_talk_needs_words(cover):
    with pytest.raises(NothingFoundError, match="has no sound and no subtitles"):
        cover({}, ["red"])
