"""Tests the titles that the command gives, with the real models."""

from operator import itemgetter

import pytest

from nextcut_engine.encoders.hub import MINILM
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.titles import checks
from talks import GERMAN, LINES, TOPICS, timed_cues, write_srt

SUBJECTS = ["bread", "planet", "match", "gehaltsverhandlung"]


@pytest.fixture
def talk(tmp_path):
    return write_srt(tmp_path / "talk.srt", timed_cues([*LINES, *GERMAN.splitlines()]))


def titles_in(result):
    return [story["title"] for story in sorted(result["stories"], key=itemgetter("start"))]


def test_english_gets_written_titles_and_german_key_phrases(nextcut, talk):
    written, keyphrases, none = (
        titles_in(nextcut.json("stories", talk, "--count", 4, *options))
        for options in ((), ("--titles", "keyphrases"), ("--titles", "none"))
    )
    assert all(subject in title.lower() for subject, title in zip(SUBJECTS, written, strict=True))
    for title, topic in zip(written, TOPICS, strict=False):
        assert checks.is_grounded(title, " ".join(topic)) and title not in keyphrases
    assert (written[3], len(set(written))) == (keyphrases[3], 4)
    assert none[0].startswith("0:00 to ")


def test_without_the_download_they_are_key_phrases_and_a_note_says_why(
    fresh_nextcut, talk, tmp_path
):
    # A folder of downloads that has the text model alone.
    (hub := tmp_path / "hub").mkdir()
    text_model = MINILM.fetch(Task()).parents[1]
    (hub / text_model.name).symlink_to(text_model)
    fresh_nextcut.environment |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(hub)}
    result = fresh_nextcut.json("stories", talk)
    (note,) = result["notes"]
    assert note.startswith("The titles are only key phrases. The title model (google/flan-t5-base")
    asked = fresh_nextcut.json("stories", talk, "--titles", "keyphrases")
    assert (titles_in(result), asked["notes"]) == (titles_in(asked), [])
