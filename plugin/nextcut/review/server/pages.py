"""Finds the page that a request is for: the server's own, or a review that the home page holds."""

from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

from nextcut.review.home.session import Home
from nextcut.review.page_state import PageState
from nextcut.review.session import Review


def find_page(request: Request) -> PageState | None:
    root: PageState = request.app.state.root
    if (id := request.path_params.get("project")) is None:
        return root
    return root.review(id) if isinstance(root, Home) else None


def page_of(request: Request) -> PageState:
    if (page := find_page(request)) is None:
        raise HTTPException(404, "This review has been closed. Reload the page to go on.")
    return page


def review_of(request: Request) -> Review[Any]:
    if not isinstance(page := page_of(request), Review):
        raise HTTPException(404)
    return page
