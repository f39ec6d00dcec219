"""The two sides of a swap, and its size as a person types it."""

import re
from dataclasses import dataclass
from decimal import Context, Decimal
from enum import Enum, auto
from fractions import Fraction

from tick.domain import display
from tick.domain.amounts import whole_units
from tick.domain.errors import InputError
from tick.domain.figure import Source
from tick.domain.stock import Stock
from tick.domain.typed_number import TypedNumber, parse_number

_EXACT = Context(prec=120)


@dataclass(frozen=True)
class Asset:
    source: Source
    address: str
    """Or NATIVE."""
    symbol: str | None
    """Hostile unless `pinned`."""
    decimals: int
    pinned: bool
    multiplier: Decimal = Decimal(1)
    """By which wallets scale its amounts."""
    stock: Stock | None = None

    def shown(self, raw: int) -> Decimal:
        return _EXACT.multiply(whole_units(raw, self.decimals), self.multiplier)

    def raw(self, shown: Decimal) -> int:
        return int(Fraction(shown) * 10**self.decimals / Fraction(self.multiplier))


class Measure(Enum):
    SOLD = auto()
    BOUGHT = auto()
    DOLLARS = auto()


@dataclass(frozen=True)
class SwapSize:
    value: Decimal
    measure: Measure


def parse_size(text: str, sell: Asset, buy: Asset) -> SwapSize:
    """A bare number counts what is sold."""
    line = display.printable(text).strip().removesuffix(".")
    readings, faults = set(), []
    for number, measure in _splits(line, sell, buy):
        try:
            readings.add(_size(parse_number(number), measure))
        except InputError as fault:
            faults.append(fault)
    if len(readings) > 1:
        raise InputError(
            "ambiguous_amount",
            f"{display.quoted(text)} can be read in several ways, given the tokens' symbols. "
            "Write the amount to sell in full, as a bare number.",
        )
    if readings:
        return readings.pop()
    raise next(
        (fault for fault in faults if fault.code != "invalid_number"),
        InputError(
            "invalid_amount",
            f"{display.quoted(text)} is not an amount of either token in this swap. Write one "
            "such as 1,500, 2k, $100, or a number and one side's ticker.",
        ),
    )


def _splits(line: str, sell: Asset, buy: Asset) -> list[tuple[str, Measure]]:
    """The text of the number, for each name that the line may hold and for none."""
    splits = [(line, Measure.SOLD)]
    for asset, measure in ((sell, Measure.SOLD), (buy, Measure.BOUGHT)):
        names = [
            asset.symbol,
            asset.stock.ticker if asset.stock else None,
            None if asset.pinned else "tokens",
        ]
        # A symbol of digits alone would eat the number's own.
        for name in (re.escape(name) for name in names if name and re.search(r"[^\W\d]", name)):
            # Only after a digit may it touch, or "5 mETH" would be five million ETH.
            gap = r"(?: worth)?(?: of| in)? \$?|(?<=\d)(?!\d)"
            for form in (rf"(.+?)(?:{gap}){name}", rf"\$?{name} (.+)"):
                if found := re.fullmatch(form, line, re.IGNORECASE):
                    splits.append((found[1], measure))
    return splits


def _size(number: TypedNumber, measure: Measure) -> SwapSize:
    if number.unit == "percent":
        raise InputError(
            "invalid_amount", "Tick does not know your balance, so give an amount, not a share."
        )
    if number.value <= 0:
        raise InputError("invalid_amount", "The amount must be more than zero.")
    return SwapSize(number.value, Measure.DOLLARS if number.unit == "usd" else measure)
