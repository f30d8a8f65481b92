"""The sections of a draft, each of which is filled from takes of its own: here, one a scene."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.moment import Moment
from nextcut_engine.draft.rhythm import SPEAKING_SHOTS
from nextcut_engine.next_shot.query import QueryScores
from nextcut_engine.next_shot.scenes import look_distances, looks_of
from nextcut_engine.next_shot.shot_features import SAME_SETUP_IF_FRAMED_ALIKE, ShotFeatures
from nextcut_proto.values import Scale

# Beside scenes that show what the draft is about, one that does not gets this part of its share.
_OFF_SUBJECT_WEIGHT = 0.1
# A scene with less footage than this was probably filmed by accident.
_MIN_SCENE_SECONDS = 3
# By `_scene_distances`, two scenes this far apart are hardly ever one place.
_OTHER_PLACE = 0.45
_MAX_NAMES = 5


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
    # Whether it is used only if the others are too short.
    is_spare: bool = False
    line: str = ""
    # The time in the draft at which it must end, if a voice-over sets one.
    end: Fraction | None = None
    # The pinned moments that it must hold, in this order.
    pins: tuple[Moment, ...] = ()

    @property
    def pinned_seconds(self) -> float:
        """How long its pinned moments last."""
        return sum(pin.length.preferred for pin in self.pins)


def scene_sections(footage: Footage, scores: QueryScores) -> list[Section]:
    """Returns a section for each scene, in order.

    A scene's share grows with the root of its different views, so that a small one is not lost.
    """
    has_match, speaks = np.array([bool(match) for match in scores.matches]), footage.speaks
    sections = []
    for rows in footage.scenes:
        seen, spoken = rows[~speaks[rows]], rows[speaks[rows]]
        views = count_views([footage.candidates[row] for row in seen])
        pieces = SPEAKING_SHOTS * count_views([footage.candidates[row] for row in spoken])
        weight = np.sqrt(views + pieces)
        if has_match.any():
            weight *= _OFF_SUBJECT_WEIGHT + np.sqrt(has_match[rows].mean())
        is_scrap = footage.seconds[rows].sum() < _MIN_SCENE_SECONDS
        is_spare = not has_match[rows].any() if has_match.any() else is_scrap
        shots = views + SPEAKING_SHOTS * len(spoken)
        sections.append(Section(rows, scores, float(weight), shots, is_spare=bool(is_spare)))
    ranks = _rank(footage, sections)
    return [replace(section, rank=rank) for section, rank in zip(sections, ranks, strict=True)]


def open_with_title_card(
    footage: Footage, sections: list[Section]
) -> tuple[list[Section], list[str]]:
    """Puts the bin's title card first, if it has just one. A note names any that are left out."""
    files = {
        int(row): footage.candidates[row].media for row in np.flatnonzero(footage.scene_numbers < 0)
    }
    # Only a file that holds nothing else was put into the bin as a card.
    with_pictures = {footage.candidates[row].media.sha256 for row in np.concatenate(footage.scenes)}
    cards = {media.sha256: row for row, media in files.items() if media.sha256 not in with_pictures}
    if len(cards) == 1 and sections[0].end is None:
        scores = QueryScores.neutral(len(footage.takes))
        sections = [Section(np.array(list(cards.values())), scores, weight=1, shots=1), *sections]
        files = {row: media for row, media in files.items() if media.sha256 not in cards}
    names = list(dict.fromkeys(media.path.name for media in files.values()))
    listed = ", ".join(names[:_MAX_NAMES]) + " and other files" * (len(names) > _MAX_NAMES)
    return sections, [f"Title cards were left out. They are in {listed}."] * bool(names)


def end_on_a_closing_scene(footage: Footage, sections: list[Section]) -> list[Section]:
    """Moves scenes that have no wide view away from the end, unless their dates put them there.

    They go between the two scenes that are least alike, or first if those may be one place.
    """

    def can_close(section: Section) -> bool:
        rows = section.rows[~footage.speaks[section.rows]]
        return bool(np.any(footage.scales[rows] >= Scale.FULL))

    def is_free(section: Section) -> bool:
        return not (section.line or section.pins or footage.is_in_order(section.rows))

    kept = list(sections)
    while kept and not can_close(kept[-1]) and is_free(kept[-1]):
        kept.pop()
    if len(kept) == len(sections) or not kept or not can_close(kept[-1]):
        return sections
    # A title card or a pinned shot may have to open the draft.
    at = int(footage.scene_numbers[kept[0].rows[0]] < 0 or bool(kept[0].pins))
    if at == len(kept):
        return sections
    gaps = np.diag(_scene_distances(footage, kept[at:]), 1)
    if gaps.max(initial=0) >= _OTHER_PLACE:
        at += 1 + int(gaps.argmax())
    return [*kept[:at], *sections[len(kept) :], *kept[at:]]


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


def _scene_distances(footage: Footage, sections: Sequence[Section]) -> Floats:
    """Returns how unlike each two sections look."""
    looks = np.array(
        [looks_of([footage.candidates[row] for row in s.rows]).mean(axis=0) for s in sections]
    )
    distances = look_distances(looks, looks)
    # What a scene differs by within itself does not set it apart from others.
    return np.asarray(distances - (np.diag(distances)[:, None] + np.diag(distances)) / 2)


def _rank(footage: Footage, sections: Sequence[Section]) -> list[int]:
    """Ranks the sections: each next one is large, and unlike all those before it."""
    distances = _scene_distances(footage, sections)
    sizes = np.array([section.weight**2 for section in sections])
    is_spare = np.array([section.is_spare for section in sections])
    novelty = np.full(len(sections), distances.max() + 1)
    ranks = np.full(len(sections), -1)
    for rank in range(len(sections)):
        is_open = ranks < 0
        if (is_open & ~is_spare).any():
            is_open &= ~is_spare
        best = int(np.where(is_open, sizes * novelty, -np.inf).argmax())
        ranks[best], novelty = rank, np.minimum(novelty, distances[best])
    return list(ranks.tolist())
