"""Reads the liquidity positions of a pool that issues no LP token."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from construct import Construct

from tick.chains.solana.addresses import key_bytes
from tick.chains.solana.layout import parse
from tick.chains.solana.rpc.client import AccountInfo, SolanaRpc
from tick.chains.solana.venues.pool import LpPosition
from tick.chains.solana.venues.venue import PoolAccount, account_discriminators
from tick.domain.unread import UnreadableError

_ROOT_STEP = Decimal("1.0001").sqrt()
_MAX_TICK = 443_636


@dataclass(frozen=True)
class PositionAccounts:
    """Where a venue keeps its positions."""

    account_type: str
    pool_offset: int
    part: range
    """The bytes that are fetched. The layout counts from the first of them."""
    layout: Construct
    most: int = 3_000

    async def read(self, state: PoolAccount, rpc: SolanaRpc) -> dict[str, Any]:
        """Scan for a pool's positions, and return them by address.

        Shares are measured against the vaults, so what a partial scan misses stays unread.
        """
        holding = {
            0: account_discriminators(self.account_type)[0],
            self.pool_offset: key_bytes(state.address),
        }
        accounts = (await rpc.scan(state.venue.program, holding, self.part)).found
        if len(accounts) > self.most:
            raise UnreadableError(
                "its liquidity is in more positions than Tick reads",
                "Check it elsewhere before you trade.",
            )
        return await asyncio.to_thread(self._parsed, accounts)

    async def in_ranges(self, state: PoolAccount, rpc: SolanaRpc) -> list[LpPosition]:
        """Read positions that each have an NFT, and liquidity between two ticks."""
        listed = (await self.read(state, rpc)).values()
        return await asyncio.to_thread(
            lambda: [_in_range(state.fields, each) for each in listed if each.liquidity]
        )

    def _parsed(self, accounts: Mapping[str, AccountInfo]) -> dict[str, Any]:
        parsed = {address: parse(self.layout, each.data) for address, each in accounts.items()}
        return {address: fields for address, fields in parsed.items() if fields}


def _in_range(pool: Any, position: Any) -> LpPosition:
    low, high = (_ROOT_STEP ** max(-_MAX_TICK, min(tick, _MAX_TICK)) for tick in position.ticks)
    root = min(max(Decimal(pool.root_price) / 2**64, low), high)
    first, second = 1 / root - 1 / high, max(root - low, Decimal(0))
    amounts = {pool.first_mint: first, pool.second_mint: second}
    return LpPosition(
        {m: int(position.liquidity * each) for m, each in amounts.items()}, position.nft
    )
