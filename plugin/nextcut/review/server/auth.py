"""Refuses every request that does not come from this review's own page."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Enough for the paths of some thousands of files that were picked together.
_MAX_BODY_BYTES = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob: data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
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

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._hosts = app, (f"127.0.0.1:{port}", f"localhost:{port}")
        self._token, self._one_time_token = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        self.address = f"http://{self._hosts[0]}/{self._token}/"
        # Other users can read a browser's command line, so the address given there works once.
        self.one_time_address = f"http://{self._hosts[0]}/{self._one_time_token}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._intercept(scope) or self._app
        await app({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)

    def _intercept(self, scope: Scope) -> Response | None:
        """Returns a refusal or the one-time address's redirect, or None to let a request pass."""
        headers = Headers(scope=scope)
        host, origin = headers.get("host"), headers.get("origin")
        if host not in self._hosts or origin not in (None, f"http://{host}"):
            return PlainTextResponse("Only the review's own page may ask.", 403)
        given = scope["path"].split("/")[1:2] or [""]
        if secrets.compare_digest(given[0].encode(), self._one_time_token.encode()):
            self._one_time_token = secrets.token_urlsafe(24)
            return RedirectResponse(f"/{self._token}/", 303)
        if not secrets.compare_digest(given[0].encode(), self._token.encode()):
            return PlainTextResponse("Open the address that nextcut printed, or run it again.", 403)
        size = int(headers.get("content-length", 0))
        if size > _MAX_BODY_BYTES or "transfer-encoding" in headers:
            return PlainTextResponse("The request is too long.", 413)
        return None
