"""Exact arithmetic on raw token amounts."""

from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

# Rounding down keeps a part that is short of the whole below 100.
_SHARES = Context(prec=20, rounding=ROUND_DOWN)
WIDE = Context(prec=400, rounding=ROUND_HALF_UP)


def share(part: int | Decimal, whole: int | Decimal) -> Decimal:
    """Return `part` as a percentage of `whole`."""
    return _SHARES.divide(Decimal(part), Decimal(whole)).scaleb(2)


def rounded(value: Decimal, places: int) -> Decimal:
    """Round a number of any size. `round` raises past 28 digits, and a contract can report more."""
    return value.quantize(Decimal(1).scaleb(-places), context=WIDE)


def whole_units(raw: int, decimals: int) -> Decimal:
    """Convert a raw amount to whole tokens, by way of text, as `scaleb` rounds 256-bit amounts."""
    return Decimal(f"{raw}e-{decimals}")


def part_of(amount: int, percent: Decimal | int) -> int:
    return int(amount * Decimal(percent) / 100)


def percent_change(start: Decimal, end: Decimal) -> Decimal:
    """Return the change from `start` to `end`, in percent of `start`."""
    return share(end - start, start)
