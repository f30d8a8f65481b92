"""The sections of a draft, each of which is filled from takes of its own: here, one a scene."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.arrays import Ints
from nextcut_engine.draft.footage import Footage
from nextcut_engine.next_shot.query import QueryScores
from nextcut_engine.next_shot.scenes import look_distances, looks_of
from nextcut_engine.next_shot.shot_features import SAME_SETUP_IF_FRAMED_ALIKE, ShotFeatures

# Beside scenes that show what the draft is about, one that does not gets this part of its share.
_OFF_SUBJECT_WEIGHT = 0.1
# A piece to the camera lasts as long as this many other shots.
_SPEAKING_SHOTS = 2.5


@dataclass(frozen=True, eq=False)
class Section:
    """A scene, a title card, or a line of a script."""

    # The takes that it may use.
    rows: Ints
    # How well every take of the footage fits it.
    scores: QueryScores
    # Its share of the time is in proportion to this.
    weight: float
    # About how many shots it can give without a repeat.
    shots: float
    # If there is no time for all sections, those of the highest rank are left out.
    rank: int = 0
    line: str = ""
    # The time in the draft at which it must end, if a voice-over sets one.
    end: Fraction | None = None


def scene_sections(footage: Footage, scores: QueryScores) -> list[Section]:
    """Returns a section for each scene, in order.

    A scene's share grows with the root of its different views, so that a small one is not lost.
    """
    has_match, speaks = np.array([bool(match) for match in scores.matches]), footage.speaks
    sections = []
    for rows in footage.scenes:
        seen, spoken = rows[~speaks[rows]], rows[speaks[rows]]
        views = count_views([footage.candidates[row] for row in seen])
        pieces = _SPEAKING_SHOTS * count_views([footage.candidates[row] for row in spoken])
        weight = np.sqrt(views + pieces)
        if has_match.any():
            weight *= _OFF_SUBJECT_WEIGHT + np.sqrt(has_match[rows].mean())
        sections.append(Section(rows, scores, float(weight), views + _SPEAKING_SHOTS * len(spoken)))
    ranks = _rank(footage, sections)
    return [replace(section, rank=rank) for section, rank in zip(sections, ranks, strict=True)]


def count_views(takes: Sequence[ShotFeatures]) -> int:
    """Returns how many of the takes are left when no two may be of the same setup."""
    if not takes:
        return 0
    embeddings = np.array([take.embedding for take in takes])
    views: list[int] = []
    for row, take in enumerate(takes):
        near = np.flatnonzero(embeddings[views] @ take.embedding >= SAME_SETUP_IF_FRAMED_ALIKE)
        if not any(take.is_same_setup(takes[views[view]]) for view in near):
            views.append(row)
    return len(views)


def _rank(footage: Footage, sections: Sequence[Section]) -> list[int]:
    """Ranks the sections: each next one is large, and unlike all those before it."""
    looks = np.array(
        [looks_of([footage.candidates[row] for row in s.rows]).mean(axis=0) for s in sections]
    )
    distances = look_distances(looks, looks)
    # What a scene differs by within itself does not set it apart from others.
    distances -= (np.diag(distances)[:, None] + np.diag(distances)) / 2
    weights = np.array([section.weight for section in sections])
    novelty = np.full(len(sections), distances.max() + 1)
    ranks = np.full(len(sections), -1)
    for rank in range(len(sections)):
        best = int(np.where(ranks < 0, weights * novelty, -np.inf).argmax())
        ranks[best], novelty = rank, np.minimum(novelty, distances[best])
    return list(ranks.tolist())
