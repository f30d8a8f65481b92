"""Builds the server's responses."""

import json

from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import Response

from nextcut.review.messages import MESSAGES
from nextcut_proto.errors import NextcutError


def json_response(value: object, status: int = 200) -> Response:
    # As ASCII, since a file's name may not be valid text.
    return Response(json.dumps(value), status, media_type="application/json")


def bytes_response(data: bytes) -> Response:
    return Response(data, media_type="application/octet-stream")


def error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        return json_response({"error": error.errors()[0]["msg"]}, 400)
    assert isinstance(error, NextcutError | OSError)
    return json_response({"error": MESSAGES.error(error)}, 400)
