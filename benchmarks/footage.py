"""Makes benchmark footage from real films with `ffmpeg`, encoded as cameras and editors do.

Each function returns the path of what it made, and reuses the files of an earlier run.
"""

import math
import subprocess
import tempfile
import textwrap
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pysubs2
from PIL import Image, ImageDraw

from benchmarks.films import Film
from nextcut_proto.time import Span

_TAKE_SECONDS = (10, 20, 10, 40, 20)
_SLIDE_SECONDS = 13
_VOICE_SECONDS, _ESPEAK_RATE = 720, 22050


@dataclass(frozen=True)
class Encoding:
    """A frame size, a codec with its `ffmpeg` options, and a keyframe interval."""

    name: str
    size: str
    codec: str
    keyframe_seconds: int
    # At most this much of each film is encoded.
    seconds: int = 3600


_H264 = "libx264 -preset superfast -g 1000 -sc_threshold 0"
_HEVC = "libx265 -preset ultrafast -x265-params log-level=none:scenecut=0:open-gop=0"
FULL_HD = Encoding("1080p H.264", "1920:1080", f"{_H264} -b:v 12M", 2)
LONG_GOP = Encoding("1080p H.264, 10 s GOP", "1920:1080", f"{_H264} -b:v 12M", 10, seconds=240)
ULTRA_HD = Encoding("4K HEVC", "3840:2160", f"{_HEVC} -b:v 45M", 2, seconds=6)
SMALL_LONG_GOP = Encoding("360p H.264, 10 s GOP", "640:360", f"{_H264} -crf 23", 10)
# x264's defaults put a keyframe on each cut, and use three references.
DOWNLOAD = Encoding("download", "1920:1080", "libx264 -preset veryfast -refs 3 -g 240", 3600, 60)
RECORDING = Encoding(
    "recording", "1920:1080", "libx264 -preset veryfast -bf 0 -g 1000 -sc_threshold 0", 10, 60
)
SMALL_RECORDING = replace(RECORDING, name="360p recording", size="640:360")
SMALL = Encoding("360p H.264", "640:360", f"{_H264} -b:v 1500k", 2)


def ffmpeg(*arguments: object) -> None:
    """Runs `ffmpeg` quietly, overwriting its output, and raises if it fails."""
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)], check=True)


@contextmanager
def _atomic_output(path: Path) -> Iterator[Path]:
    """Yields a temporary path that then becomes `path`, so a stopped run leaves no partial file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"partial-{path.name}")
    yield partial
    partial.rename(path)


def encode_film(film: Film, encoding: Encoding, work: Path) -> Path:
    """Encodes a film with a fixed GOP, so that no keyframe gives a cut away."""
    if not (path := work / encoding.name / f"{film.path.stem}.mp4").exists():
        with _atomic_output(path) as partial:
            ffmpeg("-i", film.path, *_ffmpeg_options(encoding), partial)
    return path


def join_clips(clips: list[Path], encoding: Encoding, path: Path) -> Path:
    """Encodes clips of one format end to end, with their sound."""
    if not path.exists():
        with _atomic_output(path) as partial:
            inputs = _concatenation(clips, path.with_suffix(".txt"))
            ffmpeg(*inputs, *_ffmpeg_options(encoding), partial)
    return path


def make_call(presenters: Path, work: Path, encoding: Encoding = RECORDING) -> Path:
    """Makes a minute of a call's recording from a folder of clips of someone talking."""
    return join_clips(sorted(presenters.glob("*.mp4")), encoding, work / encoding.name / "call.mp4")


def make_steady_call(presenters: Path, work: Path) -> Path:
    """Makes a call without any cut, from four seconds of a clip that play back and forth."""
    if not (path := work / RECORDING.name / "steady-call.mp4").exists():
        with _atomic_output(path) as partial:
            clip = sorted(presenters.glob("*.mp4"))[1]
            graph = (
                "[0:v]trim=6:10,setpts=PTS-STARTPTS,split[a][b];[b]reverse[c];[a][c]concat,"
                f"loop=2:240,setpts=N/30/TB,fps=30,scale={RECORDING.size}[v]"
            )
            streams = "-filter_complex", graph, "-map", "[v]", "-map", "0:a"
            ffmpeg("-i", clip, *streams, *_codec_options(RECORDING), "-t", 20, partial)
    return path


def add_jump_cuts(call: Path) -> Path:
    """Makes a small recording of a call's picture, which skips 20 of every 67 frames."""
    if not (path := call.with_stem("jump-cuts")).exists():
        with _atomic_output(path) as partial:
            skipping = "select='lt(mod(n,67),47)',setpts=N/FRAME_RATE/TB"
            ffmpeg("-i", call, "-an", "-vf", skipping, *_codec_options(SMALL_RECORDING), partial)
    return path


def make_screen_recording(call: Path, text: str) -> Path:
    """Makes a recording of slides that show `text`, with the call small in a corner."""
    if not (path := call.with_stem("screen")).exists():
        with _atomic_output(path) as partial, tempfile.TemporaryDirectory() as slides:
            lines = textwrap.wrap(text, 50)
            for number in range(math.ceil(RECORDING.seconds / _SLIDE_SECONDS)):
                slide, page = Image.new("RGB", (1920, 1080), "white"), lines[8 * number :][:8]
                ImageDraw.Draw(slide).text((120, 100), "\n".join(page), "navy", font_size=64)
                slide.save(Path(slides, f"{number}.png"))
            graph = "[0]format=yuv420p,fps=30[a];[1]scale=384:216[b];[a][b]overlay=1500:830"
            ffmpeg(
                *("-framerate", f"1/{_SLIDE_SECONDS}", "-i", Path(slides, "%d.png"), "-i", call),
                *("-filter_complex", graph, *_codec_options(RECORDING), partial),
            )
    return path


def make_excerpt(video: Path, start: int, seconds: int, path: Path) -> Path:
    """Copies part of a video without re-encoding it. `start` should be on a keyframe.

    The file's name goes into its metadata, so that no two excerpts share a cache entry.
    """
    if not path.exists():
        with _atomic_output(path) as partial:
            metadata = ("-metadata", f"title={path.stem}")
            ffmpeg("-ss", start, "-i", video, "-t", seconds, "-c", "copy", *metadata, partial)
    return path


def make_takes(films: list[Film], encoding: Encoding, work: Path) -> Path:
    """Makes a folder of consecutive clips of 10 to 40 seconds that cover the films."""
    folder, lengths = work / encoding.name / "takes", cycle(_TAKE_SECONDS)
    for film in films:
        video, start = encode_film(film, encoding, work), 0
        while start + (length := next(lengths)) <= min(film.valid_until, encoding.seconds):
            make_excerpt(video, start, length, folder / f"{film.path.stem}-{start:03}.mp4")
            start += length
    return folder


def loop_video(video: Path, seconds: int) -> Path:
    """Makes a video that repeats `video` for `seconds`."""
    if not (path := video.with_stem(f"{video.stem}-{seconds}s")).exists():
        with _atomic_output(path) as partial:
            ffmpeg("-stream_loop", -1, "-i", video, "-t", seconds, "-c", "copy", partial)
    return path


def add_voice_over(video: Path, text: str, seconds: int) -> Path:
    """Makes a copy of the start of a video, whose audio is `espeak-ng` reading `text`."""
    if not (path := video.with_stem(f"{video.stem}-spoken")).exists():
        with _atomic_output(path) as partial:
            voice = partial.with_suffix(".wav")
            subprocess.run(["espeak-ng", "-s", "160", "-w", voice], input=text.encode(), check=True)
            streams = ("-map", "0:v", "-map", "1:a", "-c:v", "copy", "-ar", 48000, "-ac", 2)
            ffmpeg("-i", video, "-i", voice, *streams, "-t", seconds, partial)
            voice.unlink()
    return path


def make_talk(video: Path, talks: Path, seconds: int, work: Path) -> tuple[Path, Path]:
    """Returns a recording that repeats `video` under a voice for `seconds`, and its subtitles.

    The voice reads the subtitles for 12 minutes. It then repeats itself, and they go on with other
    words, but with the same pauses.
    """
    path = work / "talk" / f"{video.parent.name} {video.stem} {seconds}s.mp4"
    if not path.exists():
        voice = _read_aloud(_write_subtitles(talks, _VOICE_SECONDS, work))
        with _atomic_output(path) as partial:
            inputs = "-stream_loop", -1, "-i", video, "-stream_loop", -1, "-i", voice
            ffmpeg(*inputs, "-map", "0:v", "-map", "1:a", "-c", "copy", "-t", seconds, partial)
    return path, _write_subtitles(talks, seconds, work)


def _write_subtitles(talks: Path, seconds: int, work: Path) -> Path:
    """Writes the words of a folder of subtitles, at the first one's times over and over."""
    files = [pysubs2.load(str(talk)) for talk in sorted(talks.glob("*.srt"))]
    words = (word for file in files for cue in file for word in cue.plaintext.split())
    written, period = pysubs2.SSAFile(), 1000 * _VOICE_SECONDS
    for offset in range(0, 1000 * seconds, period):
        for cue in (cue for cue in files[0] if cue.end <= min(period, 1000 * seconds - offset)):
            text = " ".join(islice(words, len(cue.plaintext.split())))
            written.append(pysubs2.SSAEvent(offset + cue.start, offset + cue.end, text))
    with _atomic_output(path := work / "talk" / f"{seconds}s.srt") as partial:
        written.save(str(partial))
    return path


def _read_aloud(subtitles: Path) -> Path:
    """Has `espeak-ng` read each subtitle at its time, so that the pauses are the talk's own."""
    if not (path := subtitles.with_suffix(".m4a")).exists():
        samples = np.zeros(_VOICE_SECONDS * _ESPEAK_RATE, "<i2")
        with _atomic_output(path) as partial, tempfile.TemporaryDirectory() as scratch:
            line, whole = Path(scratch, "line.wav"), Path(scratch, "whole.raw")
            for cue in pysubs2.load(str(subtitles)):
                subprocess.run(["espeak-ng", "-w", line], input=cue.plaintext.encode(), check=True)
                with wave.open(str(line)) as file:
                    spoken = np.frombuffer(file.readframes(file.getnframes()), "<i2")
                room = samples[cue.start * _ESPEAK_RATE // 1000 :][: len(spoken)]
                room[:] = spoken[: len(room)]
            samples.tofile(whole)
            ffmpeg("-f", "s16le", "-ar", _ESPEAK_RATE, "-i", whole, "-ar", 48000, "-ac", 2, partial)
    return path


def make_live_action(films: list[Film], sound: Path, work: Path) -> Path:
    """Joins films without re-encoding them, with the audio of `sound` in place of their own."""
    if not (path := work / FULL_HD.name / "live-action.mp4").exists():
        with _atomic_output(path) as partial:
            parts = [partial.with_stem(f"part-{number}") for number in range(len(films))]
            for film, part in zip(films, parts, strict=True):
                ffmpeg("-i", encode_film(film, FULL_HD, work), "-an", "-c", "copy", part)
            inputs = *_concatenation(parts, path.with_suffix(".txt")), "-i", sound
            ffmpeg(*inputs, "-map", "0:v", "-map", "1:a", "-c", "copy", "-shortest", partial)
            for part in parts:
                part.unlink()
    return path


def _concatenation(clips: list[Path], listing: Path) -> list[object]:
    """Writes a listing of clips, and returns the options that read them as one input."""
    quoted = (str(clip.resolve()).replace("'", r"'\''") for clip in clips)
    listing.write_text("".join(f"file '{name}'\n" for name in quoted))
    return ["-f", "concat", "-safe", 0, "-i", listing]


def make_single_shot_takes(films: list[Film], work: Path) -> Path:
    """Makes a folder of raw takes: each shot that has six seconds or more between keyframes."""
    folder = work / FULL_HD.name / "shots"
    for film in films:
        for start, end in film.shots:
            first, last = 2 * math.ceil(start / 2), 2 * math.floor(min(end, film.valid_until) / 2)
            if last - first >= 6:
                path = folder / f"{film.path.stem}-{first:03}.mp4"
                make_excerpt(encode_film(film, FULL_HD, work), first, last - first, path)
    return folder


def make_many_clips(
    films: list[Film], count: int, work: Path, encoding: Encoding = FULL_HD
) -> Path:
    """Makes a folder of `count` clips of four seconds, which overlap and recur if they are many."""
    folder = work / encoding.name / f"{count} clips"
    starts = [(film, start) for film in films for start in range(0, int(film.valid_until) - 4, 2)]
    for number in range(count):
        # Spread evenly over the films, so that a small bin has the same mix as a large one.
        film, start = starts[number * len(starts) // count]
        make_excerpt(
            encode_film(film, encoding, work), start, 4, folder / f"{count}-{number:04}.mp4"
        )
    return folder


def make_large_bin(films: list[Film], count: int, work: Path) -> Path:
    """Makes a folder of `count` small clips of four seconds, which are the films over and over."""
    folder = work / SMALL.name / f"bin of {count}"
    if not folder.exists():
        with _atomic_output(folder) as partial:
            partial.mkdir(exist_ok=True)
            for number, film in enumerate(cycle(films)):
                if len(clips := sorted(partial.iterdir())) >= count:
                    break
                # The title keeps any two clips from sharing a cache entry.
                ffmpeg(
                    *("-i", encode_film(film, SMALL, work), "-t", film.valid_until // 4 * 4 - 0.2),
                    *("-c", "copy", "-metadata", f"title={number}", "-f", "segment"),
                    *("-segment_time", 4, "-segment_time_delta", 0.1, "-reset_timestamps", 1),
                    partial / f"{number:03}-%03d.mp4",
                )
            for clip in clips[count:]:
                clip.unlink()
    return folder


def extract_shot(film: Film, span: Span, work: Path) -> Path:
    """Encodes one shot of a film as a small file of its own."""
    path = work / SMALL.name / "shots" / f"{film.path.stem}-{float(span.start):07.2f}.mp4"
    if not path.exists():
        with _atomic_output(path) as partial:
            # A frame is left out at each end, because the labels can be a frame out.
            ends = "-ss", float(span.start) + 0.05, "-t", float(span.duration) - 0.1
            ffmpeg(*ends, "-i", film.path, *_ffmpeg_options(SMALL), partial)
    return path


def _ffmpeg_options(encoding: Encoding) -> list[object]:
    size = encoding.size
    filters = f"scale={size}:force_original_aspect_ratio=increase,crop={size},setsar=1"
    return ["-vf", filters, *_codec_options(encoding)]


def _codec_options(encoding: Encoding) -> list[object]:
    return [
        *("-t", encoding.seconds, "-c:a", "aac", "-ar", 48000),
        *("-force_key_frames", f"expr:gte(t,n_forced*{encoding.keyframe_seconds})"),
        *("-c:v", *encoding.codec.split()),
    ]
