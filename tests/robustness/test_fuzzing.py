"""Tests that damaged input gives a result or one of our errors, and never a traceback."""

import json
import os
from contextlib import suppress
from copy import deepcopy
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from opentimelineio.opentime import RationalTime

from clips import NTSC
from fake_engine import FOLDER, FakeEngine, run_next
from nextcut.formats.story_lists import read_chapter_starts
from nextcut.timeline.parse_time import parse_length, parse_position, parse_rate
from nextcut.workflows.stories.export import export_stories
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.result import StorySet
from nextcut_engine.text.sentences import sentences_of
from nextcut_engine.text.subtitles import words_of
from nextcut_engine.text.transcripts import read_cues
from nextcut_proto.errors import NextcutError
from nextcut_proto.time import Span
from nextcut_proto.values import Story, StorySource
from nextcut_proto.wire import to_message
from timelines import audio, clip, gap, save, timeline, video

EXAMPLES = int(os.environ.get("NEXTCUT_FUZZ_EXAMPLES", "200"))
seeded = settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None)
ODD = [
    *(
        "",
        " ",
        "0",
        "-1",
        "1",
        "-7",
        "99999",
        "9" * 17,
        "9" * 30,
        "1e400",
        "nan",
        "1/0",
        "0/1s",
        "2,5",
    ),
    *("٣", "²", "00:00:61.5", "00:01:00;00", "25:00:00:99", "main_bin", "tractor0", "r1", "xml"),
    *("[]", "[1]", "{}", "[{}]", '[{"pos": null}]', '[{"pos": -5, "duration": 1e99}]', "null"),
    *("/", "..", "a'b\"]", "timewarp", "both", "video", "TRUE", "file://", "/" + "x" * 5000),
]
TIMES = st.text("0123456789:;.,-/ smhin٣²\u2013", max_size=14) | st.sampled_from(ODD) | st.text()


class ThroughTheWire(FakeEngine):
    def suggest_next(self, request):
        to_message(request)
        return super().suggest_next(request)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    pieces = [(FOLDER / "a.mov", 10, 50), (FOLDER / "b.mov", 20, 100)]
    tracks = [kind(clip(*pieces[0]), gap(9), clip(*pieces[1])) for kind in (video, audio)]
    source = save(timeline(*tracks, start=RationalTime(90_000, 25)), folder / "in.otio")
    for suffix in (".otio", ".kdenlive", ".xml", ".fcpxml", ".edl"):
        run_next(source, folder / f"sample{suffix}", top=2)
    return folder


def ask(path):
    with suppress(NextcutError):
        run_next(path, path.with_stem("out"), ThroughTheWire(), top=2)
    with suppress(NextcutError):
        job = StoryJob(StorySource(path), FakeEngine())
        to_message(job.source)
        found = StorySet(path, (Story(Span(F(1), F(3)), 1, "A story"),), None, job.timeline)
        export_stories(found, str(path.with_stem("out")))


def damage(root, random):
    elements = list(root.iter("*"))
    element, other = (
        random.choice(elements[1:] or [etree.SubElement(root, "a")]),
        random.choice(elements),
    )
    value = random.choice([*ODD, *other.attrib.values(), other.text or ""])
    match random.randrange(7):
        case 0:
            element.getparent().remove(element)
        case 1:
            other.append(deepcopy(element))
        case 2:
            element.tag = other.tag
        case 3 if element.attrib:
            del element.attrib[random.choice(element.keys())]
        case 4 | 5 if set(element.keys()) - {"name"}:
            element.set(random.choice(element.keys()), value)
        case _:
            element.text = value


def ask_damaged(original, path, random):
    root = etree.parse(original).getroot()
    for _ in range(random.randint(1, 6)):
        damage(root, random)
    path.write_bytes(etree.tostring(root))
    ask(path)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".kdenlive", ".xml", ".fcpxml"])
@seeded
@given(random=st.randoms(use_true_random=True))
def test_damaged_xml(samples, suffix, random):
    ask_damaged(samples / f"sample{suffix}", samples / f"damaged{suffix}", random)


@seeded
@given(random=st.randoms(use_true_random=True))
def test_damaged_real_projects(samples, data, random):
    original = random.choice(sorted((data / "kdenlive").glob("*.kdenlive")))
    ask_damaged(original, samples / "damaged.kdenlive", random)


def places_in(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


@seeded
@given(random=st.randoms(use_true_random=True))
def test_damaged_otio(samples, random):
    root = json.loads((samples / "sample.otio").read_bytes())
    for _ in range(random.randint(1, 3)):
        places = list(places_in(root))
        (node, key), (other, other_key) = random.choice(places), random.choice(places)
        odd = [
            None,
            0,
            -1,
            1e-9,
            1e300,
            float("nan"),
            "",
            "a\0b",
            [],
            {},
            deepcopy(other[other_key]),
        ]
        node[key] = random.choice(odd)
    (path := samples / "damaged.otio").write_text(json.dumps(root))
    ask(path)


@pytest.mark.slow
@seeded
@given(random=st.randoms(use_true_random=True))
def test_damaged_edl(samples, random):
    lines = [line.split() for line in (samples / "sample.edl").read_text().splitlines() if line]
    for _ in range(random.randint(1, 3)):
        line = random.choice(lines)
        line[random.randrange(len(line))] = random.choice([*ODD, *random.choice(lines), "M2", "D"])
    (path := samples / "damaged.edl").write_text("\n".join(map(" ".join, lines)), "utf-8")
    ask(path)


@seeded
@given(text=TIMES, rate=st.sampled_from([F(25), NTSC, F(1, 2)]))
def test_typed_times(text, rate):
    with suppress(NextcutError):
        position = parse_position(text, rate, F(0), F(3600))
        assert position >= 0
        assert (position * rate).denominator == 1
    with suppress(NextcutError):
        shortest, longest = parse_length(text)
        assert 0 <= shortest < longest
    with suppress(NextcutError):
        assert 5 <= parse_rate(text) <= 250


@seeded
@given(lines=st.lists(st.tuples(TIMES | st.times().map(str), st.text(max_size=5)), max_size=5))
def test_chapter_lists(samples, lines):
    (path := samples / "chapters.txt").write_text("\n".join(map(" ".join, lines)), "utf-8")
    with suppress(NextcutError):
        starts = read_chapter_starts(path)
        assert starts == sorted(set(starts))


@seeded
@given(
    head=st.sampled_from(["", "WEBVTT\n\n", "[Script Info]\n[Events]\n"]),
    cues=st.lists(
        st.tuples(*[st.times().map(lambda t: f"{t:%H:%M:%S.%f}"[:12]) | TIMES] * 2, TIMES)
    ),
)
def test_subtitles(samples, head, cues):
    text = head + "".join(f"1\n{start} --> {end}\nSo {said}\n\n" for start, end, said in cues)
    (path := samples / "words.srt").write_text(text, "utf-8")
    with suppress(NextcutError):
        assert all(own.start <= own.end for own in sentences_of(words_of(read_cues(path))))
