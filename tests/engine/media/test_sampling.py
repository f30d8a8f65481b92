"""Tests which frames the coarse tier samples, and how few it decodes for them."""

import av
import numpy as np
import pytest

from clips import solid_frames, take, write
from nextcut_engine.media import gops
from nextcut_engine.media.h264_headers import has_one_reference, x264_build
from nextcut_engine.media.probe import probe
from nextcut_engine.media.sampling import sample_frames
from nextcut_engine.media.video import every_frame
from nextcut_engine.runtime.worker_messages import decode_counters

RATE = 10


def still(seed, seconds):
    return take(seed, round(seconds * RATE), speed=0)


def sample(path):
    """Returns the times of a file's samples, and how many frames were decoded for them."""
    source = probe(path)
    before = decode_counters.frames
    return [float(frame.time) for frame in sample_frames(source)], decode_counters.frames - before


def sample_written(tmp_path, frames, gop_seconds):
    return sample(write(tmp_path / "a.mp4", frames, RATE, keyframe_every=int(gop_seconds * RATE)))


@pytest.mark.parametrize(("gop_seconds", "max_decoded"), [(0.1, 16), (2, 10), (10, 100)])
def test_a_moving_view_is_sampled_throughout(tmp_path, gop_seconds, max_decoded):
    times, decoded = sample_written(tmp_path, take(1, 20 * RATE, speed=1), gop_seconds)
    assert times[0] == 0
    assert max(np.diff([*times, 20])) <= (2 if gop_seconds <= 2 else 3)
    assert decoded <= max_decoded


def test_a_still_view_needs_only_its_keyframes(tmp_path):
    assert sample_written(tmp_path, still(1, 22), 10) == ([0, 10, 20], 3)


@pytest.mark.parametrize("start", [1, 4.5, 7.5])
@pytest.mark.parametrize("is_blank", [False, True])
def test_a_cutaway_between_two_equal_keyframes_is_sampled(tmp_path, start, is_blank):
    cutaway = solid_frames(0, 2 * RATE) if is_blank else still(2, 2)
    times, _ = sample_written(tmp_path, still(1, start) + cutaway + still(1, 10 - start), 10)
    assert any(start <= time < start + 2 for time in times)


def test_a_gop_is_left_once_it_shows_the_next_keyframes_view(tmp_path):
    times, decoded = sample_written(tmp_path, still(1, 2) + still(2, 10), 10)
    assert [time for time in times if time >= 2][1:] == [10]
    assert decoded < 30


@pytest.mark.parametrize("gop_seconds", [0.1, 1, 2, 10])
@pytest.mark.parametrize("seconds", [0.5, 1.5])
def test_a_short_last_shot_is_sampled(tmp_path, gop_seconds, seconds):
    times, _ = sample_written(tmp_path, still(1, 8 - seconds) + still(2, seconds), gop_seconds)
    assert times[-1] >= 8 - seconds


def test_a_gop_that_is_too_long_to_hold_is_sampled_throughout(tmp_path, monkeypatch):
    monkeypatch.setattr(gops, "_MAX_PACKETS", 20)
    times, _ = sample_written(tmp_path, still(1, 12), 6)
    assert max(np.diff([0, *times, 12])) <= 2


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("references", [1, 3])
def test_b_frames_are_left_out_only_if_the_samples_stay_the_same(tmp_path, suffix, references):
    path = tmp_path / f"a{suffix}"
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", RATE, {"preset": "fast", "refs": str(references)})
        video.width, video.height = 320, 180
        for image in take(1, 6 * RATE, shake=1, speed=1):
            container.mux(video.encode(av.VideoFrame.from_ndarray(image)))
        container.mux(video.encode())
    with av.open(str(path)) as container:
        extradata = container.streams.video[0].codec_context.extradata
        assert has_one_reference(extradata) == (references == 1)
        assert int(x264_build(bytes(next(container.demux())))) > 150
    source = probe(path)
    whole = {frame.time: frame.rgb for frame in every_frame(source, source.info.span)}
    samples = list(sample_frames(source))
    assert len(samples) >= 3
    assert all(np.array_equal(frame.rgb, whole[frame.time]) for frame in samples)


def test_black_that_ends_on_a_keyframe_of_its_own_is_sampled(tmp_path):
    with av.open(str(path := tmp_path / "a.mp4"), "w") as container:
        video = container.add_stream("libx264", RATE, {"g": "100", "sc_threshold": "0"})
        images = still(1, 13) + solid_frames(0, 4 * RATE) + still(1, 5)
        video.height, video.width = images[0].shape[:2]
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            if number == 17 * RATE:
                frame.pict_type = av.video.frame.PictureType.I
            container.mux(video.encode(frame))
        container.mux(video.encode())
    assert any(13 <= time < 17 for time in sample(path)[0])
