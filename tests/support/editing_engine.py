"""A fake engine that also tightens, frames and renders, and a shortcut to run the command on it."""

import json
from fractions import Fraction as F

import typer

from fake_engine import FakeEngine
from nextcut.cli import build_app, display
from nextcut_proto.errors import BadRequestError, NextcutError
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
from nextcut_proto.transcripts import SpokenSentence, TranscribeResult
from nextcut_proto.values import StoriesResult, Story, TimedWord

STORIES = (
    Story(Span(F(30), F(50)), 0.9, "=Later, but better", "First.", "Last."),
    Story(Span(F(4), F(20)), 0.5, "0:04 to 0:20", has_title=False),
)
REMOVALS = (
    Removal(Span(F(4), F(5)), RemovalKind.PAUSE),
    Removal(Span(F(10), F(12)), RemovalKind.PAUSE),
    Removal(Span(F(35), F(36)), RemovalKind.FILLER, "um"),
    Removal(Span(F(40), F(43)), RemovalKind.RETAKE, "So the the point"),
)


class EditingEngine(FakeEngine):
    """Finds `STORIES`, and those of `REMOVALS` that lie in a span. It lists its `requests`.

    Its fonts have only ASCII, for titles and for its `speech`.
    """

    trim = None

    def __init__(self, *known):
        super().__init__(*known)
        self.requests, self.speech = [], "Hello."

    def asked(self, name):
        """Returns the requests of one class, such as "Render"."""
        return [r for r in self.requests if type(r).__name__ == f"{name}Request"]

    def find_stories(self, request, on_early=None):
        self.requests.append(request)
        source = request.source
        media = None if source.layout or source.is_subtitles else self.probe([source.path]).files[0]
        return StoriesResult(media, STORIES)

    def tighten(self, request):
        self.requests.append(request)
        return TightenResult(
            tuple(r for r in REMOVALS if any(s.overlap(r.span) == r.span for s in request.spans))
        )

    def transcribe(self, request):
        self.requests.append(request)
        words = tuple(TimedWord(n, n + 0.8, f" {n}") for n in range(60))
        return TranscribeResult((SpokenSentence(words),), "", "")

    def find_framing(self, request):
        self.requests.append(request)
        aspect = request.aspect or F(16, 9)
        pane = Pane(WHOLE_FRAME, (CropKeyframe(0, Rect(0, 0, float(aspect * 9 / 16), 1)),))
        shots = (
            FramedShot(span, request.layout or Layout.FOLLOW, (pane,)) for span in request.spans
        )
        return FramingResult(Framing(int(1440 * aspect), 1440, tuple(shots)))

    def render(self, request, write, label=""):
        if request.check_only:
            text = request.title + (self.speech if request.captions else "")
            if not text.isascii():
                raise BadRequestError("no font here has that.", option="captions")
            return RenderResult("")
        self.requests.append(request)
        write(b"video")
        return RenderResult("" if request.without_words else "subtitles")


class InProcess:
    """Runs the commands that write timelines in this process, on `engine`."""

    def __init__(self, monkeypatch, capsys, engine=None):
        self.engine, self._capsys = engine or EditingEngine(), capsys
        for command in ("stories", "tighten", "draft", "next_shot", "review"):
            monkeypatch.setattr(f"nextcut.cli.{command}.Engine", lambda *_: self.engine)

    def __call__(self, line):
        """Returns what is printed to stdout."""
        words = line.split()
        typer.main.get_command(build_app(words[0])).main(words, standalone_mode=False)
        return self._capsys.readouterr().out

    def json(self, line):
        return json.loads(self(f"{line} --json"))

    def error(self, line):
        """Returns the line that reports the command's failure."""
        try:
            self(line)
        except NextcutError as error:
            return display.MESSAGES.error(error)
        raise AssertionError(f"{line} did not fail")
