"""A token's logs as events, with what only shows across transactions."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tick.chains.evm.history.moves import Move
from tick.chains.evm.history.pool_events import PoolEvent
from tick.chains.evm.history.token_events import Deal, Dealing, pool_deal
from tick.domain.history import LiquidityChange, Trade, Transfer


class Story:
    def __init__(self, token: str, vaults: frozenset[str], times: Mapping[int, int]) -> None:
        self.events: list[Deal] = []
        self.unlogged = 0
        """Tokens that pools say were swapped, and the token does not say were moved."""
        self._token, self.vaults, self._times = token, vaults, times
        self._parked: dict[str, list[tuple[int, Transfer]]] = defaultdict(list)
        """Sent to a pool by plain transfer. The pool's next event shows what for."""
        self._given = 0
        """What the token's contract holds that is no tax."""

    def read(self, moves: Iterable[Move], events: Iterable[PoolEvent]) -> None:
        transactions: dict[str, tuple[list[Move], list[PoolEvent]]] = {}
        logs: list[Move | PoolEvent] = [*moves, *events]
        for log in sorted(logs, key=lambda log: (log.block, log.order)):
            own, pooled = transactions.setdefault(log.transaction, ([], []))
            if isinstance(log, Move):
                own.append(log)
            else:
                pooled.append(log)
        for own, pooled in transactions.values():
            self._read_transaction(own, pooled)

    def _read_transaction(self, moves: Sequence[Move], events: Sequence[PoolEvent]) -> None:
        deals: list[Deal] = []
        paid: set[PoolEvent] = set()
        if moves:
            stamp = (moves[0].transaction, moves[0].block, self._times[moves[0].block])
            dealing = Dealing(stamp, self.vaults, moves, events)
            deals, paid = dealing.deals(), {*dealing.paid_in, *dealing.paid_out}
        for event in events:
            if not event.book.pool_id:
                self._settle_parked(event, is_paid=event in paid)
        for deal in deals:
            self._add(deal)

    def _settle_parked(self, event: PoolEvent, *, is_paid: bool) -> None:
        parked = self._parked.pop(event.book.vault, [])
        waiting = sum(transfer.amount for _, transfer in parked)
        if event.is_inflow and parked and (not is_paid or waiting < event.tokens):
            for place, sent in parked:
                stamp, owner = (sent.transaction, sent.block, sent.time), str(sent.sender)
                self.events[place] = pool_deal(stamp, event, owner, sent.amount, sent.amount)
        elif not is_paid:
            self.unlogged += event.tokens

    def _add(self, deal: Deal) -> None:
        match deal:
            case Trade(trader=self._token, is_buy=False):
                # Selling tax is no trade. Selling what it was handed is one: a known way to dump.
                if not (amount := min(deal.amount, self._given)):
                    return
                self._given -= amount
                quote_amount = (deal.quote_amount or 0) * amount // deal.amount
                deal = replace(deal, amount=amount, quote_amount=quote_amount)
            case LiquidityChange(provider=self._token) | Transfer(sender=self._token):
                self._given = max(0, self._given - deal.amount)
            case Transfer(recipient=self._token):
                self._given += deal.amount
        if isinstance(deal, Transfer) and deal.sender and deal.recipient in self.vaults:
            self._parked[deal.recipient].append((len(self.events), deal))
        self.events.append(deal)
