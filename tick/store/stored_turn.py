"""The stored form of a turn: a line of JSON, then its calls' results as gzipped lines of JSON."""

import asyncio
import gzip
from collections.abc import Callable, Iterable
from functools import cache

from pydantic_core import from_json, to_json

from tick.domain.answer import Turn
from tick.domain.result import ToolResult


def encode_turn(turn: Turn) -> bytes:
    """Serialise a turn without its charts, which can be drawn again from the results."""
    bare = turn.model_copy(update={"answer": turn.answer.model_copy(update={"visuals": []})})
    head = to_json(bare, exclude={"calls": {"__all__": {"result"}}})
    results = "".join(f"{_encode_result(call.result)}\n" for call in turn.calls)
    return head + b"\n" + gzip.compress(results.encode(), compresslevel=3)


async def decode_turns(turns: Iterable[bytes]) -> list[Turn]:
    # A follow-up stores again the results that it rests on, so the same line often recurs.
    decode_result = cache(_decode_result)
    return await asyncio.to_thread(lambda: [_decode_turn(turn, decode_result) for turn in turns])


def _encode_result(result: ToolResult | None) -> str:
    return result.model_dump_json(exclude_computed_fields=True) if result else "null"


def _decode_turn(stored: bytes, decode_result: Callable[[bytes], ToolResult | None]) -> Turn:
    head, _, results = stored.partition(b"\n")
    turn = from_json(head)
    for call, line in zip(turn["calls"], gzip.decompress(results).splitlines(), strict=True):
        call["result"] = decode_result(line)
    return Turn.model_validate(turn)


def _decode_result(line: bytes) -> ToolResult | None:
    return None if line == b"null" else ToolResult.model_validate_json(line)
