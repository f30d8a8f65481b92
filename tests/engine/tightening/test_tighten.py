"""Tests tightening on synthetic speech, with the real models."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from clips import NTSC, SOUND_RATE, take, tone, write
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word
from nextcut_engine.tightening.action import holds_whole_clip, shows_action, wordless_stretch
from nextcut_engine.tightening.pipeline import tighten
from nextcut_proto.errors import BadRequestError, ModelUnavailableError
from nextcut_proto.tightening import RemovalKind, TightenRequest
from nextcut_proto.time import Span
from nextcut_proto.values import FlatTimeline, MediaRange, PlacedClip, StorySource
from talks import LINES, write_srt

PAUSE, FILLER, RETAKE = RemovalKind


def seconds(start, end):
    return Span(Fraction(start), Fraction(end))


def record(path, speak, script, voice="en", unwritten=()):
    """Records a script of pauses and lines, with subtitles that leave out some of its items.

    A line may come with its own voice. Returns the source, and the span of each item.
    """
    items = [(item, voice) if isinstance(item, str) else item for item in script]
    parts = [
        speak(*item) if isinstance(item, tuple) else np.zeros(int(item * SOUND_RATE))
        for item in items
    ]
    edges = np.cumsum([0, *map(len, parts)]).tolist()
    spans = [seconds(Fraction(a, SOUND_RATE), Fraction(b, SOUND_RATE)) for a, b in pairwise(edges)]
    cues = [
        (float(span.start), float(span.end), item[0])
        for index, (item, span) in enumerate(zip(items, spans, strict=True))
        if isinstance(item, tuple) and index not in unwritten
    ]
    noise = np.random.default_rng(0).normal(0, 3e-4, edges[-1])
    write(path, sounds=[(np.concatenate(parts) + noise).astype(np.float32)])
    return StorySource(path, transcript=write_srt(path.with_suffix(".srt"), cues)), spans


def removed(store, source, *spans, kind=None):
    removals = tighten(store, TightenRequest(source, spans), Task()).removals
    return [removal.span for removal in removals if kind in (None, removal.kind)]


def share(span, removals):
    return float(1 - sum(part.duration for part in span.without(removals)) / span.duration)


@pytest.fixture(scope="module")
def talk(speak, tmp_path_factory):
    """A talk with a long pause (1), a filler (4) and a false start (8), none in its subtitles."""
    script = [LINES[1], 2.5, LINES[2], 0.4, "um", 0.4, LINES[3], 0.6]
    script += ["Most people bake their bread", 0.6, LINES[5], 0.3]
    return record(tmp_path_factory.mktemp("talk") / "talk.m4a", speak, script, unwritten=(4, 8))


def test_a_pause_a_filler_and_a_false_start_go_and_all_else_stays(store, talk):
    source, spans = talk
    removals = tighten(store, TightenRequest(source, ()), Task()).removals
    assert [removal.kind for removal in removals] == [PAUSE, FILLER, RETAKE]
    assert "people" in removals[2].text
    cuts = [removal.span for removal in removals]
    assert (
        share(spans[1], cuts) > 0.7 and share(spans[4], cuts) > 0.9 and share(spans[8], cuts) == 1
    )
    assert [share(spans[index], cuts) for index in (0, 2, 6, 10)] == [0, 0, 0, 0]
    assert all((time * 25).denominator == 1 for cut in cuts for time in (cut.start, cut.end))


def test_spans_in_any_order_get_the_removals_within_them(store, talk):
    source, spans = talk
    pause, filler, _ = removed(store, source)
    first, second = Span(spans[0].start, spans[2].middle), seconds(spans[2].start + 1, spans[6].end)
    assert removed(store, source, second, first) == [pause, filler]
    assert removed(store, source, second) == [filler]
    assert removed(store, source, spans[1].padded(Fraction(-1, 2))) == []


def test_a_timeline_is_cut_on_its_own_clock_and_frames(store, talk, tmp_path):
    source, spans = talk
    part = Span(spans[0].start, spans[2].end)
    clip = PlacedClip(MediaRange(source.path, part), part.shifted(Fraction(30)))
    layout = FlatTimeline(clip.position.end, NTSC, Fraction(0), (), (clip,))
    lead, pause = removed(store, StorySource(tmp_path / "edit.otio", layout))
    assert lead.start == 0 and 29.5 < lead.end < 30
    assert share(spans[1].shifted(Fraction(30)), [pause]) > 0.7
    assert all((time * NTSC).denominator == 1 for time in (lead.end, pause.start, pause.end))


def test_pauses_are_shortened_even_if_whisper_cannot_be_downloaded(talk, tmp_path, monkeypatch):
    def fail(*_):
        raise ModelUnavailableError("It could not be downloaded.")

    store = AnalysisStore(Cache(tmp_path, 10**9))
    monkeypatch.setattr(store.encoders.speech, "encode", fail)
    result = tighten(store, TightenRequest(talk[0], ()), Task())
    assert {removal.kind for removal in result.removals} == {PAUSE}
    assert result.notes == ("Only pauses were shortened. It could not be downloaded.",)


def test_only_the_last_of_three_takes_stays(store, speak, tmp_path):
    script = [
        LINES[1],
        0.5,
        LINES[9],
        0.8,
        LINES[9],
        0.4,
        "Sorry, one more time.",
        0.8,
        LINES[9],
        0.3,
    ]
    source, spans = record(tmp_path / "takes.m4a", speak, script)
    cuts = removed(store, source)
    assert [share(spans[index], cuts) for index in (0, 2, 4, 6, 8)] == [0, 1, 1, 1, 0]


def test_a_list_and_an_echo_by_another_speaker_stay(store, speak, tmp_path):
    script = [f"Now add two cups of {what} to the bowl." for what in ("flour", "sugar")]
    script = [script[0], 0.5, script[1], 0.5, LINES[9], 0.5, (LINES[9], "en+f3"), 0.3]
    assert removed(store, record(tmp_path / "list.m4a", speak, script)[0]) == []


def test_german_loses_its_fillers_but_keeps_um_and_er(store, speak, tmp_path):
    script = ["Der Zug nach Hamburg kommt heute", 0.3, "um", 0.3, "acht Uhr am Bahnhof an.", 0.4]
    script += ["er", 0.3, "hat wie immer Verspätung", 0.4, "ähm", 0.4, "und ist sehr voll.", 0.3]
    source, spans = record(tmp_path / "zug.m4a", speak, script, "de")
    cuts = removed(store, source)
    assert share(spans[10], cuts) > 0.9
    assert not any(share(spans[index], cuts) for index in (0, 2, 4, 6, 8, 12))


def test_real_ums_are_found(store, data, tmp_path):
    (path := tmp_path / "take.flac").write_bytes((data / "speech/solo_take1.flac").read_bytes())
    assert len(removed(store, StorySource(path), kind=FILLER)) in (4, 5)


@pytest.mark.slow
@pytest.mark.parametrize(("sounds", "lacks"), [([], "sound"), ([tone(3)], "speech")])
def test_nothing_is_taken_out_without_speech(store, tmp_path, sounds, lacks):
    path = write(tmp_path / "a.mp4", take(1, 15), 5, sounds=sounds)
    result = tighten(store, TightenRequest(StorySource(path), ()), Task())
    assert result.removals == ()
    assert result.notes == (f"a.mp4 has no {lacks}, so nothing was taken out.",)


def test_subtitles_alone_and_a_span_outside_the_recording_are_refused(store, tmp_path):
    subtitles = write_srt(tmp_path / "a.srt", [(0, 1, "Um, hello.")])
    with pytest.raises(BadRequestError, match="needs the sound"):
        removed(store, StorySource(subtitles))
    with pytest.raises(BadRequestError, match="nothing to tighten at 0:10"):
        removed(store, StorySource(write(tmp_path / "a.m4a", sounds=[tone(2)])), seconds(10, 12))


@pytest.mark.parametrize(
    ("speeds", "silence", "expected"),
    [
        ((0, 0, 0), seconds(4, 10), False),
        ((0.25, 0.25, 0.25), seconds(4, 10), False),
        ((0, 0.25, 0), seconds(4, 10), True),
        ((0, 0.25, 0), seconds(4, 6), False),
    ],
)
def test_a_long_silence_stays_if_more_happens_in_it(store, tmp_path, speeds, silence, expected):
    frames = [
        frame
        for speed, count in zip(speeds, (20, 30, 20), strict=True)
        for frame in take(1, count, speed=speed)
    ]
    recording = open_composition(store, StorySource(write(tmp_path / "a.mp4", frames, 5)), Task())
    assert shows_action(recording, silence, Task()) == expected


def test_action_is_judged_over_the_whole_stretch_between_two_words():
    words, bounds = [Word(1, 2, " One"), Word(9, 10, " two")], seconds(0, 20)
    assert wordless_stretch(seconds(4, 5), words, bounds) == seconds(2, 9)
    assert wordless_stretch(seconds(12, 13), words, bounds) == seconds(10, 20)


def test_a_whole_clip_of_a_timeline_is_never_taken_for_a_pause(store, tmp_path):
    video = write(tmp_path / "a.mp4", take(1, 10), 5)
    clip = PlacedClip(MediaRange(video, seconds(0, 1)), seconds(5, 6))
    layout = FlatTimeline(Fraction(10), Fraction(5), Fraction(0), (clip,), ())
    recording = open_composition(store, StorySource(tmp_path / "edit.otio", layout), Task())
    assert holds_whole_clip(recording, seconds(4, 7))
    assert not holds_whole_clip(recording, seconds(2, Fraction(11, 2)))
