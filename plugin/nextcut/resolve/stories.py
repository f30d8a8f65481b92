"""Resolve's entries for stories and for tightening, which make a bin of timelines and subclips."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from pathlib import Path

from opentimelineio import schema

from nextcut.client.engine import Engine
from nextcut.files.output import safe_file_name
from nextcut.formats.otio.write import blur_notes
from nextcut.formats.write import Target
from nextcut.menus.common import MESSAGES
from nextcut.resolve.bridge import ResolveProxy
from nextcut.resolve.importing import import_timeline
from nextcut.resolve.media_pool import BinClip, MediaPool, file_clips
from nextcut.resolve.session import RefusedError, ResolveSession
from nextcut.resolve.timeline import AUDIO, VIDEO, LiveTimeline
from nextcut.timeline.assemble import LabelledSpan
from nextcut.timeline.cut_list import CutList, CutListEvent, features_beyond_cuts
from nextcut.timeline.joined import JoinedSpans
from nextcut.timeline.media_index import MediaIndex
from nextcut.timeline.times import FrameGrid
from nextcut.workflows.stories.result import Origin, StorySet
from nextcut_proto.time import Span


def cut_up(session: ResolveSession, engine: Engine, cut: Callable[[Path], StorySet]) -> str:
    """Cuts each selected clip, or else the current timeline. Returns a summary for the user."""
    summaries = []
    clips = file_clips(session.pool.GetSelectedClips())
    for path in dict.fromkeys(source_of(session, clip, engine) for clip in clips):
        summaries.append(add_stories(session, cut(path), path.stem))
    if not summaries:
        source = LiveTimeline(session, session.current_timeline())
        story_set = cut(session.export(source.proxy))
        summaries.append(add_stories(session, story_set, source.proxy.GetName(), source))
    return "\n".join(summaries)


def source_of(session: ResolveSession, clip: BinClip, engine: Engine) -> Path:
    """Returns a clip's file, or for a subclip a temporary timeline that holds just its part.

    That timeline has the same name as the file.
    """
    for media in engine.probe([clip.path]).files:
        if not media.is_photo and (part := clip.subclip_span(media)):
            path = session.temp_folder / str(clip.item.GetUniqueId()) / f"{clip.path.stem}.otio"
            Target().write_ranges(media, [LabelledSpan(part, clip.path.stem)], path)
            return path
    return clip.path


def add_stories(
    session: ResolveSession, story_set: StorySet, name: str, source: LiveTimeline | None = None
) -> str:
    """Adds a bin with a timeline for each story, and returns a summary for the user.

    A story that is one range of one file before tightening also gets a subclip. `source` is the
    timeline that the stories were cut from, if any, and their grades are copied from it.
    """
    session.check_still_open()
    session.resolve.OpenPage("edit")
    pool, folder = MediaPool(session), session.new_bin(f"{name} {story_set.label}")
    stories, timelines = story_set.labelled_ranges(), []
    if is_whole := story_set.origin is Origin.WHOLE:
        # An exported timeline's file has another name than the timeline.
        stories = [replace(story, title=name) for story in stories]
    notes = list(story_set.notes)
    with session.in_bin(folder):
        for number, story in enumerate(stories, 1):
            # Resolve names a rendered file after its timeline, so this must be a safe file name.
            safe = safe_file_name(story.title)
            title = (f"{safe} {story_set.label}" if is_whole else f"{number:02} {safe}").strip()
            excerpt, more_notes = story_set.join(title, [story])
            notes += more_notes
            cuts = CutList.from_timeline(excerpt, story_set.footage)
            if not is_whole:
                _add_subclip(pool, story_set, story.span, title)
            timeline = _import_framed(session, story_set, excerpt, story, notes)
            if source and not timeline:
                timeline = import_timeline(session, excerpt, story_set.footage, cuts)
            timelines.append(
                timeline or _build_timeline(session, pool, excerpt, story_set.footage, cuts, story)
            )
            if source:
                _copy_grades(session, source, timelines[-1], story)
    session.make_current(timelines[0].proxy)
    session.notes += MESSAGES.notes(list(dict.fromkeys(notes)), story_set.skipped)
    if source and "titles" in features_beyond_cuts(
        story_set.join("", stories)[0], story_set.footage
    ):
        session.notes.append(
            "Text+ and adjustment clips do not survive. Copy them from the original."
        )
    added = "the tightened timeline" if is_whole else f"{len(stories)} stories"
    return f"Added {added} to the bin {folder.GetName()!r}."


def _add_subclip(pool: MediaPool, story_set: StorySet, span: Span, title: str) -> None:
    """Adds a subclip for a story's whole span, if that is one range of one file."""
    whole, _ = story_set.join(title, [LabelledSpan(span, title)])
    cuts = CutList.from_timeline(whole, story_set.footage)
    events = [event for event in cuts.events if event.enabled]
    if len({e.link_key for e in events}) == 1 and _can_place(events[0], story_set.footage):
        pool.add_subclip(events[0].media, _media_span(events[0], cuts.rate), title)


def _import_framed(
    session: ResolveSession,
    story_set: StorySet,
    excerpt: schema.Timeline,
    story: LabelledSpan,
    notes: list[str],
) -> LiveTimeline | None:
    """Imports a story in its framing, and adds to `notes`. It is None if that cannot be done.

    Only an import can bring keyframes, since the API sets none.
    """
    if (framing := story_set.reframing) is None:
        return None
    framed, footage = excerpt.clone(), story_set.footage
    framing_notes = story_set.apply_framing(framed, [story])
    timeline = import_timeline(session, framed, footage, CutList.from_timeline(framed, footage))
    session.warn_unless(timeline, "import a framed story, so it keeps the recording's frame")
    if timeline:
        timeline.set_size(framing.width, framing.height)
        notes += [*framing_notes, *blur_notes(framed)]
    return timeline


def _build_timeline(
    session: ResolveSession,
    pool: MediaPool,
    excerpt: schema.Timeline,
    footage: MediaIndex,
    cuts: CutList,
    story: LabelledSpan,
) -> LiveTimeline:
    """Builds a story's timeline from plain cuts of the bin's clips, at the project's frame rate."""
    if lost := features_beyond_cuts(excerpt, footage):
        session.warn_unless(False, f"import a story whole, so it lacks its {', '.join(lost)}")
    timeline = LiveTimeline(session, session.new_timeline(cuts.name))
    linked: dict[object, list[ResolveProxy]] = {}
    numbers = {VIDEO: 0, AUDIO: 0}
    try:
        for track in cuts.tracks:
            kind, end = AUDIO if track.is_audio else VIDEO, (0, 0)
            events = [e for e in track.events if _can_place(e, footage)]
            numbers[kind] += bool(events)
            for event in events:
                while numbers[kind] not in timeline.tracks(kind):
                    timeline.add_track(kind, event.audio_track.channels if event.audio_track else 0)
                clip, span = pool.find_or_import(event.media), _media_span(event, cuts.rate)
                # At mixed rates lengths round down, and clips that touched must still touch.
                at = (
                    end[1]
                    if end[0] == event.start_frame
                    else math.floor(event.start_frame * timeline.rate / cuts.rate)
                )
                frames = clip.frames_of(event.media, span)
                item = timeline.place_clip(clip, event.media, frames, kind, numbers[kind], at)
                linked.setdefault(event.link_key, []).append(item)
                end = event.end_frame, timeline.frames_of(item).stop
    except RefusedError:
        session.delete_timeline(timeline.proxy)
        raise
    for items in linked.values():
        timeline.link(items)
    session.add_marker(timeline.proxy, 0, "Green", story.title, story.note)
    return timeline


def _can_place(event: CutListEvent, footage: MediaIndex) -> bool:
    """Whether the API can place an event. It cannot set a speed, or choose an audio track."""
    is_extra_audio = (
        event.audio_track is not None and event.audio_track != event.media.audio_tracks[0]
    )
    is_online = event.media.path in footage.infos
    return event.enabled and event.speed == 1 and is_online and not is_extra_audio


def _copy_grades(
    session: ResolveSession, source: LiveTimeline, story: LiveTimeline, ranges: LabelledSpan
) -> None:
    """Copies the grades of the source's clips to a story that plays those ranges of it."""
    joined = JoinedSpans(ranges.kept)
    by_track = {
        track: [(source.frames_of(item), item) for item in source.items(VIDEO, track)]
        for track in source.tracks(VIDEO)
    }
    for track in story.tracks(VIDEO):
        # A framed story has tracks of its own, so a clip may come from any of the source's.
        originals = list(chain(by_track.get(track, ()), *by_track.values()))
        for item in (item for item in story.items(VIDEO, track) if item.GetMediaPoolItem()):
            position = story.frames_of(item).start / story.rate
            at, name = round(joined.time_at(position) * source.rate), item.GetName()
            with suppress(StopIteration):
                original = next(
                    o for frames, o in originals if at in frames and o.GetName() == name
                )
                session.warn_unless(original.CopyGrades([item]), "copy every grade to the stories")


def _media_span(event: CutListEvent, rate: Fraction) -> Span:
    return event.to_source_range(FrameGrid.from_rate(rate)).media_span
