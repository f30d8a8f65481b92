"""Builds and writes the result of a review: the edit, with all the chosen shots and the music."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from opentimelineio import schema

from nextcut.client.engine import Engine
from nextcut.files import backups
from nextcut.formats.document import Document
from nextcut.formats.kdenlive.document import project_of
from nextcut.formats.write import KDENLIVE, Target
from nextcut.projects.shot_choices import FirstCut, TakeKey
from nextcut.timeline import ripple
from nextcut.timeline.drafts import bed_tracks, level_of
from nextcut.timeline.edit import Edit
from nextcut.timeline.filling import MIDDLE, Point
from nextcut.timeline.media_index import MediaIndex
from nextcut.timeline.metadata import frame_size_of
from nextcut.timeline.suggestions import Choice, InsertionPoint, Plan, add_sequence
from nextcut.timeline.times import FrameOrigin
from nextcut.timeline.tracks import Survey, stack_start, unused_link_group
from nextcut.workflows.arranging.arrangement import Arrangement, PlacedDraft
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut.workflows.arranging.redrafting import mix_film
from nextcut.workflows.next_shot.export import check_output, notes_on_bars, track_notes, write_plans
from nextcut.workflows.timelines import UnsavedDocument
from nextcut.workflows.written import Written
from nextcut_proto.codes import Code
from nextcut_proto.drafts import DraftResult
from nextcut_proto.errors import BadRequestError, NextcutError
from nextcut_proto.frame_format import commonest_size
from nextcut_proto.time import Span, format_clock

_NEW_PROJECT = "{} is a new project, without the rest of your bin, since it has to hold the music."
_CANNOT_MOVE = (
    "nextcut cannot move a Kdenlive project's clips to make room for a shot between them. Choose "
    "another format, or remove that shot."
)


@dataclass(frozen=True)
class Result:
    """All that is added to an edit. Previews, files and editors get their timeline from this."""

    arrangement: Arrangement
    # The levels of a film's shots, and its music, if it has any.
    mix: DraftResult | None
    # The width and height that a shot over another picture must fill, or None to leave it fitted.
    frame: tuple[int, int] | None
    # What to keep in view of each such shot.
    centres: Mapping[TakeKey, Point]

    @classmethod
    def of(cls, arrangement: Arrangement, wish: FirstCut, engine: Engine) -> "Result":
        """Finds out which shots are heard, how loud, and how those of another shape are cropped."""
        arrangement = arrangement.find_speech(engine)
        frame, centres = _frame_of(arrangement), {}
        for shot in (shot for run in arrangement.cutaways for shot in run.shots):
            centres[shot.take.key] = arrangement.edit.centre_of(shot.source_range, frame, engine)
        return cls(arrangement, mix_film(arrangement, wish, engine), frame, centres)

    def in_edit(self, edit: OpenEdit, origin: FrameOrigin, engine: Engine) -> "Result":
        """Returns the same for a later state of the edit, unless that has changed at a shot."""
        drafts = [run.draft for run in self.arrangement.placed]
        arrangement = Arrangement(edit, drafts, origin)
        if len(arrangement.placed) < len(drafts) or (self.mix and not edit.is_empty):
            raise NextcutError(
                "The timeline has changed where your new shots go.", code=Code.TIMELINE_CHANGED
            )
        return replace(self, arrangement=arrangement.find_speech(engine))

    @property
    def moves_clips(self) -> bool:
        """Whether any of the edit's clips must move for an insert."""
        return bool(self.arrangement.inserts)

    @property
    def media_index(self) -> MediaIndex:
        """The files of the edit, of the shots and of the music."""
        shots = (shot for run in self.arrangement.placed for shot in run.shots)
        files = [shot.source_range.media for shot in shots]
        files += [bed.media for bed in self.mix.beds] if self.mix else []
        return self.arrangement.edit.job.edit.media_index.with_files(files)

    def document(self, path: Path | None = None) -> Document:
        """Returns a copy of the edit with everything in it, to be written to `path` if given."""
        document = self._with_room(path)
        self._add_shots(timeline := document.timeline)
        if self.mix:
            grid = self.arrangement.grid
            timeline.tracks.extend(bed_tracks(self.mix.beds, grid, unused_link_group(timeline)))
        return document

    def edit(self, engine: Engine) -> Edit:
        """Returns the whole timeline with its media, to be previewed or rendered."""
        document = self.document()
        return Edit(document.timeline, document.path.parent, engine.probe, self.frame)

    def plans(self) -> list[Plan]:
        """Returns plans that add the shots, if they are carried out in this order."""
        return self._add_shots(self._with_room().timeline)

    def export(self, target: Target, path: Path, engine: Engine) -> Written:
        """Writes a copy of the edit with everything in it, or says what the format cannot hold."""
        job, footage = self.arrangement.edit.job, self.media_index
        check_output(job, str(path), footage.infos)
        target = replace(target, source=job.document)
        is_in_project = target.suffix == KDENLIVE and project_of(job.document) is not None
        if is_in_project and self.moves_clips:
            raise BadRequestError(_CANNOT_MOVE)
        with backups.collect_notes() as backup_notes:
            if self.mix or (self.arrangement.edit.is_empty and not is_in_project):
                notes = self._write_film(target, path)
                notes += [_NEW_PROJECT.format(path.name)] * is_in_project
            else:
                document = self._with_room(path)
                edit = Edit(document.timeline, document.path.parent, engine.probe, document.size)
                notes = write_plans(edit, self.plans(), target, path, self._room_notes())
        return Written((path,), (*notes, *backup_notes))

    def _write_film(self, target: Target, path: Path) -> list[str]:
        """Writes the result of an empty edit, which has nothing of the user's to lose."""
        notes = [] if target.holds_framing else list(notes_on_bars(self.plans(), path))
        result = self if target.holds_framing else replace(self, frame=None)
        timeline, footage = result.document(path).timeline, self.media_index
        notes += [
            *target.level_notes(timeline, path),
            *track_notes(timeline, footage, target, path),
        ]
        return [*notes, *target.write(timeline, footage, path)]

    def _room_notes(self) -> list[str]:
        """Tells a user who has to paste the shots where the edit needs room for them."""
        places = ", ".join(format_clock(run.position.start, 2) for run in self.arrangement.inserts)
        return [f"First move the rest of your edit later, for the shots at {places}."] * bool(
            places
        )

    def _with_room(self, path: Path | None = None) -> Document:
        document = self.arrangement.edit.copy_document()
        if path and isinstance(document, UnsavedDocument):
            # Resolve refuses a timeline whose name is taken, so the name follows the file's.
            document.timeline.name = path.stem
        for run in self.arrangement.inserts:
            at = run.position.start + stack_start(document.timeline)
            ripple.insert_gap(document.timeline, at, run.position.duration, self.arrangement.grid)
        return document

    def _add_shots(self, timeline: schema.Timeline) -> list[Plan]:
        """Adds each draft above whatever it covers, and returns the plans that it carried out."""
        arrangement, own_tracks = self.arrangement, list(timeline.tracks)
        plans, added, survey = [], list[tuple[Span, schema.Track]](), Survey(timeline)
        for run in arrangement.placed:
            is_cutaway = run.draft.kind == "cutaways"
            preferred = (
                () if is_cutaway else arrangement.edit.job_at(run.draft.at).preferred_tracks()
            )
            covered = [own_tracks[index] for index in self._tracks_under(run)]
            covered += [track for span, track in added if span.overlap(run.position)]
            # Adding a track changes the indices of the others.
            indices = {track: index for index, track in enumerate(timeline.tracks)}
            point = InsertionPoint(
                run.position.start,
                tuple(indices[own_tracks[index]] for index in preferred),
                max((indices[track] for track in covered), default=None),
                self.frame if covered else None,
            )
            plans.append(Plan(self._choices(run), (), point))
            track = add_sequence(timeline, plans[-1].shots, point, survey)[0].track
            added += [] if is_cutaway else [(run.position, track)]
        return plans

    def _tracks_under(self, run: PlacedDraft) -> set[int]:
        """Returns the indices of the edit's tracks whose pictures a draft covers."""
        arrangement = self.arrangement
        under = Span(*map(arrangement.edit_time, (run.position.start, run.position.end)))
        return {shot.track_index for shot in arrangement.edit.job.edit.shots_within(under)}

    def _choices(self, run: PlacedDraft) -> list[Choice]:
        is_mixed = self.mix is not None and run is self.arrangement.shots[0]
        mixed = self.mix.shots if self.mix and is_mixed else [None] * len(run.shots)
        return [
            Choice(
                shot.source_range,
                "; ".join(shot.take.reasons),
                shot.with_audio,
                centre=self.centres.get(shot.take.key, MIDDLE),
                level=level_of(levelled, shot.source_range) if levelled else None,
            )
            for shot, levelled in zip(run.shots, mixed, strict=True)
        ]


def _frame_of(arrangement: Arrangement) -> tuple[int, int]:
    """Returns the edit's width and height. Only one that has none takes those of its new shots."""
    job = arrangement.edit.job
    if job.edit.shots or job.document.size or frame_size_of(job.document.timeline):
        return job.edit.size
    runs = arrangement.main_drafts or arrangement.cutaways
    sources = (shot.source_range for run in runs for shot in run.shots)
    return commonest_size((source.media, float(source.duration)) for source in sources)
