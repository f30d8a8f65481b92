"""Tests how titles are chosen and cached, with a stub in place of the title model."""

from fractions import Fraction as F

import pytest

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.titles.candidates import candidates_for
from nextcut_engine.stories.titles.titler import Titler
from nextcut_proto.errors import CancelledError, ModelUnavailableError, StorageError
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource, TitleKind
from stub_encoders import StubEncoders
from talks import GERMAN, TOPICS, timed_cues, write_srt


@pytest.fixture
def encoders():
    return StubEncoders()


@pytest.fixture
def store(encoders, tmp_path):
    return AnalysisStore(Cache(tmp_path / "cache", 10**9), encoders=encoders)


@pytest.fixture
def titles_of(store, tmp_path):
    """Titles some topics, each a list of lines. Topic n lies in seconds 1000 n to 1000 (n + 1)."""

    def titles_of(topics, taken=(), kind=TitleKind.WRITTEN, pause=0.6):
        cues = [c for n, lines in enumerate(topics) for c in timed_cues(lines, 1000 * n, pause)]
        source, task = StorySource(write_srt(tmp_path / "talk.srt", cues)), Task()
        inputs = StoryInputs.of(store, open_composition(store, source, task), task)
        spans = [Span(F(1000 * n), F(1000 * (n + 1))) for n in range(len(topics))]
        return Titler(store, inputs).titles(spans, taken, kind, task)

    return titles_of


def is_from(title, lines):
    return bool(title) and all(p in " ".join(lines).lower() for p in title.lower().split(", "))


def test_a_story_gets_the_best_title_that_is_grounded_and_not_taken(titles_of, encoders):
    encoders.titles = ["Talk and talks", "On Jupiter", "The first", "The second", "The third"]
    result = titles_of(TOPICS, taken=["A first"])
    assert (result.titles, result.notes) == (("The second", "On Jupiter", "The third"), ())


@pytest.mark.parametrize("written", [[], ["On Neptune"]])
def test_without_a_usable_title_it_gets_key_phrases(titles_of, encoders, written):
    encoders.titles = written
    assert all(map(is_from, titles_of(TOPICS).titles, TOPICS))


def test_only_english_stories_go_to_the_title_model(titles_of, encoders):
    english, wordless, german = titles_of([TOPICS[0], [], GERMAN.splitlines()]).titles
    assert (english, wordless, is_from(german, [GERMAN])) == ("A first title", "", True)
    assert len(encoders.prompts) == 1


def test_key_phrases_and_no_titles_need_no_title_model(titles_of, encoders):
    assert titles_of(TOPICS, kind=TitleKind.NONE).titles == ("", "", "")
    assert not encoders.calls["surprisals"]
    assert all(map(is_from, titles_of(TOPICS, kind=TitleKind.KEYPHRASES).titles, TOPICS))
    assert not encoders.prompts


@pytest.mark.parametrize("error", [ModelUnavailableError, StorageError])
def test_without_the_title_model_they_are_key_phrases_and_a_note_says_why(
    titles_of, encoders, error
):
    def fail(*_):
        raise error("It is not there.")

    encoders.flan_t5.write = fail
    result = titles_of(TOPICS)
    assert all(map(is_from, result.titles, TOPICS))
    assert result.notes == ("The titles are only key phrases. It is not there.",)


@pytest.mark.parametrize("kind", [TitleKind.WRITTEN, TitleKind.KEYPHRASES])
def test_overlapping_subtitles_and_a_huge_word_get_short_titles(titles_of, encoders, kind):
    topics = [["x" * 10_000, *TOPICS[0]], TOPICS[1]]
    titles = titles_of(topics, kind=kind, pause=-2).titles
    assert all(0 < len(title) <= 70 for title in titles) and len(set(titles)) == 2
    assert all(len(prompt) < 2000 for prompt in encoders.prompts)


def test_each_prompt_is_written_for_once_even_if_the_job_is_cancelled(store, encoders):
    prompts, write = [f"Prompt {n}" for n in range(12)], encoders.flan_t5.write

    def write_one_batch(batch, task):
        if encoders.prompts:
            raise CancelledError("The job was cancelled.")
        return write(batch, task)

    encoders.flan_t5.write = write_one_batch
    with pytest.raises(CancelledError):
        candidates_for(store, prompts, Task())
    encoders.flan_t5.write = write
    candidates = candidates_for(store, [*prompts, prompts[-1]], Task())
    assert encoders.prompts == prompts
    assert [entry["texts"].tolist() for entry in candidates] == [encoders.titles] * 13
