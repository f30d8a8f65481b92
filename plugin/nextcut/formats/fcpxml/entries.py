"""Flattens FCPXML's story elements into entries, each with its place and its lane.

An item's `offset` is in its parent's time. Its `start`, its markers, its keyframes and the offsets
of the clips connected to it are in its own local time. A `timeMap` maps local time to media time.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from nextcut.formats.fcpxml.times import read_span
from nextcut.formats.track_builder import AUDIO
from nextcut.formats.xml_text import Element
from nextcut.timeline.times import ZERO
from nextcut_proto.time import Span

MEDIA_TAGS = ("asset-clip", "video", "audio")
STORY_TAGS = (
    *MEDIA_TAGS,
    "clip",
    "ref-clip",
    "mc-clip",
    "sync-clip",
    "gap",
    "title",
    "spine",
    "audition",
)
COMPONENT_TAGS = ("audio-channel-source", "audio-role-source")
MARKER_TAGS = ("marker", "chapter-marker")
# An element with no other children has no adjustments and no components.
PLAIN_TAGS = frozenset({*STORY_TAGS, *MARKER_TAGS, "conform-rate", "timeMap", "keyword", "note"})
_ADDED_ROLES = ("music", "effects")
_CHANNEL = re.compile(r"[1-9]\d{0,2}")


class Entry(NamedTuple):
    """A story element with its place in its parent. Connected clips are entries too."""

    element: Element
    tag: str
    position: Span
    lane: int
    # The part that plays, in the element's local time.
    clip_span: Span
    child_tags: frozenset[str]
    # The story elements that it contains, as opposed to those that are connected to it.
    contained: Sequence[Element]
    # The enclosing clip's settings that apply to it: audio components or a multicam source.
    components: Sequence[Element] = ()


def story_elements(parent: Element) -> Iterator[Element]:
    """Returns the clips, gaps, storylines and transitions that are an element's children."""
    return parent.iterchildren(*STORY_TAGS, "transition")


def entries_of(elements: Iterable[Element], shift: Fraction, lane: int) -> Iterator[Entry]:
    """Yields story elements and, recursively, the clips connected to them.

    `shift` is added to their offsets, and `lane` to their lanes.
    """
    for element in elements:
        offset, own_lane = element.get("offset"), lane + _lane(element)
        if (tag := str(element.tag)) == "audition":
            element = next(element.iterchildren(*STORY_TAGS))
            tag = str(element.tag)
        clip_span = read_span(element, element.get("start"))
        position = read_span(element, offset).shifted(shift)
        tags, contained, connected = set(), [], []
        for child in element[:]:
            tags.add(child_tag := str(child.tag))
            if child_tag in STORY_TAGS or child_tag == "transition":
                if tag in ("spine", "gap") or is_connected(child, tag):
                    connected.append(child)
                elif child_tag != "transition":
                    contained.append(child)
        yield Entry(element, tag, position, own_lane, clip_span, frozenset(tags), contained)
        if connected:
            to_parent = ZERO if position is clip_span else position.start - clip_span.start
            yield from entries_of(connected, to_parent, own_lane)


def may_hold(entry: Entry, kind: str) -> bool:
    """Whether an entry has to be read for its video, or for its audio."""
    if entry.element.get("srcEnable", "all") not in ("all", kind.lower()):
        return False
    without = ("gap", "spine", "video" if kind == AUDIO else "audio")
    if entry.tag == "clip" and entry.element.get("ref") is None:
        return any(inner.tag not in without for child in entry.contained for inner in child.iter())
    return entry.tag not in without


def inner_entries(
    outer: Entry, inner: Element | None, shift: Fraction, kind: str
) -> Iterator[Entry]:
    """Yields what a compound, multicam or synchronized clip contains, with its settings for each.

    `inner` is the `<sequence>` or `<multicam>` that the clip refers to, or None if the clip holds
    its contents itself.
    """
    clip = outer.element
    groups: list[tuple[Iterable[Entry], Iterable[Element]]] = []
    if inner is None and outer.child_tags <= PLAIN_TAGS:
        yield from entries_of(outer.contained, shift, 0)
    elif inner is None:
        for entry in entries_of(outer.contained, shift, 0):
            synced = f"sync-source[@sourceID='{'connected' if entry.lane else 'storyline'}']/*"
            groups.append(([entry], [*clip.iterchildren(*COMPONENT_TAGS), *clip.iterfind(synced)]))
    elif clip.tag == "ref-clip":
        entries = entries_of(story_elements(inner), shift, 0)
        groups.append((entries, clip.iterchildren(*COMPONENT_TAGS)))
    else:
        angles = {angle.get("angleID"): angle for angle in inner.iterfind("mc-angle")}
        for lane, source in enumerate(clip.iterfind("mc-source")):
            if source.get("srcEnable", "all") in ("all", kind.lower()):
                elements = story_elements(angles[source.get("angleID")])
                entries = entries_of(elements, shift, 1000 * lane)
                groups.append((entries, [source, *source.iterchildren(*COMPONENT_TAGS)]))
    for members, sources in groups:
        sources = [e for e in sources if kind == AUDIO or e.tag == "mc-source"]
        for entry in members:
            for settings in _settings_for(entry.element, sources):
                yield entry._replace(components=settings)


def plays_as_it_is(entry: Entry, visible: Span) -> bool:
    """Whether an entry is enabled media that fills `visible`, and has no settings of its own."""
    element, position = entry.element, entry.position
    is_bare = entry.tag in MEDIA_TAGS and not (entry.child_tags or entry.components)
    is_split = element.get("audioStart") or element.get("audioDuration")
    is_filled = position.start.numerator >= 0 and visible.overlap(position) is visible
    return is_bare and is_filled and not is_split and is_enabled(element)


def _settings_for(element: Element, sources: Sequence[Element]) -> list[list[Element]]:
    """Returns the `sources` that apply to an element: a list for each part that plays separately.

    A file's audio is divided among the components that name its channels. Otherwise the element
    takes the first component of its role, preferring an enabled one.
    """
    if not sources:
        return [[]]
    inside = [c for c in element.iterchildren("*") if not is_connected(c, str(element.tag))]
    tags = ("audio", "asset-clip", "audio-channel-source")
    audio = [element] * (element.tag in tags) + [e for child in inside for e in child.iter(*tags)]
    roles = {e.get("role") or e.get("audioRole") or "dialogue" for e in audio}
    channels = {channel for e in audio for channel in channels_of(e)}

    def applies(component: Element) -> bool:
        if component.tag == "audio-channel-source":
            return not channels or not channels.isdisjoint(channels_of(component))
        role = component.get("role", "")
        return any(f"{a}.".startswith(f"{b}.") for r in roles for a, b in ((r, role), (role, r)))

    matching = [source for source in sources if source.tag in COMPONENT_TAGS and applies(source)]
    angle = [source for source in sources if source.tag == "mc-source"]
    if element.tag in MEDIA_TAGS and matching and all(map(channels_of, matching)):
        return [[*angle, source] for source in matching]
    return [[*angle, *sorted(matching, key=lambda source: not is_enabled(source))[:1]]]


def is_connected(child: Element, parent_tag: str) -> bool:
    """Returns whether an element is connected to its parent, and not contained in it.

    A synchronized clip's audio is in a lane below, yet is contained, unless it is music or effects.
    """
    is_synced = parent_tag == "sync-clip" and not child.get("audioRole", "").startswith(
        _ADDED_ROLES
    )
    return _lane(child) > 0 if is_synced else bool(_lane(child))


def _lane(element: Element) -> int:
    return int(element.get("lane", "0"))


def channels_of(element: Element) -> list[int]:
    """Returns the source channels that an element names, counted from 0, or none for all."""
    return [int(number) - 1 for number in _CHANNEL.findall(element.get("srcCh", ""))]


def is_enabled(element: Element) -> bool:
    """Whether a clip or a component plays."""
    return "0" not in (element.get("enabled"), element.get("active"))
