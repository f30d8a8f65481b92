"""Keeps to one home page for each user: a second start shows the one that is running.

Its address holds the secret, so it is in a file that only the user can read. That file is valid
only while the server holds its lock, since another program may take the port afterwards.
"""

import json
import time
import urllib.request
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from nextcut.client.engine import Engine
from nextcut.review.home.session import Home
from nextcut.review.server.auth import ONE_TIME_ROUTE
from nextcut.review.server.run import serve
from nextcut_proto.atomic import delete_file, write_atomically
from nextcut_proto.errors import NextcutError
from nextcut_proto.home import run_folder
from nextcut_proto.version import build_version

_WAIT_SECONDS = 30
# A proxy named in the environment must not see the secret.
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def show_home(
    engine: Engine,
    on_address: Callable[[str, bool], None],
    open_browser: bool = True,
    end_with_page: bool = False,
) -> None:
    """Shows the running home page and returns, or else serves one until it ends.

    `on_address` is called with its address, and with whether this process serves it.
    """
    lock = _home_lock()
    for _ in _tries_until_taken(lock):
        # It may be starting or ending.
        with suppress(OSError):
            if address := _running_address():
                one_time_address = _fetch(address + ONE_TIME_ROUTE, b"{}")
                on_address(address, False)
                if open_browser:
                    webbrowser.open(one_time_address)
                return

    def publish(address: str) -> None:
        facts = {"address": address, "version": build_version()}
        write_atomically(_address_file(), json.dumps(facts).encode(), mode=0o600)
        on_address(address, True)

    try:
        serve(Home(engine), publish, open_browser, end_with_page)
    finally:
        with suppress(OSError):
            _address_file().unlink()
        lock.release()


def end_home() -> bool:
    """Ends the home page, even if it has work, and returns whether one was running."""
    lock, was_running = _home_lock(), False
    for _ in _tries_until_taken(lock):
        was_running = True
        with suppress(OSError):
            _fetch(f"{json.loads(_address_file().read_bytes())['address']}act/quit", b"{}")
    lock.release()
    return was_running


def _home_lock() -> FileLock:
    return FileLock(run_folder() / "home.lock")


def _tries_until_taken(lock: FileLock) -> Iterator[None]:
    """Yields each time that another process has the lock, and ends once this one has it."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while not _take(lock):
        yield
        if time.monotonic() > deadline:
            raise NextcutError("nextcut is running already, but does not answer. End its process.")
        time.sleep(0.1)


def _take(lock: FileLock) -> bool:
    """Takes the lock if it is free, and deletes a dead server's address before anyone reads it."""
    with FileLock(run_folder() / "home-start.lock"), suppress(Timeout):
        lock.acquire(blocking=False)
        delete_file(_address_file())
        return True
    return False


def _running_address() -> str | None:
    """Returns the running home page's address, or None if that is ending.

    One of another release is asked to end, which it does unless it has work.
    """
    facts = json.loads(_address_file().read_bytes())
    address: str = facts["address"]
    if facts["version"] != build_version():
        _fetch(f"{address}act/quit_if_idle", b"{}")
    # This also tells it to wait for the tab, even if its last one has just been closed.
    return None if json.loads(_fetch(f"{address}state"))["endMessage"] else address


def _fetch(address: str, body: bytes | None = None) -> str:
    with _DIRECT.open(address, body, timeout=10) as reply:
        text: str = reply.read().decode()
    return text


def _address_file() -> Path:
    return run_folder() / "home.json"
