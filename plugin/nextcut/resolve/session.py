"""Works with the project that is open in Resolve.

Resolve may report success and do nothing, so each change is read back.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nextcut.resolve.bridge import ResolveProxy
from nextcut.timeline.names import unused_name
from nextcut_proto.atomic import delete_file
from nextcut_proto.errors import NextcutError, NothingFoundError


class RefusedError(NextcutError):
    """Resolve did not make a change that the job cannot do without."""

    @classmethod
    def to(cls, action: str) -> "RefusedError":
        """Builds the error for an action, such as "add a track"."""
        return cls(f"Resolve did not {action}. Close any dialog that it shows, and try again.")


def is_same(one: ResolveProxy | None, other: ResolveProxy) -> bool:
    """Whether two proxies stand for the same object in Resolve, which `==` does not tell."""
    return one is not None and bool(one.GetUniqueId() == other.GetUniqueId())


class ResolveSession:
    """One job's access to the open project, with a temporary folder for its files."""

    def __init__(self, resolve: ResolveProxy, temp_folder: Path) -> None:
        self.resolve, self.temp_folder = resolve, temp_folder
        self.project_manager: ResolveProxy = resolve.GetProjectManager()
        self.project: ResolveProxy = (
            self.project_manager and self.project_manager.GetCurrentProject()
        )
        if not self.project:
            raise NothingFoundError("No project is open. Open one, and try again.")
        self.pool: ResolveProxy = self.project.GetMediaPool()
        # Warnings to show the user along with the result.
        self.notes: list[str] = []

    def warn_unless(self, is_done: object, action: str) -> None:
        """Adds a note that Resolve did not do an optional action, unless `is_done` is true."""
        if not is_done and (note := f"Resolve did not {action}.") not in self.notes:
            self.notes.append(note)

    def check_still_open(self) -> None:
        """Raises an error if the user has opened another project since the job started."""
        if not is_same(self.project_manager.GetCurrentProject(), self.project):
            raise NextcutError("Another project was opened meanwhile, so nothing was added.")

    def current_timeline(self) -> ResolveProxy:
        """Returns the timeline that is open, and raises an error if there is none."""
        timeline: ResolveProxy | None = self.project.GetCurrentTimeline()
        if timeline is None:
            raise NothingFoundError("No timeline is open. Open one, and try again.")
        return timeline

    def timeline_names(self) -> set[str]:
        """Returns the names of all the project's timelines."""
        numbers = range(1, int(self.project.GetTimelineCount() or 0) + 1)
        return {t.GetName() for t in map(self.project.GetTimelineByIndex, numbers) if t}

    def new_timeline(self, name: str) -> ResolveProxy:
        """Creates an empty timeline, adding a number to its name if that is taken."""
        timeline: ResolveProxy = self.pool.CreateEmptyTimeline(
            unused_name(name, self.timeline_names())
        )
        if not timeline:
            raise RefusedError.to(f"create the timeline {name!r}")
        return timeline

    def make_current(self, timeline: ResolveProxy) -> None:
        """Opens a timeline, since Resolve adds clips to whichever one is current.

        Call it before each change: the user can open another timeline at any moment.
        """
        if not is_same(self.project.GetCurrentTimeline(), timeline):
            self.project.SetCurrentTimeline(timeline)
            if not is_same(self.project.GetCurrentTimeline(), timeline):
                raise RefusedError.to(f"open the timeline {timeline.GetName()!r}")

    def delete_timeline(self, timeline: ResolveProxy) -> None:
        """Deletes a timeline. Use it only on one that this job has created."""
        name = timeline.GetName()
        self.pool.DeleteTimelines([timeline])
        self.warn_unless(
            name not in self.timeline_names(), f"delete the unfinished timeline {name!r}"
        )

    def export(self, timeline: ResolveProxy) -> Path:
        """Exports a timeline as an .otio file in the temporary folder, and returns its path.

        The export is exact, whereas the API's getters round and differ in their units.
        """
        path = self.temp_folder / "timeline.otio"
        delete_file(path)
        timeline.Export(str(path), *map(self.resolve.constant, ("EXPORT_OTIO", "EXPORT_NONE")))
        if not path.exists():
            raise RefusedError.to("export the timeline as OpenTimelineIO, which needs version 18.5")
        return path

    def new_bin(self, name: str) -> ResolveProxy:
        """Creates a top-level bin, adding a number to its name if that is taken."""
        root = self.pool.GetRootFolder()
        name = unused_name(name, {folder.GetName() for folder in root.GetSubFolderList() or ()})
        current = self.pool.GetCurrentFolder()
        self.pool.AddSubFolder(root, name)
        self.pool.SetCurrentFolder(current)
        if (created := self._top_bin(name)) is None:
            raise RefusedError.to(f"create the bin {name!r}")
        return created

    def _top_bin(self, name: str) -> ResolveProxy | None:
        folders = self.pool.GetRootFolder().GetSubFolderList() or ()
        return next((folder for folder in folders if folder.GetName() == name), None)

    @contextmanager
    def in_bin(self, folder: ResolveProxy) -> Iterator[None]:
        """Makes a bin current inside the block, so that new clips and timelines go into it."""
        before = self.pool.GetCurrentFolder()
        self.pool.SetCurrentFolder(folder)
        try:
            current = self.pool.GetCurrentFolder()
            self.warn_unless(current and current.GetName() == folder.GetName(), "open the new bin")
            yield
        finally:
            self.pool.SetCurrentFolder(before)

    def add_marker(
        self, target: ResolveProxy, frame: int, colour: str, title: str, note: str
    ) -> None:
        """Adds a marker to a timeline or an item, on the first unmarked frame from `frame` onwards.

        A frame can hold only one marker.
        """
        taken = _marked_frames(target)
        frame = next(free for free in range(frame, frame + len(taken) + 1) if free not in taken)
        target.AddMarker(frame, colour, title, note, 1, "")
        self.warn_unless(frame in _marked_frames(target), "add a marker")


def _marked_frames(target: ResolveProxy) -> set[int]:
    return {int(frame) for frame in target.GetMarkers() or {}}
