"""The positions of a pool of concentrated liquidity, weighed by what they give sellers."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import ClassVar

from tick.chains.evm.rpc import erc20
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import LogStart, PoolLogs
from tick.chains.evm.venues.pool_search import Tick
from tick.chains.evm.venues.provision import MOST_PROVIDERS, NEARLY_ALL, Holding, Provision
from tick.chains.evm.venues.ticks import Spot
from tick.chains.evm.venues.venue import Pool
from tick.domain.unread import Unread


@dataclass(frozen=True)
class Span:
    """Liquidity that one address has between two ticks, as the pool records it."""

    owner: str
    lower: int
    upper: int
    salt: bytes = b""


@dataclass(frozen=True, kw_only=True)
class RangedPool(Pool):
    is_searched_first: ClassVar[bool] = False
    """Whether a search of state costs less than the logs."""
    spot: Spot
    spacing: int
    token_first: bool
    position_manager: str
    quoter: str

    @abstractmethod
    async def ticks(self, snapshot: Snapshot) -> Sequence[Tick] | None:
        """All that are initialised, lowest first. None if they cannot be read in one call."""

    @abstractmethod
    async def logged_provision(self, snapshot: Snapshot, logs: PoolLogs) -> Provision:
        """From the logs of deposits and withdrawals."""

    @abstractmethod
    async def searched_holdings(self, snapshot: Snapshot) -> Sequence[Holding]:
        """The positions that a bounded search of the position manager's state finds."""

    async def provision(self, snapshot: Snapshot, logs: PoolLogs) -> Provision:
        """The ticks give the pool's whole size, which shows whether any position was missed."""
        ticks = asyncio.ensure_future(self.ticks(snapshot))

        async def start() -> LogStart:
            return await logs.start() if await ticks is not None else LogStart()

        found = await self.searched_holdings(snapshot) if self.is_searched_first else ()
        whole = self._whole(await ticks) if found else None
        if whole and 100 * _total(found) >= NEARLY_ALL * whole:
            return Provision(found, max(whole, _total(found)))
        logged = await self.logged_provision(snapshot, PoolLogs(logs.reader, start))
        if logged.unread and not self.is_searched_first:
            found = await self.searched_holdings(snapshot)
        known = {holding.nft for holding in logged.holdings}
        holdings = [*logged.holdings, *(each for each in found if each.nft not in known)]
        whole = self._whole(await ticks) or logged.total
        return Provision(holdings, max(whole, _total(holdings)), logged.unread)

    def _whole(self, ticks: Sequence[Tick] | None) -> int | None:
        if ticks is None:
            return None
        levels = accumulate(tick.net for tick in ticks)
        ranges = (Span(self.address, low.at, high.at) for low, high in pairwise(ticks))
        return sum(map(self.size, ranges, levels))

    def size(self, span: Span, liquidity: int) -> int:
        """A locked position that holds only tokens must not outweigh the one with the money."""
        amounts = self.spot.amounts(liquidity, span.lower, span.upper)
        tokens, quote = amounts if self.token_first else amounts[::-1]
        return quote if self.backing else tokens

    async def weigh(
        self,
        liquidity: Mapping[Span, int],
        unread: Unread | None,
        holdings_of: Callable[[Span], Awaitable[Sequence[Holding]]],
    ) -> Provision:
        """`liquidity` is summed from logs, which may be partial, so it only ranks the spans."""
        sizes = {span: self.size(span, net) for span, net in liquidity.items() if net > 0}
        largest = sorted(filter(sizes.get, sizes), key=lambda span: -sizes[span])[:MOST_PROVIDERS]
        found = await asyncio.gather(*map(holdings_of, largest))
        holdings = [holding for each in found for holding in each if holding.size]
        whole = (self.backing or self.tokens) if unread else sum(sizes.values())
        return Provision(holdings, max(whole, _total(holdings)), unread)

    async def owner_of(self, snapshot: Snapshot, nft: int) -> str | None:
        """None for the NFT of a closed position."""
        owner: str | None = await snapshot.view(
            self.position_manager, erc20.OWNER_OF, nft, multicall=True
        )
        return owner


def _total(holdings: Sequence[Holding]) -> int:
    return sum(holding.size for holding in holdings)
