"""A fake engine that cuts any recording into equal stories."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise, starmap

from fake_engine import FakeEngine
from nextcut.client.engine import Engine
from nextcut_proto.time import Span, format_span
from nextcut_proto.values import (
    Outline,
    PreviewResult,
    ShortsVerdict,
    StoriesResult,
    Story,
    TimedSentence,
    TimedWord,
    TitleKind,
    TitlesResult,
)

MODEL_COUNT, MAX_COUNT = 4, 12
STRENGTH, CHECK = "Starts <b>clearly</b>", "Check the end: the thought may go on"
NOTE_ON_FEW = "Only 4 passages of that length seem to stand alone. Another length may find more."


class DividingEngine(Engine):
    """Divides the time from `start` to second 60, and lists its forks' requests in `requests`.

    Without a count it finds `MODEL_COUNT` stories, and it has room for `MAX_COUNT`. The earlier a
    story is, the better. A sentence is said in each second, and a title names its story's seconds.
    `before_titles` is called with each request for titles, which it can hold up or fail.

    With a length, the stories are the same but have verdicts, and their coarse ends are a frame
    early. If the length is at most 30 seconds, a note says that few are good.
    """

    def __init__(self):
        super().__init__()
        self.start, self.requests, self.title_requests, self.title_notes = F(0), [], [], []
        self.before_titles = lambda request: None

    def fork(self, *_):
        fork = DividingEngine()
        fork.start, fork.requests, fork.write_titles = self.start, self.requests, self.write_titles
        return fork

    def probe(self, paths):
        return FakeEngine().probe(paths)

    def find_stories(self, request, on_early=None):
        self.check()
        self.requests.append(request)
        count = min(request.count or MODEL_COUNT, MAX_COUNT)
        times = [self.start + (60 - self.start) * F(n, count) for n in range(count + 1)]
        has_title = request.titles is not TitleKind.NONE
        stories = tuple(
            Story(span, 1 / n, (title_of if has_title else format_span)(span), has_title=has_title)
            for n, span in enumerate(starmap(Span, pairwise(times)), 1)
        )
        sentences = tuple(sentence_at(n, "Line", f" {n}.") for n in range(60))
        outline = Outline(F(60), F(25), boundary_scores=(0.0,) * 60, sentences=sentences)
        notes = ()
        if request.longest_seconds:
            early = F(request.coarse_only, 25)
            stories = tuple(
                replace(
                    story,
                    span=Span(story.span.start, story.span.end - early),
                    verdict=ShortsVerdict(story.score / 2, 0.7, (STRENGTH, CHECK)),
                )
                for story in stories
            )
            notes = (NOTE_ON_FEW,) if request.longest_seconds <= 30 else ()
        return StoriesResult(None, stories[: request.top], notes=notes, outline=outline)

    def preview(self, request):
        return PreviewResult((), b"")

    def write_titles(self, request):
        self.title_requests.append(request)
        self.before_titles(request)
        return TitlesResult(tuple(map(title_of, request.spans)), tuple(self.title_notes))


def sentence_at(second, *texts):
    """Returns a sentence whose words share one second, with a short pause around each."""
    step = 1 / len(texts)
    starts = (second + n * step for n in range(len(texts)))
    words = (
        TimedWord(t + step / 8, t + step * 7 / 8, text)
        for t, text in zip(starts, texts, strict=True)
    )
    return TimedSentence(Span(F(second), F(second + 1)), tuple(words))


def title_of(span):
    return f"From {int(span.start)} to {int(span.end)}"
