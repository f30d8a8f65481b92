"""Parses the lines of a CMX 3600 edit decision list (EDL). Times stay as timecode strings."""

import re
from dataclasses import dataclass, field

TIMECODE = r"\d\d[:;]\d\d[:;]\d\d[:;.,]\d\d"
_EVENT = re.compile(
    rf"(\d+)\s+(.+?)\s+(NONE|[ABV][AV\d/]*)\s+(C|D|W\d*|K(?: ?[BO])?)(?:\s+\(F\))?(?:\s+(\d+))?"
    rf"\s+({TIMECODE})\s+({TIMECODE})\s+({TIMECODE})\s+({TIMECODE})"
)
_MOTION = re.compile(rf"M2\s+(.+?)\s*(-?\d+\.?\d*)\s+({TIMECODE})")
_NAME = re.compile(r"\*\s*(FROM|TO|SOURCE|KEY)\s(CLIP\sNAME|CLIP|FILE):\s*(.+)")
# This is how nextcut and OTIO's adapter give a path.
_PATH = re.compile(r"\*\s*OTIO REFERENCE (FROM|TO):\s*(.+)")
_LEVEL = re.compile(rf"\*\s*(AUDIO|VIDEO|OPACITY) LEVEL AT ({TIMECODE}) IS\s*([-+]?\d+\.?\d*)(.*)")
_LOCATOR = re.compile(rf"\*\s*LOC:\s*({TIMECODE})\s+(\w+)\s*(.*)")
# nextcut writes this comment, because the format has no field for the frame rate.
_RATE = re.compile(r"\* FRAME RATE: ([1-9]\d{0,5}(?:/1001)?)")
_TRACKS = {"A": ["A1"], "AA": ["A1", "A2"], "B": ["V", "A1"], "NONE": []}


@dataclass
class EdlEvent:
    """One event line of an EDL, with what the lines below it add."""

    number: str
    reel: str
    tracks: list[str]
    # C for a cut, D or W for a dissolve or a wipe, and K for a key over KB, its background.
    edit_type: str
    transition_frames: int
    # The in and out timecodes, in the source and on the timeline.
    source: tuple[str, str]
    record: tuple[str, str]
    is_drop_frame: bool
    # The names or paths that comments give for the media file, the likeliest first.
    file_names: list[str] = field(default_factory=list)
    # From an M2 line: the speed in source frames per second, and the first frame's timecode.
    motion: tuple[float, str] | None = None
    # Keyframes: a track ("A" for all audio), a timecode, and a gain in dB or an opacity in percent.
    levels: list[tuple[str, str, float]] = field(default_factory=list)

    @property
    def is_key(self) -> bool:
        """Whether it is keyed over another event."""
        return self.edit_type in ("K", "KO")


@dataclass
class DecisionList:
    """A parsed EDL. `rate` is empty unless a comment states it, as "25" or "30000/1001"."""

    title: str = ""
    rate: str = ""
    events: list[EdlEvent] = field(default_factory=list)
    # Markers: a record timecode, a colour and a text.
    locators: list[tuple[str, ...]] = field(default_factory=list)
    other_lines: list[str] = field(default_factory=list)

    @classmethod
    def parse(cls, text: str) -> "DecisionList":
        """Parses an EDL's text. Raises ValueError for a malformed event or speed change."""
        edl, is_drop_frame, is_after_event = cls(), False, False
        # Consecutive event lines with the same number share the comments below them.
        group: list[EdlEvent] = []
        for number, line in enumerate((raw.strip(" \t\x1a") for raw in text.split("\n")), 1):
            if line.startswith("TITLE:"):
                edl.title = line.removeprefix("TITLE:").strip()
            elif line.startswith("FCM"):
                is_drop_frame = "NON" not in line
            elif line[:1].isdigit():
                if (fields := _EVENT.fullmatch(line)) is None:
                    raise ValueError(f"line {number} is no event")
                event = _parse_event(fields, is_drop_frame)
                is_same_group = is_after_event and group[-1].number == event.number
                group, is_after_event = [*group, event] if is_same_group else [event], True
                edl.events.append(event)
            elif line:
                is_after_event = False
                edl._parse_other_line(line, group, number)
        return edl

    def _parse_other_line(self, line: str, group: list[EdlEvent], number: int) -> None:
        """Parses a line that is not an event. Most such lines add to `group`, the events above."""
        if rate := _RATE.fullmatch(line):
            self.rate = rate[1]
        elif locator := _LOCATOR.fullmatch(line):
            self.locators.append(locator.groups())
        elif group and line.startswith("M2"):
            if (motion := _MOTION.fullmatch(line)) is None:
                raise ValueError(f"line {number} is not a speed change")
            _set_motion(group, *motion.groups())
        elif group and (name := _NAME.fullmatch(line)):
            _add_name(group, *name.groups())
            self.other_lines += [line] if name[1] == "SOURCE" else []
        elif group and (path := _PATH.fullmatch(line)):
            _add_name(group, path[1], "FILE", path[2])
        elif group and re.fullmatch(r"AUD(\s+\d+)+", line):
            group[-1].tracks += [f"A{track}" for track in line.split()[1:]]
        else:
            self.other_lines.append(line)
            if group and "FREEZE FRAME" in line.upper():
                group[-1].motion = 0, group[-1].source[0]
            if group and (level := _LEVEL.fullmatch(line)):
                named = re.search(r"\b(A\d+)\)", level[4])
                track = "V" if level[1] != "AUDIO" else named[1] if named else "A"
                group[-1].levels.append((track, level[2], float(level[3])))


def _parse_event(fields: re.Match[str], is_drop_frame: bool) -> EdlEvent:
    number, reel, channels, edit, frames, *times = fields.groups("0")
    return EdlEvent(
        number=number,
        reel=reel,
        tracks=[track for part in channels.split("/") for track in _TRACKS.get(part, [part])],
        edit_type=edit.replace(" ", "").rstrip("0123456789"),
        transition_frames=int(frames),
        source=(times[0], times[1]),
        record=(times[2], times[3]),
        is_drop_frame=is_drop_frame,
    )


def _set_motion(group: list[EdlEvent], reel: str, speed: str, first: str) -> None:
    """Applies an M2 line to the events that it names by reel and timecode. A dissolve has two."""
    on_reel = [event for event in group if event.reel == reel] or group
    within = [event for event in on_reel if min(event.source) <= first <= max(event.source)]
    exact = [event for event in within if event.source[0] == first]
    for event in exact or within or on_reel[-1:]:
        event.motion = float(speed), first


def _add_name(group: list[EdlEvent], side: str, kind: str, name: str) -> None:
    """Gives the file name in a comment to the outgoing or the incoming events of a group."""
    incoming = [event for event in group if event.edit_type not in ("C", "KB")]
    outgoing = [event for event in group if event.edit_type in ("C", "KB")]
    if side == "SOURCE":
        # A SOURCE FILE comment follows the clip name that it belongs to.
        events = incoming if any(event.file_names for event in incoming) else outgoing
    else:
        # A fade from black may name its incoming clip with FROM.
        is_from_black = all(event.reel in ("BL", "BLACK") for event in outgoing)
        events = outgoing if side == "FROM" and not is_from_black else incoming
    for event in events or group:
        is_first = not kind.endswith("NAME") or side == "TO"
        event.file_names.insert(0 if is_first else len(event.file_names), name.strip())
