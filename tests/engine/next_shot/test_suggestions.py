"""Tests which shots are suggested from a bin of raw takes, and how they are trimmed."""

import shutil
from fractions import Fraction as F
from itertools import combinations, pairwise

import cv2
import numpy as np
import pytest
from PIL import Image

from clips import SOUND_RATE, blurred, scene, solid_frames, take, write
from nextcut_engine.next_shot import query
from nextcut_engine.next_shot.inputs import load_ranking_inputs
from nextcut_engine.next_shot.pipeline import suggest_next
from nextcut_engine.next_shot.query import score_by_speech
from nextcut_engine.runtime.task import ProgressReporter, Task
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, NextRequest

pytestmark = pytest.mark.slow


def shot(path, start=0, end=2):
    return MediaRange(path, Span(F(start), F(end)))


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    return [write(folder / f"{seed}.mp4", take(seed, 50)) for seed in range(10)]


@pytest.fixture
def ask(store, takes):
    def asked(bin, context=None, top=5, seconds=2, **options):
        context = tuple(context or map(shot, takes[:2]))
        request = NextRequest(context, context, tuple(bin), top, F(seconds), **options)
        return suggest_next(store, request, Task()).suggestions

    return asked


def names(suggestions):
    return [suggestion.media.path.stem for suggestion in suggestions]


def test_wobble_black_blur_and_shake_are_left_out(ask, tmp_path):
    steady, shaken = take(13, 500), take(13, 500, shake=5)
    images = (
        shaken[:25]
        + steady[25:125]
        + blurred(steady[125:200])
        + steady[200:300]
        + solid_frames(0, 50)
        + steady[350:425]
        + shaken[425:]
    )
    clean = [(1, 5), (8, 12), (14, 17)]
    found = ask([write(tmp_path / "raw.mp4", images)])
    parts = [
        next(
            part for part in clean if part[0] - 0.05 <= s.span.start < s.span.end <= part[1] + 0.05
        )
        for s in found
    ]
    assert set(parts) == set(clean)
    assert not any(a.span.overlap(b.span) for a, b in combinations(found, 2))


@pytest.mark.parametrize("seconds", [1.5, 5])
def test_a_long_take_gives_several_ranges_at_the_edits_pace(ask, tmp_path, seconds):
    found = ask([write(tmp_path / "long.mp4", take(13, 750))], top=3, seconds=seconds)
    assert [float(s.span.duration) for s in found] == pytest.approx([seconds] * 3, abs=0.3)
    assert found[1].close_to
    assert any("looks like no." in text for text in found[1].comparisons)


def test_a_wholly_bad_take_comes_last_and_says_why(ask, takes, tmp_path):
    soft = write(tmp_path / "soft.mp4", blurred(take(11, 50)))
    shaky = write(tmp_path / "shaky.mp4", take(12, 50, shake=6))
    found = ask([soft, shaky, takes[3], write(tmp_path / "black.mp4", solid_frames(0, 50))])
    assert names(found)[0] == "3"
    flaws = {s.media.path.stem: {"blurred", "shaky"} & set(s.reasons) for s in found}
    assert flaws == {"3": set(), "soft": {"blurred"}, "shaky": {"shaky"}}


def test_shake_is_no_flaw_in_an_edit_that_shakes(ask, tmp_path):
    walking = [write(tmp_path / f"{seed}.mp4", take(seed, 50, shake=6)) for seed in (11, 12)]
    (found,) = ask(walking[1:], context=[shot(walking[0])])
    assert "shaky" not in found.reasons


def test_a_file_that_fails_only_when_it_is_cut_is_skipped(store, takes, tmp_path):
    path = write(tmp_path / "flaky.mp4", take(16, 50))
    task = Task(
        ProgressReporter(lambda progress: progress.stage == "Ranking the shots" and path.unlink())
    )
    request = NextRequest((shot(takes[0]),), (), (path, takes[3]), 5, F(2))
    result = suggest_next(store, request, task)
    assert names(result.suggestions) == ["3"]
    assert [entry.path for entry in result.skipped] == [path]


def test_tiny_clips_and_photos_are_shots(ask, tmp_path):
    Image.fromarray(scene(14)).save(tmp_path / "photo.jpg")
    found = ask([write(tmp_path / "tiny.mp4", take(13, 8)), tmp_path / "photo.jpg"], seconds=3)
    assert {s.media.path.stem: s.span for s in found} == {
        "tiny": Span(F(0), F(8, 25)),
        "photo": Span(F(0), F(3)),
    }
    assert ask([tmp_path / "photo.jpg"], context=[shot(tmp_path / "photo.jpg")]) == ()


def test_what_is_in_the_edit_is_not_offered_even_from_a_copy(ask, takes, tmp_path):
    path = write(tmp_path / "long.mp4", take(13, 250))
    copy = shutil.copy(path, tmp_path / "copy.mp4")
    found = ask([tmp_path / copy], context=[shot(path, 3, 7), shot(takes[0])])
    assert len(found) >= 2
    assert not any(suggestion.span.overlap(Span(F(3), F(7))) for suggestion in found)


def test_a_retake_of_the_last_shot_is_offered_only_for_want_of_anything_else(ask, takes, tmp_path):
    again = [cv2.convertScaleAbs(frame, alpha=0.9) for frame in take(1, 80)[30:]]
    retake = write(tmp_path / "retake.mp4", again)
    assert sorted(names(ask([retake, *takes[2:5]]))) == ["2", "3", "4"]
    (only,) = ask([retake])
    assert "jump cut" in only.reasons[-1]


def test_the_model_sees_a_retake_that_it_may_not_offer(ask, takes, tmp_path):
    retake = write(tmp_path / "retake.mp4", take(1, 80)[30:])
    without, beside = ask(takes[2:5]), ask([retake, *takes[2:5]])
    assert sorted(names(beside)) == sorted(names(without))
    assert beside[0].score != pytest.approx(without[0].score, abs=1e-3)


def test_the_top_choices_differ(ask, takes, tmp_path):
    twins = [write(tmp_path / f"twin{n}.mp4", take(5, 60 + 10 * n)[10 * n :]) for n in range(4)]
    found = names(ask([*twins, *takes[6:]]))
    assert len(found) == 5
    assert sum(name.startswith("twin") for name in found) == 1


def test_a_return_to_an_earlier_angle_wins_and_is_explained(ask, takes, tmp_path):
    more = write(tmp_path / "more.mp4", take(0, 100)[50:])
    best = ask([*takes[2:6], more], context=map(shot, [*takes[:2], *takes[:2]]))[0]
    assert best.media.path == more
    assert best.reasons[0] == "back to the angle of two shots ago"
    assert best.score == pytest.approx(sum(term.value for term in best.terms))


def test_the_baseline_ranks_by_nearness(ask, takes, tmp_path):
    more = write(tmp_path / "more.mp4", take(0, 100)[50:])
    assert ask([*takes[2:6], more], model="nearest")[0].media.path == more


def test_the_shot_that_follows_counts_too(ask, takes, tmp_path):
    recut = [cv2.resize(frame[40:140, 60:238], (320, 180)) for frame in take(9, 50)]
    closer = write(tmp_path / "closer.mp4", recut)
    retake = write(tmp_path / "retake.mp4", take(9, 70)[20:])
    found = ask([closer, retake, *takes[2:5]], following=shot(takes[9]))
    assert "retake" not in names(found)
    onward = {s.media.path.stem: {t.name: t.value for t in s.terms}["following"] for s in found}
    assert max(onward, key=onward.get) == "closer"


def test_a_draft_repeats_nothing_and_has_no_jump_cut(ask, takes, tmp_path):
    long = write(tmp_path / "long.mp4", take(13, 500))
    draft = ask([long, *takes[2:5]], top=6, as_sequence=True)
    assert len(draft) == 6
    assert all(before != after for before, after in pairwise(names(draft)))
    assert not any(a.media == b.media and a.span.overlap(b.span) for a, b in combinations(draft, 2))
    assert len(ask(takes[2:4], top=6, as_sequence=True)) == 2


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dated")
    return [
        write(folder / f"{n}.mp4", take(30 + n, 50), created=f"2024-05-01T10:{n:02}:00Z")
        for n in range(10)
    ]


def order_terms(suggestions):
    return {
        s.media.path.stem: {t.name: t.value for t in s.terms}.get("order", 0) for s in suggestions
    }


def test_capture_order_counts_when_the_edit_follows_it(ask, dated):
    found = ask([*dated[:2], *dated[6:]], context=map(shot, dated[2:6]), top=6)
    terms = order_terms(found)
    assert terms["6"] > terms["7"] > terms["9"] > terms["0"]
    assert "follows in filming order" in found[names(found).index("6")].reasons


def test_capture_order_is_ignored_when_the_edit_ignores_it(ask, dated):
    context = [shot(dated[n]) for n in (4, 2, 5, 3)]
    assert not any(order_terms(ask([*dated[:2], *dated[6:]], context=context)).values())


def test_a_camera_with_a_wrong_clock_is_treated_as_undated(ask, dated, tmp_path):
    wrong = write(tmp_path / "wrong.mp4", take(44, 50), created="2001-01-01T00:00:00Z")
    terms = order_terms(ask([wrong, *dated[6:]], context=map(shot, dated[2:6])))
    assert terms.pop("wrong") == 0
    assert terms == pytest.approx(order_terms(ask(dated[6:], context=map(shot, dated[2:6]))))


def test_no_edge_falls_inside_a_word(ask, speak, tmp_path):
    words, sound, at = [], [], 0.2
    for word in ["particularly", "interesting", "photography", "catastrophic", "competition"] * 3:
        samples = speak(word)
        sound.append((at, samples))
        words.append((at, at + len(samples) / SOUND_RATE))
        at = words[-1][1] + 0.25
    path = write(tmp_path / "talk.mkv", take(13, round(at * 25)), sounds=[sound])

    def edges_in_words(suggestions):
        edges = [edge for s in suggestions for edge in (s.span.start, s.span.end)]
        assert len(edges) >= 6
        return sum(start + 0.02 < edge < end - 0.02 for edge in edges for start, end in words)

    assert edges_in_words(ask([path])) == 0
    assert edges_in_words(ask([path], muted=True)) > 0


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    """SigLIP reads, so a picture of a word stands in for a picture of the thing."""
    folder = tmp_path_factory.mktemp("signs")
    for seed, word in enumerate(["COFFEE", "MOUNTAIN", "GUITAR"]):
        image = scene(50 + seed)
        image[90:270] = 255
        cv2.putText(image, word, (30, 215), cv2.FONT_HERSHEY_DUPLEX, 3.4, (0, 0, 0), 9)
        Image.fromarray(image).save(folder / f"{len(word) * 7 + seed}.png")
    return dict(zip(["coffee", "guitar", "mountain"], sorted(folder.iterdir()), strict=True))


def test_about_steers_by_content_and_is_cached(ask, signs, takes, store, monkeypatch):
    bin = [*signs.values(), takes[5]]
    assert ask(bin, about="coffee")[0].media.path == signs["coffee"]
    monkeypatch.delattr(type(store.encoders.siglip), "encode_images")
    best = ask(bin, about="a guitar")[0]
    assert best.media.path == signs["guitar"]
    assert best.reasons[0] == "shows 'a guitar'"


def test_about_takes_other_languages(ask, signs):
    for about, word in {"Gitarre": "guitar", "咖啡": "coffee"}.items():
        assert ask(list(signs.values()), about=about)[0].media.path == signs[word]


def test_words_that_name_nothing_favour_no_shot(signs, store):
    request = NextRequest((), (), tuple(signs.values()), 1, F(1))
    candidates = load_ranking_inputs(store, request, Task()).index.candidates
    scores = score_by_speech(store, candidates, "I was really nervous.", Task())
    assert (scores.term.tolist(), scores.reasons) == ([0] * 3, [""] * 3)


@pytest.mark.parametrize("words", [("coffee", "mountain"), ("mountain", "coffee")])
def test_shots_in_a_row_follow_the_order_of_the_words(ask, signs, store, monkeypatch, words):
    voice = store.open(signs["guitar"], Task())
    said = "I really love this {}. I was so nervous then. I really love this {}.".format(*words)
    monkeypatch.setattr(query, "ranges_with_speech", lambda *_: [(voice, voice.info.span)])
    monkeypatch.setattr(query, "transcribe_starts", lambda *_: said)
    first, between, last = ask(list(signs.values()), top=3, as_sequence=True)
    assert [first.media.path, last.media.path] == [signs[word] for word in words]
    assert not any("spoken" in reason for reason in between.reasons)


@pytest.mark.parametrize("word", ["coffee", "mountain"])
def test_words_under_a_cutaway_steer_it_away_from_the_speaker(ask, signs, speak, tmp_path, word):
    said = np.pad(speak(f"I really love this {word}."), SOUND_RATE)
    talk = write(tmp_path / "talk.mp4", take(13, 400), sounds=[said])
    under = shot(talk, 1, 4)
    context = [shot(talk, 0, 1)]
    found = ask([talk, *signs.values()], context, following=under, audio_under=(under,), muted=True)
    assert found[0].media.path == signs[word]
    assert found[0].reasons[0] == f"fits the spoken word '{word}'"
    assert "talk" not in names(found)
