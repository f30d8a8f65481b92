"""Runs `nextcut review`, and drives it over HTTP or in the system's Chromium."""

import json
import shutil
import time
import urllib.request
from pathlib import Path
from urllib.error import HTTPError

from playwright.sync_api import expect

from waiting import TIMEOUT_SECONDS, eventually

NO_NETWORK_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

expect.set_options(timeout=60_000)


def launch_chromium(playwright):
    return playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=NO_NETWORK_FLAGS
    )


def is_settled(state):
    jobs = "search", "titling", "texting", "preparing"
    return all(state[job]["kind"] != "working" for job in jobs if job in state)


class ReviewClient:
    """A client that makes the requests that the review page would make."""

    def __init__(self, address):
        self.address = address

    def fetch(self, path, body=None, **headers):
        """Returns the response's status and body. The request is a POST if it has a body."""
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.address + path, data, headers)
        try:
            with _DIRECT.open(request) as reply:
                return reply.status, reply.read()
        except HTTPError as error:
            return error.code, error.read()

    def state(self, after=-1):
        return json.loads(self.fetch(f"state?after={after}")[1])

    def until(self, is_true):
        """Polls the review's state until `is_true` accepts it, and returns that state."""
        deadline, state = time.monotonic() + TIMEOUT_SECONDS, self.state()
        while not is_true(state):
            assert time.monotonic() < deadline and not state["endMessage"], state
            state = self.state(state["version"])
        return state

    def wait_for_search(self):
        """Waits until the search for shots or stories and its titles end, and returns the state."""
        return self.until(is_settled)

    def act(self, name, /, **values):
        status, body = self.fetch(f"act/{name}", values)
        assert status == 200, body
        return json.loads(body)

    def refusal(self, name, /, **values):
        """Sends an action that must be refused, and returns the error message."""
        status, body = self.fetch(f"act/{name}", values)
        assert status == 400, body
        return json.loads(body)["error"]

    def export(self, preset):
        self.act("export", preset=preset)
        return self.until(lambda state: state["export"]["kind"] != "working" or state["endMessage"])


class ReviewProcess(ReviewClient):
    """A running `nextcut review` and a client of it. Leaving the context ends the process."""

    def __init__(self, nextcut, *arguments):
        self.process = nextcut.start("review", *arguments, "--no-browser")
        line = self.process.stdout.readline()
        assert line.startswith("The review is at "), self.process.communicate()[1]
        super().__init__(line.split()[-1])

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        _, complaints = self.process.communicate(timeout=30)
        assert "Traceback" not in complaints, complaints


class FakeBrowser:
    """A stand-in for the user's browser, which records the address that a menu opens."""

    def __init__(self, folder):
        self._opened, script = folder / "opened", folder / "browser"
        script.write_text(f'#!/bin/sh\necho "$1" > "{self._opened}"\n')
        script.chmod(0o755)
        self.environment = {"BROWSER": str(script)}

    def page(self):
        """Waits until an address has been opened, and returns a client of that review."""
        address = eventually(lambda: self._opened.exists() and self._opened.read_text().strip())
        self._opened.unlink()
        self.address = address
        with _DIRECT.open(address) as reply:
            return ReviewClient(reply.url)


def frame_ranges(shots):
    return [(shot.get("name"), shot["first"], shot["end"]) for shot in shots]


def accept_first_card(review, first=None, end=None):
    """Accepts the top suggestion, trimmed to these frames if given, and returns the
    accepted shot.
    """
    id = review.wait_for_search()["cards"][0]["id"]
    if first is not None:
        review.act("trim", id=id, edge="first", frame=first)
        review.act("trim", id=id, edge="end", frame=end)
    return review.act("accept", id=id)["accepted"][-1]


def export_files(review, preset):
    """Exports the review with the named preset, and returns the paths that were written."""
    state = review.export(preset)
    assert state["exported"], state["export"]
    return [Path(state["exported"]["folder"], name) for name in state["exported"]["files"]]
