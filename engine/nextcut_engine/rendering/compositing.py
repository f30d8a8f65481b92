"""Composites a timeline's layers, each with its own crop, transform and opacity."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from pathlib import Path

import av
import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image, black_image
from nextcut_engine.media.video import image_converter
from nextcut_engine.recording.composition import Clip, Composition
from nextcut_engine.rendering.decoders import Decoders, has_alpha
from nextcut_engine.rendering.frames import Size, fit_size, size_of
from nextcut_proto.framing import WHOLE_FRAME, Rect
from nextcut_proto.time import DEFAULT_RATE
from nextcut_proto.values import Layer, LayerKeyframe

# Blurring scales an image down to this width, which is too small to show a face or a number.
_BLUR_WIDTH = 12


@dataclass(frozen=True)
class Picture:
    """All that a recording shows at one time, in whichever pixel format and size it came."""

    frame: av.VideoFrame
    # How often the frame must be turned anticlockwise for display.
    quarter_turns: int = 0
    # The part of the recording's frame that it then fills. The rest is black.
    area: Rect = WHOLE_FRAME


class Compositor:
    """Decodes and composites the frames of a recording, in the process that it is sent to.

    Each call takes positions in ascending order. Decoders stay open from one call to the next.
    `size` is that of the composited frame, and `expected_seconds` is about how much will be read.
    """

    def __init__(
        self,
        layers: Sequence[tuple[Layer, Clip | None]],
        rate: Fraction | None,
        size: Size,
        expected_seconds: Fraction,
    ) -> None:
        self._layers, self._size = layers, size
        # A frame belongs to a clip that starts a little after it, as in `first_frame_from`.
        self._slack = 1 / (rate or DEFAULT_RATE) / 4
        edges = [(layer.position.start, layer.position.end) for layer, _ in layers]
        self._edges = np.array(edges, float).reshape(-1, 2)
        self._decoders = Decoders(expected_seconds)

    @property
    def damaged_files(self) -> set[Path]:
        """The files that have lacked a frame so far."""
        return self._decoders.damaged_files

    def images(self, positions: Sequence[Fraction]) -> Iterator[Image]:
        """Yields the finished RGB frame at each position."""
        for position, painters in self._painters(positions):
            yield self._paint(painters, position)

    def pictures(self, positions: Sequence[Fraction]) -> Iterator[Picture]:
        """Yields the picture at each position.

        Where one clip shows without effects, that is the file's own frame. It needs no conversion,
        and may have a higher resolution than the timeline.
        """
        for position, painters in self._painters(positions):
            plain = painters[0].plain_picture() if len(painters) == 1 else None
            yield plain or Picture(
                av.VideoFrame.from_ndarray(self._paint(painters, position), "rgb24")
            )

    def _painters(
        self, positions: Sequence[Fraction]
    ) -> Iterator[tuple[Fraction, list["_LayerPainter"]]]:
        """Yields each position with its layers from the bottom up, each with its frame decoded."""
        starts, ends = self._edges.T
        is_near = (starts <= float(positions[-1] + 2 * self._slack)) & (ends > float(positions[0]))
        painters = []
        for layer, clip in compress(self._layers, is_near.tolist()):
            edges = layer.position.start, layer.position.end
            first, end = (bisect_left(positions, edge - self._slack) for edge in edges)
            if first < end:
                frames = self._decoders.frames_of(clip, positions[first:end]) if clip else None
                painters.append((range(first, end), _LayerPainter(layer, clip, frames, self._size)))
        for number, position in enumerate(positions):
            shown = [painter for numbers, painter in painters if number in numbers]
            for painter in shown:
                painter.advance()
            self._decoders.close_unused()
            yield position, shown
            painters = [entry for entry in painters if number + 1 < entry[0].stop]

    def _paint(self, painters: Sequence["_LayerPainter"], position: Fraction) -> Image:
        frame = None
        for painter in painters:
            frame = painter.paint(frame, float(position))
        return black_image(self._size) if frame is None else frame


def layers_of(recording: Composition) -> list[tuple[Layer, Clip | None]]:
    """Returns what a recording shows, from the bottom up."""
    return recording.layers or [(Layer(clip.position), clip) for clip in recording.video_clips]


def keyframe_at(keyframes: Sequence[LayerKeyframe], seconds: float) -> LayerKeyframe:
    """Interpolates linearly between keyframes. Outside their range, the nearest one holds."""
    index = bisect_right(keyframes, seconds, key=lambda keyframe: keyframe.seconds)
    if index in (0, len(keyframes)):
        return keyframes[max(0, index - 1)]
    before, after = keyframes[index - 1 : index + 1]
    fraction = (seconds - before.seconds) / (after.seconds - before.seconds)
    first, last = (np.array([key.opacity, *key.crop, *key.matrix]) for key in (before, after))
    opacity, *rest = (first + fraction * (last - first)).tolist()
    return LayerKeyframe(seconds, opacity, tuple(rest[:4]), tuple(rest[4:]))


class _LayerPainter:
    """Draws one layer. `frames` are those of its clip, if it has one."""

    def __init__(
        self,
        layer: Layer,
        clip: Clip | None,
        frames: Iterator[av.VideoFrame | None] | None,
        size: Size,
    ) -> None:
        self._layer, self._clip, self._frames, self._size = layer, clip, frames, size
        self._frame: av.VideoFrame | None = None
        self._image: Image | None = None
        if clip is not None:
            self._image_size = self._largest_size(size_of(clip.media))
            self._convert = image_converter(clip.media.source, self._image_size, has_alpha(clip))

    def advance(self) -> None:
        """Decodes the frame for the layer's next position."""
        if self._frames is not None and (frame := next(self._frames)) is not self._frame:
            self._frame, self._image = frame, None

    def plain_picture(self) -> Picture | None:
        """Returns the clip's frame as it was decoded, or None if the layer has to be painted."""
        layer, clip = self._layer, self._clip
        if (
            not clip
            or self._frame is None
            or layer.keyframes
            or layer.is_blurred
            or has_alpha(clip)
        ):
            return None
        assert clip.media.info.video is not None
        quarter_turns = clip.media.info.video.rotation // 90
        return Picture(self._frame, quarter_turns, _centred(self._image_size, self._size))

    def paint(self, frame: Image | None, seconds: float) -> Image | None:
        """Returns `frame` with the layer over it, without changing it. None means black."""
        layer = self._layer
        if (image := self._own_image(frame)) is None:
            return frame
        if layer.is_blurred:
            image = _blur(image)
        image_size = image.shape[1], image.shape[0]
        if layer.keyframes:
            keyframe = keyframe_at(layer.keyframes, seconds)
        elif image_size == self._size and image.shape[2] == 3:
            return image
        else:
            area = _centred(image_size, self._size)
            matrix = area.width, 0, area.left, 0, area.height, area.top
            keyframe = LayerKeyframe(seconds, 1, (0, 0, 1, 1), matrix)
        return _draw_image(black_image(self._size) if frame is None else frame, image, keyframe)

    def _own_image(self, below: Image | None) -> Image | None:
        """Returns the clip's frame, a plain colour, what is below (to blur it), or None."""
        if self._clip is not None:
            if self._image is None:
                self._image = (
                    black_image(self._image_size)
                    if self._frame is None
                    else self._convert(self._frame)
                )
            return self._image
        if (colour := self._layer.colour) is not None:
            return black_image(self._size) + np.frombuffer(colour.to_bytes(4)[1:], np.uint8)
        return below if self._layer.is_blurred else None

    def _largest_size(self, source_size: Size) -> Size:
        """Returns the largest size at which the clip is shown.

        Its frames are converted at that size, because FFmpeg scales down better than a warp does.
        """
        if not self._layer.keyframes:
            return fit_size(source_size, self._size)
        matrices = np.array([keyframe.matrix for keyframe in self._layer.keyframes]).reshape(
            -1, 2, 3
        )
        sides = np.linalg.norm(matrices[:, :, :2] * np.array(self._size)[:, None], axis=1).max(0)
        width, height = np.clip(np.rint(sides), 2, np.maximum(source_size, 2)).astype(int).tolist()
        return width, height


def _centred(size: Size, frame: Size) -> Rect:
    """Returns the part of a frame that an image of this size covers when it is centred."""
    left, top = (frame[0] - size[0]) // 2 / frame[0], (frame[1] - size[1]) // 2 / frame[1]
    return Rect(left, top, left + size[0] / frame[0], top + size[1] / frame[1])


def _draw_image(frame: Image, image: Image, keyframe: LayerKeyframe) -> Image:
    """Returns the frame with an RGB or RGBA image drawn over it, leaving `frame` unchanged."""
    (height, width), (image_height, image_width) = frame.shape[:2], image.shape[:2]
    left, top, right, bottom = np.rint(
        np.multiply(keyframe.crop, (image_width, image_height) * 2)
    ).astype(int)
    image = image[max(0, top) : max(0, bottom), max(0, left) : max(0, right)]
    # The matrix maps pixels of the cropped image to pixels of the frame, both measured from their
    # top left corners.
    matrix: Floats = (
        np.reshape(keyframe.matrix, (2, 3)) * [[width], [height]] / [image_width, image_height, 1]
    )
    matrix[:, 2] += matrix[:, :2] @ (max(0, left), max(0, top))
    image_height, image_width = image.shape[:2]
    corners = matrix @ [
        [0, image_width, 0, image_width],
        [0, 0, image_height, image_height],
        [1, 1, 1, 1],
    ]
    x, y = np.clip(np.rint(corners.min(1)), 0, (width, height)).astype(int)
    x_end, y_end = np.clip(np.rint(corners.max(1)), 0, (width, height)).astype(int)
    if not image.size or keyframe.opacity <= 0 or x >= x_end or y >= y_end:
        return frame
    # OpenCV measures from the centres of pixels.
    matrix[:, 2] += matrix[:, :2] @ (0.5, 0.5) - 0.5 - (x, y)
    region_size = int(x_end - x), int(y_end - y)
    warped = cv2.warpAffine(image, matrix, region_size, borderMode=cv2.BORDER_REPLICATE)
    frame = frame.copy()
    below = frame[y:y_end, x:x_end]
    is_rotated = abs(matrix[0, 1]) + abs(matrix[1, 0]) > 1e-6
    if image.shape[2] == 3 and not is_rotated:
        below[:] = cv2.addWeighted(warped, keyframe.opacity, below, 1 - keyframe.opacity, 0)
        return frame
    alpha = np.full(region_size[::-1], keyframe.opacity, np.float32)
    if image.shape[2] == 4:
        alpha *= warped[..., 3] / np.float32(255)
    if is_rotated:
        alpha *= cv2.warpAffine(
            np.ones((image_height, image_width), np.float32), matrix, region_size
        )
    below[:] = cv2.blendLinear(np.ascontiguousarray(warped[..., :3]), below, alpha, 1 - alpha)
    return frame


def _blur(image: Image) -> Image:
    height, width = image.shape[:2]
    small_size = _BLUR_WIDTH, max(1, round(_BLUR_WIDTH * height / width))
    small = cv2.resize(image, small_size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, (width, height), interpolation=cv2.INTER_CUBIC), np.uint8)
