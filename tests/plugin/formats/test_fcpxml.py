"""Tests reading and writing Final Cut's FCPXML."""

from dataclasses import replace
from fractions import Fraction as F

import pytest
from lxml import etree

from clips import FILM, NTSC
from exports import MEDIA, fcpxml
from fake_engine import FakeEngine, media_in, read_cuts, run_next, write_one_story
from framings import wide
from levelled_drafts import gain_at, levelled_draft
from nextcut.formats.write import Target
from nextcut.timeline.playback import gain_of
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_proto.time import Span
from nextcut_proto.values import AudioTrack, VideoInfo


def test_a_current_final_cut_export_at_29_97_is_read_to_the_frame(tmp_path):
    def at(count):
        return f"{count * 1001}/30000s"

    def asset(name, picture=1):
        file = f'<media-rep kind="original-media" src="file://{MEDIA}/{name}%20%C3%A9.mov"/>'
        times = f'start="{at(108_000)}" duration="{at(1700)}"'
        return f'<asset id="{name}" {times} hasVideo="{picture}" hasAudio="1">{file}</asset>'

    def times(offset, start, count):
        return f'offset="{at(offset)}" start="{at(start)}" duration="{at(count)}"'

    hour = 108_000
    (tmp_path / "a.fcpxmld").mkdir()
    (tmp_path / "a.fcpxmld/Info.fcpxml").write_text(f"""<fcpxml version="1.11"><resources>
      <format id="f" frameDuration="1001/30000s" width="1080" height="1920"/><effect id="t"/>
      {"".join(map(asset, "abcde"))}{asset("mic", 0)}
      <media id="m"><multicam format="f">
        <mc-angle angleID="1"><asset-clip ref="d" {times(0, hour, 900)}/></mc-angle>
        <mc-angle angleID="2"><asset-clip ref="e" {times(10, hour, 900)}/></mc-angle>
      </multicam></media></resources><library><event><project name="p">
      <sequence format="f" tcStart="{at(hour)}"><spine>
        <asset-clip ref="a" {times(hour, hour + 7, 100)}>
          <title ref="t" lane="1" {times(hour + 7, 0, 50)}/>
          <asset-clip ref="b" lane="10" srcEnable="video" {times(hour + 97, hour + 3, 10)}/>
          <asset-clip ref="c" lane="2" enabled="0" {times(hour + 7, hour, 100)}/>
        </asset-clip>
        <mc-clip ref="m" {times(hour + 100, 50, 30)}>
          <mc-source angleID="2" srcEnable="video"/><mc-source angleID="1" srcEnable="audio"/>
        </mc-clip>
        <sync-clip {times(hour + 130, 20, 40)}>
          <asset-clip ref="b" srcEnable="video" {times(0, hour, 900)}>
          <asset-clip ref="mic" lane="-1" {times(hour, hour + 5, 900)}/></asset-clip></sync-clip>
        <asset-clip ref="c" srcEnable="video" {times(hour + 170, hour + 10, 20)}><timeMap>
          <timept time="{at(hour)}" value="{at(hour)}"/>
          <timept time="{at(hour + 500)}" value="{at(hour + 1000)}"/></timeMap></asset-clip>
      </spine></sequence></project></event></library></fcpxml>""")
    seen, heard = (
        [(name.removesuffix(" é.mov"), *rest) for name, *rest in cuts]
        for cuts in read_cuts(tmp_path / "a.fcpxmld", rate=NTSC)
    )
    assert seen == [
        ("a", 0, 7, 97),
        ("b", 90, 3, 13),
        ("e", 100, 40, 70),
        ("b", 130, 20, 60),
        ("c", 170, 20, 60),
    ]
    assert heard == [("a", 0, 7, 107), ("d", 100, 50, 80), ("mic", 130, 25, 65)]


@pytest.mark.parametrize(
    ("own", "spelt", "rate", "conform", "count"),
    [
        (F(25), "25", F(24), "", 120),
        (F(24), "24", F(25), "", 120),
        (F(30), "30", NTSC, "", 120),
        (FILM, "23.98", F(24), "", 120),
        (F(50), "50", F(24), "", 240),
        (F(25), "25", F(24), 'scaleEnabled="0"', 125),
        (F(30), "30", F(25), "", 144),
    ],
)
def test_a_conformed_clip_plays_frame_for_frame_and_stays_so(
    tmp_path, own, spelt, rate, conform, count
):
    """As in Final Cut's exports, the start is in the file's seconds, and the duration is not."""
    times = f'offset="0s" start="{1200 / own}s" duration="{120 / rate}s"'
    inner = f'<conform-rate srcFrameRate="{spelt}" {conform}/>'
    spine = f'<asset-clip ref="a.mov" {times}>{inner}</asset-clip>'
    path = fcpxml(tmp_path, spine, ["a.mov"], frame=f"{1 / rate}s")
    engine = FakeEngine(media_in(tmp_path, "a.mov", rate=own))
    (shot,) = read_cuts(path, engine, own)[0]
    assert shot == ("a.mov", 0, 1200, 1200 + count)
    out = tmp_path / "out.fcpxml"
    assert not run_next(path, out, engine, top=1)
    assert read_cuts(out, engine, own)[0][0] == shot
    written = etree.parse(out).find(".//spine/clip")
    assert written.get("start") == f"{1200 / own}s"
    assert written.find("conform-rate").get("srcFrameRate") == spelt


def test_all_of_a_conformed_clips_times_are_in_its_files_seconds(tmp_path):
    """A file of 25 fps, with timecode, plays at 24. Each time is 25, 50 or 75 frames into it."""
    keys = '<keyframe time="36011s" value="0dB"/><keyframe time="36012s" value="-20dB"/>'
    level = f'<param name="amount"><keyframeAnimation>{keys}</keyframeAnimation></param>'
    spine = f"""
        <asset-clip ref="day" offset="0s" start="36010s" duration="100/24s">
          <conform-rate srcFrameRate="25"/><adjust-volume>{level}</adjust-volume>
          <video ref="b.mov" lane="1" offset="36012s" duration="10/24s"/>
          <marker start="36013s" duration="1/25s" value="Here"/>
        </asset-clip>"""
    day = f"""<asset id="day" start="36000s" duration="60s" hasVideo="1" hasAudio="1"
        src="{(tmp_path / "a.mov").as_uri()}"/>"""
    source = fcpxml(tmp_path, spine, ["b.mov"], day, "1/24s")
    files = media_in(tmp_path, "a.mov", start=F(36_000)), media_in(tmp_path, "b.mov", rate=F(24))
    engine = FakeEngine(*files)
    copy = write_one_story(source, tmp_path / "out.fcpxml", engine, Span(F(0), F(100, 24)))
    for path in (source, copy):
        edit = SourceTimeline.read(path, engine).edit
        shots = edit.to_placed_clips(edit.shots)
        assert [(shot.position.start * 24, shot.range.span.start * 25) for shot in shots] == [
            (0, 250),
            (50, 0),
            (60, 310),
        ]
        (sound,) = edit.audio_clips
        assert gain_at(gain_of(sound), [25 / 24, 50 / 24]) == pytest.approx([1, 0.1], abs=0.001)
    written = etree.parse(copy).find(".//spine/clip")
    assert written.xpath("@start | clip[@lane=1]/@offset") == ["36010s", "36012s"]
    assert written.xpath("marker[@value='Here']/@start") == ["36013s"]


@pytest.mark.parametrize("settings", ["", 'srcCh="2"', 'srcID="1" srcCh="2"', 'enabled="0"'])
def test_a_clip_around_one_files_sound_is_not_nested(tmp_path, settings):
    sound = f'<audio ref="a.mov" lane="-1" offset="1s" start="3s" duration="9s" {settings}/>'
    spine = f'<clip offset="0s" start="2s" duration="4s"><gap duration="10s">{sound}</gap></clip>'
    edit = SourceTimeline.read(fcpxml(tmp_path, spine, ["a.mov"]), FakeEngine()).edit
    (clip,) = edit.clips
    assert clip.item.parent() in list(edit.timeline.tracks)
    assert (clip.source, clip.enabled) == (Span(F(4), F(8)), "enabled" not in settings)
    assert edit.to_placed_clips([clip])[0].channels == ((1,) if "srcCh" in settings else ())


def test_a_clip_is_conformed_to_the_compound_clip_that_it_is_in(tmp_path):
    compound = """<format id="film" frameDuration="1/24s"/><media id="m"><sequence format="film">
        <spine><asset-clip ref="a.mov" offset="0s" start="10s" duration="5s">
        <conform-rate srcFrameRate="25"/></asset-clip></spine></sequence></media>"""
    spine = '<ref-clip ref="m" offset="0s" start="1s" duration="1s"/>'
    path = fcpxml(tmp_path, spine, ["a.mov"], compound, "1/30s")
    assert read_cuts(path)[0] == [("a.mov", 0, 274, 298)]


def test_a_rate_that_our_version_cannot_name_is_written_as_a_speed(tmp_path):
    spine = """<asset-clip ref="a.mov" offset="0s" start="1s" duration="1001/1000s">
        <conform-rate srcFrameRate="120"/></asset-clip>"""
    source = fcpxml(tmp_path, spine, ["a.mov"], frame="1001/60000s")
    engine = FakeEngine(media_in(tmp_path, "a.mov", rate=F(120)))
    out = write_one_story(source, tmp_path / "out.fcpxml", engine, Span(F(0), F(1001, 1000)))
    assert not etree.parse(out).xpath("//@srcFrameRate")
    assert read_cuts(out, engine, 120)[0] == [("a.mov", 0, 120, 240)]


def test_stills_formats_and_sound_are_written_as_final_cut_does(tmp_path):
    photo = media_in(tmp_path, "photo.jpg", 0)
    files = [
        wide(tmp_path),
        wide(tmp_path, "upright.mov", (1080, 1920)),
        replace(photo, video=VideoInfo(None, 4000, 3000), audio_tracks=()),
    ]
    draft = levelled_draft(files, replace(media_in(tmp_path, "song.mp3"), video=None))
    Target(".fcpxml").write_draft(draft, path := tmp_path / "draft.fcpxml")
    root = etree.parse(path)
    assert [item.tag for item in root.find(".//spine")][:3] == ["clip", "clip", "video"]
    for name, width in (("main.mov", "1920"), ("upright.mov", "1080")):
        formats = root.xpath("//clip[@name=$name]/@format", name=name)
        assert [root.find(f".//format[@id='{id}']").get("width") for id in formats] == [width] * 2
    assert root.xpath("//sequence/@audioLayout") == ["stereo"]


def test_no_name_has_a_slash_or_a_line_break(tmp_path):
    spine = '<asset-clip ref="a.mov" name="Take 1/2&#10;B" offset="0s" duration="1s"/>'
    source = fcpxml(tmp_path, spine, ["a.mov"])
    source.write_text(source.read_text("utf-8").replace('"Edit"', '"4/1/27"'), "utf-8")
    run_next(source, out := tmp_path / "out.fcpxml", top=1)
    assert etree.parse(out).xpath("//project/@name | //spine/clip[1]/@name") == [
        "4-1-27",
        "Take 1-2-B",
    ]


def test_final_cuts_split_edits_storylines_and_ramps_keep_their_places(tmp_path):
    points = "".join(f'<timept time="{t}s" value="{v}s"/>' for t, v in ((0, 0), (11, 11), (20, 38)))
    spine = f"""
        <asset-clip ref="a.mov" offset="0s" start="10s" duration="4s"
            audioStart="10s" audioDuration="3s">
          <asset-clip ref="c.wav" lane="-1" offset="9s" start="20s" duration="2s"/>
          <spine lane="1" offset="11s">
            <gap offset="0s" duration="1s"/>
            <video ref="b.mov" offset="1s" start="30s" duration="1s"/>
          </spine>
        </asset-clip>
        <transition offset="3s" duration="2s"/>
        <asset-clip ref="b.mov" offset="4s" start="5s" duration="2s"
            audioStart="4s" audioDuration="3s"/>
        <asset-clip ref="a.mov" offset="6s" start="10s" duration="2s" srcEnable="video">
          <timeMap>{points}</timeMap></asset-clip>"""
    seen, heard = read_cuts(fcpxml(tmp_path, spine, ["a.mov", "b.mov", "c.wav"]), rate=1)
    assert seen == [
        ("a.mov", 0, 10, 12),
        ("b.mov", 2, 30, 31),
        ("a.mov", 3, 13, 14),
        ("b.mov", 4, 5, 7),
        ("a.mov", 6, 10, 11),
        ("a.mov", 7, 11, 14),
    ]
    assert heard == [("a.mov", 0, 10, 13), ("c.wav", 0, 21, 22), ("b.mov", 3, 4, 7)]


def test_stories_keep_every_sound_track_that_the_source_does_not_choose_among(tmp_path):
    engine = FakeEngine(
        media_in(tmp_path, "a.mov", tracks=[AudioTrack(n, 1, 48_000) for n in range(4)])
    )
    source = fcpxml(tmp_path, '<asset-clip ref="a.mov" offset="0s" duration="4s"/>', ["a.mov"])
    text = write_one_story(source, tmp_path / "out.fcpxml", engine, Span(F(0), F(4))).read_text()
    assert all(f'srcID="{number}"' in text for number in range(1, 5))
