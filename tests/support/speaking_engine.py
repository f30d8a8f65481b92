"""A fake engine for editing by the text. It also tightens, frames and renders."""

import copy
import io
import math
import queue
import threading
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction as F
from functools import cache
from itertools import cycle, groupby

from PIL import Image

from fake_engine import FakeEngine
from nextcut.client.engine import Engine
from nextcut_engine.text.corrections.applying import correct_everywhere, correct_once
from nextcut_engine.text.words import Word, add_leading_space, split_words
from nextcut_proto.framing import (
    WHOLE_FRAME,
    CropKeyframe,
    FramedShot,
    Framing,
    FramingResult,
    Layout,
    Pane,
    Rect,
)
from nextcut_proto.rendering import RenderResult
from nextcut_proto.tightening import Removal, RemovalKind, TightenResult
from nextcut_proto.time import Span
from nextcut_proto.transcripts import CorrectionsResult, SentencesResult, WordTimesResult
from nextcut_proto.values import (
    EarlyStories,
    FileCorrections,
    Outline,
    PreviewResult,
    ShortsVerdict,
    StoriesResult,
    Story,
    TimedSentence,
    TimedWord,
    TitlesResult,
)

RATE = 25
ENGLISH = (
    "Mowie builds small apps for every phone.",
    "So um the café opens at nine.",
    "We tried <b>Mowie</b> again, and it worked.",
)
JAPANESE = ("今日は東今の天気を話します。", "明日も東今は晴れです。")
# A sentence starts every five seconds, and a shot every ten.
SENTENCE_SECONDS, SHOT_SECONDS = 5, 10
# Each word is really said this much later than the outline has it.
DELAY = 0.13
FACE = Rect(0.3, 0.2, 0.7, 0.4)


class SpeakingEngine(Engine):
    """Knows a recording of `seconds` in which the `lines` are said in turn, without gaps in one.

    Its stories are equally long, and the later ones are better. A title is a story's first three
    words. Tightening takes a second out of each pause, and the word "um".

    `requests` lists those of all its forks. `before` is called with each, to hold it up or fail it.

    If `transcribed` is a queue, a search sends early stories for each number of seconds that is put
    into it, and ends when it gets None.
    """

    trim = transcribed = None

    def __init__(self, lines=ENGLISH, seconds=60, story_seconds=15):
        super().__init__()
        self.seconds, self.story_seconds = seconds, story_seconds
        self.requests, self.hooks = [], {"before": lambda request: None}
        starts = range(0, seconds, SENTENCE_SECONDS) if lines else ()
        said = [word for pair in zip(starts, cycle(lines)) for word in _words_at(*pair)]
        self.words = cache(lambda corrections: _corrected(said, corrections))

    def fork(self, *_):
        fork = copy.copy(self)
        fork.cancelled = threading.Event()
        return fork

    def asked(self, name):
        """Returns the requests of one class, such as "Render"."""
        return [r for r in self.requests if type(r).__name__ == f"{name}Request"]

    def spoken(self, source):
        """Returns the words of a source at the times when they are really said."""
        return [word.shifted(DELAY) for word in self.words(source.corrections)]

    def probe(self, paths):
        found = FakeEngine().probe(paths)
        files = (replace(file, duration=F(self.seconds)) for file in found.files)
        return replace(found, files=tuple(files))

    def find_stories(self, request, on_early=None):
        self._note(request)
        while on_early and (seconds := self._next_early_seconds()):
            found = self._stories(replace(request, with_outline=True), seconds)
            on_early(EarlyStories(found.stories, found.outline))
        return self._stories(request, self.seconds)

    def _next_early_seconds(self):
        while self.transcribed:
            self.check()
            with suppress(queue.Empty):
                return self.transcribed.get(timeout=0.01)
        return None

    def _stories(self, request, seconds):
        step = self.story_seconds
        verdict = ShortsVerdict(0.8, 0.6, ("Starts clearly",)) if request.longest_seconds else None
        stories = tuple(
            Story(Span(F(n), F(n + step)), (n + 1) / seconds, "", verdict=verdict)
            for n in reversed(range(0, seconds, step))
        )
        sentences = self._sentences(request.source) if request.with_outline else ()
        said = tuple(sentence for sentence in sentences if sentence.span.end <= seconds)
        outline = Outline(F(seconds), F(RATE), (0.0,) * seconds, said)
        return StoriesResult(None, stories, outline=outline if request.with_outline else None)

    def find_sentences(self, request):
        self._note(request)
        return SentencesResult(self._sentences(request.source))

    def time_words(self, request):
        self._note(request)
        first, words = self._within(request.source, request.span)
        return WordTimesResult(first, tuple(TimedWord(w.start, w.end, w.text) for w in words))

    def find_corrections(self, request):
        self._note(request)
        source = request.source
        path = source.layout.sounds[0].range.path if source.layout else source.path
        return CorrectionsResult((FileCorrections(path, request.wanted),))

    def write_titles(self, request):
        self._note(request)
        runs = (self._within(request.source, span)[1][:3] for span in request.spans)
        return TitlesResult(tuple("".join(word.text for word in run).strip() for run in runs))

    def tighten(self, request):
        self._note(request)
        (span,) = request.spans
        removals = [
            Removal(_frames_in(word.start, word.end), RemovalKind.FILLER, "um")
            for word in self._within(request.source, span)[1]
            if word.text == " um"
        ]
        starts = (n for n in range(int(span.start), int(span.end)) if n % SENTENCE_SECONDS == 4)
        removals += (Removal(Span(F(n), F(n + 1)), RemovalKind.PAUSE) for n in starts)
        inside = (one for one in removals if span.overlap(one.span) == one.span != span)
        return TightenResult(tuple(sorted(inside, key=lambda removal: removal.span)))

    def find_framing(self, request):
        self._note(request)
        (span,), aspect = request.spans, request.aspect or F(16, 9)
        layout, width = request.layout or Layout.FOLLOW, float(aspect * 9 / 16)
        crop = CropKeyframe(0, Rect((1 - width) / 2, 0, (1 + width) / 2, 1))
        panes = (Pane(WHOLE_FRAME, (crop,)),)
        if layout is Layout.SPLIT:
            panes = tuple(
                Pane(Rect(0, n / 2, 1, n / 2 + 0.5), (CropKeyframe(0, Rect(x, 0, x + width, 0.5)),))
                for n, x in enumerate((0, 1 - width))
            )
        starts = range(span.start // SHOT_SECONDS * SHOT_SECONDS, math.ceil(span.end), SHOT_SECONDS)
        spans = (span.overlap(Span(F(n), F(n + SHOT_SECONDS))) for n in starts)
        shots = tuple(FramedShot(part, layout, panes, (FACE,)) for part in spans)
        return FramingResult(Framing(int(1440 * aspect), 1440, shots))

    def render(self, request, write, label=""):
        if not request.check_only:
            self._note(request)
            write(b"video")
        return RenderResult("")

    def preview(self, request):
        return PreviewResult((_jpeg(320, 180),) * len(request.times), b"")

    def preview_render(self, request):
        self._note(request)
        framing = request.render.framing
        return PreviewResult(
            (_jpeg(framing.width // 8, framing.height // 8),) * len(request.times), b""
        )

    def _note(self, request):
        self.check()
        self.requests.append(request)
        self.hooks["before"](request)

    def _within(self, source, span):
        words = self.words(source.corrections)
        edges = (float(time) - DELAY for time in (span.start, span.end))
        first, end = (bisect_left(words, edge, key=lambda word: word.middle) for edge in edges)
        return first, [word.shifted(DELAY) for word in words[first:end]]

    def _sentences(self, source):
        lines = groupby(self.words(source.corrections), lambda w: w.middle // SENTENCE_SECONDS)
        return tuple(
            TimedSentence(
                Span(F(0), F(4)).shifted(SENTENCE_SECONDS * int(number)),
                tuple(TimedWord(word.start, word.end, word.text) for word in words),
            )
            for number, words in lines
        )


def _words_at(start, line):
    texts = split_words(add_leading_space(line))
    step = 3 / max(1, len(texts))
    return [
        Word(start + 0.5 + n * step, start + 0.5 + (n + 1) * step, t) for n, t in enumerate(texts)
    ]


def _corrected(said, files):
    words = list(said)
    for correction in (one for file in files for one in file.corrections):
        (correct_everywhere if correction.at is None else correct_once)(words, correction)
    return words


def _frames_in(start, end):
    return Span(F(math.ceil(start * RATE), RATE), F(math.floor(end * RATE), RATE))


@cache
def _jpeg(width, height):
    Image.new("RGB", (width, height), "slategray").save(data := io.BytesIO(), "JPEG")
    return data.getvalue()
