"""Owners' balances at the probe's block."""

import asyncio
from collections.abc import Collection

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, Outcome
from tick.chains.evm.token_context import TokenContext
from tick.domain.unread import UnreadableError


async def read_balances(context: TokenContext, owners: Collection[str]) -> dict[str, int]:
    snapshot = await context.snapshot()
    calls = (Call(context.address, erc20.BALANCE_OF(owner)) for owner in owners)
    outcomes = await asyncio.gather(*(snapshot.read(call, multicall=True) for call in calls))
    return dict(zip(owners, map(balance_in, outcomes), strict=True))


def balance_in(outcome: Outcome) -> int:
    balance: int | None = erc20.BALANCE_OF.result(outcome)
    if balance is None:
        raise UnreadableError(
            "the token does not tell a wallet's balance", "Treat it as unchecked."
        )
    return balance
