"""Geometry of boxes: arrays whose last axis is left, top, right and bottom."""

import numpy as np

from nextcut_engine.arrays import Flags, Floats


def sizes(boxes: Floats) -> Floats:
    """Returns the width and height of each box."""
    return np.asarray(boxes[..., 2:] - boxes[..., :2])


def centres(boxes: Floats) -> Floats:
    """Returns the x and y of each box's centre."""
    return np.asarray((boxes[..., 2:] + boxes[..., :2]) / 2)


def area(boxes: Floats) -> Floats:
    """Returns the area of each box, which is 0 if it is inside out."""
    return np.asarray(np.maximum(sizes(boxes), 0).prod(axis=-1))


def box_at(corner: Floats, size: Floats) -> Floats:
    """Returns the boxes with these top left corners and sizes."""
    return np.concatenate(np.broadcast_arrays(corner, corner + size), axis=-1)


def grown(boxes: Floats, left: float, top: float, right: float, bottom: float) -> Floats:
    """Moves each side outwards by a fraction of the box's width or height."""
    return np.asarray(boxes + np.tile(sizes(boxes), 2) * (-left, -top, right, bottom))


def around(boxes: Floats) -> Floats:
    """Returns the smallest box that holds all those along the first axis."""
    return np.concatenate([boxes[..., :2].min(axis=0), boxes[..., 2:].max(axis=0)], axis=-1)


def intersection(first: Floats, second: Floats) -> Floats:
    """Returns what two boxes share, which is inside out if that is nothing."""
    corners = np.maximum(first, second)[..., :2], np.minimum(first, second)[..., 2:]
    return np.concatenate(corners, axis=-1)


def share_inside(boxes: Floats, outer: Floats) -> Floats:
    """Returns the fraction of each box's area that lies in another."""
    return np.asarray(area(intersection(boxes, outer)) / np.maximum(area(boxes), 1e-9))


def holds(boxes: Floats, points: Floats) -> Flags:
    """Returns whether each point lies in its box."""
    return np.asarray(np.all((boxes[..., :2] <= points) & (points <= boxes[..., 2:]), axis=-1))


def largest_size(aspect: float, limit: Floats) -> Floats:
    """Returns the largest width and height of a given ratio that are within `limit`."""
    return np.asarray(np.array([aspect, 1]) * min(limit[0] / aspect, limit[1]))


def aspect_of(box: Floats) -> float:
    """Returns a box's width over its height."""
    width, height = sizes(box)
    return float(width / height)


def centred(shape: Floats, outer: Floats) -> Floats:
    """Returns the largest box with the proportions of a width and height, centred in another."""
    size = largest_size(shape[0] / shape[1], sizes(outer))
    return box_at(centres(outer) - size / 2, size)
