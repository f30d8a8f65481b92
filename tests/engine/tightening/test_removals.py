"""Tests what is removed from made-up sounds, without any model."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from clips import NTSC
from nextcut_engine.text.words import Word
from nextcut_engine.tightening import acoustics
from nextcut_engine.tightening.fillers import FillerFinder
from nextcut_engine.tightening.pauses import idle_steps
from nextcut_engine.tightening.removals import MIN_KEPT_SECONDS, Cutter, Unwanted, without_slivers
from nextcut_engine.tightening.sound import Sound
from nextcut_proto.tightening import RemovalKind
from nextcut_proto.time import Span

# Each kind of sound has a level, a pitch, a tonality, and the voice detector's verdict.
KINDS = {
    "word": (-20, 120, 0.3, True),
    "filler": (-22, 110, 0.3, True),
    "quiet": (-70, 0, 0, False),
    "breath": (-42, 0, 0, False),
    "laugh": (-25, 250, 0, False),
    "rustle": (-40, 0, 0, False),
    "music": (-55, 0, 0.3, False),
}


def scene(*parts):
    """Returns the sound of some (kind, seconds), and the span of each."""
    steps = [round(50 * seconds) for _, seconds in parts]
    level, pitch, tonality, speech = np.repeat([KINDS[kind] for kind, _ in parts], steps, 0).T
    edges = [Fraction(int(edge), 50) for edge in np.cumsum([0, *steps])]
    sound = Sound(0, level, pitch, tonality, speech > 0, np.zeros(len(level), bool))
    return sound, [Span(*pair) for pair in pairwise(edges)]


def cut(*parts, rate=Fraction(25), words=()):
    sound, spans = scene(*parts)
    fillers = [
        Unwanted(int(span.start * 50), int(span.end * 50), RemovalKind.FILLER)
        for span, (kind, _) in zip(spans, parts, strict=True)
        if kind == "filler"
    ]
    whole = Span(Fraction(0), spans[-1].end)
    found = Cutter(sound, whole, rate).removals(idle_steps(sound, words, fillers), fillers)
    return [removal.span for removal in without_slivers(list(found), whole)], spans


@pytest.mark.parametrize("seconds", [0.8, 2, 40])
def test_a_long_pause_is_left_as_a_short_one(seconds):
    (removed,), (_, pause, _) = cut(("word", 2), ("quiet", seconds), ("word", 2))
    assert all(0.15 < side.duration < 0.3 for side in pause.without([removed]))
    assert 0.4 <= pause.duration - removed.duration <= 0.52


@pytest.mark.parametrize("seconds", [0.06, 0.2, 0.4, 0.6])
def test_a_short_pause_stays(seconds):
    assert cut(("word", 2), ("quiet", seconds), ("word", 2))[0] == []


def test_the_breath_before_a_word_stays_whole():
    parts = ("word", 2), ("quiet", 2), ("breath", 0.4), ("quiet", 0.12), ("word", 2)
    (removed,), spans = cut(*parts)
    assert spans[2].start - Fraction(1, 10) < removed.end <= spans[2].start


def test_a_breath_in_the_middle_of_a_pause_goes_with_it():
    (removed,), spans = cut(("word", 2), ("quiet", 1), ("breath", 0.4), ("quiet", 1), ("word", 2))
    assert removed.overlap(spans[2]) == spans[2]


@pytest.mark.parametrize("kind", ["laugh", "rustle", "music"])
def test_a_sound_that_lasts_is_no_pause(kind):
    removed, spans = cut(("word", 2), ("quiet", 2), ("word", 2), (kind, 2), ("word", 2))
    assert len(removed) == 1 and not removed[0].overlap(spans[3])


def test_a_word_as_soft_as_a_pause_stays():
    removed, _ = cut(("word", 2), ("quiet", 4), ("word", 2), words=[Word(3.8, 4.2, " psst")])
    assert len(removed) == 2 and removed[0].end < 3.8 and removed[1].start > 4.2


@pytest.mark.parametrize(("before", "after"), [(0.6, 0.6), (0, 1), (1, 0), (0.1, 0.1), (0, 0)])
def test_a_filler_leaves_the_pause_that_it_had_up_to_a_short_one(before, after):
    parts = ("word", 2), ("quiet", before), ("filler", 0.4), ("quiet", after), ("word", 2)
    (removed,), spans = cut(*parts)
    assert removed.overlap(spans[2]).duration > 0.31
    assert before + after + 0.4 - removed.duration == pytest.approx(
        min(before + after, 0.45), abs=0.09
    )


def test_silence_at_either_end_goes_right_up_to_that_end():
    (first, last), spans = cut(("quiet", 2), ("word", 2), ("quiet", 2.02))
    assert (first.start, last.end) == (0, spans[-1].end)


@pytest.mark.parametrize("rate", [Fraction(5), Fraction(25), NTSC, Fraction(60)])
def test_any_talk_is_cut_on_frames_outside_words_and_without_slivers(rate):
    rng = np.random.default_rng(0)
    kinds = rng.choice(["word", "word", "quiet", "quiet", "filler", "breath"], 600).tolist()
    parts = [(kind, 0.14 + rng.exponential(0.4)) for kind in ["word", *kinds, "word"]]
    removed, spans = cut(*parts, rate=rate)
    assert len(removed) > 30
    assert all((time * rate).denominator == 1 for r in removed for time in (r.start, r.end))
    words = [span for span, (kind, _) in zip(spans, parts, strict=True) if kind == "word"]
    assert not any(word.overlap(span) for word in words for span in removed)
    assert all(b.start - a.end >= MIN_KEPT_SECONDS for a, b in pairwise(removed))


def fillers_in(text, logit, is_english=True, background="quiet"):
    """Returns the fillers found where a sound has this text and these log odds, between words."""
    sound, _ = scene(*[(background, 1), ("word", 1)] * 3, (background, 1))
    words = [Word(1, 2, " before"), *[Word(3, 4, text)] * bool(text), Word(5, 6, " after")]
    logits = np.full(len(sound), -5.0)
    logits[150:200] = logit
    found = FillerFinder(sound, words, logits, np.full(len(sound), is_english)).find()
    return [(filler.first, filler.end) for filler in found]


@pytest.mark.parametrize(
    ("text", "logit", "is_english", "is_removed"),
    [
        ("", 1, True, True),
        ("", 1, False, True),
        ("", 0, True, False),
        (" um,", -5, True, True),
        (" ähm,", -5, False, True),
        (" um", 5, False, False),
        (" er", 5, False, False),
        (" um", 5, True, False),
        (" the", 2, True, False),
        (" bread", 1, True, False),
        (" bread", 4, True, True),
    ],
)
def test_the_sound_and_the_transcript_decide_together(text, logit, is_english, is_removed):
    assert fillers_in(text, logit, is_english) == [pytest.approx((150, 200), abs=2)] * is_removed


def test_a_filler_over_music_stays():
    assert fillers_in(" um", 5, background="music") == []


@pytest.mark.parametrize(("kind", "is_music"), [("noise", False), ("hum", False), ("notes", True)])
def test_notes_are_music_but_hum_and_noise_are_not(kind, is_music):
    rng, seconds = np.random.default_rng(0), np.arange(160_000) / 16_000
    notes = np.repeat(220 * 2 ** (rng.integers(24, size=25) / 12), 6400)
    pitch = {"noise": 0, "hum": 50, "notes": notes}[kind]
    samples = sum(np.sin(2 * np.pi * pitch * n * seconds) / n for n in range(1, 12))
    samples = (0.01 * samples + rng.normal(0, 0.001, len(seconds))).astype(np.float32)
    samples[:30_000] = 0
    is_speech = np.arange(500) < 100
    level = np.where(is_speech, -20, acoustics.level_db(samples))
    sound = Sound(0, level, 0 * level, acoustics.tonality(samples), is_speech, is_speech & False)
    assert sound.is_music[120:].mean() == is_music


def test_rumble_does_not_count_as_sound_and_a_voice_has_its_pitch():
    seconds = np.arange(16_000, dtype=np.float32) / 16_000
    voice = sum(np.sin(2 * np.pi * 130 * n * seconds) / n for n in range(1, 10)) / 10
    rumble = np.sin(2 * np.pi * 20 * seconds) / 10
    assert np.median(acoustics.level_db(rumble)) < np.median(acoustics.level_db(voice)) - 40
    assert np.median(acoustics.pitch_hertz(voice + rumble)) == pytest.approx(130, abs=2)
