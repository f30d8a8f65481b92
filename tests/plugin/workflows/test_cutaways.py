"""Tests how cutaways are written into a copy of a talk, in every format."""

from dataclasses import replace
from fractions import Fraction as F

import pytest

from editing_engine import EditingEngine
from fake_engine import media_in, read_cuts
from nextcut.files.bins import Bin
from nextcut.formats.read import open_document
from nextcut.formats.write import Editor
from nextcut.timeline.suggestions import Choice
from nextcut.workflows.cutaways.export import export_cutaways, render_cutaways
from nextcut.workflows.cutaways.job import CutawayJob
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions
from nextcut.workflows.stories.job import story_source
from nextcut.workflows.timelines import export_timeline
from nextcut_proto.cutaways import Cutaway, CutawaysResult
from nextcut_proto.errors import BadRequestError
from nextcut_proto.rendering import RenderResult
from nextcut_proto.time import Span
from nextcut_proto.values import VideoInfo
from timelines import audio, clip, save, timeline, video

SUFFIXES = [".otio", ".kdenlive", ".xml", ".fcpxml"]
SHOWN = [
    ("talk.mov", 0, 0, 125),
    ("boat.mov", 125, 50, 125),
    ("talk.mov", 200, 200, 500),
    ("beach.mov", 500, 50, 125),
    ("talk.mov", 575, 575, 1500),
]


class CoveringEngine(EditingEngine):
    """Shows seconds 2 to 5 of the bin's first file at 5 s, and of its second at 20 s."""

    trim = None

    def find_cutaways(self, request):
        self.request = request
        return CutawaysResult(
            tuple(
                Cutaway(media, Span(F(2), F(5)), F(at), "a <b> & c", "<b>")
                for media, at in zip(self.probe(request.bin).files, (5, 20), strict=False)
            )
        )

    def render(self, request, write, label):
        self.request = request
        write(b"video")
        return RenderResult("")


def cover(source, engine, names=("boat.mov", "beach.mov"), **options):
    job = CutawayJob(story_source(source, **options), engine)
    return job, job.find(Bin(tuple(source.parent / name for name in names)), engine)


def saved_talk(folder, suffix, engine):
    talk = folder / "talk.mov"
    path = save(timeline(video(clip(talk, 0, 1500)), audio(clip(talk, 0, 1500))), folder / "a.otio")
    document = open_document(path, engine.probe)
    return export_timeline(document, str(folder / f"edit{suffix}"), None, engine).files[0]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("is_video", [False, True])
def test_cutaways_go_over_the_talk_and_leave_its_sound(tmp_path, suffix, is_video):
    engine = CoveringEngine()
    for name in ("talk.mov", "boat.mov", "beach.mov"):
        (tmp_path / name).touch()
    source = tmp_path / "talk.mov" if is_video else saved_talk(tmp_path, suffix, engine)
    before = source.read_bytes()
    job, found = cover(source, engine)
    written = export_cutaways(job, found, str(tmp_path / f"out{suffix}"), None, engine)
    assert read_cuts(written.files[0]) == [SHOWN, [("talk.mov", 0, 0, 1500)]]
    assert source.read_bytes() == before


def test_an_edl_has_one_video_track_so_it_holds_only_the_cutaways(tmp_path):
    engine = CoveringEngine()
    job, found = cover(tmp_path / "talk.mov", engine)
    written = export_cutaways(job, found, str(tmp_path / "out.edl"), None, engine)
    assert "holds only what is new" in written.notes[0]
    assert "00:00:02:00 00:00:05:00 00:00:20:00 00:00:23:00" in written.files[0].read_text()


def test_they_share_one_track_and_can_be_written_twice(tmp_path):
    engine = CoveringEngine()
    job, found = cover(saved_talk(tmp_path, ".otio", engine), engine)
    for name in ("edit-cutaways.otio", "edit-cutaways-2.otio"):
        assert export_cutaways(job, found, None, None, engine).files == (tmp_path / name,)
        tracks = open_document(tmp_path / name, engine.probe).timeline.video_tracks()
        assert [len(track.find_clips()) for track in tracks] == [1, 2]
    assert tracks[1].find_clips()[0].markers[0].comment == "shows '<b>'"


def test_without_cutaways_the_copy_is_the_talk(tmp_path):
    engine = CoveringEngine()
    job, found = cover(tmp_path / "talk.mov", engine, names=())
    (path,) = export_cutaways(job, found, str(tmp_path / "out.otio"), None, engine).files
    assert read_cuts(path) == [[("talk.mov", 0, 0, 1500)]] * 2


def test_a_video_is_rendered_with_the_chosen_track(tmp_path):
    engine = CoveringEngine()
    job, found = cover(tmp_path / "talk.mov", engine, audio_tracks=[1])
    (path,) = render_cutaways(job, found, str(tmp_path / "out.mp4"), engine).files
    layout = engine.request.source.layout
    assert path.read_bytes() == b"video"
    assert [picture.range.path.name for picture in layout.pictures] == [cut[0] for cut in SHOWN]
    assert [(sound.range.path.name, sound.audio_tracks) for sound in layout.sounds] == [
        ("talk.mov", (0,))
    ]


def test_no_input_is_replaced(tmp_path):
    engine, footage = CoveringEngine(), tmp_path / "boat.mp4"
    footage.write_bytes(b"mine")
    job, found = cover(tmp_path / "talk.mov", engine, names=["boat.mp4"])
    with pytest.raises(BadRequestError, match="is an input"):
        render_cutaways(job, found, str(footage), engine)


def upright_talk(folder):
    """Returns an engine whose talk is 9:16. Its framing keeps the left edge of a wide picture."""
    for name in ("talk.mov", "boat.mov", "beach.mov"):
        (folder / name).touch()
    talk, boat = (media_in(folder, name) for name in ("talk.mov", "boat.mov"))
    return CoveringEngine(
        *(
            replace(media, video=VideoInfo(F(25), *size))
            for media, size in ((talk, (1080, 1920)), (boat, (1920, 1080)))
        )
    )


def assert_left_edge_fills_the_frame(layout):
    (layer,) = (own for own in layout.layers if own.clip and own.clip.range.path.stem == "boat")
    assert layer.keyframes[0].matrix == pytest.approx((256 / 81, 0, 0, 0, 1, 0), abs=0.002)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("is_video", [False, True])
def test_footage_of_another_shape_fills_the_frame(tmp_path, suffix, is_video):
    engine = upright_talk(tmp_path)
    source = tmp_path / "talk.mov" if is_video else saved_talk(tmp_path, suffix, engine)
    job, found = cover(source, engine)
    (path,) = export_cutaways(job, found, str(tmp_path / f"out{suffix}"), None, engine).files
    assert read_cuts(path, engine) == [SHOWN, [("talk.mov", 0, 0, 1500)]]
    assert_left_edge_fills_the_frame(CutawayJob(story_source(path), engine).source.layout)
    render_cutaways(job, found, str(tmp_path / "out.mp4"), engine)
    assert_left_edge_fills_the_frame(engine.request.source.layout)


@pytest.mark.parametrize(("name", "editor"), [("out.edl", None), ("out.otio", Editor.kdenlive)])
def test_a_format_without_zooms_gets_a_note(tmp_path, name, editor):
    engine = upright_talk(tmp_path)
    job, found = cover(tmp_path / "talk.mov", engine, names=["boat.mov"])
    written = export_cutaways(job, found, str(tmp_path / name), editor, engine)
    assert "than what they cover: boat.mov." in written.notes[0].replace("'", "")


@pytest.mark.parametrize(("at", "fills"), [("5", True), ("60", False)])
def test_a_next_shot_fills_the_frame_only_as_a_cutaway(tmp_path, at, fills):
    engine = upright_talk(tmp_path)
    document = open_document(saved_talk(tmp_path, ".otio", engine), engine.probe)
    job = NextShotJob(document, NextShotOptions(at=at), engine)
    (cut,) = job.fit_to_frames([(engine.probe([tmp_path / "boat.mov"]).files[0], Span(F(0), F(3)))])
    clips = job.apply(job.plan_choices([Choice(cut, "", False)])).find_clips()
    assert [own.name for own in clips if own.effects] == ["boat.mov"] * fills


def test_a_talk_needs_a_bin_and_more_than_subtitles(tmp_path):
    engine = CoveringEngine()
    with pytest.raises(BadRequestError, match="Name the files or folders"):
        CutawayJob(story_source(tmp_path / "talk.mov"), engine).find(None, engine)
    with pytest.raises(BadRequestError, match="Name the video"):
        CutawayJob(story_source(tmp_path / "talk.srt"), engine)
