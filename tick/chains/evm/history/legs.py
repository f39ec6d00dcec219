"""Pairs the tokens that entered or left a pool in one transaction with the pool's own events."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

from tick.chains.evm.history.pool_events import PoolEvent
from tick.chains.evm.history.routes import Route


class Legs:
    def __init__(self, events: Sequence[PoolEvent]) -> None:
        self._sides: dict[tuple[str, bool], list[PoolEvent]] = defaultdict(list)
        for event in events:
            self._sides[event.book.vault, event.is_inflow].append(event)
        self._unpaid = {
            side: [(event, event.tokens) for event in reversed(events) if event.is_swap]
            for side, events in self._sides.items()
        }

    def explain(self, route: Route, *, inflow: bool) -> Iterator[tuple[PoolEvent | None, Route]]:
        """The parts of a route's arrival, or of its departure, each with its event."""
        side = (route.recipient if inflow else route.origin, inflow)
        if not (events := self._sides.get(side)):
            yield None, route
        elif events[0].book.pool_id:
            yield from self._netted(route, events, self._unpaid[side])
        else:
            # A pool with a vault of its own logs an event after the tokens have moved.
            moved = route.arrived if inflow else route.left
            place = bisect_left(events, moved, key=attrgetter("order"))
            yield events[place] if place < len(events) else None, route

    @staticmethod
    def _netted(
        route: Route, events: Sequence[PoolEvent], unpaid: list[tuple[PoolEvent, int]]
    ) -> Iterator[tuple[PoolEvent, Route]]:
        """A shared vault settles in any order. Swaps are paid first, so that a speck of
        liquidity added beside a sale cannot disguise it."""
        rest = route.amount
        while rest and unpaid:
            swap, due = unpaid.pop()
            amount = min(rest, due)
            yield swap, route._replace(amount=amount)
            rest -= amount
            if due > amount:
                unpaid.append((swap, due - amount))
        if rest:
            change = next((event for event in events if not event.is_swap), events[-1])
            yield change, route._replace(amount=rest)
