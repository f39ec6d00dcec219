"""What a pool of concentrated liquidity really holds around its price."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import ceil

MAX_TICK = 887_272
REACH = 46_054
"""Ticks in a hundredfold move of the price. Liquidity further out serves no seller."""
_ROOT_STEP = Decimal("1.0001").sqrt()
_WORD = 256
# On each side of the price. What lies beyond counts only if it spans the whole range.
_MOST_WORDS, _MOST_TICKS = 6, 24
_WORDS_AHEAD = 2

Reader = Callable[[int], Awaitable[int]]


def root_at(tick: int) -> Decimal:
    return _ROOT_STEP**tick


@dataclass(frozen=True)
class Spot:
    """A pool's price and its active liquidity, in the order of the pool's own assets."""

    root_x96: int
    tick: int
    liquidity: int

    @property
    def root(self) -> Decimal:
        return Decimal(self.root_x96) / 2**96

    @property
    def virtual_reserves(self) -> tuple[int, int]:
        return (self.liquidity << 96) // self.root_x96, self.liquidity * self.root_x96 >> 96

    def price(self, *, of_first: bool) -> Fraction:
        return Fraction(self.root_x96**2, 2**192) ** (1 if of_first else -1)

    def amounts(self, liquidity: int, lower: int, upper: int) -> tuple[int, int]:
        """What a position holds within REACH of the price."""
        lower, upper = max(lower, self.tick - REACH), min(upper, self.tick + REACH)
        return self.whole_amounts(liquidity, lower, upper) if lower < upper else (0, 0)

    def whole_amounts(self, liquidity: int, lower: int, upper: int) -> tuple[int, int]:
        low, high = root_at(lower), root_at(upper)
        root = min(max(self.root, low), high)
        return int(liquidity * (1 / root - 1 / high)), int(liquidity * (root - low))


async def read_reserves(spot: Spot, spacing: int, bitmap: Reader, net: Reader) -> tuple[int, int]:
    """A lower bound. Active liquidity alone would let a narrow speck pass for a deep pool.
    `bitmap` reads a word of the tick bitmap, and `net` a tick's net liquidity."""
    span = spacing * _WORD
    words = _words_around(spot.tick, spacing)
    from_bottom, to_top, *bits = await _outline(spacing, words, bitmap, net)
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


async def read_ahead(tick: int, spacing: int, bitmap: Reader, net: Reader) -> None:
    """What `read_reserves` begins with, if the price turns out to be anywhere near this tick."""
    await _outline(spacing, _words_around(tick, spacing, _WORDS_AHEAD), bitmap, net)


def _words_around(tick: int, spacing: int, more: int = 0) -> range:
    span = spacing * _WORD
    here, count = tick // span, min(_MOST_WORDS, ceil(REACH / span)) + more
    return range(here - count, here + count + 1)


async def _outline(spacing: int, words: range, bitmap: Reader, net: Reader) -> list[int]:
    last = MAX_TICK // spacing * spacing
    return await asyncio.gather(net(-last), net(last), *map(bitmap, words))


async def _walk(spot: Spot, side: int, ticks: Sequence[int], net: Reader, endless: int) -> int:
    """Sums the second asset downward (`side` 1) or the first upward (-1), to the last tick."""
    *crossed, edge = ticks[: _MOST_TICKS + 1]
    nets = await asyncio.gather(*map(net, crossed))
    total, liquidity, root = Decimal(0), spot.liquidity, spot.root**side
    for tick, change in zip([*crossed, edge], [*nets, 0], strict=True):
        reached = root_at(tick * side)
        total += liquidity * max(Decimal(0), root - reached)
        liquidity, root = liquidity - side * change, reached
    return int(total + max(0, min(liquidity, endless)) * root)
