"""Which of the seller's money reached whom, within two hops."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from tick.domain.activity import PartyKind
from tick.domain.seller import StablecoinTransfer, Statement, Trail
from tick.tools.x402.rules.levels import PUBLIC_PAYEES

Moves = dict[str, list[StablecoinTransfer]]


def total(moves: Iterable[StablecoinTransfer]) -> Decimal:
    return sum((move.usd for move in moves), Decimal(0))


def by_recipient(moves: Iterable[StablecoinTransfer]) -> Moves:
    found: Moves = defaultdict(list)
    for move in moves:
        found[move.recipient].append(move)
    return dict(found)


def deals_with_the_public(kind: PartyKind | None, sent: Statement, payers: Container[str]) -> bool:
    strangers = {move.recipient for move in sent.moves if move.recipient not in payers}
    return (
        kind is PartyKind.BUSY
        or len(strangers) >= PUBLIC_PAYEES
        or (kind is PartyKind.CONTRACT and sent.is_sample)
    )


class Routes:
    def __init__(self, trail: Trail) -> None:
        self._trail = trail
        self.payments: Moves = {}
        """By payer."""
        for payment in trail.sales.payments:
            self.payments.setdefault(payment.sender, []).append(payment)
        sent = trail.outflows[trail.seller].moves
        self.direct = by_recipient(move for move in sent if move.recipient != trail.seller)
        """By payee."""

    @cached_property
    def go_betweens(self) -> list[str]:
        """The payees through which a link can run."""
        return [payee for payee in self.direct if not self._is_hub(payee)]

    @cached_property
    def indirect(self) -> Moves:
        """By payer. Nobody passes on more of the seller's money than it was given. The order of
        the hops is left open: funding payers and being repaid closes the same circle."""
        passed = []
        for payee in self.go_betweens:
            if onward := self._to_payers(payee):
                spare = total(self.direct[payee]) - total(self.payments.get(payee, ()))
                if (part := min(Decimal(1), spare / total(onward))) > 0:
                    passed += [replace(move, usd=move.usd * part) for move in onward]
        return by_recipient(passed)

    def _to_payers(self, payee: str) -> list[StablecoinTransfer]:
        outflow, others = self._trail.outflows.get(payee), (payee, self._trail.seller)
        moves = outflow.moves if outflow else ()
        return [m for m in moves if m.recipient in self.payments and m.recipient not in others]

    def _is_hub(self, payee: str) -> bool:
        """However busy, a wallet that lives on the seller's money is the seller's distributor."""
        if payee in self._trail.exchanges:
            return True
        outflow, kind = self._trail.outflows.get(payee), self._trail.kinds.get(payee)
        if not outflow or (outflow.unread and not outflow.is_sample):
            return False
        is_public = deals_with_the_public(kind, outflow, self.payments)
        if not is_public or not outflow.moves:
            return is_public
        given, spent = self.direct[payee], total(outflow.moves)
        start = min(move.place for move in outflow.moves) if outflow.is_sample else (0, 0)
        if 2 * total(move for move in given if move.place >= start) > spent:
            return False
        to_payers = total(self._to_payers(payee))
        return not (2 * to_payers > spent and 2 * total(given) > to_payers)
