"""Turns the layout that was chosen for a part of a shot into panes of the new frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.framing import boxes
from nextcut_engine.framing.crop_path import keyframes_of
from nextcut_engine.framing.crops import Crop, CropPlanner
from nextcut_engine.framing.layouts import Part
from nextcut_engine.framing.people import Person
from nextcut_engine.framing.shots import Shot
from nextcut_engine.framing.slides import shows_slide, slide_box, text_in
from nextcut_proto.framing import CropKeyframe, Layout, Pane, Rect

# Keyframes may miss the crop's path by this fraction of its size.
_KEYFRAME_TOLERANCE = 0.006
# A crop shows at least this many widths of a face.
_MIN_FACE_WIDTHS = 1.05
# A pane that shares the frame shows this many heights of a face, unless the picture would then be
# enlarged more than this.
_FACE_HEIGHTS, _MAX_ENLARGEMENT = 3.2, 3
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


class Arranger:
    """Arranges the parts of one recording in a frame of one size."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = np.array(size, float)
        self._frame = boxes.box_at(np.zeros(2), self._size)
        self._planner = CropPlanner()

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
        bounds = _bounds_of(shot, people)
        size = boxes.largest_size(_aspect(self._frame), boxes.sizes(bounds))
        if not people:
            centre = shot.stills.centre_of_interest(shot.stills.during(samples))
            corner = np.clip(centre - size / 2, bounds[:2], bounds[2:] - size)
            return _View(_still_crop(boxes.box_at(corner, size), samples), self._frame)
        # A face that is larger than the crop gets a larger one, which cannot fill the frame.
        face = np.percentile(boxes.sizes(people[0].faces[samples]), 90, axis=0)
        size = np.minimum(np.maximum(size, _MIN_FACE_WIDTHS * face), boxes.sizes(bounds))
        crop = self._crop(shot, samples, people, size, bounds)
        return _View(crop, _centred(size, self._frame))

    def _split(self, shot: Shot, samples: slice, people: Sequence[Person]) -> list[_View]:
        width, height = self._size
        step = np.array([width / 2, 0] if width > height else [0, height / 2])
        places = [boxes.box_at(step * index, self._size - step) for index in (0, 1)]
        return [
            _View(self._close_crop(shot, samples, person, place), place)
            for person, place in zip(people, places, strict=True)
        ]

    def _slide(self, shot: Shot, samples: slice, speaker: Person) -> list[_View]:
        """Returns the slide above its speaker, with room for captions between, if all that fits."""
        width, height = self._size
        slide = slide_box(shot, samples)
        slide_height = min(width / _aspect(slide), _MAX_SLIDE_HEIGHT * height)
        spare = height * (1 - _CAPTION_ROOM - _MIN_SPEAKER_HEIGHT) - slide_height
        if width > height or spare < 0:
            return []
        top = min(spare, _TALL_TOP_MARGIN * height) if height > 1.5 * width else 0
        upper = np.array([0, top, width, top + slide_height])
        lower = np.array([0, upper[3] + _CAPTION_ROOM * height, width, height])
        if speaker.panel is not None:
            # A small webcam picture would be a blur if it filled the room.
            panel = boxes.sizes(_bounds_of(shot, [speaker]))
            enlargement = min(max(boxes.sizes(lower) / panel), self._max_enlargement(shot))
            size = np.minimum(boxes.sizes(lower), panel * enlargement)
            lower = boxes.box_at(np.array([(width - size[0]) / 2, lower[1]]), size)
        speaker_view = _View(self._close_crop(shot, samples, speaker, lower), lower)
        return [_fitted(slide, upper, samples), speaker_view]

    def _max_enlargement(self, shot: Shot) -> float:
        """Allows for a recording that is smaller than the new frame to begin with."""
        return _MAX_ENLARGEMENT * max(1, min(self._size) / min(boxes.sizes(shot.stills.whole)))

    def _close_crop(self, shot: Shot, samples: slice, person: Person, place: Floats) -> Crop:
        """Returns a crop of somebody's head and shoulders, for a pane that shares the frame."""
        bounds = _bounds_of(shot, [person])
        height = max(_FACE_HEIGHTS * person.size, boxes.sizes(place)[1] / _MAX_ENLARGEMENT)
        size = boxes.largest_size(_aspect(place), np.minimum(boxes.sizes(bounds), (np.inf, height)))
        return self._crop(shot, samples, [person], size, bounds)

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
            background = _View(_still_crop(_centred(self._size, content), samples), self._frame)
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


def _bounds_of(shot: Shot, people: Sequence[Person]) -> Floats:
    """Returns what a crop of these people must stay within: their panel, if they have one."""
    content = shot.stills.content
    if len(people) != 1 or (panel := people[0].panel) is None:
        return content
    # Around somebody who is alone, with no slide, straight edges are only a door or a window.
    if len(shot.people) == 1 and not shows_slide(shot).any():
        return content
    # The panel's edges are known only roughly, and may have a border.
    inset = 0.005 * boxes.sizes(content).max() * np.array([1, 1, -1, -1])
    return boxes.intersection(panel + inset * (panel != shot.stills.whole), content)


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
    during = shot.stills.during(samples)
    lines = np.concatenate([text_in(shot, still) for still in range(during.start, during.stop)])
    if not len(lines) or not shows_slide(shot)[samples].any():
        return []
    return [_placed(boxes.around(lines), view.crop.boxes[0], view.place)]


def _placed(inner: Floats, crop: Floats, place: Floats) -> Floats:
    """Returns where boxes of the recording's frame come to lie in the new one."""
    scale = np.tile(boxes.sizes(place) / boxes.sizes(crop), 2)
    return np.asarray((inner - np.tile(crop[..., :2], 2)) * scale + np.tile(place[:2], 2))


def _aspect(box: Floats) -> float:
    width, height = boxes.sizes(box)
    return float(width / height)


def _centred(shape: Floats, outer: Floats) -> Floats:
    """Returns the largest box with the proportions of `shape`, in the middle of another."""
    size = boxes.largest_size(shape[0] / shape[1], boxes.sizes(outer))
    return boxes.box_at(boxes.centres(outer) - size / 2, size)


def _still_crop(box: Floats, samples: slice) -> Crop:
    return Crop(np.tile(box[:2], (samples.stop - samples.start, 1)), boxes.sizes(box))


def _fitted(box: Floats, room: Floats, samples: slice) -> _View:
    """Shows a box whole in the middle of some room, or less a sliver if it then fills it."""
    filling = _centred(boxes.sizes(room), box)
    if boxes.area(filling) > 0.985 * boxes.area(box):
        return _View(_still_crop(filling, samples), room)
    return _View(_still_crop(box, samples), _centred(boxes.sizes(box), room))


def _rect(box: Floats, frame: Floats) -> Rect:
    return Rect(*np.clip(box / np.tile(frame[2:], 2), 0, 1).tolist())
