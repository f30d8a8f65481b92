"""The actions of a story review that work on words: clips, cuts and corrections."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from nextcut.client.engine import Engine
from nextcut.review.page_state import ShortText, StaleItemError, action
from nextcut.review.stories import edits
from nextcut.review.stories.recording import ReviewedRecording
from nextcut.workflows.stories.cutting import ProposedCut, is_put_back, with_span, without_span
from nextcut.workflows.stories.steps import Step
from nextcut.workflows.transcripts.changes import correction_pair, without_common_punctuation
from nextcut.workflows.transcripts.job import TranscriptJob
from nextcut_proto.errors import BadRequestError
from nextcut_proto.transcripts import TranscribeRequest
from nextcut_proto.values import Correction, StorySource

_CUT_CHANGED = "That correction has changed a cut, since its words are gone. Undo brings it back."


@dataclass(frozen=True)
class Selection:
    """Some consecutive words. Their indices hold for one revision of the transcript."""

    first: int
    end: int
    revision: int


class TextActions:
    """Makes clips of words, strikes them and corrects them."""

    def __init__(self, recording: ReviewedRecording) -> None:
        self._recording = recording
        # The corrections that the outline has.
        self._applied = recording.job.source.corrections
        # Those that the engine has yet to find, and what the user should know about the last one.
        self._pending: deque[Correction] = deque()
        self.notice = ""
        # Whether the struck words were marked before the latest correction.
        self._are_marks_old = False

    @action
    def make_clip(self, words: Selection) -> None:
        """Adds a story of some words. It may lie within another story."""
        run, known = self._run_of(words), self._recording.ready_editor().words
        self._recording.change_stories(edits.add_clip(self._recording.editable()[0], run, known))

    @action
    def strike(self, words: Selection) -> None:
        """Cuts some words out of every story that has them."""
        editor, old = self._recording.ready_editor(), self._recording.hand_edits
        mark = editor.words.mark(self._run_of(words))
        self._recording.change_edits(replace(old, struck=with_span(old.struck, mark)))

    @action
    def unstrike(self, words: Selection, id: int | None = None) -> None:
        """Puts some words back, even those that tightening takes out of the story with that id."""
        editor, old = self._recording.ready_editor(), self._recording.hand_edits
        mark, put_back = editor.words.mark(self._run_of(words)), old.put_back
        for cut in () if id is None else self._proposed_cuts(id):
            if cut.mark.overlap(mark):
                put_back = with_span(put_back, cut.removal.span)
        self._recording.change_edits(
            replace(old, struck=without_span(old.struck, mark), put_back=put_back)
        )

    @action
    def set_tightening(self, tighten: bool) -> None:
        self._recording.refuse_if_early()
        if tighten and not self.can_tighten():
            raise BadRequestError("Only a recording in which someone is heard can be tightened.")
        self._recording.change_edits(replace(self._recording.hand_edits, tighten=tighten))

    @action
    def toggle_cut(self, id: int, frame: int) -> None:
        """Puts back what tightening removes from a story at a frame, or takes it out again."""
        time = self._recording.time_of(frame)
        cut = next((cut for cut in self._proposed_cuts(id) if time in cut.removal.span), None)
        if cut is None:
            raise StaleItemError()
        old = self._recording.hand_edits
        change = without_span if is_put_back(cut, old) else with_span
        self._recording.change_edits(replace(old, put_back=change(old.put_back, cut.removal.span)))

    @action
    def correct(self, words: Selection, text: ShortText, everywhere: bool = False) -> None:
        """Has some words read as `text`, there or wherever they are said."""
        known, run = self._recording.ready_editor().words, self._run_of(words)
        heard, written = without_common_punctuation(known.text(run), text.strip())
        if heard == written:
            return
        if not any(map(str.isalnum, heard)):
            raise BadRequestError("Select a word too. A sign cannot be corrected by itself.")
        at = None if everywhere else known.estimated_time(run.start)
        self._pending.append(Correction(*correction_pair(heard, written), at))
        self.notice = ""

    @property
    def has_pending(self) -> bool:
        """Whether a correction is not stored yet."""
        return bool(self._pending)

    def undo(self, step: Callable[[], None]) -> None:
        """Takes back a correction that is not stored yet, or else takes a step in the history."""
        if self._pending:
            self._pending.pop()
        else:
            self.travel(step)

    def travel(self, step: Callable[[], None]) -> None:
        """Takes a step in the history, and makes the stored corrections follow it."""
        before = self._recording.store.choices.corrections
        step()
        if (after := self._recording.store.choices.corrections) != before:
            self._are_marks_old = False
            TranscriptJob(self._recording.job).exchange(before[len(after) :], after[len(before) :])

    def _run_of(self, words: Selection) -> range:
        if words.revision != self._recording.revision:
            raise BadRequestError("The text has just changed. Select the words again.")
        if not 0 <= words.first < words.end <= len(self._recording.ready_editor().words):
            raise StaleItemError()
        return range(words.first, words.end)

    def can_tighten(self) -> bool:
        outline = self._recording.outline
        return bool(outline and outline.sentences and self._recording.preview(outline).has_audio)

    def _proposed_cuts(self, id: int) -> Sequence[ProposedCut]:
        span = self._recording.span_of(id)
        return (
            self._recording.ready_editor().cutter.tightening(span, self._recording.hand_edits).cuts
        )

    def correction_steps(self) -> Iterator[Step]:
        """Yields the steps that store the user's corrections, and then fetch the new text."""
        if self._pending:
            yield Step(id(self._pending[0]), "Correcting", partial(self._locate, self._pending[0]))
        source = self._recording.job.source
        if self._recording.editor and source.corrections != self._applied:
            yield Step(source.corrections, "Correcting", partial(self._read_again, source))

    def _locate(self, wanted: Correction, engine: Engine) -> Callable[[], None]:
        transcript = TranscriptJob(self._recording.job)
        try:
            files, refusal = transcript.locate(wanted, engine), ""
        except BadRequestError as error:
            files, refusal = (), f"That was not corrected: {error.reason}"

        def store() -> None:
            # An export may have run the same step.
            if not self._pending or self._pending[0] is not wanted:
                return
            if files:
                transcript.exchange((), files)
                self._are_marks_old, old = True, self._recording.choices
                made = (*old.corrections, *files)
                self._recording.store.change(replace(old, corrections=made))
            # One that could not be stored stays, so that the page shows why.
            self._pending.popleft()
            self.notice = refusal

        return store

    def _read_again(self, source: StorySource, engine: Engine) -> Callable[[], None]:
        cutter = self._recording.ready_editor().cutter
        sentences = engine.find_sentences(TranscribeRequest(source)).sentences
        words = cutter.words.corrected(replace(cutter.words.outline, sentences=sentences))

        def show() -> None:
            assert self._recording.titles is not None
            if self._are_marks_old and (old := self._recording.store.choices).edits.struck:
                marked = cutter.marked_anew(old.edits, words)
                self._recording.store.save(replace(old, edits=marked))
                if len(marked.struck) < len(cutter.strikes(old.edits)):
                    self.notice = _CUT_CHANGED
            self._are_marks_old = False
            cutter.take_corrected(words)
            self._applied = source.corrections
            self._recording.revision += 1
            self._recording.titles.follow(words.outline)

        return show
