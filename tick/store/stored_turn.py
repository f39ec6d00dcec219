"""A turn as bytes: a line of JSON, then its calls' results as gzipped lines of JSON."""

import gzip

from pydantic_core import from_json

from tick.domain.answer import Turn
from tick.domain.memo import kept_with
from tick.domain.result import ToolResult


def packed(turn: Turn) -> bytes:
    head = turn.model_dump_json(exclude={"calls": {"__all__": {"result"}}})
    return b"".join([head.encode(), b"\n", *(_member(call.result) for call in turn.calls)])


def unpacked(stored: bytes) -> Turn:
    head, _, members = stored.partition(b"\n")
    turn = from_json(head)
    for call, result in zip(turn["calls"], gzip.decompress(members).splitlines(), strict=True):
        call["result"] = from_json(result)
    return Turn.model_validate(turn)


def _member(result: ToolResult | None) -> bytes:
    """Gzip's members can be joined, so a result that many turns share is compressed once."""

    def compress() -> bytes:
        text = result.model_dump_json(exclude_computed_fields=True) if result else "null"
        return gzip.compress(f"{text}\n".encode(), compresslevel=3)

    return kept_with(result, "stored", compress) if result else compress()
