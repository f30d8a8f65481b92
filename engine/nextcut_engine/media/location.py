"""Reads where a video or a photo was taken, from the GPS position that its camera stored."""

import re
from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image

from nextcut_engine.media.container import open_media

# As in "+48.8577+002.2950/". Phones write decimal degrees.
_ISO_6709 = re.compile(r"([+-]\d{1,2}(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)(?![\d.])")
_VIDEO_TAGS = ("com.apple.quicktime.location.iso6709", "location")


def read_location(path: Path, is_photo: bool) -> list[float]:
    """Returns the latitude and the longitude in degrees, or an empty list if they are unknown."""
    degrees = _photo_location(path) if is_photo else _video_location(path)
    # A receiver without a fix writes zeros.
    is_valid = any(degrees) and abs(degrees[0]) <= 90 and abs(degrees[1]) <= 180
    return degrees if is_valid else []


def _video_location(path: Path) -> list[float]:
    with open_media(path) as container:
        tags = {name.lower(): text for name, text in container.metadata.items()}
    for name in _VIDEO_TAGS:
        if match := _ISO_6709.match(tags.get(name, "")):
            return [float(degrees) for degrees in match.groups()]
    return []


def _photo_location(path: Path) -> list[float]:
    errors = OSError, KeyError, TypeError, ValueError, Image.DecompressionBombError
    with suppress(*errors), Image.open(path) as photo:
        gps, tag = photo.getexif().get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPS
        return [
            _degrees(*gps[tag.GPSLatitude]) * (-1 if gps[tag.GPSLatitudeRef] == "S" else 1),
            _degrees(*gps[tag.GPSLongitude]) * (-1 if gps[tag.GPSLongitudeRef] == "W" else 1),
        ]
    return []


def _degrees(degrees: float, minutes: float, seconds: float) -> float:
    return float(degrees) + float(minutes) / 60 + float(seconds) / 3600
