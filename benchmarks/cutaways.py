"""Measures which sentences of a talk get a cutaway, and whether `--about` works in other languages.

    python -m benchmarks.cutaways DATA PHOTOS [SHEETS] [--tuning]

DATA holds `bin/`, `footage/`, `presenter/` and `podcasts/`, and PHOTOS is the folder that
scripts/gather_scale_photos.py fills. The talks of `cutaway_talks.txt` are spoken by espeak-ng, and
have subtitles. SHEETS is a folder for a contact sheet of each English one. `--tuning` measures the
talks that the settings were chosen on instead.
"""

import io
import math
import re
import subprocess
import sys
import wave
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import opentimelineio as otio
import pysubs2
from PIL import Image, ImageDraw

from benchmarks.command import run_json, scratch_folder
from benchmarks.stopwatch import PeakMemory, cpu_seconds
from nextcut_training.stories.podcasts import read_show

_VOICES = {"English": "en-us", "German": "de", "Spanish": "es", "Chinese": "cmn"}
_NAMING = ("plain", "indirect")
# Shows that nothing was trained on.
_SHOWS = ("ladybug", "ship-it", "zh-shen-yifei")
_SECONDS, _PAUSE_SECONDS, _RATE, _SAMPLE_RATE = 600, 0.4, 25, 22_050
_WORDS_A_MINUTE, _HOUR = "175", 3600
_QUERY_LANGUAGES = "English German Spanish Russian Chinese Japanese Arabic Hindi"
_QUERIES = {
    "beach": "beach|Strand|playa|пляж|海滩|ビーチ|شاطئ|समुद्र तट",
    "iceland": "waterfall|Wasserfall|cascada|водопад|瀑布|滝|شلال|झरना",
    "city": "skyscrapers|Hochhäuser|rascacielos|небоскрёбы|摩天大楼|高層ビル|ناطحات سحاب|इमारतें",
    "dinner": "candles|Kerzen|velas|свечи|蜡烛|ろうそく|شموع|मोमबत्ती",
    "city_06": "pool|Schwimmbad|piscina|бассейн|游泳池|プール|مسبح|स्विमिंग पूल",
}


@dataclass(frozen=True)
class Line:
    """A sentence with its label. The times are known once it has been spoken."""

    kind: str
    # As in the file of talks.
    footage: Sequence[str]
    text: str
    start: float = 0
    end: float = 0
    # When the word in brackets starts.
    named_at: float = 0

    def overlap(self, cutaway: dict[str, Any]) -> float:
        """Returns for how many seconds a cutaway plays during the sentence."""
        end = cutaway["at"] + cutaway["end"] - cutaway["start"]
        return float(min(self.end, end) - max(self.start, cutaway["at"]))

    def is_shown_by(self, cutaway: dict[str, Any]) -> bool:
        """Whether a cutaway is of the footage that the sentence is labelled with."""
        middle = (cutaway["start"] + cutaway["end"]) / 2
        for name, _, times in (label.partition("@") for label in self.footage):
            first, last = map(float, (times or "0-inf").split("-"))
            if Path(cutaway["path"]).name.startswith(name) and first <= middle <= last:
                return True
        return False


def read_talks(path: Path) -> Iterator[tuple[str, list[str], str, list[Line]]]:
    """Yields the name, the bin, the language and the lines of each talk in each language."""
    for talk in path.read_text(encoding="utf-8").split("\n= ")[1:]:
        heading, *lines = filter(None, talk.splitlines())
        name, *bin = heading.split()
        rows = [[cell.strip() for cell in line.split("|")] for line in lines]
        for column, language in enumerate(_VOICES, 2):
            yield name, bin, language, [Line(row[0], row[1].split(), row[column]) for row in rows]


def _say(text: str, language: str) -> bytes:
    """Returns the samples of a text, without the silence at its end."""
    command = ["espeak-ng", "--stdout", "-s", _WORDS_A_MINUTE, "-v", _VOICES[language], text or " "]
    said = subprocess.run(command, capture_output=True, check=True).stdout[44:]
    return np.trim_zeros(np.frombuffer(said, np.int16), "b").tobytes()


def _speak(lines: Sequence[Line], language: str, path: Path) -> list[Line]:
    """Writes the lines as a WAV file, and returns them with their times."""
    pause = bytes(2 * int(_PAUSE_SECONDS * _SAMPLE_RATE))
    samples, timed = pause, []
    for line in lines:
        text, start = re.sub(r"[][]", "", line.text), len(samples)
        named = start + len(_say(line.text.partition("[")[0], language))
        samples += _say(text, language)
        first, end, at = (n / 2 / _SAMPLE_RATE for n in (start, len(samples), named))
        timed.append(replace(line, text=text, start=first, end=end, named_at=at))
        samples += pause
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, _SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(samples)
    return timed


def _ffmpeg(*arguments: object) -> bytes:
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def bin_files(patterns: Sequence[str], data: Path, photos: Path, folder: Path) -> Iterator[Path]:
    """Yields the files of a talk's bin. The start of a film is copied into `folder`."""
    for pattern, _, seconds in (pattern.partition("@") for pattern in patterns):
        name = pattern.removeprefix("photos/")
        for path in sorted((data if name == pattern else photos).glob(name)):
            if seconds:
                _ffmpeg("-i", path, "-t", seconds, "-an", "-c", "copy", folder / path.name)
            yield folder / path.name if seconds else path


def _silent_presenter(data: Path, folder: Path) -> Path:
    """Writes a long video of the presenter, which all talks share so that it is indexed once."""
    once, looped = folder / "once.mp4", folder / "presenter.mp4"
    source = data / "presenter/presenter_apple.mp4"
    picture = "-an", "-r", _RATE, "-g", 2 * _RATE, "-threads", 1
    # Forwards and then backwards, it loops without a jump cut.
    there_and_back = "scale=320:180,split[a][b];[b]reverse[c];[a][c]concat"
    # The clip opens on a title, which no cutaway would cover.
    _ffmpeg("-ss", 5, "-t", 8, "-i", source, "-filter_complex", there_and_back, *picture, once)
    _ffmpeg("-stream_loop", -1, "-i", once, "-t", _SECONDS + 5, "-c", "copy", looped)
    return looped


def _cutaways(
    lines: Sequence[Line], picture: Path, sound: Path | None, bin: Sequence[Path]
) -> list[dict[str, Any]]:
    """Runs the command on a timeline of the picture and the sound, with the lines as subtitles."""
    timeline, subtitles = otio.schema.Timeline("talk"), pysubs2.SSAFile()
    # A longer talk plays the same files several times.
    repeats = math.ceil(lines[-1].end / _SECONDS)
    count = int((lines[-1].end + _PAUSE_SECONDS) / repeats * _RATE)
    whole = otio.opentime.TimeRange(*(otio.opentime.RationalTime(n, _RATE) for n in (0, count)))
    for kind, path in {"Video": picture, "Audio": sound}.items():
        if path:
            clip = otio.schema.Clip(kind, otio.schema.ExternalReference(str(path)), whole)
            clips = [clip.clone() for _ in range(repeats)]
            timeline.tracks.append(otio.schema.Track(children=clips, kind=kind))
    subtitles.events = [
        pysubs2.SSAEvent(round(1000 * line.start), round(1000 * line.end), line.text)
        for line in lines
    ]
    talk, transcript = picture.with_name("talk.otio"), picture.with_name("words.srt")
    otio.adapters.write_to_file(timeline, str(talk))
    subtitles.save(str(transcript))
    return list(run_json("cutaways", talk, *bin, "--transcript", transcript)["cutaways"])


def _covering(line: Line, lines: Sequence[Line], cutaways: Sequence[dict[str, Any]]) -> list[Any]:
    """Returns the cutaways that lie mostly on a sentence, or for a second of it."""
    return [
        cutaway
        for cutaway in cutaways
        if line.overlap(cutaway) >= min(1, max(other.overlap(cutaway) for other in lines))
    ]


def _write_sheet(lines: Sequence[Line], cutaways: Sequence[dict[str, Any]], path: Path) -> None:
    """Draws the first, middle and last frame of each cutaway beside its sentence."""
    sheet = Image.new("RGB", (1200, 92 * len(cutaways) + 1), "white")
    for row, cutaway in enumerate(cutaways):
        is_photo = Path(cutaway["path"]).suffix in (".jpg", ".webp")
        for column, at in enumerate(np.linspace(cutaway["start"], cutaway["end"] - 0.15, 3)):
            options = "-frames:v", 1, "-s", "160x90", "-f", "mjpeg", "-"
            frame = _ffmpeg(*(() if is_photo else ("-ss", at)), "-i", cutaway["path"], *options)
            sheet.paste(Image.open(io.BytesIO(frame)), (162 * column, 92 * row))
        line = max(lines, key=lambda line: line.overlap(cutaway))
        length = cutaway["end"] - cutaway["start"]
        text = f"{line.text}\n\n{cutaway['at']:.1f} s, for {length:.1f} s: {cutaway['words']}"
        ImageDraw.Draw(sheet).text((495, 92 * row + 10), text, "black", font_size=15)
    sheet.save(path)


def _podcast_lines(data: Path, show: str) -> list[Line]:
    """Returns ten minutes from the middle of a show's first episode."""
    episode = read_show(data / "podcasts", show)[0]
    first = episode.duration / 2
    return [
        Line("podcasts", (), s.text, s.start - first, s.end - first)
        for s in episode.sentences
        if first <= s.start and s.end < first + _SECONDS
    ]


def measure_talks(talks: Path, data: Path, photos: Path, folder: Path, sheets: Path | None) -> None:
    """Prints how many sentences of each kind get a cutaway. If they name it, it must be right."""
    picture, counts = _silent_presenter(data, folder), defaultdict(list)
    for name, bin, language, written in read_talks(talks):
        sound = folder / f"{name}-{language}.wav"
        lines = _speak(written, language, sound)
        cutaways = _cutaways(lines, picture, sound, list(bin_files(bin, data, photos, folder)))
        if sheets and language == "English":
            _write_sheet(lines, cutaways, sheets / f"{name}.png")
        for line in lines:
            found, names = _covering(line, lines, cutaways), line.kind in _NAMING
            right = [cutaway for cutaway in found if line.is_shown_by(cutaway)]
            group = "names footage" if names else "names nothing in the bin"
            for key in (line.kind, group, f"{group}, {language}", f"{group}, talk {name}"):
                counts[key].append(bool(right if names else found))
            for cutaway in right[:1]:
                word = replace(line, start=line.named_at + 0.1, end=line.named_at + 0.3)
                counts["on screen as the word is said"].append(word.overlap(cutaway) > 0)
            if not right and (names or found):
                shots = [f"{Path(c['path']).stem}@{c['start']:.1f}" for c in found]
                print(f"{line.kind}: {line.text} {shots}", file=sys.stderr)
    for show in _SHOWS:
        lines = _podcast_lines(data, show)
        cutaways = _cutaways(lines, picture, None, [data / "bin"])
        counts["podcasts"] += [bool(_covering(line, lines, cutaways)) for line in lines]
    for key, hits in sorted(counts.items()):
        print(f"{key}: {sum(hits)} of {len(hits)}, {np.mean(hits):.1%}")


def measure_hour(data: Path, folder: Path) -> None:
    """Prints the CPU time for an hour of a podcast's text, with a mention in about each minute."""
    talks = read_talks(Path(__file__).with_name("cutaway_tuning_talks.txt"))
    english = (line for *_, language, lines in talks if language == "English" for line in lines)
    mentions = cycle(line.text for line in english if line.kind in _NAMING)
    episode = max(read_show(data / "podcasts", _SHOWS[1]), key=lambda episode: episode.duration)
    lines = [Line("", (), s.text, s.start, s.end) for s in episode.sentences if s.end < _HOUR]
    lines[::12] = [replace(line, text=re.sub(r"[][]", "", next(mentions))) for line in lines[::12]]
    picture, memory = _silent_presenter(data, folder), PeakMemory()
    for name in ("first", "again"):
        before = cpu_seconds()
        count = len(_cutaways(lines, picture, None, [data / "bin"]))
        print(f"An hour, {name}: {count} cutaways, {cpu_seconds() - before:.1f} CPU s")
    print(f"{len(lines)} sentences, {memory.megabytes:.0f} MB")


def measure_queries(data: Path, folder: Path) -> None:
    """Prints how often the first suggestion for `--about` is a match, from the right place."""
    empty = folder / "empty.otio"
    otio.adapters.write_to_file(otio.schema.Timeline("empty"), str(empty))
    for column, language in enumerate(_QUERY_LANGUAGES.split()):
        hits = 0
        for name, queries in _QUERIES.items():
            about = queries.split("|")[column]
            (best,) = run_json("next", empty, data / "bin", "--about", about, "--top", 1)[
                "suggestions"
            ]
            hits += Path(best["path"]).name.startswith(name) and "match" in best["terms"]
        print(f"--about in {language}: {hits} of {len(_QUERIES)}")


if __name__ == "__main__":
    folders = [Path(argument).resolve() for argument in sys.argv[1:] if argument != "--tuning"]
    data_folder, photo_folder, *sheet_folder = folders
    file_name = "cutaway_tuning_talks.txt" if "--tuning" in sys.argv else "cutaway_talks.txt"
    with scratch_folder() as scratch:
        talks_file = Path(__file__).with_name(file_name)
        measure_talks(
            talks_file, data_folder, photo_folder, scratch, next(iter(sheet_folder), None)
        )
        measure_hour(data_folder, scratch)
        measure_queries(data_folder, scratch)
