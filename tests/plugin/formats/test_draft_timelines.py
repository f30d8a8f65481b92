"""Tests that a draft, written in each format and read back, has its cuts, shapes and levels."""

from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest
from lxml import etree

from clips import NTSC
from fake_engine import FakeEngine, media_in
from framings import wide
from levelled_drafts import FRAMES_PER_SHOT, gain, gain_at, levelled_draft
from nextcut.formats.write import Editor, Target
from nextcut.timeline.levels import Level
from nextcut.timeline.playback import MovingLayer, gain_of
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_proto.drafts import BedKind
from nextcut_proto.time import Span
from nextcut_proto.values import VideoInfo
from timelines import load

SUFFIXES = (".otio", ".kdenlive", ".xml", ".fcpxml")


def make_draft(folder, rate=F(25), size=(1920, 1080)):
    photo = media_in(folder, "photo.jpg", 0)
    files = [
        wide(folder, "a.mov", size, rate, start=3600 * round(rate) / rate),
        wide(folder, "upright.mov", (1080, 1920), 2 * NTSC),
        replace(photo, video=VideoInfo(None, 4000, 3000), audio_tracks=()),
        wide(folder, "film.mov", (3840, 2160), F(24)),
    ]
    return levelled_draft(files, replace(media_in(folder, "song.mp3"), video=None), rate)


def write_and_read(draft, path, editor=None):
    notes = Target.of(str(path), editor, None).write_draft(draft, path)
    engine = FakeEngine(*(part.media for part in (*draft.shots, *draft.beds)))
    return SourceTimeline.read(path, engine).edit, notes


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".edl", ".mlt"])
@pytest.mark.parametrize("rate", [F(25), NTSC])
def test_cuts_and_levels_are_read_back(tmp_path, suffix, rate):
    draft = make_draft(tmp_path, rate)
    edit, _ = write_and_read(draft, tmp_path / f"draft{suffix}")
    seen = edit.to_placed_clips(c for c in edit.clips if not c.is_audio)
    assert [(c.range.path, c.position) for c in seen] == [
        (shot.media.path, shot.position) for shot in draft.shots
    ]
    for clip, shot in zip(seen, draft.shots, strict=True):
        assert abs(clip.range.span.start - shot.span.start) < 1 / rate
    for part in (*draft.shots, *draft.beds):
        heard = [c for c in edit.clips if c.is_audio and edit.path_of(c) == part.media.path]
        assert bool(heard) == bool(part.media.audio_tracks)
        for clip in heard:
            assert clip.position == Span(part.at, part.at + part.span.duration)
            times = np.linspace(float(clip.position.start), float(clip.position.end), 200)
            # Kdenlive ends a fade a frame early.
            assert gain_at(gain_of(clip), times) == pytest.approx(
                gain_at(part.gain, times), abs=0.03
            )
    assert edit.to_placed_clips(heard)[0].range.span == draft.beds[0].span


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_other_shapes_are_fitted_into_the_frame(tmp_path, suffix):
    edit, _ = write_and_read(make_draft(tmp_path), tmp_path / f"draft{suffix}")
    assert edit.size == (1920, 1080)
    layers = [MovingLayer(c, edit.size_of(c), edit.size) for c in edit.clips if not c.is_audio]
    boxes = [layer.state_at(float(layer.clip.position.start))[1].box_in_frame for layer in layers]
    wanted = [(0.5 - width / 2, 0, 0.5 + width / 2, 1) for width in (1, 81 / 256, 0.75, 1)]
    assert np.array(boxes) == pytest.approx(np.array(wanted), abs=0.002)


def test_a_duck_is_four_keyframes_and_a_fade_is_the_editors_own(tmp_path):
    for suffix in SUFFIXES:
        write_and_read(make_draft(tmp_path), tmp_path / f"draft{suffix}")
    tracks = load(tmp_path / "draft.otio").tracks
    assert [track.name for track in tracks] == ["Video 1", "Audio 1", "Music 1"]
    assert [marker.comment for marker in tracks[0][0].markers] == ["a reason; <another>"]
    volume, *fades = tracks[2][0].effects[0].metadata["Resolve_OTIO"]["Parameters"]
    assert sorted(map(int, volume["Key Frames"])) == [40, 50, 100, 120]
    assert [(f["Parameter ID"], f["Parameter Value"]) for f in fades] == [
        ("faderIn", 10),
        ("faderOut", 50),
    ]
    mlt, premiere, final_cut = (etree.parse(tmp_path / f"draft{s}") for s in SUFFIXES[1:])
    assert mlt.xpath("//filter/property[@name='level']/text()") == [
        "25=-12.04",
        "65=-1.94;75=-17.94;125=-17.94;145=-1.94",
    ]
    assert [(f.get("in"), f.get("out")) for f in mlt.xpath("//filter[@in]")] == [
        ("25", "35"),
        ("175", "224"),
    ]
    # The shot that has the frame's size needs no transform.
    assert len(mlt.xpath("//filter[property='qtblend']")) == 3
    assert final_cut.xpath("//fadeIn/@duration | //fadeOut/@duration") == ["2/5s", "2s"]
    assert len(final_cut.xpath("//adjust-volume//keyframe")) == 4
    assert len(premiere.xpath("(//effect[effectid='audiolevels'])[last()]//keyframe")) < 20


def test_cuts_stay_in_time_where_kdenlive_needs_another_rate(tmp_path):
    draft = make_draft(tmp_path, NTSC, (1080, 1920))
    late = [replace(draft.shots[0], at=n * FRAMES_PER_SHOT / NTSC, gain=()) for n in range(60)]
    edit, _ = write_and_read(replace(draft, shots=tuple(late)), tmp_path / "draft.kdenlive")
    assert edit.rate == 30
    assert edit.shots[-1].position.end == round(late[-1].position.end * 30) / F(30)
    assert sum(shot.position.duration for shot in edit.shots) == edit.shots[-1].position.end


def test_a_shot_of_another_rate_stays_inside_its_file(tmp_path):
    draft = make_draft(tmp_path)
    media = replace(draft.shots[3].media, duration=F(73, 24))
    last = replace(draft.shots[3], media=media, span=Span(F(25, 24), F(73, 24)))
    edit, _ = write_and_read(replace(draft, shots=(*draft.shots[:3], last)), tmp_path / "a.otio")
    assert edit.shots[-1].source == Span(F(26, 25), F(76, 25))


def test_the_user_is_told_what_a_format_loses(tmp_path):
    draft = make_draft(tmp_path)
    assert not write_and_read(draft, tmp_path / "draft.fcpxml")[1]
    (note,) = write_and_read(draft, tmp_path / "draft.edl")[1]
    assert "levels and fades" in note
    assert ".kdenlive" in write_and_read(draft, tmp_path / "draft.otio", Editor.kdenlive)[1][0]
    voice = replace(draft.beds[0].media, path=tmp_path / "voice.wav")
    bed = replace(draft.beds[0], kind=BedKind.VOICE_OVER, media=voice, gain=gain((0, 0.5)))
    edit, notes = write_and_read(replace(draft, beds=(*draft.beds, bed)), tmp_path / "both.edl")
    assert "too few tracks for the music" in notes[1]
    assert voice.path in edit.files


@pytest.mark.parametrize(
    ("keyframes", "level"),
    [
        ((), Level()),
        (((0, 1),), Level()),
        (((0, 0),), Level(((0, -96),))),
        (((0, 0), (5, 0.5), (10, 1), (100, 0)), Level((), 10, 90)),
        # A mute at either end is no fade.
        (((0, 0), (1, 1)), Level(((0, -96), (1, 0)))),
        (((49, 1), (50, 0), (100, 0)), Level(((49, 0), (50, -96)))),
    ],
)
def test_ramps_from_silence_become_fades(keyframes, level):
    assert Level.from_gain(keyframes, 100) == level
