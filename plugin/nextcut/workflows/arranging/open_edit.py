"""The user's edit, open for shots to be added anywhere in it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files import network_shares
from nextcut.formats.document import Document
from nextcut.formats.read import DEFAULT_READ_OPTIONS, ReadOptions, open_document
from nextcut.projects.shot_choices import Draft, DraftKind, Take
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.filling import Point
from nextcut.timeline.times import trimmed_span
from nextcut.workflows.cutaways.crops import find_centre
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions
from nextcut.workflows.timelines import UnsavedDocument
from nextcut_proto.errors import MissingFileError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo, MediaRange

# Editors round a clip's ends differently, by less than this.
_TOLERANCE_SECONDS = Fraction(1, 10)


class OpenEdit:
    """An edit, and what is known of the files that may be added. It never changes the document."""

    def __init__(
        self,
        document: Document,
        options: NextShotOptions,
        engine: Engine,
        read_options: ReadOptions = DEFAULT_READ_OPTIONS,
    ) -> None:
        """`options` say where the first shots are wanted."""
        self.document, self.read_options = document, read_options
        self.job = NextShotJob(_copy(document), options, engine)
        self.duration = trimmed_span(self.job.document.timeline.tracks).duration
        # A file that is not here is offline.
        self.media_info: dict[Path, MediaInfo] = {}
        self._centres: dict[object, Point] = {}
        self._positions: dict[Fraction, tuple[NextShotJob, Draft]] = {}

    @property
    def is_empty(self) -> bool:
        """Whether it has no clip, not even a title."""
        return not self.job.edit.clips_with_transitions

    @property
    def is_saved_timeline(self) -> bool:
        """Whether it is the user's own timeline, and not one made of a folder or a video."""
        return not isinstance(self.document, UnsavedDocument)

    @property
    def first_draft(self) -> Draft:
        """An empty draft for the position that the options name."""
        return self.new_draft(self.job.at, self._kind_by_options(self.job.at))

    def job_at(self, at: Fraction) -> NextShotJob:
        """Returns the job for a position. It remembers the speech that it has found there."""
        return self._position(at)[0]

    def new_draft(self, at: Fraction, kind: DraftKind) -> Draft:
        return replace(self._position(at)[1], kind=kind)

    def has_position_of(self, draft: Draft) -> bool:
        """Whether the edit is the same around a draft's position as when that was made."""
        here = self._position(draft.at)[1]
        return (draft.following, draft.context) == (here.following, here.context)

    def claim(self, stored: Iterable[Draft]) -> tuple[Draft, ...]:
        """Returns stored drafts as this edit needs them. No position gets a second one."""
        drafts = list(stored)
        for index, draft in enumerate(drafts):
            claimed = self._claim(draft)
            if claimed.is_at(draft) or not any(map(claimed.is_at, drafts)):
                drafts[index] = claimed
        return tuple(drafts)

    def takes_missing(self, draft: Draft) -> tuple[Take, ...]:
        """Returns a draft's shots that the edit does not use."""
        return tuple(
            take
            for take in draft.accepted
            if not any(take.span.middle in span for span in self._used.get(take.path, ()))
        )

    def probe(self, paths: Iterable[Path], engine: Engine) -> None:
        """Finds out about files that may be added, and forgets those that have gone."""
        wanted = dict.fromkeys(filter(network_shares.may_open, paths))
        found = {info.path: info for info in engine.probe(wanted).files if info.video}
        for path in wanted.keys() - found.keys():
            self.media_info.pop(path, None)
        self.media_info.update(found)

    def centre_of(self, shot: SourceRange, frame: tuple[int, int], engine: Engine) -> Point:
        """Returns what to keep in view of a shot that is cropped to fill a frame."""
        if (key := (shot.media.path, shot.media_span, frame)) not in self._centres:
            self._centres[key] = find_centre(shot.media, shot.media_span, frame, engine)
        return self._centres[key]

    def check_online(self, takes: Sequence[Take]) -> None:
        """Raises MissingFileError if the file of any take is offline."""
        for take in takes:
            if take.path not in self.media_info or not take.path.exists():
                reason = "not found. Connect its drive and look again, or remove that shot."
                raise MissingFileError(reason, path=take.path)

    def copy_document(self) -> Document:
        """Returns a copy that may be changed, without the runners-up of earlier runs."""
        return _copy(self.job.document)

    def as_saved(self, engine: Engine) -> "OpenEdit":
        """Returns the edit as its file now has it, so that a copy loses no later work."""
        if not self.is_saved_timeline:
            return self
        return self.newer(
            open_document(self.document.path, engine.probe, self.read_options), engine
        )

    def newer(self, document: Document, engine: Engine) -> "OpenEdit":
        """Returns a later state of the edit, to which the same files may be added."""
        options = replace(self.job.options, at=None, insert=False)
        other = OpenEdit(document, options, engine, self.read_options)
        other.media_info = self.media_info
        return other

    def _claim(self, draft: Draft) -> Draft:
        """Returns a stored draft as this edit needs it, if it is for this edit.

        One that was never written follows its place, if the user's work has only moved that.
        Otherwise it gets what versions 1 to 4 do not say.
        """
        if draft.host:
            return draft
        here = self._position(draft.at)[1]
        if not (draft.is_written or self.has_position_of(draft)) and (moved := self._find(draft)):
            return replace(draft, at=moved.at, context=moved.context)
        if draft.context != here.context:
            return draft
        if draft.following is None and self.takes_missing(draft) == draft.accepted:
            draft = replace(draft, kind=self._kind_by_options(draft.at), following=here.following)
        # Comparing a tuple with itself is quick, and is done after every change.
        return replace(draft, context=here.context)

    def _position(self, at: Fraction) -> tuple[NextShotJob, Draft]:
        if at not in self._positions:
            job, edit = self.job.at_position(at), self.job.edit
            following = tuple(
                MediaRange(shot.path, Span(shot.span.start, shot.span.start))
                for shot in edit.readable_ranges(filter(None, [next(edit.shots_from(at), None)]))
            )
            self._positions[at] = job, Draft(at, tuple(job.context), following=following)
        return self._positions[at]

    def _find(self, draft: Draft) -> Draft | None:
        """Returns the one position that has the same frames on both sides as a draft had."""
        if not (draft.context and draft.following):
            return None
        last, edit, found = draft.context[-1], self.job.edit, []
        for shot in (shot for shot in edit.shots if edit.path_of(shot) == last.path):
            for played in edit.readable_ranges([shot]):
                if played.span.start < last.span.end <= played.span.end and shot.speed == 1:
                    at = shot.position.start + last.span.end - played.span.start
                    found.append(self._position(at)[1])
        found = [position for position in found if position.following == draft.following]
        return found[0] if len(found) == 1 else None

    def _kind_by_options(self, at: Fraction) -> DraftKind:
        if self.job.options.insert and at == self.job.at and not self.is_empty:
            return "insert"
        shot = next(self.job.edit.shots_from(at), None)
        return "cutaways" if shot and shot.position.start == at else "shots"

    @cached_property
    def _used(self) -> dict[Path, list[Span]]:
        spans = defaultdict(list)
        for used in self.job.edit.used_ranges:
            spans[used.path].append(used.span.padded(_TOLERANCE_SECONDS))
        return spans


def _copy(document: Document) -> Document:
    return replace(document, timeline=document.timeline.clone())
