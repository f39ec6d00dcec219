"""Where the tokens of some wallets went, through any number of hands.

It follows amounts, not wallets: of a recipient's holding only what it got from them counts,
so nobody is framed by a gift. Followed tokens leave a wallet first."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from tick.domain.history import LiquidityChange, Trade, Transfer
from tick.domain.holders import HolderKind
from tick.tools.launch.rules.record import Record


@dataclass
class Flow:
    origins: frozenset[str]
    carried: Counter[str] = field(default_factory=Counter)
    """The followed tokens that each wallet should still have."""
    got: Counter[str] = field(default_factory=Counter)
    sales: Counter[str] = field(default_factory=Counter)
    pooled: Counter[str] = field(default_factory=Counter)
    ended: Counter[HolderKind] = field(default_factory=Counter)
    """Sent to a burn address, a locker, an exchange, a pool or a possible market."""
    sent_on: int = 0
    """By the origins, to other owners."""
    net_sold: int = 0
    """Sales less later buys, so that selling the same tokens again adds nothing."""
    most_sold: int = 0
    """The peak of `net_sold`: buying back after a dump does not undo it."""

    def holdings(self, record: Record) -> Counter[str]:
        held = Counter[str]()
        for wallet in self.origins | self.carried.keys():
            carried = self.carried[wallet]
            balance = record.balances.get(wallet, carried)
            held[wallet] = balance if wallet in self.origins else min(balance, carried)
        return +held

    def strayed(self, record: Record) -> Counter[str]:
        """What may have left each wallet while the scan was not looking, or just after it."""
        strayed = Counter[str]()
        for wallet, carried in self.carried.items():
            if not record.is_followed(wallet):
                strayed[wallet] = carried - record.balances.get(wallet, 0)
            elif wallet in self.origins:
                strayed[wallet] = carried - record.balances.get(wallet, carried)
        return +strayed


def follow(record: Record, origins: Collection[str], *, allocations: bool = False) -> Flow:
    """With `allocations`, what was minted to others before trading began is followed too."""
    flow = Flow(frozenset(origins))
    trades = record.activity.trades
    last_allocation = -1
    if allocations and record.launch and record.reaches_launch:
        last_allocation = trades[0].block if trades else record.launch.block
    carried, sources = flow.carried, flow.origins
    for event in record.activity.events:
        if isinstance(event, Transfer):
            sender = event.sender
            allocated = sender is None and event.block <= last_allocation
            if sender in carried or sender in sources or event.recipient in sources or allocated:
                _transfer(flow, record, event, allocated)
        elif isinstance(event, Trade):
            if event.trader in carried or event.trader in sources:
                _trade(flow, event)
        elif event.provider in flow.got or event.provider in sources:
            _liquidity(flow, event)
    return flow


def _take(flow: Flow, wallet: str | None, amount: int) -> int:
    if wallet is None:
        return 0
    carried = flow.carried.pop(wallet, 0)
    if carried > amount:
        flow.carried[wallet] = carried - amount
    return amount if wallet in flow.origins else min(amount, carried)


def _give(flow: Flow, wallet: str, amount: int) -> None:
    if amount:
        flow.carried[wallet] += amount
        flow.got[wallet] += amount


def _transfer(flow: Flow, record: Record, transfer: Transfer, allocated: bool) -> None:
    sender, recipient = transfer.sender, transfer.recipient
    if sender == recipient:
        return
    amount = transfer.amount if allocated else _take(flow, sender, transfer.amount)
    if recipient is None:
        flow.ended[HolderKind.BURN] += amount
    elif recipient in flow.origins:
        _give(flow, recipient, transfer.amount)
    elif (kind := record.kind(recipient)).is_owner:
        _give(flow, recipient, amount)
        flow.sent_on += amount if allocated or sender in flow.origins else 0
    elif not allocated:
        flow.ended[kind] += amount


def _trade(flow: Flow, trade: Trade) -> None:
    if not trade.is_buy:
        amount = _take(flow, trade.trader, trade.amount)
        flow.sales[trade.trader] += amount
        flow.net_sold += amount
        flow.most_sold = max(flow.most_sold, flow.net_sold)
    elif trade.trader in flow.origins:
        _give(flow, trade.trader, trade.amount)
        flow.net_sold = max(0, flow.net_sold - trade.amount)


def _liquidity(flow: Flow, change: LiquidityChange) -> None:
    provider = change.provider
    if change.amount > 0:
        flow.pooled[provider] += _take(flow, provider, change.amount)
        return
    back = min(-change.amount, flow.pooled[provider])
    flow.pooled[provider] -= back
    if amount := -change.amount if provider in flow.origins else back:
        flow.carried[provider] += amount
