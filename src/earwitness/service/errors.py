"""Failures as HTTP answers: the command line's error object, with a status for its code."""

import logging
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import Scope

from earwitness.base.errors import EarwitnessError, ModelError, StoreError

_log = logging.getLogger(__name__)

_CODES = {
    400: ("bad_request",),
    401: ("bad_token",),
    403: ("other_site",),
    404: ("not_found", "unknown_name", "unknown_recording"),
    405: ("wrong_method",),
    408: ("idle",),
    409: ("different_voice", "empty_store"),
    413: ("too_large", "too_long"),
    429: ("too_many_streams",),
    500: ("crash", "damaged_voiceprint", "missing_network", "other_model", "system_error"),
    503: ("busy", "store_busy", "out_of_memory"),
    507: ("disk_full",),
}
_STATUS = {code: status for status, codes in _CODES.items() for code in codes}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def explained(error: BaseException) -> EarwitnessError:
    """Whatever stopped a request, with a code. A bug is logged here."""
    if isinstance(error, HTTPException) and isinstance(error.__cause__, EarwitnessError):
        return error.__cause__  # FastAPI wraps whatever stops it from reading a body
    if isinstance(error, EarwitnessError):
        return error
    if isinstance(error, RequestValidationError | ValidationError):
        return _invalid(error.errors())
    if isinstance(error, HTTPException):
        if error.status_code == 405:
            return EarwitnessError("this route does not take that method", code="wrong_method")
        if error.status_code < 404:
            return EarwitnessError(f"the form cannot be read: {error.detail}", code="bad_request")
        return EarwitnessError("there is no such route; see /openapi.json", code="not_found")
    if isinstance(error, MemoryError):
        return EarwitnessError("there is not enough memory", code="out_of_memory")
    # An exception's own message may quote a name, so only its type and its place are logged.
    frames = "".join(traceback.format_tb(error.__traceback__))
    _log.error("crash: %s\n%s", type(error).__name__, frames)
    return EarwitnessError("the service failed unexpectedly; its log says where", code="crash")


def idle(seconds: float) -> EarwitnessError:
    return EarwitnessError(f"nothing arrived for {seconds:g} s", code="idle")


def status_of(error: EarwitnessError) -> int:
    ours = error.code in (StoreError.code, "not_writable") or isinstance(error, ModelError)
    return _STATUS.get(error.code, 500 if ours else 422)


def error_json(error: EarwitnessError, store: Path) -> dict[str, Any]:
    """The error object, which does not tell a client where the store is."""
    message = " ".join(str(error).replace(f"{store}: ", "the store: ").splitlines())
    described = {"code": error.code, "message": message, "option": error.option}
    return {"error": described, **error.to_json()}


def error_response(error: BaseException, store: Path, scope: Scope) -> JSONResponse:
    """The answer to a failed request. Its code is left in the request's scope, for the log."""
    failure = explained(error)
    status, scope["code"] = status_of(failure), failure.code
    headers = error.headers if isinstance(error, HTTPException) else None
    return JSONResponse(error_json(failure, store), status, headers or _HEADERS.get(status))


def _invalid(problems: Sequence[Mapping[str, Any]]) -> EarwitnessError:
    """The first thing that is wrong with a form. Its value is not quoted: it may be audio."""
    first = problems[0]
    field = next((each for each in first["loc"] if each not in ("body", "path")), None)
    cause = first["msg"]
    if first["type"] == "extra_forbidden":
        cause = "there is no such field"
    elif first["type"] == "missing":
        cause = "is needed"
    elif "UploadFile" in cause:
        cause = "must be an uploaded file; the service opens no path and no address"
    if field is None:
        return EarwitnessError(f"the request {cause}" if cause == "is needed" else cause)
    return EarwitnessError(f"{field}: {cause}", option=str(field))
