"""Tests word times: with a stand-in for Whisper's attention, and with Whisper on made-up speech."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest

from clips import SOUND_RATE, take, tone, write
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders.smallest_whisper import SMALLEST_WHISPER
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.recording.forced_alignment import timed_words
from nextcut_engine.recording.word_chunks import split_into_chunks
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import distribute_words
from nextcut_proto.errors import ModelUnavailableError
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource
from stub_encoders import StubEncoders, stub_voice_detector
from talks import write_srt

# Between "two" and "three" lie a pause and a sound that the text leaves out.
HEARD = {"One": (0.5, 0.9), "two": (0.9, 1.3), "three": (3.0, 3.5), "four": (3.5, 4.0)}
CUE = (0.4, 4.2, "One two, three four.")


@pytest.fixture
def stubbed(tmp_path):
    with stub_voice_detector():
        yield AnalysisStore(Cache(tmp_path / "cache", 10**9), encoders=StubEncoders())


def sounding(seconds, *parts):
    samples = tone(seconds)
    times = np.arange(len(samples)) / SOUND_RATE
    return samples * np.logical_or.reduce([(a <= times) & (times < b) for a, b in parts])


@pytest.fixture
def talk(tmp_path):
    return write(tmp_path / "a.wav", sounds=[sounding(5, (0.5, 1.3), (1.8, 2.4), (3, 4))])


def words_in(store, path, cues, start=0, end=10**4):
    source = StorySource(path, transcript=write_srt(path.with_name("given.srt"), cues))
    analysis = AudioAnalysis.of(store, open_composition(store, source, Task()), Task())
    return timed_words(store, analysis, Span(Fraction(start), Fraction(end)), Task())


def are_estimates_within(words, cue):
    in_order = all(a.start < a.end <= b.start + 1e-6 for a, b in pairwise(words))
    is_inside = cue[0] - 1e-6 <= words[0].start and words[-1].end <= cue[1] + 1e-6
    return in_order and is_inside and not any(word.is_timed for word in words[1:])


def test_words_lie_where_they_are_heard_with_pauses_and_fillers_between(stubbed, talk):
    stubbed.encoders.heard = HEARD
    words = words_in(stubbed, talk, [CUE])
    assert [word.text for word in words] == [" One", " two,", " three", " four."]
    assert np.allclose([(word.start, word.end) for word in words], [*HEARD.values()], atol=0.045)
    assert all(word.is_timed for word in words)


def test_words_that_are_not_heard_stay_inside_their_cue(stubbed, talk):
    assert are_estimates_within(words_in(stubbed, talk, [CUE]), CUE)


def test_a_paraphrase_is_fitted_between_the_cues_that_are_heard(stubbed, talk):
    stubbed.encoders.heard = HEARD | {"five": (4, 4.3)}
    paraphrase, last = (1.1, 3.2, "as it was said"), (3.2, 4.3, "three four five")
    words = words_in(stubbed, talk, [(0.4, 1.1, "One two"), paraphrase, last])
    assert are_estimates_within(words[2:6], (1.25, 3.05))
    assert (words[1].end, words[6].start) == pytest.approx((1.3, 3), abs=0.045)


def test_more_words_than_can_be_said_stay_inside_their_cue(stubbed, talk):
    cue = (1, 2, " ".join(f"word{'s' * n}" for n in range(90)))
    assert are_estimates_within(words_in(stubbed, talk, [cue]), cue)


def test_a_silent_video_keeps_the_times_of_its_cues_and_needs_no_model(stubbed, tmp_path):
    words = words_in(stubbed, write(tmp_path / "a.mp4", take(1, 25), 5), [CUE])
    assert are_estimates_within(words, CUE)
    assert not stubbed.encoders.calls


def test_subtitles_work_without_whisper(stubbed, talk):
    def fail(*_):
        raise ModelUnavailableError("It could not be downloaded.")

    stubbed.encoders.word_attention.attend = fail
    assert are_estimates_within(words_in(stubbed, talk, [CUE]), CUE)


def test_only_the_chunks_of_a_span_are_aligned_and_only_once(stubbed, tmp_path):
    cues = [(5 * n + 0.5, 5 * n + 4, f"Line {'x' * (n + 1)} ends.") for n in range(24)]
    path = write(tmp_path / "a.wav", sounds=[sounding(120, *(cue[:2] for cue in cues))])
    part = words_in(stubbed, path, cues, 60, 65)
    assert [word.text for word in part] == [" Line", f" {'x' * 13}", " ends."]
    assert stubbed.encoders.calls["word attention"] <= 2
    whole = words_in(stubbed, path, cues)
    assert whole[36:39] == part
    calls = stubbed.encoders.calls["word attention"]
    assert words_in(stubbed, path, cues) == whole
    assert stubbed.encoders.calls["word attention"] == calls <= 7


@pytest.mark.parametrize("cue_seconds", [0.3, 4, 200])
def test_chunks_hold_every_word_once_within_thirty_seconds(cue_seconds):
    count, starts = round(cue_seconds / 0.3), np.arange(0, 400, cue_seconds).tolist()
    words = [w for t in starts for w in distribute_words([" a"] * count, t, t + cue_seconds)]
    chunks = split_into_chunks(words, None)
    assert [word for chunk in chunks for word in chunk.words] == words
    for chunk in chunks:
        assert chunk.start <= chunk.words[0].start < chunk.words[-1].end <= chunk.end
        assert chunk.end - chunk.start <= 30


@pytest.mark.parametrize(
    ("language", "phrases"),
    [
        ("en", ["Yesterday we took the train", "to the old city", "and visited our friends."]),
        (
            "de",
            ["Gestern sind wir mit dem Zug", "nach Berlin gefahren", "zu unseren Freunden."],
        ),
        ("ru", ["Вчера мы поехали на поезде", "далеко на север", "навестить наших друзей."]),
    ],
)
def test_whisper_finds_the_phrases_of_one_long_cue(store, speak, tmp_path, language, phrases):
    parts, edges = [], []
    for phrase, pause in zip(phrases, (0.5, 2, 0.3), strict=True):
        parts += [np.zeros(int(pause * SOUND_RATE)), said := speak(phrase, language)]
        end = sum(map(len, parts)) / SOUND_RATE
        edges.append((end - len(said) / SOUND_RATE, end))
    path = write(tmp_path / "a.wav", sounds=[np.concatenate([*parts, np.zeros(SOUND_RATE)])])
    cue = (0.3, end + 0.3, " ".join(phrases))
    words = words_in(store, path, [cue])
    firsts = np.cumsum([0, *(len(phrase.split()) for phrase in phrases)])
    found = [(words[first].start, words[last - 1].end) for first, last in pairwise(firsts)]
    assert np.allclose(found, edges, atol=0.15)
    assert all(word.is_timed for word in words)
    translation = (*cue[:2], "Hier nous avons pris le train pour aller voir nos vieux amis.")
    assert are_estimates_within(words_in(store, path, [translation]), translation)


@pytest.mark.slow
def test_our_whisper_computes_what_transformers_does():
    import torch
    from transformers import WhisperFeatureExtractor, WhisperModel

    from nextcut_engine.encoders.whisper_layers import Whisper

    folder, tokens = SMALLEST_WHISPER.fetch(Task()), [50258, 50259, 50359, 50363, 440, 1002]
    samples = np.random.default_rng(0).normal(0, 0.1, 32_000).astype(np.float32)
    inputs = WhisperFeatureExtractor()(samples, sampling_rate=16_000, return_tensors="pt")
    reference = WhisperModel.from_pretrained(folder, attn_implementation="eager")
    ours = Whisper(folder, "cpu")
    with torch.inference_mode():
        expected = reference(
            **inputs, decoder_input_ids=torch.tensor([tokens]), output_attentions=True
        )
        _, attention = ours.decode(tokens, ours.encode(samples))
    assert torch.allclose(attention, torch.cat(expected.cross_attentions), atol=1e-3)
