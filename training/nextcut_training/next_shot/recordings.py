"""Reads recordings from programme files, finished videos and finished timelines."""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np

from nextcut_engine.analysis.library import Library
from nextcut_engine.analysis.looks import HUES
from nextcut_engine.jobs.files import each_file
from nextcut_engine.jobs.next_shot.candidates import candidates_in
from nextcut_engine.jobs.next_shot.glimpses import Glimpse, as_shots, glimpse_of_shot
from nextcut_engine.models.shots import Shots
from nextcut_engine.task import Task
from nextcut_proto.errors import FileError, UnreadableFileError, file_error
from nextcut_proto.values import EditExample, Scale, Skipped
from nextcut_training.next_shot.windows import Recording

_PROGRAMME_SUFFIX = ".npz"
_PARTS_OF_AN_UNUSED_TAKE = 2
_UNUSED_PART_SECONDS = Fraction(4)


def read_recordings(
    library: Library, files: Sequence[Path], edits: Sequence[EditExample], task: Task
) -> tuple[list[Recording], list[Skipped]]:
    """Sorted by name. One that is too short to hold a window is skipped."""

    def read(path: Path, part: Task) -> Recording:
        is_programme = path.suffix.lower() == _PROGRAMME_SUFFIX
        return _long_enough(_programme(path) if is_programme else _video(library, path, part), path)

    recordings, skipped = each_file(files, read, task)
    for index, edit in enumerate(edits):
        try:
            recording = _timeline(library, edit, skipped, task.part(index, len(edits)))
            recordings.append(_long_enough(recording, Path(edit.name)))
        except FileError as error:
            skipped.append(error.as_skipped(Path(edit.name)))
    return sorted(recordings, key=lambda r: (Path(r.name).name, r.name)), skipped


def _long_enough(recording: Recording, path: Path) -> Recording:
    if recording.window_count == 0:
        raise UnreadableFileError.about(
            path,
            f"has {recording.edited} shot(s). A finished edit needs nine, or five and its bin; "
            "raw takes go in with --bin.",
        )
    return recording


def _programme(path: Path) -> Recording:
    """One row a shot in `picture`, and a hue histogram in `hue`. Nothing else in it is read."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise file_error(path, error) from error
    try:
        with np.load(io.BytesIO(data)) as arrays:
            picture, hue = (arrays[name].astype(np.float32) for name in ("picture", "hue"))
        if picture.ndim != 2 or hue.ndim != 2 or len(picture) != len(hue) or hue.shape[1] < 1:
            raise ValueError
        if not (np.isfinite(picture).all() and np.isfinite(hue).all() and (hue >= 0).all()):
            raise ValueError
    except (KeyError, ValueError, TypeError, EOFError, OSError, zipfile.BadZipFile) as error:
        reason = "is no programme file. It needs `picture` and `hue` arrays with a row a shot."
        raise UnreadableFileError.about(path, reason) from error
    # OpenCV's hues fill only the first 180 of 256 bins.
    hue = hue if hue[:, HUES:].any() else hue[:, :HUES]
    shots = Shots(picture, hue, np.zeros((len(hue), len(Scale)), np.float32))
    return Recording(str(path), frozenset([hashlib.sha256(data).hexdigest()]), shots, len(shots))


def _video(library: Library, path: Path, task: Task) -> Recording:
    media = library.open(path, task)
    if media.info.rate is None:
        raise UnreadableFileError.about(path, "is not a video. Name finished videos or timelines.")
    exact = library.exact(media, media.info.span, task, with_looks=True)
    looks = exact.looks
    shots = [
        Glimpse.of(media, span, looks, rows)
        for span in exact.shots
        if not looks.blank[rows := looks.rows_in(span)].all()
    ]
    if not shots:
        raise UnreadableFileError.about(path, "is black or white throughout. Leave it out.")
    return Recording(str(path), frozenset([media.content]), as_shots(shots), len(shots))


def _timeline(library: Library, edit: EditExample, skipped: list[Skipped], task: Task) -> Recording:
    spans = iter(shot.span for shot in edit.shots)

    def seen(path: Path, part: Task) -> Glimpse:
        span = next(spans)
        return glimpse_of_shot(library, library.open(path, part), span, part)

    shots, unreadable = each_file([shot.path for shot in edit.shots], seen, task.part(0, 2))
    if not shots:
        raise UnreadableFileError.about(Path(edit.name), "has no clip that can be read. Relink it.")
    in_edit = frozenset(shot.media.content for shot in shots)

    def unused(path: Path, part: Task) -> list[Glimpse]:
        media = library.open(path, part)
        if media.content in in_edit or media.info.picture is None:
            return []
        found = candidates_in(media, library.looks(media, part), [], _UNUSED_PART_SECONDS)
        parts = list(dict.fromkeys(stretch.part_of or stretch for stretch in found))
        step = max(1, len(parts) // _PARTS_OF_AN_UNUSED_TAKE)
        return parts[step // 2 :: step][:_PARTS_OF_AN_UNUSED_TAKE]

    takes, broken = each_file(edit.bin, unused, task.part(1, 2))
    skipped += unreadable + broken
    everything = [*shots, *(part for take in takes for part in take)]
    return Recording(edit.name, in_edit, as_shots(everything), len(shots))
