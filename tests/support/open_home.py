"""Serves the home page in the test's own process, against a fake engine."""

import io
import json
import threading
from contextlib import contextmanager
from copy import copy
from queue import SimpleQueue

from PIL import Image

from dividing_engine import DividingEngine
from drafting_engine import DraftingEngine
from nextcut.review.home.session import Home
from nextcut.review.server.run import serve
from nextcut_proto.errors import MissingFileError
from nextcut_proto.rendering import RenderResult
from nextcut_proto.transcripts import WordTimesResult
from nextcut_proto.values import (
    DiagnoseResult,
    Download,
    DownloadsResult,
    FilesResult,
    Finding,
    ModelRole,
    PreviewRequest,
    PreviewResult,
    Progress,
)
from review_page import ReviewClient

MISSING = (
    Download(ModelRole.PICTURES, "a/pictures", 100),
    Download(ModelRole.TRANSCRIPTION, "a/speech", 900),
    Download(ModelRole.WORD_TIMES, "a/speech", 900),
    Download(ModelRole.TITLES, "a/titles", 1000),
    Download(ModelRole.SEARCH, "a/search", 800),
)


class HomeEngine(DraftingEngine, DividingEngine):
    """Does every job of the home page, on files that exist.

    While `gate` is clear, an analysis, a render or a download stays 40% done. The analysis of a
    file raises what `failures` holds for its name. A render writes `video`.
    """

    def __init__(self):
        DividingEngine.__init__(self)
        self.known, self.missing, self.failures, self.video = {}, [], {}, b"0123456789"
        self.gate = threading.Event()
        self.gate.set()

    def fork(self, on_progress=lambda _: None):
        other = copy(self)
        other.cancelled, other._on_progress = threading.Event(), on_progress
        return other

    def probe(self, paths):
        paths = list(paths)
        lost = (MissingFileError.at(path).as_skipped(path) for path in paths if not path.exists())
        found = super().probe([path for path in paths if path.exists()])
        return FilesResult(found.files, tuple(lost))

    def find_stories(self, request, on_early=None):
        self._work(f"Transcribing {request.source.path.name}")
        if failure := self.failures.get(request.source.path.name):
            raise failure
        return DividingEngine.find_stories(self, request)

    def render(self, request, write, label=""):
        self._work("Rendering")
        write(self.video)
        return RenderResult(())

    def preview(self, request):
        Image.new("RGB", (32, 18), "teal").save(jpeg := io.BytesIO(), "JPEG")
        seconds = request.audio.duration if request.audio else 0
        return PreviewResult((jpeg.getvalue(),) * len(request.times), bytes(int(seconds * 192_000)))

    def preview_render(self, request):
        return self.preview(PreviewRequest(request.render.source, request.times, request.height))

    def time_words(self, request):
        return WordTimesResult(0, ())

    def list_downloads(self, request):
        if request.fetch:
            self._work("Downloading the title model")
            self.missing.clear()
        return DownloadsResult(tuple(self.missing))

    def diagnose(self, download=False, gpu=False):
        return DiagnoseResult((Finding("Device", "CPU, with an unused GPU", "Update the driver."),))

    def _work(self, stage):
        self._on_progress(Progress(stage, 0.4))
        while not self.gate.wait(0.01):
            self.check()


class HomeClient(ReviewClient):
    """Makes the requests that the home page would make. `server` is the thread that serves it."""

    def __init__(self, address, engine, server):
        super().__init__(address)
        self.engine, self.server = engine, server

    def start(self, job, *paths, footage=(), length=""):
        """Queues a job, and returns the id of the last project."""
        paths, footage = list(map(str, paths)), list(map(str, footage))
        return self.act("start", paths=paths, job=job, footage=footage, length=length)["jobs"][-1][
            "id"
        ]

    def cards(self):
        """Waits until no job runs, and returns the recent projects by name."""
        self.until(lambda state: not any(job["isBusy"] for job in state["jobs"]))
        self.act("refresh")
        state = self.until(lambda state: state["statuses"]["cards"]["kind"] != "working")
        return {card["name"]: card for card in state["projects"]}

    def open(self, id):
        """Opens a project, and returns a client of its review once that has settled."""
        self.act("open", id=id)
        assert (job := self.finished_job(id))["isOpen"], job
        return ReviewClient(f"{self.address}project/{id}/")

    def finished_job(self, id):
        def job_in(state):
            return next(job for job in state["jobs"] if job["id"] == id)

        return job_in(self.until(lambda state: not job_in(state)["isBusy"]))

    def relink(self, id, place):
        """Returns why the search for missing files failed, or an empty string."""
        self.act("relink", id=id, place=str(place))
        state = self.until(lambda state: state["statuses"]["relink"]["kind"] != "working")
        return state["statuses"]["relink"]["text"]

    def browse(self, path, kinds=("video",), **more):
        request = {"path": str(path), "kinds": list(kinds), **more}
        return json.loads(self.fetch("browse", request)[1])


@contextmanager
def served_home(engine=None, end_with_page=False):
    """Serves the home page for the length of the block, and yields a client of it."""
    engine, addresses = engine or HomeEngine(), SimpleQueue()
    home = Home(engine)
    server = threading.Thread(target=serve, args=(home, addresses.put, False, end_with_page))
    server.start()
    try:
        yield HomeClient(addresses.get(timeout=60), engine, server)
    finally:
        home.close("Closed.")
        server.join()


def recordings(folder, *names):
    """Writes files of different content, which the fake engine takes for videos."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{folder} {name}", "utf-8")
    return [folder / name for name in names]
