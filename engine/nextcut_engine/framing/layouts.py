"""Chooses the layout of each part of a shot, and whom it shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import TypeVar

import numpy as np

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.framing import boxes
from nextcut_engine.framing.crops import heads_of
from nextcut_engine.framing.shots import Shot
from nextcut_engine.framing.speakers import NOBODY, Voice, find_speakers
from nextcut_proto.framing import Layout

Value = TypeVar("Value")

# A part that is shorter than this would look like a glitch, and joins its neighbour.
_MIN_PART_SECONDS = 0.8
# A quick exchange is at least this many turns in a row, each shorter than this.
_MIN_QUICK_TURNS, _QUICK_TURN_SECONDS = 2, 2.2


@dataclass(frozen=True)
class Choice:
    """A layout, and the indexes of the people whom it shows."""

    layout: Layout
    people: tuple[int, ...] = ()


@dataclass(frozen=True)
class Part:
    """Some samples of a shot that share one choice."""

    samples: slice
    choice: Choice


def choose_layouts(shot: Shot, voice: Voice | None, aspect: float, wanted: Layout) -> list[Part]:
    """Divides a shot into parts, which have the wanted layout wherever it applies.

    `voice` is given only if the shot has several people. `aspect` is that of the new frame.
    """
    if voice is not None and voice.is_speech.any():
        found, has_voice = find_speakers(shot, voice), True
        speakers = found.main
        partners = np.where(found.rival == NOBODY, _quick_partners(shot, speakers), found.rival)
    else:
        speakers, has_voice = _most_prominent(shot), False
    is_slide = shot.slides.is_shown
    crop_size = boxes.largest_size(aspect, boxes.sizes(shot.stills.content))
    groups: dict[tuple[int, ...], bool] = {}
    choices = []
    for sample, speaker in enumerate(speakers.tolist()):
        present = tuple(n for n, person in enumerate(shot.people) if person.is_present[sample])
        if present not in groups:
            groups[present] = _fit_together(shot, present, crop_size)
        if wanted is Layout.SPLIT and len(present) > 1:
            choice = _split(speaker, _nearest_turn(speakers, sample, present))
        elif speaker == NOBODY:
            is_cropped = wanted is Layout.FOLLOW
            choice = Choice(Layout.FOLLOW if is_cropped else Layout.FIT)
        elif wanted is Layout.SLIDE or (is_slide[sample] and wanted is not Layout.FOLLOW):
            choice = Choice(Layout.SLIDE, (speaker,))
        elif groups[present]:
            choice = Choice(Layout.FOLLOW, present)
        elif wanted is Layout.FOLLOW:
            choice = Choice(Layout.FOLLOW, (speaker,))
        elif not has_voice:
            choice = Choice(Layout.SPLIT, present) if len(present) == 2 else Choice(Layout.FIT)
        elif partners[sample] in present:
            choice = _split(speaker, int(partners[sample]))
        else:
            choice = Choice(Layout.FOLLOW, (speaker,))
        choices.append(choice)
    return _parts_of(choices, shot.samples_in(_MIN_PART_SECONDS))


def _split(first: int, second: int) -> Choice:
    return Choice(Layout.SPLIT, (min(first, second), max(first, second)))


def _most_prominent(shot: Shot) -> Ints:
    """Returns for each sample the index of the person with the largest face, or `NOBODY`."""
    sizes = [np.full(len(shot), 1e-9), *(p.size * p.is_present for p in shot.people)]
    return np.asarray(np.argmax(sizes, axis=0) + NOBODY)


def _fit_together(shot: Shot, people: tuple[int, ...], crop_size: Floats) -> bool:
    """Whether one crop can hold these people nearly all the time that they are all there."""
    if len(people) < 2:
        return True
    group = [shot.people[index] for index in people]
    heads = boxes.around(np.array([heads_of(person.faces) for person in group]))
    heads = boxes.intersection(heads, shot.stills.content)
    is_together = np.all([person.is_present for person in group], axis=0)
    return bool(np.all(np.percentile(boxes.sizes(heads[is_together]), 95, axis=0) <= crop_size))


def _quick_partners(shot: Shot, speakers: Ints) -> Ints:
    """Returns for each sample with whom its speaker is in a quick exchange, or `NOBODY`."""
    partners = np.full(len(shot), NOBODY)
    turns = _runs(speakers.tolist())
    limit = shot.samples_in(_QUICK_TURN_SECONDS)
    for first in range(len(turns) - _MIN_QUICK_TURNS + 1):
        exchange = turns[first : first + _MIN_QUICK_TURNS]
        pair = {speaker for speaker, _ in exchange}
        is_quick = all(samples.stop - samples.start < limit for _, samples in exchange)
        if is_quick and len(pair - {NOBODY}) == 2:
            for speaker, samples in exchange:
                (partners[samples],) = pair - {speaker}
    return partners


def _nearest_turn(speakers: Ints, sample: int, present: tuple[int, ...]) -> int:
    """Returns which of the others who are present spoke last, or else speaks next."""
    others = [person for person in present if person != speakers[sample]]
    if len(others) == 1:
        return others[0]
    spoken = np.concatenate([speakers[sample::-1], speakers[sample:], others])
    return int(spoken[np.isin(spoken, others).argmax()])


def _parts_of(choices: Sequence[Choice], min_samples: int) -> list[Part]:
    """Groups the samples' choices into parts. A short part takes the choice of a neighbour."""
    runs = _runs(choices)
    lasting = [(choice, s) for choice, s in runs if s.stop - s.start >= min_samples]
    lasting = lasting or [max(runs, key=lambda run: run[1].stop - run[1].start)]
    starts = [0, *(samples.start for _, samples in lasting[1:]), len(choices)]
    steady = [
        choice
        for (choice, _), (start, end) in zip(lasting, pairwise(starts), strict=True)
        for _ in range(start, end)
    ]
    return [Part(samples, choice) for choice, samples in _runs(steady)]


def _runs(values: Sequence[Value]) -> list[tuple[Value, slice]]:
    """Returns each run of equal values, with its indexes."""
    runs, start = [], 0
    for value, group in groupby(values):
        runs.append((value, slice(start, start := start + len(list(group)))))
    return runs
