"""Exact arithmetic on raw token amounts."""

from decimal import ROUND_DOWN, Context, Decimal

# Rounding down keeps a part that is short of the whole below 100.
_SHARES = Context(prec=20, rounding=ROUND_DOWN)


def share(part: int | Decimal, whole: int | Decimal) -> Decimal:
    """`part` as a percentage of `whole`."""
    return _SHARES.divide(Decimal(part), Decimal(whole)).scaleb(2)


def whole_units(raw: int, decimals: int) -> Decimal:
    """Built from text, since `scaleb` would round a 256-bit amount."""
    return Decimal(f"{raw}e-{decimals}")
