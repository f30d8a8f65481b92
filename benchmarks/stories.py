"""Measures `nextcut stories` from end to end, through the engine."""

import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import typer

from benchmarks.command import run_json, scratch_folder
from benchmarks.films import reencode
from nextcut.client.engine import Engine
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Floats, Image
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import to_fraction
from nextcut_engine.text.sentences import Sentence, sentences_of
from nextcut_engine.text.subtitles import words_of
from nextcut_engine.text.transcripts import read_cues
from nextcut_proto.time import Span
from nextcut_proto.values import (
    SHIPPED_MODEL,
    StoriesRequest,
    Story,
    StoryExample,
    StorySource,
    TitleKind,
)
from nextcut_training.stories.loading import read_examples, read_programme_example
from nextcut_training.stories.metrics import f1
from nextcut_training.stories.results import BaselineGrid

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

# Seconds into the opening of Tears of Steel: a shot of two people, and a closer one of a third.
_CAMERAS = ((26.0, 39.0), (51.3, 53.5))
_CAMERA_RATE = 2
_ESPEAK_RATE = 22_050
_SHORT_SECONDS = Fraction(30), Fraction(90)
_SHORT_COUNT = 30


@app.command()
def film(video: Path) -> None:
    """Prints F1 against the scenes in the film's JSON file. Baselines tune on DATA/programmes."""
    programmes = video.resolve().parents[1] / "programmes"
    labels = json.loads(video.with_suffix(".json").read_bytes())
    until = labels["valid_until"]

    def clamp(spans: Floats) -> Floats:
        """Cuts the spans off where the labels end."""
        spans = spans.clip(0, until)
        return spans[spans[:, 1] > spans[:, 0]]

    truth = clamp(np.array(labels["scenes"], float))
    with scratch_folder() as scratch:
        copy = reencode(video, scratch)
        stories = run_json("stories", copy, "--titles", "none")["stories"]
        found = {"nextcut": np.array([(story["start"], story["end"]) for story in stories])}
        scenes = tuple(Span(to_fraction(start), to_fraction(end)) for start, end in truth)
        labelled_film = StoryExample(StorySource(copy), scenes, to_fraction(until))
        (example,), _ = read_examples(AnalysisStore.for_user(), [labelled_film], Task())
    others = [read_programme_example(path) for path in sorted(programmes.glob("*.npz"))]
    # The programmes have no audio, so the settings tuned on them are for video alone.
    example = example.only("picture")
    for name, prediction in (
        BaselineGrid([*others, example], Task()).tune_on(others)(example).items()
    ):
        if prediction.stories is not None:
            found[name] = example.to_recording_time(prediction.stories)
    print(f"{len(truth)} scenes")
    for name, spans in found.items():
        print(f"{name}: {_f1_text(f1(clamp(spans), truth))}; {len(clamp(spans))} stories")
    counts = range(2 * len(truth) // 3, 4 * len(truth) // 3 + 1)
    boundaries = (np.linspace(0, until, count + 1) for count in counts)
    scores = np.array([f1(np.stack([e[:-1], e[1:]], 1), truth) for e in boundaries])
    print(f"{counts[0]} to {counts[-1]} equal pieces, on average: {_f1_text(scores.mean(0))}")
    print(
        f"their range at IoU 0.5: {100 * scores[:, 0].min():.1f} to {100 * scores[:, 0].max():.1f}"
    )


@app.command()
def cameras(data: Path, model: str = SHIPPED_MODEL) -> None:
    """Prints F1 on the talks from subtitles alone, and with a video of two alternating cameras."""
    takes = [
        _decode_frames(data / "footage" / "tears_of_steel_opening.mp4", *span) for span in _CAMERAS
    ]
    text_only, with_video = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for seed, subtitles in enumerate(sorted(data.resolve().glob("talks/*.srt"))):
            truth = np.array(json.loads(subtitles.with_suffix(".json").read_bytes())["stories"])
            video = Path(scratch, f"{subtitles.stem}.mp4")
            _write_video(video, _alternate_cameras(takes, truth[-1, 1], random.Random(seed)))
            text_only.append(f1(_spans(_find_stories(StorySource(subtitles), model)), truth))
            with_video.append(
                f1(_spans(_find_stories(StorySource(video, transcript=subtitles), model)), truth)
            )
    print(f"words alone: {_f1_text(np.mean(text_only, 0))}")
    print(f"with two cameras: {_f1_text(np.mean(with_video, 0))}")


@app.command()
def shorts(talks: Path, sheet: Path, seed: int = 0) -> None:
    """Writes nextcut's best shorts and as many random windows to SHEET, shuffled for blind grading.

    SHEET.key says which is which.
    """
    rng, paths = random.Random(seed), sorted(talks.resolve().glob("*.srt"))
    passages = []
    for index, path in enumerate(paths):
        count = len(range(index, _SHORT_COUNT, len(paths)))
        sentences = sentences_of(words_of(read_cues(path)))
        request = StoriesRequest(StorySource(path), count, *_SHORT_SECONDS, titles=TitleKind.NONE)
        ours = _spans(Engine().find_stories(request).stories)
        passages += [("ours", _text_between(sentences, *span)) for span in ours]
        windows = [
            (a.start, b.end)
            for a in sentences
            for b in sentences
            if _SHORT_SECONDS[0] <= b.end - a.start <= _SHORT_SECONDS[1]
        ]
        passages += [
            ("random", _text_between(sentences, *span)) for span in rng.sample(windows, len(ours))
        ]
    rng.shuffle(passages)
    sheet.write_text(
        "".join(f"{n}. {text}\n\n" for n, (_, text) in enumerate(passages, 1)), "utf-8"
    )
    Path(f"{sheet}.key").write_text(
        "".join(f"{n} {kind}\n" for n, (kind, _) in enumerate(passages, 1))
    )


@app.command()
def speech(subtitles: Path, sizes: str = "tiny,base,small") -> None:
    """Has espeak-ng read a talk over a still image, and counts the boundaries inside a sentence."""
    sentences = sentences_of(words_of(read_cues(subtitles)))
    ends = [0, *(n for n, sentence in enumerate(sentences, 1) if sentence.is_complete)]
    lines = [" ".join(s.text for s in sentences[first:end]) for first, end in pairwise(ends)]
    with tempfile.TemporaryDirectory() as scratch:
        video = Path(scratch, "talk.mp4")
        samples, times = _synthesise_speech(lines, Path(scratch, "line.wav"))
        still = np.full((180, 320, 3), 120, np.uint8)
        _write_video(video, iter([still] * int(times[-1, 1] * _CAMERA_RATE + 2)), samples)
        for size in sizes.split(","):
            source, began = StorySource(video, speech_model=size), time.monotonic()
            boundaries = _spans(_find_stories(source)).ravel()
            speed = times[-1, 1] / (time.monotonic() - began)
            request = StoriesRequest(source, None, *_SHORT_SECONDS, titles=TitleKind.NONE)
            found = Engine().find_stories(request).stories
            boundaries = np.append(boundaries, _spans(found))
            inside = np.sum((times[:, :1] < boundaries) & (boundaries < times[:, 1:]))
            print(
                f"{size}: {inside} of {len(boundaries)} edges in a sentence; {speed:.1f}x real time"
            )


def _find_stories(source: StorySource, model: str = SHIPPED_MODEL) -> tuple[Story, ...]:
    return Engine().find_stories(StoriesRequest(source, model=model, titles=TitleKind.NONE)).stories


def _spans(stories: tuple[Story, ...]) -> Floats:
    return np.array([(float(story.span.start), float(story.span.end)) for story in stories])


def _f1_text(scores: Floats) -> str:
    return f"F1 {100 * scores[0]:.1f} at IoU 0.5, mean {100 * scores.mean():.1f}"


def _text_between(sentences: list[Sentence], start: float, end: float) -> str:
    """Returns the text of the sentences whose midpoints lie between two times."""
    return " ".join(s.text for s in sentences if start <= (s.start + s.end) / 2 <= end)


def _decode_frames(video: Path, start: float, end: float) -> list[Image]:
    """Returns the frames between two times, as small RGB images."""
    with av.open(str(video)) as container:
        frames = (frame for frame in container.decode(video=0) if start <= frame.time < end)
        return [
            np.asarray(f.to_ndarray(width=320, height=180, format="rgb24"), np.uint8)
            for f in frames
        ]


def _alternate_cameras(
    takes: list[list[Image]], seconds: float, rng: random.Random
) -> Iterator[Image]:
    """Yields frames from two takes, cutting from one to the other every 3 to 15 seconds."""
    camera, left = 0, 0
    for number in range(int(seconds * _CAMERA_RATE) + 1):
        if not left:
            camera, left = 1 - camera, rng.randint(3 * _CAMERA_RATE, 15 * _CAMERA_RATE)
        left -= 1
        yield takes[camera][number % len(takes[camera])]


def _synthesise_speech(lines: list[str], scratch: Path) -> tuple[Floats, Floats]:
    """Returns espeak-ng's samples for the lines, with random pauses, and each line's start
    and end.
    """
    rng = random.Random(0)
    parts: list[Floats] = []
    for line in lines:
        subprocess.run(["espeak-ng", "-w", scratch, "--", line], check=True)
        with av.open(str(scratch)) as container:
            samples = np.concatenate([f.to_ndarray()[0] for f in container.decode(audio=0)]) / 32768
        loud = np.flatnonzero(np.abs(samples) > 0.01)
        parts += [np.zeros(int(rng.uniform(0.3, 0.9) * _ESPEAK_RATE)), samples[loud[0] : loud[-1]]]
    times = np.cumsum([len(part) for part in parts]).reshape(-1, 2) / _ESPEAK_RATE
    return np.concatenate(parts), times


def _write_video(path: Path, frames: Iterator[Image], samples: Floats | None = None) -> None:
    """Encodes the frames, with mono audio at espeak-ng's sample rate if it is given."""
    with av.open(str(path), "w") as container:
        options = {"preset": "ultrafast", "g": str(2 * _CAMERA_RATE), "sc_threshold": "0"}
        video = container.add_stream("libx264", _CAMERA_RATE, options, width=320, height=180)
        assert isinstance(video, av.VideoStream)
        if samples is not None:
            audio = container.add_stream("aac", _ESPEAK_RATE, layout="mono")
            audio_frame = av.AudioFrame.from_ndarray(
                samples[None].astype(np.float32), "fltp", "mono"
            )
            audio_frame.sample_rate, audio_frame.pts = _ESPEAK_RATE, 0
            container.mux([*audio.encode(audio_frame), *audio.encode()])
        for image in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(video.encode())


if __name__ == "__main__":
    app()
