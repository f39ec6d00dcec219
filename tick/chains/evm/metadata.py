"""A token's name, symbol, decimals and supply. Any of them may be missing or odd."""

import asyncio

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.rpc.calls import Call
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.token_context import TokenContext
from tick.chains.shared_reads import once
from tick.domain.token import Token

_LONGEST_TEXT_BYTES = 1_024


@once
async def read_metadata(context: TokenContext) -> Token:
    snapshot = await context.snapshot()
    _, name, symbol, decimals, supply = await asyncio.gather(
        context.code(),
        _text(snapshot, context.address, erc20.NAME),
        _text(snapshot, context.address, erc20.SYMBOL),
        snapshot.view(context.address, erc20.DECIMALS),
        snapshot.view(context.address, erc20.TOTAL_SUPPLY),
    )
    return Token(
        context.chain.name, context.address, snapshot.source, name, symbol, decimals, supply
    )


async def _text(snapshot: Snapshot, token: str, getter: Function) -> str | None:
    outcome = await snapshot.read(Call(token, getter()))
    # Early tokens such as MKR return one padded word in place of a string.
    raw: bytes = outcome.data if len(outcome.data) == 32 else getter.result(outcome) or b""
    return raw[:_LONGEST_TEXT_BYTES].decode(errors="replace").strip("\0").strip() or None
