"""One JSON line for each request, and the request's id on every other line."""

import asyncio
import logging
import random
import sys
import time
import traceback
from contextlib import suppress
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
    "formatters": {"json": {"()": "tick.server.logs.LineFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"tick": {"level": "INFO"}},
}


class LineFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info and record.exc_info[1]
        fields = {"exc_info": _trace(error)} if error else {}
        message = record.getMessage().encode(errors="replace")
        return _line(record.levelname, record.name, message, fields)


def _line(level: str, name: str, message: bytes, fields: dict[str, Any]) -> str:
    line = {"levelname": level, "name": name, "message": message, **fields}
    line["timestamp"], line["request_id"] = datetime.now(UTC), _request_id.get()
    return to_json(line).decode()


def _trace(error: BaseException) -> str:
    """Without the exception's own words, which may quote a message or a URL."""
    own = "".join([*traceback.format_tb(error.__traceback__), type(error).__name__])
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    return "\n".join([own, *map(_trace, inner)])


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._lines: list[str] = []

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
            # The route's pattern, since paths hold the ids of receipts and conversations.
            fields = {
                "method": scope["method"],
                "route": getattr(scope.get("route"), "path", None),
                "status": status,
                "milliseconds": round((time.monotonic() - started) * 1000),
            }
            if _log.isEnabledFor(logging.INFO):
                if not self._lines:
                    asyncio.get_running_loop().call_soon(self._write)
                self._lines.append(_line("INFO", _log.name, b"request", fields) + "\n")

    def _write(self) -> None:
        """A record and a write for each request would cost a sixth of a cached check."""
        lines, self._lines = self._lines, []
        with suppress(OSError):
            sys.stderr.write("".join(lines))
