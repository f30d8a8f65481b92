"""The HTTP routes of a page: its files, its state, its actions and what it has written."""

from pathlib import Path, PurePath
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from nextcut.files.output import VIDEO_SUFFIX
from nextcut.review.home.session import Home
from nextcut.review.page_state import PageState, ShortText
from nextcut.review.picker import BrowseRequest, browse
from nextcut.review.server import previews
from nextcut.review.server.pages import find_page, page_of, review_of
from nextcut.review.server.responses import error_response, json_response
from nextcut_proto.errors import NextcutError

_PAGE = Path(__file__).parents[1] / "page"
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLL_SECONDS = 10
_ARGUMENTS = TypeAdapter(dict[str, Any])


class _StateQuery(BaseModel):
    after: int = -1
    tab: ShortText = ""


def create_app(root: PageState) -> Starlette:
    """Returns the application for one review, or for the home page with its reviews below it."""
    routes = [
        Route("/state", _state),
        Route("/leave", _leave, methods=["POST"]),
        Route("/act/{name}", _act, methods=["POST"]),
        Route("/browse", _browse, methods=["POST"]),
        Route("/finished/{id}", _finished_video),
        Route("/thumbnail/{id}", _thumbnail),
        Route("/outline", _outline),
        *previews.ROUTES,
        Route("/", _index),
        Route("/{name:path}", _file),
    ]
    app = Starlette(
        routes=[Mount("/project/{project}", routes=routes), *routes],
        exception_handlers=dict.fromkeys((NextcutError, OSError, ValidationError), error_response),
    )
    app.state.root = root
    # Read once, so that an upgrade cannot give this server the page of another release.
    app.state.files = {f.relative_to(_PAGE).as_posix(): f.read_bytes() for f in _PAGE.rglob("*.*")}
    return app


def _index(request: Request) -> Response:
    if (page := find_page(request)) is None:
        # The home page opens the project that its address names.
        return RedirectResponse(f"../../#{request.path_params['project']}", 303)
    return _file(request, "home/index.html" if isinstance(page, Home) else "index.html")


def _file(request: Request, name: str = "") -> Response:
    name = name or request.path_params["name"]
    if (data := request.app.state.files.get(name)) is None:
        raise HTTPException(404)
    return Response(data, media_type=_MEDIA_TYPES.get(PurePath(name).suffix))


def _state(request: Request) -> Response:
    """Answers a long poll, as soon as the state has changed."""
    query = _StateQuery.model_validate(dict(request.query_params))
    (page := page_of(request)).note_tab(query.tab)
    return json_response(page.state(query.after, _POLL_SECONDS))


def _leave(request: Request) -> Response:
    tab = _StateQuery.model_validate(dict(request.query_params)).tab
    page_of(request).note_tab(tab, is_closing=True)
    return Response(status_code=204)


async def _act(request: Request) -> Response:
    arguments = _ARGUMENTS.validate_json(await request.body())

    def act() -> Response:
        (page := page_of(request)).act(request.path_params["name"], arguments)
        return json_response(page.state())

    return await run_in_threadpool(act)


async def _browse(request: Request) -> Response:
    wanted = BrowseRequest.model_validate_json(await request.body())
    return json_response(await run_in_threadpool(browse, wanted))


def _finished_video(request: Request) -> Response:
    """Responds with a video that nextcut wrote, but not with a link that has taken its place."""
    path = page_of(request).finished_files.get(request.path_params["id"])
    if not path or path.suffix.lower() != VIDEO_SUFFIX or path.is_symlink() or not path.is_file():
        raise HTTPException(404)
    return FileResponse(path, media_type="video/mp4")


def _thumbnail(request: Request) -> Response:
    page = page_of(request)
    if not (isinstance(page, Home) and (jpeg := page.thumbnail(request.path_params["id"]))):
        raise HTTPException(404)
    return Response(jpeg, media_type="image/jpeg")


def _outline(request: Request) -> Response:
    return json_response(review_of(request).outline())
