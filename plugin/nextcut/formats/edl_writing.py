"""Writes CMX 3600 edit decision lists, through OTIO's adapter and round its gaps."""

import re
from collections import defaultdict
from fractions import Fraction

from opentimelineio import adapters, schema

from nextcut.formats.edl_reading import ADAPTER, EVENT
from nextcut.timeline.cut_list import CutList, Mark, Piece
from nextcut.timeline.footage import label_origin
from nextcut.timeline.times import Grid
from nextcut_proto.time import Span
from nextcut_proto.timecode import frames_from_timecode, timecode_from_frames


def beyond_one_track(cuts: CutList) -> list[str]:
    """In words: what an EDL of ours cannot hold."""
    events = _events(cuts)
    linked = {piece.link for piece in events}
    return ["more than one track"] if any(p.link not in linked for p in cuts.pieces) else []


def text_of(cuts: CutList, is_drop_frame: bool) -> str:
    """The adapter writes every event as picture alone, and every 29.97 as drop-frame."""
    events, grid = _events(cuts), Grid.at(Fraction(round(cuts.rate)))
    marks = cuts.guides()
    track, end = schema.Track(), -cuts.start
    for index, piece in enumerate(events):
        until = events[index + 1].at if index + 1 < len(events) else cuts.count
        own = [mark for mark in marks if (piece.at if index else 0) <= mark.at < until]
        settings = {"reel": "AX", "comments": [_locator(m, cuts, is_drop_frame) for m in own]}
        first = round(label_origin(piece.media, cuts.rate) * cuts.rate) + piece.first
        plays = grid.range(Span(first / grid.rate, (first + piece.count) / grid.rate))
        name, path = map(_one_line, (piece.media.path.name, str(piece.media.path)))
        track.append(grid.gap((piece.at - end) / grid.rate))
        track.append(schema.Clip(name, schema.ExternalReference(path), plays, {ADAPTER: settings}))
        end = piece.end
    text = adapters.write_to_string(schema.Timeline(tracks=[track]), ADAPTER, reelname_len=None)
    counting = "DROP FRAME" if is_drop_frame else "NON-DROP FRAME"
    lines = [f"TITLE: {_one_line(cuts.name)}", f"FCM: {counting}", ""]
    linked = defaultdict(list)
    for piece in cuts.pieces:
        linked[piece.link].append(piece)
    for line in text.splitlines():
        if event := EVENT.fullmatch(line):
            line = _mended(line, linked[events[int(event[1]) - 1].link], cuts.rate, is_drop_frame)
        lines.append(line)
    return "\n".join([*lines, f"* FRAME RATE: {cuts.rate}", ""])


def _events(cuts: CutList) -> list[Piece]:
    return next((lane.pieces for lane in cuts.lanes), [])


def _mended(event: str, linked: list[Piece], rate: Fraction, is_drop_frame: bool) -> str:
    number, reel, _, cut, *labels = event.split()
    sounds = min(2, sum(piece.sound.channels for piece in linked if piece.sound))
    channels = ("V", "B", "AA/V") if linked[0].sound is None else ("", "A", "AA")
    # Source times are labelled as the file labels them.
    drops = [";" in linked[0].media.timecode_label] * 2 + [is_drop_frame] * 2
    times = (
        timecode_from_frames(frames_from_timecode(label, rate), rate, drop)
        for label, drop in zip(labels, drops, strict=True)
    )
    return f"{number}  {reel:8} {channels[sounds]:5} {cut}        {' '.join(times)}"


def _locator(mark: Mark, cuts: CutList, is_drop_frame: bool) -> str:
    at = timecode_from_frames(cuts.start + mark.at, cuts.rate, is_drop_frame)
    colour = mark.colour if re.fullmatch("[A-Z]+", mark.colour) else "GREEN"
    return f"LOC: {at} {colour:7} {_one_line(mark.text)}"


def _one_line(text: str) -> str:
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)
