"""Tests reading and adding to Kdenlive's projects, old and new, with a fake engine."""

import json
import shutil
from dataclasses import replace
from fractions import Fraction as F

import pytest
from lxml import etree

from clips import NTSC
from fake_engine import FOLDER, FakeEngine, media_info, read_cuts, run_next
from kdenlive_projects import (
    INNER,
    MAIN,
    blank,
    effect,
    elements,
    entry,
    file,
    project,
    properties,
    track,
)
from nextcut.formats.kdenlive.document import project_of
from nextcut.formats.kdenlive.mlt import get_property
from nextcut.formats.kdenlive.write import write_stories
from nextcut.formats.read import ReadOptions, open_document
from nextcut.formats.write import Target
from nextcut.timeline.assemble import LabelledSpan
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.time import Span
from nextcut_proto.values import VideoInfo

FILES = [file("f2", "a.mov"), file("f3", "b.mov", tag="producer"), file("f4", "c.mov")]
CUTS = (entry("f2", 10, 59, effect("avfilter.hflip")), entry("f3", 20, 119))
EDIT = [("a.mov", 0, 10, 60), ("b.mov", 50, 20, 120)]
both_generations = pytest.mark.parametrize("old", [False, True])


def talk(folder, *above, files=FILES, **options):
    tracks = [track(*CUTS, sound=True), track(*CUTS), *above]
    return project(folder / "edit.kdenlive", files, tracks, **options)


def opened(path, **hints):
    return project_of(open_document(path, FakeEngine().probe, ReadOptions(**hints)))


def listed(own, name):
    value = get_property(own.active_sequence, f"kdenlive:sequenceproperties.{name}") or own.setting(
        name
    )
    return json.loads(value)


@both_generations
def test_times_as_frames_and_as_text_and_absent_attributes(tmp_path, old):
    cuts = (
        entry("f2", "00:00:00.400", "00:00:02,360"),
        blank("00:00:01:00"),
        '<entry producer="f4"/>',
    )
    path = project(tmp_path / "a.kdenlive", FILES, [track(*cuts)], old=old, position=30)
    assert read_cuts(path) == [[("a.mov", 0, 10, 60), ("c.mov", 75, 0, 1500)], []]
    assert opened(path).playhead == F(30, 25)
    assert opened(path).bin().files == tuple(tmp_path / f"{name}.mov" for name in "abc")


def test_clock_text_at_29_97_is_counted_as_mlt_does(tmp_path):
    cuts = [track(entry("f2", "01:04:00.000", "01:04:00.033"))]
    path = project(tmp_path / "a.kdenlive", FILES, cuts, rate=(30_000, 1001))
    engine = FakeEngine(
        replace(media_info("", start=F(0)), path=tmp_path / "a.mov", duration=F(4000))
    )
    assert read_cuts(path, engine, NTSC)[0] == [("a.mov", 0, 107_892 + 7192, 107_892 + 7194)]


def test_proxies_and_speed_changes_lead_to_the_originals_frames(tmp_path):
    proxied = file("f2", "/cache/proxy.mkv", k_proxy="/cache/proxy.mkv", k_originalurl="a.mov")
    copies = "".join(
        file(
            f"{id}2",
            f"{speed}:/cache/proxy.mkv",
            750,
            "producer",
            mlt_service="timewarp",
            warp_speed=speed,
        )
        for id, speed in (("w", 2), ("r", -2))
    )
    cuts = [track(entry("f2", 0, 9), entry("w2", 55, 69), entry("r2", 10, 19))]
    path = project(tmp_path / "a.kdenlive", [proxied], cuts, copies=copies)
    assert read_cuts(path)[0] == [
        ("a.mov", 0, 0, 10),
        ("a.mov", 10, 110, 140),
        ("a.mov", 25, 1460, 1480),
    ]
    assert opened(path).files == [tmp_path / "a.mov"]


def test_a_nested_sequence_and_a_playlist_clip_count_as_context_and_as_used(tmp_path):
    (tmp_path / "cuts.mlt").write_text(
        f'<mlt><profile frame_rate_num="50" frame_rate_den="1"/>{file("f1", "d.mov", 3000)}'
        f'<playlist id="p">{entry("f1", 100, 119)}{entry("f1", 400, 499)}</playlist></mlt>'
    )
    files = [*FILES, file("f5", "cuts.mlt", 60, "producer", mlt_service="xml")]
    nested = [
        track(entry("f4", 200, 299), sound=True),
        track(entry("f2", 0, 9), entry("f4", 200, 299)),
    ]
    cuts = (entry(INNER, 5, 24), entry("f5", 5, 14))
    path = project(
        tmp_path / "a.kdenlive", files, [track(*cuts, sound=True), track(*cuts)], nested=nested
    )
    tail = [("d.mov", 20, 55, 60), ("d.mov", 25, 200, 205)]
    seen = [("a.mov", 0, 5, 10), ("c.mov", 5, 200, 215), *tail]
    assert read_cuts(path) == [seen, [("c.mov", 0, 205, 225), *tail]]
    run_next(path, tmp_path / "out.kdenlive", engine := FakeEngine())
    assert [own.path.name for own in engine.request.context] == [name for name, *_ in seen]
    assert "d.mov" in {own.path.name for own in engine.request.used}


def test_mixes_hidden_tracks_disabled_clips_and_an_opening_dissolve(tmp_path):
    mix = f'<transition in="40" out="50">{properties({"k:mixcut": 4})}</transition>'
    fade = f'<transition in="0" out="9">{properties({"mlt_service": "luma"})}</transition>'
    off = file("x4", "c.mov", **{"set.test_audio": 1, "set.test_image": 1})
    tracks = [
        track(blank(5), entry("f2", 100, 144), second=blank(40) + entry("f3", 0, 29), inner=mix),
        track(entry("f4", 0, 99), hide="both"),
        track(entry("x4", 0, 99)),
    ]
    path = project(tmp_path / "a.kdenlive", FILES, tracks, copies=off, inner=fade)
    assert read_cuts(path)[0] == [("a.mov", 5, 100, 141), ("b.mov", 46, 6, 30)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('producer="f3" in', 'producer="nothing" in', "which it does not hold"),
        ('in="20"', 'in="soon"', "'soon' is no number"),
        ('frame_rate_den="1"', 'frame_rate_den="0"', "no frame rate"),
        ('producer="f3" in', f'producer="{MAIN}" in', "in a ring"),
        ('<track producer="t11a"', '<track producer="f2"', "not laid out as Kdenlive's"),
    ],
)
def test_an_unknown_layout_gets_a_plain_message(tmp_path, old, new, cause):
    path = talk(tmp_path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UnreadableFileError, match=cause):
        read_cuts(path)


@pytest.mark.parametrize(
    ("position", "at"), [(0, 150), (1, 150), (60, 60), (149, 150), (4000, 150)]
)
def test_the_playhead_is_the_place_unless_it_is_parked(tmp_path, position, at):
    run_next(talk(tmp_path, position=position), out := tmp_path / "out.kdenlive")
    assert ("s1.mov", at, 50, 100) in read_cuts(out)[0]


def test_unused_subclips_narrow_what_is_offered_from_their_file(tmp_path):
    files = [
        file("f2", "a.mov", k_clipzones=[{"name": "used up", "in": 10, "out": 65}]),
        file("f3", "b.mov", k_clipzones=[{"name": "nextcut option 2", "in": 500, "out": 599}]),
        file("f4", "c.mov", k_clipzones=[{"name": "good", "in": 50, "out": 149}]),
    ]
    run_next(talk(tmp_path, files=files), tmp_path / "out.kdenlive", engine := FakeEngine())
    held = [(own.path.name, own.span) for own in engine.request.used if own.span.end > 5]
    assert held == [("c.mov", Span(F(6), F(10**6)))]


@both_generations
def test_the_copy_gains_linked_cuts_subclips_and_guides(tmp_path, old):
    path = talk(tmp_path, old=old, guides=[{"pos": 150, "comment": "mine", "type": 0}])
    (note,) = run_next(path, one := tmp_path / "1.kdenlive")
    assert ("one timeline" if old else "'Edit (nextcut)'") in note
    run_next(one, two := tmp_path / "elsewhere/2.kdenlive")
    shots = [("s1.mov", at, 50, 100) for at in (150, 200)]
    assert read_cuts(two) == [EDIT + shots] * 2
    copy = opened(two)
    assert len(copy.sequences) == (0 if old else 2)
    assert copy.files == [
        *(tmp_path / f"{n}.mov" for n in "abc"),
        *(FOLDER / f"s{n}.mov" for n in "123"),
    ]
    zones = [json.loads(get_property(clip, "kdenlive:clipzones", "[]")) for clip in copy.clips]
    assert [(z["in"], z["out"]) for own in zones for z in own] == [(50, 99)] * 3
    guides = [(guide["pos"], guide["comment"][:16]) for guide in listed(copy, "guides")]
    assert guides == [
        (150, "mine"),
        (151, "nextcut suggesti"),
        (200, "nextcut suggesti"),
        (201, "nextcut option 2"),
    ]
    links = [
        [leaf["data"].removesuffix(":-1") for leaf in g["children"]] for g in listed(copy, "groups")
    ]
    assert links == [["1:150", "0:150"], ["1:200", "0:200"]]
    assert two.read_text().count("avfilter.hflip") == (4 if old else 8)
    ids = etree.parse(two).xpath("//@id")
    assert len(ids) == len(set(ids))


def test_a_cutaway_gets_a_track_under_the_titles_whose_links_follow(tmp_path):
    colour = file("f9", "0xff0000ff", 500, "producer", mlt_service="color")
    blend = properties({"a_track": 2, "b_track": 3, "mlt_service": "wipe"})
    groups = [
        {"type": "Normal", "children": [{"data": f"{n}:0:-1", "leaf": "clip"} for n in (1, 2)]}
    ]
    options = {"files": [*FILES, colour], "inner": f"<transition>{blend}</transition>"}
    path = talk(tmp_path, track(entry("f9", 0, 149)), position=60, groups=groups, **options)
    run_next(path, out := tmp_path / "out.kdenlive")
    edit = open_document(out, FakeEngine().probe).timeline
    assert [[own.name for own in t.find_clips()][:1] for t in edit.tracks] == [
        ["a.mov"],
        ["s1.mov"],
        [""],
        ["a.mov"],
    ]
    copy = opened(out)
    joins = {
        get_property(t, "mlt_service"): (get_property(t, "a_track"), get_property(t, "b_track"))
        for t in copy.active_sequence.iter("transition")
    }
    assert joins == {"qtblend": ("0", "3"), "wipe": ("2", "4")}
    assert [leaf["data"] for leaf in listed(copy, "groups")[0]["children"]] == ["1:0:-1", "3:0:-1"]


def test_a_gap_is_filled_and_a_locked_track_is_left_alone(tmp_path):
    cuts = (entry("f2", 0, 49), blank(30), blank(40), entry("f3", 0, 49))
    tracks = [track(*cuts, sound=True, locked_track=1), track(*cuts)]
    path = project(tmp_path / "a.kdenlive", FILES, tracks, position=60)
    run_next(path, out := tmp_path / "out.kdenlive")
    assert (
        read_cuts(out)
        == [[("a.mov", 0, 0, 50), ("s1.mov", 60, 50, 100), ("b.mov", 120, 0, 50)]] * 2
    )
    edit = open_document(out, FakeEngine().probe).timeline
    assert [len(own.find_clips()) for own in edit.tracks] == [3, 2, 1]


def test_an_empty_track_with_our_name_stays(tmp_path):
    run_next(talk(tmp_path, track(track_name="nextcut option 2")), out := tmp_path / "out.kdenlive")
    assert out.read_text().count(">nextcut option 2<") == 2


def test_subtitles_come_along_for_both_sequences(tmp_path):
    (tmp_path / "edit.kdenlive.srt").write_text("words")
    shown = properties({"mlt_service": "avfilter.subtitles", "av.filename": "edit.kdenlive.srt"})
    run_next(talk(tmp_path, inner=f"<filter>{shown}</filter>"), out := tmp_path / "out/b.kdenlive")
    names = {"b.kdenlive.srt", f"b.kdenlive{opened(out).setting('activetimeline')}.srt"}
    assert {path.name: path.read_text() for path in out.parent.glob("*.srt")} == dict.fromkeys(
        names, "words"
    )
    assert set(etree.parse(out).xpath("//*[@name='av.filename']/text()")) == {
        str(out.parent / n) for n in names
    }


def test_stories_of_a_project_are_cuts_of_its_sequence(tmp_path):
    stories = [LabelledSpan(Span(F(1), F(3)), "<early>"), LabelledSpan(Span(F(4), F(5)), "late")]
    write_stories(opened(talk(tmp_path)), stories, out := tmp_path / "out.kdenlive")
    assert (
        read_cuts(out) == [[("a.mov", 0, 35, 60), ("b.mov", 25, 20, 45), ("b.mov", 50, 70, 95)]] * 2
    )
    zones = json.loads(get_property(opened(out).sequences[MAIN], "kdenlive:clipzones"))
    assert zones == [
        {"name": "<early>", "in": 25, "out": 74},
        {"name": "late", "in": 100, "out": 124},
    ]


def test_a_moved_project_finds_its_media_and_the_copy_is_relinked(tmp_path):
    (tmp_path / "card").mkdir()
    for name in ("a.mov", "card/b.mov"):
        (tmp_path / name).touch()
    path = talk(tmp_path)
    path.write_text(path.read_text().replace(f'root="{tmp_path}"', 'root="/home/someone"'))
    run_next(path, out := tmp_path / "out/b.kdenlive", hints=ReadOptions([tmp_path / "card"]))
    assert opened(out).files[:2] == [tmp_path / "a.mov", tmp_path / "card/b.mov"]


def test_every_real_project_keeps_every_element(data, tmp_path):
    projects = sorted((data / "kdenlive").glob("*.kdenlive"))
    assert len(projects) == 10
    # What says which sequence is open, and for one timeline its length, marks and playhead.
    opening = {"activetimeline", "opensequences", "kdenlive:expandedFolders"}
    for original in projects:
        path, out = shutil.copy(original, tmp_path / original.name), tmp_path / "out.kdenlive"
        before = read_cuts(path)
        run_next(path, out, at="end")
        seen, heard = read_cuts(out)
        assert [shot for shot in seen if shot[0] != "s1.mov"] == before[0], path.name
        assert len(seen) == len(before[0]) + 1, path.name
        assert set(heard) >= set(before[1]), path.name
        source, kept = opened(path), elements(out)
        wrapper = source.last_tractor.get("id")
        for parent, tag, attributes, _ in elements(path) - kept:
            own = dict(attributes)
            name = own.get("name", "").removeprefix("kdenlive:docproperties.")
            if source.sequences:
                assert name in opening or wrapper in (parent, own.get("id")), (path.name, own)
            else:
                is_longer = tag == "tractor" and f'id="{own["id"]}"' in out.read_text()
                is_renumbered = name in ("b_track", "activeTrack", "videoTarget", "audioTarget")
                assert (
                    is_longer or is_renumbered or name in (*opening, "position", "guides", "groups")
                ), own


def test_upright_footage_at_29_97_gets_a_kdenlive_project_at_30(tmp_path):
    source = replace(media_info("a.mov", NTSC, F(0)), video=VideoInfo(NTSC, 1080, 1920))
    ranges, path = [LabelledSpan(Span(1000 / NTSC, 1100 / NTSC), "")], tmp_path / "a.kdenlive"
    assert not Target.of(str(path), None, None).write_ranges(source, ranges, path)
    assert open_document(path, FakeEngine().probe).size == (1080, 1920)
    assert read_cuts(path, rate=30)[0] == [("a.mov", 0, 1001, 1101)]
