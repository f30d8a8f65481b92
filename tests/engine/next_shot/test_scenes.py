"""Tests how time, place and look group shots into scenes."""

from fractions import Fraction as F
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from nextcut_engine.media.location import read_location
from nextcut_engine.next_shot.capture_order import CaptureTimes
from nextcut_engine.next_shot.scenes import find_scenes
from nextcut_engine.next_shot.whereabouts import Whereabouts

YEAR = 365 * 24 * 60


def scenes_of(*rows):
    """Each row is a look, and then perhaps the minute of filming, the camera and the metres."""
    shots, cameras, seconds, locations = [], [], [], []
    for index, row in enumerate(rows):
        look, minute, camera, metres = (*row, *(None, 0, np.nan)[len(row) - 1 :])
        embedding = np.zeros(64, np.float32)
        embedding[[look, 10 + index]] = 0.7**0.5, 0.3**0.5
        media = SimpleNamespace(sha256=str(index), info=SimpleNamespace(duration=F(5)))
        hue, layout = np.eye(30)[look], np.full(192, 200.0 - 60 * look)
        shots.append(
            SimpleNamespace(media=media, embedding=embedding, coarse_hue=hue, layout=layout)
        )
        cameras.append(100 + index if minute is None else camera)
        seconds.append(60.0 * (minute or 0))
        locations.append([metres, 0, 0])
    times = CaptureTimes(np.array(cameras), np.array(seconds), np.ones(len(rows)))
    whereabouts = Whereabouts(times, np.array(cameras) < 100, np.array(locations))
    return [sorted(scene.tolist()) for scene in find_scenes(shots, whereabouts)]


def test_without_dates_the_look_decides():
    assert sorted(scenes_of((0,), (1,), (2,), (1,), (0,), (2,))) == [[0, 4], [1, 3], [2, 5]]
    assert scenes_of((0,)) == [[0]]


def test_a_bin_too_large_to_compare_every_pair_has_the_same_scenes(monkeypatch):
    rows = [(look,) for look in (0, 1, 0, 2, 1, 1, 2, 0, 0, 1, 2, 2)]
    expected = sorted(scenes_of(*rows))
    monkeypatch.setattr("nextcut_engine.next_shot.scenes._MAX_CLUSTERED", 4)
    assert sorted(scenes_of(*rows)) == expected


def test_a_break_in_filming_starts_a_scene_and_a_brief_cutaway_does_not():
    assert scenes_of((0, 300), (0, 301), (0, 10), (1, 11), (0, 12)) == [[2, 3, 4], [0, 1]]


def test_places_far_apart_are_scenes_however_alike():
    assert scenes_of((0, 1, 0, 0), (0, 2, 0, 20), (0, 5, 0, 4000)) == [[0, 1], [2]]
    assert len(scenes_of((0, None, 0, 0), (0, None, 0, 4000))) == 2


def test_undated_shots_and_a_wrong_clock_join_the_scenes_that_they_look_like():
    day = [(1, YEAR), (1, YEAR + 1), (0, YEAR + 99), (0, YEAR + 100)]
    assert scenes_of(*day, (0, 5, 1), (1,)) == [[0, 1, 5], [2, 3, 4]]


@pytest.mark.parametrize(
    ("tag", "expected"),
    [("-33.8568+151.2153/", [-33.8568, 151.2153]), ("+00.0000+000.0000/", []), ("home", [])],
)
def test_a_videos_location_is_read(tmp_path: Path, tag, expected):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as container:
        container.metadata["location"] = tag
        stream = container.add_stream("libx264", 25, width=64, height=64)
        container.mux([*stream.encode(av.VideoFrame(64, 64)), *stream.encode()])
    assert read_location(path, is_photo=False) == expected


def test_a_photos_location_is_read(tmp_path):
    exif, image = Image.Exif(), Image.new("RGB", (8, 8))
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (64.0, 7.0, 30.0), 3: "W", 4: (21.0, 54.0, 0.0)}
    image.save(tmp_path / "with.jpg", exif=exif)
    image.save(tmp_path / "without.jpg")
    assert read_location(tmp_path / "with.jpg", is_photo=True) == pytest.approx([64.125, -21.9])
    assert read_location(tmp_path / "without.jpg", is_photo=True) == []
