"""Decodes a token's logs into transfers, trades and liquidity changes, whatever the router."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from tick.chains.evm.history.pool_events import PoolEvent
from tick.chains.evm.history.transfer_logs import TransferLog, TransferPath, trace_paths
from tick.chains.evm.identify import is_burn
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.domain.history import LiquidityChange, Trade, Transfer

TokenEvent = Transfer | Trade | LiquidityChange
_Stamp = tuple[str, int, int]
"""A transaction's hash, block number and timestamp."""

# A router's or a hook's cut goes to one or two wallets, and is a small part of the buy.
_MOST_CUTS = 2
_CUT_DIVISOR = 8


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

    def read(self, transfers: Iterable[TransferLog], pool_events: Iterable[PoolEvent]) -> None:
        transactions: dict[str, tuple[list[TransferLog], list[PoolEvent]]] = {}
        logs: list[TransferLog | PoolEvent] = [*transfers, *pool_events]
        for log in sorted(logs, key=lambda log: (log.block, log.log_index)):
            transfer_logs, pool_logs = transactions.setdefault(log.transaction, ([], []))
            if isinstance(log, TransferLog):
                transfer_logs.append(log)
            else:
                pool_logs.append(log)
        for transfer_logs, pool_logs in transactions.values():
            self._read_transaction(transfer_logs, pool_logs)

    def _read_transaction(
        self, transfers: Sequence[TransferLog], pool_events: Sequence[PoolEvent]
    ) -> None:
        decoded: list[TokenEvent] = []
        paid: set[PoolEvent] = set()
        if transfers:
            stamp = (transfers[0].transaction, transfers[0].block, self._times[transfers[0].block])
            decoder = _TransactionDecoder(stamp, self.vaults, transfers, pool_events)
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


def _token_event(
    stamp: _Stamp, event: PoolEvent, owner: str, amount: int, pooled: int
) -> TokenEvent:
    """Build the trade or liquidity change for a pool event.

    `amount` is what the owner gave or got. `pooled` is what the pool got or gave, so the two differ
    by any tax.
    """
    vault = event.log_source.vault
    if not event.is_swap:
        return LiquidityChange(*stamp, owner, vault, amount if event.is_inflow else -amount)
    quote_amount = event.quote_amount * min(pooled, event.tokens) // event.tokens
    return Trade(
        *stamp, owner, vault, not event.is_inflow, amount, event.log_source.quote, quote_amount
    )


class _TransactionDecoder:
    """Decodes the logs of one transaction."""

    def __init__(
        self,
        stamp: _Stamp,
        vaults: Collection[str],
        transfers: Sequence[TransferLog],
        pool_events: Sequence[PoolEvent],
    ) -> None:
        self._stamp, self._token = stamp, transfers[0].token
        self._swapped = {event.log_source.vault: event for event in pool_events if event.is_swap}
        self._decoded: list[tuple[int, TokenEvent]] = []
        self._plain: dict[str, list[TransferPath]] = defaultdict(list)
        self.paid_in: dict[PoolEvent, list[TransferPath]] = defaultdict(list)
        self.paid_out: dict[PoolEvent, list[TransferPath]] = defaultdict(list)
        matcher = _PoolEventMatcher(pool_events)
        for path in trace_paths(transfers, {*vaults, self._token, ZERO_ADDRESS}):
            for inflow, inbound in matcher.match_path(path, inflow=True):
                for outflow, part in matcher.match_path(inbound, inflow=False):
                    self._classify(part, outflow, inflow, is_issued=path.origin in vaults)

    def decode(self) -> list[TokenEvent]:
        for event, paths in self.paid_out.items():
            self._add_outflow(event, paths)
        for event, paths in self.paid_in.items():
            self._add_inflow(event, paths)
        for paths in self._plain.values():
            self._add_transfers(paths)
        return [decoded for _, decoded in sorted(self._decoded, key=lambda pair: pair[0])]

    def _classify(
        self,
        path: TransferPath,
        outflow: PoolEvent | None,
        inflow: PoolEvent | None,
        *,
        is_issued: bool,
    ) -> None:
        if inflow:
            owner = path.origin
            if outflow or owner == ZERO_ADDRESS or (is_issued and path.intermediaries):
                # These tokens had no owner before the transaction, so credit their first recipient.
                owner = path.intermediaries[0] if path.intermediaries else inflow.caller
                self._classify(path._replace(recipient=owner), outflow, None, is_issued=is_issued)
            self.paid_in[inflow].append(path._replace(origin=owner, first_log=path.last_log))
        elif outflow:
            self.paid_out[outflow].append(path)
        elif not self._is_pool_fee(path):
            self._plain[path.origin].append(path)

    def _is_pool_fee(self, path: TransferPath) -> bool:
        """Return whether this is a swap's fee, which Aerodrome moves out of the pool."""
        swap = self._swapped.get(path.origin)
        return swap is not None and path.amount * _CUT_DIVISOR < swap.tokens

    def _add_outflow(self, event: PoolEvent, paths: list[TransferPath]) -> None:
        got: dict[str, int] = defaultdict(int)
        # Whatever the payout lost on its way to the recipient that the pool names is tax.
        named = [
            path for path in paths if event.recipient == (*path.intermediaries, path.recipient)[0]
        ]
        for path in named or paths:
            got[path.recipient] += path.amount
        owners = {owner: amount for owner, amount in got.items() if not self._is_sink(owner)}
        if event.is_swap and len(owners) <= 1 + _MOST_CUTS:
            largest = max(owners.values(), default=0)
            owners = {owner: n for owner, n in owners.items() if n * _CUT_DIVISOR >= largest}
        elif not event.is_swap:
            owners = owners or got
        pooled, kept = sum(path.amount for path in paths), sum(owners.values())
        for owner, amount in owners.items():
            decoded = _token_event(self._stamp, event, owner, amount, pooled * amount // kept)
            self._decoded.append((paths[0].first_log, decoded))

    def _add_inflow(self, event: PoolEvent, paths: list[TransferPath]) -> None:
        gave: dict[str, int] = defaultdict(int)
        for path in paths:
            gave[path.origin] += path.amount
        for owner, pooled in gave.items():
            amount = pooled + self._take_tax(owner, pooled)
            decoded = _token_event(self._stamp, event, owner, amount, pooled)
            self._decoded.append((paths[-1].last_log, decoded))

    def _take_tax(self, seller: str, pooled: int) -> int:
        """Remove the seller's other transfers and return their sum as the sale's tax.

        Transfers larger than the sale are no tax unless the token's contract got them. Otherwise a
        small sale could hide a large transfer.
        """
        paths = self._plain.pop(seller, [])
        onward = [path for path in paths if path.recipient != self._token]
        if sum(path.amount for path in onward) > pooled:
            self._plain[seller] = onward
        return sum(path.amount for path in paths) - sum(
            path.amount for path in self._plain.get(seller, ())
        )

    def _add_transfers(self, paths: list[TransferPath]) -> None:
        sender = None if paths[0].origin == ZERO_ADDRESS else paths[0].origin
        onward = [path for path in paths if path.recipient != self._token]
        for path in (sender and onward) or paths:
            recipient = None if is_burn(path.recipient) else path.recipient
            if sender != recipient:
                transfer = Transfer(*self._stamp, self._token, sender, recipient, path.amount)
                self._decoded.append((path.first_log, transfer))

    def _is_sink(self, address: str) -> bool:
        return address == self._token or is_burn(address)


class _PoolEventMatcher:
    """Matches the tokens that entered or left pools in one transaction to the pools' events."""

    def __init__(self, events: Sequence[PoolEvent]) -> None:
        self._sides: dict[tuple[str, bool], list[PoolEvent]] = defaultdict(list)
        for event in events:
            self._sides[event.log_source.vault, event.is_inflow].append(event)
        self._unpaid = {
            side: [(event, event.tokens) for event in reversed(events) if event.is_swap]
            for side, events in self._sides.items()
        }

    def match_path(
        self, path: TransferPath, *, inflow: bool
    ) -> Iterator[tuple[PoolEvent | None, TransferPath]]:
        """Split a path's arrival (`inflow`) or departure into parts, each with its pool event."""
        side = (path.recipient if inflow else path.origin, inflow)
        if not (events := self._sides.get(side)):
            yield None, path
        elif events[0].log_source.pool_id:
            yield from self._netted(path, events, self._unpaid[side])
        else:
            # A pool with a vault of its own logs an event after the tokens have moved.
            moved = path.last_log if inflow else path.first_log
            index = bisect_left(events, moved, key=attrgetter("log_index"))
            yield events[index] if index < len(events) else None, path

    @staticmethod
    def _netted(
        path: TransferPath, events: Sequence[PoolEvent], unpaid: list[tuple[PoolEvent, int]]
    ) -> Iterator[tuple[PoolEvent, TransferPath]]:
        """Match by amount, since a shared vault settles in any order. Swaps are matched first, so
        that a little liquidity added beside a sale cannot disguise the sale."""
        rest = path.amount
        while rest and unpaid:
            swap, due = unpaid.pop()
            amount = min(rest, due)
            yield swap, path._replace(amount=amount)
            rest -= amount
            if due > amount:
                unpaid.append((swap, due - amount))
        if rest:
            change = next((event for event in events if not event.is_swap), events[-1])
            yield change, path._replace(amount=rest)
