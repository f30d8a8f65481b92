"""Tests the sentences and the word times that editing by the text asks for, on subtitles alone."""

from fractions import Fraction as F

from nextcut_engine.jobs.words import find_sentences, time_words
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span
from nextcut_proto.transcripts import TranscribeRequest, WordTimesRequest
from nextcut_proto.values import Correction, FileCorrections, StorySource
from talks import timed_cues, write_srt


def test_timed_words_have_their_indices_among_the_corrected_sentences(store, tmp_path):
    path = write_srt(tmp_path / "talk.srt", timed_cues())
    corrections = (FileCorrections(path, (Correction("the", "this very"),)),)
    source = StorySource(path, corrections=corrections)
    sentences = find_sentences(store, TranscribeRequest(source), Task()).sentences
    words = [word for sentence in sentences for word in sentence.words]
    assert " this very" in "".join(word.text for word in words)
    for start in (-5, 31, 70):
        timed = time_words(store, WordTimesRequest(source, Span(F(start), F(start + 20))), Task())
        inside = [n for n, word in enumerate(words) if 0 <= word.start + word.end - 2 * start < 40]
        assert timed.first == inside[0]
        assert [word.text for word in timed.words] == [words[n].text for n in inside]
