"""Tests that a shot that matches `--about` comes first, or that a note says why it does not."""

from fractions import Fraction as F
from itertools import pairwise

import av
import numpy as np
import pytest

from clips import HEIGHT, WIDTH, blurred, sign, take, write
from nextcut_engine.next_shot import scoring
from nextcut_engine.next_shot.pipeline import suggest_next
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, NextRequest

pytestmark = pytest.mark.slow

SHOWS = "shows 'coffee'"
MODES = {"choices": {}, "one": {"top": 1}, "draft": {"as_sequence": True, "top": 3}}


def shot(path, start=0, end=2):
    return MediaRange(path, Span(F(start), F(end)))


def names(result):
    return [suggestion.media.path.stem for suggestion in result.suggestions]


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    return [write(folder / f"{seed}.mp4", take(seed, 50)) for seed in (0, 1, 2, 4, 5, 6, 7, 9)]


@pytest.fixture
def ask(store, takes):
    def asked(*files, context=None, top=5, about="coffee", **options):
        context = tuple(context or [shot(takes[0])])
        bin = (*takes[1:], *files)
        request = NextRequest(context, context, bin, top, F(2), about=about, **options)
        return suggest_next(store, request, Task())

    return asked


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("flaw", ["shaky", "blurred"])
def test_a_flawed_match_comes_first_and_names_its_flaw(ask, tmp_path, flaw, mode):
    frames = sign(50, shake=6) if flaw == "shaky" else blurred(sign(50))
    result = ask(write(tmp_path / "match.mp4", frames), **MODES[mode])
    assert (names(result)[0], result.notes) == ("match", ())
    assert {SHOWS, flaw} <= set(result.suggestions[0].reasons)
    scores = [suggestion.score for suggestion in result.suggestions]
    assert scores[0] == max(scores)


def test_the_coarse_answer_has_a_blurred_match_first_too(ask, tmp_path):
    best = ask(write(tmp_path / "match.mp4", blurred(sign(50))), coarse_only=True).suggestions[0]
    assert {SHOWS, "blurred"} <= set(best.reasons)


def test_matches_that_repeat_a_look_or_shake_come_after_a_clean_one_and_before_the_rest(
    ask, tmp_path
):
    frames = {"shaky": sign(50, shake=6), "clean": sign(50), "again": sign(55)}
    result = ask(
        *(write(tmp_path / f"{name}.mp4", file_frames) for name, file_frames in frames.items())
    )
    assert (set(names(result)[:2]), names(result)[2]) == ({"clean", "again"}, "shaky")
    assert "looks like no. 1" in result.suggestions[1].comparisons


@pytest.mark.parametrize(
    "options", [*MODES.values(), {"coarse_only": True}], ids=[*MODES, "coarse_only"]
)
def test_a_match_that_makes_a_jump_cut_comes_first_and_says_so(ask, tmp_path, options):
    path = write(tmp_path / "match.mp4", sign(125))
    result = ask(path, context=[shot(path)], **options)
    best = result.suggestions[0]
    assert {SHOWS, "a jump cut"} <= set(best.reasons)
    assert (best.span.start >= 2, result.notes) == (True, ())


def test_a_draft_makes_no_jump_cut_between_its_matches(ask, tmp_path):
    draft = names(ask(write(tmp_path / "match.mp4", sign(300)), as_sequence=True, top=4))
    assert (draft[0], draft.count("match")) == ("match", 2)
    assert all(before != after for before, after in pairwise(draft))


def test_a_clean_part_of_the_file_does_not_stand_in_for_a_shaky_match(ask, tmp_path):
    frames = take(11, 100) + sign(50, shake=6) + take(12, 100)
    best = ask(write(tmp_path / "match.mp4", frames)).suggestions[0]
    assert best.span == Span(F(4), F(6))
    assert {SHOWS, "shaky"} <= set(best.reasons)


def test_the_range_stays_on_a_subject_that_is_seen_only_while_the_camera_shakes(ask, tmp_path):
    steady, shaken = take(11, 250), take(11, 250, shake=6)
    for frame, word in zip(shaken[88:113], sign(113, shake=6)[88:], strict=True):
        frame[55:125, 20:300] = word[55:125, 20:300]
    frames = steady[:75] + shaken[75:125] + steady[125:]
    best = ask(write(tmp_path / "match.mp4", frames)).suggestions[0]
    assert F(4) in best.span
    assert {SHOWS, "shaky"} <= set(best.reasons)


def test_a_very_short_match_is_offered(ask, tmp_path):
    frames = take(11, 48) + sign(10) + take(12, 50)
    best = ask(write(tmp_path / "match.mp4", frames)).suggestions[0]
    assert best.span == Span(F(48, 25), F(58, 25))
    assert {SHOWS, "very short"} <= set(best.reasons)


def test_a_short_match_beside_a_used_range_is_offered(ask, tmp_path):
    path = write(tmp_path / "match.mp4", take(11, 50) + sign(20))
    best = ask(path, context=[shot(path)]).suggestions[0]
    assert (best.reasons[0], best.span) == (SHOWS, Span(F(2), F(70, 25)))


def test_every_match_reaches_the_shortlist(ask, takes, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "_SHORTLIST", 3)
    # Likeness to the edit now counts for more than the subject's term can.
    monkeypatch.setattr(scoring, "_NEAREST_WEIGHT", 60)
    alike = [write(tmp_path / f"{n}.mp4", take(0, 60 + n)[n:]) for n in range(10, 13)]
    match = write(tmp_path / "match.mp4", sign(50))
    assert names(ask(*alike, match, context=map(shot, takes[:2])))[0] == "match"


@pytest.mark.parametrize("coarse_only", [False, True])
def test_a_note_says_why_no_match_is_offered(ask, takes, tmp_path, coarse_only):
    path = write(tmp_path / "match.mp4", sign(60))
    cases = {
        'Nothing in the bin clearly shows "coffee"': ask(coarse_only=coarse_only),
        'The only match for "coffee" is in the edit already (match.mp4).': ask(
            path, context=[shot(path), shot(takes[0])], coarse_only=coarse_only
        ),
        'The only match for "coffee" was rejected (match.mp4).': ask(
            path, rejected=(shot(path),), coarse_only=coarse_only
        ),
    }
    for note, result in cases.items():
        assert len(result.notes) == 1
        assert result.notes[0].startswith(note)
        assert len(names(result)) == 5
        assert "match" not in names(result)


def test_on_real_footage_a_shaken_dinner_comes_before_steady_landscapes(store, data, tmp_path):
    with av.open(str(data / "bin/dinner_table.mov")) as container:
        frames = [
            f.to_ndarray(width=384, height=216, format="rgb24") for f in container.decode(video=0)
        ]
    corners = np.random.default_rng(0).integers(10, 26, (len(frames), 2))
    shaken = [
        f[y : y + HEIGHT, x : x + WIDTH].copy() for f, (x, y) in zip(frames, corners, strict=True)
    ]
    dinner = write(tmp_path / "dinner.mp4", shaken)
    bin = (data / "bin/iceland_06.mp4", data / "bin/beach_09.mp4", dinner)
    context = (shot(data / "bin/iceland_05.mp4"),)
    request = NextRequest(context, context, bin, 1, F(2), about="dinner")
    (best,) = suggest_next(store, request, Task()).suggestions
    assert {"shows 'dinner'", "shaky"} <= set(best.reasons)
