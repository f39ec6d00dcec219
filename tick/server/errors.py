"""Every failure in the one error shape."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from tick.domain.errors import InputError, MalformedError, NotFoundError, TooLargeError

INTERNAL = {"error": {"code": "internal_error", "message": "Tick failed to answer. Try again."}}


_STATUSES = {MalformedError: 400, NotFoundError: 404, TooLargeError: 413}


async def error_response(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, InputError):
        status = next((s for kind, s in _STATUSES.items() if isinstance(error, kind)), 422)
        return JSONResponse({"error": {"code": error.code, "message": str(error)}}, status)
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        body = {"error": {"code": code, "message": error.detail}}
        return JSONResponse(body, error.status_code, error.headers)
    return JSONResponse(INTERNAL, 500)
