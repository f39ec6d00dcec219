"""A turn as bytes: a line of JSON, then its calls' results as gzipped lines of JSON."""

import asyncio
import gzip
from collections.abc import Callable, Iterable
from functools import cache

from pydantic_core import from_json, to_json

from tick.domain.answer import Turn
from tick.domain.memo import kept_with
from tick.domain.result import ToolResult


def packed(turn: Turn) -> bytes:
    """Without the answer's charts, which can be made again from the calls."""
    rest = to_json(turn, exclude={"answer": True, "calls": {"__all__": {"result"}}})
    head = b'{"answer":%b,%b\n' % (turn.answer.as_json(charts=False), rest.removeprefix(b"{"))
    return b"".join([head, *(_member(call.result) for call in turn.calls)])


async def unpacked(turns: Iterable[bytes]) -> list[Turn]:
    """Each follow-up stores again the results that it rests on, and these are parsed once."""
    parse = cache(_result)
    return await asyncio.to_thread(lambda: [_turn(stored, parse) for stored in turns])


def _turn(stored: bytes, parse: Callable[[bytes], ToolResult | None]) -> Turn:
    head, _, members = stored.partition(b"\n")
    turn = from_json(head)
    for call, line in zip(turn["calls"], gzip.decompress(members).splitlines(), strict=True):
        call["result"] = parse(line)
    return Turn.model_validate(turn)


def _result(line: bytes) -> ToolResult | None:
    return None if line == b"null" else ToolResult.model_validate_json(line)


def _member(result: ToolResult | None) -> bytes:
    """Gzip's members can be joined, so a result that many turns share is compressed once."""

    def compress() -> bytes:
        text = result.model_dump_json(exclude_computed_fields=True) if result else "null"
        return gzip.compress(f"{text}\n".encode(), compresslevel=3)

    return kept_with(result, "stored", compress) if result else compress()
