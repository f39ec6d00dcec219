"""A pool of Uniswap v3 or of a fork of it."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from tick.chains.evm.abi import Event, Function
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import Events, changes_of, logs_beside, read_events
from tick.chains.evm.venues.positions import RangedPool, Span
from tick.chains.evm.venues.provision import Changes, Holding, Provision
from tick.chains.evm.venues.venue import TRADE_GAS, Fill
from tick.sources.evm_calls import Call, Log
from tick.sources.evm_logs import LogReader, MinedLog

_MULTICALL = Function("multicall(bytes[])")
_UNWRAP = Function("unwrapWETH9(uint256,address)")
_POSITION = Function(
    "positions(uint256)", "uint96,address,address,address,int24,int24,int24,uint128"
)
_MINT = Event("Mint(address,address indexed,int24 indexed,int24 indexed,uint128,uint256,uint256)")
_BURN = Event("Burn(address indexed,int24 indexed,int24 indexed,uint128,uint256,uint256)")
_INCREASED = Event("IncreaseLiquidity(uint256 indexed,uint128,uint256,uint256)")
# Each takes a request, and many providers share the full range.
_MOST_MINTS = 24


@dataclass(frozen=True, kw_only=True)
class V3Pool(RangedPool):
    refuses_taxed_tokens: ClassVar = True
    swapped: ClassVar = Event(
        "Swap(address indexed,address indexed,int256,int256,uint160,uint128,int24)"
    )
    exact_input: ClassVar = Function(
        "exactInputSingle((address,address,uint24,address,uint256,uint256,uint160))"
    )
    quote_input: ClassVar = Function(
        "quoteExactInputSingle((address,address,uint256,uint24,uint160))", "uint256,uint160"
    )
    tier: int
    """What tells a pair's pools apart: the fee, or on Slipstream the tick spacing."""

    async def amount_out(self, snapshot: Snapshot, sell: str, amount: int) -> int:
        terms = (sell, self.other(sell), amount, self.tier, 0)
        call = Call(self.quoter, self.quote_input(terms), gas=TRADE_GAS)
        paid, root_after = self.quote_input.result(await snapshot.call(call)) or (0, 0)
        # A swap that runs out of liquidity stops at the end of the range, partly filled.
        return int(paid) if 2**33 < root_after < 2**159 else 0

    def terms(self, sell: str, recipient: str, amount: int) -> tuple[Any, ...]:
        return (sell, self.other(sell), self.tier, recipient, amount, 0, 0)

    def swap(self, wallet: str, sell: str, amount: int) -> Call:
        """The pool insists on the whole amount, so a token that taxes sales cannot be sold here
        by any router."""
        for_coin = self.pays_coin(self.other(sell))
        data = self.exact_input(self.terms(sell, self.router if for_coin else wallet, amount))
        if for_coin:
            data = _MULTICALL([data, _UNWRAP(0, wallet)])
        return Call(self.router, data, wallet, amount if self.pays_coin(sell) else 0, TRADE_GAS)

    def fill(self, sell: str, logs: Sequence[Log]) -> Fill | None:
        swaps = self.swapped.emitted(self.address, logs)
        if not swaps:
            return None
        paid, received = swaps[-1][2:4][:: 1 if sell < self.other(sell) else -1]
        return Fill(paid, -received)

    async def provision(self, snapshot: Snapshot, logs: LogReader) -> Provision:
        mints, burns = await self._events(snapshot, logs)
        liquidity: Counter[Span] = Counter()
        for sign, events in ((1, mints), (-1, burns)):
            for _, fields in events.found:
                liquidity[Span(*fields[:3])] += sign * fields[-3]
        open_mints = [
            (self.size(span, min(fields[-3], liquidity[span])), span, log)
            for log, fields in reversed(mints.found)
            if liquidity[span := Span(*fields[:3])] > 0 and span.owner == self.position_manager
        ]
        traced = defaultdict(list)
        for _, span, log in sorted(open_mints, key=lambda mint: -mint[0])[:_MOST_MINTS]:
            traced[span].append(log)

        async def holdings_of(span: Span) -> Sequence[Holding]:
            if span.owner != self.position_manager:
                return [Holding(span.owner, self.size(span, liquidity[span]))]
            nfts = await asyncio.gather(
                *(self._nft_of(snapshot, logs, mint) for mint in traced[span])
            )
            held = (self._holding(snapshot, span, nft) for nft in set(nfts) if nft is not None)
            return [holding for each in await asyncio.gather(*held) for holding in each]

        return await self.weigh(liquidity, mints.unread or burns.unread, holdings_of)

    async def changes(self, snapshot: Snapshot, logs: LogReader) -> Changes:
        return changes_of(*await self._events(snapshot, logs), token_first=self.token_first)

    async def _events(self, snapshot: Snapshot, logs: LogReader) -> tuple[Events, Events]:
        return await asyncio.gather(
            read_events(snapshot, logs, self.address, _MINT),
            read_events(snapshot, logs, self.address, _BURN),
        )

    async def _nft_of(self, snapshot: Snapshot, logs: LogReader, mint: MinedLog) -> int | None:
        """The pool does not know of NFTs: their manager names one in its next log."""
        beside = await logs_beside(snapshot, logs, mint, self.position_manager, _INCREASED.topic)
        later = (log for log in beside if log.index > mint.index)
        increases = _INCREASED.emitted(self.position_manager, later)
        return int(increases[0][0]) if increases else None

    async def _holding(self, snapshot: Snapshot, span: Span, nft: int) -> list[Holding]:
        position, owner = await asyncio.gather(
            snapshot.view(self.position_manager, _POSITION, nft, bundled=True),
            self.owner_of(snapshot, nft),
        )
        if not position or not owner:
            return []
        return [Holding(owner, self.size(span, position[-1]), self.position_manager, nft)]
