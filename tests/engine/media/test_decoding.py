"""Tests probing and decoding files as cameras and tools really write them."""

from fractions import Fraction as F
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

import clips
from clips import FILM, NTSC, take, tone, write
from nextcut_engine.media import probe as probing
from nextcut_engine.media.audio import SAMPLE_RATE, audio_blocks
from nextcut_engine.media.probe import probe
from nextcut_engine.media.video import every_frame
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.runtime.task import Task
from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_proto.errors import MissingFileError, UnreadableFileError
from nextcut_proto.time import Span, first_frame_from


def decode(path, span=None):
    source = probe(path)
    return list(every_frame(source, span or source.info.span))


def listen(path, span=None):
    source = probe(path)
    return np.concatenate(list(audio_blocks(source, 0, span or source.info.span)))


def remux(source, target, shift_frames=0):
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in old.demux(video=0):
            if packet.size:
                shift = shift_frames * packet.duration
                dts = packet.dts
                packet.pts, packet.dts = packet.pts - shift, None if dts is None else dts - shift
                packet.stream = stream
                new.mux(packet)
    return target


@pytest.mark.parametrize("rate", [FILM, F(25), NTSC, F(60), F(15)])
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_the_rate_and_length_are_exact(tmp_path, rate, suffix):
    info = probe(write(tmp_path / f"a{suffix}", take(1, 48), rate)).info
    assert info.rate == rate
    assert first_frame_from(info.duration, rate) == 48


def test_dropped_frames_leave_the_nominal_rate_and_true_times(tmp_path):
    ticks = [*range(0, 60, 3), *range(60, 120)]
    path = write(tmp_path / "vfr.mp4", take(1, 80), 30, ticks=ticks)
    assert (probe(path).info.rate, probe(path).info.duration) == (30, 4)
    assert [frame.time for frame in decode(path)] == [F(tick, 30) for tick in ticks]


def test_frames_hidden_by_an_edit_list_do_not_count(tmp_path):
    whole = write(tmp_path / "whole.mp4", take(1, 50) + take(2, 50), keyframe_every=250)
    trimmed = remux(whole, tmp_path / "trimmed.mp4", shift_frames=25)
    assert probe(trimmed).info.duration == 3
    assert len(decode(trimmed)) == 75


@pytest.mark.parametrize(
    ("timecode", "rate", "frames"),
    [("01:00:00:00", 25, 90_000), ("16:37:10;02", 30, 1_793_106), ("01:00:00;00", NTSC, 107_892)],
)
def test_the_start_timecode_is_read(tmp_path, timecode, rate, frames):
    info = probe(write(tmp_path / "a.mov", take(1, 5), rate, timecode=timecode)).info
    assert info.timecode_start_seconds * info.rate == frames


def test_timecode_on_a_data_stream_is_read():
    streams = [SimpleNamespace(metadata={}), SimpleNamespace(metadata={"timecode": "00:00:02:00"})]
    container = SimpleNamespace(streams=streams, metadata={})
    assert probing._timecode(container, F(25), ()) == ("00:00:02:00", 2)


def test_a_turned_video_is_analysed_upright(tmp_path):
    frames = clips.solid_frames(0, 3)
    for frame in frames:
        frame[:, -40:] = 255
    path = write(tmp_path / "a.mp4", frames, rotation=90)
    image = probe(path).info.video
    assert (image.width, image.height, image.rotation) == (180, 320, 90)
    rotated = decode(path)[0].rgb
    assert rotated.shape == (224, 128, 3)
    assert rotated[:10].mean() > 240 > rotated[-10:].mean()


def test_wide_pixels_widen_the_picture(tmp_path):
    image = probe(write(tmp_path / "a.mp4", take(1, 3), pixel_aspect=F(4, 3))).info.video
    assert (image.width, image.height, image.pixel_aspect) == (427, 180, F(4, 3))


def test_capture_time_comes_from_videos_and_photos(tmp_path):
    video = write(tmp_path / "a.mp4", take(1, 3), created="2024-05-01T10:00:00Z")
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:01 10:00:00"
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(clips.scene(1)).save(tmp_path / "100%d.jpg", exif=exif)
    photo = probe(tmp_path / "100%d.jpg").info
    assert probe(video).info.captured_unix_seconds == photo.captured_unix_seconds == 1714557600
    assert photo.is_photo
    assert (photo.video.width, photo.video.height) == (360, 640)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [*((suffix, "libx264") for suffix in (".mp4", ".mkv", ".ts", ".avi")), (".avi", "mpeg4")],
)
def test_a_range_gives_the_same_frames_as_the_whole(tmp_path, suffix, codec):
    source = probe(write(tmp_path / f"a{suffix}", take(1, 80, speed=1), codec=codec))
    whole = list(every_frame(source, source.info.span))
    assert len(whole) == 80
    for first in (0, 1, 30, 31, 32, 33, 49, 50, 68):
        span = Span(F(first, 25) + F(1, 100), F(first + 11, 25))
        part = every_frame(source, span, fast_decode=first % 2 == 1)
        for frame, expected in zip(part, whole[first : first + 11], strict=True):
            assert frame.time == expected.time
            assert np.array_equal(frame.rgb, expected.rgb)


def test_a_range_needs_no_frames_after_it_and_few_before(tmp_path):
    path = write(tmp_path / "a.mp4", take(1, 100), keyframe_every=100)
    before = decode_counters.frames
    assert len(decode(path, Span(F(2), F(12, 5)))) == 10
    assert decode_counters.frames - before < 45


def test_late_and_broken_sound_stays_on_the_pictures_clock(tmp_path):
    sound = [(1.5, tone(1)), (3.5, tone(31))]
    path = write(tmp_path / "a.mkv", clips.solid_frames(90, 40), 1, sounds=[sound])
    samples = listen(path)
    assert len(samples) == 40 * SAMPLE_RATE
    loud = np.abs(samples).reshape(-1, SAMPLE_RATE // 10).mean(axis=1) > 0.05
    assert np.flatnonzero(loud).tolist() == [*range(15, 25), *range(35, 345)]
    late = np.abs(listen(path, Span(F(34), F(36)))).reshape(20, -1).mean(axis=1) > 0.05
    assert np.flatnonzero(late).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.slow
def test_a_silent_first_track_is_passed_over(tmp_path, store):
    path = write(tmp_path / "a.mkv", take(1, 50), sounds=[0 * tone(2), tone(2)])
    media = store.open(path, Task())
    assert [(t.index, t.channels) for t in media.info.audio_tracks] == [(0, 2), (1, 2)]
    assert AudioMix.of_file(store, media, Task()).features(store, Task()).loudness_db.mean() > -20


def test_an_unknown_sound_codec_costs_only_its_track(tmp_path):
    path = write(tmp_path / "a.mkv", take(1, 25), sounds=[tone(1), tone(1)])
    head, _, tail = path.read_bytes().rpartition(b"A_PCM/INT/LIT")
    path.write_bytes(head + b"A_NOT/YET/OUT" + tail)
    info = probe(path).info
    assert len(info.audio_tracks) == 1
    assert "sound track 2" in info.warnings[0]


def test_a_recording_that_was_cut_off_gives_what_it_holds(tmp_path):
    path = write(tmp_path / "a.mkv", take(1, 500, speed=1))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 5 < probe(path).info.duration < 15
    assert len(decode(path)) >= probe(path).info.duration * 25 - 4


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.mp4", b""), ("a.mp4", b"not a video" * 99), ("a.txt", b"notes\n" * 999), ("a.jpg", b"x")],
)
def test_a_broken_file_is_named(tmp_path, store, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableFileError, match=name):
        store.open(tmp_path / name, Task())


def test_a_missing_file_is_named(tmp_path, store):
    with pytest.raises(MissingFileError, match=r"gone\.mp4: not found"):
        store.open(tmp_path / "gone.mp4", Task())


@pytest.mark.parametrize(
    ("name", "rate", "size"),
    [
        ("portrait_4k60.mp4", 60, (2160, 3840)),
        ("hdr10_vfr.mp4", 30, (1920, 1080)),
        ("slow_motion.mp4", 30, (1280, 720)),
        ("slow_motion_samsung.mp4", 30, (320, 240)),
        ("wide_pixels.mp4", 30, (1280, 360)),
    ],
)
def test_real_camera_clips_are_one_shot_each(data, store, name, rate, size):
    media = store.open(data / "camera" / name, Task())
    assert (media.info.rate, media.info.video.width, media.info.video.height) == (rate, *size)
    assert store.exact_analysis(media, media.info.span, Task(), False).shots == [media.info.span]
