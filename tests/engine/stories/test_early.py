"""Tests the stories that are sent while a recording is transcribed, with stubs for the encoders."""

import wave
from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import pytest

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.pipeline import find_stories
from nextcut_engine.text.words import Word
from nextcut_proto.errors import CancelledError
from nextcut_proto.values import StoriesRequest, StorySource, TitleKind
from stub_encoders import StubEncoders, stub_voice_detector
from talks import LINES, write_srt

SECONDS, SAMPLE_RATE = 600, 16_000
SHORTS = {"shortest_seconds": F(15), "longest_seconds": F(60)}


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """A sound file with a burst of noise for a sentence in every five seconds."""
    path = tmp_path_factory.mktemp("early") / "talk.wav"
    bursts = np.random.default_rng(0).integers(-3000, 3000, (SECONDS // 5, 5 * SAMPLE_RATE), "i2")
    bursts[:, 4 * SAMPLE_RATE :] = 0
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(bursts.tobytes())
    with stub_voice_detector():
        yield path


def hear(clip):
    """Returns a sentence for each burst of a clip, which depends on that clip alone."""
    words = []
    for number in range(round(len(clip) / SAMPLE_RATE / 5)):
        texts = LINES[(int(1e4 * np.abs(clip[-SAMPLE_RATE])) + number) % len(LINES)].split()
        times = pairwise(5 * number + np.linspace(0.3, 4, len(texts) + 1))
        words += [Word(*ends, f" {text}") for ends, text in zip(times, texts, strict=True)]
    return words


def new_store(folder):
    return AnalysisStore(Cache(folder, 10**9), encoders=StubEncoders(hear))


def find(store, path, send=None, **options):
    request = StoriesRequest(
        StorySource(path), titles=TitleKind.NONE, with_early_stories=bool(send), **options
    )
    return find_stories(store, request, Task(), send)


@pytest.mark.parametrize("options", [SHORTS, {"count": 9}])
def test_early_stories_change_neither_the_result_nor_the_transcribing(tmp_path, talk, options):
    plain, followed, sent = new_store(tmp_path / "a"), new_store(tmp_path / "b"), []
    assert find(followed, talk, sent.append, **options) == find(plain, talk, **options)
    assert followed.encoders.calls["whisper"] == plain.encoders.calls["whisper"]
    lengths = [early.outline.duration for early in sent]
    assert len(lengths) > 1 and lengths[0] < 200
    assert all(2 * one <= other for one, other in pairwise(lengths))
    for early in sent:
        assert early.stories and early.outline.sentences
        assert all(story.span.end <= early.outline.duration for story in early.stories)
    sent.clear()
    find(followed, talk, sent.append)
    assert not sent


def test_a_search_that_goes_on_starts_with_all_that_was_transcribed(tmp_path, talk):
    store, before, after = new_store(tmp_path), [], []

    def cancel_at_the_second(early):
        before.append(early)
        if len(before) == 2:
            raise CancelledError("The job was cancelled.")

    with pytest.raises(CancelledError):
        find(store, talk, cancel_at_the_second, **SHORTS)
    find(store, talk, after.append, **SHORTS)
    assert after[0] == before[1]


def test_a_recording_with_subtitles_has_no_early_stories(tmp_path, talk):
    cues = [(5 * n, 5 * n + 4, LINES[n % len(LINES)]) for n in range(SECONDS // 5)]
    source, sent = StorySource(talk, transcript=write_srt(tmp_path / "a.srt", cues)), []
    request = StoriesRequest(source, titles=TitleKind.NONE, with_early_stories=True)
    assert find_stories(new_store(tmp_path), request, Task(), sent.append).stories
    assert not sent
