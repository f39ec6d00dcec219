"""Pairs the tokens that entered or left a pool in one transaction with the pool's own events."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

from tick.chains.evm.history.pool_events import PoolEvent
from tick.chains.evm.history.routes import TransferPath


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
            index = bisect_left(events, moved, key=attrgetter("order"))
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
