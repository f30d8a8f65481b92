"""Tests that a render or a preview of a timeline plays what the edit does, in every format."""

import shutil
from dataclasses import replace
from fractions import Fraction as F
from io import BytesIO

import av
import cv2
import numpy as np
import pytest
from opentimelineio import schema
from opentimelineio.opentime import RationalTime
from PIL import Image

import exports
from clips import HEIGHT, SOUND_RATE, WIDTH, solid_frames, take, tone, write, write_channels
from exports import FRAMES, SECONDS, final_cut, kdenlive_edit, mlt_filter, otio, premiere
from exports import resolve_effect as resolve
from exports import xmeml_filter as xmeml
from nextcut.timeline.layout import rendering_notes
from nextcut.workflows.stories.export import export_stories
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.result import StorySet
from nextcut_engine.jobs.index import probe_files
from nextcut_engine.jobs.preview import preview
from nextcut_engine.media.audio import audio_blocks
from nextcut_engine.rendering.pipeline import render
from nextcut_engine.runtime.task import Task
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.time import Span
from nextcut_proto.values import FilesRequest, PreviewRequest, Story, StorySource
from talks import write_srt
from timelines import audio, clip, dissolve, frames, load, save, timeline, title, video

BLUE, RED, GREEN, BLACK = (0, 0, 200), (200, 0, 0), (0, 200, 0), (0, 0, 0)
WHOLE = Span(F(0), F(SECONDS))
VOICE, OTHER = 440, 1500


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    write(folder / "main.mov", solid_frames(BLUE, FRAMES), sounds=[tone(SECONDS, VOICE)])
    write(folder / "red.mov", solid_frames(RED, FRAMES))
    write(folder / "private.wav", sounds=[tone(SECONDS, OTHER)])
    Image.new("RGB", (WIDTH, HEIGHT), RED).save(folder / "logo.png")
    corner = Image.new("RGBA", (WIDTH, HEIGHT), (*GREEN, 0))
    corner.paste((*RED, 255), (0, 0, WIDTH, HEIGHT * 9 // 10))
    corner.save(folder / "frame.png")
    return folder


@pytest.fixture
def folder(footage, tmp_path):
    return shutil.copytree(footage, tmp_path / "edit")


class Played:
    """Stands in for the client, with the engine's own jobs."""

    def __init__(self, store, path, span=WHOLE, **options):
        self._store = store
        job = StoryJob(StorySource(path), self)
        self.source, self.timeline = job.source, job.timeline
        request = RenderRequest(self.source, (span,), without_words=True, **options)
        self.result = render(store, request, Task(), (file := BytesIO()).write)
        self.notes = " ".join(rendering_notes(self.timeline.edit, [span])) if self.timeline else ""
        self.pictures, self.samples = [], np.zeros((2, SECONDS * SOUND_RATE))
        with av.open(BytesIO(file.getvalue())) as container:
            found = list(container.decode())
        self.pictures = [
            f.to_ndarray(format="rgb24") for f in found if isinstance(f, av.VideoFrame)
        ]
        if sound := [f.to_ndarray() for f in found if isinstance(f, av.AudioFrame)]:
            self.samples = np.concatenate(sound, axis=1)

    def probe(self, paths):
        return probe_files(self._store, FilesRequest(tuple(paths)), Task())

    def level(self, pitch, second):
        """As a share of the tone's own, over a fifth of a second."""
        part = self.samples.mean(0)[round((second - 0.1) * SOUND_RATE) :][: SOUND_RATE // 5]
        return np.abs(np.fft.rfft(part))[pitch // 5] / len(part) * 2 / 0.3

    def colour(self, second, x=0.5, y=0.5):
        picture = self.pictures[round(second * 25)]
        return picture[int(y * len(picture)), int(x * picture.shape[1])].tolist()

    def red_box(self, second):
        return red_box(self.pictures[round(second * 25)])


def red_box(picture):
    return cv2.boundingRect(np.uint8(picture[..., 0] > 100))


def near(value, by=8):
    return pytest.approx(value, abs=by)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("export", "effects"),
    [
        (otio, [resolve("Volume", volume=-100)]),
        (final_cut, '<adjust-volume amount="-96dB"/>'),
        (final_cut, '<audio-channel-source srcCh="1, 2" active="0"/>'),
        (premiere, xmeml("audiolevels", level=0)),
        (premiere, "<enabled>FALSE</enabled>"),
        (kdenlive_edit, mlt_filter("volume", "mute", gain=0)),
        (kdenlive_edit, mlt_filter("volume", level="00:00:00.000=-100")),
    ],
)
def test_muted_sound_is_not_heard(store, folder, export, effects):
    played = Played(store, export(folder, under="private.wav", under_effects=effects))
    assert played.level(OTHER, 2) < 0.001
    assert played.level(VOICE, 2) == near(1, 0.03)
    assert [own.range.path.name for own in played.source.layout.sounds] == ["main.mov"]


FADING = (
    '<adjust-volume amount="-6dB"><param name="amount"><fadeIn duration="1s"/>'
    '<fadeOut duration="2s"/></param></adjust-volume>'
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("export", "effects"),
    [
        (otio, [resolve("Volume", volume=-6, faderIn=25, faderOut=50)]),
        (
            otio,
            [
                schema.Effect("", "volume", {"keyframes": {"0.0": "-6"}}),
                schema.Effect("", "fadein", {"duration": RationalTime(25, 25)}),
                schema.Effect("", "fadeout", {"duration": RationalTime(50, 25)}),
            ],
        ),
        (final_cut, FADING),
        (premiere, xmeml("audiolevels", level={0: 0, 25: 0.5, 50: 0.5, 100: 0})),
        (
            kdenlive_edit,
            mlt_filter("volume", "gain", gain=0.5)
            + mlt_filter("volume", "fadein", 'out="25"', gain=0, end=1)
            + mlt_filter("volume", "fadeout", 'in="50" out="99"', gain=1, end=0),
        ),
    ],
)
def test_levels_and_fades_are_played(store, folder, export, effects):
    played = Played(store, export(folder, sound=effects))
    assert [played.level(VOICE, t) for t in (0.5, 1.5, 3)] == near([0.25, 0.5, 0.25], 0.02)


KEYED = "".join(
    f'<keyframe time="{frame}/25s" value="{db}dB"/>'
    for frame, db in {24: 0, 25: -96, 75: -96, 76: 0}.items()
)
MUTED_STRETCHES = [
    (otio, [resolve("Volume", volume={24: 0, 25: -100, 75: -100, 76: 0})]),
    (
        final_cut,
        f'<adjust-volume><param name="amount"><keyframeAnimation>{KEYED}</keyframeAnimation>'
        "</param></adjust-volume>",
    ),
    (
        final_cut,
        '<audio-channel-source srcCh="1, 2"><mute start="1s" duration="2s"/>'
        "</audio-channel-source>",
    ),
    (premiere, xmeml("audiolevels", level={24: 1, 25: 0, 75: 0, 76: 1})),
    (kdenlive_edit, mlt_filter("volume", level="0|=0;25|=-100;75|=0")),
]


@pytest.mark.slow
@pytest.mark.parametrize(("export", "effects"), MUTED_STRETCHES)
def test_words_in_a_muted_stretch_are_neither_heard_nor_captioned(store, folder, export, effects):
    said = [(0.1, 0.9, "Before."), (1.2, 2.8, "A secret."), (3.2, 3.9, "After.")]
    write_srt(folder / "main.srt", said)
    played = Played(store, export(folder, sound=effects))
    assert [played.level(VOICE, t) for t in (0.5, 1.2, 2.8, 3.5)] == near([1, 0, 0, 1], 0.03)
    subtitles = render(store, RenderRequest(played.source, (WHOLE,)), Task(), len).subtitles
    assert [line for line in subtitles.splitlines() if "." in line] == ["Before.", "After."]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".otio", ".fcpxml", ".xml", ".kdenlive", ".mlt", ".edl"])
@pytest.mark.parametrize(("export", "effects"), MUTED_STRETCHES[:2])
def test_a_timeline_of_stories_keeps_a_muted_stretch_at_its_words(
    store, folder, export, effects, suffix
):
    source = Played(store, export(folder, sound=effects)).timeline
    found = StorySet(source.path, [Story(Span(F(2), F(4)), 1, "The end")], None, source)
    (path,) = export_stories(found, str(folder / f"stories{suffix}")).files
    played = Played(store, path, Span(F(0), F(2)))
    assert [played.level(VOICE, t) for t in (0.2, 0.8, 1.3)] == near([0, 0, 1], 0.03)


CORNER_LOGOS = [
    (
        otio,
        [
            resolve(
                "Transform",
                transformationZoomX=0.25,
                transformationZoomY=0.25,
                transformationPan=0.25,
                transformationTilt=0.25,
            )
        ],
    ),
    (final_cut, '<adjust-transform position="44.44 25" scale="0.25 0.25"/>'),
    (premiere, xmeml("basic", scale=25, center="<horiz>0.25</horiz><vert>-0.25</vert>")),
    (kdenlive_edit, mlt_filter("qtblend", rect="0=200 22.5 80 45 1")),
]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["logo.png", "red.mov"])
@pytest.mark.parametrize(("export", "effects"), CORNER_LOGOS)
def test_a_corner_logo_stays_in_its_corner(store, folder, export, effects, name):
    played = Played(store, export(folder, over=name, over_effects=effects))
    assert played.red_box(2) == near((200, 22.5, 80, 45), 1.5)
    assert played.colour(2) == near(BLUE)
    assert [own.range.path.name for own in played.source.layout.pictures] == ["main.mov"]
    (jpeg,) = preview(store, PreviewRequest(played.source, (F(2),), 480), Task()).images
    assert red_box(np.asarray(Image.open(BytesIO(jpeg)))) == near((200, 22.5, 80, 45), 1.5)


def test_as_plain_cuts_a_corner_logo_is_left_out_and_named(store, folder):
    export, effects = CORNER_LOGOS[1]
    source = Played(store, export(folder, over="logo.png", over_effects=effects)).timeline
    found = StorySet(source.path, [Story(WHOLE, 1, "All")], None, source)
    written = export_stories(found, None)
    (path,) = written.files
    assert Played(store, path).colour(2) == near(BLUE)
    assert "left out: logo.png" in written.notes[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("export", "effects"),
    [
        (otio, [resolve("Composite", opacity={0: 0, 100: 100})]),
        (otio, [resolve("Video Faders", videoFaderIn=100)]),
        (
            final_cut,
            '<adjust-blend><param name="amount"><fadeIn duration="4s"/></param></adjust-blend>',
        ),
        (premiere, xmeml("opacity", opacity={0: 0, 100: 100})),
        (kdenlive_edit, mlt_filter("qtblend", rect="0=0 0 320 180 0;100=0 0 320 180 1")),
    ],
)
def test_opacity_mixes_a_picture_with_what_is_below(store, folder, export, effects):
    played = Played(store, export(folder, over="red.mov", over_effects=effects))
    assert played.colour(1) == near((50, 0, 150))
    assert played.colour(3) == near((150, 0, 50))
    shots = [(own.range.path.name, own.position.end) for own in played.source.layout.pictures]
    assert shots == [("main.mov", near(2, 0.1)), ("red.mov", 4)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("export", "effects"),
    [
        (otio, [resolve("Cropping", cropLeft=0.5, cropBottom=0.25)]),
        (final_cut, '<adjust-crop mode="trim"><trim-rect left="88.89" bottom="25"/></adjust-crop>'),
        (premiere, xmeml("crop", left=50, bottom=25)),
        (kdenlive_edit, mlt_filter("qtcrop", rect="0=160 0 160 135")),
    ],
)
def test_what_was_cropped_away_is_not_shown(store, folder, export, effects):
    played = Played(store, export(folder, over="red.mov", over_effects=effects))
    assert played.red_box(2) == near((160, 0, 160, 135), 1.5)


def test_a_turn_and_the_transform_of_a_nested_timeline_add_up(store, folder):
    inner = clip(folder / "red.mov", 0, FRAMES)
    inner.effects.append(resolve("Transform", transformationPan=0.75))
    nested = schema.Stack(children=[video(inner)])
    halved = {f"transformationZoom{axis}": 0.5 for axis in "XY"}
    nested.effects.append(resolve("Transform", transformationRotationAngle=90, **halved))
    played = Played(store, save(timeline(video(nested)), folder / "edit.otio"))
    assert played.red_box(2) == near((115, 10, 90, 40), 1.5)


def test_premieres_otio_has_its_own_effects(store, folder):
    def effect(name, values):
        start = RationalTime(-10_800_000, 25)
        listed = [
            {"ID": n, "StartValue": {"Position": start, "Value": v}} for n, v in values.items()
        ]
        return schema.Effect(
            metadata={"PremierePro_OTIO": {"MatchName": name, "Parameters": listed}}
        )

    moved = effect("AE.ADBE Motion", {1: {"X": 0.75, "Y": 0.25}, 2: 25.0, 3: 100.0, 4: True})
    muted = effect("Internal Volume Stereo", {0: True})
    played = Played(store, otio(folder, sound=[muted], over="logo.png", over_effects=[moved]))
    assert played.red_box(2) == near((200, 22.5, 80, 45), 1.5)
    assert played.level(VOICE, 2) < 0.001


def test_an_edls_levels_are_played(store, folder):
    event = "001  AX B C 00:00:00:00 00:00:04:00 01:00:00:00 01:00:04:00"
    level = "* AUDIO LEVEL AT 00:00:00:00 IS -20.00 DB  (REEL AX A1)"
    played = Played(store, exports.edl(folder, event, "* FROM CLIP NAME: main.mov", level))
    assert played.level(VOICE, 2) == near(0.1, 0.01)


def test_a_graphic_shows_the_picture_through_its_clear_parts(store, folder):
    played = Played(store, otio(folder, over="frame.png"))
    assert (played.colour(2), played.colour(2, y=0.97)) == (near(RED), near(BLUE))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "codec", "form"), [("a.mov", "qtrle", "argb"), ("a.webm", "libvpx-vp9", "yuva420p")]
)
def test_a_moving_graphic_does_too(store, folder, name, codec, form):
    picture = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
    picture[140:] = (*RED, 255)
    with av.open(str(folder / name), "w") as container:
        stream = container.add_stream(codec, 25, width=WIDTH, height=HEIGHT, pix_fmt=form)
        for _ in range(FRAMES):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgba")))
        container.mux(stream.encode())
    played = Played(store, otio(folder, over=name))
    assert (played.colour(2), played.colour(2, y=0.9)) == (near(BLUE), near(RED))


def test_dissolves_and_fades_are_played(store, folder):
    pictures = video(
        clip(folder / "main.mov", 0, 50),
        dissolve(10, 10),
        clip(folder / "red.mov", 25, 50),
        dissolve(20, 0),
    )
    sounds = audio(
        clip(folder / "main.mov", 0, 50), dissolve(10, 10), clip(folder / "private.wav", 25, 50)
    )
    played = Played(store, save(timeline(pictures, sounds), folder / "edit.otio"))
    colours = [played.colour(second) for second in (1.56, 2, 2.4, 3.6)]
    assert colours == [near(BLUE), near((100, 0, 100)), near(RED), near((100, 0, 0))]
    assert [played.level(pitch, 2) for pitch in (VOICE, OTHER)] == near([0.5, 0.5], 0.02)


def test_a_solo_silences_the_other_tracks(store, folder):
    edit = load(path := otio(folder, under="private.wav"))
    edit.tracks[1].metadata["Resolve_OTIO"] = {"SoloOn": True}
    played = Played(store, save(edit, path))
    assert [played.level(pitch, 2) for pitch in (VOICE, OTHER)] == near([1, 0], 0.03)


def test_a_synchronized_clip_plays_without_the_cameras_own_sound(store, folder):
    times = 'offset="0s" duration="4s"'
    spine = (
        f'<sync-clip {times}><asset-clip ref="main.mov" audioRole="dialogue" {times}>'
        f'<asset-clip ref="private.wav" lane="-1" audioRole="dialogue" {times}/></asset-clip>'
        '<sync-source sourceID="storyline"><audio-role-source role="dialogue.dialogue-1" '
        'active="0"/></sync-source></sync-clip>'
    )
    played = Played(store, exports.fcpxml(folder, spine, ["main.mov", "private.wav"]))
    assert [played.level(pitch, 2) for pitch in (VOICE, OTHER)] == near([0, 1], 0.03)


def test_a_retimed_voice_keeps_its_pitch(store, folder):
    tracks = (kind(clip(folder / "main.mov", 0, 50, speed=2)) for kind in (video, audio))
    played = Played(store, save(timeline(*tracks), folder / "edit.otio"), Span(F(0), F(2)))
    assert [played.level(pitch, 1) for pitch in (VOICE, 2 * VOICE)] == near([1, 0], 0.1)


def test_what_cannot_be_applied_is_named_and_hides_no_less_than_the_edit(store, folder):
    keyed = Played(store, otio(folder, over="red.mov", over_effects=[resolve("3D Keyer", key=1)]))
    assert keyed.colour(2) == near(BLUE)
    assert "left out of the videos" in keyed.notes and "red.mov" in keyed.notes
    stripes = (
        np.uint8(np.arange(WIDTH) // 4 % 2 * 255)[None, :, None].repeat(HEIGHT, 0).repeat(3, 2)
    )
    write(folder / "main.mov", [stripes] * FRAMES, sounds=[tone(SECONDS)])
    graded = Played(store, kdenlive_edit(folder, main=mlt_filter("sepia")))
    assert graded.pictures[50].std() > 100 and "lack these effects: sepia" in graded.notes
    censored = Played(store, kdenlive_edit(folder, main=mlt_filter("obscure")))
    assert censored.pictures[50].std() < 20 and "blurred: main.mov" in censored.notes


def test_a_colour_clip_and_an_offline_one_still_cover_the_picture(store, folder):
    solid = schema.Clip(
        "Solid", schema.GeneratorReference(generator_kind="Solid Color"), frames(0, 25)
    )
    upper = video(
        solid, clip(folder / "gone.mov", 0, 25), clip(folder / "gone.png", 0, 25), title(25)
    )
    edit = timeline(video(clip(folder / "main.mov", 0, FRAMES)), upper)
    played = Played(store, save(edit, folder / "edit.otio"))
    assert [played.colour(t + 0.5) for t in range(4)] == [
        near(c) for c in (BLACK, BLACK, BLUE, BLUE)
    ]
    assert "Text+" in played.notes


def test_a_vertical_timeline_is_rendered_in_its_own_frame(store, folder):
    path = final_cut(folder, main='<adjust-conform type="fill"/>')
    path.write_text(
        path.read_text().replace('width="320" height="180"', 'width="180" height="320"')
    )
    played = Played(store, path)
    assert played.pictures[0].shape == (320, 180, 3) and played.colour(2, y=0.02) == near(BLUE)


def test_a_clip_that_breaks_its_decoder_is_left_out_and_listed(store, folder, monkeypatch):
    def open_broken(path, task, real=store.open):
        media = real(path, task)
        is_broken = path.name == "red.mov"
        return replace(media, source=replace(media.source, origin=None)) if is_broken else media

    monkeypatch.setattr(store, "open", open_broken)
    pictures = video(clip(folder / "main.mov", 0, 50), clip(folder / "red.mov", 0, 50))
    edit = timeline(pictures, audio(clip(folder / "main.mov", 0, FRAMES)))
    played = Played(store, save(edit, folder / "edit.otio"))
    assert (played.colour(1), played.colour(3)) == (near(BLUE), near(BLACK))
    assert played.level(VOICE, 3) == near(1, 0.03)
    assert [own.path.name for own in played.result.skipped] == ["red.mov"]


@pytest.mark.slow
@pytest.mark.parametrize(("count", "channel"), [(3, 2), (4, 3), (6, 3), (8, 3), (8, 7), (16, 11)])
def test_a_voice_on_any_one_channel_is_heard(store, tmp_path, count, channel):
    columns = [tone(SECONDS, VOICE) * (number == channel) for number in range(count)]
    path = write_channels(tmp_path / "recorder.wav", columns)
    assert Played(store, path).level(VOICE, 2) == near(0.71, 0.02)
    mono = next(audio_blocks(store.probe(path, Task()), 0, WHOLE))
    assert np.abs(mono).max() == near(0.21, 0.01)


def test_a_microphone_that_is_wired_backwards_does_not_cancel_itself(store, tmp_path):
    path = write_channels(tmp_path / "a.wav", [tone(SECONDS), -tone(SECONDS)])
    assert np.abs(next(audio_blocks(store.probe(path, Task()), 0, WHOLE))).max() > 0.3


@pytest.mark.parametrize(
    ("export", "effects"),
    [
        (
            final_cut,
            '<audio-channel-source srcCh="1"/><audio-channel-source srcCh="2" active="0"/>',
        ),
        (premiere, "<sourcetrack><trackindex>1</trackindex></sourcetrack>"),
    ],
)
def test_a_channel_that_is_switched_off_is_not_heard(store, folder, export, effects):
    write_channels(folder / "two.wav", [tone(SECONDS, 1000), tone(SECONDS, OTHER)])
    played = Played(store, export(folder, under="two.wav", under_effects=effects))
    assert played.level(1000, 2) > 0.6 and played.level(OTHER, 2) < 0.001


@pytest.mark.parametrize(
    ("name", "colour"), [("Adjustment Layer", BLUE), ("Fusion Title", BLUE), ("Black Video", BLACK)]
)
def test_only_a_slug_that_is_meant_as_one_is_black(store, folder, name, colour):
    file = "<file><name>Black Video</name><mediaSource>Slug</mediaSource></file>"
    slug = f"<clipitem><name>{name}</name><start>0</start><end>100</end>{file}</clipitem>"
    path = exports.xmeml(folder, [exports.xmeml_item(folder / "main.mov"), slug])
    assert Played(store, path).colour(2) == near(colour)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("export", "effects", "colour"),
    [
        (kdenlive_edit, mlt_filter("frei0r.scale0tilt"), BLUE),
        (final_cut, '<adjust-corners botLeft="130 70"/>', BLUE),
        (final_cut, '<filter-video name="Picture in Picture"/>', BLUE),
        (final_cut, '<filter-video name="Unsharp Mask"/>', RED),
        (otio, [resolve("Color Space Transform", gamma=1)], RED),
    ],
)
def test_an_overlay_is_left_out_only_if_its_place_is_unknown(
    store, folder, export, effects, colour
):
    assert Played(store, export(folder, over="red.mov", over_effects=effects)).colour(2) == near(
        colour
    )


def test_an_effect_that_hides_a_face_is_known_in_any_language(store, folder):
    settings = {"PremierePro_OTIO": {"MatchName": "AE.ADBE Mosaic"}}
    paths = [
        otio(folder, main=[schema.Effect("モザイク", metadata=settings)]),
        kdenlive_edit(folder, main=mlt_filter("opencv.tracker", blur=20)),
    ]
    assert all("is blurred" in Played(store, path).notes for path in paths)


@pytest.mark.parametrize(("role", "levels"), [("dialogue", [0, 1]), ("music", [1, 0])])
def test_a_compound_clips_role_is_switched_off_by_itself(store, folder, role, levels):
    times = 'offset="0s" duration="4s"'
    compound = (
        f'<media id="c"><sequence format="f"><spine><asset-clip ref="main.mov" {times}>'
        f'<asset-clip ref="private.wav" lane="-1" audioRole="music" {times}/></asset-clip>'
        "</spine></sequence></media>"
    )
    spine = f'<ref-clip ref="c" {times}><audio-role-source role="{role}" active="0"/></ref-clip>'
    played = Played(store, exports.fcpxml(folder, spine, ["main.mov", "private.wav"], compound))
    assert [played.level(pitch, 2) for pitch in (VOICE, OTHER)] == near(levels, 0.03)


def test_a_channel_is_muted_inside_a_clip_and_in_an_edl(store, folder):
    write_channels(folder / "two.wav", [tone(SECONDS, VOICE), tone(SECONDS, OTHER)])
    times = 'offset="0s" duration="4s"'
    spine = (
        f'<clip {times}><audio ref="two.wav" srcCh="1, 2" {times}/><audio-channel-source '
        'srcCh="1"/><audio-channel-source srcCh="2" active="0"/></clip>'
    )
    lines = ["001  AX AA C" + " 00:00:00:00 00:00:04:00" * 2, "* FROM CLIP NAME: two.wav"]
    lines += [
        f"* AUDIO LEVEL AT 00:00:00:00 IS {db} DB (REEL AX A{n})" for n, db in ((1, 0), (2, -99))
    ]
    for path in (exports.fcpxml(folder, spine, ["two.wav"]), exports.edl(folder, *lines)):
        played = Played(store, path)
        assert played.level(VOICE, 2) > 0.6 and played.level(OTHER, 2) < 0.001


def test_a_clip_with_lost_frames_is_listed_and_not_frozen(store, folder):
    data = bytearray(write(folder / "holed.mp4", take(1, FRAMES)).read_bytes())
    first, end = data.index(b"mdat"), data.index(b"moov") - 4
    data[(first + end) // 2 : end] = bytes(end - (first + end) // 2)
    (folder / "holed.mp4").write_bytes(data)
    played = Played(store, otio(folder, over="holed.mp4"))
    assert [own.path.name for own in played.result.skipped] == ["holed.mp4"]
    assert played.level(VOICE, 3) == near(1, 0.03)
    assert played.pictures[0].mean() > 30 and played.pictures[-1].max() < 30


def test_an_older_kdenlive_project_plays_the_stream_that_it_names(store, folder):
    write(folder / "main.mov", solid_frames(BLUE, FRAMES), sounds=[tone(4, OTHER), tone(4, VOICE)])
    stream = '<property name="audio_index">2</property></chain>'
    (path := kdenlive_edit(folder)).write_text(path.read_text().replace("</chain>", stream))
    played = Played(store, path)
    assert [played.level(pitch, 2) for pitch in (VOICE, OTHER)] == near([1, 0], 0.03)
