"""Reads a Robinhood stock token's multiplier and pause, and its Chainlink feed."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.abi import Function
from tick.chains.evm.snapshot import Snapshot
from tick.domain.amounts import whole_units
from tick.domain.stock import FeedPrice, Multiplier, StockState
from tick.domain.unread import UnreadableError

# Every token is a proxy of this beacon, which can pause them all at once.
_REGISTRY = "0xe10b6f6b275de231345c20d14ab812db62151b00"
_MULTIPLIER_DECIMALS = 18
_MULTIPLIER = Function("uiMultiplier()", "uint256")
_NEW_MULTIPLIER = Function("newUIMultiplier()", "uint256")
_EFFECTIVE_AT = Function("effectiveAt()", "uint32")
_PAUSED = Function("paused()", "bool")
_ORACLE_PAUSED = Function("oraclePaused()", "bool")
_LATEST_ROUND = Function("latestRoundData()", "uint80,int256,uint256,uint32,uint80")


@dataclass(frozen=True)
class EvmStockToken:
    snapshot: Snapshot
    address: str

    async def state(self) -> StockState:
        current, new, effective_at, paused, all_paused = await asyncio.gather(
            self.snapshot.view(self.address, _MULTIPLIER),
            self.snapshot.view(self.address, _NEW_MULTIPLIER),
            self.snapshot.view(self.address, _EFFECTIVE_AT),
            self.snapshot.view(self.address, _PAUSED),
            self.snapshot.view(_REGISTRY, _PAUSED),
        )
        if not current:
            raise UnreadableError("the token gives no multiplier", "Check it with the issuer.")
        multiplier = Multiplier(
            self.snapshot.source,
            whole_units(current, _MULTIPLIER_DECIMALS),
            whole_units(new, _MULTIPLIER_DECIMALS) if new else None,
            datetime.fromtimestamp(effective_at, UTC) if effective_at else None,
        )
        return StockState(self.snapshot.source, multiplier, paused or all_paused or False)

    async def feed_price(self, feed: str) -> FeedPrice:
        latest_round, decimals, paused = await asyncio.gather(
            self.snapshot.view(feed, _LATEST_ROUND),
            self.snapshot.view(feed, erc20.DECIMALS),
            self.snapshot.view(self.address, _ORACLE_PAUSED),
        )
        if latest_round is None or decimals is None or latest_round[1] <= 0:
            raise UnreadableError("the Chainlink feed gives no price")
        _, answer, _, updated, _ = latest_round
        price, time = whole_units(answer, decimals), datetime.fromtimestamp(updated, UTC)
        return FeedPrice(self.snapshot.source, price, time, bool(paused))
