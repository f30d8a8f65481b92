"""Writes a timeline in the format and dialect that was asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from opentimelineio import schema
from opentimelineio.core import Item
from opentimelineio.opentime import RationalTime

from nextcut.files import output
from nextcut.formats.document import Document, is_from_kdenlive
from nextcut.formats.interface import Editor, Subclip, TrimFunction, WriteRequest
from nextcut.formats.table import FORMAT_BY_SUFFIX, FORMATS, TimelineFormat
from nextcut.timeline.assemble import LabelledSpan, assemble, grid_for
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.cut_list import (
    FURTHER_TRACKS,
    SPEED_CHANGES,
    CutList,
    CutListEvent,
    features_beyond_cuts,
    timing_features,
)
from nextcut.timeline.drafts import draft_media, draft_timeline
from nextcut.timeline.media_index import MediaIndex
from nextcut.timeline.media_paths import make_paths_absolute
from nextcut.timeline.metadata import frame_size_of
from nextcut.timeline.otio_effects import remove_motion
from nextcut.timeline.reframing import frame_file_ranges
from nextcut.timeline.times import FrameGrid, FrameOrigin, speed_of
from nextcut_proto.drafts import DraftResult
from nextcut_proto.errors import BadRequestError, NothingFoundError
from nextcut_proto.framing import Framing
from nextcut_proto.values import MediaInfo, MediaRange

__all__ = ["KDENLIVE", "OTIO", "SUFFIXES", "Editor", "Target"]

OTIO, KDENLIVE = ".otio", ".kdenlive"
# The timeline files that can be written.
SUFFIXES = tuple(row.suffixes[0] for row in FORMATS)


@dataclass(frozen=True)
class Target:
    """The file format and the editor that a timeline is written for.

    The suffix may also be one of a story list, such as .csv. Then only the fields can be used.
    """

    suffix: str = OTIO
    editor: Editor = Editor.resolve
    # The file that the timeline was read from, or None for a new timeline.
    source: Document | None = None
    # Needed only for a bundle, to cut the used parts out of media files.
    trim: TrimFunction | None = None

    @classmethod
    def of(
        cls,
        out: str | None,
        editor: Editor | None,
        source: Document | None,
        trim: TrimFunction | None = None,
    ) -> "Target":
        """Chooses the format from the output's name, and the editor from the format.

        If `out` is None or a folder, the format is the source's, or .otio if an editor is named.
        `editor` matters only for OTIO files, where it defaults to the one that wrote the source.
        """
        suffix = source.path.suffix.lower() if source and editor is None else OTIO
        if source_format := FORMAT_BY_SUFFIX.get(suffix):
            suffix = source_format.result_suffix or source_format.suffixes[0]
        if out is not None and not output.is_folder_path(out):
            suffix = Path(out).suffix.lower()
        if suffix in FORMAT_BY_SUFFIX:
            is_kdenlive = source is not None and is_from_kdenlive(source.timeline)
            source_editor = Editor.kdenlive if is_kdenlive else Editor.resolve
            editor = FORMAT_BY_SUFFIX[suffix].editor or editor or source_editor
        else:
            editor = Editor.resolve
        return cls(suffix, editor, source, trim)

    @property
    def format(self) -> TimelineFormat:
        """The suffix's row in the table of formats."""
        return FORMAT_BY_SUFFIX[self.suffix]

    @property
    def is_otio(self) -> bool:
        """Whether the whole OTIO timeline is written, and not a cut list made from it."""
        return self.format.holds_otio

    @property
    def frame_origin(self) -> FrameOrigin:
        """How the editor aligns a file's frames with the timeline's when it imports this format."""
        if self.editor is Editor.kdenlive:
            return FrameOrigin.NEAREST
        return FrameOrigin.FROM_MIDNIGHT if self.is_otio else FrameOrigin.FROM_FILE_START

    @property
    def plays_disabled_clips(self) -> bool:
        """Whether the format or its importer ignores that a clip is disabled."""
        return self.editor is Editor.kdenlive or not self.format.holds_disabled_clips

    @property
    def holds_framing(self) -> bool:
        """Whether the format holds a framing, and the editor's importer keeps it."""
        return self.format.holds_framing and not self._ignores_effects

    @property
    def holds_levels(self) -> bool:
        """Whether the format holds audio levels and fades, and the editor's importer keeps them."""
        return self.format.holds_levels and not self._ignores_effects

    @property
    def _ignores_effects(self) -> bool:
        return self.is_otio and self.editor is Editor.kdenlive

    def would_lose(self, timeline: schema.Timeline, media_index: MediaIndex) -> list[str]:
        """Names the features of the timeline or its source that the written file would lack."""
        return self._losses(self._request(timeline, media_index, Path()))

    def write_unless_lossy(
        self,
        timeline: schema.Timeline,
        media_index: MediaIndex,
        path: Path,
        subclips: Sequence[Subclip] = (),
    ) -> tuple[list[str], list[str]]:
        """Returns the results of `would_lose` and, only if that is empty, of `write`.

        It reduces the timeline to cuts once, where the two may each do that.
        """
        request = self._request(timeline, media_index, path, subclips)
        lost = self._losses(request)
        return lost, [] if lost else self._write(request)

    def _losses(self, request: WriteRequest) -> list[str]:
        timeline, media_index = request.timeline, request.media_index
        lost = list(self.source.unsupported if self.source else ())
        if self.holds_framing and frame_size_of(timeline):
            timeline = timeline.clone()
            for clip in timeline.find_clips():
                remove_motion(clip)
        if not self.is_otio:
            lost += features_beyond_cuts(timeline, media_index)
        elif self.editor is Editor.kdenlive:
            lost += timing_features(timeline)
        if SPEED_CHANGES in lost and self._holds_all_speeds(timeline, media_index):
            lost = [name for name in lost if name != SPEED_CHANGES]
        items = timeline.find_children(descended_from_type=Item)
        if self.plays_disabled_clips and any(_disables_a_clip(item) for item in items):
            lost.append("disabled clips")
        if self.format.lost_features:
            lost += self.format.lost_features(request.cuts)
        return list(dict.fromkeys(lost))

    def write(
        self,
        timeline: schema.Timeline,
        media_index: MediaIndex,
        path: Path,
        subclips: Sequence[Subclip] = (),
        uncut: Sequence[MediaRange] = (),
    ) -> list[str]:
        """Writes the timeline, which it may modify, and returns notes for the user.

        Only a Kdenlive project uses `subclips`, which go into its bin. Only a bundle uses `uncut`:
        ranges of media that it packs whole, although the timeline leaves parts of them out.
        """
        return self._write(self._request(timeline, media_index, path, subclips, uncut))

    def _request(
        self,
        timeline: schema.Timeline,
        media_index: MediaIndex,
        path: Path,
        subclips: Sequence[Subclip] = (),
        uncut: Sequence[MediaRange] = (),
    ) -> WriteRequest:
        return WriteRequest(
            timeline=timeline,
            media_index=media_index,
            path=path,
            editor=self.editor,
            source=self.source,
            subclips=subclips,
            uncut=uncut,
            trim=self.trim,
        )

    def _write(self, request: WriteRequest) -> list[str]:
        folder = request.media_index.folder
        is_same_folder = request.path.parent.resolve() == folder.resolve()
        if not self.is_otio:
            self._check_cuts(request.cuts, request.path)
        elif not (self.format.holds_relative_paths and is_same_folder):
            make_paths_absolute(request.timeline, folder)
        return self.format.writer(request)

    def grid_for(self, media: MediaInfo, framing: Framing | None = None) -> FrameGrid:
        """Returns the frames of a new timeline of one file, at a rate that the format can hold."""
        frame = (framing or media.video) if media.video else None
        return self._grid(grid_for(media).rate, (frame.width, frame.height) if frame else None)

    def write_draft(self, draft: DraftResult, path: Path) -> list[str]:
        """Writes a draft as a new timeline, named after `path`, and returns notes for the user."""
        grid = self._grid(draft.rate, (draft.width, draft.height))
        timeline, media_index = (
            draft_timeline(path.stem, draft, grid),
            draft_media(draft, path.parent),
        )
        notes = self.level_notes(timeline, path)
        if FURTHER_TRACKS in self.would_lose(timeline, media_index):
            notes.append(
                f"{path.name} has too few tracks for the music, which is left out. "
                f"To keep it, write the draft as {self._better_formats}."
            )
        return [*notes, *self.write(timeline, media_index, path)]

    def level_notes(self, draft: schema.Timeline, path: Path) -> list[str]:
        """Tells the user if the editor will not get the levels of a draft's timeline."""
        if self.holds_levels or not any(clip.effects for clip in draft.find_clips()):
            return []
        return [
            f"Your editor may ignore the levels and fades in {path.name}, and play every "
            f"sound at full volume. To keep them, write the draft as {self._better_formats}."
        ]

    @property
    def _better_formats(self) -> str:
        return KDENLIVE if self.editor is Editor.kdenlive else f"{OTIO}, .xml or .fcpxml"

    def write_ranges(
        self,
        media: MediaInfo,
        ranges: Sequence[LabelledSpan],
        path: Path,
        framing: Framing | None = None,
    ) -> list[str]:
        """Writes a new timeline of ranges of one media file, and returns notes for the user.

        The timeline is named after `path`, because Resolve refuses a name that is already in use.
        """
        grid = self.grid_for(media, framing)
        subclips = [
            Subclip(
                r.title, CutListEvent.from_source_range(SourceRange.from_span(media, r.span, grid))
            )
            for r in ranges
        ]
        media_index = MediaIndex(path.parent, {media.path: media})
        uncut = [MediaRange(media.path, r.span) for r in ranges if r.parts]
        timeline = assemble(path.stem, media, ranges, grid)
        notes = frame_file_ranges(timeline, media, ranges, grid, framing) if framing else []
        return [*notes, *self.write(timeline, media_index, path, subclips, uncut)]

    def _grid(self, rate: Fraction, size: tuple[int, int] | None) -> FrameGrid:
        if self.format.choose_rate and size:
            rate = self.format.choose_rate(rate, size)
        return FrameGrid.from_rate(rate, self.frame_origin)

    def _check_cuts(self, cuts: CutList, path: Path) -> None:
        """Raises an error if the format cannot hold the cut list at all."""
        if not cuts.events and not self.format.holds_empty_timeline:
            raise NothingFoundError(f"would hold no clip. Write an {OTIO} instead.", path=path)
        has_timecode = RationalTime.is_smpte_timecode_rate(float(cuts.rate))
        if self.format.needs_timecode and not has_timecode:
            raise BadRequestError(
                f"this format needs timecode, and {float(cuts.rate):.5g} frames a second "
                f"has none. Write an {OTIO} or an .fcpxml instead.",
                path=path,
            )

    def _holds_all_speeds(self, timeline: schema.Timeline, media_index: MediaIndex) -> bool:
        """Returns whether the format keeps some speed changes, and all of this timeline's."""
        if (holds_speed := self.format.holds_speed) is None:
            return False
        rate = FrameGrid.from_timeline_or_default(timeline).rate
        online = dict(media_index.online_clips(timeline))
        return all(
            clip in online and holds_speed(online[clip], speed_of(clip), rate)
            for clip in timeline.find_clips()
            if speed_of(clip) != 1
        )


def _disables_a_clip(item: Item) -> bool:
    """Returns whether the item is disabled, and is a clip or contains one."""
    if item.enabled:
        return False
    holds_one = isinstance(item, schema.Track | schema.Stack) and bool(item.find_clips())
    return holds_one or isinstance(item, schema.Clip)
