"""Server-sent events, with heartbeats."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Message, Send

from tick.domain.answer import Refusal
from tick.domain.errors import InputError, MalformedError, NotFoundError, TooLargeError
from tick.store.store import StoreDownError
from tick.tools.declaration import parse_object

BODY_BYTES = 64 * 1024


async def read_object(request: Request, most: int = BODY_BYTES) -> dict[str, Any]:
    _require_at_most(most, int(dict(request.scope["headers"]).get(b"content-length", 0)))
    body = b""
    async for chunk in request.stream():
        body += chunk
        _require_at_most(most, len(body))
    return parse_object(body)


def _require_at_most(most: int, size: int) -> None:
    if size > most:
        raise TooLargeError("body_too_large", f"A body has at most {most:,} bytes.")


def json_response(body: bytes) -> Response:
    return Response(body, media_type="application/json")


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


_HEARTBEAT_SECONDS = 10
_SLOW_READER_SECONDS = 30
_HEARTBEAT = {"type": "http.response.body", "body": b": ping\n\n", "more_body": True}
_UNBUFFERED = {"cache-control": "no-store", "x-accel-buffering": "no"}


def event(line: bytes, name: str | None = None) -> bytes:
    """`line` is compact JSON, which holds no line break."""
    field = f"event: {name}\n" if name else ""
    return b"%bdata: %b\n\n" % (field.encode(), line)


class EventStream(StreamingResponse):
    """sse-starlette's own tasks and cancel scopes take a sixth of a turn's CPU."""

    def __init__(self, events: AsyncGenerator[bytes]) -> None:
        super().__init__(events, headers=_UNBUFFERED, media_type="text/event-stream")
        self._events = events

    async def stream_response(self, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(_SLOW_READER_SECONDS):
                await send(message)

        async def beat() -> None:
            while True:
                await asyncio.sleep(_HEARTBEAT_SECONDS)
                await send(_HEARTBEAT)

        beating = asyncio.create_task(beat())
        try:
            with suppress(TimeoutError):
                async with aclosing(self._events):
                    await super().stream_response(send_in_time)
        finally:
            beating.cancel()
