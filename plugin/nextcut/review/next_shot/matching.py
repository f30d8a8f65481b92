"""Finds a project's saved shot choices, and their files, after either has moved."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from nextcut.files import network_shares
from nextcut.files.bins import AUDIO_SUFFIXES, VISUAL_SUFFIXES, Bin, gather_bin
from nextcut.formats.relink import ExpectedMedia, Relinker
from nextcut.projects.fingerprints import find_moved_files
from nextcut.projects.shot_choices import ShotChoices, Take, iter_ranges
from nextcut.projects.store import ChoiceStore, find_choices, read_choices
from nextcut.timeline.edit import Probe
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut.workflows.new_edit import is_footage_folder
from nextcut_proto.atomic import delete_file
from nextcut_proto.errors import StorageError
from nextcut_proto.values import MediaRange


@dataclass(frozen=True)
class ShotProject:
    """Identifies the project that shot choices are saved for. A rejection lasts for the project."""

    key: str
    # The timeline's file, the folder of a new edit, or None for a timeline inside an editor.
    timeline: Path | None = None

    @classmethod
    def from_path(cls, timeline: Path, part: str = "") -> "ShotProject":
        """Returns the project of a timeline or a folder, which its exported copies share.

        `part` tells apart several new edits in one folder.
        """
        path = timeline.resolve()
        shared = path if is_footage_folder(path) else path.parent / _stem(timeline.name)
        return cls(f"{shared}{part}", path)

    def matches(
        self, choices: ShotChoices, footage: Iterable[Path], list_bin: Callable[[], Bin]
    ) -> bool:
        """Whether saved choices are this project's, from before it was moved, renamed or copied.

        `footage` lists the files that this project's edit uses.
        """
        if self.timeline is None or (choices.timeline is None and choices.version > 1):
            return False
        has_same_name = _stem(choices.name) == _stem(self.timeline.name)
        is_missing = choices.timeline is not None and not network_shares.exists(choices.timeline)
        edited = {shot.path for draft in choices.drafts for shot in draft.context}
        if not edited and is_missing and choices.fingerprints:
            # Two memory cards have the same name, so a new edit is known by its shots.
            moved = find_moved_files(choices.fingerprints, files := list_bin().files)
            if has_same_name:
                return bool(moved) or not choices.fingerprints.keys().isdisjoint(files)
            was_inside = any(choices.timeline in path.parents for path in moved)
            return was_inside and is_footage_folder(self.timeline)
        if not edited:
            return has_same_name and (is_missing or choices.timeline is None)
        footage = set(footage)
        known = {path: digest for path, digest in choices.fingerprints.items() if path in edited}
        # Version 1 of the format has no fingerprints, so its files are matched by name.
        missing_names = {
            path.name for path in edited - known.keys() if not network_shares.exists(path)
        }
        is_renamed = not missing_names.isdisjoint(path.name for path in footage)
        shares_footage = bool(edited & footage or find_moved_files(known, footage) or is_renamed)
        return shares_footage and (has_same_name or is_missing)


def _stem(name: str) -> str:
    """Returns a file's name without its extension, and without the `-next` of exported copies."""
    return re.sub(r"(-next(-\d+)?)+$", "", Path(name).stem)


def recover_choices(
    store: ChoiceStore[ShotChoices],
    project: ShotProject,
    edit: OpenEdit,
    list_bin: Callable[[], Bin],
    probe: Probe,
) -> None:
    """Takes over the choices of a project that has moved, and finds their files again."""
    footage, list_bin = edit.job.edit.files, cache(list_bin)
    old = (
        None
        if store.path.exists()
        else find_choices(ShotChoices, lambda _, saved: project.matches(saved, footage, list_bin))
    )
    choices = read_choices(old, ShotChoices) if old else store.choices

    def files() -> list[Path]:
        online = (path for path in footage if path not in edit.job.edit.unreadable)
        added = gather_bin(filter(network_shares.exists, choices.footage), VISUAL_SUFFIXES)
        relinked = gather_bin(edit.read_options.relink, VISUAL_SUFFIXES | AUDIO_SUFFIXES)
        # The music is in no bin, and often lies beside the footage.
        beside = gather_bin(
            edit.read_options.bin if choices.first_cut.music else (), AUDIO_SUFFIXES
        )
        return [*sorted(online), *list_bin().files, *added.files, *relinked.files, *beside.files]

    is_copy = choices.timeline is None or network_shares.exists(choices.timeline)
    found = replace(relocate_files(choices, files, probe), timeline=project.timeline)
    is_changed = found != store.choices and bool(old or found.drafts or found.rejected)
    store.choices = found
    # A full disk must not stop the review from opening.
    with suppress(StorageError):
        if is_changed:
            store.save(found)
        if old and not is_copy:
            delete_file(old)


def relocate_files(
    choices: ShotChoices, list_files: Callable[[], Sequence[Path]], probe: Probe
) -> ShotChoices:
    """Returns the choices with the new path of each file that has moved.

    `list_files` gives the files to search. It is not called if the choices refer to no file.
    """
    if not choices.files:
        return choices
    present = list_files()
    moved = find_moved_files(choices.fingerprints, present)
    unknown: dict[Path, list[ExpectedMedia]] = {}
    for saved in iter_ranges(choices):
        if saved.path not in choices.fingerprints and not network_shares.exists(saved.path):
            unknown.setdefault(saved.path, []).append(ExpectedMedia(used_range=saved.span))
    names = {path.name for path in unknown}
    moved |= Relinker([path for path in present if path.name in names], probe).find(unknown)
    return _with_paths(choices, moved) if moved else choices


def _with_paths(choices: ShotChoices, moved: Mapping[Path, Path]) -> ShotChoices:
    def takes(old: Sequence[Take]) -> tuple[Take, ...]:
        return tuple(replace(item, path=new(item.path)) for item in old)

    def ranges(old: Sequence[MediaRange]) -> tuple[MediaRange, ...]:
        return tuple(replace(item, path=new(item.path)) for item in old)

    def new(path: Path) -> Path:
        return moved.get(path, path)

    drafts = tuple(
        replace(
            draft,
            context=ranges(draft.context),
            accepted=takes(draft.accepted),
            passed_over=ranges(draft.passed_over),
            trimmed=takes(draft.trimmed),
            following=draft.following and ranges(draft.following),
            host=draft.host and replace(draft.host, path=new(draft.host.path)),
        )
        for draft in choices.drafts
    )

    def new_place(old: Path) -> Path:
        """Follows a missing file or folder by a file that has moved along with it."""
        for before, after in moved.items():
            if old in before.parents and not network_shares.exists(old):
                inner = before.relative_to(old).parts
                if after.parts[-len(inner) :] == inner:
                    return after.parents[len(inner) - 1]
        return new(old)

    music = choices.first_cut.music
    return replace(
        choices,
        drafts=drafts,
        rejected=takes(choices.rejected),
        footage=tuple(map(new_place, choices.footage)),
        marked=takes(choices.marked),
        first_cut=replace(choices.first_cut, music=music and new(music)),
    )
