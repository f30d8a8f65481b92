"""Generates small video and audio files, and burns frame numbers in so that tests can read them
back.
"""

import wave
from fractions import Fraction

import av
import cv2
import numpy as np

WIDTH, HEIGHT = 320, 180
SOUND_RATE = 48_000
NTSC = Fraction(30000, 1001)
FILM = Fraction(24000, 1001)
_BITS, _CELL = 16, 8


def scene(seed, width=2 * WIDTH, height=2 * HEIGHT):
    """Returns an image whose shapes and colours depend on the seed."""
    random = np.random.default_rng(seed)

    def colour():
        hsv = [(seed * 47 + random.integers(24)) % 180, *random.integers((120, 50), 256)]
        return cv2.cvtColor(np.uint8([[hsv]]), cv2.COLOR_HSV2RGB)[0, 0].tolist()

    picture = np.full((height, width, 3), colour(), np.uint8)
    for _ in range(150):
        at = random.integers((width, height)).tolist()
        to = (at + random.integers(-90, 90, 2)).tolist()
        size = int(random.integers(6, 40))
        match seed % 5:
            case 0:
                cv2.circle(picture, at, size, colour(), -1)
            case 1:
                cv2.rectangle(picture, at, to, colour(), -1)
            case 2:
                cv2.line(picture, at, to, colour(), size // 4)
            case 3:
                cv2.putText(picture, "AXE"[size % 3], at, 0, size / 12, colour(), 5)
            case 4:
                corner = (at + random.integers(-90, 90, 2)).tolist()
                cv2.fillPoly(picture, [np.array([at, to, corner])], colour())
    return picture


def take(seed, count, shake=0, speed=0.25):
    """Returns the frames of a slow pan over a scene. `shake` is in pixels, `speed` in pixels a
    frame.
    """
    picture, random = scene(seed), np.random.default_rng(0)
    frames = []
    for number in range(count):
        pan = abs((number * speed + 100) % 200 - 100)
        left, top = (int(v) for v in (60 + pan, 90) + shake * random.uniform(-1, 1, 2))
        frames.append(picture[top : top + HEIGHT, left : left + WIDTH].copy())
    return frames


def sign(count, shake=0, seed=50):
    """SigLIP reads, so a take of a word stands in for a take of the thing."""
    image, random = scene(seed), np.random.default_rng(0)
    image[110:250] = 255
    cv2.putText(image, "COFFEE", (190, 203), cv2.FONT_HERSHEY_DUPLEX, 2.3, (0, 0, 0), 6)
    corners = (np.array([160, 90]) + shake * random.uniform(-1, 1, (count, 2))).astype(int)
    return [image[top : top + HEIGHT, left : left + WIDTH].copy() for left, top in corners]


def solid_frames(colour, count):
    return [np.full((HEIGHT, WIDTH, 3), colour, np.uint8) for _ in range(count)]


def blurred(frames):
    return [cv2.GaussianBlur(frame, (0, 0), 5) for frame in frames]


def crossfade(before, after):
    """Returns a dissolve from one run of frames to another of the same length."""
    shares = (np.arange(len(before)) + 0.5) / len(before)
    return [
        cv2.addWeighted(a, 1 - s, b, s, 0) for a, b, s in zip(before, after, shares, strict=True)
    ]


def numbered(frames):
    """Yields the frames, each with its index burnt in binary into a strip along the bottom."""
    for number, frame in enumerate(frames):
        frame = frame.copy()
        for bit in range(_BITS):
            frame[-_CELL:, bit * _CELL : (bit + 1) * _CELL] = 255 * (number >> bit & 1)
        yield frame


def number_in(frame):
    """Reads the index that `numbered` burnt into a frame."""
    cells = frame[-_CELL // 2, _CELL // 2 : _BITS * _CELL : _CELL].mean(axis=1)
    return sum(int(cell > 128) << bit for bit, cell in enumerate(cells))


def numbers_shown_at(path, seconds):
    """Returns the burnt-in number of the frame that a player shows at each of these times."""
    with av.open(str(path)) as container:
        frames = [
            (f.pts * f.time_base, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)
        ]
    shown = [(time - frames[0][0], number_in(picture)) for time, picture in frames]
    return [
        max(entry for entry in shown if entry[0] <= time + Fraction(1, 1000))[1] for time in seconds
    ]


def decode_video(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def decode_audio(path):
    """Returns the samples of the first audio stream, with the shape (channels, samples)."""
    with av.open(str(path)) as container:
        return np.concatenate([frame.to_ndarray() for frame in container.decode(audio=0)], axis=1)


def tone(seconds, pitch=440):
    return 0.3 * np.sin(2 * np.pi * pitch * np.arange(int(seconds * SOUND_RATE)) / SOUND_RATE)


def write(
    path,
    frames=None,
    rate=25,
    *,
    sounds=(),
    ticks=None,
    timecode=None,
    created=None,
    rotation=0,
    pixel_aspect=None,
    keyframe_every=50,
    codec="libx264",
):
    """Encodes a media file and returns its path.

    `ticks` are the frames' timestamps, in frames. Each item of `sounds` is one audio stream: either
    samples, or a list of (start second, samples).
    """
    with av.open(str(path), "w") as container:
        if timecode:
            container.metadata["timecode"] = timecode
        if created:
            container.metadata["creation_time"] = created
        video = None
        if frames is not None:
            options = {"preset": "veryfast", "crf": "20", "sc_threshold": "0"}
            video = container.add_stream(codec, rate, options if codec == "libx264" else {})
            video.width, video.height = WIDTH, HEIGHT
            video.codec_context.gop_size = keyframe_every
            if codec == "prores_ks":
                video.pix_fmt = "yuv422p10le"
            elif codec != "libx264":
                video.bit_rate = 2_000_000
            if rotation:
                video.set_display_rotation(rotation)
            if pixel_aspect:
                video.codec_context.sample_aspect_ratio = pixel_aspect
        sound_codec = "pcm_s16le" if path.suffix in (".mkv", ".wav") else "aac"
        tracks = [container.add_stream(sound_codec, SOUND_RATE, layout="stereo") for _ in sounds]
        for number, picture in enumerate(frames or ()):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = ticks[number] if ticks else number, 1 / Fraction(rate)
            container.mux(video.encode(frame))
        if video:
            container.mux(video.encode())
        for track, sound in zip(tracks, sounds, strict=True):
            for second, samples in sound if isinstance(sound, list) else [(0, sound)]:
                _encode_sound(container, track, second, samples)
            container.mux(track.encode())
    return path


def write_channels(path, columns):
    """Writes a WAV file that assigns no speaker to any channel, as a field recorder does."""
    with wave.open(str(path), "w") as file:
        file.setparams((len(columns), 2, SOUND_RATE, 0, "NONE", ""))
        file.writeframes((np.stack(columns, 1) * 32767).astype("<i2").tobytes())
    return path


def _encode_sound(container, track, second, samples):
    for start in range(0, len(samples), 4800):
        both = np.stack([samples[start : start + 4800]] * 2).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(both, format="fltp", layout="stereo")
        frame.sample_rate, frame.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
        frame.pts = int(second * SOUND_RATE) + start
        container.mux(track.encode(frame))
