"""Logging as JSON lines: one line for each request, and the request's id on every line."""

import logging
import random
import time
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_log = logging.getLogger("tick.requests")
_request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "tick.server.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"tick": {"level": "INFO"}},
}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info and record.exc_info[1]
        line = {
            "levelname": record.levelname,
            "name": record.name,
            "message": record.getMessage().encode(errors="replace"),
            **getattr(record, "fields", {}),
            **({"exc_info": _traceback(error)} if error else {}),
            "timestamp": datetime.now(UTC),
            "request_id": _request_id.get(),
        }
        return to_json(line).decode()


def _traceback(error: BaseException) -> str:
    """Format a traceback without the exception's message, which may quote a user or a URL."""
    own = "".join([*traceback.format_tb(error.__traceback__), type(error).__name__])
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    return "\n".join([own, *map(_traceback, inner)])


class RequestLog:
    """Middleware that gives each request an id and logs how it ended."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request_id, started, status = random.randbytes(8).hex(), time.monotonic(), 500
        _request_id.set(request_id)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        try:
            return await self._app(scope, receive, send_with_id)
        finally:
            fields = {
                "method": scope["method"],
                # Not the path, which may hold the id of a receipt or a conversation.
                "route": getattr(scope.get("route"), "path", None),
                "status": status,
                "milliseconds": round((time.monotonic() - started) * 1000),
            }
            _log.info("request", extra={"fields": fields})
