"""Tests how podcasts become subtitles and labels, and how the benchmark scores them."""

import gzip
import json

import numpy as np
import pytest

from benchmarks.highlights import share_with_highlight
from benchmarks.podcasts import TUNING_SHOWS, scores_at_tuned_settings, short_scores
from nextcut_engine.text.transcripts import read_cues
from nextcut_training.stories.podcasts import TEST_SHOWS, read_show


@pytest.fixture
def episode(tmp_path):
    entry = {
        "id": 1,
        "language": "en",
        "duration": 120,
        "cues": [
            [0, 35, "Ann", "We are here. We say this. And this one"],
            [40, 75, "Bob", "goes on. Here is more."],
            [80, 120, "Ann", "A new topic. It ends now."],
        ],
        "chapters": [[79, "The new topic"]],
        "shorts": [[1, 79, 1, "Dull"], [81, 119, 3, "Good"]],
    }
    with gzip.open(tmp_path / "show.jsonl.gz", "wt") as file:
        file.write(json.dumps(entry))
    return read_show(tmp_path, "show")[0]


def test_subtitles_show_no_paragraph_pause_or_speaker(episode, tmp_path):
    episode.write_subtitles(tmp_path / "episode.srt")
    cues = read_cues(tmp_path / "episode.srt")
    assert [cue.text for cue in cues[1:4]] == [
        "We say this.",
        "And this one goes on.",
        "Here is more.",
    ]
    assert [cue.end for cue in cues[:-1]] == [cue.start for cue in cues[1:]]


def test_labels_lie_on_sentences_and_an_untitled_intro_is_a_chapter(episode):
    assert episode.chapters().tolist() == [[0, 80], [80, 120]]
    assert episode.shorts(lowest_grade=2).tolist() == [[80, 120]]


def test_fewer_than_five_shorts_count_as_misses(episode):
    assert short_scores(episode, np.array([[0.0, 70], [80, 120]])) == [0.4, 0.2]


def test_a_baselines_setting_comes_from_other_shows():
    assert not set(TUNING_SHOWS) & set(TEST_SHOWS)
    tuning = [{"rule": np.array([[0.9, 0.1], [0.2, 0.3]])}]
    test = [{"model": np.array([[0.5, 0.6]]), "rule": np.array([[0.1, 0.8], [0.7, 0.2]])}]
    figures = {
        name: values.tolist() for name, values in scores_at_tuned_settings(tuning, test).items()
    }
    assert figures == {"model": [[0.5, 0.6]], "rule": [[0.1, 0.2]]}


def test_a_short_holds_a_highlight_if_it_has_half_of_it():
    spans = np.array([[0.0, 60], [0, 104], [0, 106], [103, 105]])
    assert share_with_highlight(spans, np.array([[100.0, 110]])) == 0.5
