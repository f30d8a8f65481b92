"""The HTTP routes of a review: the page's files, the state, the actions and the previews."""

import asyncio
import json
import struct
import time
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nextcut.client.engine import Engine
from nextcut.review.messages import MESSAGES
from nextcut.review.picker import BrowseRequest, browse
from nextcut.review.preview import PreviewSource
from nextcut.review.session import Review
from nextcut_proto.errors import NextcutError
from nextcut_proto.time import Span
from nextcut_proto.values import CutsRequest, PreviewRequest

Reply = TypeVar("Reply")

_PAGE = Path(__file__).parents[1] / "page"
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLL_SECONDS = 10
_ARGUMENTS = TypeAdapter(dict[str, Any])


class _FramesQuery(BaseModel):
    """Asks for `count` frames from `first` on, `step` apart and at most `height` pixels high."""

    first: Annotated[int, Field(ge=0, lt=10**9)]
    count: Annotated[int, Field(ge=1, le=600)]
    step: Annotated[int, Field(ge=1, lt=10**6)] = 1
    height: Annotated[int, Field(ge=16, le=1080)]
    # How many seconds early a frame may be, so that the engine can use a keyframe instead.
    slack: Annotated[int, Field(ge=0, lt=10**6)] = 0


class _SpanQuery(BaseModel):
    """Asks for a span of a source, in whole seconds."""

    start: Annotated[int, Field(ge=0, lt=10**7)]
    seconds: Annotated[int, Field(ge=1, le=60)]

    @property
    def span(self) -> Span:
        return Span(Fraction(self.start), Fraction(self.start + self.seconds))


class _StateQuery(BaseModel):
    after: int = -1


class ReviewApp(Starlette):
    """The ASGI application that serves one review."""

    def __init__(self, review: Review[Any]) -> None:
        routes = [
            Route("/state", self._state),
            Route("/outline", self._outline),
            Route("/browse", _browse, methods=["POST"]),
            Route("/leave", self._leave, methods=["POST"]),
            Route("/act/{name}", self._act, methods=["POST"]),
            Route("/frames/{preview}", self._frames),
            Route("/audio/{preview}", self._audio),
            Route("/cuts/{preview}", self._cuts),
            Route("/{name:path}", self._file),
        ]
        handlers = dict.fromkeys((NextcutError, OSError, ValidationError), _error_response)
        super().__init__(routes=routes, exception_handlers=handlers)
        self._review = review
        self._files = {
            file.relative_to(_PAGE).as_posix(): file.read_bytes() for file in _PAGE.rglob("*.*")
        }
        # When a page last polled, and whether one has since said that it is closing.
        self.last_poll_time, self.is_page_closed = time.monotonic(), False

    def _file(self, request: Request) -> Response:
        name = request.path_params["name"] or "index.html"
        if name not in self._files:
            raise HTTPException(404)
        return Response(self._files[name], media_type=_MEDIA_TYPES.get(PurePath(name).suffix))

    def _state(self, request: Request) -> Response:
        """Answers a long poll, as soon as the state has changed."""
        self.last_poll_time, self.is_page_closed = time.monotonic(), False
        after = _StateQuery.model_validate(dict(request.query_params)).after
        return _json(self._review.state(after, _POLL_SECONDS))

    def _outline(self, request: Request) -> Response:
        return _json(self._review.outline())

    def _leave(self, request: Request) -> Response:
        """Notes that the page is closing. The next poll, as after a reload, takes that back."""
        self.last_poll_time, self.is_page_closed = time.monotonic(), True
        return Response(status_code=204)

    async def _act(self, request: Request) -> Response:
        arguments = _ARGUMENTS.validate_json(await request.body())

        def act() -> Response:
            self._review.act(request.path_params["name"], arguments)
            return _json(self._review.state())

        return await run_in_threadpool(act)

    async def _frames(self, request: Request) -> Response:
        """Responds with JPEGs, each preceded by its length in four little-endian bytes."""
        preview = await self._preview(request)
        query = _FramesQuery.model_validate(dict(request.query_params))
        frames = range(query.first, query.first + query.count * query.step, query.step)
        times = tuple(
            min(frame, max(0, preview.frame_count - 1)) / preview.rate for frame in frames
        )
        source = preview.source_within(Span(times[0], times[-1] + 1 / preview.rate))
        message = PreviewRequest(source, times, query.height, Fraction(query.slack))
        result = await _call_until_disconnect(
            request, self._review.engine.fork(), lambda engine: engine.preview(message)
        )
        return _bytes(b"".join(struct.pack("<I", len(jpeg)) + jpeg for jpeg in result.images))

    async def _audio(self, request: Request) -> Response:
        """Responds with interleaved 16-bit stereo samples at 48 kHz."""
        span = _SpanQuery.model_validate(dict(request.query_params)).span
        message = PreviewRequest((await self._preview(request)).source_within(span), audio=span)
        result = await _call_until_disconnect(
            request, self._review.engine.fork(), lambda engine: engine.preview(message)
        )
        return _bytes(result.audio)

    async def _cuts(self, request: Request) -> Response:
        """Responds with the cuts and the gradual transitions in a span, as frame numbers."""
        preview = await self._preview(request)
        span = _SpanQuery.model_validate(dict(request.query_params)).span
        message = CutsRequest(preview.source, span)
        result = await _call_until_disconnect(
            request, self._review.engine.fork(), lambda engine: engine.find_cuts(message)
        )
        # A story ends where a transition starts, and has its first frame where that ends.
        return _json(
            [
                {"end": preview.frame_at(cut.start), "first": preview.frame_at(cut.end)}
                for cut in result.transitions
            ]
        )

    async def _preview(self, request: Request) -> PreviewSource:
        id = request.path_params["preview"]
        if (preview := await run_in_threadpool(self._review.previews.get, id)) is None:
            raise HTTPException(404)
        return preview


async def _browse(request: Request) -> Response:
    wanted = BrowseRequest.model_validate_json(await request.body())
    return _json(await run_in_threadpool(browse, wanted))


async def _call_until_disconnect(
    request: Request, engine: Engine, call: Callable[[Engine], Reply]
) -> Reply:
    """Calls the engine in a thread, and cancels the call if the page disconnects.

    The page does that when the user has scrubbed on, so the engine stops decoding unwanted frames.
    """

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        engine.cancel()

    watcher = asyncio.create_task(watch())
    try:
        return await run_in_threadpool(call, engine)
    finally:
        watcher.cancel()
        engine.cancel()


def _json(value: object, status: int = 200) -> Response:
    # As ASCII, since a file's name may not be valid text.
    return Response(json.dumps(value), status, media_type="application/json")


def _bytes(data: bytes) -> Response:
    return Response(data, media_type="application/octet-stream")


def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        return _json({"error": error.errors()[0]["msg"]}, 400)
    assert isinstance(error, NextcutError | OSError)
    return _json({"error": MESSAGES.error(error)}, 400)
