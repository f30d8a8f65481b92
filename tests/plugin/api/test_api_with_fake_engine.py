"""Tests the API's handling of OTIO objects, arguments and results, against a fake engine."""

import dataclasses
import pickle
from fractions import Fraction as F

import numpy as np
import pytest
from opentimelineio import schema

import nextcut as api
from fake_engine import FakeEngine, read_cuts
from nextcut.api import calls
from nextcut.timeline.effects import Effects
from nextcut_proto.time import Span
from nextcut_proto.values import StoriesResult, Story
from timelines import clip, dissolve, load, save, timeline, title, video


class OneStoryEngine(FakeEngine):
    """Also finds one story in anything, from second 1 to 3."""

    trim = None

    def find_stories(self, request, on_early=None):
        self.request = request
        return StoriesResult(None, (Story(Span(F(1), F(3)), 1, "One"),))


@pytest.fixture(autouse=True)
def engine(monkeypatch, tmp_path):
    fake = OneStoryEngine()
    monkeypatch.setattr(calls, "Engine", lambda *_: fake)
    monkeypatch.chdir(tmp_path)
    return fake


def disabled_clip():
    made = clip("c.mov", 0, 50)
    made.enabled = False
    return made


def two_clips(*more):
    return timeline(video(clip("a.mov", 10, 50), *more, clip("b.mov", 10, 50)))


@pytest.mark.parametrize(
    "write",
    [
        api.write_timeline,
        lambda edit, path: api.suggest_next(edit).write(path),
        lambda edit, path: api.find_stories(edit).write(path),
        lambda edit, path: api.write_timeline(api.suggest_next(edit).to_timeline(), path),
    ],
)
def test_a_timeline_from_no_file_can_be_written_twice_under_its_own_name(write, tmp_path):
    edit = two_clips()
    for _ in range(2):
        assert write(edit, f"{edit.name}.otio").files == (tmp_path / "edit.otio",)


def test_a_relative_path_that_is_added_after_reading_counts_from_the_working_folder(tmp_path):
    (tmp_path / "project").mkdir()
    edit = api.read_timeline(save(two_clips(), tmp_path / "project/edit.otio"))
    edit.tracks[0].append(clip("c.mov", 0, 50))
    (path,) = api.write_timeline(edit, "longer.otio").files
    assert [c.media_reference.target_url for c in load(path).find_clips()] == [
        str(tmp_path / name) for name in ("project/a.mov", "project/b.mov", "c.mov")
    ]


def test_a_result_can_be_written_from_another_working_folder(monkeypatch, tmp_path):
    shots = api.suggest_next(two_clips())
    (tmp_path / "other").mkdir()
    monkeypatch.chdir("other")
    first = load(shots.write("next.otio").files[0]).find_clips()[0]
    assert first.media_reference.target_url == str(tmp_path / "a.mov")


def test_a_clip_without_any_range_is_refused():
    edit = timeline(video(schema.Clip("whole", schema.ExternalReference("a.mov"))))
    with pytest.raises(api.BadRequestError, match=r"a\.mov has no length"):
        api.write_timeline(edit, "empty.xml")


def test_an_otio_keeps_the_whole_timeline_though_its_source_held_more(tmp_path):
    (path,) = api.write_timeline(two_clips(), "reels.edl").files
    path.write_text(path.read_text("utf-8").replace("AX  ", "A001"), "utf-8")
    edit = api.read_timeline(path)
    track = edit.tracks[0]
    track[0].metadata["mine"] = 1
    Effects(opacities=[((0.0, 0.5),)]).attach_to(track[1])
    track.insert(1, dissolve())
    track.extend([title(10), disabled_clip()])
    written = api.write_timeline(edit, "whole.otio")
    (kept,) = load(tmp_path / "whole.otio").tracks
    assert [item.name for item in kept] == [item.name for item in track]
    assert kept[0].metadata["mine"] == 1
    assert written.notes == (
        "whole.otio is written without the reel names and comments, levels and transforms.",
    )


@pytest.mark.parametrize(
    ("name", "editor", "keeps_it"),
    [
        ("a.xml", None, True),
        ("a.fcpxml", None, True),
        ("a.edl", None, False),
        ("a.kdenlive", None, False),
        ("a.otio", "kdenlive", False),
    ],
)
def test_a_disabled_clip_or_a_transition_is_kept_or_else_named(name, editor, keeps_it):
    edit = two_clips(dissolve())
    edit.tracks[0].append(disabled_clip())
    written = api.write_timeline(edit, name, editor=editor)
    (path,), note = written.files, written.notes[0]
    assert "transitions" in note
    assert ("disabled clips" not in note) == keeps_it == ("c.mov" in path.read_text("utf-8"))
    assert [cut[0] for cut in read_cuts(path)[0]] == ["a.mov", "b.mov"]


def test_the_notes_of_reading_are_logged(tmp_path, caplog, capsys):
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved/a.mov").write_bytes(b"video")
    api.read_timeline(save(two_clips(), tmp_path / "edit.otio"), relink="moved")
    assert caplog.messages == ["Found 1 of the timeline's files by name."]
    assert capsys.readouterr().out == ""


def test_the_notes_of_a_timeline_of_stories_are_logged(monkeypatch, caplog):
    monkeypatch.setattr("nextcut.timeline.track_cutter.has_whole_clip_effect", lambda _: True)
    api.find_stories(two_clips()).to_timeline()
    assert "starts or ends inside 'a.mov'" in caplog.messages[0]


@pytest.mark.parametrize("tracks", [2, np.array([2]), iter([2])])
def test_numpy_numbers_and_any_iterable_are_taken(engine, tracks):
    api.find_stories("a.mov", length=np.array([30, 90]), top=np.int64(3), audio_tracks=tracks)
    asked = engine.request
    assert (asked.top, asked.longest_seconds, asked.source.audio_tracks) == (3, 90, (1,))
    assert len(api.suggest_next(two_clips(), fill=np.int32(2), at=np.float32(4))) == 2


def test_items_show_their_times_and_can_be_pickled():
    stories = api.find_stories("talk.srt")
    assert repr(stories[0]).startswith("FoundStory(start=1.0, end=3.0, title='One'")
    assert dataclasses.asdict(stories[0])["end"] == 3
    assert pickle.loads(pickle.dumps(list(stories))) == list(stories)
    with pytest.raises(TypeError, match=r"Use list\(result\)"):
        pickle.dumps(stories)
