"""Drives the system's Firefox over WebDriver BiDi."""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from requirements import skip_or_fail
from waiting import TIMEOUT_SECONDS

_FIND = """[...document.querySelectorAll(%s)].find((element) =>
  element.checkVisibility() && !element.disabled && element.textContent.includes(%s))"""


class Tab:
    """A tab that takes real clicks and keys. `errors` lists what its scripts have thrown."""

    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, count(), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, address):
        self._call("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def find(self, selector, text=""):
        """Waits for an element that is shown, is enabled and holds the text, and returns it."""
        script = _FIND % (json.dumps(selector), json.dumps(text))
        request = {
            "expression": script,
            "target": {"context": self._context},
            "awaitPromise": False,
        }
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            # It fails while the tab goes to another page.
            found = self._reply("script.evaluate", request).get("result", {}).get("result", {})
            if "sharedId" in found:
                return {"sharedId": found["sharedId"]}
            time.sleep(0.1)
        raise AssertionError(f"There is no {selector} with {text!r}. Errors: {self.errors}")

    def click(self, selector, text=""):
        origin = {"type": "element", "element": self.find(selector, text)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        presses = ({"type": step, "button": 0} for step in ("pointerDown", "pointerUp"))
        self._perform("pointer", [move, *presses])

    def press(self, key):
        self._perform("key", [{"type": step, "value": key} for step in ("keyDown", "keyUp")])

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._call("input.performActions", context=self._context, actions=[source])

    def _call(self, method, **parameters):
        reply = self._reply(method, parameters)
        assert reply["type"] == "success", reply
        return reply["result"]

    def _reply(self, method, parameters):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(TIMEOUT_SECONDS))).get("id") != id:
            if message.get("params", {}).get("type") == "javascript":
                self.errors.append(message["params"]["text"])
        return message


@contextmanager
def firefox_tab(profile):
    """Runs Firefox with a new profile in that folder, and yields a tab."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        skip_or_fail("needs Firefox")
    profile.mkdir()
    options = "--headless", "--no-remote", "--remote-debugging-port=0", "--profile", profile
    with subprocess.Popen([program, *options], stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = (re.search(r"listening on (ws://\S+)", line) for line in process.stderr)
            address = next(match[1] for match in lines if match)
            with connect(f"{address}/session", proxy=None, open_timeout=TIMEOUT_SECONDS) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
            process.communicate()
