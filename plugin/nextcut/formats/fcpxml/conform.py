"""Final Cut's rate conforming, which plays media of a close frame rate frame for frame.

A conformed clip's `offset` and `duration` are in the timeline's seconds. Its local times stay in
its media's: frame 684 of a 25 fps file is at 684/25s, even where that file plays at 24.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, cast

from lxml import etree

from nextcut.formats.fcpxml.times import format_time, read_time
from nextcut.formats.xml_text import Element
from nextcut_proto.time import exact_rate

# All that version 1.8 allows as a `srcFrameRate`. Final Cut refuses a file with any other.
_RATE_NAMES = ("23.98", "24", "25", "29.97", "30", "47.95", "48", "50", "59.94", "60")
# The components of a clip that has contents count in the time of those, and so are not listed.
_LOCAL_TIMES = etree.XPath(
    "@start | @audioStart | (marker | chapter-marker)/@start | timeMap/timept/@time"
    " | (*[starts-with(name(), 'adjust-')] | self::asset-clip/audio-channel-source)//*"
    "/@*[name() = 'time' or name() = 'start' or name() = 'duration']"
)


def conform_speed(media_rate: Fraction, timeline_rate: Fraction) -> Fraction:
    """Returns the speed at which Final Cut plays media in a timeline of another frame rate.

    It plays a close rate frame for frame: 25 as 24, 30 as 29.97, or 50 as twice 24. For other rates
    the speed is 1.
    """
    speeds = (timeline_rate * factor / media_rate for factor in (1, 2, Fraction(1, 2)))
    return next((speed for speed in speeds if abs(speed - 1) < Fraction(1, 20)), Fraction(1))


def rate_name(rate: Fraction) -> str | None:
    """Returns a frame rate as a `srcFrameRate`, or None if it cannot be one."""
    name = f"{float(rate):.2f}".removesuffix(".00")
    return name if name in _RATE_NAMES else None


def conform_local_times(
    timeline: Element,
    resources: Mapping[str | None, Element],
    is_connected: Callable[[Element, str], bool],
) -> dict[Element, Fraction]:
    """Rewrites the local times of conformed clips in the seconds of their sequence or multicam.

    It returns those clips, each with its speed.
    """
    speeds = {}
    for conform in timeline.xpath(".//conform-rate[@srcFrameRate][not(@scaleEnabled = '0')]"):
        rate = exact_rate(1 / read_time(resources[timeline.get("format")], "frameDuration"))
        speed = conform_speed(exact_rate(float(conform.get("srcFrameRate"))), rate)
        if speed == 1 or (clip := conform.getparent()) in speeds:
            continue
        speeds[clip] = speed
        times = [(text.getparent(), text.attrname) for text in cast(list[Any], _LOCAL_TIMES(clip))]
        times += [(c, "offset") for c in clip.iterchildren("*") if is_connected(c, clip.tag)]
        for element, name in times:
            element.set(name, format_time(read_time(element, name) / speed))
    return speeds
