"""The files behind a timeline's clips, and where each one's clock starts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from opentimelineio import schema

from nextcut.timeline.media_paths import media_path
from nextcut.timeline.times import ZERO, seconds, speed_of, trimmed_span
from nextcut_proto.timecode import frames_from_timecode
from nextcut_proto.values import MediaInfo


@dataclass(frozen=True)
class Footage:
    # Relative paths start here.
    folder: Path
    facts: Mapping[Path, MediaInfo]

    def including(self, files: Iterable[MediaInfo]) -> "Footage":
        return Footage(self.folder, {**self.facts, **{info.path: info for info in files}})

    def online_clips(self, timeline: schema.Timeline) -> Iterator[tuple[schema.Clip, MediaInfo]]:
        for clip in timeline.find_clips():
            if isinstance(clip.media_reference, schema.ExternalReference):
                path = media_path(clip, self.folder)
                if path is not None and path in self.facts:
                    yield clip, self.facts[path]


def media_origin(clip: schema.Clip, info: MediaInfo) -> Fraction:
    """What the clip's clock reads at its file's first picture."""
    available, plays = clip.media_reference.available_range, trimmed_span(clip)
    origin = ZERO if available is None else seconds(available.start_time)
    # Some writers give source timecode but no origin for it, or an origin of 0.
    start, end = info.timecode_start_seconds, plays.start + plays.duration * abs(speed_of(clip))
    if origin == 0 and end > max(start, info.duration + 1 if available else 0):
        return start
    return origin


def label_origin(info: MediaInfo, rate: Fraction) -> Fraction:
    """The start timecode's label, counted at a timeline's rate and not at the file's own."""
    try:
        return frames_from_timecode(info.timecode_label, rate) / rate
    except ValueError:
        return round(info.timecode_start_seconds * rate) / rate
