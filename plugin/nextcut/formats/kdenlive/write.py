"""Writes a new Kdenlive project or playlist, or a copy of a project with results added."""

import re
import time
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

from opentimelineio import schema

from nextcut.files import output
from nextcut.formats.interface import Subclip, WriteRequest
from nextcut.formats.kdenlive import mlt, playlist
from nextcut.formats.kdenlive.mlt import get_property, make_element, set_properties
from nextcut.formats.kdenlive.profiles import stock_profile, supported_rate
from nextcut.formats.kdenlive.project import DOCUMENT_PREFIX, SEQUENCE_PREFIX, UUID, KdenliveProject
from nextcut.formats.kdenlive.read import tracks_of
from nextcut.formats.kdenlive.sequence import SequenceWriter
from nextcut.formats.track_builder import AUDIO
from nextcut.formats.xml_text import Element, serialize_xml
from nextcut.timeline.assemble import LabelledSpan
from nextcut.timeline.cut_list import CutListEvent, CutListMarker
from nextcut.timeline.names import copy_name, is_our_copy, unused_name
from nextcut.timeline.suggestions import OPTION_PREFIX, SUGGESTION_NAME, Plan, add_sequence
from nextcut.timeline.tracks import Survey
from nextcut_proto.limits import read_bytes
from nextcut_proto.time import Span, format_clock

_NEW_PROJECT = {"version": "1.1", "kdenliveversion": "24.12.0", "audioChannels": 2}


def write_playlist(request: WriteRequest) -> list[str]:
    """Writes the timeline's cut list as an .mlt file. It has no notes for the user."""
    playlist.write(request.cuts, request.path)
    return []


def write_new_project(request: WriteRequest) -> list[str]:
    """Writes a project with the cut list as its one sequence, and returns notes for the user."""
    cuts, path = request.cuts, request.path
    # Without any name for its profile, `kdenlive --render` takes PAL.
    profile, size = stock_profile(cuts.rate, cuts.size) or ("custom", cuts.size)
    root = make_element(
        "mlt", LC_NUMERIC="C", producer="main_bin", version="7.0.0", root=path.parent
    )
    settings = _NEW_PROJECT | {"documentid": time.time_ns() // 10**6, "profile": profile}
    values = {f"{DOCUMENT_PREFIX}{name}": value for name, value in settings.items()}
    wrapper = make_element("tractor", {"kdenlive:projectTractor": 1}, id="project")
    wrapper.append(make_element("track", producer="main_bin"))
    main_bin = make_element("playlist", values | {"xml_retain": 1}, id="main_bin")
    root.extend([mlt.make_profile(cuts.rate, size), main_bin, wrapper])
    writer = SequenceWriter.new(KdenliveProject(root, path), cuts.name)
    for cut_track in cuts.tracks:
        track = writer.add_track(cut_track.is_audio)
        if any(event.motion for event in cut_track.events):
            set_properties(track, {"kdenlive:track_name": cut_track.name})
        for event in (event for event in cut_track.events if event.enabled):
            writer.place_event(track, event)
    for is_audio in {False, True} - {cut_track.is_audio for cut_track in cuts.tracks}:
        writer.add_track(is_audio)
    writer.bin.add_subclips(request.subclips)
    writer.add_guides(cuts.all_markers())
    writer.finish()
    output.write_text(path, serialize_xml(root))
    if supported_rate(cuts.rate, size) == cuts.rate:
        return []
    return ["Kdenlive will call this frame rate non-standard. The cuts are right: press OK."]


def subclips_of(plans: Sequence[Plan]) -> list[Subclip]:
    """Returns a named subclip for each suggested shot of the plans, and for each alternative."""
    return [subclip for plan in plans for subclip in _subclips_of_plan(plan)]


def _subclips_of_plan(plan: Plan) -> list[Subclip]:
    names = [SUGGESTION_NAME] * len(plan.shots)
    names += [f"{OPTION_PREFIX} {rank}" for rank in range(2, 2 + len(plan.runners_up))]
    choices = (*plan.shots, *plan.runners_up)
    place = f" for {format_clock(plan.insertion_point.position)}"
    return [
        Subclip(name + place, CutListEvent.from_source_range(c.source_range))
        for name, c in zip(names, choices, strict=True)
    ]


def write_suggestions(
    project: KdenliveProject, timeline: schema.Timeline, plans: Sequence[Plan], path: Path
) -> str:
    """Writes a copy of the project with the plans' shots, and returns a phrase that says where.

    They go into a copy of the active sequence, unless that is already nextcut's copy or the project
    is too old to have sequences. `timeline` must be the project's timeline as it was read, and is
    modified.
    """
    project, name = (
        _copy(project),
        get_property(project.active_sequence, "kdenlive:clipname", "Sequence"),
    )
    if not project.sequences or is_our_copy(name):
        writer = SequenceWriter(project, project.active_sequence)
    else:
        writer = SequenceWriter.copy(project, name := copy_name(name, _sequence_names(project)))
    services = [track.service for track in tracks_of(project, writer.tractor)]
    tracks = dict(zip(timeline.tracks, services, strict=True))
    survey = Survey(timeline)
    markers = [
        marker for plan in plans for marker in _place_plan(writer, timeline, survey, tracks, plan)
    ]
    writer.bin.add_subclips(subclips_of(plans))
    writer.add_guides(markers)
    _save(writer, path, has_subtitles=True)
    return f"the sequence {name!r}" if project.sequences else "the copy's one timeline"


def _place_plan(
    writer: SequenceWriter,
    timeline: schema.Timeline,
    survey: Survey,
    tracks: dict[schema.Track, Element],
    plan: Plan,
) -> list[CutListMarker]:
    """Places a plan's shots, moves the playhead behind them, and returns their guides.

    `tracks` has the sequence's track for each of the timeline's, and gains those that are added.
    """
    covered_track = plan.insertion_point.covered_track
    covered = None if covered_track is None else tracks[timeline.tracks[covered_track]]
    markers, end = [], 0
    for added in add_sequence(timeline, plan.shots, plan.insertion_point, survey):
        if added.track not in tracks:
            tracks[added.track] = writer.add_track(added.audio_track is not None, above=covered)
        event = CutListEvent.from_source_range(
            added.choice.source_range, added.start, added.audio_track
        )
        if added.audio_track is None:
            event = replace(event, motion=plan.insertion_point.motion_of(added.choice))
        writer.place_event(tracks[added.track], event)
        markers += (
            [CutListMarker(event.start_frame, SUGGESTION_NAME, added.choice.note)]
            if added.audio_track is None
            else []
        )
        end = event.end_frame
    markers += (
        [CutListMarker(markers[0].start_frame, OPTION_PREFIX, plan.options_text(), "BLUE")]
        if plan.runners_up
        else []
    )
    writer.set("position", end)
    return markers


def write_stories(project: KdenliveProject, stories: Sequence[LabelledSpan], path: Path) -> None:
    """Writes a copy of the project with a new sequence of the stories, in time order.

    Each kept range is a nested cut of the active sequence, so that its effects and titles play.
    """
    project = _copy(project)
    source, rate = project.active_sequence, project.rate
    name = f"{get_property(source, 'kdenlive:clipname', 'Sequence')} stories"
    writer = SequenceWriter.new(project, unused_name(name, _sequence_names(project)))
    has_audio = any(track.kind == AUDIO for track in tracks_of(project, source))
    tracks = [writer.add_track(is_audio) for is_audio in (False, True)][: 1 + has_audio]

    def frames_of(span: Span) -> range:
        return range(round(span.start * rate), round(span.end * rate))

    markers, at = [], 0
    for story in stories:
        whole = frames_of(story.span)
        writer.bin.add_subclip(source, story.title, whole.start, len(whole))
        markers.append(CutListMarker(at, story.title, story.note))
        for frames in map(frames_of, story.kept):
            for track in tracks:
                writer.place(track, source, at, frames)
            at += len(frames)
    writer.add_guides(markers)
    _save(writer, path, has_subtitles=False)


def _copy(project: KdenliveProject) -> KdenliveProject:
    return KdenliveProject(deepcopy(project.root), project.path)


def _sequence_names(project: KdenliveProject) -> set[str]:
    return {get_property(sequence, "kdenlive:clipname") for sequence in project.sequences.values()}


def _save(writer: SequenceWriter, path: Path, has_subtitles: bool) -> None:
    """Finishes the sequence, and writes the project with copies of its subtitle files.

    Kdenlive finds subtitles by the project's file name. With `has_subtitles`, a new sequence gets
    the active one's too.
    """
    project, tractor = writer.project, writer.tractor
    writer.finish()
    project.root.set("root", str(project.folder))
    pairs = [
        (sequence, sequence) for sequence in project.sequences.values() or [project.active_sequence]
    ]
    pairs += (
        [(project.active_sequence, tractor)]
        if has_subtitles and tractor is not project.active_sequence
        else []
    )
    for old, new in pairs:
        for file, ending in _subtitle_files(project, old):
            copy = path.with_name(f"{path.name}{project.subtitle_infix(new)}{ending}")
            with output.new_file(copy) as written:
                written.write(read_bytes(file))
            _relink_subtitles(project, new, file, copy)
    output.write_text(path, serialize_xml(project.root))


def _subtitle_files(project: KdenliveProject, sequence: Element) -> Iterator[tuple[Path, str]]:
    """Yields each subtitle file of a sequence with the end of its name, such as "-1.srt"."""
    stem = re.escape(f"{project.path.name}{project.subtitle_infix(sequence)}")
    for file in sorted(project.path.parent.iterdir()):
        if found := re.fullmatch(rf"{stem}((?:-\d+)?\.(?:srt|ass))", file.name):
            yield file, found[1]


def _relink_subtitles(project: KdenliveProject, sequence: Element, old: Path, new: Path) -> None:
    for subtitle_filter in sequence.iterfind("filter"):
        if get_property(subtitle_filter, "av.filename").endswith(old.name):
            set_properties(subtitle_filter, {"av.filename": new})
    if get_property(sequence, UUID) and (
        entries := project.json_list(sequence, f"{SEQUENCE_PREFIX}subtitlesList")
    ):
        for entry in entries:
            entry["file"] = (
                str(new) if str(entry.get("file")).endswith(old.name) else entry.get("file")
            )
        set_properties(sequence, {f"{SEQUENCE_PREFIX}subtitlesList": entries})
