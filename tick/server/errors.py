"""Every failure in the one error shape."""

from http import HTTPStatus

from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from tick.domain.answer import Refusal
from tick.domain.errors import InputError, MalformedError, NotFoundError, TooLargeError
from tick.store.store import StoreDownError

HANDLED = (InputError, HTTPException, StoreDownError, ClientDisconnect, Exception)
_STATUSES = {MalformedError: 400, NotFoundError: 404, TooLargeError: 413}


class ErrorBody(BaseModel):
    error: Refusal


def _body(code: str, message: str) -> dict[str, dict[str, str]]:
    return {"error": {"code": code, "message": message.encode(errors="replace").decode()}}


INTERNAL = _body("internal_error", "Tick failed to answer. Try again.")


async def error_response(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, InputError):
        status = next((s for kind, s in _STATUSES.items() if isinstance(error, kind)), 422)
        return JSONResponse(_body(error.code, str(error)), status)
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        return JSONResponse(_body(code, error.detail), error.status_code, error.headers)
    if isinstance(error, StoreDownError):
        return JSONResponse(_body("store_down", "The store is not answering. Try again."), 503)
    if isinstance(error, ClientDisconnect):
        return JSONResponse(_body("cut_off", "The body was cut off."), 400)
    return JSONResponse(INTERNAL, 500)
