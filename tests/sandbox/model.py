"""A Messages API endpoint that streams whatever its script says, under the real API's rules."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

_CHUNK = 40
_STRICT_TOOLS = 20
_OPTIONAL_PARAMETERS = 24
# The limit on the compiled grammar is unpublished, and has been hit with this many strict tools.
_GRAMMAR_TOOLS = 7
_THOUGHT = "The results say what to tell the user."
Json = dict[str, Any]


@dataclass(frozen=True)
class Scripted:
    text: str = ""
    tool_uses: Sequence[tuple[str, Json]] = ()
    stop_reason: str | None = None
    """By default `tool_use` if there are any, else `end_turn`."""


Script = Callable[[Json], Scripted | Response]
"""From a request's body to the reply, or to a raw HTTP response."""


@dataclass
class ScriptedModel:
    script: Script
    requests: list[Json] = field(default_factory=list)
    thinking_tokens: int = 0
    """If set, each reply starts with thinking blocks, which use this much of `max_tokens`."""
    _signatures: set[str] = field(default_factory=set)

    @property
    def app(self) -> Starlette:
        return Starlette(routes=[Route("/v1/messages", self._messages, methods=["POST"])])

    async def _messages(self, request: Request) -> Response:
        body = await request.json()
        self.requests.append(body)
        faults = (*_tool_faults(body), *_message_faults(body), *self._thinking_faults(body))
        reply = api_error(faults[0]) if faults else self.script(body)
        if isinstance(reply, Response):
            return reply
        signature = None
        if self.thinking_tokens:
            self._signatures.add(signature := _signature(body, len(body["messages"])))
        if self.thinking_tokens >= body["max_tokens"]:
            reply = Scripted(stop_reason="max_tokens")
        events = event_stream(reply, len(self.requests), signature)
        return Response(events, media_type="text/event-stream")

    def _thinking_faults(self, request: Json) -> Iterator[str]:
        """A reply's thinking must come back unchanged, after exactly what came before it."""
        for index, message in enumerate(request["messages"]):
            if self.thinking_tokens and message["role"] == "assistant":
                signature, content = _signature(request, index), _content(message)
                issued = _thinking(signature) if signature in self._signatures else []
                if [block for block in content if "thinking" in block["type"]] != issued:
                    yield f"messages.{index}: thinking blocks are missing, changed or misplaced"


def api_error(message: str, status: int = 400) -> Response:
    error = {"type": "invalid_request_error" if status == 400 else "api_error", "message": message}
    return JSONResponse({"type": "error", "error": error}, status)


def _tool_faults(request: Json) -> Iterator[str]:
    strict = [tool["input_schema"] for tool in request.get("tools", ()) if tool.get("strict")]
    optional = sum(len(each["properties"]) - len(each.get("required", ())) for each in strict)
    if len(strict) > _STRICT_TOOLS:
        yield "Too many strict tools"
    if optional > _OPTIONAL_PARAMETERS:
        yield "Too many optional parameters in strict tools"
    if len(strict) >= _GRAMMAR_TOOLS:
        yield "The compiled grammar is too large"


def _message_faults(request: Json) -> Iterator[str]:
    unanswered: list[str] = []
    for index, message in enumerate(request["messages"]):
        content = _content(message)
        if not content or any(b["type"] == "text" and not b["text"].strip() for b in content):
            yield f"messages.{index}: content must not be blank"
        elif "thinking" in content[-1]["type"]:
            yield f"messages.{index}: the last block cannot be thinking"
        leading = {block.get("tool_use_id") for block in content[: len(unanswered)]}
        results = sum(block["type"] == "tool_result" for block in content)
        if leading != set(unanswered) or results != len(unanswered):
            yield f"messages.{index}: must start with one tool_result for each tool_use before it"
        unanswered = [block["id"] for block in content if block["type"] == "tool_use"]
    if request["messages"][-1]["role"] != "user":
        yield "messages: the last one must be the user's"


def _content(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _signature(request: Json, index: int) -> str:
    """Binds the thinking of the message at `index` to everything before it."""
    prefix = [request.get("system"), request.get("tools"), request["messages"][:index]]
    return sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def _thinking(signature: str) -> list[Json]:
    return [
        {"type": "thinking", "thinking": _THOUGHT, "signature": signature},
        {"type": "redacted_thinking", "data": signature},
    ]


def event_stream(reply: Scripted, number: int, signature: str | None = None) -> str:
    events = _events(reply, number, signature)
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _events(reply: Scripted, number: int, signature: str | None) -> Iterator[Json]:
    message: Json = {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [],
        "stop_reason": None,
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }
    yield {"type": "message_start", "message": message}
    for index, (start, deltas) in enumerate(_blocks(reply, number, signature)):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = reply.stop_reason or ("tool_use" if reply.tool_uses else "end_turn")
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 0}}
    yield {"type": "message_stop"}


def _blocks(
    reply: Scripted, number: int, signature: str | None
) -> Iterator[tuple[Json, list[Json]]]:
    """Return the start and the deltas of each content block."""
    if signature:
        thinking, redacted = _thinking(signature)
        signed = {"type": "signature_delta", "signature": signature}
        deltas = [*_deltas("thinking_delta", "thinking", _THOUGHT), signed]
        yield thinking | {"thinking": "", "signature": ""}, deltas
        yield redacted, []
    if reply.text:
        yield {"type": "text", "text": ""}, _deltas("text_delta", "text", reply.text)
    for index, (name, arguments) in enumerate(reply.tool_uses):
        start = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": {}}
        yield start, _deltas("input_json_delta", "partial_json", json.dumps(arguments))


def _deltas(kind: str, name: str, whole: str) -> list[Json]:
    return [{"type": kind, name: whole[at : at + _CHUNK]} for at in range(0, len(whole), _CHUNK)]
