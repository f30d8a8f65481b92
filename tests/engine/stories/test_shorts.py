"""Tests what a request with a length gives, with stubs for the encoders.

The stubs give the networks nothing to go by, so these test what must hold whatever they say.
"""

import re
from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import pytest

from clips import solid_frames, take, write
from locations import STORED
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories import shorts
from nextcut_engine.stories.pipeline import find_stories
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.values import StoriesRequest, StorySource, TitleKind
from stub_encoders import StubEncoders
from talks import LINES, timed_cues, write_srt


def new_store(folder):
    return AnalysisStore(Cache(folder, 10**9), encoders=StubEncoders())


@pytest.fixture
def store(tmp_path):
    return new_store(tmp_path / "cache")


@pytest.fixture
def subtitles(tmp_path):
    return lambda cues: write_srt(tmp_path / "talk.srt", cues)


def find(store, path, shortest, longest, top=None, **options):
    request = StoriesRequest(
        StorySource(path), top, F(shortest), F(longest), titles=TitleKind.NONE, **options
    )
    result = find_stories(store, request, Task())
    spans = sorted(story.span for story in result.stories)
    assert all(shortest <= span.duration <= longest for span in spans)
    assert all(one.end <= other.start for one, other in pairwise(spans))
    return result


def assert_whole_cues(stories, cues):
    for story in stories:
        start, end = float(story.span.start), float(story.span.end)
        held = [cue for cue in cues if cue[1] > start + 0.002 and cue[0] < end - 0.002]
        assert start <= held[0][0] + 0.002 and end >= held[-1][1] - 0.002
        assert story.text == " ".join(text for *_, text in held)
        assert not story.text.endswith("?")


def uneven_cues(count, seed=0):
    """Returns questions, long sentences and single words, with pauses from none to dead air."""
    random, cues, start = np.random.default_rng(seed), [], 0.3
    for number in range(count):
        text = random.choice([LINES[number % len(LINES)], "Yes."], p=[0.7, 0.3])
        cues.append((round(start, 3), round(start + 0.07 * len(text), 3), str(text)))
        pause = random.choice([0, 0.1, 0.6, 4, 60], p=[0.4, 0.3, 0.2, 0.08, 0.02])
        start = cues[-1][1] + (min(pause, 4) if text.endswith("?") else pause)
    return cues


@pytest.mark.parametrize("top", [None, 1000])
@pytest.mark.parametrize("lengths", [(0, 2), (1, 3), (15, 30), (120, 480), (60, 600), (30, 9000)])
def test_a_short_holds_whole_sentences_and_no_dead_air(store, subtitles, lengths, top):
    cues = uneven_cues(300)
    stories = find(store, subtitles(cues), *lengths, top).stories
    assert_whole_cues(stories, cues)
    silences = [F(one[1]) + 30 for one, other in pairwise(cues) if other[0] - one[1] > 50]
    assert silences and not any(time in story.span for story in stories for time in silences)


def test_two_sentences_that_start_in_one_second_go_to_the_right_shorts(store, subtitles):
    cues = [(0, 9.6, LINES[0]), (9.6, 9.9, "Yes."), (10, 10.3, "Good."), (10.4, 20, LINES[1])]
    # Each short needs exactly one of the two words to be long enough.
    stories = find(store, subtitles(cues), F(98, 10), F(1055, 100), 2).stories
    assert {story.text for story in stories} == {f"{LINES[0]} Yes.", f"Good. {LINES[1]}"}
    assert_whole_cues(stories, cues)


def test_a_word_just_before_dead_air_opens_no_short_after_it(store, subtitles):
    cues = [(5, 9.5, LINES[0]), (9.7, 9.95, "Yes."), (70, 79.5, LINES[1])]
    with pytest.raises(NothingFoundError, match="no passage of that length"):
        find(store, subtitles(cues), F(96, 10), 100)


@pytest.mark.slow
def test_the_pause_that_a_short_takes_in_stops_at_a_black_screen(store, tmp_path):
    frames = take(1, 22 * 5) + solid_frames(0, 8 * 5) + take(2, 22 * 5)
    path = write(tmp_path / "vlog.mp4", frames, 5)
    write_srt(tmp_path / "vlog.srt", [(1, 20, LINES[0]), (33, 51, LINES[1])])
    first, second = sorted(story.span for story in find(store, path, 15, 60, 2).stories)
    assert first.end <= 23 and second.start >= 29


def test_one_sentence_is_a_short_if_it_fits(store, subtitles):
    path = subtitles([(1, 6, LINES[0])])
    (story,) = find(store, path, 3, 90).stories
    assert story.text == story.first_sentence == story.last_sentence == LINES[0]
    for about in ("", "bread"):
        with pytest.raises(NothingFoundError, match="no passage of that length"):
            find(store, path, 1, 3, about=about)


def test_an_hour_without_punctuation_is_cut_between_its_words(store, subtitles):
    words = re.findall(r"[\w']+", " ".join(LINES).lower()) * 20
    cues = [(n / 2.5, (n + 8) / 2.5, " ".join(words[n : n + 8])) for n in range(0, 9000, 8)]
    stories = find(store, subtitles(cues), 20, 90, 10).stories
    assert len(stories) == 10
    assert all(f" {story.text} " in f" {' '.join(words)} " for story in stories)


def test_overlapping_cues_give_each_sentence_to_one_short(store, subtitles):
    cues = timed_cues(pause=-1.5)
    cues[3] = (cues[3][0], cues[7][1], cues[3][2])
    stories = find(store, subtitles(cues), 8, 20, 1000).stories
    said = " ".join(story.text for story in sorted(stories, key=lambda story: story.span))
    assert len(stories) >= 8 and all(said.count(line) <= 1 for line in LINES)
    assert all(story.text in " ".join(LINES) and story.text[-1] == "." for story in stories)


@pytest.mark.parametrize("top", [1, 5, 9, 12])
def test_top_gives_that_many_wherever_they_fit(store, subtitles, top):
    cues = [(5 * n, 5 * n + 4.5, line.replace("?", ".")) for n, line in enumerate(LINES)]
    assert len(find(store, subtitles(cues), 14, 60, top).stories) == top


def test_a_wide_range_shares_the_recording_among_the_shorts_that_were_asked_for(store, subtitles):
    path = subtitles(timed_cues(LINES * 3))
    lengths = sorted(story.span.duration for story in find(store, path, 15, 3600, 4).stories)
    assert len(lengths) == 4 and lengths[0] > 45


def test_a_subject_comes_first_even_if_it_does_not_stand_alone(store, subtitles, monkeypatch):
    monkeypatch.setattr(shorts, "_MIN_MATCH_PROBABILITY", 1.1)
    result = find(store, subtitles(timed_cues()), 8, 20, about="Jupiter")
    assert "Jupiter" in result.stories[0].text and len(result.stories) > 3
    assert result.notes == ()


def test_where_nothing_stands_alone_only_the_best_is_offered(store, subtitles, monkeypatch):
    monkeypatch.setattr(shorts, "_MIN_MATCH_PROBABILITY", 1.1)
    path, few = subtitles(timed_cues()), "No passage of that length seems to stand alone."
    best, three = find(store, path, 8, 20), find(store, path, 8, 20, 3)
    assert (len(three.stories), best.stories) == (3, three.stories[:1])
    assert best.notes == (f"{few} Another length may find more.",)
    assert three.notes == (f"{few} The others may need context.",)


@pytest.mark.parametrize(
    ("good", "found", "top", "minutes", "words"),
    [
        (1, 9, None, 5, ""),
        (1, 40, None, 60, "Only 1 passage of that length seems"),
        (4, 40, None, 240, "Only 4 passages of that length seem"),
        (5, 40, None, 240, ""),
        (5, 40, 6, 60, "Only 5 passages of that length seem"),
        (2, 2, 6, 60, ""),
    ],
)
def test_few_means_few_for_the_recording_or_for_the_request(good, found, top, minutes, words):
    notes = shorts._notes_on_few(np.arange(found) < good, top, 60 * minutes)
    assert [note.partition(" to stand")[0] for note in notes] == [words] * bool(words)


def test_another_length_runs_no_network_over_the_sentences_again(store, subtitles, monkeypatch):
    path = subtitles(timed_cues())
    first, calls = find(store, path, 15, 30, 3), store.encoders.calls.copy()
    assert calls["context"] == calls["openings"] == 1
    monkeypatch.delattr(shorts, "score_sentences")
    assert find(store, path, 40, 90, 1).stories[0] not in first.stories
    assert store.encoders.calls["minilm"] == calls["minilm"]


def test_the_same_request_gives_the_same_shorts_until_the_words_change(store, subtitles, tmp_path):
    path = subtitles(timed_cues())
    first = find(store, path, 15, 30, 3)
    assert first == find(store, path, 15, 30, 3)
    for cache in ("cache", "empty"):
        assert first == find(new_store(tmp_path / cache), path, 15, 30, 3)
    cues = timed_cues(LINES[12:], start=7)
    assert_whole_cues(find(store, subtitles(cues), 15, 30, 3).stories, cues)


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_without_networks_for_shorts_gives_the_shipped_models(store, subtitles, version):
    path, model = subtitles(timed_cues()), str(STORED / f"stories_v{version}.safetensors")
    assert find(store, path, 15, 30, 3, model=model) == find(store, path, 15, 30, 3)
