"""A Messages API endpoint that streams whatever its script says."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_CHUNK = 40


@dataclass(frozen=True)
class Scripted:
    text: str = ""
    tool_uses: Sequence[tuple[str, dict[str, Any]]] = ()
    stop_reason: str | None = None
    """By default `tool_use` if there are any, else `end_turn`."""


Script = Callable[[dict[str, Any]], Scripted | Response]
"""From a request's body to the reply, or to a raw HTTP response."""


@dataclass
class ScriptedModel:
    script: Script
    requests: list[dict[str, Any]] = field(default_factory=list)

    @property
    def app(self) -> Starlette:
        return Starlette(routes=[Route("/v1/messages", self._messages, methods=["POST"])])

    async def _messages(self, request: Request) -> Response:
        self.requests.append(await request.json())
        reply = self.script(self.requests[-1])
        if isinstance(reply, Response):
            return reply
        return Response(event_stream(reply, len(self.requests)), media_type="text/event-stream")


def event_stream(reply: Scripted, number: int) -> str:
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(reply, number))


def _events(reply: Scripted, number: int) -> Iterator[dict[str, Any]]:
    message: dict[str, Any] = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "stop_reason": None,
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }
    yield {"type": "message_start", "message": message}
    for index, (start, kind, name, whole) in enumerate(_blocks(reply, number)):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for at in range(0, len(whole), _CHUNK):
            delta = {"type": kind, name: whole[at : at + _CHUNK]}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = reply.stop_reason or ("tool_use" if reply.tool_uses else "end_turn")
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 0}}
    yield {"type": "message_stop"}


def _blocks(reply: Scripted, number: int) -> Iterator[tuple[dict[str, Any], str, str, str]]:
    if reply.text:
        yield {"type": "text", "text": ""}, "text_delta", "text", reply.text
    for index, (name, arguments) in enumerate(reply.tool_uses):
        start = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": {}}
        yield start, "input_json_delta", "partial_json", json.dumps(arguments)
