"""Reads CMX 3600 edit decision lists, through OTIO's adapter and round its gaps."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import pairwise
from pathlib import Path

from opentimelineio import adapters, exceptions, schema

from nextcut.formats.document import Document, adapter_faults, damaged
from nextcut.formats.relink import Relinker
from nextcut.timeline.clips import marker, whole_file
from nextcut.timeline.edit import Edit, Probe
from nextcut.timeline.footage import label_origin
from nextcut.timeline.times import ZERO, Grid, content_duration, seconds, span_of
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.limits import read_bytes
from nextcut_proto.time import exact_rate
from nextcut_proto.timecode import frames_from_timecode, timecode_from_frames

ADAPTER = "cmx_3600"
EVENT = re.compile(r"(?m)^(\d+)[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)[ \t].*")
_TIMECODE = re.compile(r"(\d\d)[:;](\d\d)[:;](\d\d)[:;.,](\d\d)\b")
_LOCATOR = re.compile(r"\*\s*LOC:\s*(\S+)\s+(\w+)\s*(.*)")
# Our own comment, since the format has no field for it.
_RATE = re.compile(r"\* FRAME RATE: ([1-9]\d{0,5}(?:/1001)?)")
_FILE_COMMENTS = ("TO CLIP:", "TO FILE:", "SOURCE FILE:")
# Every label of every usual rate is valid at this one, which so serves to read the names.
_ANY_RATE = Fraction(60000, 1001)


def read(path: Path, rate: Fraction | None, relinker: Relinker, probe: Probe) -> Document:
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UnreadableFileError.about(path, "is not UTF-8 text. Save it as UTF-8.") from error
    lines = [line.strip().rstrip("\x1a") for line in text.splitlines()]
    stated = next((found[1] for found in map(_RATE.fullmatch, lines) if found), None)
    rate = rate or (Fraction(stated) if stated else None)
    rest = [line for line in lines if not _LOCATOR.match(line) and not _RATE.fullmatch(line)]
    text = "\n".join(_one_event_a_number(rest))
    with adapter_faults(path):
        timeline = _parsed(_relabelled(text, None), _ANY_RATE, ignore_timecode_mismatch=True)
    if not timeline.find_clips():
        raise damaged(path, "it holds no events")
    relinker.relink(timeline, path.parent)
    edit, notes = Edit(timeline, path.parent, probe), []
    if rate is None:
        rate = _rate_of_footage(edit, path, text)
        notes.append(f"{path.name} is read at {float(rate):.5g} frames a second, as its footage.")
    try:
        timeline = _parsed(_relabelled(text, rate), rate)
    except (exceptions.OTIOError, ValueError) as error:
        reason = f"does not add up at {float(rate):.5g} frames a second ({error})."
        raise UnreadableFileError.about(path, f"{reason} Give its rate with --rate.") from error
    relinker.relink(timeline, path.parent)
    for clip, info in edit.footage.online_clips(timeline):
        origin, plays = label_origin(info, rate), span_of(clip.source_range)
        origin = plays.start if info.is_photo else origin if plays.start >= origin else ZERO
        clip.media_reference.available_range = whole_file(info, Grid.at(rate), origin)
    own = [clip.metadata.get(ADAPTER, {}) for clip in timeline.find_clips()]
    unread = ["reel names and comments"] if any(own) else []
    unread += ["grades"] if re.search(r"(?m)^\*\s*ASC_", text) else []
    is_drop_frame = bool(re.search(r"(?m)^\d.*;\d\d\s*$", text))
    _add_locators(lines, timeline, rate, ";" if is_drop_frame else ":")
    if len(timeline.tracks.markers) < sum(bool(_LOCATOR.match(line)) for line in lines):
        unread.append("markers outside its record times")
    return Document(path, timeline, unread, is_drop_frame=is_drop_frame, notes=notes)


def _one_event_a_number(lines: list[str]) -> Iterator[str]:
    """The adapter ignores FCM, and takes any second line of a number for a transition."""
    blocks: list[tuple[list[list[str]], list[str]]] = []
    mark, last = ":", None
    for line in filter(None, lines):
        if line.startswith("FCM"):
            mark = ":" if "NON" in line else ";"
        elif event := EVENT.fullmatch(line):
            if event[1] != last or blocks[-1][1]:
                blocks.append(([], []))
            last = event[1]
            line = _TIMECODE.sub(partial(_spelt, mark), line[len(event[1]) :])
            if event[4] == "C" or not blocks[-1][0]:
                blocks[-1][0].append([])
            blocks[-1][0][-1].append(line)
        elif blocks:
            blocks[-1][1].append(line)
        elif line.startswith("TITLE:"):
            yield line
    number = 0
    for events, comments in blocks:
        for parts in events:
            if parts[0].split()[1] != "NONE":
                number += 1
                yield from (*(f"{number:03}{part}" for part in parts), *comments)


def _spelt(mark: str, timecode: re.Match[str]) -> str:
    hours, minutes, whole, frames = timecode.groups()
    return f"{hours}:{minutes}:{whole}{';' if ';' in timecode[0] else mark}{frames}"


def _relabelled(text: str, rate: Fraction | None) -> str:
    """Without drop-frame, which the adapter refuses at a true 30. With no rate, only roughly."""

    def plain(label: re.Match[str]) -> str:
        if rate is None:
            return ":".join(label.groups())
        return timecode_from_frames(frames_from_timecode(label[0], rate), rate)

    return EVENT.sub(lambda event: _TIMECODE.sub(plain, event[0]), text)


def _parsed(text: str, rate: Fraction, **options: bool) -> schema.Timeline:
    timeline = adapters.read_from_string(text, ADAPTER, rate=float(rate), **options)
    grid, tracks = Grid.at(rate), sorted(timeline.tracks, key=lambda t: t.kind != "Video")
    # The adapter gives a track's first record time as a negative start.
    starts = [-seconds(track.source_range and track.source_range.start_time) for track in tracks]
    start = min(starts, default=ZERO)
    timeline.global_start_time = grid.time(start)
    del timeline.tracks[:]
    for track, own_start in zip(tracks, starts, strict=True):
        track.source_range = None
        if own_start > start:
            track.insert(0, grid.gap(own_start - start))
        for before, clip in pairwise([None, *track]):
            if isinstance(clip, schema.Clip):
                _name_its_file(clip, isinstance(before, schema.Transition))
        if content_duration(track):
            timeline.tracks.append(track)
    return timeline


def _name_its_file(clip: schema.Clip, follows_a_transition: bool) -> None:
    """After a transition, the adapter gives a clip the file of the one before."""
    if isinstance(clip.media_reference, schema.GeneratorReference):
        return
    comments = clip.metadata.get(ADAPTER, {}).get("comments", [])
    named = [c.partition(":")[2].strip() for c in comments if c.startswith(_FILE_COMMENTS)]
    if follows_a_transition or clip.media_reference.is_missing_reference:
        own = [name for name in named if not follows_a_transition or clip.name in name]
        clip.media_reference = schema.ExternalReference(next(iter(own), clip.name))


def _add_locators(lines: list[str], timeline: schema.Timeline, rate: Fraction, mark: str) -> None:
    """They give record times. The adapter takes those for source times, and skips drop-frame."""
    start, length = seconds(timeline.global_start_time), content_duration(timeline.tracks)
    for label, colour, text in (m.groups() for m in map(_LOCATOR.fullmatch, lines) if m):
        with suppress(ValueError):
            at = frames_from_timecode(_TIMECODE.sub(partial(_spelt, mark), label), rate) / rate
            if 0 <= at - start <= length:
                timeline.tracks.markers.append(marker(Grid.at(rate), at - start, "", text, colour))


def _rate_of_footage(edit: Edit, path: Path, text: str) -> Fraction:
    rates = {exact_rate(info.rate) for info in edit.footage.facts.values() if info.rate}
    if len(rates) == 1 and not _looks_slower(text, *rates):
        return rates.pop()
    if edit.footage.facts or not edit.unreadable:
        cause = "its footage does not tell. Give it with --rate, as in --rate 25."
    else:
        missing = min(edit.unreadable).name
        cause = f"its media, such as {missing}, was not found. Name its folder with --relink."
    raise UnreadableFileError.about(path, f"an EDL does not state its frame rate, and {cause}")


def _looks_slower(text: str, rate: Fraction) -> bool:
    """Footage at 60 is often cut at 30, and then no label reaches the higher frame numbers."""
    numbers = {int(found[4]) for found in _TIMECODE.finditer(text)}
    lower = min(
        (count for count in (24, 25, 30, 50) if count > max(numbers, default=0)), default=60
    )
    return (lower / round(rate)) ** len(numbers) < 0.05
