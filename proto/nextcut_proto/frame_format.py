"""Chooses a new timeline's frame rate and frame size from the footage that goes into it."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from nextcut_proto.time import DEFAULT_RATE
from nextcut_proto.values import MediaInfo

_HD = 1920, 1080

# A file, and how many seconds of it count.
Use = tuple[MediaInfo, float]


def commonest_rate(uses: Iterable[Use]) -> Fraction:
    """Returns the frame rate that most of the seconds of video have."""
    seconds: dict[Fraction, float] = defaultdict(float)
    for media, used in uses:
        if media.rate:
            seconds[media.rate] += used
    return max(sorted(seconds), key=seconds.__getitem__, default=DEFAULT_RATE)


def commonest_size(uses: Iterable[Use]) -> tuple[int, int]:
    """Returns the frame size that most of the seconds of video have.

    Photos are far larger than any video, so photos alone take HD, turned as most of them are.
    """
    of_videos: dict[tuple[int, int], float] = defaultdict(float)
    of_photos: dict[tuple[int, int], float] = defaultdict(float)
    for media, used in uses:
        if (video := media.video) and media.is_photo:
            of_photos[_HD[::-1] if video.height > video.width else _HD] += 1
        elif video:
            of_videos[video.width, video.height] += used
    counts = of_videos or of_photos
    return max(sorted(counts), key=counts.__getitem__, default=_HD)
