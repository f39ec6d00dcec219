"""How far one price is from another."""

from decimal import Decimal

from tick.domain.amounts import share


def change(start: Decimal, end: Decimal) -> Decimal:
    """In percent of `start`."""
    return share(end - start, start)
