"""Turns the views of a part of a shot into the result: panes, keyframes and what to keep clear."""

from collections.abc import Sequence

import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.framing import boxes
from nextcut_engine.framing.crop_path import keyframes_of
from nextcut_engine.framing.shots import Shot
from nextcut_engine.framing.views import View, still_crop
from nextcut_proto.framing import CropKeyframe, Layout, Pane, Rect

# Keyframes may miss the crop's path by this fraction of its size.
_KEYFRAME_TOLERANCE = 0.006


def panes_of(
    shot: Shot, samples: slice, layout: Layout, views: Sequence[View], frame: Floats
) -> tuple[Pane, ...]:
    """Returns a pane for each view, over a blurred background if they leave a gap in `frame`."""

    def pane_of(view: View, is_blurred: bool = False) -> Pane:
        rows = keyframes_of(view.crop.corners / view.crop.size, _KEYFRAME_TOLERANCE)
        keyframes = (
            CropKeyframe(float(time), _rect(box, shot.stills.whole))
            for time, box in zip(shot.seconds[samples][rows], view.crop.boxes[rows], strict=True)
        )
        return Pane(_rect(view.place, frame), tuple(keyframes), is_blurred)

    panes = tuple(map(pane_of, views))
    if sum(boxes.area(view.place) for view in views) > 0.999 * boxes.area(frame):
        return panes
    picture = views[0].crop.boxes[0] if layout is Layout.SLIDE else shot.stills.content
    background = View(still_crop(boxes.centred(boxes.sizes(frame), picture), samples), frame)
    return pane_of(background, is_blurred=True), *panes


def keep_clear_of(
    shot: Shot, samples: slice, layout: Layout, views: Sequence[View], frame: Floats
) -> tuple[Rect, ...]:
    """Returns the faces and slides that the views show, as fractions of `frame`."""
    clear = [box for view in views for box in _faces_in(shot, samples, view)]
    if layout is Layout.SLIDE:
        # Captions belong in the room between the slide and its speaker.
        clear += [view.place for view in views]
    elif layout is Layout.FIT:
        clear += _text_in(shot, samples, views[0])
    return tuple(_rect(box, frame) for box in clear)


def _faces_in(shot: Shot, samples: slice, view: View) -> list[Floats]:
    """Returns the box in the new frame that each visible face keeps to, nearly all the time."""
    found = []
    for person in shot.people:
        faces = _placed(person.faces[samples], view.crop.boxes, view.place)
        is_seen = person.is_present[samples] & (boxes.share_inside(faces, view.place) > 0.5)
        if is_seen.any():
            low, high = np.percentile(faces[is_seen], (3, 97), axis=0)
            found.append(boxes.intersection(np.concatenate([low[:2], high[2:]]), view.place))
    return found


def _text_in(shot: Shot, samples: slice, view: View) -> list[Floats]:
    """Returns the box in the new frame around a slide's text, or none if there is no slide."""
    lines = shot.slides.text_during(samples)
    if not len(lines) or not shot.slides.is_shown[samples].any():
        return []
    return [_placed(boxes.around(lines), view.crop.boxes[0], view.place)]


def _placed(inner: Floats, crop: Floats, place: Floats) -> Floats:
    """Returns where boxes of the recording's frame come to lie in the new one."""
    scale = np.tile(boxes.sizes(place) / boxes.sizes(crop), 2)
    return np.asarray((inner - np.tile(crop[..., :2], 2)) * scale + np.tile(place[:2], 2))


def _rect(box: Floats, frame: Floats) -> Rect:
    return Rect(*np.clip(box / np.tile(frame[2:], 2), 0, 1).tolist())
