"""Tests `shots`, `stories`, `next` and `index` on a real engine, by burnt-in frame numbers."""

import re
from fractions import Fraction as F
from itertools import pairwise
from pathlib import Path

import pytest
from opentimelineio.opentime import RationalTime

from clips import FILM, NTSC, crossfade, numbered, numbers_shown_at, solid_frames, take, tone, write
from nextcut_proto.time import exact_rate
from timelines import as_json, clip, frames, items_with_starts, load, save, timeline, video

SCALES = {"extreme_close", "close", "medium", "full", "long"}


def frames_shown(item):
    """The numbers that an editor shows for a clip, one for each timeline frame."""
    origin, source = item.media_reference.available_range.start_time, item.source_range
    rate = exact_rate(source.start_time.rate)
    assert source.duration.rate == source.start_time.rate
    assert source.start_time.value.is_integer()
    assert source.duration.value.is_integer()
    start = int(source.start_time.value) / rate - F(origin.value) / exact_rate(origin.rate)
    times = [start + tick / rate for tick in range(int(source.duration.value))]
    return numbers_shown_at(item.media_reference.target_url, times)


def film(path, seeds, lengths, rate, **options):
    pictures = [p for seed, count in zip(seeds, lengths, strict=True) for p in take(seed, count)]
    return write(path, numbered(pictures), rate, sounds=[tone(len(pictures) / rate)], **options)


@pytest.mark.parametrize(
    ("name", "rate", "timecode"),
    [
        ("ntsc é #1 100%.mov", NTSC, "04:18:37;25"),
        ("pal.mov", 25, "01:00:00:00"),
        ("obs.mkv", 60, None),
    ],
)
def test_shots_are_split_at_the_very_frame(nextcut, tmp_path, name, rate, timecode):
    film(tmp_path / name, [1, 2, 3], [37, 61, 44], rate, timecode=timecode)
    result = nextcut.json("shots", name, "-o", "out.otio", cwd=tmp_path)
    assert [shot["start"] for shot in result["shots"]] == [float(n / F(rate)) for n in (0, 37, 98)]
    assert result["cuts"] == [shot["start"] for shot in result["shots"][1:]]
    assert {shot["scale"] for shot in result["shots"]} <= SCALES
    pictures, sounds = load(tmp_path / "out.otio").tracks
    expected = [range(37), range(37, 98), range(98, 142)]
    assert [frames_shown(item) for item in pictures] == [list(numbers) for numbers in expected]
    assert [item.source_range for item in sounds] == [item.source_range for item in pictures]
    assert pictures[0].media_reference.target_url == str(tmp_path / name)
    assert pictures[0].source_range.start_time.value == {NTSC: 465_069, 25: 90_000, 60: 0}[rate]


def test_a_variable_rate_video_is_cut_on_the_nominal_grid(nextcut, tmp_path):
    ticks = [*range(0, 60, 3), *range(60, 120)]
    path = write(tmp_path / "vfr.mp4", numbered(take(1, 20) + take(2, 60)), 30, ticks=ticks)
    nextcut("shots", path)
    (pictures,) = load(tmp_path / "vfr-shots.otio").tracks
    assert [item.source_range for item in pictures] == [frames(0, 60, 30), frames(60, 60, 30)]
    assert frames_shown(pictures[1])[0] == 20


@pytest.fixture(scope="module")
def three_scenes(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long.mov"
    return film(path, [1, 2, 3], [617, 745, 583], NTSC, timecode="10:00:00:00")


def test_stories_start_and_end_on_the_cuts(nextcut, three_scenes, tmp_path):
    stories = nextcut.json("stories", three_scenes, "-o", tmp_path / "all.otio")["stories"]
    assert [story["score"] for story in stories] == sorted(
        (s["score"] for s in stories), reverse=True
    )
    pictures, _ = load(tmp_path / "all.otio").tracks
    shown = [frames_shown(item) for item in pictures]
    assert [(numbers[0], numbers[-1]) for numbers in shown] == [(0, 616), (617, 1361), (1362, 1944)]
    assert {item.markers[0].name for item in pictures} == {story["title"] for story in stories}

    decoded = nextcut.json("engine", "status")["frames_analysed"]
    nextcut("stories", three_scenes, "--top", 2, "-o", f"{tmp_path}/each/")
    assert nextcut.json("engine", "status")["frames_analysed"] == decoded
    each = [load(path) for path in sorted((tmp_path / "each").iterdir())]
    assert [len(edit.tracks[0]) for edit in each] == [1, 1]
    assert each[0].name != each[1].name


def test_stories_keep_to_the_wanted_length(nextcut, three_scenes):
    stories = nextcut.json("stories", three_scenes, "--length", "8-13")["stories"]
    spans = sorted((story["start"], story["end"]) for story in stories)
    assert len(spans) >= 5
    assert all(8 <= end - start <= 13 for start, end in spans)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert list(three_scenes.parent.iterdir()) == [three_scenes]


@pytest.mark.parametrize("count", [1, 28, 75])
def test_a_short_silent_clip_is_one_story(nextcut, tmp_path, count):
    (story,) = nextcut.json("stories", write(tmp_path / "one.mp4", take(1, count)))["stories"]
    assert (story["start"], story["end"]) == (0, count / 25)


def test_no_story_comes_with_the_reason(nextcut, tmp_path):
    black = write(tmp_path / "black.mp4", solid_frames(0, 75))
    assert "no usable audio or video" in nextcut("stories", black, code=1).stderr


def test_a_sound_file_is_cut_where_its_sound_changes(nextcut, tmp_path):
    path = write(tmp_path / "show.wav", sounds=[[(0, tone(30, 200)), (30, tone(25, 3000))]])
    stories = nextcut.json("stories", path, "-o", tmp_path / "out.otio")["stories"]
    assert sorted(story["end"] for story in stories) == pytest.approx([30, 55], abs=0.3)
    edit = load(tmp_path / "out.otio")
    assert [track.kind for track in edit.tracks] == ["Audio"]


@pytest.fixture(scope="module")
def shoot(tmp_path_factory):
    """An edit at 29.97, and a bin at three rates whose files each hold two two-second shots."""
    folder = tmp_path_factory.mktemp("shoot")
    (folder / "bin").mkdir()
    film(folder / "used.mov", [20, 21], [90, 90], NTSC, timecode="02:00:00:00")
    for seed, name, rate, timecode in [
        (1, "ntsc.mov", NTSC, "01:00:00;00"),
        (3, "pal.mov", F(25), "13:07:09:11"),
        (12, "film.mp4", FILM, None),
    ]:
        film(
            folder / "bin" / name, [seed, seed + 1], [round(2 * rate)] * 2, rate, timecode=timecode
        )
    (folder / "bin" / "broken.mp4").write_bytes(b"no video" * 99)
    whole = frames(216_000, 180, NTSC)
    shots = [clip("used.mov", 216_000 + start, 75, NTSC, whole) for start in (10, 100)]
    edit = timeline(video(*shots), start=RationalTime(108_000, float(NTSC)))
    edit.metadata["mine"] = {"keep": [1, "é"]}
    return save(edit, folder / "edit.otio")


def test_next_adds_whole_shots_at_mixed_rates_and_harms_nothing(nextcut, shoot):
    original, out = shoot.read_bytes(), shoot.with_name("out.otio")
    result = nextcut.json("next", shoot, shoot.parent / "bin", "--top", 6, "-o", out)
    assert shoot.read_bytes() == original
    assert [round(shot["start"] * NTSC) for shot in result["context"]] == [10, 100]
    assert [Path(entry["path"]).name for entry in result["skipped"]] == ["broken.mp4"]
    scores = [suggestion["score"] for suggestion in result["suggestions"]]
    assert scores == sorted(scores, reverse=True)

    edit = load(out)
    assert all(entry in items_with_starts(edit) for entry in items_with_starts(load(shoot)))
    assert as_json(edit)["metadata"] == as_json(load(shoot))["metadata"]
    assert [track.enabled for track in edit.video_tracks()] == [True] + [False] * 5
    found = set()
    for suggestion, track in zip(result["suggestions"], edit.video_tracks(), strict=True):
        item, shown = track[-1], frames_shown(track[-1])
        assert item.range_in_parent().start_time.value == 150
        assert item.media_reference.target_url == suggestion["path"]
        rate = exact_rate(item.media_reference.available_range.start_time.rate)
        count = round(2 * rate)
        assert shown[0] == round(suggestion["start"] * rate)
        assert shown[0] in (0, count)
        assert shown[-1] - shown[0] in (count - 2, count - 1)
        found.add((item.name, shown[0]))
    assert len(found) == 6


def test_asking_again_on_the_output_goes_on_from_there(nextcut, shoot, tmp_path):
    bin, first, second = shoot.parent / "bin", tmp_path / "1.otio", tmp_path / "2.otio"
    best = nextcut.json("next", shoot, bin, "-o", first)["suggestions"][0]
    again = nextcut.json("next", first, bin, "--top", 3, "-o", second)
    assert len(again["context"]) == 3
    assert (best["path"], best["start"]) not in [
        (s["path"], s["start"]) for s in again["suggestions"]
    ]
    tracks = load(second).video_tracks()
    assert [len(track.find_clips()) for track in tracks] == [4, 1, 1]
    assert tracks[0][0].media_reference.target_url == str(shoot.with_name("used.mov"))

    decoded = nextcut.json("engine", "status")["frames_analysed"]
    assert nextcut.json("next", first, bin, "--top", 3)["suggestions"] == again["suggestions"]
    assert nextcut.json("engine", "status")["frames_analysed"] == decoded


def test_an_empty_timeline_gets_an_opening_shot(nextcut, shoot, tmp_path):
    printed = nextcut("next", save(timeline(), tmp_path / "new.otio"), shoot.parent / "bin")
    assert "broken.mp4" in printed.stderr
    (opening,) = load(tmp_path / "new-next.otio").video_tracks()[0]
    assert re.search(rf"1 +{opening.name}", printed.stdout)


def test_a_dissolve_stays_out_of_every_suggestion(nextcut, shoot, tmp_path):
    first, second = take(1, 75), take(2, 75)
    path = write(
        tmp_path / "mix.mp4", first[:50] + crossfade(first[50:], second[:25]) + second[25:]
    )
    spans = sorted((s["start"], s["end"]) for s in nextcut.json("next", shoot, path)["suggestions"])
    assert len(spans) == 2
    assert spans[0][1] <= 2.04
    assert spans[1][0] >= 2.96


def test_index_lists_what_it_read_and_what_it_skipped(nextcut, shoot):
    result = nextcut.json("index", shoot.parent / "bin", shoot.parent / "gone")
    durations = {Path(entry["path"]).name: entry["duration"] for entry in result["indexed"]}
    assert durations == {"film.mp4": 4.004, "ntsc.mov": 4.004, "pal.mov": 4}
    assert {Path(entry["path"]).name for entry in result["skipped"]} == {"broken.mp4", "gone"}


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("stories gone.mp4", 1, "gone.mp4: not found. Check"),
        ("shots bin/broken.mp4", 1, "broken.mp4: is damaged"),
        ("stories bin", 1, "bin: is not a file"),
        ("index gone.mp4", 1, "gone.mp4: not found"),
        ("next gone.otio bin", 1, "gone.otio: not found"),
        ("next used.mov bin", 1, "used.mov: is not a timeline"),
        ("next edit.otio bin -o edit.otio", 2, "edit.otio: is an input"),
        ("next edit.otio bin -o out.aaf", 2, "End the name in .otio"),
        ("next edit.otio bin --at 00:00:01:00", 2, "outside the timeline"),
        ("next edit.otio bin --model mine", 2, "mine: no such model"),
        ("stories used.mov --length 30-90", 1, "lasts only 0:06"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(nextcut, shoot, arguments, code, words):
    before = {path: path.stat().st_mtime_ns for path in shoot.parent.rglob("*")}
    result = nextcut(*arguments.split(), cwd=shoot.parent, code=code)
    assert words in result.stderr.splitlines()[-1]
    assert result.stdout == ""
    assert {path: path.stat().st_mtime_ns for path in shoot.parent.rglob("*")} == before


def test_offline_clips_are_listed_and_an_edit_of_nothing_else_is_refused(nextcut, shoot, tmp_path):
    online, offline = clip(shoot.with_name("used.mov"), 0, 50), clip("D:\\a\\gone.mov", 0, 50)
    edit = save(timeline(video(online, offline.clone())), tmp_path / "some.otio")
    result = nextcut.json("next", edit, shoot.parent / "bin" / "pal.mov")
    assert (len(result["context"]), result["at"]) == (1, 4)
    assert "gone.mov" in result["skipped"][0]["path"]
    edit = save(timeline(video(offline)), tmp_path / "none.otio")
    assert "gone.mov" in nextcut("next", edit, shoot.parent / "bin", code=1).stderr
