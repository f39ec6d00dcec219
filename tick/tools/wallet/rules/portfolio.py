"""A portfolio's total, weights, daily return and profit. Unpriced holdings are in none of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from tick.domain.activity import WalletTransaction
from tick.domain.amounts import share
from tick.domain.figure import METHOD, Figure, Subject
from tick.domain.holding import Appraisal, Balance, Basis, Price, Worthless
from tick.domain.quote import NATIVE
from tick.domain.unread import Unread

LEAST_CHECKED_USD = 1
"""A holding worth less is not put through the token checks."""


# Of what was bought: dust that strangers send, and what a reflection token pays its holders.
_UNEXPLAINED_PART = 100


@dataclass(frozen=True)
class Position:
    chain: str
    balance: Balance
    appraisal: Appraisal
    change: Decimal | None = None
    """Of its price over the last day, in percent. Always above minus a hundred."""

    @property
    def mark(self) -> Basis | Worthless | Unread:
        price = self.appraisal.price
        if self.balance.frozen == self.balance.amount and price is not Worthless.LOOK_ALIKE:
            return Worthless.FROZEN
        return price.basis if isinstance(price, Price) else price

    @cached_property
    def usd(self) -> Decimal | None:
        free = self.balance.amount - self.balance.frozen
        return self.appraisal.usd(free) if free else Decimal(0)

    @property
    def gain(self) -> Decimal | None:
        """In dollars over the last day, had the same amount been held throughout."""
        if not self.usd or self.change is None:
            return None
        return self.usd * self.change / (100 + self.change)

    @property
    def is_issuers(self) -> bool:
        asset = self.appraisal.asset
        return self.mark is Basis.CASH or bool(asset and asset.pinned)


def value_of(positions: Iterable[Position]) -> Decimal:
    return sum((each.usd for each in positions if each.usd), Decimal(0))


class Portfolio:
    def __init__(self, positions: Sequence[Position]) -> None:
        self.positions = sorted(positions, key=lambda each: (each.usd is None, -(each.usd or 0)))
        self.valued = [each for each in self.positions if each.usd]
        self.total = value_of(self.valued)
        self.tracked = [each for each in self.valued if each.change is not None]
        """Those in the day's return."""
        self.gain = sum((each.gain for each in self.tracked if each.gain), Decimal(0))
        self._start = value_of(self.tracked) - self.gain

    @property
    def day_return(self) -> Decimal | None:
        return share(self.gain, self._start) if self._start > 0 else None

    def weight(self, *positions: Position) -> Decimal:
        return share(value_of(positions), self.total or 1)

    def contribution(self, position: Position) -> Decimal | None:
        """In percentage points of the day's return."""
        gain = position.gain
        return share(gain, self._start) if gain is not None and self._start > 0 else None

    @property
    def effective_count(self) -> Decimal:
        """How many equal holdings would be as concentrated: the inverse Herfindahl index."""
        return self.total**2 / sum(value_of([each]) ** 2 for each in self.valued)


def name_of(position: Position) -> Figure:
    """The address stands in for a symbol that is missing."""
    asset, address = position.appraisal.asset, position.balance.asset
    if asset and asset.symbol:
        # Only Tick's or the operator's own symbols go unquoted.
        made = Figure.words if asset.source == METHOD else Figure.name
        return about_holding(position, made("Holding", asset.symbol, asset.source))
    return about_holding(position, Figure.address("Holding", address, METHOD))


def about_holding(position: Position, figure: Figure) -> Figure:
    asset, address = position.appraisal.asset, position.balance.asset
    symbol = asset.symbol if asset else None
    at = None if address == NATIVE else address
    return figure.about(Subject(kind="token", chain=position.chain, address=at, name=symbol))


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
