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
_KEPT_LAGS = (4, 12, 28)
_NEIGHBOURS = (-2, -1, 1, 2)
# A frame's change is compared with those of this many frames on each side.
_PROMINENCE_RADII = (2, 7)
_QUANTILES = np.array([0.1, 0.3, 0.5, 0.75, 0.9, 0.97])
_HISTOGRAM_BINS = 6
# A step of this many grey levels counts fully as an edge.
_EDGE_LEVELS = 14
_BATCH_FRAMES = 16


def frame_features(frames: Sequence[MeasuredFrame]) -> Floats:
    """Returns a row of features for each of some consecutive frames."""
    pixels = [measured.thumbnail.pixels for measured in frames]
    predicted = [measured.difference.predicted for measured in frames]
    flow = np.array([measured.difference.flow for measured in frames])
    structure = np.array([(m.difference.structure, m.difference.raw_structure) for m in frames])
    half, half_predicted = _shrink(pixels, 2), _shrink(predicted, 2)
    small = _shrink(half, 2)
    grey = _grey(small)
    # The image without its light and shade, in which a mix of two images is still their mean.
    shapes = grey - np.array([cv2.blur(image, (5, 5)) for image in grey])
    detail = half[..., 3] - np.float32(128)
    columns = [
        *_exposure(frames),
        *_motion(frames, flow, structure),
        *_block_changes(pixels, predicted, structure),
        *_residuals(grey, _grey(_shrink(half_predicted, 2))),
        *_seams(pixels),
        *_similarities(half, small, detail, shapes),
        *_kept_detail(detail, half_predicted[..., 3] - np.float32(128)),
        *_followed_similarities(shapes, flow),
        *_paths(_shrink(small, 2)[..., :3].astype(np.float32)),
    ]
    return np.column_stack(columns).astype(np.float32)


def _exposure(frames: Sequence[MeasuredFrame]) -> Iterator[Floats]:
    """Yields each frame's light and sharpness, how they change, and how much they dip."""
    thumbnails = (measured.thumbnail for measured in frames)
    levels = [
        (t.brightness, 256 - t.brightness, t.contrast, t.edge_energy, t.sharpness)
        for t in thumbnails
    ]
    values = np.log(np.add(levels, (4, 4, 1, 0.3, 0.2)))
    yield values
    yield np.arcsinh(100 * (values - _shifted(values, -1)))
    # Contrast and edges dip where two images are mixed.
    for lag in _LONG_LAGS:
        first, last = _ends(len(frames), lag)
        yield np.arcsinh(10 * (values - (values[first] + values[last]) / 2)[:, 2:4])


def _motion(frames: Sequence[MeasuredFrame], flow: Floats, structure: Floats) -> Iterator[Floats]:
    """Yields the speed of the optical flow, how it varies, and how much it leaves unexplained."""
    shift = flow.mean(axis=1, keepdims=True)
    for vectors in (flow, flow - shift, flow - _shifted(flow, -1)):
        yield np.log(_quantiles(np.hypot(vectors[..., 0], vectors[..., 1]))[:, ::2] + 0.03)
    yield np.log(np.abs(shift[:, 0]) + 0.03)
    yield structure
    yield from _with_prominence(np.log(structure + 0.002))
    # Things also jump where frames were dropped.
    intervals = np.diff([float(measured.frame.time) for measured in frames])
    usual = np.median(intervals) if len(intervals) else 1
    yield np.log(np.clip(np.r_[usual, intervals] / usual, 1, 8))


def _block_changes(
    pixels: list[Image], predicted: list[Image], structure: Floats
) -> Iterator[Floats]:
    """Yields how much the blocks change, with and without motion compensation, and where."""
    for column, earlier in enumerate((predicted, pixels[:1] + pixels[:-1])):
        change = _shrink(map(cv2.absdiff, pixels, earlier), BLOCK)
        colour, detail = _grey(change), change[..., 3].astype(np.float32)
        mean = _rows(colour).mean(axis=1)
        # The product is large only if detail and colour both change, which light alone does not do.
        changes = np.column_stack([mean + 0.5, mean * structure[:, column] + 0.02])
        yield from _with_prominence(np.log(changes))
        yield np.log(_quantiles(colour) + 0.5)
        yield np.log(_quantiles(detail) + 1)
        # At a jump cut, some blocks change much more than they do just before and after.
        for blocks, noise in ((colour, 1), (detail, 3)):
            nearby = np.max([_shifted(blocks, offset) for offset in _NEIGHBOURS], axis=0)
            yield _quantiles(np.log((blocks + noise) / (nearby + noise)))[:, 2:]
    # A wipe changes one narrow band, which crosses the frame.
    for axis in (1, 2):
        weights = (colour**2).sum(axis) + 1e-3
        weights /= weights.sum(axis=1, keepdims=True)
        places = np.linspace(-1, 1, weights.shape[1])
        centre = weights @ places
        yield centre
        yield weights @ places**2 - centre**2


def _with_prominence(changes: Floats) -> Iterator[Floats]:
    """Yields some log changes, and how far they exceed the greatest and the second of those nearby.

    In fast action every frame changes a lot, and a cut only somewhat more.
    """
    yield changes
    for radius in _PROMINENCE_RADII:
        padded = np.pad(changes, ((radius, radius), (0, 0)), "minimum", stat_length=3)
        starts = (start for start in range(2 * radius + 1) if start != radius)
        nearby = np.sort([padded[start:][: len(changes)] for start in starts], axis=0)
        yield from np.arcsinh(4 * (changes - nearby[-2:]))


def _residuals(grey: Floats, predicted: Floats) -> Iterator[Floats]:
    """Yields what kind of change is left after motion compensation.

    In a dissolve it is the same from frame to frame, and under changing light it is like the image.
    """
    image, residual = _rows(grey), _rows(grey - predicted)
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


def _similarities(half: Image, small: Image, detail: Floats, shapes: Floats) -> Iterator[Floats]:
    """Yields how alike the frames on the two sides are, and whether this one is a mix of them."""
    count = len(small)
    means = np.array([cv2.mean(image)[:3] for image in small], np.float32)
    fine = _Products(detail)
    coarse = _Products(shapes / (np.abs(shapes) + 4))
    colour = _Products(np.moveaxis(small, 3, 1)[:, :3].astype("f4", "C") - means[..., None, None])
    histograms = _Products(np.sqrt(_histograms(half)))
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


def _kept_detail(detail: Floats, predicted: Floats) -> Iterator[Floats]:
    """Yields how well the best parts of the frame keep their detail, along the flow and in place.

    However much moves before it, some of a shot's background usually stays.
    """
    yield _part_matches(detail, predicted, noise=20)
    for lag in _KEPT_LAGS:
        first, last = _ends(len(detail), lag)
        yield _part_matches(detail[first], detail[last], noise=20)[:, 2:]


def _part_matches(one: Floats, other: Floats, noise: float) -> Floats:
    """Returns quantiles of how alike two images are in each part: 1 if equal, and 0 if flat."""
    return _quantiles(2 * _part_means(one * other) / (_part_means(one**2 + other**2) + noise))


def _part_means(images: Floats) -> Floats:
    """Returns the means of the parts of each image, in a grid of four by four."""
    rows, columns = (
        np.eye(4, dtype=np.float32)[np.arange(side) * 4 // side] * (4 / side)
        for side in images.shape[1:]
    )
    return np.asarray(
        rows.T @ (images.reshape(-1, len(columns)) @ columns).reshape(len(images), -1, 4)
    )


def _followed_similarities(shapes: Floats, flow: Floats) -> Iterator[Floats]:
    """Yields the like of `_similarities`, with both sides moved to this frame along the flow.

    A slow pan or zoom changes every pixel steadily, as a dissolve does, but only the dissolve still
    does so after that.
    """
    count, height, width = shapes.shape
    blocks = np.cumsum(flow, axis=0).reshape(count, height // 2, width // 2, 2) / 4
    travelled = np.array([cv2.resize(field, (width, height)) for field in blocks])

    for lag in _FOLLOWED_LAGS:
        before, after = (_warp_each(shapes[n], travelled - travelled[n]) for n in _ends(count, lag))
        across, detour = after - before, shapes - (before + after) / 2
        change = _mean_square(across) + 0.1
        energy = _mean_square(before) + _mean_square(after) + 1
        yield np.log(change / energy)
        yield np.log((_mean_square(detour) + 0.1) / change)
        yield np.log((2 * _mean_square(shapes) + 1) / energy)
        yield _part_matches(before, after, noise=1)[:, 1:5:3]


def _warp_each(images: Floats, flows: Floats) -> Floats:
    """Does what `warp` does to each image, in few calls, by stacking them into tall images."""
    height, width = images.shape[1:]
    rows = np.arange(height, dtype=np.float32)[:, None]
    flows[..., 1] = flows[..., 1].clip(-rows, height - 1 - rows)
    batches = (slice(first, first + 256) for first in range(0, len(images), 256))
    warped = [warp(images[n].reshape(-1, width), flows[n].reshape(-1, width, 2)) for n in batches]
    return np.concatenate(warped).reshape(images.shape)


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


def _histograms(images: Image) -> Floats:
    bins, ranges = [_HISTOGRAM_BINS] * 3, [0, 256] * 3
    counts = np.array([cv2.calcHist([image], [0, 1, 2], None, bins, ranges) for image in images])
    return np.asarray(counts / counts[0].sum())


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


def _shrink(images: Iterable[np.ndarray], factor: int) -> Image:
    """Scales images down by a power of two, in halves, which OpenCV does fastest."""
    shrunk = []
    for batch in _batches(images):
        tall = batch.reshape(-1, *batch.shape[2:])
        for _ in range(factor.bit_length() - 1):
            tall = cv2.resize(tall, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        shrunk.append(tall.reshape(len(batch), -1, *tall.shape[1:]))
    return np.concatenate(shrunk)


def _grey(images: np.ndarray) -> Floats:
    return np.asarray((images[..., 0].astype(np.float32) + images[..., 1] + images[..., 2]) / 3)


def _mean_square(images: Floats) -> Floats:
    rows = _rows(images)
    return np.asarray(np.vecdot(rows, rows) / rows.shape[1])


def _rows(values: Floats) -> Floats:
    return values.reshape(len(values), -1)


def _quantiles(values: Floats) -> Floats:
    ordered = np.sort(_rows(values))
    return ordered[:, (_QUANTILES * ordered.shape[1]).astype(int)]
