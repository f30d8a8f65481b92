"""Describes each frame by how it relates to those around it, as the input of the network.

No feature says what a frame shows, so little footage is needed to learn from them. Most are
logarithms, in which the network can compare a change with its neighbours by subtraction.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from nextcut_engine.analysis.shot_detection.frame_difference import BLOCK, MeasuredFrame, warp
from nextcut_engine.arrays import Floats, Image, Ints, prefix_sums

# The distances in frames at which two frames are compared, one on each side of the described one.
_SHORT_LAGS = (1, 2, 3, 5)
_LONG_LAGS = (4, 8, 16, 32, 64)
_FOLLOWED_LAGS = (6, 16, 40)
_QUANTILES = np.array([0.1, 0.3, 0.5, 0.75, 0.9, 0.97])
_HISTOGRAM_BINS = 6
# A step of this many grey levels counts fully as an edge.
_EDGE_LEVELS = 14
_BATCH_FRAMES = 16


def frame_features(frames: Sequence[MeasuredFrame]) -> Floats:
    """Returns a row of features for each of some consecutive frames."""
    pixels = [measured.thumbnail.pixels for measured in frames]
    predicted = [measured.difference.predicted for measured in frames]
    small = _shrink(pixels, 4)
    flow = np.array([measured.difference.flow for measured in frames])
    grey = _grey(small)
    # The image without its light and shade, in which a mix of two images is still their mean.
    shapes = grey - np.array([cv2.blur(image, (5, 5)) for image in grey])
    columns = [
        *_exposure(frames),
        *_motion(frames, flow),
        *_block_changes(pixels, predicted),
        *_residuals(small, _shrink(predicted, 4)),
        *_seams(pixels),
        *_similarities(frames, small, shapes),
        *_followed_similarities(shapes, flow),
        *_paths(_shrink(pixels, BLOCK)[..., :3]),
    ]
    return np.column_stack(columns).astype(np.float32)


def _exposure(frames: Sequence[MeasuredFrame]) -> Iterator[Floats]:
    """Yields each frame's light and sharpness, how they change, and how much they dip."""
    thumbnails = (measured.thumbnail for measured in frames)
    values = np.log(
        [
            (t.brightness + 4, 260 - t.brightness, t.contrast + 1, t.edge_energy + 0.3, t.sharpness)
            for t in thumbnails
        ]
        + np.array([0, 0, 0, 0, 0.2])
    )
    yield values
    yield np.arcsinh(100 * (values - _shifted(values, -1)))
    # Contrast and edges dip where two images are mixed.
    for lag in _LONG_LAGS:
        first, last = _ends(len(frames), lag)
        yield np.arcsinh(10 * (values - (values[first] + values[last]) / 2)[:, 2:4])


def _motion(frames: Sequence[MeasuredFrame], flow: Floats) -> Iterator[Floats]:
    """Yields the speed of the optical flow, how it varies, and how much it leaves unexplained."""
    shift = flow.mean(axis=1, keepdims=True)
    for vectors in (flow, flow - shift, flow - _shifted(flow, -1)):
        yield np.log(_quantiles(np.hypot(vectors[..., 0], vectors[..., 1]))[:, ::2] + 0.03)
    yield np.log(np.abs(shift[:, 0]) + 0.03)
    structure = np.array([(m.difference.structure, m.difference.raw_structure) for m in frames])
    yield structure
    yield np.log(structure + 0.002)
    # Things also jump where frames were dropped.
    intervals = np.diff([float(measured.frame.time) for measured in frames])
    usual = np.median(intervals) if len(intervals) else 1
    yield np.log(np.clip(np.r_[usual, intervals] / usual, 1, 8))


def _block_changes(pixels: list[Image], predicted: list[Image]) -> Iterator[Floats]:
    """Yields how much the blocks change, with and without motion compensation, and where."""
    for earlier in (predicted, pixels[:1] + pixels[:-1]):
        change = _shrink(map(cv2.absdiff, pixels, earlier), BLOCK)
        colour, detail = _grey(change), change[..., 3]
        yield np.log(_quantiles(colour) + 0.5)
        yield np.log(_quantiles(detail) + 1)
        # At a jump cut, some blocks change much more than they do just before and after.
        for blocks, noise in ((colour, 1), (detail, 3)):
            nearby = np.max([_shifted(blocks, offset) for offset in (-2, -1, 1, 2)], axis=0)
            yield _quantiles(np.log((blocks + noise) / (nearby + noise)))[:, 2:]
    # A wipe changes one narrow band, which crosses the frame.
    for axis in (1, 2):
        weights = (colour**2).sum(axis) + 1e-3
        weights /= weights.sum(axis=1, keepdims=True)
        places = np.linspace(-1, 1, weights.shape[1])
        centre = weights @ places
        yield centre
        yield weights @ places**2 - centre**2


def _residuals(small: Floats, predicted: Floats) -> Iterator[Floats]:
    """Yields what kind of change is left after motion compensation.

    In a dissolve it is the same from frame to frame, and under changing light it is like the image.
    """
    image, residual = _rows(_grey(small)), _rows(_grey(small - predicted))
    brightening = residual.mean(axis=1, keepdims=True)
    yield np.arcsinh(2 * brightening)
    yield brightening[:, 0] / (np.abs(residual).mean(axis=1) + 0.1)
    image, residual = image - image.mean(axis=1, keepdims=True), residual - brightening
    yield np.log(residual.std(axis=1) + 0.1)
    for other in (image, *(_shifted(residual, -lag) for lag in (1, 2, 4))):
        lengths = np.vecdot(residual, residual) * np.vecdot(other, other)
        yield np.vecdot(residual, other) / np.sqrt(lengths + 100)


def _seams(pixels: list[Image]) -> Iterator[Floats]:
    """Yields the strength and the place of a new edge across the whole frame, as in a slide."""
    for shares in zip(*map(_edge_shares, _batches(pixels)), strict=True):
        lines = np.concatenate(shares)
        ridges = lines - np.maximum(np.roll(lines, 3, 1), np.roll(lines, -3, 1))
        new = lines**2 * (ridges - np.maximum(_shifted(ridges, -1), 0))
        best = new.argmax(axis=1)
        place = best / new.shape[1]
        yield np.column_stack([values[np.arange(len(best)), best] for values in (new, lines)])
        yield place
        yield np.log(np.abs(_shifted(place, -1) + _shifted(place, 1) - 2 * place) + 0.01)
        yield np.log(np.abs(_shifted(place, -1) - place) + 0.01)


def _edge_shares(images: np.ndarray) -> tuple[Floats, Floats]:
    """Returns how much of each column of each image lies on an edge, and how much of each row."""
    grey = cv2.cvtColor(np.concatenate(images), cv2.COLOR_RGBA2GRAY).reshape(images.shape[:3])

    def shares(one: np.ndarray, other: np.ndarray, axis: int) -> Floats:
        steps = cv2.absdiff(_rows(one), _rows(other))
        edges = cv2.threshold(steps, _EDGE_LEVELS, 0, cv2.THRESH_TRUNC)[1].reshape(one.shape)
        return np.asarray(edges.sum(axis, np.uint16) / np.float32(_EDGE_LEVELS * grey.shape[axis]))

    return shares(grey[..., 2:], grey[..., :-2], 1), shares(grey[:, 2:], grey[:, :-2], 2)


def _similarities(
    frames: Sequence[MeasuredFrame], small: Floats, shapes: Floats
) -> Iterator[Floats]:
    """Yields how alike the frames on the two sides are, and whether this one is a mix of them."""
    count = len(frames)
    colours = small[..., :3]
    means = np.array([cv2.mean(image)[:3] for image in small], np.float32)
    fine = _Products(_shrink((m.thumbnail.detail for m in frames), 2) - 128)
    coarse = _Products(shapes / (np.abs(shapes) + 4))
    colour = _Products(colours - means[:, None, None])
    histograms = _Products(np.sqrt([_histogram(m.thumbnail.pixels) for m in frames]))
    for lag in (*_SHORT_LAGS, *_LONG_LAGS[1:]):
        first, last = _ends(count, lag)
        yield fine.correlation(first, last, noise=10)
        yield coarse.correlation(first, last, noise=0.003)
        yield np.log(1.002 - colour.correlation(first, last, noise=2))
        yield np.log(colour.distance(first, last) + 0.25)
        yield np.log(histograms.distance(first, last) + 0.002)
        yield np.log(np.abs(means[first] - means[last]).mean(axis=1) + 0.3)
    for lag in (2, *_LONG_LAGS):
        yield colour.detour(*_ends(count, lag))


def _followed_similarities(shapes: Floats, flow: Floats) -> Iterator[Floats]:
    """Yields the like of `_similarities`, with both sides moved to this frame along the flow.

    A slow pan or zoom changes every pixel steadily, as a dissolve does, but only the dissolve still
    does so after that.
    """
    count, height, width = shapes.shape
    blocks = prefix_sums(flow)[1:].reshape(count, height // 2, width // 2, 2) / 4
    travelled = np.array([cv2.resize(field, (width, height)) for field in blocks])

    def moved(others: Ints) -> Floats:
        return _rows(
            np.array(
                [warp(shapes[n], travelled[own] - travelled[n]) for own, n in enumerate(others)]
            )
        )

    own = _rows(shapes)
    rows, columns = np.indices((height, width)).reshape(2, -1)
    # Multiplying by this adds up each part of a grid of four by four.
    parts = np.eye(16, dtype=np.float32)[rows * 4 // height * 4 + columns * 4 // width]
    for lag in _FOLLOWED_LAGS:
        before, after = map(moved, _ends(count, lag))
        across, detour = after - before, own - (before + after) / 2
        change = _mean_square(across) + 0.1
        yield np.log(change / (_mean_square(before) + _mean_square(after) + 1))
        yield np.log((_mean_square(detour) + 0.1) / change)
        yield np.log((2 * _mean_square(own) + 1) / (_mean_square(before) + _mean_square(after) + 1))
        # A part that keeps its shapes is the background of one shot.
        kept, total = (2 * before * after) @ parts, (before**2 + after**2) @ parts
        yield _quantiles(kept / (total + 30))[:, 1:5:3]


def _paths(blocks: Floats) -> Iterator[Floats]:
    """Yields how the blocks get from their colours on one side to those on the other.

    In a transition they go straight there: in one step under a wipe, and in many in a dissolve.
    """
    steps = _rows(_grey(np.abs(blocks - _shifted(blocks, -1))))
    travelled, squared = prefix_sums(steps)[1:], prefix_sums(steps**2)[1:]
    for lag in _LONG_LAGS:
        first, last = _ends(len(blocks), lag)
        distance = _rows(_grey(np.abs(blocks[last] - blocks[first])))
        path = travelled[last] - travelled[first] + 1
        yield np.log(_quantiles(distance)[:, 1] + 1)
        yield distance.sum(axis=1) / path.sum(axis=1)
        yield np.log(((squared[last] - squared[first]).sum(axis=1) + 1) / np.vecdot(path, path))


class _Products:
    """The mean products of two frames' values, for every pair that `_ends` and `detour` use."""

    def __init__(self, values: Floats) -> None:
        rows = _rows(values)
        count = len(rows)
        self._products = np.zeros((count, count), np.float32)
        for lag in (lag for lag in (0, *_SHORT_LAGS, *_LONG_LAGS) if lag < count):
            np.fill_diagonal(self._products[:, lag:], np.vecdot(rows[: count - lag], rows[lag:]))
        self._products[0], self._products[:, -1] = (
            np.vecdot(rows, rows[0]),
            np.vecdot(rows, rows[-1]),
        )
        self._size = rows.shape[1]

    def _of(self, first: Ints, last: Ints) -> Floats:
        return np.asarray(self._products[first, last] / self._size)

    def correlation(self, first: Ints, last: Ints, noise: float) -> Floats:
        """Returns the cosines of pairs of frames. Two that hold only `noise` count as alike."""
        lengths = (self._of(first, first) + noise) * (self._of(last, last) + noise)
        return np.asarray(np.minimum((self._of(first, last) + noise) / np.sqrt(lengths), 1))

    def distance(self, first: Ints, last: Ints) -> Floats:
        """Returns the root mean square difference of pairs of frames."""
        squares = self._of(first, first) + self._of(last, last) - 2 * self._of(first, last)
        return np.sqrt(np.maximum(squares, 0))

    def detour(self, first: Ints, last: Ints) -> Floats:
        """Returns the log of each frame's distance from the mean of a pair, against the pair's."""
        own, across = np.arange(len(first)), self.distance(first, last) ** 2
        # Apollonius's theorem gives the length of a triangle's median.
        median = (self.distance(first, own) ** 2 + self.distance(own, last) ** 2) / 2 - across / 4
        return np.asarray(np.log((np.maximum(median, 0) + 0.1) / (across + 0.1)))


def _histogram(pixels: np.ndarray) -> Floats:
    counts = cv2.calcHist([pixels[::2]], [0, 1, 2], None, [_HISTOGRAM_BINS] * 3, [0, 256] * 3)
    return np.asarray(counts.ravel() / counts.sum(), np.float32)


def _ends(count: int, lag: int) -> tuple[Ints, Ints]:
    """Returns, for each frame, two frames around it that are `lag` apart where there is room."""
    last = np.arange(count) + lag // 2
    return np.maximum(last - lag, 0), np.minimum(last, count - 1)


def _shifted(values: np.ndarray, offset: int) -> np.ndarray:
    """Returns each frame's values from `offset` frames later, or else from the nearest frame."""
    return values.take(np.arange(len(values)) + offset, axis=0, mode="clip")


def _batches(images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Stacks as many images at a time as stay in the processor's cache."""
    images = iter(images)
    while batch := list(islice(images, _BATCH_FRAMES)):
        yield np.array(batch)


def _shrink(images: Iterable[np.ndarray], factor: int) -> Floats:
    """Scales images down by a power of two, in halves, which OpenCV does fastest."""
    shrunk = []
    for batch in _batches(images):
        tall = batch.reshape(-1, *batch.shape[2:])
        for _ in range(factor.bit_length() - 1):
            tall = cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        shrunk.append(tall.reshape(len(batch), -1, *tall.shape[1:]))
    return np.concatenate(shrunk, dtype=np.float32)


def _grey(images: Floats) -> Floats:
    return np.asarray((images[..., 0] + images[..., 1] + images[..., 2]) / 3)


def _mean_square(rows: Floats) -> Floats:
    return np.asarray(np.vecdot(rows, rows) / rows.shape[1])


def _rows(values: Floats) -> Floats:
    return values.reshape(len(values), -1)


def _quantiles(values: Floats) -> Floats:
    ordered = np.sort(_rows(values))
    return ordered[:, (_QUANTILES * ordered.shape[1]).astype(int)]
