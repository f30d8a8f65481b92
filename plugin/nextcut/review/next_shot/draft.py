"""Places the takes that a review has accepted in the edit, for previewing and for exporting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.formats.document import Document
from nextcut.formats.read import DEFAULT_READ_OPTIONS, ReadOptions, open_document
from nextcut.formats.write import Target
from nextcut.projects.shot_choices import Take
from nextcut.review.preview import PreviewRegistry, PreviewSource
from nextcut.review.session import short_id
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.edit import Edit
from nextcut.timeline.placements import Placement
from nextcut.timeline.suggestions import Choice, Plan
from nextcut.timeline.times import ZERO, FrameGrid, to_seconds
from nextcut.workflows.next_shot.export import export_plan
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions, end_to_end
from nextcut.workflows.stories.source import SourceTimeline
from nextcut.workflows.timelines import UnsavedDocument
from nextcut.workflows.written import Written
from nextcut_proto.errors import MissingFileError
from nextcut_proto.time import Span
from nextcut_proto.timecode import timecode_from_frames
from nextcut_proto.values import MediaInfo, StorySource

_FILMSTRIP_SHOTS = 6


def take_id(take: Take) -> str:
    """Returns the id by which the page names a take. Trimming does not change it."""
    return short_id(take.path, take.anchor)


@dataclass(frozen=True)
class PlacedTake:
    """A take rounded to the timeline's frames, with its position and whether its audio plays."""

    take: Take
    source_range: SourceRange
    # Seconds from the position that is being reviewed.
    position: Span
    with_audio: bool


class DraftTimeline:
    """An edit that is open for review at one position. It never changes the document."""

    def __init__(
        self,
        document: Document,
        options: NextShotOptions,
        engine: Engine,
        read_options: ReadOptions = DEFAULT_READ_OPTIONS,
    ) -> None:
        self.document, self.read_options = document, read_options
        self.job = NextShotJob(self._copy(), options, engine)
        # The probe results for the takes' files. A file that is not here is offline.
        self.media_info: dict[Path, MediaInfo] = {}
        self.preview = _preview_of(document, self.job.edit)

    def place(self, takes: Sequence[Take], job: NextShotJob | None = None) -> list[PlacedTake]:
        """Places takes end to end, leaving out those that are offline.

        `job` replaces this timeline's own job, for a newer state of the edit or another frame
        origin.
        """
        job, takes = job or self.job, [take for take in takes if take.path in self.media_info]
        cuts = self._fit_to_frames(takes, job)
        return [
            PlacedTake(take, cut, span, job.keeps_audio(span))
            for take, cut, span in zip(takes, cuts, end_to_end(cuts), strict=True)
        ]

    def place_after(self, placed: Sequence[PlacedTake], take: Take, job: NextShotJob) -> PlacedTake:
        """Places one more take, which must be online, without placing the others again."""
        # An edit without a frame rate takes that of the first shot that has one.
        first = next(([shot.take] for shot in placed if shot.source_range.media.rate), [])
        cut = self._fit_to_frames([*first, take], job)[-1]
        start = placed[-1].position.end if placed else ZERO
        position = Span(start, start + cut.duration)
        return PlacedTake(take, cut, position, job.keeps_audio(position))

    def duration_of(self, takes: Sequence[Take]) -> Fraction:
        """Returns how long the takes play on the timeline, in seconds."""
        return max((shot.position.end for shot in self.place(takes)), default=ZERO)

    def check_online(self, takes: Sequence[Take]) -> None:
        """Raises MissingFileError if the file of any take is offline."""
        for take in takes:
            if take.path not in self.media_info or not take.path.exists():
                reason = "not found. Connect its drive and look again, or remove that shot."
                raise MissingFileError(reason, path=take.path)

    def plan(self, takes: Sequence[Take], job: NextShotJob) -> Plan:
        """Returns the plan that adds the takes to `job`'s edit, which may be a newer version."""
        job.find_speech_under(self.duration_of(takes))
        placed = self.place(takes, job)
        return job.plan_choices(
            [Choice(s.source_range, "; ".join(s.take.reasons), s.with_audio) for s in placed]
        )

    def export(self, takes: Sequence[Take], target: Target, path: Path, engine: Engine) -> Written:
        """Writes the takes into a copy of the edit as it is saved, so no later work is lost."""
        if isinstance(self.document, UnsavedDocument):
            document = self._copy()
        else:
            document = open_document(self.document.path, engine.probe, self.read_options)
        job = self.job.reopen(document, engine, frame_origin=target.frame_origin)
        return export_plan(job, self.plan(takes, job), target, str(path))

    def preview_with(self, takes: Sequence[Take], engine: Engine) -> PreviewSource:
        """Returns a preview of the whole edit with the takes in it."""
        document = self._copy()
        job = self.job.reopen(document, engine)
        job.apply(self.plan(takes, job))
        edit = Edit(document.timeline, document.path.parent, engine.probe, document.size)
        return _preview_of(document, edit)

    def edit_json(self, previews: PreviewRegistry) -> dict[str, object]:
        """Describes the edit for the page: the position, and the last shots before it."""
        edit, at, preview = self.job.edit, self.job.at, self.preview
        described = previews.register("edit", preview)

        def shot_json(shot: Placement) -> dict[str, object]:
            name = edit.path_of(shot).name
            return {"name": name, "preview": described, **preview.frame_range(shot.position)}

        frame = round((to_seconds(self.document.timeline.global_start_time) + at) * preview.rate)
        return {
            "preview": described,
            "timecode": timecode_from_frames(frame, preview.rate, self.document.is_drop_frame),
            "before": list(map(shot_json, edit.shots_within(Span(ZERO, at))[-_FILMSTRIP_SHOTS:])),
        }

    def take_json(
        self, take: Take, previews: PreviewRegistry, placed: PlacedTake | None = None
    ) -> dict[str, object]:
        """Describes a take for the page, with the range of its file that the user trims."""
        described: dict[str, object] = {
            "id": take_id(take),
            "name": take.path.name,
            "scale": take.scale.label,
            "reasons": take.reasons,
        }
        if (media := self.media_info.get(take.path)) is None:
            return described | {"preview": None}
        preview = PreviewSource.from_media(media)
        frames = preview.frame_range(take.span)
        poster = min(max(round(take.anchor * preview.rate), frames["first"]), frames["end"] - 1)
        described |= {"preview": previews.register(short_id(media.path), preview), "poster": poster}
        if placed:
            described["isCutaway"] = bool(self.job.shots_under(placed.position))
            described["keepsAudio"] = placed.with_audio
        return {**described, **frames}

    def _fit_to_frames(self, takes: Sequence[Take], job: NextShotJob) -> list[SourceRange]:
        return job.fit_to_frames([(self.media_info[take.path], take.span) for take in takes])

    def _copy(self) -> Document:
        return replace(self.document, timeline=self.document.timeline.clone())


def _preview_of(document: Document, edit: Edit) -> PreviewSource:
    timeline = SourceTimeline(document, edit, FrameGrid.from_timeline_or_default(document.timeline))
    return PreviewSource.from_timeline(timeline.as_source(StorySource(document.path)))
