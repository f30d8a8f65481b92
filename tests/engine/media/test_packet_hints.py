"""Tests what the sizes of packets rule out, and that they rule out nothing that is there."""

from fractions import Fraction as F

import av
import cv2
import numpy as np
import pytest

from clips import HEIGHT, WIDTH, solid_frames, take
from nextcut_engine.media.container import open_media
from nextcut_engine.media.packet_hints import NotingReader
from nextcut_engine.media.probe import probe
from nextcut_proto.time import Span

RATE = 10
PLAIN = {"bf": "0", "crf": "20"}
PADDED = {"bf": "0", "b": "2M", "maxrate": "2M", "bufsize": "2M", "nal-hrd": "cbr"}


def speaker(seed, seconds, left=40):
    """Returns the frames of a still view in which one patch keeps changing."""
    frames, random = take(seed, seconds * RATE, speed=0), np.random.default_rng(left)
    for frame in frames:
        frame[60:140, left : left + 80] = 0
        frame[80:104, left + 28 : left + 52] = random.integers(256, size=(24, 24, 1))
    return frames


def hints_of(tmp_path, frames, options):
    path = tmp_path / "call.mkv"
    with av.open(str(path), "w") as container:
        options = options | {"preset": "veryfast", "g": "100", "sc_threshold": "0"}
        stream = container.add_stream("libx264", RATE, options, width=WIDTH, height=HEIGHT)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    source = probe(path)
    with open_media(path) as container:
        reader = NotingReader(source, container)
        assert len(list(reader.packets())) == len(frames)
        return reader.hints()


def steady_seconds(hints):
    return [second for second in range(20) if hints.rules_out_transitions(Span(*2 * [F(second)]))]


def test_a_cut_a_jump_cut_and_a_keyframe_are_never_ruled_out(tmp_path):
    frames = speaker(1, 4) + speaker(1, 11, left=120) + speaker(2, 5)
    hints = hints_of(tmp_path, frames, PLAIN)
    assert set(range(20)) - set(steady_seconds(hints)) == {0, 4, 10, 15}
    assert hints.rules_out_transitions(Span(F(5), F(9)))
    assert not hints.rules_out_transitions(Span(F(3), F(5)))


def test_neither_end_of_a_dissolve_is_ruled_out(tmp_path):
    shares = np.interp(np.arange(20 * RATE) / RATE, (4, 6), (0, 1))
    frames = [
        cv2.addWeighted(a, 1 - share, b, share, 0)
        for a, b, share in zip(speaker(1, 20), speaker(2, 20), shares, strict=True)
    ]
    steady = set(steady_seconds(hints_of(tmp_path, frames, PLAIN)))
    assert steady >= {2, 8} and not steady & {4, 5, 6}


@pytest.mark.parametrize("options", [{"bf": "2"}, PADDED])
def test_b_frames_and_a_constant_bit_rate_could_hide_a_cut(tmp_path, options):
    assert not steady_seconds(hints_of(tmp_path, speaker(1, 20), options))


@pytest.mark.parametrize("options", [PLAIN, {"bf": "2", "crf": "20"}, PADDED])
def test_black_is_never_ruled_out(tmp_path, options):
    frames = speaker(1, 4) + solid_frames(0, 3 * RATE) + speaker(1, 5)
    hints = hints_of(tmp_path, frames, options)
    assert not hints.rules_out_blanks(Span(F(4), F(7)))
    assert not hints.rules_out_blanks(Span(F(2), F(9)))
    assert hints.rules_out_blanks(Span(F(8), F(11))) == (options is not PADDED)
