"""Server-sent events, with heartbeats, that finish before the server stops."""

from collections.abc import AsyncIterator

from sse_starlette import EventSourceResponse, ServerSentEvent

DRAIN_SECONDS = 60
_HEARTBEAT_SECONDS = 10
_SLOW_READER_SECONDS = 30


def event(data: str, name: str | None = None) -> bytes:
    return ServerSentEvent(data, event=name, sep="\n").encode()


def event_stream(events: AsyncIterator[bytes]) -> EventSourceResponse:
    return EventSourceResponse(
        events,
        sep="\n",
        ping=_HEARTBEAT_SECONDS,
        send_timeout=_SLOW_READER_SECONDS,
        shutdown_grace_period=DRAIN_SECONDS,
    )
