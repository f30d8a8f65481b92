"""Tests which frames and words a rendered video holds, and their rotation and colour."""

from fractions import Fraction as F

import av
import numpy as np
import pysubs2
import pytest
from av.video.reformatter import ColorRange, ColorTrc
from PIL import Image

from clips import HEIGHT, NTSC, WIDTH, decode_video, number_in, numbered, solid_frames, take, write
from nextcut_engine.rendering import pipeline
from nextcut_engine.runtime.task import ProgressReporter, Task
from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_engine.text.words import Word
from nextcut_proto.errors import BadRequestError, CancelledError
from nextcut_proto.framing import WHOLE_FRAME, FramedShot, Framing, Layout, Pane, Rect
from nextcut_proto.home import cache_folder
from nextcut_proto.rendering import CaptionOptions
from renders import edit_of, one_shot, pane, placed, render_to, span


def rendered(store, source, start, end, target, **options):
    render_to(target, store, source, [(start, end)], **options)
    return target


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    return write(tmp_path_factory.mktemp("counter") / "a.mp4", numbered(take(1, 1) * 500))


def numbers_in(path):
    return [number_in(image) for image in decode_video(path)]


def test_ranges_play_end_to_end_in_their_order(store, tmp_path):
    path = write(tmp_path / "a.mkv", numbered(take(1, 1) * 400), NTSC)
    frames = [(3, 9), (9, 10), (12, 13), (350, 360), (40, 45), (42, 47), (60, 60), (395, 400)]
    render_to(out := tmp_path / "out.mp4", store, path, [(a / NTSC, b / NTSC) for a, b in frames])
    assert numbers_in(out) == [number for edges in frames for number in range(*edges)]
    with av.open(str(out)) as container:
        video = container.streams.video[0]
        assert (video.average_rate, video.start_time) == (NTSC, 0)
        assert video.duration * video.time_base == 33 / NTSC


@pytest.mark.parametrize("is_timeline", [False, True])
def test_nearby_ranges_share_one_decoder_and_far_ones_seek(store, counter, tmp_path, is_timeline):
    frames = [*((n, n + 3) for n in range(0, 100, 5)), (450, 455)]
    source, spans = counter, [(F(a, 25), F(b, 25)) for a, b in frames]
    if is_timeline:
        clips = [placed(counter, *edges, F(3 * n, 25)) for n, edges in enumerate(spans)]
        source, spans = edit_of(tmp_path, clips), [(0, clips[-1].position.end)]
    store.open(counter, Task())
    before = decode_counters.frames
    render_to(tmp_path / "out.mp4", store, source, spans)
    assert numbers_in(tmp_path / "out.mp4") == [n for edges in frames for n in range(*edges)]
    assert 105 <= decode_counters.frames - before < 140


def test_a_reversed_clip_plays_backwards(store, counter, tmp_path):
    edit = edit_of(tmp_path, [placed(counter, 1, 3, 0, is_reversed=True)])
    assert numbers_in(rendered(store, edit, 0, 2, tmp_path / "out.mp4")) == [*range(74, 24, -1)]


@pytest.mark.parametrize(
    ("name", "mode"), [("a.jpg", "RGB"), ("a.jpg", "L"), ("a.png", "P"), ("a.bmp", "RGB")]
)
def test_a_photo_of_an_odd_size_is_cropped_like_a_video(store, tmp_path, name, mode):
    photo = Image.new("RGB", (333, 187), "black")
    photo.paste("white", (0, 0, 333, 93))
    photo.convert(mode).save(tmp_path / name)
    edit = edit_of(tmp_path, [placed(tmp_path / name, 0, 2, 0)])
    framing = one_shot(90, 160, pane(Rect(0.7, 0, 1, 1)))
    images = decode_video(rendered(store, edit, 0, 2, tmp_path / "out.mp4", framing=framing))
    assert len(images) == 50
    assert images[-1][[5, 75, 85, 155], -1, 0] == pytest.approx([255, 255, 0, 0], abs=6)


def test_lost_frames_are_black_and_reported(store, tmp_path):
    path = write(tmp_path / "a.mp4", take(1, 200))
    with av.open(str(path)) as container:
        packets = [(packet.pos, packet.size) for packet in container.demux() if packet.size]
    with path.open("r+b") as file:
        for position, size in packets[50:150]:
            file.seek(position)
            file.write(bytes(size))
    result = render_to(tmp_path / "out.mp4", store, path, [(0, 8)])
    images = decode_video(tmp_path / "out.mp4")
    assert [images[n].max() < 5 for n in (40, 100, 160)] == [False, True, False]
    assert [entry.path for entry in result.skipped] == [path]


def test_cancelling_leaves_no_file_behind(store, counter, tmp_path):
    task = Task(ProgressReporter(lambda progress: progress.stage == "Rendering" and task.cancel()))
    with pytest.raises(CancelledError):
        render_to(tmp_path / "out.mp4", store, counter, [(0, 20)], task)
    assert not (tmp_path / "out.mp4").read_bytes() and not list(cache_folder().glob("*.partial"))


def test_removed_words_leave_the_captions_and_the_rest_move(store, tmp_path, monkeypatch):
    words = [Word(1, 1.4, " Hello."), Word(2, 2.4, " Um."), Word(5, 5.4, " Goodbye.")]
    monkeypatch.setattr(pipeline, "heard_words", lambda *_: words)
    path = write(tmp_path / "a.mp4", solid_frames(0, 175))
    options = {"captions": CaptionOptions(), "without_words": False}
    result = render_to(tmp_path / "out.mp4", store, path, [(0, 1.6), (2.6, 7)], **options)
    cues = [(cue.start, cue.text) for cue in pysubs2.SSAFile.from_string(result.subtitles)]
    assert cues == [(1000, "Hello."), (4000, "Goodbye.")]
    images = decode_video(tmp_path / "out.mp4")
    shown = [images[round(25 * second)].max() > 128 for second in (0.5, 1.2, 3.2, 4.2, 5.9)]
    assert shown == [False, True, False, True, False]


def test_a_title_opens_a_video_without_captions(store, tmp_path):
    path = write(tmp_path / "a.mp4", solid_frames(0, 250))
    images = decode_video(rendered(store, path, 1, 10, tmp_path / "out.mp4", title="A title"))
    assert images[12].max() > 128 and images[-1].max() < 5


def shots(*edges, panes=()):
    return Framing(90, 160, tuple(FramedShot(span(*e), Layout.FIT, panes) for e in edges))


@pytest.mark.parametrize(
    ("spans", "framing", "reason"),
    [
        ([], None, "at least one range"),
        ([(1, 1)], None, "to render at 0:01"),
        ([(0, 1), (30, 31)], None, "to render at 0:30"),
        ([(0, 1)], one_shot(91, 160), "must be even"),
        ([(0, 1)], shots(), "needs shots"),
        ([(0, 1)], shots((0, 2), (1, 3)), "do not overlap"),
        ([(0, 5)], shots((0, 2), (3, 5)), "no shot at 0:02"),
        ([(0, 1)], shots((0, 1), panes=(Pane(WHOLE_FRAME, ()),)), "needs a place and a crop"),
        ([(0, 1)], one_shot(90, 160, pane(Rect(0, 0, np.nan, 1))), "needs a place and a crop"),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(store, counter, tmp_path, spans, framing, reason):
    with pytest.raises(BadRequestError, match=reason):
        render_to(tmp_path / "out.mp4", store, counter, spans, framing=framing)


@pytest.mark.parametrize("framing", [None, one_shot(90, 160, pane(Rect(0.3, 0.3, 0.4, 0.6)))])
@pytest.mark.parametrize(
    ("size", "pixel_format", "matrix", "is_tagged", "is_full_range"),
    [
        ((1280, 720), "yuv420p", 1, False, False),
        ((WIDTH, HEIGHT), "yuv420p", 5, False, False),
        ((1280, 720), "yuv420p", 5, True, True),
        ((WIDTH, HEIGHT), "yuv420p", 1, True, True),
        ((WIDTH, HEIGHT), "yuv422p10le", 1, True, False),
    ],
)
def test_colours_are_kept(
    store, tmp_path, framing, size, pixel_format, matrix, is_tagged, is_full_range
):
    colour, path = (220, 40, 90), tmp_path / "a.mp4"
    levels = ColorRange.JPEG if is_full_range else ColorRange.MPEG
    frame = av.VideoFrame.from_ndarray(np.full((*size[::-1], 3), colour, np.uint8), "rgb24")
    frame = frame.reformat(format=pixel_format, dst_colorspace=matrix, dst_color_range=levels)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, width=size[0], height=size[1])
        stream.pix_fmt = pixel_format
        if is_tagged:
            stream.codec_context.colorspace, stream.codec_context.color_range = matrix, levels
        for frame.pts in range(3):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    (image,) = decode_video(rendered(store, path, 0, 0.04, tmp_path / "out.mp4", framing=framing))
    assert image[40, 40] == pytest.approx(colour, abs=6)


def test_a_turned_video_comes_out_upright_in_square_pixels(store, tmp_path):
    frame = solid_frames(0, 1)[0]
    frame[:, : WIDTH // 2] = 200, 30, 30
    path = write(tmp_path / "a.mp4", [frame] * 10, rotation=90, pixel_aspect=F(3, 2))
    image = decode_video(rendered(store, path, 0, 0.4, tmp_path / "out.mp4"))[0]
    assert image.shape == (480, 180, 3)
    assert image[100, 90] == pytest.approx([0, 0, 0], abs=4)
    assert image[400, 90] == pytest.approx([200, 30, 30], abs=4)


def test_dropped_frames_are_held_so_that_the_rate_is_constant(store, tmp_path):
    ticks = [0, 3, 6, *range(9, 60)]
    path = write(tmp_path / "vfr.mp4", numbered(take(1, len(ticks))), 30, ticks=ticks)
    images = decode_video(rendered(store, path, F(2, 30), F(11, 30), tmp_path / "out.mp4"))
    assert [number_in(image) for image in images] == [0, 1, 1, 1, 2, 2, 2, 3, 4]


def test_real_hdr_comes_out_as_ordinary_video_with_its_colour(store, data, tmp_path):
    source = data / "camera" / "hdr10_vfr.mp4"
    path = rendered(store, source, 0, 0.1, tmp_path / "out.mp4")
    with av.open(str(path)) as container, av.open(str(source)) as original:
        frame, pale = next(container.decode(video=0)), next(original.decode(video=0))
        assert (frame.color_trc, frame.format.name) == (ColorTrc.BT709, "yuv420p")
        ours, theirs = (np.ptp(f.to_ndarray(format="rgb24"), axis=2).mean() for f in (frame, pale))
    assert ours > 1.3 * theirs
