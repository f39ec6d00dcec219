"""The sums that an investor asks for. A holding without a price is in none of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from tick.domain.amounts import share
from tick.domain.holding import Appraisal, Balance, Basis, Price, Worthless
from tick.domain.unread import Unread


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
