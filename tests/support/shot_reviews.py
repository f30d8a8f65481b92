"""Opens a review of shots in the test's own process, against a fake engine that can preview."""

import io
import zlib
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction as F
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread

from PIL import Image

from drafting_engine import DraftingEngine
from fake_engine import media_in
from levelled_drafts import gain
from nextcut.formats.read import ReadOptions
from nextcut.review.next_shot.opening import open_shot_review
from nextcut.review.server.run import serve
from nextcut.workflows.next_shot.job import NextShotOptions
from nextcut_proto.drafts import AudioBed, BedKind, DraftResult, DraftShot
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import Span
from nextcut_proto.values import NextResult, PreviewResult, Scale, Suggestion, Term
from timelines import audio, clip, gap, save, timeline, video

MIXED_RATES = (F(30_000, 1001), F(60), F(24_000, 1001), F(25))
BEAT, SHOT_SECONDS = F(2, 5), 2
# The gains of the music alone and under a shot that is heard, and that of such a shot.
MUSIC_GAIN, DUCKED_GAIN, SHOT_GAIN = 0.8, 0.2, 0.5


class ShotsEngine(DraftingEngine):
    """Suggests and drafts the unused files of a bin in their order. A file shows its own name."""

    def __init__(self, *known):
        """A draft waits while `gate` is clear, and then fails with the first of any `errors`."""
        super().__init__(*known)
        self.gate, self.is_waiting, self.errors = Event(), Event(), []
        self.gate.set()

    def probe(self, paths):
        return super().probe([path for path in paths if path.exists()])

    def suggest_next(self, request):
        self.requests.append(request)
        taken = {part.path for part in (*request.used, *request.drafted, *request.rejected)}
        paths = [path for path in request.bin if path not in taken]
        paths.sort(key=lambda path: request.about not in path.name)
        span = Span(F(2), 2 + min(request.shot_seconds, request.longest_seconds or 60))
        shots = []
        for media in self.probe(paths[: request.top]).files:
            is_match = bool(request.about) and request.about in media.path.name
            terms = (Term("match", 200 * is_match),)
            shots.append(Suggestion(media, span, 0, Scale.FULL, ("one",), terms, anchor=F(5, 2)))
        return NextResult((), tuple(shots), ())

    def draft(self, request):
        """Puts the pinned shots first. The music ducks for as long as the first shot is heard."""
        self.requests.append(request)
        if not self.gate.is_set():
            self.is_waiting.set()
            self.gate.wait(60)
        if self.errors:
            raise self.errors.pop()
        rate, shots = request.rate or F(25), []

        def add(path, span, **facts):
            at = shots[-1].position.end if shots else F(0)
            shots.append(DraftShot(self.probe([path]).files[0], span, at, Scale.FULL, **facts))

        for shot in request.pinned:
            level = 0 if shot.is_muted else SHOT_GAIN
            add(shot.path, shot.span, gain=gain((0, level)) * bool(request.music), is_pinned=True)
        taken = {part.path for part in (*request.pinned, *request.excluded, *request.rejected)}
        for path in (path for path in request.bin if path not in taken):
            if not shots or shots[-1].position.end < (request.seconds or 8) - F(1, 2):
                add(path, Span(F(1), 1 + round(SHOT_SECONDS * rate) / rate), reasons=("drafted",))
        if not shots:
            raise NothingFoundError("No shot is left.")
        draft = DraftResult(rate, 16, 9, tuple(shots))
        if request.music is None:
            return draft
        first, end = shots[0], draft.duration
        ducked = MUSIC_GAIN if first.is_muted else DUCKED_GAIN
        level = gain(
            (0, ducked), (first.position.end, ducked), (first.position.end + 1, MUSIC_GAIN)
        )
        (music,) = self.probe([request.music]).files
        bed = AudioBed(BedKind.MUSIC, music, Span(F(0), end), gain=level)
        beats = tuple(number * BEAT for number in range(int(end / BEAT)))
        return replace(draft, beds=(bed,), beats=beats, bars=beats[::4])

    def preview(self, request):
        """Each file has a colour of its own, and no sound."""
        pictures = request.source.layout.pictures
        shown = (next((c for c in pictures if time in c.position), None) for time in request.times)
        images = tuple(_jpeg(clip.range.path.name) if clip else b"" for clip in shown)
        return PreviewResult(
            images, bytes(int(4 * 48_000 * request.audio.duration)) if request.audio else b""
        )


def colour_of(name):
    return tuple(zlib.crc32(name.encode()).to_bytes(4)[:3])


def _jpeg(name):
    Image.new("RGB", (32, 18), colour_of(name)).save(file := io.BytesIO(), "JPEG", quality=95)
    return file.getvalue()


def make_project(folder, count=12, rates=(F(25),)):
    """Makes a bin, a song and `edit.otio`, and returns an engine that knows them.

    The edit has two seconds of `a.mov`, a gap of 2.4, and four each of `b.mov` and `c.mov`. Each
    take's timecode starts at one of its own frames, which the timeline may not have.
    """
    (bin := folder / "bin").mkdir()
    takes = [
        media_in(
            bin, f"take{n:02}.mov", rate=(rate := rates[n % len(rates)]), start=(1001 + n) / rate
        )
        for n in range(count)
    ]
    song = replace(media_in(folder, "song.mp3", 600), video=None)
    own = [folder / f"{name}.mov" for name in "abc"]
    for path in (*own, song.path, *(take.path for take in takes)):
        path.write_text(path.name, "utf-8")

    def items():
        return clip(own[0], 10, 50), gap(60), clip(own[1], 100, 100), clip(own[2], 0, 100)

    save(timeline(video(*items()), audio(*items())), folder / "edit.otio")
    return ShotsEngine(*takes, song)


def new_review(source, engine, **options):
    """Opens a review of a timeline, a video or the bin itself, with the bin of `make_project`."""
    bin = [source.parent / "bin"]
    return open_shot_review(source, bin, NextShotOptions(**options), ReadOptions(bin=bin), engine)


def is_settled(state):
    jobs = (state["search"], state["export"], state["draft"]["mixing"])
    return all(job["kind"] != "working" for job in jobs)


class ShotPage:
    """Calls a review's actions as the page does, and waits for the jobs that they start."""

    def __init__(self, review):
        self.review = review

    @property
    def state(self):
        state = self.review.state()
        while not is_settled(state):
            version, state = state["version"], self.review.state(state["version"], 30)
            assert state["version"] != version, state
        return state

    def act(self, name, **values):
        self.review.act(name, values)
        state = self.state
        assert "failed" not in (state["search"]["kind"], state["export"]["kind"]), state
        return state

    def accept(self, rank=1):
        return self.act("accept", id=self.state["cards"][rank - 1]["id"])

    def add(self, kind, frame, length=25):
        """Asks for a shot or a cutaway at a frame, and accepts so many frames of the best."""
        best = self.act("ask", kind=kind, frame=frame)["cards"][0]
        self.act("trim", id=best["id"], edge="end", frame=best["first"] + length)
        return self.act("accept", id=best["id"])

    def id_of(self, name):
        return next(shot["id"] for shot in self.state["accepted"] if name in shot["name"])

    def shots(self):
        """Returns each new shot as (name, first frame in the result, end)."""
        return [(s["name"][:-4], s["at"], s["until"]) for s in self.state["accepted"]]

    def export(self, preset):
        """Returns the file that is written, and the notes about it."""
        exported = self.act("export", preset=preset)["exported"]
        return Path(exported["folder"], exported["files"][0]), exported["notes"]

    def played(self, preview=None):
        """Returns the flat timeline that the page plays."""
        return self.review.previews.get((preview or self.state["result"])["id"]).source.layout


def sending(edit):
    """Returns a stand-in for `serve_until_sent`, in which `edit` is called with the page."""

    def serve(review, _):
        try:
            (page := ShotPage(review)).act("search")
            edit(page)
            return page.act("export", preset="editor")["endMessage"]
        finally:
            review.close("Closed.")

    return serve


@contextmanager
def open_shots(source, engine, **options):
    review = new_review(source, engine, **options)
    try:
        (page := ShotPage(review)).act("search")
        yield page
    finally:
        review.close("Closed.")


@contextmanager
def served_shots(source, engine, **options):
    """Serves a review for the length of the block, and yields it with the page's address."""
    review, addresses = new_review(source, engine, **options), SimpleQueue()
    (server := Thread(target=serve, args=(review, addresses.put, False))).start()
    try:
        yield ShotPage(review), addresses.get(timeout=60)
    finally:
        review.close("Closed.")
        server.join()
