"""The stories that were found in one recording."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from fractions import Fraction
from functools import cached_property, lru_cache
from pathlib import Path

from opentimelineio import schema

from nextcut.formats import story_lists
from nextcut.timeline.assemble import LabelledSpan, assemble, assemble_markers, grid_for
from nextcut.timeline.media_index import MediaIndex
from nextcut.timeline.reframing import Reframer, changes_picture, frame_file_ranges
from nextcut.timeline.times import ZERO, FrameGrid
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_proto.framing import Framing, Layout
from nextcut_proto.tightening import Removal
from nextcut_proto.time import DEFAULT_RATE, Span, first_frame_from
from nextcut_proto.values import MediaInfo, Outline, Skipped, Story, TitleKind

_NO_CUTS = "Without its video, a story is one marker, which has no cuts. A table lists them."


class Origin(Enum):
    """Where the stories' ranges come from."""

    # The model found and ranked them.
    FOUND = auto()
    # The user gave them, in the order in which they play.
    GIVEN = auto()
    # The one story is the whole recording.
    WHOLE = auto()


@dataclass(frozen=True)
class StorySet:
    """A recording's stories, best first, with the file or the timeline that they are cut from."""

    path: Path
    stories: Sequence[Story]
    # At most one of these two is set. Neither is for subtitles alone.
    media: MediaInfo | None
    timeline: SourceTimeline | None
    notes: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    # Whether these are shorts or the best few, and so leave the rest of the recording out.
    is_selection: bool = False
    # That rest, which a chapter list needs. A stretch that is no story has an empty title.
    left_out: Sequence[Story] = ()
    outline: Outline | None = None
    # The number of stories that the recording was to be cut into, if one was given.
    count: int | None = None
    # Whether they are shorts, which were asked for by their length.
    is_shorts: bool = False
    # How they got their titles, and so how the rest gets them.
    titles: TitleKind = TitleKind.WRITTEN
    origin: Origin = Origin.FOUND
    # Whether tightening has run, and what it takes out of the stories, in order.
    is_tightened: bool = False
    removals: Sequence[Removal] = ()
    # By a story's span: the ranges of it that the user keeps, in place of those removals.
    given_parts: Mapping[Span, Sequence[Span]] = field(default_factory=dict)
    # How their shots are fitted into a frame of another shape, if they are.
    framing: Framing | None = None
    # By a story's span: the framing that the user has given it, in place of that one.
    given_framings: Mapping[Span, Framing] = field(default_factory=dict)
    # Where words are said that the user has struck, and that no caption may show.
    struck: Sequence[Span] = ()

    @property
    def label(self) -> str:
        """The word that follows the recording's name in the name of an output."""
        return "tightened" if self.origin is Origin.WHOLE else "stories"

    @property
    def has_frames(self) -> bool:
        """Whether the recording has a frame rate of its own, as a video and a timeline do."""
        return self.timeline is not None or (self.media is not None and self.media.rate is not None)

    @property
    def has_inner_cuts(self) -> bool:
        """Whether anything is taken out of any story."""
        return bool(self.removals or self.given_parts)

    @property
    def footage(self) -> MediaIndex:
        """The facts of the media files that the stories are cut from."""
        if self.timeline:
            return self.timeline.edit.media_index
        return MediaIndex(self.path.parent, {}).with_files(filter(None, [self.media]))

    @cached_property
    def reframing(self) -> Framing | None:
        """The framing, unless there is no picture or it leaves the picture as it is."""
        has_picture = self.timeline or (self.media and self.media.video)
        framings = filter(None, (self.framing, *self.given_framings.values()))
        return next(filter(changes_picture, framings), None) if has_picture else None

    def on_frames(self) -> list[Story]:
        """Returns the stories with their edges on the frames that a timeline of them holds."""
        return [replace(story, span=self.span_on_frames(story.span)) for story in self.stories]

    def span_on_frames(self, span: Span) -> Span:
        """Returns the span that `on_frames` gives a story. It holds at least one frame."""
        return _at_least_a_frame(span, self.rate) if self.has_frames else span

    def kept(self, span: Span) -> list[Span]:
        """Returns the ranges of a story's span that play, in order.

        A story that would lose everything stays whole.
        """
        if span in self.given_parts:
            return list(self.given_parts[span])
        removed = self._removed_spans
        first = bisect_right(removed, span.start, key=lambda hole: hole.end)
        end = bisect_left(removed, span.end, key=lambda hole: hole.start)
        return span.without(removed[first:end]) or [span]

    def length(self, span: Span) -> Fraction:
        """Returns how long a story's span plays, in seconds."""
        return sum((part.duration for part in self.kept(span)), ZERO)

    def removed(self, span: Span) -> list[Removal]:
        """Returns what tightening takes out of a story's span, in order."""
        removals = () if span in self.given_parts else self.removals
        return [removal for removal in removals if removal.span.middle in span]

    def layouts(self, span: Span) -> list[tuple[Span, Layout]]:
        """Returns the layout of each shot in a story's span, in order, if it is framed."""
        shots = self.framing.shots if self.framing else ()
        return [(part, shot.layout) for shot in shots if (part := shot.span.overlap(span))]

    @cached_property
    def _removed_spans(self) -> list[Span]:
        spans = [removal.span for removal in self.removals]
        if self.media or self.timeline:
            spans = [self.to_frames(span) for span in spans]
        return [span for span in spans if span.duration]

    @cached_property
    def rate(self) -> Fraction:
        """The frame rate of a timeline of the stories."""
        if self.timeline:
            return self.timeline.grid.rate
        return grid_for(self.media).rate if self.media else DEFAULT_RATE

    def to_frames(self, span: Span) -> Span:
        """Moves both edges of a span onto frames."""
        return _to_frames(span, self.rate)

    def chapters(self, of_the_cut: bool = False) -> list[str]:
        """Returns YouTube's chapter list: of the recording, or of its stories put end to end."""
        if of_the_cut:
            joined = story_lists.place_end_to_end(self.on_frames(), self.length)
            return story_lists.format_chapters(joined)
        if self.count and self.is_selection:
            # The list is the same as without a selection.
            return story_lists.format_chapters([*self.on_frames(), *self.left_out], add_intro=False)
        return story_lists.format_chapters(
            self.on_frames(), self.left_out, add_intro=not self.count
        )

    def labelled_ranges(self) -> list[LabelledSpan]:
        """Returns each story's ranges with the title and the note of its marker, as they play.

        That is in the recording's order, unless the user has given the ranges.
        """
        ranges = [
            LabelledSpan(
                story.span,
                story.title,
                _marker_note(story, rank, len(self.stories)) if self.origin is Origin.FOUND else "",
                self.kept(story.span) if self.has_inner_cuts else (),
                self.given_framings.get(story.span),
            )
            for rank, story in enumerate(self.on_frames(), 1)
        ]
        return ranges if self.origin is Origin.GIVEN else sorted(ranges, key=lambda r: r.span)

    def build_timeline(
        self, name: str, ranges: Sequence[LabelledSpan], grid: FrameGrid | None = None
    ) -> tuple[schema.Timeline, list[str]]:
        """Returns a new timeline of those ranges in the stories' framing, and notes for the user.

        `grid` sets the frame rate for a file's stories, which by default keep the file's.
        """
        timeline, notes = self.join(name, ranges, grid)
        return timeline, notes + self.apply_framing(timeline, ranges, grid)

    def apply_framing(
        self, joined: schema.Timeline, ranges: Sequence[LabelledSpan], grid: FrameGrid | None = None
    ) -> list[str]:
        """Frames a timeline that `join` built from these arguments, and returns notes."""
        if (framing := self.reframing) is None:
            return []
        if self.timeline:
            return Reframer(joined, self.footage, self.timeline.edit.size, framing).apply(ranges)
        assert self.media is not None
        return frame_file_ranges(joined, self.media, ranges, grid or grid_for(self.media), framing)

    def join(
        self, name: str, ranges: Sequence[LabelledSpan], grid: FrameGrid | None = None
    ) -> tuple[schema.Timeline, list[str]]:
        """Does what `build_timeline` does, but keeps the recording's own frame."""
        if self.timeline is None:
            if self.media is None:
                has_cuts = any(list(r.kept) != [r.span] for r in ranges)
                return assemble_markers(name, ranges), [_NO_CUTS] * has_cuts
            return assemble(name, self.media, ranges, grid), []
        excerpts = self.timeline.excerpts
        joined = excerpts.build(name, ranges)
        return joined, [
            f"A story starts or ends inside {clip!r}, "
            "which has a dynamic zoom or a speed ramp. Check it."
            for clip in excerpts.clips_with_split_effects
        ]


def _to_frames(span: Span, rate: Fraction) -> Span:
    return Span(*(first_frame_from(time, rate) / rate for time in (span.start, span.end)))


# The review page asks for every story's at each click.
@lru_cache(maxsize=4096)
def _at_least_a_frame(span: Span, rate: Fraction) -> Span:
    span = _to_frames(span, rate)
    return span if span.duration else Span(span.start, span.start + 1 / rate)


def _marker_note(story: Story, rank: int, count: int) -> str:
    sentences = dict.fromkeys(filter(None, (story.first_sentence, story.last_sentence)))
    return " ".join([f"Ranked {rank} of {count}.", " [\u2026] ".join(sentences)]).strip()
