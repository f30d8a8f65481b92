"""Tests that a framing, written to a timeline file and read back, shows the same picture."""

import json
from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from lxml import etree
from opentimelineio import schema

import exports
from clips import NTSC
from exports import mlt_filter, resolve_effect
from fake_engine import FakeEngine, read_cuts
from framings import FRAMING, KEPT, framed, recording_point, still, vertical_framing, wide
from nextcut.formats.write import Editor
from nextcut.timeline.playback import MovingLayer
from nextcut.workflows.stories.export import NO_FRAMING, export_stories
from nextcut.workflows.stories.result import Origin
from nextcut.workflows.stories.source import SourceTimeline
from nextcut.workflows.timelines import export_timeline
from nextcut_proto.framing import WHOLE_FRAME, FramedShot, Framing, Layout, Rect
from nextcut_proto.time import Span
from nextcut_proto.values import Story
from timelines import audio, clip, dissolve, frames, gap, load, save, timeline, title, video

SUFFIXES = (".otio", ".kdenlive", ".xml", ".fcpxml")
POINTS = list(product((0.03, 0.41, 0.97), (0.02, 0.3, 0.47, 0.53, 0.77, 0.98)))


def seen(edit, seconds, x, y):
    """Returns the top clip at a point of the frame, its opacity, and the point of its image."""
    for own in reversed(edit.clips):
        if own.enabled and not own.is_audio and seconds in own.position:
            layer = MovingLayer(own, edit.size_of(own), edit.size)
            opacity, geometry = layer.state_at(float(seconds))
            to_frame = np.reshape([*geometry.matrix, 0, 0, 1], (3, 3))
            u, v, _ = np.linalg.solve(to_frame, (x, y, 1))
            left, top, right, bottom = geometry.crop
            if left <= u <= right and top <= v <= bottom and opacity:
                return own, opacity, (u, v)
    return None


def assert_shows_the_framing(path, engine, source, framing=FRAMING, rate=F(25), step=1):
    """`source` is the edit that was framed. Each point must show what its pane's point did."""
    edit = SourceTimeline.read(path, engine).edit
    assert edit.size == (framing.width, framing.height)
    for position, frame in list(enumerate(KEPT))[::step]:
        for point in POINTS:
            pane, *recorded = recording_point(framing, frame / rate, *point)
            wanted, got = seen(source, frame / rate, *recorded), seen(edit, position / rate, *point)
            assert bool(wanted) == bool(got), (frame, point)
            if wanted:
                (old, old_opacity, old_point), (new, opacity, new_point) = wanted, got
                old, new = (
                    own.readable_ranges([c.with_position(Span(at / rate, (at + 1) / rate))])
                    for own, c, at in ((source, old, frame), (edit, new, position))
                )
                assert new == old
                assert new_point == pytest.approx(old_point, abs=0.003), (frame, point)
                darkened = 0.7 if pane.is_blurred else 1
                assert opacity == pytest.approx(old_opacity * darkened, abs=0.01)
                assert got[0].effects.is_blurred == (pane.is_blurred and path.suffix != ".otio")


def test_overlapping_stories_each_keep_a_framing_of_their_own(tmp_path):
    engine = FakeEngine(media := wide(tmp_path))
    found, clip_span = framed(media), Span(F(1), F(2))
    crop = still(WHOLE_FRAME, Rect(0.5, 0, 0.5 + 81 / 256, 1))
    own = Framing(1080, 1920, (FramedShot(clip_span, Layout.FOLLOW, (crop,)),))
    given = {found.stories[0].span: FRAMING, clip_span: own}
    stories = [*found.stories, Story(clip_span, 0, "A clip")]
    both = replace(found, stories=stories, framing=None, given_framings=given)
    export_stories(both, str(path := tmp_path / "out.otio"))
    whole = read_source(timeline(video(clip(media.path, 0, 100))), tmp_path, engine)
    assert_shows_the_framing(path, engine, whole.edit, step=7)
    edit = SourceTimeline.read(path, engine).edit
    assert seen(edit, F(len(KEPT) + 5, 25), 0.001, 0.5)[2] == pytest.approx((0.5, 0.5), abs=0.003)


def read_source(edit, folder, engine):
    return SourceTimeline.read(save(edit, folder / "edit.otio"), engine)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("size", "rate"), [((1920, 1080), F(25)), ((3840, 2160), F(24))])
def test_a_files_framing_is_read_back(tmp_path, suffix, size, rate):
    engine = FakeEngine(media := wide(tmp_path, size=size, rate=rate, start=F(3600)))
    framing = vertical_framing(rate=rate)
    found = framed(media, framing=framing, rate=rate)
    notes = export_stories(found, str(path := tmp_path / f"out{suffix}")).notes
    whole = timeline(video(clip(media.path, 0, 100, rate)))
    assert_shows_the_framing(path, engine, read_source(whole, tmp_path, engine).edit, framing, rate)
    assert read_cuts(path, engine, rate)[1] == [
        ("main.mov", 0, 2, 20),
        ("main.mov", 18, 24, 60),
        ("main.mov", 54, 75, 100),
    ]
    if suffix == ".otio":
        assert ["1080x1920" in notes[0], "Gaussian Blur" in notes[1]] == [True, True]
    else:
        assert not notes


def test_panes_are_tracks_with_no_needless_cut_crop_or_keyframe(tmp_path):
    export_stories(framed(wide(tmp_path)), str(path := tmp_path / "out.otio"))
    tracks = load(path).tracks
    assert [(t.name, [c.duration().value for c in t.find_clips()]) for t in tracks] == [
        ("Background", [25]),
        ("Pane 1", [18, 16, 20, 25]),
        ("Pane 2", [20]),
        ("Audio 1", [18, 36, 25]),
    ]
    assert [m.name for c in tracks.find_clips() for m in c.markers] == ["A story"]

    def keyframes(own):
        effects = (effect.metadata["Resolve_OTIO"] for effect in own.effects)
        listed = (parameter for effect in effects for parameter in effect["Parameters"])
        return {p["Parameter ID"]: sorted(map(int, p.get("Key Frames", ()))) for p in listed}

    zoom = {"scale": [], "transformationZoomX": [], "transformationZoomY": []}
    assert keyframes(tracks[1][0]) == zoom | {"transformationPan": [0, 3, 10, 11, 17]}
    moved = {"transformationPan": [], "transformationTilt": []}
    assert keyframes(tracks[1][2]) == zoom | moved | {"cropBottom": []}


def test_each_format_gets_its_own_units(tmp_path):
    """The left half of a 1920x1080 picture, unscaled, is the lower half of a 960x2160 frame."""
    pane = still(Rect(0, 0.5, 1, 1), Rect(0, 0, 0.5, 1))
    narrow = still(Rect(0, 0, 0.5, 0.5), Rect(0.25, 0, 0.5, 1))
    shot = FramedShot(Span(F(0), F(4)), Layout.SPLIT, (pane, narrow))
    found = replace(framed(wide(tmp_path), framing=Framing(960, 2160, (shot,))), removals=())
    for suffix in SUFFIXES:
        export_stories(found, str(tmp_path / f"out{suffix}"))
    mlt, premiere, final_cut = (etree.parse(tmp_path / f"out{s}") for s in SUFFIXES[1:])
    rectangles = ["2=0 1080 1920 1080 1", "2=-480 0 1920 1080 1", "2=0 0 480 1080"]
    assert mlt.xpath("//filter/property[@name='rect']/text()") == rectangles
    values = premiere.xpath("//parameter[parameterid!='rotation']/value//text()")
    numbers = [float(text) for text in values if text.strip()]
    assert numbers == pytest.approx([100, 0.25, 0.5, 100, 0, -0.5, 0, 0, 50, 0], abs=1e-4)
    transform = final_cut.find(".//adjust-transform")
    assert (transform.get("position"), transform.get("scale")) == ("22.222222 -25", "2 2")
    assert final_cut.find(".//trim-rect").get("right") == "88.888889"
    written = load(tmp_path / "out.otio")
    resolve = written.tracks[0][0].effects[0].metadata["Resolve_OTIO"]
    assert [p["Parameter Value"] for p in resolve["Parameters"]] == [2, 2, 0.5, -1]


def test_a_centred_crop_at_full_size_is_not_taken_for_an_untouched_clip(tmp_path):
    engine = FakeEngine(media := wide(tmp_path))
    pane = still(WHOLE_FRAME, Rect(7 / 32, 0, 25 / 32, 1))
    square = Framing(1080, 1080, (FramedShot(Span(F(0), F(4)), Layout.FOLLOW, (pane,)),))
    export_stories(framed(media, framing=square), str(path := tmp_path / "out.xml"))
    source = read_source(timeline(video(clip(media.path, 0, 100))), tmp_path, engine)
    assert_shows_the_framing(path, engine, source.edit, square, step=40)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_timelines_own_transforms_and_overlays_are_composed(tmp_path, suffix):
    main, tall = wide(tmp_path), wide(tmp_path, "tall.mov", (720, 1280))
    engine = FakeEngine(main, tall)
    zoomed, inset = clip(main.path, 100, 50), clip(tall.path, 10, 80)
    zoom = {0: 1, 49: 1.5}
    zoomed.effects.append(
        resolve_effect("Transform", transformationZoomX=zoom, transformationZoomY=zoom)
    )
    half = {"transformationZoomX": 0.6, "transformationZoomY": 0.6}
    inset.effects.append(resolve_effect("Transform", transformationPan={0: -1, 79: 1}, **half))
    inset.effects.append(resolve_effect("Composite", opacity=80))
    nested = schema.Stack("compound", [video(clip(main.path, 0, 400, speed=2))], frames(20, 50))
    nested.effects.append(resolve_effect("Transform", transformationTilt=0.1))
    edit = timeline(video(zoomed, nested), video(gap(10), inset), audio(clip(main.path, 0, 100)))
    source = read_source(edit, tmp_path, engine)
    before = source.timeline.to_json_string()
    export_stories(framed(source=source), str(path := tmp_path / f"out{suffix}"))
    assert_shows_the_framing(path, engine, source.edit, step=2)
    assert len(read_cuts(path, engine)[1]) == 3
    assert source.timeline.to_json_string() == before


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "turn",
    [{"transformationFlipX": True}, {"transformationFlipY": True}, {"transformationZoomX": 1.3}],
)
def test_a_flip_or_a_stretch_is_kept_or_named(tmp_path, suffix, turn):
    engine = FakeEngine(wide(tmp_path))
    edit = exports.otio(tmp_path, main=[resolve_effect("Transform", **turn)])
    source = SourceTimeline.read(edit, engine)
    notes = export_stories(framed(source=source), str(path := tmp_path / f"out{suffix}")).notes
    if suffix == ".xml":
        assert "flipped, stretched or stored on its side: main.mov" in notes[-1]
    else:
        assert_shows_the_framing(path, engine, source.edit, step=9)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_rotated_clip_is_right_in_one_pane_and_named_in_two(tmp_path, suffix):
    engine = FakeEngine(wide(tmp_path))
    turned = [resolve_effect("Transform", transformationRotationAngle=10)]
    source = SourceTimeline.read(exports.otio(tmp_path, main=turned), engine)
    alone = replace(FRAMING, shots=(replace(FRAMING.shots[0], span=Span(F(0), F(4))),))
    for framing in (FRAMING, alone):
        path = tmp_path / f"{len(framing.shots)}{suffix}"
        notes = export_stories(framed(source=source, framing=framing), str(path)).notes
        assert any("rotated" in note for note in notes) == (framing is FRAMING)
    assert_shows_the_framing(path, engine, source.edit, alone, step=9)


def test_a_kdenlive_project_gives_a_new_one_with_its_compositions(tmp_path):
    engine = FakeEngine(*(wide(tmp_path, name) for name in ("main.mov", "over.mov")))
    project = exports.kdenlive_edit(tmp_path, over="over.mov")
    moved = mlt_filter("qtblend", rect="0=0 0 160 90 1;99=160 90 160 90 1")
    root = etree.parse(project)
    root.xpath("//tractor[track/@producer='t12a']")[0].append(etree.fromstring(moved))
    root.write(project)
    source, before = SourceTimeline.read(project, engine), project.read_bytes()
    notes = export_stories(framed(source=source), str(path := tmp_path / "out.kdenlive")).notes
    assert "so this is a new project" in notes[0]
    assert_shows_the_framing(path, engine, source.edit, step=3)
    assert project.read_bytes() == before


def test_kdenlive_groups_the_panes_with_their_sound_at_a_rate_that_it_accepts(tmp_path):
    media = wide(tmp_path, rate=NTSC)
    found = framed(media, framing=vertical_framing(rate=NTSC), rate=NTSC)
    path = tmp_path / "out.kdenlive"
    assert not export_stories(found, str(path)).notes
    root = etree.parse(path)
    assert root.find("profile").get("frame_rate_num") == "30"
    (text,) = root.xpath("//property[@name='kdenlive:sequenceproperties.groups']/text()")
    groups = sorted((group["type"], len(group["children"])) for group in json.loads(text))
    assert groups == [("AVSplit", 2), ("Normal", 3), ("Normal", 4)]


def test_a_title_plays_once_and_what_is_not_framed_is_named(tmp_path):
    engine = FakeEngine(media := wide(tmp_path))
    pictures = video(clip(media.path, 0, 40), dissolve(), clip(media.path, 200, 60))
    source = read_source(timeline(pictures, video(title(100))), tmp_path, engine)
    found = framed(source=source, framing=replace(FRAMING, shots=FRAMING.shots[:2]))
    notes = " ".join(export_stories(found, str(path := tmp_path / "out.otio")).notes)
    for words in ("not framed shows the whole", "transition between", "not reframed: Text+"):
        assert words in notes
    titles = [own for own in load(path).find_clips() if own.name == "Text+"]
    assert sum(own.duration().value for own in titles) == len(KEPT)
    assert not any(own.effects for own in titles)
    edit = SourceTimeline.read(path, engine).edit
    assert seen(edit, F(3), 0.02, 0.5)[2] == pytest.approx((0.02, 0.5))
    assert seen(edit, F(3), 0.5, 0.1) is None


def test_the_sound_inside_a_nested_clip_plays_once(tmp_path):
    engine = FakeEngine(media := wide(tmp_path))
    nested = schema.Stack("compound", [kind(clip(media.path, 0, 100)) for kind in (video, audio)])
    source = read_source(timeline(video(nested)), tmp_path, engine)
    export_stories(framed(source=source), str(path := tmp_path / "out.otio"))
    sounds = SourceTimeline.read(path, engine).edit.audio_clips
    assert sum(own.position.duration for own in sounds) * 25 == len(KEPT)


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_a_framed_otio_keeps_its_framing_in_another_format(tmp_path, suffix):
    engine = FakeEngine(media := wide(tmp_path))
    engine.trim = None
    export_stories(framed(media), str(first := tmp_path / "out.otio"))
    path, document = tmp_path / f"copy{suffix}", SourceTimeline.read(first, engine).document
    assert not export_timeline(document, str(path), None, engine).notes
    source = read_source(timeline(video(clip(media.path, 0, 100))), tmp_path, engine)
    assert_shows_the_framing(path, engine, source.edit, step=9)


def test_a_hidden_camera_stays_out_of_the_background(tmp_path):
    engine = FakeEngine(*(wide(tmp_path, name) for name in ("main.mov", "over.mov")))
    source = SourceTimeline.read(exports.otio(tmp_path, over="over.mov"), engine)
    export_stories(framed(source=source), str(path := tmp_path / "out.otio"))
    written = load(path)
    names = [track.name for track in written.tracks]
    assert names[:3] == ["Background: Video 2", "Pane 1: Video 1", "Pane 1: Video 2"]


@pytest.mark.parametrize(
    ("suffix", "editor"), [(".edl", None), (".mlt", None), (".otio", Editor.kdenlive)]
)
def test_a_format_without_transforms_gets_the_cuts_and_a_note(tmp_path, suffix, editor):
    engine = FakeEngine(media := wide(tmp_path))
    media.path.touch()
    notes = export_stories(framed(media), str(path := tmp_path / f"out{suffix}"), editor).notes
    assert notes[0] == NO_FRAMING
    pictures, sounds = read_cuts(path, engine)
    assert pictures == sounds
    assert len(pictures) == 3


def test_ranges_in_the_users_order_each_keep_their_own_framing(tmp_path):
    engine = FakeEngine(media := wide(tmp_path))
    stories = [Story(Span(F(3), F(4)), 0, "Late"), Story(Span(F(0), F(1)), 0, "Early")]
    found = replace(framed(media), stories=stories, removals=(), origin=Origin.GIVEN)
    export_stories(found, str(path := tmp_path / "out.otio"))
    edit = SourceTimeline.read(path, engine).edit
    assert seen(edit, F(0), 0.25, 0.5)[2] == pytest.approx((0.25, 0.5))
    assert seen(edit, F(1), 0.001, 0.5)[2] == pytest.approx((0.05, 0.5), abs=0.001)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_real_exports_are_framed_without_losing_sound(data, tmp_path, suffix):
    names = ("resolve_stills_offline_media.otio", "avfoundation_rate_24000.otio")
    for path in (*(data / "timelines" / name for name in names), data / "kdenlive/rich.kdenlive"):
        source, outputs = SourceTimeline.read(path, FakeEngine()), []
        rate = source.grid.rate
        for framing in (vertical_framing(rate=rate), None):
            outputs.append(tmp_path / f"{path.stem}-{len(outputs)}{suffix}")
            export_stories(framed(None, source, framing, rate), str(outputs[-1]), Editor.resolve)
        assert SourceTimeline.read(outputs[0], FakeEngine()).edit.size == (1080, 1920)
        assert read_cuts(outputs[0])[1] == read_cuts(outputs[1])[1]


def test_a_framing_that_keeps_the_picture_changes_nothing(tmp_path):
    shot = FramedShot(Span(F(0), F(4)), Layout.FIT, (still(WHOLE_FRAME, WHOLE_FRAME),))
    found = framed(wide(tmp_path), framing=Framing(1280, 720, (shot,)))
    path = tmp_path / "out.otio"
    assert not export_stories(found, str(path)).notes
    assert not any(own.effects for own in load(path).find_clips())


@pytest.mark.parametrize("ours", [3, {"frame_size": [0, 9]}, {"frame_size": "ab"}])
def test_a_damaged_frame_size_is_ignored(tmp_path, ours):
    edit = timeline(video(clip((media := wide(tmp_path)).path, 0, 100)))
    edit.metadata["nextcut"] = ours
    assert read_source(edit, tmp_path, FakeEngine(media)).edit.size == (1920, 1080)
