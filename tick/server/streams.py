"""Server-sent events, with heartbeats."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from starlette.responses import StreamingResponse
from starlette.types import Message, Send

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
