"""Tests reading and writing FCP7 XML, which Premiere uses."""

from fractions import Fraction as F

import pytest
from lxml import etree

from exports import xmeml, xmeml_clip, xmeml_filter, xmeml_item, xmeml_sequence
from fake_engine import FakeEngine, media_in, read_cuts, run_next
from nextcut.formats.read import open_document
from nextcut_proto.errors import UnreadableFileError
from timelines import (
    save,
    two_shot_edit,
)


def test_premiere_gets_linked_stereo_sound_and_the_frame_size(tmp_path):
    run_next(save(two_shot_edit(), tmp_path / "in.otio"), out := tmp_path / "out.xml", top=1)
    root = etree.parse(out)
    ours = root.xpath("//clipitem[name='s1.mov']")
    assert [item.findtext("sourcetrack/trackindex") for item in ours] == [None, "1", "2"]
    for item in ours:
        assert item.xpath("link/linkclipref/text()") == [other.get("id") for other in ours]
        assert item.xpath("link/groupindex/text()") == ["1", "1"]
        assert [item.findtext(tag) for tag in ("in", "out", "duration")] == ["50", "100", "1500"]
        assert len(item.findall("rate")) == 1
    assert [item.findtext("../outputchannelindex") for item in ours] == [None, "1", "2"]
    assert root.xpath("//sequence/@explodedTracks") == ["true"]
    assert ours[0].xpath("marker/in/text() | marker/out/text()") == ["50", "-1"]
    assert root.findtext(".//format/samplecharacteristics/width") == "16"


def test_premieres_disabled_nested_and_retimed_clips_are_read(tmp_path):
    speed = (
        "<filter><effect><name>Time Remap</name><effectid>timeremap</effectid><parameter><name/>"
        "<parameterid>speed</parameterid><value>200</value></parameter></effect></filter>"
    )
    nested = xmeml_clip("n", 25, 10, 20, file=xmeml_sequence(xmeml_clip("inner", 0, 100, 50)))
    lower = xmeml_clip("a", 0, 5, 25) + nested + xmeml_clip("fast", 45, 30, 10, speed)
    upper = xmeml_clip("off", 0, 0, 55, "<enabled>FALSE</enabled>")
    (path := tmp_path / "a.xml").write_text(f"<xmeml>{xmeml_sequence(lower, upper)}</xmeml>")
    assert read_cuts(path)[0] == [
        ("a.mov", 0, 5, 30),
        ("inner.mov", 25, 110, 130),
        ("fast.mov", 45, 60, 80),
    ]
    (note,) = run_next(path, tmp_path / "out.otio")
    assert "<filter>" in note


def test_an_entity_cannot_read_another_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    entity = f'<!DOCTYPE xmeml [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    sequence = xmeml_sequence(xmeml_clip("a", 0, 0, 5)).replace("<name>s<", "<name>&e;<")
    (path := tmp_path / "a.xml").write_text(f"{entity}<xmeml>{sequence}</xmeml>")
    with pytest.raises(UnreadableFileError, match="is damaged") as raised:
        open_document(path, FakeEngine().probe)
    assert "hidden" not in str(raised.value)


def test_premieres_transitions_other_rates_and_ramps_keep_their_places(tmp_path):
    centred = "<start>40</start><end>60</end><alignment>center</alignment>"
    fifty = "<rate><timebase>50</timebase></rate>"
    ramp = xmeml_filter("timeremap", variablespeed=1, graphdict={0: 0, 25: 25, 100: 325})
    items = [
        xmeml_item(tmp_path / "a.mov", end=-1, first=100),
        f"<transitionitem>{centred}</transitionitem>",
        xmeml_item(tmp_path / "b.mov", start=-1, end=100, first=200),
        xmeml_item(tmp_path / "c.mov", f"{fifty}<out>600</out>", 100, 150, 500),
        xmeml_item(tmp_path / "d.mov", f"{fifty}<out>550</out>", 150, 200, 500),
        xmeml_item(tmp_path / "e.mov", ramp, 200, 250),
    ]
    engine = FakeEngine(
        media_in(tmp_path, "c.mov", 30, rate=F(50)), media_in(tmp_path, "d.mov", rate=F(50))
    )
    assert read_cuts(xmeml(tmp_path, ["".join(items)]), engine)[0] == [
        ("a.mov", 0, 100, 150),
        ("b.mov", 50, 210, 260),
        ("c.mov", 100, 250, 300),
        ("d.mov", 150, 500, 550),
        ("e.mov", 200, 0, 25),
        ("e.mov", 225, 25, 125),
    ]


def test_a_fade_does_not_move_a_clip_of_another_rate(tmp_path):
    inner = "<rate><timebase>50</timebase></rate><out>750</out>"
    fade = "<start>225</start><end>250</end><alignment>end-black</alignment>"
    item = xmeml_item(tmp_path / "a.mov", inner, 0, -1, 500)
    path = xmeml(tmp_path, [f"{item}<transitionitem>{fade}</transitionitem>"])
    assert read_cuts(path)[0] == [("a.mov", 0, 500, 750)]


def test_a_name_keeps_the_characters_that_xml_escapes(tmp_path):
    edit = two_shot_edit()
    edit.find_clips()[0].name = '<Q&A> "é" ]]>\r\n\tone\x07'
    run_next(save(edit, tmp_path / "in.otio"), out := tmp_path / "out.xml", top=1)
    assert etree.parse(out).findtext(".//clipitem/name") == '<Q&A> "é" ]]>\r\n\tone '
