"""The routes that give a review's page its images, its audio and the cuts."""

import asyncio
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from nextcut.client.engine import Engine
from nextcut.review.preview import PreviewSource
from nextcut.review.server.pages import review_of
from nextcut.review.server.responses import bytes_response, json_response
from nextcut_proto.time import Span
from nextcut_proto.values import CutsRequest, PreviewRequest

Reply = TypeVar("Reply")

_WATCH_SECONDS = 0.02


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


async def _frames(request: Request) -> Response:
    """Responds with JPEGs, each preceded by its length in four little-endian bytes."""
    preview = await _preview(request)
    query = _FramesQuery.model_validate(dict(request.query_params))
    frames = range(query.first, query.first + query.count * query.step, query.step)
    times = tuple(min(frame, max(0, preview.frame_count - 1)) / preview.rate for frame in frames)
    draw = partial(preview.images, times, query.height, Fraction(query.slack))
    result = await _call_until_disconnect(request, draw)
    return bytes_response(b"".join(struct.pack("<I", len(jpeg)) + jpeg for jpeg in result.images))


async def _audio(request: Request) -> Response:
    """Responds with interleaved 16-bit stereo samples at 48 kHz."""
    span = _SpanQuery.model_validate(dict(request.query_params)).span
    message = PreviewRequest((await _preview(request)).source_within(span), audio=span)
    result = await _call_until_disconnect(request, lambda engine: engine.preview(message))
    return bytes_response(result.audio)


async def _cuts(request: Request) -> Response:
    """Responds with the cuts and the gradual transitions in a span, as frame numbers."""
    preview = await _preview(request)
    span = _SpanQuery.model_validate(dict(request.query_params)).span
    message = CutsRequest(preview.source, span)
    result = await _call_until_disconnect(request, lambda engine: engine.find_cuts(message))
    # A story ends where a transition starts, and has its first frame where that ends.
    return json_response(
        [
            {"end": preview.frame_at(cut.start), "first": preview.frame_at(cut.end)}
            for cut in result.transitions
        ]
    )


async def _preview(request: Request) -> PreviewSource:
    previews, id = review_of(request).previews, request.path_params["preview"]
    if (preview := await run_in_threadpool(previews.get, id)) is None:
        raise HTTPException(404)
    return preview


async def _call_until_disconnect(request: Request, call: Callable[[Engine], Reply]) -> Reply:
    """Calls the engine in a thread, and cancels the call if the page disconnects.

    The page does that when the user has scrubbed on, so the engine stops decoding unwanted frames.
    The review's end cancels it too, or it would hold up the server's.
    """
    review = review_of(request)
    engine = review.engine.fork()

    async def watch() -> None:
        while not (review.end_message or await request.is_disconnected()):
            await asyncio.sleep(_WATCH_SECONDS)
        engine.cancel()

    watcher = asyncio.create_task(watch())
    try:
        return await run_in_threadpool(call, engine)
    finally:
        watcher.cancel()
        engine.cancel()


ROUTES = (
    Route("/frames/{preview}", _frames),
    Route("/audio/{preview}", _audio),
    Route("/cuts/{preview}", _cuts),
)
