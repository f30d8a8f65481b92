"""Serves a page on loopback, and shows it in the user's browser."""

import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable

import uvicorn

from nextcut.review.page_state import PageState
from nextcut.review.server.app import create_app
from nextcut.review.server.auth import AuthMiddleware

_ENDED = "nextcut has stopped. Your choices are saved: start it again to go on."

_SWITCH_SECONDS = 0.0005
# A page that is between two polls needs this long to fetch the message that it has ended.
_LINGER_SECONDS = 0.3


def serve(
    page: PageState,
    on_address: Callable[[str], None],
    open_browser: bool = True,
    end_with_page: bool = False,
    start: str = "",
) -> None:
    """Serves the home page or a lone review until it has ended.

    `on_address` is called with the address to open, whose path below the page's is `start`. With
    `end_with_page`, it also ends once no tab is open and no job runs.
    """
    # A request gives up the interpreter at every read and write, and must get it back soon from a
    # job that is building a long timeline.
    sys.setswitchinterval(_SWITCH_SECONDS)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        auth = AuthMiddleware(create_app(page), listener.getsockname()[1], start)
        config = uvicorn.Config(
            auth,
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            page.begin()
            if end_with_page:
                # A tab is on its way.
                page.note_tab()
            on_address(auth.address)
            if open_browser:
                # Some browsers' commands return only when their window is closed.
                address = auth.new_one_time_address()
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            while not page.end_message and (page.is_in_use or not end_with_page):
                time.sleep(0.1)
                page.supervise()
        finally:
            page.close(_ENDED)
            time.sleep(_LINGER_SECONDS)
            server.should_exit = True
            thread.join(5)
