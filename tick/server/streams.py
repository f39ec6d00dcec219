"""Server-sent events, with heartbeats, that finish before the server stops."""

from collections.abc import AsyncIterator

from sse_starlette import EventSourceResponse

DRAIN_SECONDS = 60
_HEARTBEAT_SECONDS = 10
_SLOW_READER_SECONDS = 30


def event(line: bytes, name: str | None = None) -> bytes:
    """Compact JSON is one line, so the library's search for line breaks is not needed."""
    field = f"event: {name}\n" if name else ""
    return b"%bdata: %b\n\n" % (field.encode(), line)


def event_stream(events: AsyncIterator[bytes]) -> EventSourceResponse:
    return EventSourceResponse(
        events,
        sep="\n",
        ping=_HEARTBEAT_SECONDS,
        send_timeout=_SLOW_READER_SECONDS,
        shutdown_grace_period=DRAIN_SECONDS,
    )
