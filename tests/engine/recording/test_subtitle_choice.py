"""Tests how subtitles are chosen and synchronised by comparing them with the audio."""

import os
from itertools import pairwise

import numpy as np
import pytest

from clips import SOUND_RATE, take, write
from nextcut.workflows.stories.job import StoryJob
from nextcut_engine.jobs.index import probe_files
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.pipeline import find_stories
from nextcut_engine.text.sentences import sentences_of
from nextcut_proto.errors import BadRequestError, UnreadableFileError
from nextcut_proto.values import FilesRequest, StoriesRequest, StorySource
from talks import LINES, synthesise_talk, write_srt
from timelines import audio, clip, save, timeline


@pytest.fixture(scope="module")
def recorded(speak, tmp_path_factory):
    samples, cues = synthesise_talk(speak, LINES[:24])
    return write(tmp_path_factory.mktemp("talk") / "talk.wav", sounds=[samples]), samples, cues


@pytest.fixture
def talk(recorded, tmp_path):
    """The file, and its lines as no listener would write them."""
    os.link(recorded[0], tmp_path / "talk.wav")
    return tmp_path / "talk.wav", [(a, b, text.upper()) for a, b, text in recorded[2]]


def sentences_and_notes(store, path, **options):
    """Each sentence's start and text, and the notes."""

    class InProcessEngine:
        def probe(self, paths):
            return probe_files(store, FilesRequest(tuple(paths)), Task())

    source = StoryJob(StorySource(path, **options), InProcessEngine()).source
    transcript = AudioAnalysis.of(store, open_composition(store, source, Task()), Task()).transcript
    return [(s.start, s.text) for s in sentences_of(transcript.words)], " ".join(transcript.notes)


def moved(cues, by):
    return [(start + by, end + by, text) for start, end, text in cues]


def without_pauses(cues):
    return [*((a[0], b[0], a[2]) for a, b in pairwise(cues)), cues[-1]]


def starts(cues, by=0.06):
    return [(pytest.approx(start, abs=by), text) for start, _, text in cues]


def edit_without(talk, name, first, end):
    """Leaves out those lines. Returns it with the lines that are left, on its own clock."""
    path, cues = talk
    cut = [round((cues[n][0] - 0.3) * 25) for n in (first, end)]
    clips = [clip(path, 0, cut[0]), clip(path, cut[1], round(cues[-1][1] * 25) + 10 - cut[1])]
    left = cues[:first] + moved(cues[end:], (cut[0] - cut[1]) / 25)
    return save(timeline(audio(*clips)), path.with_name(name)), left


@pytest.mark.parametrize("by", [0, 3600, 36_000, 3603.6, 7.3, 50_000])
@pytest.mark.parametrize("is_named", [False, True])
def test_subtitles_on_another_clock_are_moved_onto_the_sound(store, talk, by, is_named):
    path, cues = talk
    file = write_srt(path.with_suffix(".srt"), moved(cues, by))
    said, notes = sentences_and_notes(store, path, transcript=file if is_named else None)
    assert said == starts(cues, 0.15)
    assert ("earlier to fit" in notes) == bool(by)


def test_without_a_voice_to_go_by_the_hour_is_still_taken_off(store, talk):
    path, cues = talk
    silent = write(path.with_name("silent.mp4"), take(1, 1) * 500)
    file = write_srt(silent.with_suffix(".srt"), moved(cues[:3], 3600))
    assert (
        sentences_and_notes(store, silent)[0]
        == sentences_and_notes(store, file)[0]
        == starts(cues[:3])
    )


@pytest.mark.parametrize("cut", [(0, 4), (5, 6), (20, 22)])
@pytest.mark.parametrize("is_named", [False, True])
def test_an_edit_that_is_named_like_its_file_gets_the_words_that_it_plays(
    store, talk, cut, is_named
):
    edit, left = edit_without(talk, "talk.otio", *cut)
    for subtitles in (talk[1], left, moved(left, 3600)):
        file = write_srt(edit.with_suffix(".srt"), subtitles)
        assert sentences_and_notes(store, edit, transcript=file if is_named else None)[0] == starts(
            left, 0.15
        )


def test_the_subtitles_of_another_cut_are_passed_over(store, talk):
    path, cues = talk
    write_srt(path.with_suffix(".srt"), edit_without(talk, "cut.otio", 8, 11)[1])
    write_srt(path.with_suffix(".vtt"), cues)
    said, notes = sentences_and_notes(store, path)
    assert said == starts(cues)
    assert "from talk.vtt" in notes and "Passed over talk.srt: it does not fit" in notes


@pytest.mark.parametrize("cut", [(1, 2), (11, 12), (21, 23)])
@pytest.mark.parametrize("has_pauses", [False, True])
def test_a_recording_is_not_given_the_subtitles_of_its_edit(store, talk, cut, has_pauses):
    path, cues = talk
    left = edit_without(talk, "cut.otio", *cut)[1]
    write_srt(path.with_suffix(".srt"), left if has_pauses else without_pauses(left))
    said, notes = sentences_and_notes(store, path)
    assert "Passed over talk.srt: it does not fit" in notes
    assert said[-1][0] == pytest.approx(cues[-1][0], abs=0.5)


def test_subtitles_without_pauses_find_their_clock_by_their_words(store, talk):
    path, cues = talk
    write_srt(path.with_suffix(".srt"), without_pauses(moved(cues, 9)))
    assert sentences_and_notes(store, path)[0] == starts(cues, 0.5)


def test_subtitles_that_stop_early_are_kept_and_the_rest_is_transcribed(store, talk):
    path, cues = talk
    write_srt(path.with_suffix(".srt"), cues[:18])
    said, notes = sentences_and_notes(store, path)
    assert said[:17] == starts(cues[:17]) and "which was transcribed" in notes
    assert said[-1][0] == pytest.approx(cues[-1][0], abs=0.5)


def test_subtitles_from_before_two_passages_were_swapped_are_passed_over(store, talk):
    path, cues = talk
    one, other, rest = cues[8:12], cues[12:16], cues[16:]
    swapped = moved(other, one[0][0] - other[0][0]) + moved(one, rest[0][0] - other[0][0])
    write_srt(path.with_suffix(".srt"), cues[:8] + swapped + rest)
    assert "does not fit" in sentences_and_notes(store, path)[1]


@pytest.mark.parametrize("size", [1, 6])
def test_a_cut_takes_its_own_words_out_of_a_long_subtitle(store, talk, size):
    path, cues = talk
    groups = [cues[first : first + size] for first in range(0, len(cues), size)]
    long = [(group[0][0], group[-1][1], " ".join(text for *_, text in group)) for group in groups]
    write_srt(path.with_suffix(".srt"), without_pauses(long))
    edit, left = edit_without(talk, "cut.otio", 8, 10)
    assert " ".join(text for _, text in sentences_and_notes(store, edit)[0]) == " ".join(
        c[2] for c in left
    )


def test_among_translations_the_one_that_is_spoken_is_taken(store, talk):
    path, cues = talk
    write_srt(path.with_name("talk.de.srt"), [(a, b, text[::-1]) for a, b, text in cues])
    write_srt(path.with_name("talk.en.srt"), cues)
    assert "from talk.en.srt" in sentences_and_notes(store, path)[1]
    assert "from talk.de.srt" in sentences_and_notes(store, path, language="de")[1]
    path.with_name("talk.en.srt").unlink()
    assert "Passed over talk.de.srt" in sentences_and_notes(store, path, language="en")[1]


def test_zooms_transcript_is_found_beside_its_recording(store, talk):
    path = talk[0].rename(talk[0].with_name("GMT20260101-100000_Recording_1280x720.wav"))
    write_srt(path.with_name("GMT20260101-100000_Recording.transcript.vtt"), talk[1])
    assert sentences_and_notes(store, path)[0] == starts(talk[1])


def test_a_clip_without_subtitles_is_transcribed_beside_one_that_has_them(store, talk, speak):
    path, cues = talk
    write_srt(path.with_suffix(".srt"), cues)
    more = write(path.with_name("more.wav"), sounds=[synthesise_talk(speak, LINES[25:27])[0]])
    edit = timeline(audio(clip(path, 0, round(cues[5][1] * 25) + 10), clip(more, 0, 250)))
    said, _ = sentences_and_notes(store, save(edit, path.with_name("cut.otio")))
    assert said[:6] == starts(cues[:6])
    assert "goals" in " ".join(text for _, text in said[6:])


def test_captions_that_cannot_be_drawn_fail_before_the_analysis(store, tmp_path, monkeypatch):
    path = write(tmp_path / "a.mp4", take(3, 50), sounds=[np.zeros(2 * SOUND_RATE)])
    file = write_srt(tmp_path / "words.srt", [(0, 1, "\U00013000\U00013001")])
    monkeypatch.setattr("nextcut_engine.recording.audio_mix.AudioMix.features", None)
    with pytest.raises(BadRequestError, match="no font here has"):
        find_stories(
            store, StoriesRequest(StorySource(path, transcript=file), for_captions=True), Task()
        )
    with pytest.raises(UnreadableFileError, match="is no font"):
        find_stories(store, StoriesRequest(StorySource(path), for_captions=True, font=file), Task())
