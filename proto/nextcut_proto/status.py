"""The one place where errors meet gRPC status codes and exit codes."""

from grpc import StatusCode

from nextcut_proto import errors

_STATUS_CODES: dict[type[errors.NextcutError], StatusCode] = {
    errors.BadRequestError: StatusCode.INVALID_ARGUMENT,
    errors.MissingFileError: StatusCode.NOT_FOUND,
    errors.UnreadableFileError: StatusCode.DATA_LOSS,
    errors.NothingFoundError: StatusCode.OUT_OF_RANGE,
    errors.ModelUnavailableError: StatusCode.FAILED_PRECONDITION,
    errors.StorageError: StatusCode.RESOURCE_EXHAUSTED,
    errors.CancelledError: StatusCode.CANCELLED,
    errors.EngineUnavailableError: StatusCode.UNAVAILABLE,
}
_ERRORS = {code: kind for kind, code in _STATUS_CODES.items()}


def status_code_of(error: Exception) -> StatusCode:
    return next(
        (code for kind, code in _STATUS_CODES.items() if isinstance(error, kind)),
        StatusCode.INTERNAL,
    )


def error_from_status(code: StatusCode, details: str) -> errors.NextcutError:
    return _ERRORS.get(code, errors.NextcutError)(details)


def exit_code_of(error: errors.NextcutError) -> int:
    return 2 if isinstance(error, errors.BadRequestError) else 1
