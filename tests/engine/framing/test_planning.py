"""Tests the choice of layouts and crops, on made-up face tracks, stills and sound."""

import random
from fractions import Fraction as F
from itertools import pairwise, product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from nextcut_engine.analysis.audio_features import STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.analysis.subjects.chunks import FACE, STILL, TEXT_LINE, Subjects
from nextcut_engine.encoders.haar import HAAR_CASCADES
from nextcut_engine.framing import pipeline
from nextcut_engine.recording.composition import Composition
from nextcut_engine.runtime.task import Task
from nextcut_proto.framing import WHOLE_FRAME, FramingRequest, Layout, Rect
from nextcut_proto.values import FlatTimeline, StorySource
from renders import span

RATE, SECONDS = 30, 20
VERTICAL = F(9, 16)
ASPECTS = (VERTICAL, F(4, 5), F(1), F(16, 9))
BULLETS = [(0.05, top, 0.65, top + 0.05) for top in (0.2, 0.35, 0.5)]
INSET = (0.75, 0.72, 0.98, 0.95)


def person(x, y=0.35, size=0.2, talks=(), seen=((0, SECONDS),), panel=None, votes=20, lips=0.02):
    """Describes a face. `x` and `panel` may depend on the time. `size` is a share of the height."""
    return SimpleNamespace(**locals())


def during(time, ranges):
    return any(start <= time < end for start, end in ranges)


def face_rows(people, aspect):
    rows = []
    for (number, p), frame in product(enumerate(people), range(0, SECONDS * RATE, 2)):
        if during(time := frame / RATE, p.seen):
            x, width = p.x(time) if callable(p.x) else p.x, p.size / aspect
            box = x - width / 2, p.y - p.size / 2, x + width / 2, p.y + p.size / 2
            lips = 0.12 if during(time, p.talks) else p.lips
            panel = (p.panel(time) if callable(p.panel) else p.panel) or np.nan
            # Each chunk has tracks of its own.
            rows.append((frame // 120 * 10 + number, frame, box, panel, lips, 0, p.votes))
    return np.array(rows, FACE)


def audio_of(people):
    times = np.arange(SECONDS * STEPS_PER_SECOND) / STEPS_PER_SECOND
    is_speech = np.array([any(during(time, p.talks) for p in people) for time in times])
    loudness = np.where(is_speech, -25 + 10 * np.sin(25 * times), -70)
    return AudioFeatures(np.zeros((SECONDS, 1)), loudness, is_speech * 1.0)


@pytest.fixture
def frame(monkeypatch):
    """Frames 20 seconds in which these things were measured."""
    monkeypatch.setitem(vars(HAAR_CASCADES), "are_installed", True)

    def run(
        *people,
        aspect=VERTICAL,
        layout=Layout.AUTO,
        size=(1920, 1080),
        spans=((0, SECONDS),),
        text=(),
        cuts=(),
        content=(0, 0, 1, 1),
        picture=lambda second: np.random.default_rng(0).integers(0, 255, (48, 48)),
        has_sound=True,
    ):
        frames = range(14, SECONDS * RATE, RATE)
        subjects = Subjects(
            np.array(cuts, int) * RATE,
            face_rows(people, size[0] / size[1]),
            np.array([(n, content, picture(n // RATE)) for n in frames], STILL),
            np.array(list(product(frames, text)), TEXT_LINE),
        )
        source = StorySource(Path("a"), FlatTimeline(F(SECONDS), F(RATE), F(0), (), (), (), *size))
        recording = Composition(source, F(SECONDS), F(RATE), layers=[None])
        mix = SimpleNamespace(features=lambda *_: audio_of(people) if has_sound else None)
        monkeypatch.setattr(pipeline, "open_composition", lambda *_: recording)
        monkeypatch.setattr(pipeline, "load_subjects", lambda *_: subjects)
        monkeypatch.setattr(pipeline.AudioMix, "of", lambda *_: mix)
        request = FramingRequest(source, tuple(span(*s) for s in spans), aspect, layout)
        result = pipeline.find_framing(None, request, Task())
        assert_well_formed(result.framing, size)
        return SimpleNamespace(**vars(result.framing), notes=result.notes)

    return run


def assert_well_formed(framing, size):
    assert all(a.span.end <= b.span.start for a, b in pairwise(framing.shots))
    for shot in framing.shots:
        assert (shot.span.start * RATE).denominator == (shot.span.end * RATE).denominator == 1
        for pane in shot.panes:
            shape = pane.place.width * framing.width / (pane.place.height * framing.height)
            assert all(a.seconds < b.seconds for a, b in pairwise(pane.keyframes))
            for crop in (keyframe.crop for keyframe in pane.keyframes):
                assert holds(WHOLE_FRAME, crop)
                assert crop.width * size[0] / (crop.height * size[1]) == pytest.approx(shape)


def holds(outer, inner):
    return (
        outer.left <= inner.left < inner.right <= outer.right
        and outer.top <= inner.top < inner.bottom <= outer.bottom
    )


def layouts(result):
    return [shot.layout for shot in result.shots]


def crop_at(result, time, pane=-1):
    return next(shot for shot in result.shots if time in shot.span).panes[pane].crop_at(time)


def middle(rect):
    return (rect.left + rect.right) / 2


@pytest.mark.parametrize("aspect", ASPECTS)
@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920), (1080, 1080), (2560, 1072)])
def test_a_seated_speaker_has_one_still_crop_with_headroom(frame, aspect, size):
    swaying = person(lambda time: 0.4 + 0.015 * np.sin(2 * time), size=0.15)
    (shot,) = frame(swaying, aspect=aspect, size=size).shots
    (keyframe,) = shot.panes[-1].keyframes
    assert holds(keyframe.crop, Rect(0.36, 0.24, 0.44, 0.44))


@pytest.mark.parametrize(
    ("size", "aspect", "expected"),
    [
        ((1920, 1080), VERTICAL, (1080, 1920)),
        ((1280, 720), VERTICAL, (720, 1280)),
        ((720, 1280), F(16, 9), (1280, 720)),
        ((3840, 2160), F(4, 5), (1080, 1350)),
        ((853, 481), None, (852, 480)),
    ],
)
def test_the_new_frames_size(size, aspect, expected):
    assert pipeline.output_size(size, aspect) == expected


def test_the_crop_rests_moves_smoothly_and_rests_again(frame):
    walker = person(lambda time: np.interp(time, (8, 10), (0.25, 0.7)))
    result = frame(walker)
    times = np.arange(SECONDS * RATE) / RATE
    centres = np.array([middle(crop_at(result, time)) for time in times])
    assert np.ptp(centres[times < 7]) == np.ptp(centres[times > 11]) == pytest.approx(0, abs=1e-6)
    assert np.abs(centres - walker.x(times)).max() < 0.08
    assert np.diff(centres).min() > -1e-6
    assert np.abs(np.diff(centres, 2)).max() < 0.004
    assert len(result.shots[0].panes[0].keyframes) < 16


def test_it_cuts_to_whoever_speaks_and_back_to_the_same_crop(frame):
    result = frame(person(0.25, talks=[(0, 6), (13.5, 20)]), person(0.75, talks=[(7, 13)]))
    assert layouts(result) == [Layout.FOLLOW] * 3
    assert [float(s.span.start) for s in result.shots] == pytest.approx([0, 7, 13.5], abs=0.25)
    first, second, third = ([k.crop for k in shot.panes[0].keyframes] for shot in result.shots)
    assert first == third
    assert [middle(crop) for crop in first + second] == pytest.approx([0.25, 0.75], abs=0.01)


def test_a_speaker_who_turns_away_keeps_the_floor(frame):
    turning = person(0.25, talks=[(0, 20)], seen=[(0, 4), (16, 20)])
    result = frame(turning, person(0.75, lips=0.013))
    assert layouts(result) == [Layout.FOLLOW]
    assert middle(crop_at(result, 10)) == pytest.approx(0.25, abs=0.01)


def test_a_face_is_not_held_once_the_picture_has_changed(frame):
    def picture(second):
        return np.random.default_rng(second >= 8).integers(0, 255, (48, 48))

    result = frame(person(0.3, seen=[(0, 8)]), picture=picture)
    assert layouts(result) == [Layout.FOLLOW, Layout.FIT]
    companions = frame(person(0.3, seen=[(0, 8)]), person(0.7, talks=[(0, 20)]), picture=picture)
    assert layouts(companions) == [Layout.FOLLOW, Layout.FIT]


def test_a_quick_exchange_is_split(frame):
    left = person(0.25, talks=[(0, 6), (7.5, 8.8), (10.5, 11.8)])
    result = frame(left, person(0.75, talks=[(6.2, 7.3), (9, 10.3), (12, 20)]))
    assert layouts(result) == [Layout.FOLLOW, Layout.SPLIT, Layout.FOLLOW]
    top, bottom = result.shots[1].panes
    assert (top.place, bottom.place) == (Rect(0, 0, 1, 0.5), Rect(0, 0.5, 1, 1))
    assert top.crop_at(9).right < 0.68 and bottom.crop_at(9).left > 0.32
    assert len(result.shots[1].keep_clear) == 2


def test_two_who_talk_at_once_are_split(frame):
    result = frame(person(0.25, talks=[(0, 14)]), person(0.75, talks=[(7, 20)]))
    assert layouts(result) == [Layout.FOLLOW, Layout.SPLIT, Layout.FOLLOW]


def test_without_sound_nobody_is_left_out(frame):
    assert layouts(frame(person(0.25), person(0.75), has_sound=False)) == [Layout.SPLIT]
    assert layouts(frame(*map(person, (0.2, 0.5, 0.8)), has_sound=False)) == [Layout.FIT]


@pytest.mark.parametrize("gap", [0.13, 0.17, 0.2, 0.24, 0.3])
@pytest.mark.parametrize("aspect", ASPECTS[:3])
def test_a_neighbours_face_is_never_halved(frame, gap, aspect):
    result = frame(person(0.4, talks=[(0, 20)]), person(0.4 + gap, lips=0.013), aspect=aspect)
    crop, half = crop_at(result, 5), 0.05
    assert holds(crop, Rect(0.4 - half, 0.25, 0.4 + half, 0.45))
    assert not 0.4 + gap - half < crop.right < 0.4 + gap + half - 0.01


def test_a_face_that_is_wider_than_the_crop_is_shown_whole_over_a_blur(frame):
    (shot,) = frame(person(0.5, y=0.5, size=0.8)).shots
    assert [pane.is_blurred for pane in shot.panes] == [True, False]
    assert shot.panes[1].crop_at(0).width >= 0.8 * 9 / 16


@pytest.mark.parametrize(
    "other", [person(0.8, size=0.06), person(0.8, votes=5), person(0.8, size=0.3, lips=0)]
)
def test_bystanders_patterns_and_posters_are_not_followed(frame, other):
    result = frame(person(0.3), other, has_sound=False)
    assert layouts(result) == [Layout.FOLLOW]
    assert middle(crop_at(result, 5)) == pytest.approx(0.3, abs=0.01)


def test_a_jump_cut_does_not_shift_the_crop(frame):
    result = frame(person(lambda time: 0.5 + 0.015 * (time >= 10)), cuts=[10])
    assert len(result.shots) == 2
    assert crop_at(result, 5) == crop_at(result, 15)


@pytest.mark.parametrize("aspect", ASPECTS[:3])
def test_a_slide_is_whole_above_its_speaker_with_room_for_captions(frame, aspect):
    speaker = person(0.865, 0.8, 0.08, panel=INSET)
    (shot,) = frame(speaker, text=BULLETS, aspect=aspect).shots
    background, slide, below = shot.panes
    assert (shot.layout, background.is_blurred) == (Layout.SLIDE, True)
    assert slide.crop_at(0) == WHOLE_FRAME and slide.place.width == 1
    assert holds(Rect(*INSET), below.crop_at(0))
    assert below.place.top - slide.place.bottom > 0.12
    assert {slide.place, below.place} <= set(shot.keep_clear)


@pytest.mark.parametrize(("seconds", "expected"), [(6, Layout.SLIDE), (1, Layout.FIT)])
def test_a_panel_counts_though_dark_slides_hide_its_edge_most_of_the_time(frame, seconds, expected):
    speaker = person(0.85, size=0.3, panel=lambda time: time < seconds and (0.7, 0, 1, 1))
    assert [shot.layout for shot in frame(speaker, text=BULLETS).shots] == [expected]


def test_beside_its_speaker_only_the_slide_is_on_top(frame):
    speaker = person(0.85, panel=(0.7, 0, 1, 1))
    result = frame(speaker, text=BULLETS, picture=lambda _: np.full((48, 48), 200))
    slide = crop_at(result, 0, pane=1)
    assert slide.right == pytest.approx(0.7)
    assert all(holds(slide, Rect(*line)) for line in BULLETS)


@pytest.mark.parametrize(
    ("people", "text", "expected"),
    [
        ([], [], Layout.FIT),
        ([], BULLETS, Layout.FIT),
        ([person(0.8, size=0.3)], BULLETS, Layout.FIT),
        ([person(0.8, size=0.1, lips=0)], BULLETS, Layout.FIT),
        ([person(0.5)], [(0.42, 0.6, 0.58, 0.65)] * 4, Layout.FOLLOW),
        ([person(0.5)], [(0.05, 0.85, 0.4, 0.9), (0.8, 0.05, 0.95, 0.1)], Layout.FOLLOW),
    ],
    ids=["nothing", "slide", "large speaker", "photo on a slide", "T-shirt", "name tag and logo"],
)
def test_the_picture_is_fitted_where_a_crop_would_lose_something(frame, people, text, expected):
    assert layouts(frame(*people, text=text)) == [expected]


def test_black_bars_are_left_out(frame):
    (shot,) = frame(content=(0.342, 0, 0.658, 1)).shots
    (pane,) = shot.panes
    assert pane.place == WHOLE_FRAME
    assert pane.crop_at(0).left == pytest.approx(0.342, abs=0.002)


@pytest.mark.parametrize(
    ("layout", "count", "expected", "note"),
    [
        (Layout.FIT, 2, Layout.FIT, None),
        (Layout.SPLIT, 3, Layout.SPLIT, None),
        (Layout.SLIDE, 1, Layout.SLIDE, None),
        (Layout.SPLIT, 1, Layout.FOLLOW, "not split in 0:20"),
        (Layout.SLIDE, 0, Layout.FIT, "whole picture is shown in 0:20"),
        (Layout.FOLLOW, 0, Layout.FOLLOW, "No face was found to follow in 0:20"),
    ],
)
def test_a_layout_that_cannot_apply_falls_back_with_a_note(frame, layout, count, expected, note):
    people = [person(0.2, talks=[(0, 20)]), person(0.5), person(0.8)][:count]
    result = frame(*people, layout=layout)
    assert layouts(result) == [expected]
    assert [note in given for given in result.notes] == [True] * bool(note)


def test_without_an_aspect_it_only_finds_what_captions_must_avoid(frame):
    result = frame(person(0.8, 0.8, 0.09), text=BULLETS, aspect=None)
    ((pane,),) = (shot.panes for shot in result.shots)
    assert (result.width, result.height) == (1920, 1080)
    assert pane.place == pane.crop_at(0) == WHOLE_FRAME
    face, text = result.shots[0].keep_clear
    assert (middle(face), text.left, text.bottom) == pytest.approx((0.8, 0.05, 0.55))


def test_the_shots_cover_exactly_the_spans_on_frames(frame):
    result = frame(person(0.5), spans=[(12, 13.01), (1, 5), (4, 6), (6.5, 7)], cuts=[3])
    expected = [span(1, 3), span(3, 6), span(6.5, 7)]
    assert [shot.span for shot in result.shots][:3] == expected
    assert (result.shots[3].span.start, result.shots[3].span.end) == (12, F(391, 30))


@pytest.mark.parametrize("seed", range(9))
def test_any_tracks_give_a_well_formed_framing_of_the_whole_span(frame, seed):
    chance = random.Random(seed)

    def some_seconds():
        return [sorted(chance.uniform(-5, 25) for _ in range(2)) for _ in range(2)]

    def anybody():
        places = [chance.random() for _ in range(chance.choice([1, 2, 9]))]
        return person(
            lambda time: np.interp(time, np.linspace(0, SECONDS, len(places)), places),
            y=chance.random(),
            size=chance.choice([0.06, 0.1, 0.12, 0.9]),
            talks=some_seconds(),
            seen=some_seconds(),
            panel=chance.choice([None, None, INSET, (0, 0, 0.3, 1)]),
        )

    people = [anybody() for _ in range(chance.randint(1, 4))]
    size = chance.choice([(1920, 1080), (1080, 1920), (640, 480)])
    content = chance.choice([(0, 0, 1, 1), (0.3, 0, 0.7, 1), (0, 0.1, 1, 0.9)])
    for aspect, layout in zip(chance.choices(ASPECTS, k=len(Layout)), Layout, strict=True):
        shots = frame(
            *people,
            aspect=aspect,
            layout=layout,
            size=size,
            content=content,
            text=chance.choice([[], BULLETS]),
            cuts=sorted(chance.sample(range(1, SECONDS), 2)),
            picture=lambda second: np.random.default_rng(second // 6).integers(0, 255, (48, 48)),
        ).shots
        assert sum(shot.span.duration for shot in shots) == SECONDS
        assert all(holds(WHOLE_FRAME, rect) for shot in shots for rect in shot.keep_clear)
