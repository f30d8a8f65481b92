"""Gives each layout its crops, and their places in the new frame."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.framing import boxes
from nextcut_engine.framing.crops import Crop, CropPlanner, heads_of
from nextcut_engine.framing.layouts import Part
from nextcut_engine.framing.people import Person
from nextcut_engine.framing.shots import Shot
from nextcut_proto.framing import Layout

# A crop that fills the frame shows at least this many widths and heights of a face.
_MIN_ROOM_FOR_A_FACE = np.array([1.05, 1.7])
# A pane that shares the frame shows this many heights of a face, unless the picture would then be
# enlarged more than this.
_FACE_HEIGHTS, _MAX_ENLARGEMENT = 3.2, 3
# It never shows less than this many widths and heights.
_MIN_ROOM_FOR_A_HEAD = np.array([1.4, 1.9])
# As fractions of the new frame's height. Apps cover the top of a tall frame with their own tabs.
_TALL_TOP_MARGIN, _CAPTION_ROOM, _MIN_SPEAKER_HEIGHT = 0.09, 0.13, 0.22
_MAX_SLIDE_HEIGHT = 0.6


@dataclass(frozen=True)
class View:
    """A crop, and its place in pixels of the new frame."""

    crop: Crop
    place: Floats


class _Recent:
    """Recent measurements of one kind. Reusing them keeps a layout from twitching at each cut."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self.values: deque[Floats] = deque(maxlen=8)

    def same_as(self, value: Floats) -> Floats:
        """Returns an earlier value that differs by a small fraction of this one, or else this."""
        for earlier in self.values:
            if np.abs(earlier - value).max() <= self._tolerance * value.max():
                return earlier
        self.values.append(value)
        return value


class Arranger:
    """Arranges the parts of one recording in the new frame, which is given as a box."""

    def __init__(self, frame: Floats) -> None:
        self._frame, self._size = frame, boxes.sizes(frame)
        self._planner = CropPlanner()
        self._faces, self._panels, self._slides = _Recent(0.2), _Recent(0.02), _Recent(0.003)

    def arrange(self, shot: Shot, part: Part) -> tuple[Layout, list[View]]:
        """Returns a part's layout and views. A slide with no room for its speaker becomes a fit."""
        layout, samples = part.choice.layout, part.samples
        people = [shot.people[index] for index in part.choice.people]
        if layout is Layout.FOLLOW:
            views = [self._follow(shot, samples, people)]
        elif layout is Layout.SPLIT:
            views = self._split(shot, samples, people)
        elif layout is not Layout.SLIDE or not (views := self._slide(shot, samples, people[0])):
            layout, views = Layout.FIT, [_fitted(shot.stills.content, self._frame, samples)]
        return layout, views

    def _follow(self, shot: Shot, samples: slice, people: Sequence[Person]) -> View:
        bounds = self._bounds_of(shot, people)
        size = boxes.largest_size(boxes.aspect_of(self._frame), boxes.sizes(bounds))
        if not people:
            centre = shot.stills.centre_of_interest(shot.stills.during(samples))
            corner = np.clip(centre - size / 2, bounds[:2], bounds[2:] - size)
            return View(still_crop(boxes.box_at(corner, size), samples), self._frame)
        # A face that is larger than the crop gets a larger one, which cannot fill the frame.
        face = np.percentile(boxes.sizes(people[0].faces[samples]), 90, axis=0)
        size = np.minimum(np.maximum(size, _MIN_ROOM_FOR_A_FACE * face), boxes.sizes(bounds))
        crop = self._crop(shot, samples, people, size, bounds)
        return View(crop, boxes.centred(size, self._frame))

    def _split(self, shot: Shot, samples: slice, people: Sequence[Person]) -> list[View]:
        width, height = self._size
        step = np.array([width / 2, 0] if width >= height else [0, height / 2])
        left, right = (np.median(heads_of(p.faces[samples]), axis=0) for p in people)
        # Neither pane shows the other person too.
        sides = np.array([(0, 0, right[0], np.inf), (left[2], 0, np.inf, np.inf)])
        views = []
        for index, person in enumerate(people):
            bounds = _narrowed(self._bounds_of(shot, [person]), sides[index], person.faces[samples])
            room = boxes.box_at(step * index, self._size - step)
            views.append(self._close_view(shot, samples, person, bounds, room))
        return views

    def _slide(self, shot: Shot, samples: slice, speaker: Person) -> list[View]:
        """Returns the slide above its speaker, with room for captions between, if all that fits."""
        width, height = self._size
        panels = [person.panel for person in shot.people if person.panel is not None]
        slide = self._slides.same_as(shot.slides.box(samples, panels))
        slide_height = min(width / boxes.aspect_of(slide), _MAX_SLIDE_HEIGHT * height)
        spare = height * (1 - _CAPTION_ROOM - _MIN_SPEAKER_HEIGHT) - slide_height
        if width > height or boxes.aspect_of(slide) < 1 or spare < 0:
            return []
        top = min(spare, _TALL_TOP_MARGIN * height) if height > 1.5 * width else 0
        upper = np.array([0, top, width, top + slide_height])
        lower = np.array([0, upper[3] + _CAPTION_ROOM * height, width, height])
        speaker_view = self._close_view(
            shot, samples, speaker, self._bounds_of(shot, [speaker]), lower
        )
        # If it is smaller than its room, it stays next to the captions.
        rise = (lower[1] - speaker_view.place[1]) * np.array([0, 1, 0, 1])
        return [
            _fitted(slide, upper, samples),
            replace(speaker_view, place=speaker_view.place + rise),
        ]

    def _close_view(
        self, shot: Shot, samples: slice, person: Person, bounds: Floats, room: Floats
    ) -> View:
        """Shows somebody's head and shoulders in some room, or in less if their panel is small."""
        face = self._faces.same_as(np.array([person.size]))
        available, wanted = boxes.sizes(bounds), boxes.sizes(room)
        # A recording that is smaller than the new frame has to be enlarged that much more.
        limit = _MAX_ENLARGEMENT * max(1, min(self._size) / min(shot.stills.whole[2:]))
        # Filling the room gives way to showing the whole head, and to keeping the picture sharp.
        filling = max(
            *(wanted / available), min(wanted[1] / face[0] / _FACE_HEIGHTS, _MAX_ENLARGEMENT)
        )
        scale = min(filling, *(wanted / face / _MIN_ROOM_FOR_A_HEAD), limit)
        size = np.minimum(available, wanted / scale)
        place = boxes.box_at(boxes.centres(room) - size * scale / 2, size * scale)
        return View(self._crop(shot, samples, [person], size, bounds), place)

    def _bounds_of(self, shot: Shot, people: Sequence[Person]) -> Floats:
        """Returns what a crop of these people must stay within: their panel, if they have one."""
        content = shot.stills.content
        if len(people) != 1:
            return content
        (person,) = people
        faces = person.faces[person.is_present]
        if (panel := person.panel) is None:
            # A webcam stays in place from one slide to the next, even where its edges do not show.
            for known in self._panels.values if shot.slides.is_shown.any() else ():
                content = _narrowed(content, known, faces)
            return content
        # Unless there is a slide or another panel like it, it is only a door or a window.
        sizes = [boxes.sizes(other.panel) for other in shot.people if other.panel is not None]
        twins = sum(np.allclose(size, boxes.sizes(panel), rtol=0.05) for size in sizes)
        if twins < 2 and not shot.slides.is_shown.any():
            return content
        # The panel's edges are known only roughly, and may have a border.
        inset = 0.005 * boxes.sizes(content).max() * np.array([1, 1, -1, -1])
        inner = panel + inset * ~np.isclose(panel, shot.stills.whole, atol=1)
        return _narrowed(content, self._panels.same_as(inner), faces)

    def _crop(
        self, shot: Shot, samples: slice, people: Sequence[Person], size: Floats, bounds: Floats
    ) -> Crop:
        faces = boxes.around(np.array([person.faces[samples] for person in people]))
        others = [
            person.faces[samples] * person.is_present[samples, None]
            for person in shot.people
            if person not in people
        ]
        return self._planner.plan(faces, others, size, bounds, shot.samples_in(1))


def _narrowed(bounds: Floats, box: Floats, faces: Floats) -> Floats:
    """Returns what some bounds share with a box, unless that would leave the faces out."""
    shared = boxes.intersection(bounds, box)
    return shared if np.mean(boxes.share_inside(faces, shared) > 0.8) > 0.9 else bounds


def still_crop(box: Floats, samples: slice) -> Crop:
    """Returns a crop that stays on a box for some samples."""
    return Crop(np.tile(box[:2], (samples.stop - samples.start, 1)), boxes.sizes(box))


def _fitted(box: Floats, room: Floats, samples: slice) -> View:
    """Shows a box whole in the middle of some room, or less a sliver if it then fills it."""
    filling = boxes.centred(boxes.sizes(room), box)
    if boxes.area(filling) > 0.985 * boxes.area(box):
        return View(still_crop(filling, samples), room)
    return View(still_crop(box, samples), boxes.centred(boxes.sizes(box), room))
