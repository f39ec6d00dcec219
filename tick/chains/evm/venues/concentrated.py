"""Concentrated liquidity, as in Uniswap v3 and v4: a pool's real reserves, and its positions."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, pairwise
from math import ceil
from typing import ClassVar

from tick.chains.evm.rpc import erc20
from tick.chains.evm.snapshot import Snapshot
from tick.chains.evm.venues.pool_logs import LogStart, PoolLogs
from tick.chains.evm.venues.pool_search import Tick
from tick.chains.evm.venues.venue import MOST_PROVIDERS, NEARLY_ALL, LpHolders, LpHolding, Pool
from tick.domain.unread import Unread

MAX_TICK = 887_272
MAX_TICK_DISTANCE = 46_054
"""The ticks in a hundredfold move of the price. Liquidity further away is of no use to a seller."""
_SQRT_STEP = Decimal("1.0001").sqrt()
_WORD = 256
# Limits for each side of the price. Liquidity beyond them counts only if it spans the full range.
_MOST_WORDS, _MOST_TICKS = 6, 24
_WORDS_AHEAD = 2

TickReader = Callable[[int], Awaitable[int]]


def sqrt_price_at(tick: int) -> Decimal:
    return _SQRT_STEP**tick


@dataclass(frozen=True)
class Spot:
    """A pool's current price and active liquidity. Amounts are in the order (token0, token1)."""

    sqrt_price_x96: int
    tick: int
    liquidity: int

    @property
    def sqrt_price(self) -> Decimal:
        return Decimal(self.sqrt_price_x96) / 2**96

    @property
    def virtual_reserves(self) -> tuple[int, int]:
        return (
            self.liquidity << 96
        ) // self.sqrt_price_x96, self.liquidity * self.sqrt_price_x96 >> 96

    def price(self, *, of_first: bool) -> Fraction:
        return Fraction(self.sqrt_price_x96**2, 2**192) ** (1 if of_first else -1)

    def amounts(self, liquidity: int, lower: int, upper: int) -> tuple[int, int]:
        """Return what a position holds within MAX_TICK_DISTANCE of the price."""
        lower, upper = (
            max(lower, self.tick - MAX_TICK_DISTANCE),
            min(upper, self.tick + MAX_TICK_DISTANCE),
        )
        return self.whole_amounts(liquidity, lower, upper) if lower < upper else (0, 0)

    def whole_amounts(self, liquidity: int, lower: int, upper: int) -> tuple[int, int]:
        low, high = sqrt_price_at(lower), sqrt_price_at(upper)
        sqrt_price = min(max(self.sqrt_price, low), high)
        return int(liquidity * (1 / sqrt_price - 1 / high)), int(liquidity * (sqrt_price - low))


@dataclass(frozen=True)
class TickRange:
    """One owner's liquidity between two ticks, keyed as the pool itself keys a position."""

    owner: str
    lower: int
    upper: int
    salt: bytes = b""


@dataclass(frozen=True, kw_only=True)
class ConcentratedPool(Pool):
    """What v3 and v4 pools share. Positions are weighed by what they give to sellers."""

    is_searched_first: ClassVar[bool] = False
    """Whether to search state for positions before reading logs, because that is cheaper."""
    spot: Spot
    spacing: int
    token_first: bool
    position_manager: str
    quoter: str

    @abstractmethod
    async def ticks(self, snapshot: Snapshot) -> Sequence[Tick] | None:
        """Return all initialised ticks, lowest first, or None if one call cannot read them all."""

    @abstractmethod
    async def logged_lp_holders(self, snapshot: Snapshot, logs: PoolLogs) -> LpHolders:
        """Find the positions from the logs of deposits and withdrawals."""

    @abstractmethod
    async def searched_holdings(self, snapshot: Snapshot) -> Sequence[LpHolding]:
        """Find positions by a bounded search of the position manager's state."""

    async def lp_holders(self, snapshot: Snapshot, logs: PoolLogs) -> LpHolders:
        """The ticks give the pool's total size, which shows whether any position was missed."""
        ticks = asyncio.ensure_future(self.ticks(snapshot))

        async def start() -> LogStart:
            return await logs.start() if await ticks is not None else LogStart()

        found = await self.searched_holdings(snapshot) if self.is_searched_first else ()
        whole = self._total_size(await ticks) if found else None
        if whole and 100 * _total(found) >= NEARLY_ALL * whole:
            return LpHolders(found, max(whole, _total(found)))
        logged = await self.logged_lp_holders(snapshot, PoolLogs(logs.reader, start))
        if logged.unread and not self.is_searched_first:
            found = await self.searched_holdings(snapshot)
        known = {holding.nft for holding in logged.holdings}
        holdings = [*logged.holdings, *(each for each in found if each.nft not in known)]
        whole = self._total_size(await ticks) or logged.total
        return LpHolders(holdings, max(whole, _total(holdings)), logged.unread)

    def _total_size(self, ticks: Sequence[Tick] | None) -> int | None:
        if ticks is None:
            return None
        levels = accumulate(tick.net for tick in ticks)
        ranges = (TickRange(self.address, low.at, high.at) for low, high in pairwise(ticks))
        return sum(map(self.size, ranges, levels))

    def size(self, span: TickRange, liquidity: int) -> int:
        """Size a position by its quote asset, so that a locked position that holds only tokens
        cannot outweigh the one with the money."""
        amounts = self.spot.amounts(liquidity, span.lower, span.upper)
        tokens, quote = amounts if self.token_first else amounts[::-1]
        return quote if self.backing else tokens

    async def largest_holders(
        self,
        liquidity: Mapping[TickRange, int],
        unread: Unread | None,
        holdings_of: Callable[[TickRange], Awaitable[Sequence[LpHolding]]],
    ) -> LpHolders:
        """Read the holders of the largest ranges. `liquidity` is summed from logs that may be
        incomplete, so it is used only to rank the ranges."""
        sizes = {span: self.size(span, net) for span, net in liquidity.items() if net > 0}
        largest = sorted(filter(sizes.get, sizes), key=lambda span: -sizes[span])[:MOST_PROVIDERS]
        found = await asyncio.gather(*map(holdings_of, largest))
        holdings = [holding for each in found for holding in each if holding.size]
        whole = (self.backing or self.tokens) if unread else sum(sizes.values())
        return LpHolders(holdings, max(whole, _total(holdings)), unread)

    async def owner_of(self, snapshot: Snapshot, nft: int) -> str | None:
        """Return the owner of a position's NFT, or None if the position is closed."""
        owner: str | None = await snapshot.view(
            self.position_manager, erc20.OWNER_OF, nft, multicall=True
        )
        return owner


def _total(holdings: Sequence[LpHolding]) -> int:
    return sum(holding.size for holding in holdings)


async def read_reserves(
    spot: Spot, spacing: int, bitmap: TickReader, net: TickReader
) -> tuple[int, int]:
    """Return a lower bound on the pool's reserves, by walking its ticks. Active liquidity alone
    would make a tiny, narrow position look like a deep pool.

    `bitmap` reads a word of the tick bitmap, and `net` reads a tick's net liquidity.
    """
    span = spacing * _WORD
    words = _words_around(spot.tick, spacing)
    from_bottom, to_top, *bits = await _read_bitmap(spacing, words, bitmap, net)
    ticks = [
        word * span + bit * spacing
        for word, marks in zip(words, bits, strict=True)
        for bit in range(marks.bit_length())
        if marks >> bit & 1
    ]
    above = [tick for tick in ticks if tick > spot.tick]
    below = [tick for tick in reversed(ticks) if tick <= spot.tick]
    return await asyncio.gather(
        _walk(spot, -1, [*above, words.stop * span], net, -to_top),
        _walk(spot, 1, [*below, words.start * span], net, from_bottom),
    )


async def read_ahead(tick: int, spacing: int, bitmap: TickReader, net: TickReader) -> None:
    """Prefetch the first reads of `read_reserves`, assuming that the price is near this tick."""
    await _read_bitmap(spacing, _words_around(tick, spacing, _WORDS_AHEAD), bitmap, net)


def _words_around(tick: int, spacing: int, more: int = 0) -> range:
    span = spacing * _WORD
    here, count = tick // span, min(_MOST_WORDS, ceil(MAX_TICK_DISTANCE / span)) + more
    return range(here - count, here + count + 1)


async def _read_bitmap(
    spacing: int, words: range, bitmap: TickReader, net: TickReader
) -> list[int]:
    last = MAX_TICK // spacing * spacing
    return await asyncio.gather(net(-last), net(last), *map(bitmap, words))


async def _walk(
    spot: Spot, side: int, ticks: Sequence[int], net: TickReader, full_range: int
) -> int:
    """Sum token1 below the price (`side` 1) or token0 above it (-1), as far as the last tick."""
    *crossed, edge = ticks[: _MOST_TICKS + 1]
    nets = await asyncio.gather(*map(net, crossed))
    total, liquidity, sqrt_price = Decimal(0), spot.liquidity, spot.sqrt_price**side
    for tick, change in zip([*crossed, edge], [*nets, 0], strict=True):
        reached = sqrt_price_at(tick * side)
        total += liquidity * max(Decimal(0), sqrt_price - reached)
        liquidity, sqrt_price = liquidity - side * change, reached
    return int(total + max(0, min(liquidity, full_range)) * sqrt_price)
