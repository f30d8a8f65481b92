"""The cutaways job, which every front end runs: open a talk, find its cutaways, place them."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files.bins import Bin, drop_live_photo_duplicates
from nextcut.formats.document import Document
from nextcut.formats.kdenlive.document import project_of
from nextcut.formats.read import DEFAULT_READ_OPTIONS, ReadOptions
from nextcut.formats.write import Target
from nextcut.timeline.assemble import LabelledSpan, assemble
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.filling import MIDDLE, Point
from nextcut.timeline.suggestions import Choice, InsertionPoint, Plan
from nextcut.timeline.times import FrameGrid, FrameOrigin
from nextcut.workflows.cutaways.crops import find_centre
from nextcut.workflows.next_shot.job import unavailable_ranges
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.source import SourceTimeline
from nextcut.workflows.timelines import UnsavedDocument
from nextcut_proto.cutaways import Cutaway, CutawaysRequest, CutawaysResult, JumpCuts
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span
from nextcut_proto.values import SHIPPED_MODEL, StorySource


class CutawayJob:
    """One talk, which is a timeline, a video or a voice-over, opened to be covered with B-roll.

    Call `find`. Then either pass its result to `export_cutaways` or `render_cutaways`, or carry out
    its `plans` in a running editor.
    """

    def __init__(
        self,
        source: StorySource,
        engine: Engine,
        hints: ReadOptions = DEFAULT_READ_OPTIONS,
        document: Document | None = None,
    ) -> None:
        """A timeline is read from the source's path, unless it is given as `document`."""
        if source.is_subtitles and document is None:
            reason = "has no picture or sound. Name the video, and give this as its transcript."
            raise BadRequestError(reason, path=source.path)
        opened = StoryJob(source, engine, SHIPPED_MODEL, hints, document)
        self.path, self.source = opened.path, opened.source
        # None if the talk is a timeline.
        self.media = opened.probe(engine)
        self.talk = opened.timeline or self._timeline_of_file(Target(), engine)
        # The files that no output may replace.
        self.inputs: list[Path] = [*opened.inputs, *self.talk.edit.files]
        # The width and height that the cutaways must fill. A voice-over leaves them open.
        self.frame = self.talk.edit.size if self.talk.edit.shots else self.talk.document.size
        self._centres: dict[Cutaway, Point] = {}

    def default_bin(self) -> Bin:
        """Returns a Kdenlive project's bin. No other talk has one."""
        if project := project_of(self.talk.document):
            return project.bin()
        raise BadRequestError("Name the files or folders to take the cutaways from.")

    def find(
        self, bin: Bin | None, engine: Engine, jump_cuts: JumpCuts = JumpCuts.SUITED
    ) -> CutawaysResult:
        """Finds the cutaways. The result has none, and a note, if nothing matches."""
        bin, edit = bin or self.default_bin(), self.talk.edit
        request = CutawaysRequest(
            self.source,
            tuple(drop_live_photo_duplicates(bin.files, edit.files)),
            (*unavailable_ranges(edit, bin), *bin.rejected),
            jump_cuts,
        )
        found = engine.find_cutaways(request)
        self.inputs += bin.files
        skipped = {entry.path: entry for entry in (*edit.skipped, *bin.skipped, *found.skipped)}
        notes = (*self.talk.document.notes, *found.notes)
        return replace(found, notes=notes, skipped=tuple(skipped.values()))

    def plans(
        self, found: CutawaysResult, talk: SourceTimeline, frame_origin: FrameOrigin
    ) -> list[Plan]:
        """Returns a plan for each cutaway, on the frames of the talk or of a copy of it.

        All go above the same track.
        """
        grid = replace(talk.grid, origin=frame_origin)
        covered = (talk.edit.shots_within(_position_of(cutaway)) for cutaway in found.cutaways)
        track = max((shot.track_index for shots in covered for shot in shots), default=None)

        def plan(cutaway: Cutaway) -> Plan:
            source = SourceRange.from_span(cutaway.media, cutaway.span, grid)
            choice = Choice(source, why(cutaway), False, centre=self._centres.get(cutaway, MIDDLE))
            at = round(cutaway.at * grid.rate) / grid.rate
            return Plan([choice], (), InsertionPoint(at, (), track, self.frame))

        return list(map(plan, found.cutaways))

    def on_frames(self, found: CutawaysResult, frame_origin: FrameOrigin) -> list[Cutaway]:
        """Returns the cutaways with the frames that a timeline holds, which may be fewer."""
        plans = self.plans(found, self.talk, frame_origin)
        return [
            replace(
                cutaway,
                span=plan.shots[0].source_range.media_span,
                at=plan.insertion_point.position,
            )
            for cutaway, plan in zip(found.cutaways, plans, strict=True)
        ]

    def choose_crops(self, found: CutawaysResult, engine: Engine) -> None:
        """Finds what to keep in view of the cutaways that lose much by filling the frame.

        Without it, `plans` keep the middle.
        """
        for cutaway in found.cutaways:
            if self.frame and cutaway not in self._centres:
                self._centres[cutaway] = find_centre(
                    cutaway.media, cutaway.span, self.frame, engine
                )

    def copy_for(
        self, target: Target, engine: Engine, rate: Fraction | None = None
    ) -> SourceTimeline:
        """Returns a timeline of the talk that may be changed, to be written for this target.

        A talk that is a file gets a timeline at `rate`, or else at its own.
        """
        if self.media:
            return self._timeline_of_file(target, engine, rate)
        document = self.talk.document
        return SourceTimeline.of(replace(document, timeline=document.timeline.clone()), engine)

    def _timeline_of_file(
        self, target: Target, engine: Engine, rate: Fraction | None = None
    ) -> SourceTimeline:
        media = self.media
        assert media is not None
        whole = LabelledSpan(media.span, "")
        grid = FrameGrid.from_rate(rate, target.frame_origin) if rate else target.grid_for(media)
        timeline = assemble(media.path.stem, media, [whole], grid)
        for clip in timeline.find_clips():
            del clip.markers[:]
        return SourceTimeline.of(UnsavedDocument(media.path, timeline), engine)


def why(cutaway: Cutaway) -> str:
    """Says why a cutaway is where it is, for a table or a marker."""
    shows = f"shows '{cutaway.subject}'" if cutaway.subject else ""
    return "; ".join(filter(None, [shows, "hides a jump cut" * cutaway.hides_jump_cut]))


def _position_of(cutaway: Cutaway) -> Span:
    return Span(cutaway.at, cutaway.at + cutaway.span.duration)
