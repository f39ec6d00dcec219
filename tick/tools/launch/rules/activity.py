"""One pass over a token's events, for all the rules to share."""

from collections import defaultdict
from collections.abc import Sequence

from tick.domain.history import LiquidityChange, Trade, Transfer
from tick.tools.shared.rules.definitions import DUST_SHARE, part_of


class Activity:
    def __init__(self, events: Sequence[Transfer | Trade | LiquidityChange], supply: int) -> None:
        self.events = events
        self.dust = part_of(supply, DUST_SHARE)
        self.trades: list[Trade] = []
        self.first_trade: dict[str, Trade] = {}
        self.pools: set[str] = set()
        self.bought: dict[str, int] = defaultdict(int)
        self.sold: dict[str, int] = defaultdict(int)
        self.received: dict[str, int] = defaultdict(int)
        self.sent: dict[str, int] = defaultdict(int)
        self.pooled: dict[str, int] = defaultdict(int)
        self.moves: dict[tuple[str, str], int] = defaultdict(int)
        """What each sender gave each recipient, dust aside."""
        for event in events:
            if isinstance(event, Transfer):
                self._add_transfer(event)
            elif isinstance(event, Trade):
                self.trades.append(event)
                if not event.pool_is_guessed:
                    self.pools.add(event.pool)
                self.first_trade.setdefault(event.trader, event)
                (self.bought if event.is_buy else self.sold)[event.trader] += event.amount
            else:
                self.pools.add(event.pool)
                self.pooled[event.provider] += event.amount

    def acquired(self, wallet: str) -> int:
        """All that it got, less what it put into pools."""
        got = self.bought.get(wallet, 0) + self.received.get(wallet, 0)
        return got - self.pooled.get(wallet, 0)

    def position(self, wallet: str) -> int:
        """Its balance, if the events read were all of its events."""
        return self.acquired(wallet) - self.sold.get(wallet, 0) - self.sent.get(wallet, 0)

    def volume(self, wallet: str) -> int:
        return self.bought.get(wallet, 0) + self.sold.get(wallet, 0)

    def _add_transfer(self, transfer: Transfer) -> None:
        sender, recipient, amount = transfer.sender, transfer.recipient, transfer.amount
        if sender == recipient:
            return
        if sender:
            self.sent[sender] += amount
        if recipient:
            self.received[recipient] += amount
            if sender and amount > self.dust:
                self.moves[sender, recipient] += amount
