"""Tests each Resolve call that the menu entries rely on, in a temporary project."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.formats.document import Document
from nextcut.formats.otio.serialization import read_timeline
from nextcut.menus.common import python_command
from nextcut.resolve.copies import add_to_copy, track_numbers
from nextcut.resolve.media_pool import MediaPool, iter_file_clips
from nextcut.resolve.session import RefusedError, ResolveSession
from nextcut.resolve.stories import add_stories
from nextcut.resolve.timeline import VIDEO, LiveTimeline
from nextcut.timeline.edit import Edit
from nextcut.timeline.names import unused_name
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_proto.errors import NextcutError
from nextcut_proto.time import Span
from nextcut_proto.values import NextResult, Scale, Story, Suggestion

_RANGES = (range(48), range(100, 148))


def self_test(session: ResolveSession, engine: Engine) -> str:
    """Runs the checks and returns a report. The user's project is saved, then reopened."""
    resolve, manager = session.resolve, session.project_manager
    clip = session.temp_folder / "nextcut test clip.mov"
    subprocess.run([*python_command("nextcut_engine.media.sample_clip"), clip], check=True)
    user_project, saved = session.project.GetName(), manager.GetProjectListInCurrentFolder() or []
    # Creating a project closes the open one. One that was never saved cannot be saved by a script.
    has_work = session.timeline_names() or session.pool.GetRootFolder().GetClipList()
    if not manager.SaveProject() if user_project in saved else has_work:
        raise NextcutError("Save your project first: the test opens one of its own.")
    name = unused_name("nextcut self-test", saved)
    if not manager.CreateProject(name) or manager.GetCurrentProject().GetName() != name:
        raise RefusedError.to("create a scratch project")
    test_session = ResolveSession(resolve, session.temp_folder)
    try:
        lines = list(_SelfTestChecks(test_session, engine, clip).report())
    finally:
        manager.CloseProject(test_session.project)
        session.warn_unless(
            user_project not in saved or manager.LoadProject(user_project),
            f"open {user_project!r} again",
        )
        manager.DeleteProject(name)
        remaining = manager.GetProjectListInCurrentFolder() or []
        session.warn_unless(name not in remaining, f"delete the project {name!r}")
    failures = sum(line.startswith("FAIL") for line in lines)
    version = ".".join(map(str, filter(lambda part: part != "", resolve.GetVersion() or [])))
    session.notes.append(f"{failures} of {len(lines)} checks failed.")
    return "\n".join([f"{resolve.GetProductName()} {version} on {sys.platform}", *lines])


class _SelfTestChecks:
    """The checks of the self-test. They run in order, and later ones use what earlier ones made."""

    def __init__(self, session: ResolveSession, engine: Engine, clip: Path) -> None:
        self._session, self._engine = session, engine
        (self._media,) = engine.probe([clip]).files

    def report(self) -> Iterator[str]:
        """Runs each check, and yields a line that says whether it passed."""
        checks: dict[str, Callable[[], object]] = {
            "import a clip and list the bin": self._import,
            "create a timeline and append exact ranges": self._append,
            "move and read the playhead": self._playhead,
            "export OTIO with the same frames": self._export,
            "duplicate, add tracks, link, disable and mark": self._suggest,
            "use the duplicate again, and delete its runners-up": self._suggest,
            "make a bin, subclips and timelines": self._stories_of_clip,
            "import OTIO with linked media, and copy grades": self._stories_of_timeline,
        }
        for name, check in checks.items():
            self._session.notes.clear()
            try:
                remark = check()
            except (NextcutError, AttributeError, TypeError, ValueError) as error:
                self._session.notes.append(str(error))
            if faults := self._session.notes:
                yield f"FAIL  {name}: {' '.join(faults)}"
            else:
                yield f"ok    {name}{f' ({remark})' if remark else ''}"

    def _import(self) -> None:
        session = self._session
        session.project.SetSetting("timelineFrameRate", "24")
        session.resolve.OpenPage("edit")
        clip = MediaPool(session).find_or_import(self._media)
        session.warn_unless(
            clip.properties.get("Start TC") == self._media.timecode_label, "read its timecode"
        )
        session.warn_unless(
            list(iter_file_clips(session.pool.GetCurrentFolder())), "list the current bin"
        )

    def _append(self) -> str:
        session, at = self._session, 0
        self._edit = LiveTimeline(session, session.new_timeline("edit"))
        clip = MediaPool(session).find_or_import(self._media)
        for frames in _RANGES:
            at = self._edit.frames_of(
                self._edit.place_clip(clip, self._media, frames, VIDEO, 1, at)
            ).stop
        return f"endFrame is {'included' if self._edit.end_is_included else 'excluded'}"

    def _playhead(self) -> None:
        self._edit.move_playhead(30)
        self._session.warn_unless(self._edit.playhead == 30, "report the frame that it was sent to")

    def _export(self) -> None:
        exported = read_timeline(self._session.export(self._edit.proxy))
        edit = Edit(exported, self._session.temp_folder, self._engine.probe)
        shown = [shot.span for shot in edit.readable_ranges(edit.shots)]
        self._session.warn_unless(
            shown == list(map(_span, _RANGES)), "export the frames that it holds"
        )

    def _suggest(self) -> None:
        session = self._session
        source = LiveTimeline(session, session.current_timeline())
        exported = read_timeline(session.export(source.proxy))
        numbers, spans = track_numbers(exported), map(_span, (range(50, 74), range(74, 98)))
        choices = tuple(Suggestion(self._media, span, 0, Scale.FULL, ("test",)) for span in spans)
        document = Document(session.temp_folder / "edit.otio", exported)
        job = NextShotJob(document, NextShotOptions(), self._engine)
        copy = add_to_copy(
            session, source, exported, numbers, [job.plan(NextResult((), choices, ()))]
        )
        is_tidy = len(session.timeline_names()) == 2 and len(copy.items(VIDEO, 2)) == 1
        session.warn_unless(is_tidy, "end with one duplicate and one runner-up")

    def _stories_of_clip(self) -> None:
        stories = [Story(_span(frames), 0, "Of the clip") for frames in _RANGES]
        add_stories(self._session, StorySet(self._media.path, stories, self._media, None), "clip")

    def _stories_of_timeline(self) -> None:
        session = self._session
        source = SourceTimeline.read(session.export(self._edit.proxy), self._engine)
        found = StorySet(source.path, [Story(_span(range(24, 72)), 0, "Of the edit")], None, source)
        add_stories(session, found, "edit", self._edit)


def _span(frames: range) -> Span:
    return Span(Fraction(frames.start, 24), Fraction(frames.stop, 24))
