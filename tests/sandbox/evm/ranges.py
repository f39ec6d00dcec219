"""The arithmetic for opening a position of concentrated liquidity."""

from dataclasses import dataclass
from decimal import Decimal
from math import floor, isqrt
from typing import Self

from tick.chains.evm.venues.concentrated import MAX_TICK, sqrt_price_at

Band = tuple[int | None, int | None]
"""Ticks from the opening price, upward as the token gets dearer. None is the end of the range."""
FULL: Band = (None, None)


@dataclass(frozen=True)
class PositionTerms:
    """The price, ticks and amounts of a new position, in the order of the pool's assets."""

    root_x96: int
    lower: int
    upper: int
    amounts: tuple[int, int]

    @classmethod
    def of(cls, tokens: int, depth: int, spacing: int, band: Band, *, token_first: bool) -> Self:
        """Price the pool at `depth` for `tokens`. The band takes no more of either than it
        needs."""
        side = 1 if token_first else -1
        first, second = (tokens, depth)[::side]
        tick = floor((Decimal(second) / first).ln() / Decimal("1.0001").ln())
        last = MAX_TICK // spacing * spacing
        lower, upper = (
            end if offset is None else (tick + side * offset) // spacing * spacing
            for offset, end in zip(band[::side], (-last, last), strict=True)
        )
        return cls(isqrt((second << 192) // first), lower, upper, (first, second))

    @property
    def liquidity(self) -> int:
        low, high = sqrt_price_at(self.lower), sqrt_price_at(self.upper)
        root = min(max(Decimal(self.root_x96) / 2**96, low), high)
        needs = (1 / root - 1 / high, root - low)
        most = min(amount / need for amount, need in zip(self.amounts, needs, strict=True) if need)
        return int(most * Decimal("0.999999999"))


@dataclass(frozen=True)
class LpPosition:
    pool: str
    """Its address, or in v4 its id."""
    nft: int
