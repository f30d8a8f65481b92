"""Tests that the engine answers from memory when several projects ask in turn."""

from fractions import Fraction as F

import pytest

from clips import take, write
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.next_shot import inputs
from nextcut_engine.next_shot.pipeline import suggest_next
from nextcut_engine.recording import subtitle_choice, video_features
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.pipeline import find_stories
from nextcut_proto.values import NextRequest, StoriesRequest, StorySource
from stub_encoders import StubEncoders
from talks import LINES, timed_cues, write_srt


@pytest.fixture
def store(tmp_path):
    return AnalysisStore(Cache(tmp_path / "cache", 10**9), encoders=StubEncoders())


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    return tuple(write(folder / f"{seed}.mp4", take(seed, 25)) for seed in range(3))


def record_calls(monkeypatch, holder, name):
    """Returns a list that gets the arguments of each later call of a function."""
    calls, function = [], getattr(holder, name)
    monkeypatch.setattr(
        holder, name, lambda *args, **options: calls.append(args) or function(*args, **options)
    )
    return calls


def suggest(store, bin, about=""):
    request = NextRequest((), (), bin, 1, F(1), about=about, coarse_only=True)
    return suggest_next(store, request, Task())


def test_three_bins_and_their_queries_stay_in_memory(store, takes, monkeypatch):
    projects = [((path,), about) for path, about in zip(takes, ["cat", "dog", "sea"], strict=True)]
    first = [suggest(store, *project) for project in projects]
    assert all(result.suggestions for result in first)
    store.encoders.calls.clear()
    searched = record_calls(monkeypatch, inputs, "find_candidates")
    indexed = record_calls(monkeypatch, inputs, "CandidateIndex")
    assert [suggest(store, *project) for project in projects] == first
    assert (searched, indexed, store.encoders.calls) == ([], [], {})

    suggest(AnalysisStore(store.cache, encoders=store.encoders), *projects[0])
    assert (len(searched), len(indexed), store.encoders.calls) == (1, 1, {})


def test_only_the_new_file_of_a_bin_is_searched_for_candidates(store, takes, monkeypatch):
    suggest(store, takes[:2])
    searched = record_calls(monkeypatch, inputs, "find_candidates")
    suggest(store, takes)
    assert [media.path for media, *_ in searched] == [takes[2]]


def test_three_recordings_stay_in_memory_until_they_change(store, tmp_path, monkeypatch):
    def stories(path):
        return find_stories(store, StoriesRequest(StorySource(path)), Task())

    paths = [write_srt(tmp_path / f"{n}.srt", timed_cues(LINES[n:])) for n in range(3)]
    first = list(map(stories, paths))
    analysed = record_calls(monkeypatch, StoryInputs, "of")
    assert list(map(stories, paths)) == first
    assert not analysed

    assert stories(write_srt(paths[0], timed_cues(LINES[1:]))) == first[1]
    assert len(analysed) == 1


def test_subtitles_are_read_again_only_when_one_appears_or_changes(store, tmp_path, monkeypatch):
    def first_words():
        result = find_stories(store, StoriesRequest(StorySource(video), coarse_only=True), Task())
        return min(result.stories, key=lambda story: story.span).first_sentence

    monkeypatch.setattr(video_features, "text_probability", lambda rows, _: 0 * rows[:, 0])
    video = write(tmp_path / "talk.mp4", take(1, 40), rate=1, keyframe_every=2)
    assert not first_words()
    write_srt(tmp_path / "talk.srt", timed_cues(LINES))
    words = first_words()
    read = record_calls(monkeypatch, subtitle_choice, "read_cues")
    assert first_words() == words != ""
    assert not read

    write_srt(tmp_path / "talk.srt", timed_cues(LINES[1:]))
    assert first_words() not in (words, "")
