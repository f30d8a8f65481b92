"""Works out the sizes of frames."""

from nextcut_engine.analysis.store import Media
from nextcut_engine.recording.composition import Composition

_DEFAULT_SIZE = (1920, 1080)

Size = tuple[int, int]


def size_of(media: Media) -> Size:
    """Returns the width and height of a file's video. The file must have video."""
    assert media.info.video is not None
    return media.info.video.width, media.info.video.height


def frame_size(recording: Composition) -> Size:
    """Returns the timeline's frame size, or else that of the first clip, or else 1920x1080."""
    layout = recording.source.layout
    if layout and layout.width and layout.height:
        return layout.width, layout.height
    return size_of(recording.video_clips[0].media) if recording.video_clips else _DEFAULT_SIZE


def even_size(size: Size) -> Size:
    """Rounds both sides down to even numbers, as H.264 requires."""
    width, height = (max(2, side - side % 2) for side in size)
    return width, height


def fit_size(size: Size, frame: Size) -> Size:
    """Scales a size to fit inside a frame, keeping its aspect ratio.

    A result that is within three pixels of the frame's size fills the frame.
    """
    scale = min(frame[0] / size[0], frame[1] / size[1])
    width, height = max(2, round(size[0] * scale)), max(2, round(size[1] * scale))
    return frame if frame[0] - width <= 3 and frame[1] - height <= 3 else (width, height)
