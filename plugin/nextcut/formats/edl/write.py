"""Writes CMX 3600 edit decision lists."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from nextcut.files import output
from nextcut.formats.interface import WriteRequest
from nextcut.timeline.cut_list import FURTHER_TRACKS, CutList, CutListEvent, CutListMarker
from nextcut.timeline.levels import decibel_keyframes
from nextcut.timeline.media_index import start_timecode_at_rate
from nextcut_proto.time import nearest_frame
from nextcut_proto.timecode import timecode_from_frames

# CMX 3600 numbers its events with three digits.
_MAX_EVENTS = 999
_NOT_IN_LINE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def write(request: WriteRequest) -> list[str]:
    """Writes the timeline's cut list as an EDL, and returns notes for the user."""
    text = serialize(request.cuts, request.is_drop_frame)
    output.write_text(request.path, text)
    if (count := len(re.findall(r"\n\d", text))) <= _MAX_EVENTS:
        return []
    return [
        f"{request.path.name} has {count} events, and the EDL standard allows {_MAX_EVENTS}. "
        "If your editor refuses it or stops early, write an .xml or an .otio instead."
    ]


def lost_features(cuts: CutList) -> list[str]:
    """Names the features of a cut list that the EDL would lack, as it has one video track."""
    first = {event.link_key for track in cuts.tracks[:1] for event in track.events}
    written = {linked[0].link_key for linked, _ in _select_events(cuts)}
    found = {
        "layout of the tracks": any(event.link_key not in first for event in cuts.events),
        FURTHER_TRACKS: any(e.enabled and e.link_key not in written for e in cuts.events),
    }
    return [name for name, is_present in found.items() if is_present]


def serialize(cuts: CutList, is_drop_frame: bool) -> str:
    """Returns the cut list as the text of an EDL."""
    events, markers = _select_events(cuts), defaultdict(list)
    for marker in cuts.all_markers():
        markers[
            max(
                1,
                bisect_right(events, marker.start_frame, key=lambda entry: entry[0][0].start_frame),
            )
        ].append(marker)
    frame_code_mode = "DROP FRAME" if is_drop_frame else "NON-DROP FRAME"
    lines = [f"TITLE: {_one_line(cuts.name)}", f"FCM: {frame_code_mode}", ""]
    for number, (linked, pair) in enumerate(events, 1):
        lines += _event_lines(number, linked, pair, cuts, is_drop_frame)
        lines += [_locator_line(marker, cuts, is_drop_frame) for marker in markers[number]]
    return "\n".join([*lines, f"* FRAME RATE: {cuts.rate}", ""])


def _select_events(cuts: CutList) -> list[tuple[list[CutListEvent], int]]:
    """Returns the first track's clips with their linked audio, and other audio that fits.

    Each entry holds the linked events of one EDL line, and their pair of audio tracks: 0 for A1 and
    A2, or 1 for A3 and A4.
    """
    linked = defaultdict(list)
    for event in cuts.events:
        linked[event.link_key].append(event)
    entries = [
        (linked.pop(event.link_key), 0) for track in cuts.tracks[:1] for event in track.events
    ]
    # For each pair of audio tracks, a flag for every frame that is in use.
    occupied = [first := bytearray(cuts.frame_count), first.copy()]
    for event in (e for group, _ in entries for e in group if e.audio_track and e.enabled):
        occupied[0][event.start_frame : event.end_frame] = b"\1" * event.frame_count
    for audio in ([e for e in group if e.audio_track and e.enabled] for group in linked.values()):
        if not audio:
            continue
        frames = slice(audio[0].start_frame, audio[0].end_frame)
        if (pair := next((n for n in (0, 1) if 1 not in occupied[n][frames]), None)) is not None:
            occupied[pair][frames] = b"\1" * audio[0].frame_count
            entries.append((audio, pair))
    return sorted(entries, key=lambda entry: entry[0][0].start_frame)


def _event_lines(
    number: int, linked: list[CutListEvent], pair: int, cuts: CutList, is_drop_frame: bool
) -> Iterator[str]:
    event, rate = linked[0], cuts.rate
    media, audio = event.media, [e for e in linked if e.audio_track and e.enabled]

    origin = start_timecode_at_rate(media, rate)

    def source_timecode(seconds: Fraction) -> str:
        """Returns the source timecode of a time in seconds from the start of the file."""
        frame = nearest_frame(origin + seconds if origin else seconds, rate)
        return timecode_from_frames(frame, rate, ";" in media.timecode_label)

    source = event.media_span(rate)
    channel_count = min(2, sum(e.audio_track.channels for e in audio if e.audio_track))
    channels = (("V", "B", "AA/V") if event.audio_track is None else ("A", "A", "AA"))[
        channel_count
    ]
    record = (
        timecode_from_frames(cuts.start_timecode_frame + at, rate, is_drop_frame)
        for at in (event.start_frame, event.end_frame)
    )
    times = " ".join([source_timecode(source.start), source_timecode(source.end), *record])
    yield f"{number:03}  AX       {'NONE' if pair else channels:5} C        {times}"
    if pair:
        yield "AUD  3    4" if channel_count > 1 else "AUD  3"
    if event.speed != 1:
        first = source_timecode(source.start if event.speed > 0 else source.end - 1 / rate)
        yield f"M2   AX       {float(event.speed * rate):05.1f}                {first}"
    yield f"* FROM CLIP NAME:  {_one_line(media.path.name)}"
    # Premiere names a clip UNKNOWN if its path is in a FROM CLIP or a FROM FILE comment.
    yield f"* OTIO REFERENCE FROM: {_one_line(str(media.path))}"
    for frame, decibels in decibel_keyframes(audio[0].gain) if audio and audio[0].gain else ():
        at = source_timecode(source.start + frame / rate)
        yield f"* AUDIO LEVEL AT {at} IS {decibels:.2f} DB  (REEL AX A{1 + 2 * pair})"


def _locator_line(marker: CutListMarker, cuts: CutList, is_drop_frame: bool) -> str:
    at = timecode_from_frames(
        cuts.start_timecode_frame + marker.start_frame, cuts.rate, is_drop_frame
    )
    colour = marker.colour if re.fullmatch("[A-Z]+", marker.colour) else "GREEN"
    return f"* LOC: {at} {colour:7} {_one_line(marker.text)}"


def _one_line(text: str) -> str:
    return _NOT_IN_LINE.sub(" ", text)
