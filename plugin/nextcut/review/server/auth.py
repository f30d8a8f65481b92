"""Refuses every request that does not come from nextcut's own page."""

import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextcut.review.server.peers import is_another_users

# A POST to this, below the secret address, is answered with a new one-time address.
ONE_TIME_ROUTE = "one-time-address"
_ONE_TIME_SECONDS = 300
# Enough for the paths of some thousands of files that were picked together.
_MAX_BODY_BYTES = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob: data:; media-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    # With `no-referrer`, a browser may give its own page's origin as null.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Footage must not stay behind in the browser's folder.
    "Cache-Control": "no-store",
}


class AuthMiddleware:
    """ASGI middleware that checks each request's host, origin, size and secret token.

    The token is the first part of the path, because a cookie would go to every port of this
    computer.
    """

    def __init__(self, app: ASGIApp, port: int, start: str = "") -> None:
        """`start` is the path, below the secret, of the page that the addresses lead to."""
        self._app, self._port = app, port
        self._hosts = f"127.0.0.1:{port}", f"localhost:{port}"
        self._token = secrets.token_urlsafe(24)
        self._start = f"/{self._token}/{start}"
        self.address = f"http://{self._hosts[0]}{self._start}"
        # The `time.monotonic()` until which each one-time token works.
        self._one_time_tokens: dict[str, float] = {}

    def new_one_time_address(self) -> str:
        """Returns an address for a browser's command line, which other users can read.

        It works once, and on Linux only for this user, since another could be quicker.
        """
        token = secrets.token_urlsafe(24)
        self._one_time_tokens[token] = time.monotonic() + _ONE_TIME_SECONDS
        return f"http://{self._hosts[0]}/{token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._intercept(scope) or self._app
        await app({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)

    def _intercept(self, scope: Scope) -> Response | None:
        """Returns a refusal or a one-time address's answer, or None to let a request pass."""
        headers = Headers(scope=scope)
        if not self._is_from_own_page(headers):
            return PlainTextResponse("Only nextcut's own page may ask.", 403)
        given, _, rest = scope["path"][1:].partition("/")
        if self._redeem(given, scope["client"][1]):
            return RedirectResponse(self._start, 303)
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            return PlainTextResponse("This address does not work. Start nextcut again.", 403)
        size = int(headers.get("content-length", 0))
        if size > _MAX_BODY_BYTES or "transfer-encoding" in headers:
            return PlainTextResponse("The request is too long.", 413)
        if (scope["method"], rest) == ("POST", ONE_TIME_ROUTE):
            return PlainTextResponse(self.new_one_time_address())
        return None

    def _is_from_own_page(self, headers: Headers) -> bool:
        host, origin = headers.get("host"), headers.get("origin")
        # Another page's image or video comes with no origin, but browsers say whose it is.
        is_embedded_elsewhere = (
            headers.get("sec-fetch-site") in ("same-site", "cross-site")
            and headers.get("sec-fetch-dest") != "document"
        )
        is_own_origin = origin in (None, f"http://{host}")
        return host in self._hosts and is_own_origin and not is_embedded_elsewhere

    def _redeem(self, given: str, client_port: int) -> bool:
        """Uses up a one-time token, and returns whether it was good."""
        for token in list(self._one_time_tokens):
            if secrets.compare_digest(given.encode(), token.encode()):
                if is_another_users(client_port, self._port):
                    return False
                return time.monotonic() < self._one_time_tokens.pop(token)
        return False
