"""JSON in and out."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from tick.domain.errors import TooLargeError
from tick.tools.arguments import parse_object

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
