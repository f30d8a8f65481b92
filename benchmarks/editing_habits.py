"""Measures, in real edits, the values that `nextcut draft` takes for its rhythm and its variety.

    python -m benchmarks.editing_habits PROGRAMMES SCALE_TRANSITIONS.json

PROGRAMMES is a folder of programme files. The names of the television magazines start with "rai".
"""

import argparse
import json
from pathlib import Path

import numpy as np

from nextcut_engine.arrays import Floats, l2_normalize
from nextcut_engine.checkpoints import load_next_shot_model
from nextcut_engine.models.tcc.batches import BatchBuilder
from nextcut_engine.models.tcc.inputs import CONTEXT_SHOTS, Shots
from nextcut_engine.models.tcc.network import NUM_SCALES
from nextcut_engine.next_shot.sequence_terms import likeness_of
from nextcut_proto.values import SHIPPED_MODEL
from nextcut_training.common.programmes import read_programme

_RATE = 25
_MIN_RHYTHM_SHOTS, _MIN_VARIETY_SHOTS = 4, 10
_WEIGHTS = 0, 1, 2, 3, 4


def report_rhythm(scenes: list[Floats], magazines: Floats) -> None:
    """Prints the lengths of shots. Each scene is the logs of its shots' seconds."""
    print(f"median shot: {np.exp(np.median(np.concatenate(scenes))):.2f} s")
    print(f"median shot of the magazines: {np.exp(np.median(magazines)):.2f} s")
    print(f"shots in a scene, quartiles: {np.percentile(list(map(len, scenes)), [25, 50, 75])}")
    scenes = [scene for scene in scenes if len(scene) >= _MIN_RHYTHM_SHOTS]
    for name, end in (("first", 0), ("last", -1)):
        factor = np.exp(np.mean([scene[end] - np.median(scene[1:-1]) for scene in scenes]))
        print(f"a scene's {name} shot against its inner ones: {factor:.2f}")
    print(f"spread within a scene: {np.median([scene.std(ddof=1) for scene in scenes]):.2f}")


def draft_half(scene: Shots, weight: float) -> list[int]:
    """Picks half of a scene's shots greedily, from its first, by TCC and the term for variety."""
    network = load_next_shot_model(SHIPPED_MODEL).network
    builder, likeness = BatchBuilder(scene, network.config.inputs), likeness_of(scene.embeddings)
    path = [0]
    while len(path) < len(scene) // 2:
        left = np.setdiff1d(np.arange(len(scene)), path)
        batch = builder.build(np.array([path[-CONTEXT_SHOTS:]]), left[None])
        scores = np.add(*network.score_terms(batch))[0] - weight * likeness[path].max(axis=0)[left]
        path.append(int(left[scores.argmax()]))
    return path


def report_variety(scenes: list[Shots]) -> None:
    """Prints how much a shot is like the likest before it, in real scenes and in drafted ones."""

    def mean_likeness(paths: list[list[int]]) -> float:
        values = []
        for scene, path in zip(scenes, paths, strict=True):
            likeness = likeness_of(scene.embeddings)[np.ix_(path, path)]
            values.append(np.tril(likeness, -1).max(axis=1)[1:].mean())
        return float(np.mean(values))

    real = mean_likeness([list(range(len(scene) // 2)) for scene in scenes])
    print(f"likeness in {len(scenes)} real scenes: {real:.3f}")
    for weight in _WEIGHTS:
        drafted = mean_likeness([draft_half(scene, weight) for scene in scenes])
        print(f"likeness with a weight of {weight}: {drafted:.3f}")


def main() -> None:
    """Reads the programmes and the counts of scale transitions, and prints every value."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programmes", type=Path)
    parser.add_argument("transitions", type=Path)
    arguments = parser.parse_args()
    lengths, magazines, scenes = [], [], []
    for path in sorted(arguments.programmes.glob("*.npz")):
        programme = read_programme(path)
        if programme.shot_frames is None or programme.scene_starts is None:
            continue
        logs = np.log((np.diff(programme.shot_frames)[:, 0] + 1) / _RATE)
        magazines += [logs] * path.name.startswith("rai")
        unknown_scales = np.zeros((len(logs), NUM_SCALES))
        shots = Shots(l2_normalize(programme.embeddings), programme.hue, unknown_scales)
        for rows in np.split(np.arange(len(logs)), programme.scene_starts[1:]):
            lengths.append(logs[rows])
            scenes += [shots.take(rows)] * (len(rows) >= _MIN_VARIETY_SHOTS)
    report_rhythm(lengths, np.concatenate(magazines))
    counts = np.array(json.loads(arguments.transitions.read_bytes())["counts"])
    print(f"a cut keeps the scale: {np.round(np.diag(counts) / counts.sum(axis=1), 2)}")
    report_variety(scenes)


if __name__ == "__main__":
    main()
