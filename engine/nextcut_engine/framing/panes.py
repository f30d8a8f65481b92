"""Turns the layout that was chosen for a part of a shot into panes of the new frame."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.framing import boxes
from nextcut_engine.framing.crop_path import keyframes_of
from nextcut_engine.framing.crops import Crop, CropPlanner, heads_of
from nextcut_engine.framing.layouts import Part
from nextcut_engine.framing.people import Person
from nextcut_engine.framing.shots import Shot
from nextcut_proto.framing import CropKeyframe, Layout, Pane, Rect

# Keyframes may miss the crop's path by this fraction of its size.
_KEYFRAME_TOLERANCE = 0.01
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
class Arrangement:
    """The fields of a `FramedShot`, other than its span."""

    layout: Layout
    panes: tuple[Pane, ...]
    keep_clear: tuple[Rect, ...]


@dataclass(frozen=True)
class _View:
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
    """Arranges the parts of one recording in a frame of one size."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = np.array(size, float)
        self._frame = boxes.box_at(np.zeros(2), self._size)
        self._planner = CropPlanner()
        self._faces, self._panels, self._slides = _Recent(0.2), _Recent(0.02), _Recent(0.003)

    def arrange(self, shot: Shot, part: Part) -> Arrangement:
        """Returns the panes of a part. A slide with no room for its speaker becomes a fit."""
        layout, samples = part.choice.layout, part.samples
        people = [shot.people[index] for index in part.choice.people]
        if layout is Layout.FOLLOW:
            views = [self._follow(shot, samples, people)]
        elif layout is Layout.SPLIT:
            views = self._split(shot, samples, people)
        elif layout is not Layout.SLIDE or not (views := self._slide(shot, samples, people[0])):
            layout, views = Layout.FIT, [_fitted(shot.stills.content, self._frame, samples)]
        return self._finish(shot, samples, layout, views)

    def unchanged(self, shot: Shot, samples: slice) -> Arrangement:
        """Returns one pane that shows the recording's whole frame."""
        view = _View(_still_crop(shot.stills.whole, samples), self._frame)
        return self._finish(shot, samples, Layout.FIT, [view])

    def _follow(self, shot: Shot, samples: slice, people: Sequence[Person]) -> _View:
        bounds = self._bounds_of(shot, people)
        size = boxes.largest_size(boxes.aspect_of(self._frame), boxes.sizes(bounds))
        if not people:
            centre = shot.stills.centre_of_interest(shot.stills.during(samples))
            corner = np.clip(centre - size / 2, bounds[:2], bounds[2:] - size)
            return _View(_still_crop(boxes.box_at(corner, size), samples), self._frame)
        # A face that is larger than the crop gets a larger one, which cannot fill the frame.
        face = np.percentile(boxes.sizes(people[0].faces[samples]), 90, axis=0)
        size = np.minimum(np.maximum(size, _MIN_ROOM_FOR_A_FACE * face), boxes.sizes(bounds))
        crop = self._crop(shot, samples, people, size, bounds)
        return _View(crop, boxes.centred(size, self._frame))

    def _split(self, shot: Shot, samples: slice, people: Sequence[Person]) -> list[_View]:
        width, height = self._size
        step = np.array([width / 2, 0] if width >= height else [0, height / 2])
        left, right = (np.median(heads_of(p.faces[samples]), axis=0) for p in people)
        views = []
        for index, person in enumerate(people):
            bounds = self._bounds_of(shot, [person])
            if left[2] < right[0]:
                # Neither pane shows the other person too.
                own_side = (0, 0, right[0], np.inf) if index == 0 else (left[2], 0, np.inf, np.inf)
                bounds = boxes.intersection(bounds, np.array(own_side))
            room = boxes.box_at(step * index, self._size - step)
            views.append(self._close_view(shot, samples, person, bounds, room))
        return views

    def _slide(self, shot: Shot, samples: slice, speaker: Person) -> list[_View]:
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
    ) -> _View:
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
        return _View(self._crop(shot, samples, [person], size, bounds), place)

    def _bounds_of(self, shot: Shot, people: Sequence[Person]) -> Floats:
        """Returns what a crop of these people must stay within: their panel, if they have one."""
        content = shot.stills.content
        if len(people) != 1:
            return content
        if (panel := people[0].panel) is None:
            # A webcam stays in place from one slide to the next, even where its edges do not show.
            head = heads_of(np.median(people[0].faces, axis=0))
            known = (box for box in self._panels.values if boxes.share_inside(head, box) > 0.8)
            return next(known, content) if shot.slides.is_shown.any() else content
        # Unless there is a slide or another panel like it, it is only a door or a window.
        sizes = [boxes.sizes(person.panel) for person in shot.people if person.panel is not None]
        twins = sum(np.allclose(size, boxes.sizes(panel), rtol=0.05) for size in sizes)
        if twins < 2 and not shot.slides.is_shown.any():
            return content
        # The panel's edges are known only roughly, and may have a border.
        inset = 0.005 * boxes.sizes(content).max() * np.array([1, 1, -1, -1])
        inner = panel + inset * ~np.isclose(panel, shot.stills.whole, atol=1)
        return self._panels.same_as(boxes.intersection(inner, content))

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

    def _finish(
        self, shot: Shot, samples: slice, layout: Layout, views: Sequence[_View]
    ) -> Arrangement:
        """Puts a blurred background under views that leave a gap, and converts to fractions."""
        panes = [self._pane(shot, samples, view) for view in views]
        if sum(boxes.area(view.place) for view in views) < 0.999 * boxes.area(self._frame):
            content = views[0].crop.boxes[0] if layout is Layout.SLIDE else shot.stills.content
            background = _View(
                _still_crop(boxes.centred(self._size, content), samples), self._frame
            )
            panes.insert(0, replace(self._pane(shot, samples, background), is_blurred=True))
        clear = [box for view in views for box in _faces_in(shot, samples, view)]
        if layout is Layout.SLIDE:
            clear.append(views[0].place)
        elif layout is Layout.FIT:
            clear += _text_in(shot, samples, views[0])
        return Arrangement(layout, tuple(panes), tuple(_rect(box, self._frame) for box in clear))

    def _pane(self, shot: Shot, samples: slice, view: _View) -> Pane:
        crop, seconds = view.crop, shot.seconds[samples]
        rows = keyframes_of(crop.corners / crop.size, _KEYFRAME_TOLERANCE)
        keyframes = (
            CropKeyframe(float(time), _rect(box, shot.stills.whole))
            for time, box in zip(seconds[rows], crop.boxes[rows], strict=True)
        )
        return Pane(_rect(view.place, self._frame), tuple(keyframes))


def _faces_in(shot: Shot, samples: slice, view: _View) -> list[Floats]:
    """Returns the box in the new frame that each visible face keeps to, nearly all the time."""
    found = []
    for person in shot.people:
        faces = _placed(person.faces[samples], view.crop.boxes, view.place)
        is_seen = person.is_present[samples] & (boxes.share_inside(faces, view.place) > 0.5)
        if is_seen.any():
            low, high = np.percentile(faces[is_seen], (3, 97), axis=0)
            found.append(boxes.intersection(np.concatenate([low[:2], high[2:]]), view.place))
    return found


def _text_in(shot: Shot, samples: slice, view: _View) -> list[Floats]:
    """Returns the box in the new frame around a slide's text, or none if there is no slide."""
    lines = shot.slides.text_during(samples)
    if not len(lines) or not shot.slides.is_shown[samples].any():
        return []
    return [_placed(boxes.around(lines), view.crop.boxes[0], view.place)]


def _placed(inner: Floats, crop: Floats, place: Floats) -> Floats:
    """Returns where boxes of the recording's frame come to lie in the new one."""
    scale = np.tile(boxes.sizes(place) / boxes.sizes(crop), 2)
    return np.asarray((inner - np.tile(crop[..., :2], 2)) * scale + np.tile(place[:2], 2))


def _still_crop(box: Floats, samples: slice) -> Crop:
    return Crop(np.tile(box[:2], (samples.stop - samples.start, 1)), boxes.sizes(box))


def _fitted(box: Floats, room: Floats, samples: slice) -> _View:
    """Shows a box whole in the middle of some room, or less a sliver if it then fills it."""
    filling = boxes.centred(boxes.sizes(room), box)
    if boxes.area(filling) > 0.985 * boxes.area(box):
        return _View(_still_crop(filling, samples), room)
    return _View(_still_crop(box, samples), boxes.centred(boxes.sizes(box), room))


def _rect(box: Floats, frame: Floats) -> Rect:
    return Rect(*np.clip(box / np.tile(frame[2:], 2), 0, 1).tolist())
