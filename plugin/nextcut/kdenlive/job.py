"""The program that Kdenlive's menu entries run as a clip job.

Kdenlive adds the output file to its bin, and shows stderr as the job's log.
"""

import argparse
import io
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files import output
from nextcut.files.bins import AUDIO_SUFFIXES
from nextcut.files.output import is_writable
from nextcut.formats.document import Document
from nextcut.formats.kdenlive import playlist
from nextcut.formats.kdenlive.document import project_of
from nextcut.formats.kdenlive.mlt import MltFile, get_property
from nextcut.formats.kdenlive.project import UUID, KdenliveProject
from nextcut.formats.write import Editor, Target
from nextcut.formats.xml_text import read_xml
from nextcut.kdenlive.dbus import KdenliveWindow
from nextcut.kdenlive.open_project import guess_open_project, read_open_project
from nextcut.kdenlive.settings import KdenliveFolders
from nextcut.menus.common import LABELS, MESSAGES, NO_CUTAWAYS, find_stories, tighten
from nextcut.review.export_presets import EditorCallback, OutputLocation
from nextcut.timeline.assemble import LabelledSpan, grid_for
from nextcut.timeline.cut_list import CutList
from nextcut.timeline.drafts import draft_media, draft_timeline
from nextcut.timeline.names import unused_name
from nextcut.timeline.suggestions import Plan, timeline_of
from nextcut.timeline.times import ZERO, FrameGrid, FrameOrigin
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut.workflows.arranging.result import Result
from nextcut.workflows.cutaways.export import covered_talk
from nextcut.workflows.cutaways.job import CutawayJob
from nextcut.workflows.draft.job import DraftJob, DraftOptions
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions
from nextcut.workflows.stories.result import Origin, StorySet
from nextcut_proto.errors import FileError, NextcutError, NothingFoundError, StorageError
from nextcut_proto.time import Span, format_clock
from nextcut_proto.values import MediaRange, Progress, Skipped, StorySource

# The MLT property in which a result records which shot it suggests, and for which position.
_OFFERED_PROPERTY = "nextcut:offered"
_OPTIONS = NextShotOptions(top=1, frame_origin=FrameOrigin.NEAREST)
_PLAYLIST = Target(".mlt", Editor.kdenlive)
_EDITOR, _WHERE_TO_FIND = "Kdenlive", "in the bin's nextcut folder. Drag it to the timeline."


class ClipJob:
    """One run of a menu entry on the bin clip `source`, which writes an MLT playlist to `out`."""

    def __init__(self, source: Path, out: Path, folders: KdenliveFolders) -> None:
        self._source, self._out = source, out
        self._folders, self._window = folders, KdenliveWindow.from_parent_process()
        self._engine, self._last_progress = Engine(self._log_progress), ("", -1)
        if {"%", "?"} & set(str(out)):
            raise StorageError(
                "Kdenlive cannot open a playlist with % or ? in its path. Run the job on "
                "another clip, or rename this one.",
                path=out,
            )
        if not is_writable(out.parent):
            raise StorageError(
                "is read-only, and Kdenlive wants the result there. Run the job on "
                "a clip from another folder.",
                path=out.parent,
            )

    def next_shot(self) -> None:
        """Writes one suggested shot. Run again at the same position, it writes the next best."""
        job = NextShotJob(document := self._open_project(), _OPTIONS, self._engine)
        project = _project_of(document)
        place = f"{document.path.name} {get_property(project.active_sequence, UUID)} {job.at}"
        earlier = [*project.files, *self._out.parent.glob("*.mlt")]
        declined = tuple(_read_earlier_suggestions(earlier, place))
        result = job.suggest(replace(job.default_bin(), declined=declined))
        if declined and not result.suggestions:
            result = job.suggest()
        _log_notes(result.notes, result.skipped)
        plan, (best,) = job.plan(result), result.suggestions
        span = {"start": str(best.span.start), "end": str(best.span.end)}
        offered = [{"place": place, "path": str(best.media.path), **span}]
        self._write_result(cuts := _cuts_of(plan, job), {_OFFERED_PROPERTY: offered})
        _log(f"{cuts.name}: {plan.shots[0].note}")

    def review_next_shots(self) -> None:
        """Opens the review page, and writes the accepted shots as one clip for each place."""
        # The server's libraries take a while to import, and only a review needs them.
        from nextcut.menus.review import serve_until_sent
        from nextcut.review.next_shot.matching import ShotProject
        from nextcut.review.next_shot.session import ShotReview

        edit = OpenEdit(self._open_project(), _OPTIONS, self._engine)
        path, callback = edit.document.path, EditorCallback(_EDITOR, self._send_shots)
        location, project = OutputLocation(path.name, path), ShotProject.from_path(path)
        review = ShotReview(location, project, edit, edit.job.default_bin, self._engine, callback)
        _log(serve_until_sent(review, _log))

    def draft(self) -> None:
        """Writes a first cut of the project's bin. A clicked audio clip is its music."""
        project = _project_of(self._open_project())
        music = self._source if self._source.suffix.lower() in AUDIO_SUFFIXES else None
        job = DraftJob(project.bin(), project.path, DraftOptions(music=music, rate=project.rate))
        draft = job.cut(self._engine)
        _log_notes(draft.notes, draft.skipped)
        grid = FrameGrid.from_rate(project.rate, _PLAYLIST.frame_origin)
        timeline = draft_timeline(job.title, draft, grid)
        cuts = CutList.from_timeline(timeline, draft_media(draft, project.path.parent))
        self._write_result(replace(cuts, size=project.size or cuts.size), {})

    def cutaways(self) -> None:
        """Writes the clip, which is a talk, with cutaways from the project's bin over it."""
        project = _project_of(self._open_project())
        job = CutawayJob(StorySource(self._source), self._engine)
        job.frame = project.size or job.frame
        found = job.find(project.bin(), self._engine)
        _log_notes(found.notes, found.skipped)
        if not found.cutaways:
            raise NothingFoundError(NO_CUTAWAYS)
        talk = covered_talk(job, found, _PLAYLIST, self._engine, project.rate)
        footage = talk.edit.media_index.with_files([cutaway.media for cutaway in found.cutaways])
        cuts = CutList.from_timeline(talk.timeline, footage, project.size)
        self._write_result(replace(cuts, name=f"{self._source.stem} cutaways"), {})

    def stories(self, length: str | None) -> None:
        """Cuts the clip into stories. `length` is as typed, such as "30-90"."""
        self._write_stories(find_stories(self._source, length, self._engine))

    def tighten(self) -> None:
        """Writes the clip without its long pauses, fillers and retakes."""
        self._write_stories(tighten(self._source, self._engine))

    def review_stories(self, length: str | None) -> None:
        """Opens the review page for the clip's stories, and writes those that the user
        sends back.
        """
        from nextcut.menus.review import new_story_review, serve_until_sent

        def send(found: StorySet) -> str:
            return f"Your stories are the clip {self._write_stories(found)!r} {_WHERE_TO_FIND}"

        location = OutputLocation(self._source.name, self._source)
        callback = EditorCallback(_EDITOR, send)
        review = new_story_review(self._source, location, length, callback, self._engine)
        _log(serve_until_sent(review, _log))

    def _open_project(self) -> Document:
        document = read_open_project(self._folders, self._window, self._source)
        _log(f"The project is {document.path}, as it was last saved.")
        return document

    def _send_shots(self, result: Result) -> str:
        """Writes a review's result, and tells the user where it is."""
        job = result.arrangement.edit.job
        if result.arrangement.edit.is_empty:
            whole = result.document().timeline
            cuts = CutList.from_timeline(whole, result.media_index, job.document.size)
            self._write_result(replace(cuts, name=(name := f"{job.document.path.stem} draft")), {})
            return f"Your film is the clip {name!r} {_WHERE_TO_FIND}"
        plans = sorted(result.plans(), key=lambda plan: plan.insertion_point.position)
        first, *others = (_cuts_of(plan, job) for plan in plans)
        self._write_result(first, {})
        if not others:
            return f"Your shots are the clip {first.name!r} {_WHERE_TO_FIND}"
        taken = {path.name for path in self._out.parent.iterdir()}
        folder = self._out.with_name(unused_name(f"{job.document.path.stem} shots", taken))
        for number, cuts in enumerate(others, 2):
            path = folder / f"{number:02} {output.safe_file_name(cuts.name)}.mlt"
            playlist.write(cuts, path)
            self._add_to_bin(path)
        return (
            f"Your shots are {len(plans)} clips, each named after its place. The first is "
            f"{first.name!r} {_WHERE_TO_FIND} The others are in {folder}."
        )

    def _write_stories(self, story_set: StorySet) -> str:
        """Writes each story as a clip, and all of them as the job's result, whose name it
        returns.
        """
        project = guess_open_project(self._folders, self._window)
        rate = (
            project.rate if project else grid_for(story_set.media).rate if story_set.media else None
        )
        grid = FrameGrid.from_rate(rate, FrameOrigin.NEAREST) if rate else None
        notes = list(story_set.notes)
        if story_set.reframing:
            notes.append("A clip keeps the project's frame. For the framing, write a project.")

        def build_cut_list(name: str, ranges: Sequence[LabelledSpan]) -> CutList:
            timeline, more_notes = story_set.join(name, ranges, grid)
            notes.extend(more_notes)
            return CutList.from_timeline(
                timeline, story_set.footage, project.size if project else None
            )

        stories = story_set.labelled_ranges()
        name = f"{self._source.stem} {story_set.label}"
        if story_set.origin is not Origin.WHOLE:
            taken = {path.name for path in self._out.parent.iterdir()}
            folder = self._out.with_name(unused_name(name, taken))
            for number, story in enumerate(stories, 1):
                path = folder / f"{number:02} {output.safe_file_name(story.title)}.mlt"
                playlist.write(build_cut_list(f"{number:02} {story.title}", [story]), path)
                self._add_to_bin(path)
            notes.append(f"Each story is a clip in {folder}.")
        self._write_result(build_cut_list(name, stories), {})
        _log_notes(notes, story_set.skipped)
        return name

    def _write_result(self, cuts: CutList, extras: dict[str, object]) -> None:
        """Writes the job's result to `out`, or under a new name if that file exists."""
        if not self._out.exists():
            playlist.write(cuts, self._out, extras)
            return
        # Older versions of Kdenlive reuse the name of an earlier result, which may be in the edit.
        path = output.choose_output_path(None, self._out, "nextcut", ".mlt")
        playlist.write(cuts, path, extras)
        self._add_to_bin(path)
        _log(f"{self._out.name} exists already, so the result is {path}.")

    def _add_to_bin(self, path: Path) -> None:
        if self._window:
            self._window.add_clip(path)

    def _log_progress(self, progress: Progress) -> None:
        """Logs progress. Kdenlive turns the "percentage:" lines into the job's progress bar."""
        state = (progress.stage, round(100 * (progress.fraction or 0)))
        if state[0] != self._last_progress[0]:
            _log(progress.stage)
        if state != self._last_progress:
            _log(f"percentage: {min(99, state[1])}")
        self._last_progress = state


def _cuts_of(plan: Plan, job: NextShotJob) -> CutList:
    """Returns a plan's shots as a clip of their own, named after their place."""
    subject = plan.files[0].path.stem if len(plan.shots) == 1 else f"{len(plan.shots)} shots"
    name = f"{subject}, for {format_clock(plan.insertion_point.position)}"
    at_start = replace(plan, insertion_point=replace(plan.insertion_point, position=ZERO))
    footage = job.edit.media_index.with_files(plan.files)
    return CutList.from_timeline(
        timeline_of([at_start], name, ZERO, True), footage, job.document.size
    )


def _read_earlier_suggestions(files: Sequence[Path], place: str) -> Iterator[MediaRange]:
    """Yields the shots that earlier results among `files` have suggested for this position."""
    for path in {path for path in files if path.suffix == ".mlt"}:
        with suppress(FileError, KeyError, ValueError, TypeError, ZeroDivisionError):
            clip = MltFile(read_xml(path), path)
            for entry in clip.json_list(clip.by_id["cuts"], _OFFERED_PROPERTY):
                if entry["place"] == place:
                    span = Span(Fraction(entry["start"]), Fraction(entry["end"]))
                    yield MediaRange(Path(entry["path"]), span)


def _project_of(document: Document) -> KdenliveProject:
    project = project_of(document)
    assert project is not None
    return project


def _log_notes(notes: Sequence[str], skipped: Sequence[Skipped]) -> None:
    for line in MESSAGES.notes(notes, skipped):
        _log(line)


def _log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def main() -> None:
    """Runs the job that the command line names, and exits with a one-line message if it fails."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--flatpak", action="store_true")
    parser.add_argument("--length")
    parser.add_argument("job", choices=LABELS)
    parser.add_argument("source", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_intermixed_args()
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="replace")
    try:
        folders = KdenliveFolders.flatpak() if arguments.flatpak else KdenliveFolders.native()
        if folders.environment_file.exists():
            os.environ.update(json.loads(folders.environment_file.read_bytes()))
        job = ClipJob(arguments.source.absolute(), arguments.out.absolute(), folders)
        match arguments.job:
            case "next":
                job.next_shot()
            case "next-review":
                job.review_next_shots()
            case "draft":
                job.draft()
            case "cutaways":
                job.cutaways()
            case "stories":
                job.stories(arguments.length)
            case "tighten":
                job.tighten()
            case _:
                job.review_stories(arguments.length)
    except (NextcutError, OSError) as error:
        sys.exit(f"\n{MESSAGES.error(error)}")


if __name__ == "__main__":
    main()
