"""Puts a model's reply together from the events of its stream."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from tick.agent.calls import Wanted
from tick.domain.answer import ModelRequest


@dataclass(frozen=True)
class Reply:
    record: ModelRequest
    tool_uses: dict[str, Wanted]
    """By the id that each result must quote."""


def reply_from(events: Iterable[Any]) -> Reply:
    """From plain JSON, since the SDK builds a typed snapshot of the message for each event."""
    blocks: dict[int, Any] = {}
    written: dict[int, str] = defaultdict(str)
    usage: dict[str, int] = defaultdict(int)
    stop_reason = None
    for event in events:
        match event:
            case {"type": "content_block_start", "index": index, "content_block": block}:
                blocks[index], written[index] = block, block.get("text", "")
            case {"index": index, "delta": {"text": more} | {"partial_json": more}}:
                written[index] += more
            case {"type": "message_delta", "delta": delta}:
                stop_reason = delta.get("stop_reason")
        counts = event.get("message", event).get("usage") or {}
        usage |= {name: count for name, count in counts.items() if count}
    if not blocks and not stop_reason:
        raise ValueError("the stream held no message")
    text = "".join(written[index] for index, block in blocks.items() if block["type"] == "text")
    record = ModelRequest(
        text=text.encode(errors="replace").decode(),
        stop_reason=stop_reason or "cut_off",
        input_tokens=usage["input_tokens"] + usage["cache_creation_input_tokens"],
        cached_tokens=usage["cache_read_input_tokens"],
        output_tokens=usage["output_tokens"],
    )
    uses = ((block, written[i]) for i, block in blocks.items() if block["type"] == "tool_use")
    return Reply(record, {block["id"]: _wanted(block, sent) for block, sent in uses})


def _wanted(block: dict[str, Any], sent: str) -> Wanted:
    arguments = from_json(sent, allow_partial=True) if sent else block["input"]
    return Wanted(block["name"], dict(arguments))
