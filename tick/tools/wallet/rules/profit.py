"""Profit and loss on the tokens whose every purchase and sale is on record."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.activity import WalletTransaction
from tick.domain.holding import Price
from tick.tools.wallet.rules.portfolio import Position

# Of what was bought: dust that strangers send, and what a reflection token pays its holders.
_UNEXPLAINED_PART = 100


@dataclass
class _Book:
    bought: int = 0
    sold: int = 0
    other: int = 0
    """All that came or went for no money, and so at no known cost."""
    spent: Decimal = Decimal(0)
    received: Decimal = Decimal(0)


@dataclass(frozen=True)
class Profit:
    spent: Decimal
    usd: Decimal
    """What sales brought and what is left would sell for, less what was spent."""


def profits(
    transactions: Iterable[WalletTransaction],
    cash: Mapping[str, Price],
    positions: Iterable[Position],
) -> dict[str, Profit | None]:
    """For each token that was ever bought, sold-out ones too. None where its cost or its value is
    unknown. `deals` are the wallet's whole life, and `cash` what counts as money."""
    held = {each.balance.asset: each for each in positions}
    found: dict[str, Profit | None] = {}
    for token, book in _books(transactions, cash).items():
        if not book.bought:
            continue
        position = held.get(token)
        amount, usd = (position.balance.amount, position.usd) if position else (0, Decimal(0))
        unexplained = max(book.other, abs(book.bought - book.sold - amount))
        is_known = unexplained * _UNEXPLAINED_PART <= book.bought
        found[token] = None
        if is_known and usd is not None:
            found[token] = Profit(book.spent, book.received + usd - book.spent)
    return found


def _books(
    transactions: Iterable[WalletTransaction], cash: Mapping[str, Price]
) -> dict[str, _Book]:
    books: defaultdict[str, _Book] = defaultdict(_Book)
    for tx in transactions:
        tokens = [leg for leg in tx.legs if leg.asset not in cash and leg.amount]
        traded = [leg for leg in tokens if leg.is_trade]
        money = sum(
            cash[leg.asset].usd(leg.amount) * (1 if leg.is_inflow else -1)
            for leg in tx.legs
            if leg.is_trade and leg.asset in cash
        )
        for leg in tokens:
            book = books[leg.asset]
            if traded == [leg] and leg.is_inflow and money < 0:
                book.bought, book.spent = book.bought + leg.amount, book.spent - money
            elif traded == [leg] and not leg.is_inflow and money > 0:
                book.sold, book.received = book.sold + leg.amount, book.received + money
            else:
                book.other += leg.amount
    return books
