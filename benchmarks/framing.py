"""Measures framing on composed scenes: who is in frame, a slide's text, and the crop's movement."""

import argparse
import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from benchmarks.framing_scenes import RATE, Presenter, Scene, conversation, lecture, moving_camera
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.framing.pipeline import find_framing
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_proto.framing import WHOLE_FRAME, Framing, FramingRequest, Layout, Rect
from nextcut_proto.values import StorySource

VERTICAL = Fraction(9, 16)
ASPECTS = (VERTICAL, Fraction(4, 5), Fraction(1), Fraction(16, 9))
# Where the slide and the webcam are, and whether the webcam is round.
LECTURES = {
    "inset at the bottom": (WHOLE_FRAME, Rect(0.73, 0.7, 0.98, 0.95), False),
    "small inset in a corner": (WHOLE_FRAME, Rect(0.8, 0, 1, 0.2), False),
    "round inset": (WHOLE_FRAME, Rect(0.02, 0.68, 0.18, 0.965), True),
    "side by side": (Rect(0.3, 0.15, 1, 0.85), Rect(0, 0, 0.3, 1), False),
    "side by side, with margins": (Rect(0.02, 0.15, 0.7, 0.83), Rect(0.72, 0.3, 0.98, 0.7), False),
    "no webcam": (WHOLE_FRAME, None, False),
}
PANS = {
    "turns and stops": lambda t: float(np.interp(t, (3, 4.5, 9, 11), (0, 0.3, 0.3, -0.25))),
    "swings": lambda t: 0.3 * math.sin(0.8 * t),
}


@dataclass(frozen=True)
class Material:
    """The clips for the two seats, the length of a conversation, and the first random seed."""

    clips: tuple[str, str]
    seconds: int
    seed: int


TUNING = Material(("android", "android"), seconds=28, seed=0)
TEST = Material(("apple", "windows"), seconds=45, seed=100)


def frame(store: AnalysisStore, path: Path, aspect: Fraction, layout: Layout) -> Framing:
    """Returns the framing of a whole video."""
    spans = (store.probe(path, Task()).info.span,)
    request = FramingRequest(StorySource(path), spans, aspect, layout)
    return find_framing(store, request, Task()).framing


def is_shown(framing: Framing, number: int, box: Rect, in_own_pane: bool = False) -> bool:
    """Whether a box of one frame lies wholly in a crop, or else in the topmost pane's crop."""
    time = Fraction(number, RATE)
    shot = next(shot for shot in framing.shots if time in shot.span)
    panes = shot.panes[-1:] if in_own_pane else [p for p in shot.panes if not p.is_blurred]
    return any(
        crop.left <= box.left <= box.right <= crop.right
        and crop.top <= box.top <= box.bottom <= crop.bottom
        for crop in (pane.crop_at(float(time)) for pane in panes)
    )


def speaker_share(scene: Scene, framing: Framing, in_own_pane: bool = False) -> float:
    """Returns the fraction of the frames with speech in which the speaker's face is whole."""
    faces = [(number, face) for number, face in enumerate(scene.speaker) if face]
    return float(np.mean([is_shown(framing, *face, in_own_pane) for face in faces]))


def switch_errors(scene: Scene, framing: Framing) -> Iterator[float]:
    """Yields how many seconds each cut to a new speaker is late, or early if negative."""
    for switch in scene.switches:
        face = scene.speaker[switch]
        assert face is not None
        shown = [is_shown(framing, number, face) for number in range(len(scene.speaker))]
        cuts = [n for n in range(1, len(shown)) if shown[n] and not shown[n - 1]]
        yield min(((cut - switch) / RATE for cut in cuts), key=abs, default=math.inf)


def travel(framing: Framing) -> float:
    """Returns how far the topmost pane's crop moves or jumps in all, in widths of the frame."""
    crops = [keyframe.crop for shot in framing.shots for keyframe in shot.panes[-1].keyframes]
    return sum(math.hypot(b.left - a.left, b.top - a.top) for a, b in pairwise(crops))


def layout_share(framing: Framing, layout: Layout) -> float:
    """Returns the fraction of the time that has a layout."""
    seconds = [(shot.layout, float(shot.span.duration)) for shot in framing.shots]
    return sum(length for used, length in seconds if used is layout) / sum(s for _, s in seconds)


def report_conversation(store: AnalysisStore, name: str, scene: Scene) -> None:
    """Prints a row. The switches are those of the follow layout, since a split has none."""
    auto, follow = (frame(store, scene.path, VERTICAL, n) for n in (Layout.AUTO, Layout.FOLLOW))
    errors = np.abs(list(switch_errors(scene, follow)))
    print(
        f"| {name} | {speaker_share(scene, auto):.1%} | {layout_share(auto, Layout.FOLLOW):.0%} "
        f"| {speaker_share(scene, follow):.1%} | {np.sum(errors <= 0.5)} of {len(errors)} "
        f"| {np.median(errors):.2f} | {len(follow.shots) - 1} |"
    )


def report_lecture(store: AnalysisStore, name: str, scene: Scene) -> None:
    """Prints a row, with the text at every aspect and the rest at 9:16."""
    framings = [frame(store, scene.path, aspect, Layout.AUTO) for aspect in ASPECTS]
    shown = [
        is_shown(framing, number, box)
        for framing in framings
        for number, text in enumerate(scene.text)
        for box in text
    ]
    speaker = f"{speaker_share(scene, framings[0], True):.1%}" if any(scene.speaker) else ""
    slide = layout_share(framings[0], Layout.SLIDE)
    print(f"| {name} | {np.mean(shown):.1%} | {slide:.0%} | {speaker} |")


def report_moving_camera(store: AnalysisStore, name: str, scene: Scene) -> None:
    """Prints a row."""
    framing = frame(store, scene.path, VERTICAL, Layout.AUTO)
    keyframes = sum(len(shot.panes[-1].keyframes) for shot in framing.shots)
    print(f"| {name} | {speaker_share(scene, framing):.1%} | {len(framing.shots)} | {keyframes} |")


def _heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def main(folder: Path, material: Material, work: Path) -> None:
    """Composes the scenes in `work`, and prints a table for each kind."""
    store = AnalysisStore(Cache(work / "cache", 10**9))
    people = [Presenter(folder, name) for name in material.clips]
    _heading(
        "Conversation",
        "Speaker in frame, auto",
        "Time that auto follows",
        "Speaker in frame, follow",
        "Switches within 0.5 s",
        "Median error, s",
        "Cuts made",
    )
    kinds = product(("silent", "reacting", "talking"), ("side by side", "wide shot"))
    for seed, (listener, view) in enumerate(kinds, material.seed):
        path, is_wide = work / f"conversation-{seed}.mp4", view == "wide shot"
        scene = conversation(path, people, listener, is_wide, material.seconds, seed)
        report_conversation(store, f"{view}, {listener} listener", scene)
    _heading("Lecture", "Text in frame", "Time above its speaker", "Speaker in the topmost pane")
    for seed, (name, places) in enumerate(LECTURES.items(), material.seed):
        scene = lecture(work / f"lecture-{seed}.mp4", people[seed % 2], *places, seed)
        report_lecture(store, name, scene)
    _heading("Moving camera", "Speaker in frame", "Shots", "Keyframes")
    for seed, (name, pan) in enumerate(PANS.items(), material.seed):
        scene = moving_camera(work / f"camera-{seed}.mp4", people[seed % 2], pan)
        report_moving_camera(store, name, scene)
    _heading("Seated speaker", "Travel of the crop, at all four aspects")
    for path in dict.fromkeys(person.path for person in people):
        total = sum(travel(frame(store, path, aspect, Layout.AUTO)) for aspect in ASPECTS)
        print(f"| {path.stem} | {total:.4f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presenter", type=Path, help="the folder with the presenter's clips")
    parser.add_argument("--tuning", action="store_true", help="use the scenes meant for tuning")
    parser.add_argument("--work", type=Path, help="a folder in which to keep the scenes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.presenter, TUNING if options.tuning else TEST, options.work or Path(scratch))
