"""Applies a user's edits by hand to stories, for a preview and for an export alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from nextcut.projects.story_choices import HandEdits
from nextcut.workflows.stories.cutting import StoryCutter
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.render import render_request
from nextcut.workflows.stories.render_options import RenderOptions
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.stories.shot_framing import StoryFramer
from nextcut.workflows.stories.steps import Step
from nextcut.workflows.stories.words import Words
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.time import Span
from nextcut_proto.values import Outline


def render_options(edits: HandEdits) -> RenderOptions:
    return RenderOptions(edits.captions, edits.title_card)


def changes_the_picture(edits: HandEdits) -> bool:
    """Whether a rendered video looks different from the recording."""
    return edits.aspect is not None or render_options(edits).has_text


class HandEditor:
    """Edits the stories of one recording with what the engine has said so far.

    It calls no engine itself. It yields the steps that are missing, for the caller to run.
    """

    def __init__(self, job: StoryJob, outline: Outline) -> None:
        self._job = job
        self.cutter, self.framer = StoryCutter(Words(outline)), StoryFramer()

    @property
    def words(self) -> Words:
        return self.cutter.words

    def edge_steps(self, edits: HandEdits, clips: Sequence[range]) -> Iterator[Step]:
        """Yields the steps that make the edges of the struck words and of some clips exact."""
        runs = (*clips, *(strike.words for strike in self.cutter.strikes(edits)))
        edges = [self.words.beside(edge) for run in runs for edge in (run.start, run.stop)]
        return self.cutter.timing_steps(self._job.source, edges)

    def cutting_steps(self, span: Span, edits: HandEdits) -> Iterator[Step]:
        """Yields the steps that the kept ranges of a story are waiting for."""
        return self.cutter.tightening_steps(self._job.source, span, edits)

    def framing_steps(self, span: Span, edits: HandEdits) -> Iterator[Step]:
        """Yields the steps that the picture of a story is waiting for."""
        if changes_the_picture(edits):
            yield from self.framer.steps(self._job.source, span, edits)

    def preview_steps(self, span: Span, edits: HandEdits) -> Iterator[Step]:
        """Yields a story's steps. A preview would time the words with no progress shown."""
        yield from self.cutting_steps(span, edits)
        yield from self.framing_steps(span, edits)
        if edits.captions:
            yield from self.cutter.timing_steps(self._job.source, [self.words.within(span)])

    def cut(self, found: StorySet, edits: HandEdits) -> StorySet:
        """Returns the stories with their kept ranges, and without those that have none."""
        spans = [story.span for story in found.on_frames()]
        parts = {span: self.cutter.parts(span, edits) for span in spans}
        return replace(
            found,
            stories=[s for s, span in zip(found.stories, spans, strict=True) if parts[span]],
            given_parts={span: kept for span, kept in parts.items() if kept not in ([], [span])},
            struck=[strike.spoken for strike in self.cutter.strikes(edits)],
        )

    def frame(self, found: StorySet, edits: HandEdits) -> StorySet:
        """Returns the stories with the framing of each that the engine has framed."""
        spans = (story.span for story in found.on_frames()) if changes_the_picture(edits) else ()
        framings = {span: self.framer.framing(span, edits) for span in spans}
        return replace(found, given_framings={span: f for span, f in framings.items() if f})

    def preview_request(self, one: StorySet, edits: HandEdits) -> RenderRequest | None:
        """Returns the request that would render a set's only story, once it has a framing."""
        edited = self.frame(self.cut(one, edits), edits)
        if not edited.given_framings:
            return None
        return render_request(
            edited, self._job.source, edited.on_frames()[0], render_options(edits)
        )
