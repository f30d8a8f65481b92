"""Tests transcripts and corrections from the workflow to the engine's jobs, without any network."""

import json
import shutil
from fractions import Fraction

import numpy as np
import pytest

from clips import tone, write
from locations import STORED
from nextcut.client.engine import Engine
from nextcut.projects.corrections import read_corrections
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.transcripts.changes import Changes, parse_correction, read_terms
from nextcut.workflows.transcripts.job import TranscriptJob
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.jobs.corrections import find_corrections
from nextcut_engine.jobs.index import probe_files
from nextcut_engine.jobs.transcribe import transcribe_recording
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word, split_words
from nextcut_proto.errors import (
    BadRequestError,
    MissingFileError,
    NothingFoundError,
    UnreadableFileError,
)
from nextcut_proto.home import data_folder
from nextcut_proto.values import Correction, FilesRequest, StorySource
from stub_encoders import StubEncoders, stub_voice_detector
from talks import write_srt
from timelines import audio, clip, save, timeline

# A word a second.
SAID = "We use Mowie for apps. [Music] Then Mowie draws <b> & more."
FORMATS = [".srt", ".vtt", ".txt", ".json"]


class InProcessEngine(Engine):
    """Runs the engine's jobs with a Whisper that hears `said`, and keeps the terms that it got."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.said, self.terms = folder, SAID, None
        self.store = AnalysisStore(Cache(folder, 10**9), encoders=StubEncoders())
        self.store.encoders.whisper["tiny"].transcribe = self._hear

    def _hear(self, clips, language, task, terms):
        self.terms = terms
        texts = split_words(f" {self.said}")
        return [[Word(n, n + 1, text) for n, text in enumerate(texts)] for _ in clips]

    def probe(self, paths):
        return probe_files(self.store, FilesRequest(tuple(paths)), Task())

    def transcribe(self, request):
        return transcribe_recording(self.store, request, Task())

    def find_corrections(self, request):
        return find_corrections(self.store, request, Task())


@pytest.fixture
def engine(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path / "home"))
    with stub_voice_detector():
        yield InProcessEngine(tmp_path / "cache")


@pytest.fixture
def talk(tmp_path):
    return write(tmp_path / "talk.wav", sounds=[tone(12)])


@pytest.fixture
def job(engine):
    return lambda path, **options: TranscriptJob(StoryJob(StorySource(path, **options), engine))


@pytest.fixture
def text(job, engine):
    """Opens a recording afresh, makes any changes, and returns its words."""

    def changed(path, **changes):
        (opened := job(path)).change(Changes(**changes), engine)
        return " ".join(sentence.text for sentence in opened.transcribe(engine).sentences)

    return changed


@pytest.fixture
def export(job, engine):
    def written(path, out=None, **options):
        opened = job(path, **options)
        return opened.export(opened.transcribe(engine), out and str(out)).files[0]

    return written


def test_corrections_are_listed_and_undone(talk, job, text):
    assert text(talk, correct=[("mowie", "MAUI")], at="0:07") == SAID.replace("n Mowie", "n MAUI")
    assert "it MAUI" in text(talk, correct=[("Then", "So it"), ("apps", "games")])
    listed = [(e.number, e.correction.heard, e.correction.at) for e in job(talk).corrections]
    assert listed == [(1, "mowie", 7.5), (2, "Then", None), (3, "apps", None)]
    assert text(talk, undo=["1-2"]) == SAID.replace("apps", "games")
    assert text(talk, undo=["all"]) == SAID


@pytest.mark.parametrize(("at", "count"), [("2", 1), (None, 2)])
def test_corrections_survive_a_move_a_deleted_cache_and_another_model(
    talk, engine, text, at, count
):
    text(talk, correct=[("Mowie", "MAUI")], at=at)
    moved = talk.rename(talk.with_name("other.wav"))
    shutil.rmtree(engine.folder)
    engine.said = SAID.replace("Mowie", "Molly")
    assert text(moved) == engine.said.replace("Molly", "MAUI", count)


def test_a_correction_that_has_lost_its_words_is_noted(talk, engine, job, text):
    text(talk, correct=[("Mowie", "MAUI")], at="2")
    shutil.rmtree(engine.folder)
    engine.said = "Now it is all quite different from what it was before then."
    assert any('"Mowie" at 0:02' in note for note in job(talk).transcribe(engine).notes)


def test_a_refused_change_stores_nothing_and_a_repeated_one_adds_nothing(talk, job, text):
    with pytest.raises(BadRequestError, match='"Bowie" is not in the transcript'):
        text(talk, correct=[("Mowie", "MAUI"), ("Bowie", "MAUI")], terms=["Blazor"])
    assert (job(talk).corrections, job(talk).terms) == ([], ())
    for _ in range(2):
        text(talk, correct=[("Mowie", "MAUI")])
    assert len(job(talk).corrections) == 1


@pytest.mark.parametrize(
    "changes",
    [{"undo": ["1"]}, {"undo": ["x"]}, {"remove_terms": ["x"]}, {"at": "1"}]
    + [{"correct": [("Mowie", "x")], "at": at} for at in ("soon", "9:00")],
)
def test_bad_changes_are_refused(talk, text, changes):
    with pytest.raises(BadRequestError):
        text(talk, **changes)


@pytest.mark.parametrize("typed", ["Mowie", "=MAUI", "a=a", "?=x", "a=\x1b[0m", "a=" + "b" * 2000])
def test_a_bad_correction_is_refused(typed):
    with pytest.raises(BadRequestError):
        parse_correction(typed)


def test_terms_come_from_words_or_files(tmp_path):
    (file := tmp_path / "names.txt").write_text("Zoë\n\n.NET  MAUI, Zoë\n", "utf-16")
    assert read_terms([str(file), "Node.js, AC/DC"]) == ["Zoë", ".NET MAUI", "Node.js", "AC/DC"]
    with pytest.raises(MissingFileError):
        read_terms([str(tmp_path / "nmes.txt")])


def test_terms_are_remembered_guide_whisper_and_mend_spelling(talk, engine, text):
    assert text(talk, terms=["Mowye"]) == text(talk) == SAID.replace("Mowie", "Mowye")
    assert engine.terms == ("Mowye",)
    assert text(talk, remove_terms=["mowye"]) == SAID


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("stem", ["talk", "words"])
def test_an_edited_export_becomes_corrections(talk, job, text, export, stem, suffix):
    file = export(talk, talk.with_name(stem + suffix))
    assert text(talk, edited=file) == SAID
    file.write_text(file.read_text("utf-8").replace("use Mowie", "use .NET MAUI"), "utf-8")
    assert text(talk, edited=file) == SAID.replace("use Mowie", "use .NET MAUI")
    assert [entry.correction.written for entry in job(talk).corrections] == [".NET MAUI"]
    assert text(talk, undo=["1"]) == SAID


def test_another_recordings_transcript_is_refused_as_an_edit(talk, text):
    other = write_srt(talk.with_name("other.srt"), [(0, 9, "Bread needs flour and water.")])
    with pytest.raises(UnreadableFileError, match="differs too much"):
        text(talk, edited=other)


@pytest.mark.parametrize("name", [None, "talk.srt", "talk.en.vtt", "talk.json"])
def test_an_export_beside_the_recording_changes_no_later_result(talk, engine, job, export, name):
    before = job(talk).transcribe(engine)
    export(talk, name and talk.with_name(name))
    assert job(talk).transcribe(engine) == before
    export(talk, name and talk.with_name(name))
    assert not list(talk.parent.glob("*old*"))


def test_the_users_subtitles_are_used_and_never_replaced(talk, text, export):
    own = write_srt(talk.with_suffix(".srt"), [(0, 12, "My own words, " * 4)])
    content = own.read_bytes()
    for out in (own, talk):
        with pytest.raises(BadRequestError, match="never replaced"):
            export(talk, out)
    assert export(talk).name == "talk-transcript.srt"
    assert own.read_bytes() == content
    assert text(talk, correct=[("own", "fine")]).startswith("My fine words")


def test_the_users_subtitles_stay_theirs_if_given_as_an_edit(talk, job, text, export):
    export(talk)
    own = write_srt(talk.with_suffix(".srt"), [(0, 12, "We use MAUI for apps. Then MAUI draws.")])
    assert text(talk, edited=own) == "We use MAUI for apps. Then MAUI draws."
    assert job(talk).corrections == []
    with pytest.raises(BadRequestError, match="never replaced"):
        export(talk, own)


@pytest.mark.parametrize("suffix", FORMATS[1:])
def test_an_export_is_read_back_with_its_speakers(talk, engine, job, export, suffix):
    cues = [(0, 5, "Ann Lee: It is <so> far, etc. and more."), (5, 12, "Bob: Yes & no.")]
    given = write_srt(talk.with_name("given.srt"), cues)
    before = job(talk, transcript=given).transcribe(engine).sentences
    file = export(talk, talk.with_name(f"out{suffix}"), transcript=given)
    after = job(talk, transcript=file).transcribe(engine).sentences
    assert [(s.speaker, s.text) for s in after] == [(s.speaker, s.text) for s in before]
    assert [s.speaker for s in after] == ["Ann Lee", "Bob"]
    if suffix == ".json":
        starts = ([w.start for s in side for w in s.words] for side in (before, after))
        assert np.allclose(*starts, atol=0.001)


@pytest.fixture
def edit(talk):
    """Plays "Then Mowie draws", then another file, and then "We use Mowie", over silent music."""
    write_srt(talk.with_suffix(".srt"), [(n, n + 1, w) for n, w in enumerate(SAID.split())])
    other = write(talk.with_name("other.wav"), sounds=[tone(2, 300)])
    write_srt(other.with_suffix(".srt"), [(0, 2, "David Mowie")])
    music = write(talk.with_name("music.wav"), sounds=[0 * tone(8)])
    speech = audio(clip(talk, 150, 75), clip(other, 0, 50), clip(talk, 0, 75))
    return save(timeline(audio(clip(music, 0, 200)), speech), talk.with_name("edit.otio"))


def test_a_files_corrections_follow_it_into_a_timeline(talk, edit, text):
    text(talk, correct=[("Mowie", "MAUI")], at="7")
    assert text(edit) == "Then MAUI draws David Mowie We use Mowie"
    text(talk, correct=[("Mowie", "Maui")])
    assert text(edit) == "Then MAUI draws David Mowie We use Maui"


def test_a_timelines_corrections_go_to_the_file_that_speaks(talk, edit, job, text):
    text(edit, correct=[("Mowie", "MAUI")], at="00:00:07:00", terms=["Blazor"])
    assert text(talk).startswith("We use MAUI for apps. Then Mowie")
    assert text(edit, correct=[("Mowie", "Bowie")]) == "Then Bowie draws David Bowie We use MAUI"
    assert text(talk.with_name("other.wav")) == "David Bowie"
    music = job(talk.with_name("music.wav"))
    assert (job(talk).terms, music.terms, music.corrections) == (("Blazor",), (), [])


def test_a_timelines_transcript_never_replaces_a_clips_subtitles(talk, edit, export):
    own = write_srt(talk.with_suffix(".srt"), [(0, 12, "My own words, " * 4)])
    with pytest.raises(BadRequestError, match="never replaced"):
        export(edit, own)


def test_subtitles_alone_can_be_corrected(tmp_path, text):
    path = write_srt(tmp_path / "a.srt", [(1, 3, "We use Mowie.")])
    assert text(path, correct=[("Mowie", "MAUI")]) == text(path) == "We use MAUI."


def test_a_silent_recording_is_an_error(tmp_path, text):
    with pytest.raises(NothingFoundError, match="has no sound"):
        text(write(tmp_path / "a.wav", sounds=[0 * tone(2)]))


@pytest.mark.parametrize(
    ("content", "reason"), [("{", "is damaged"), (json.dumps({"version": 99}), "newer nextcut")]
)
def test_stored_corrections_that_cannot_be_read_are_never_ignored(talk, job, text, content, reason):
    text(talk, terms=["Blazor"])
    (file,) = (data_folder() / "corrections").iterdir()
    file.write_text(content)
    with pytest.raises(UnreadableFileError, match=reason):
        job(talk)


def test_corrections_of_version_1_can_be_read(talk):
    stored = read_corrections(STORED / "corrections_v1.json", talk)
    once = Correction("Mowie", "MAUI", Fraction(15, 2), "Then", "draws")
    assert stored.corrections == (once, Correction("apps", "games"))
    assert (stored.terms, len(stored.exported)) == (("Zoë", ".NET MAUI"), 1)
