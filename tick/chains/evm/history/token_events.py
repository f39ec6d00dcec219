"""One transaction's logs as transfers, trades and liquidity changes, whatever its router."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from tick.chains.evm.burn import is_burn
from tick.chains.evm.history.legs import Legs
from tick.chains.evm.history.moves import Move
from tick.chains.evm.history.pool_events import PoolEvent
from tick.chains.evm.history.routes import Route, routes_of
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.domain.history import LiquidityChange, Trade, Transfer

Deal = Transfer | Trade | LiquidityChange
Stamp = tuple[str, int, int]
"""A transaction, its block and its time."""

# A router's or a hook's cut goes to one or two wallets, and is a small part of the buy.
_MOST_CUTS = 2
_CUT_DIVISOR = 8


def pool_deal(stamp: Stamp, event: PoolEvent, owner: str, amount: int, pooled: int) -> Deal:
    """`amount` is what the owner gave or got, `pooled` the same as the pool saw it."""
    vault = event.book.vault
    if not event.is_swap:
        return LiquidityChange(*stamp, owner, vault, amount if event.is_inflow else -amount)
    quote_amount = event.quote_amount * min(pooled, event.tokens) // event.tokens
    return Trade(*stamp, owner, vault, not event.is_inflow, amount, event.book.quote, quote_amount)


class Dealing:
    def __init__(
        self,
        stamp: Stamp,
        vaults: Collection[str],
        moves: Sequence[Move],
        events: Sequence[PoolEvent],
    ) -> None:
        self._stamp, self._token = stamp, moves[0].token
        self._swapped = {event.book.vault: event for event in events if event.is_swap}
        self._deals: list[tuple[int, Deal]] = []
        self._plain: dict[str, list[Route]] = defaultdict(list)
        self.paid_in: dict[PoolEvent, list[Route]] = defaultdict(list)
        self.paid_out: dict[PoolEvent, list[Route]] = defaultdict(list)
        legs = Legs(events)
        for route in routes_of(moves, {*vaults, self._token, ZERO_ADDRESS}):
            for inflow, arrived in legs.explain(route, inflow=True):
                for outflow, part in legs.explain(arrived, inflow=False):
                    self._sort(part, outflow, inflow, is_issued=route.origin in vaults)

    def deals(self) -> list[Deal]:
        for event, routes in self.paid_out.items():
            self._add_outflow(event, routes)
        for event, routes in self.paid_in.items():
            self._add_inflow(event, routes)
        for routes in self._plain.values():
            self._add_transfers(routes)
        return [deal for _, deal in sorted(self._deals, key=lambda placed: placed[0])]

    def _sort(
        self, route: Route, outflow: PoolEvent | None, inflow: PoolEvent | None, *, is_issued: bool
    ) -> None:
        if inflow:
            owner = route.origin
            if outflow or owner == ZERO_ADDRESS or (is_issued and route.hands):
                # They had no owner when the transaction began: it is who got them first.
                owner = route.hands[0] if route.hands else inflow.caller
                self._sort(route._replace(recipient=owner), outflow, None, is_issued=is_issued)
            self.paid_in[inflow].append(route._replace(origin=owner, left=route.arrived))
        elif outflow:
            self.paid_out[outflow].append(route)
        elif not self._is_pool_fee(route):
            self._plain[route.origin].append(route)

    def _is_pool_fee(self, route: Route) -> bool:
        """Aerodrome moves each swap's fee out of the pool."""
        swap = self._swapped.get(route.origin)
        return swap is not None and route.amount * _CUT_DIVISOR < swap.tokens

    def _add_outflow(self, event: PoolEvent, routes: list[Route]) -> None:
        got: dict[str, int] = defaultdict(int)
        # Whatever the pool's payout lost on its way to the recipient that it names is tax.
        named = [route for route in routes if event.recipient == (*route.hands, route.recipient)[0]]
        for route in named or routes:
            got[route.recipient] += route.amount
        owners = {owner: amount for owner, amount in got.items() if not self._is_sink(owner)}
        if event.is_swap and len(owners) <= 1 + _MOST_CUTS:
            largest = max(owners.values(), default=0)
            owners = {owner: n for owner, n in owners.items() if n * _CUT_DIVISOR >= largest}
        elif not event.is_swap:
            owners = owners or got
        pooled, kept = sum(route.amount for route in routes), sum(owners.values())
        for owner, amount in owners.items():
            deal = pool_deal(self._stamp, event, owner, amount, pooled * amount // kept)
            self._deals.append((routes[0].left, deal))

    def _add_inflow(self, event: PoolEvent, routes: list[Route]) -> None:
        gave: dict[str, int] = defaultdict(int)
        for route in routes:
            gave[route.origin] += route.amount
        for owner, pooled in gave.items():
            amount = pooled + self._take_tax(owner, pooled)
            deal = pool_deal(self._stamp, event, owner, amount, pooled)
            self._deals.append((routes[-1].arrived, deal))

    def _take_tax(self, seller: str, pooled: int) -> int:
        """What else left a seller. More than the sale is no tax, unless the token itself got it:
        else a small sale would hide a large transfer."""
        routes = self._plain.pop(seller, [])
        onward = [route for route in routes if route.recipient != self._token]
        if sum(route.amount for route in onward) > pooled:
            self._plain[seller] = onward
        return sum(route.amount for route in routes) - sum(
            route.amount for route in self._plain.get(seller, ())
        )

    def _add_transfers(self, routes: list[Route]) -> None:
        sender = None if routes[0].origin == ZERO_ADDRESS else routes[0].origin
        onward = [route for route in routes if route.recipient != self._token]
        for route in (sender and onward) or routes:
            recipient = None if is_burn(route.recipient) else route.recipient
            if sender != recipient:
                transfer = Transfer(*self._stamp, self._token, sender, recipient, route.amount)
                self._deals.append((route.left, transfer))

    def _is_sink(self, address: str) -> bool:
        return address == self._token or is_burn(address)
