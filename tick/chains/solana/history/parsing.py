"""From a node's rows to transactions, each boiled down by `parse` to what its reader keeps."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from tick.chains.solana.rpc.history import SolanaHistory
from tick.chains.solana.rpc.transaction import RawTransaction
from tick.sources.jsonrpc import NODE
from tick.sources.transport import misshapen

T = TypeVar("T")


async def read_one(calls: SolanaHistory, signature: str, parse: Callable[[RawTransaction], T]) -> T:
    def checked(raw: RawTransaction) -> T:
        if raw.signature != signature:
            raise misshapen(NODE)
        return parse(raw)

    return parsed([await calls.transaction(signature)], checked)[0]


def parsed(rows: Iterable[Any], parse: Callable[[RawTransaction], T]) -> list[T]:
    try:
        return [parse(RawTransaction.model_validate(row)) for row in rows]
    except ValueError:
        raise misshapen(NODE) from None
