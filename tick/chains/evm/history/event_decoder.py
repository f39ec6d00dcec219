"""Decodes a token's logs into transfers, trades and liquidity changes, whatever the router."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tick.chains.evm.history.moves import TransferLog
from tick.chains.evm.history.pool_events import PoolEvent
from tick.chains.evm.history.token_events import TokenEvent, _token_event, _TransactionDecoder
from tick.domain.history import LiquidityChange, Trade, Transfer


class EventDecoder:
    """Decodes a token's transactions in order, keeping the state that spans several of them."""

    def __init__(self, token: str, vaults: frozenset[str], times: Mapping[int, int]) -> None:
        self.events: list[TokenEvent] = []
        self.unlogged = 0
        """The amount that pools logged as swapped but the token did not log as transferred."""
        self._token, self.vaults, self._times = token, vaults, times
        self._pending: dict[str, list[tuple[int, Transfer]]] = defaultdict(list)
        """Plain transfers to each pool. The pool's next event shows what they were for."""
        self._deposited = 0
        """The part of the token contract's own balance that was sent to it, not taken as tax."""

    def read(self, moves: Iterable[TransferLog], pool_events: Iterable[PoolEvent]) -> None:
        transactions: dict[str, tuple[list[TransferLog], list[PoolEvent]]] = {}
        logs: list[TransferLog | PoolEvent] = [*moves, *pool_events]
        for log in sorted(logs, key=lambda log: (log.block, log.log_index)):
            transfer_logs, pool_logs = transactions.setdefault(log.transaction, ([], []))
            if isinstance(log, TransferLog):
                transfer_logs.append(log)
            else:
                pool_logs.append(log)
        for transfer_logs, pool_logs in transactions.values():
            self._read_transaction(transfer_logs, pool_logs)

    def _read_transaction(
        self, moves: Sequence[TransferLog], pool_events: Sequence[PoolEvent]
    ) -> None:
        decoded: list[TokenEvent] = []
        paid: set[PoolEvent] = set()
        if moves:
            stamp = (moves[0].transaction, moves[0].block, self._times[moves[0].block])
            decoder = _TransactionDecoder(stamp, self.vaults, moves, pool_events)
            decoded, paid = decoder.decode(), {*decoder.paid_in, *decoder.paid_out}
        for event in pool_events:
            if not event.log_source.pool_id:
                self._settle_pending(event, is_paid=event in paid)
        for token_event in decoded:
            self._add(token_event)

    def _settle_pending(self, event: PoolEvent, *, is_paid: bool) -> None:
        pending = self._pending.pop(event.log_source.vault, [])
        waiting = sum(transfer.amount for _, transfer in pending)
        if event.is_inflow and pending and (not is_paid or waiting < event.tokens):
            for index, sent in pending:
                stamp, owner = (sent.transaction, sent.block, sent.time), str(sent.sender)
                self.events[index] = _token_event(stamp, event, owner, sent.amount, sent.amount)
        elif not is_paid:
            self.unlogged += event.tokens

    def _add(self, token_event: TokenEvent) -> None:
        match token_event:
            case Trade(trader=self._token, is_buy=False):
                # Selling collected tax is no trade. Selling tokens that were sent to the contract
                # is one, and a known way to dump.
                if not (amount := min(token_event.amount, self._deposited)):
                    return
                self._deposited -= amount
                quote_amount = (token_event.quote_amount or 0) * amount // token_event.amount
                token_event = replace(token_event, amount=amount, quote_amount=quote_amount)
            case LiquidityChange(provider=self._token) | Transfer(sender=self._token):
                self._deposited = max(0, self._deposited - token_event.amount)
            case Transfer(recipient=self._token):
                self._deposited += token_event.amount
        if (
            isinstance(token_event, Transfer)
            and token_event.sender
            and token_event.recipient in self.vaults
        ):
            self._pending[token_event.recipient].append((len(self.events), token_event))
        self.events.append(token_event)
