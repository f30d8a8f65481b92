"""Checks a stories request, and explains why one has no result."""

from nextcut_engine.recording.composition import Composition
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError, NothingFoundError
from nextcut_proto.time import format_clock
from nextcut_proto.values import StoriesRequest

MAX_COUNT = 1000


def check_request(recording: Composition, request: StoriesRequest) -> None:
    """Raises if the request cannot be met, before any time is spent on analysis."""
    min_seconds, max_seconds = request.shortest_seconds, request.longest_seconds
    if request.for_captions and not recording.has_picture:
        raise BadRequestError("has no picture.", path=recording.source.path, code=Code.NO_VIDEO)
    if request.top == 0 or (max_seconds is not None and max_seconds < max(min_seconds or 0, 1)):
        raise BadRequestError("Ask for at least one story, of at least one second.")
    if request.count is not None:
        _check_count(request.count, has_length=bool(min_seconds or max_seconds))
    if min_seconds and 0 < recording.duration < min_seconds:
        raise NothingFoundError(
            f"lasts only {format_clock(recording.duration)}.",
            code=Code.LENGTH_TOO_LONG,
            path=recording.source.path,
        )


def _check_count(count: int, has_length: bool) -> None:
    if not 1 <= count <= MAX_COUNT:
        reason = f"give a whole number from 1 to {MAX_COUNT:,}."
        raise BadRequestError(reason, option="count", value=str(count))
    if has_length:
        reason = "is for chapters, so it cannot be combined with a length, which is for shorts."
        raise BadRequestError(reason, code=Code.COUNT_WITH_LENGTH, option="count", value=str(count))


def empty_recording_error(recording: Composition) -> NothingFoundError:
    """Returns the error for a recording that is dead air throughout."""
    path = recording.source.path
    if recording.skipped and not recording.files:
        first = recording.skipped[0]
        return NothingFoundError(
            f"none of its clips can be read. {first.path}: {first.reason}",
            path=path,
            code=first.code,
        )
    return NothingFoundError(
        "has no usable audio or video: it is silent, and black or only text.", path=path
    )


def no_stories_error(recording: Composition, request: StoriesRequest) -> NothingFoundError:
    """Returns the error for a recording that has content, but no story that fits the request."""
    if request.shortest_seconds or request.longest_seconds:
        return NothingFoundError(
            "holds no passage of that length with whole sentences and no dead air.",
            code=Code.LENGTH_TOO_NARROW,
            path=recording.source.path,
        )
    return NothingFoundError(
        "the model found no story in it.",
        code=Code.ALL_BACKGROUND,
        path=recording.source.path,
    )
