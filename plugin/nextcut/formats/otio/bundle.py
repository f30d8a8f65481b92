"""Reads and writes .otioz bundles, which are zip files of a timeline and its media.

OTIO's own adapter is not used, because it truncates a path at `#`, refuses two files with the same
name, and drops the links of offline clips.
"""

import shutil
import time
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import unquote

from opentimelineio import schema
from opentimelineio.adapters.file_bundle_utils import (
    BUNDLE_DIR_NAME,
    BUNDLE_PLAYLIST_PATH,
    BUNDLE_VERSION,
    BUNDLE_VERSION_FILE,
)

from nextcut.files import output
from nextcut.formats.document import Document
from nextcut.formats.errors import EXPORT_AGAIN, damaged_error
from nextcut.formats.interface import TrimFunction
from nextcut.formats.otio.serialization import parse_timeline, serialize_timeline
from nextcut.timeline.clips import full_available_range
from nextcut.timeline.media_index import MediaIndex, media_origin, media_span, rate_override_speed
from nextcut.timeline.media_paths import decode_file_url
from nextcut.timeline.otio_effects import effects_of, restart_ramp, shift_keyframes
from nextcut.timeline.placements import Placement, find_placements
from nextcut.timeline.playback import audible_parts
from nextcut.timeline.suggestions import OPTION_PREFIX
from nextcut.timeline.times import ZERO, FrameGrid, span_of, trimmed_span
from nextcut.timeline.unused import remove_unused
from nextcut_proto.errors import StorageError, UnreadableFileError, file_error
from nextcut_proto.limits import MAX_TIMELINE_MEGABYTES, too_large_error
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo, MediaRange, TrimRequest

_MEDIA_FOLDER = "nextcut-media"
_HANDLE_SECONDS = Fraction(2)
# Media hardly compresses, so a bundle that expands by more than this is taken for a zip bomb.
_MAX_COMPRESSION_RATIO = 4


def read_bundle(path: Path) -> Document:
    """Reads a bundle. Its media is extracted permanently, because results will link to it."""
    folder = output.default_output_folder(path) / _MEDIA_FOLDER
    try:
        with zipfile.ZipFile(path) as bundle:
            _check_archive(bundle, path)
            with bundle.open(playlist := bundle.getinfo(BUNDLE_PLAYLIST_PATH)) as file:
                if playlist.file_size > MAX_TIMELINE_MEGABYTES * 10**6:
                    raise too_large_error(path / playlist.filename, MAX_TIMELINE_MEGABYTES)
                # Given a size, zipfile decompresses no more than that, even if the header lies.
                timeline = parse_timeline(file.read(playlist.file_size + 1), path)
            members = {member.filename: member for member in bundle.infolist()}
            for clip in timeline.find_clips():
                for reference in clip.media_references().values():
                    name = decode_file_url(getattr(reference, "target_url", "")).removeprefix("./")
                    if member := members.get(name) or members.get(unquote(name)):
                        reference.target_url = str(_extract(bundle, member, folder))
    except OSError as error:
        raise file_error(path, error) from error
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError, ValueError) as error:
        raise damaged_error(path, error) from error
    notes = [f"The bundle's media is in {folder}. Keep it while you use the result."]
    return Document(path, timeline, notes=notes if folder.exists() else [])


@contextmanager
def create_bundle(
    timeline: schema.Timeline,
    media_index: MediaIndex,
    path: Path,
    trim: TrimFunction | None,
    uncut: Sequence[MediaRange],
) -> Iterator[MediaIndex]:
    """Writes a bundle: the used media on entering the context, and the timeline on leaving it.

    It relinks the timeline's clips to the packed files, and yields an index of those. Clips that
    are offline or do not play keep their paths. `trim` may be None only if every file is packed
    whole. Each range in `uncut` is packed in one piece, so that the cuts in it can be undone.
    """
    remove_unused(timeline)
    grid, packed = FrameGrid.from_timeline_or_default(timeline), dict[Path, MediaInfo]()
    with output.new_file(path) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as zip:
        zip.writestr(BUNDLE_VERSION_FILE, BUNDLE_VERSION, zipfile.ZIP_DEFLATED)
        for info, span, clips in _used_ranges(timeline, media_index, uncut):
            is_audio_used = any(clip.is_audio for clip in clips)
            is_whole = span == info.span and (is_audio_used or not info.audio_tracks)
            suffix = info.path.suffix if is_whole else ".mov" if info.video else ".wav"
            name = _unused_name(output.portable_name(info.path.stem), suffix, zip.namelist())
            packed_info = replace(info, path=media_index.folder / name)
            if is_whole:
                zip.write(info.path, name)
            else:
                assert trim is not None
                with zip.open(
                    zipfile.ZipInfo(name, time.localtime()[:6]), "w", force_zip64=True
                ) as member:
                    request = TrimRequest(
                        MediaRange(info.path, span), without_audio=not is_audio_used
                    )
                    span = trim(request, member.write).span
                packed_info = replace(
                    packed_info,
                    duration=span.duration,
                    timecode_start_seconds=ZERO,
                    timecode_label="",
                )
            for clip in _otio_clips(clips):
                if not is_whole:
                    _rebase_to_trimmed_file(clip, info, span.start, packed_info, grid)
                clip.media_reference.target_url = name
            packed[packed_info.path] = packed_info
        yield MediaIndex(media_index.folder, packed)
        zip.writestr(BUNDLE_PLAYLIST_PATH, serialize_timeline(timeline), zipfile.ZIP_DEFLATED)


def _used_ranges(
    timeline: schema.Timeline, media_index: MediaIndex, uncut: Sequence[MediaRange]
) -> Iterator[tuple[MediaInfo, Span, list[Placement]]]:
    """Yields each range of a file that plays, with handles added, and the clips that play it.

    Overlapping ranges are merged. They are in seconds from the start of the file.
    """
    online, rate = (
        dict(media_index.online_clips(timeline)),
        FrameGrid.from_timeline_or_default(timeline).rate,
    )
    placed: dict[schema.Clip, list[Placement]] = defaultdict(list)
    for clip in find_placements(timeline, with_transitions=True):
        # Alternative suggestions are disabled, but are still part of the result.
        is_wanted = clip.enabled or timeline.tracks[clip.track_index].name.startswith(OPTION_PREFIX)
        if clip.item in online and is_wanted and (not clip.is_audio or audible_parts(clip, rate)):
            placed[clip.item].append(clip)
    by_file: dict[Path, list[tuple[Span, list[Placement]]]] = defaultdict(list)
    for used in uncut:
        if span := used.span.overlap(media_index.infos[used.path].span):
            by_file[used.path].append((span, []))
    for item, clips in placed.items():
        info, ramp = online[item], [value for _, value in clips[0].effects.time_map]
        spans = [media_span(clip, info).padded(_HANDLE_SECONDS) for clip in clips]
        # A speed ramp counts from the start of its file. Only a forward one can be rebased.
        start = min(span.start for span in spans) if ramp == sorted(ramp) else ZERO
        span = Span(start, max(span.end for span in spans))
        by_file[info.path].append((span.overlap(info.span) or info.span, clips[:1]))
    for path, uses in by_file.items():
        parts: list[tuple[Span, list[Placement]]] = []
        for span, clips in sorted(uses, key=lambda use: use[0]):
            if parts and span.start <= parts[-1][0].end:
                before, earlier = parts.pop()
                earlier += clips
                parts.append((Span(before.start, max(before.end, span.end)), earlier))
            else:
                parts.append((span, clips))
        yield from ((media_index.infos[path], span, clips) for span, clips in parts if clips)


def _otio_clips(clips: Iterable[Placement]) -> Iterator[schema.Clip]:
    return (clip.item for clip in clips if isinstance(clip.item, schema.Clip))


def _rebase_to_trimmed_file(
    clip: schema.Clip, original: MediaInfo, start: Fraction, part: MediaInfo, grid: FrameGrid
) -> None:
    """Makes a clip show the same frames from `part`, cut `start` seconds into `original`."""
    factor = rate_override_speed(clip, original)
    head = start / factor
    if head and effects_of(clip, grid.rate).time_map:
        head = Fraction(restart_ramp(clip, float(head))).limit_denominator(10**6)
    shift = -media_origin(clip, original) - head
    shift_keyframes(clip, shift, grid)
    clip.source_range = grid.range(trimmed_span(clip).shifted(shift))
    for marker in clip.markers:
        marker.marked_range = grid.range(span_of(marker.marked_range).shifted(shift))
    if part.video and part.rate:
        video = replace(part.video, rate=part.rate * factor)
        part = replace(part, video=video, duration=part.duration / factor)
    clip.media_reference.available_range = full_available_range(part, grid, ZERO)


def _unused_name(stem: str, suffix: str, taken: Iterable[str]) -> str:
    folded = {name.casefold() for name in taken}
    names = (f"{BUNDLE_DIR_NAME}/{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(name for name in names if name.casefold() not in folded)


def _check_archive(bundle: zipfile.ZipFile, path: Path) -> None:
    """Refuses unsafe member paths, unusual compression methods and zip bombs."""
    for member in bundle.infolist():
        name = PureWindowsPath(member.filename)
        if name.anchor or ".." in name.parts:
            raise damaged_error(path, f"it would unpack {member.filename!r} outside its folder")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise damaged_error(path, "it uses an unsupported kind of compression")
    max_bytes = _MAX_COMPRESSION_RATIO * path.stat().st_size + MAX_TIMELINE_MEGABYTES * 10**6
    if sum(member.file_size for member in bundle.infolist()) > max_bytes:
        reason = f"would unpack to over {max_bytes // 10**6} MB, which is the limit for its size."
        raise UnreadableFileError(f"{reason} {EXPORT_AGAIN}", path=path)


def _extract(bundle: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> Path:
    """Extracts a member unless it is already there, to a subfolder named by its CRC and size."""
    name = PurePosixPath(member.filename.replace("\\", "/").replace(":", "/")).name
    if name in ("", ".."):
        raise zipfile.BadZipFile(f"it names a file {member.filename!r}")
    path = folder / f"{member.CRC:08x}-{member.file_size}" / output.portable_name(name)
    if not path.exists():
        if member.file_size > shutil.disk_usage(folder.parent).free:
            raise StorageError(
                f"has no room to unpack {name}. Free some space.", path=folder.parent
            )
        with output.new_file(path) as file, bundle.open(member) as packed:
            shutil.copyfileobj(packed, file)
    return path
