"""Chooses the layout of each part of a shot, and whom it shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import TypeVar

import numpy as np

from nextcut_engine.arrays import Flags, Ints, moving_average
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
# How long somebody who has turned away is assumed to stay in the picture.
_UNSEEN_SECONDS = 12
# As a fraction of the picture's height.
_LARGE_FACE = 0.22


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
    chooser = _Chooser(shot, voice, aspect)
    choices = [chooser.choice_at(sample, wanted) for sample in range(len(shot))]
    return _parts_of(choices, shot.samples_in(_MIN_PART_SECONDS))


class _Chooser:
    """Chooses a layout for each sample of one shot."""

    def __init__(self, shot: Shot, voice: Voice | None, aspect: float) -> None:
        self._shot = shot
        content = boxes.sizes(shot.stills.content)
        self._crop_size = boxes.largest_size(aspect, content)
        self._has_the_shape = bool(np.allclose(self._crop_size, content, rtol=0.03))
        self._knows_speakers = voice is not None and bool(voice.is_speech.any())
        self._speakers, self._partners = _most_prominent(shot), np.full(len(shot), NOBODY)
        if voice and self._knows_speakers:
            found = find_speakers(shot, voice)
            quick = _quick_partners(shot, found.main)
            self._speakers = found.main
            self._partners = np.where(found.rival == NOBODY, quick, found.rival)
        self._previous = _previous_speakers(self._speakers)
        self._lacks_somebody = _lacks_somebody(shot)
        self._fit_together = cache(self._fit_in_one_crop)

    def choice_at(self, sample: int, wanted: Layout) -> Choice:
        people, speaker = self._shot.people, int(self._speakers[sample])
        present = tuple(n for n, person in enumerate(people) if person.is_present[sample])
        if wanted is Layout.FOLLOW:
            return Choice(Layout.FOLLOW, present if self._fit_together(present) else (speaker,))
        if wanted is Layout.SLIDE and present:
            return Choice(Layout.SLIDE, (speaker,))
        if wanted is Layout.SPLIT and len(present) > 1:
            likely = (int(self._previous[sample]), *present)
            return _split(speaker, next(n for n in likely if n != speaker and n in present))
        if not present or self._has_the_shape:
            return Choice(Layout.FIT)
        if self._shot.slides.is_shown[sample]:
            return self._slide(speaker)
        if self._lacks_somebody[sample]:
            return Choice(Layout.FIT)
        if self._fit_together(present):
            return Choice(Layout.FOLLOW, present)
        if not self._knows_speakers:
            return _split(*present) if len(present) == 2 else Choice(Layout.FIT)
        if (partner := int(self._partners[sample])) in present:
            return _split(speaker, partner)
        return Choice(Layout.FOLLOW, (speaker,))

    def _slide(self, speaker: int) -> Choice:
        """Gives the speaker a pane, unless they are a photo or are large in the picture already."""
        person, height = self._shot.people[speaker], boxes.sizes(self._shot.stills.content)[1]
        is_large = person.panel is None and person.size > _LARGE_FACE * height
        if is_large or not person.is_live:
            return Choice(Layout.FIT)
        return Choice(Layout.SLIDE, (speaker,))

    def _fit_in_one_crop(self, people: tuple[int, ...]) -> bool:
        """Whether one crop can hold these people nearly all the time that they are all there."""
        if len(people) < 2:
            return True
        group = [self._shot.people[index] for index in people]
        heads = boxes.around(np.array([heads_of(person.faces) for person in group]))
        sizes = boxes.sizes(boxes.intersection(heads, self._shot.stills.content))
        is_together = np.all([person.is_present for person in group], axis=0)
        return bool(np.all(np.percentile(sizes[is_together], 95, axis=0) <= self._crop_size + 1e-6))


def _split(*pair: int) -> Choice:
    return Choice(Layout.SPLIT, tuple(sorted(pair)))


def _most_prominent(shot: Shot) -> Ints:
    """Returns for each sample the index of the person with the largest face, or `NOBODY`."""
    sizes = [np.full(len(shot), 1e-9), *(p.size * p.is_present for p in shot.people)]
    return np.asarray(np.argmax(sizes, axis=0) + NOBODY)


def _lacks_somebody(shot: Shot) -> Flags:
    """Returns for each sample whether a companion is probably there, but with no face to be seen.

    That is so for a while before and after a face is seen, unless it is at the frame's side.
    """
    lacks = np.zeros(len(shot), bool)
    is_company = np.sum([person.is_present for person in shot.people], axis=0) > 1
    for person in shot.people:
        inside = boxes.share_inside(boxes.grown(person.faces, 1, 0, 1, 0), shot.stills.content)
        was_there = person.is_present & is_company
        is_recent = moving_average(was_there * 1.0, 2 * shot.samples_in(_UNSEEN_SECONDS)) > 0
        lacks |= is_recent & ~person.is_present & (inside > 0.99)
    return lacks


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


def _previous_speakers(speakers: Ints) -> Ints:
    """Returns for each sample who had the turn before, or during the first turn who is next."""
    turns = _runs(speakers.tolist())
    before = [turns[min(1, len(turns) - 1)], *turns[:-1]]
    lengths = [samples.stop - samples.start for _, samples in turns]
    return np.repeat([speaker for speaker, _ in before], lengths)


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
