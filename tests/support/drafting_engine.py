"""A fake engine that makes drafts, cutaways and shots in a row from the bin that it is given."""

from copy import copy
from dataclasses import replace
from fractions import Fraction as F
from threading import Event

from editing_engine import EditingEngine
from levelled_drafts import levelled_draft
from nextcut_proto.cutaways import Cutaway, CutawaysResult
from nextcut_proto.errors import CancelledError
from nextcut_proto.time import Span
from nextcut_proto.values import NextResult, Scale, Suggestion


class DraftingEngine(EditingEngine):
    """Takes the bin's files in their order. Next shots last `stretch` times the wanted length."""

    stretch, has_cutaways, before_answer = F(1), True, None
    cutaway_times = 5, 20

    def __init__(self, *known):
        super().__init__(*known)
        self.cancelled = Event()

    def fork(self, *_):
        other = copy(self)
        other.cancelled = Event()
        return other

    def cancel(self):
        self.cancelled.set()

    def check(self):
        if self.cancelled.is_set():
            raise CancelledError("Cancelled.")

    def draft(self, request):
        self.requests.append(request)
        files = self.probe(request.bin[:4]).files
        (music,) = self.probe([request.music or request.bin[0]]).files
        draft = levelled_draft(files, replace(music, video=None), request.rate or F(25))
        return draft if request.music else replace(draft, beds=())

    def find_cutaways(self, request):
        """Shows seconds 2 to 5 of the first files that are not the talk, at the `cutaway_times`."""
        self.requests.append(request)
        if self.before_answer:
            self.before_answer()
        used = {part.path for part in request.used}
        files = self.probe([path for path in request.bin if path not in used]).files
        found = [
            Cutaway(media, Span(F(2), F(5)), F(at), "the <boat>", "boat")
            for media, at in zip(files, self.cutaway_times, strict=False)
        ]
        return CutawaysResult(tuple(found) * self.has_cutaways)

    def suggest_next(self, request):
        self.requests.append(request)
        seconds = min(request.shot_seconds * self.stretch, request.longest_seconds or 60)
        taken = {part.path for part in (*request.drafted, *request.rejected)}
        files = self.probe([path for path in request.bin if path not in taken]).files
        span = Span(F(2), 2 + seconds)
        shots = (Suggestion(media, span, 0, Scale.FULL, ("one",)) for media in files[: request.top])
        return NextResult((), tuple(shots), ())
