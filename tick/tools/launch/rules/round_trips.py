"""Pairs one party's buys with its sales."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.history import Trade
from tick.tools.shared.rules.definitions import DAY


@dataclass(slots=True)
class RoundTrip:
    """A run of trades that undo earlier ones."""

    amount: int = 0
    paid: int = 0
    returned: int = 0
    """With `paid`, of the part whose two legs are priced in one quote asset."""
    one_block: bool = True
    one_pool: bool = True

    @property
    def is_arbitrage(self) -> bool:
        """Also a sandwich: in and out within a block, for a gain or between pools."""
        unpriced_across_pools = not (self.one_pool or self.paid)
        return self.one_block and (self.returned > self.paid or unpriced_across_pools)

    @property
    def gain(self) -> Decimal:
        """Percent."""
        return Decimal(100 * (self.returned - self.paid)) / (self.paid or 1)

    def match(self, buy: Trade, sale: Trade, amount: int) -> None:
        self.amount += amount
        self.one_block &= buy.block == sale.block
        self.one_pool &= buy.pool == sale.pool
        if buy.quote == sale.quote and buy.quote_amount and sale.quote_amount:
            self.paid += buy.quote_amount * amount // buy.amount
            self.returned += sale.quote_amount * amount // sale.amount


def round_trips(trades: Iterable[Trade]) -> Iterator[RoundTrip]:
    """Last in, first out, so that a standing holding does not hide the churn on top of it."""
    lots: list[tuple[Trade, int]] = []
    trip, closes_by_buying = RoundTrip(), False
    for trade in trades:
        if trip.amount and trade.is_buy != closes_by_buying:
            yield trip
            trip = RoundTrip()
        left = trade.amount
        while left and lots and _undoes(trade, lots[-1][0]):
            earlier, open_amount = lots.pop()
            amount = min(left, open_amount)
            trip.match(*((trade, earlier) if trade.is_buy else (earlier, trade)), amount)
            closes_by_buying, left = trade.is_buy, left - amount
            if open_amount > amount:
                lots.append((earlier, open_amount - amount))
        if left:
            lots.append((trade, left))
    if trip.amount:
        yield trip


def _undoes(trade: Trade, earlier: Trade) -> bool:
    return trade.is_buy != earlier.is_buy and trade.time - earlier.time <= DAY
