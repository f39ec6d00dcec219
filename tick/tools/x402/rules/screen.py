"""How much of a seller's volume is its own money, and how much more could be."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import accumulate

from tick.domain.seller import StablecoinTransfer, Statement, Trail
from tick.domain.unread import Unread
from tick.tools.x402.rules.backers import Backers
from tick.tools.x402.rules.levels import MOST_TEST_WALLETS
from tick.tools.x402.rules.routes import Routes, total

_NOTHING, _ANY = Decimal(0), Decimal("Infinity")
_NOT_FOLLOWED = Statement(
    (), Unread("the seller pays more wallets than one check follows", "Check it elsewhere too.")
)


@dataclass(frozen=True)
class Payer:
    address: str
    payments: int
    paid: Decimal
    funded: Decimal
    """Paid with money that the seller had provided."""
    funded_directly: Decimal
    returned: Decimal
    """Paid with its own money, which it then got back."""
    unsure: Decimal
    """More that it got from the seller before the window, and may have spent by then."""

    @property
    def linked(self) -> Decimal:
        return self.funded + self.returned

    @property
    def is_independent(self) -> bool:
        """A partial refund does not make a customer the seller's own."""
        return 2 * self.linked <= self.paid


class Screen:
    def __init__(self, trail: Trail) -> None:
        self.trail, self.routes = trail, Routes(trail)
        self.payers = sorted(map(self._payer, self.routes.payments), key=lambda p: -p.paid)
        self.volume = total(trail.sales.payments)
        self.funded = sum((payer.funded for payer in self.payers), _NOTHING)
        self.returned = sum((payer.returned for payer in self.payers), _NOTHING)
        self.linked = self.funded + self.returned
        self.independent = [payer for payer in self.payers if payer.is_independent]
        """Of the seller."""
        backers = Backers(trail.funders)
        wallets = [payer.address for payer in self.independent]
        self.customers = backers.grouped(wallets)
        """Those, with the wallets of one private funder together."""
        self.untraced = {each: why for each in wallets if (why := backers.why_untraced(each))}

    def is_most(self, usd: Decimal) -> bool:
        return 2 * usd > self.volume

    @cached_property
    def tested(self) -> Decimal:
        """From the seller itself and the few wallets that it funded most, directly."""
        return self._own_and_few({p.address: p.funded_directly for p in self.payers})

    @cached_property
    def from_few(self) -> Decimal:
        """The most that `tested` could be, whatever the funding."""
        return self._own_and_few({p.address: p.paid for p in self.payers})

    @cached_property
    def unread(self) -> Unread | None:
        """The first cause of `doubt`."""
        can_grow = self.linked < self.volume
        wallets = [self.trail.seller, *(self.routes.go_betweens if can_grow else ())]
        wallets += [payer.address for payer in self.payers if payer.unsure]
        causes = (self._outflow(wallet).unread for wallet in wallets)
        return self.trail.sales.unread or next(filter(None, causes), None)

    @cached_property
    def doubt(self) -> Decimal:
        """The most that all which was not read could add to `linked`."""
        trail, direct = self.trail, self.routes.direct
        own = trail.outflows[trail.seller]
        if own.unread:
            return _ANY
        if trail.sales.unread:
            # Anyone may be among the unread payers, so all that left the seller may have returned.
            to_itself = total(m for m in own.moves if m.recipient == m.sender and m.in_window)
            return max(_NOTHING, to_itself + sum(map(self._at_large, direct)) - self.linked)
        lost = (payee for payee in self.routes.go_betweens if self._outflow(payee).unread)
        unsure = sum(payer.unsure for payer in self.payers)
        return sum((total(direct[payee]) for payee in lost), _NOTHING) + unsure

    @cached_property
    def surely_independent(self) -> int:
        """How many traced customers stay so if all of `doubt` went where it links the most."""
        margin = {payer.address: payer.paid / 2 - payer.linked for payer in self.independent}
        traced = ([each for each in group if each not in self.untraced] for group in self.customers)
        margins = sorted(sum(margin[each] for each in group) for group in traced if group)
        return sum(needed >= self.doubt for needed in accumulate(margins))

    def _at_large(self, payee: str) -> Decimal:
        if payee in self.trail.exchanges:
            return _NOTHING
        outflow, given = self._outflow(payee), total(self.routes.direct[payee])
        onward = total(m for m in outflow.moves if m.recipient not in self.trail.exchanges)
        return given if outflow.unread else min(given, onward)

    def _own_and_few(self, amounts: dict[str, Decimal]) -> Decimal:
        own = amounts.pop(self.trail.seller, _NOTHING)
        return own + sum(sorted(amounts.values())[-MOST_TEST_WALLETS:])

    def _outflow(self, wallet: str) -> Statement:
        return self.trail.outflows.get(wallet, _NOT_FOLLOWED)

    def _payer(self, address: str) -> Payer:
        payments, seller = self.routes.payments[address], self.trail.seller
        count, paid = len(payments), total(payments)
        if address == seller:
            return Payer(address, count, paid, paid, paid, _NOTHING, _NOTHING)
        direct = self.routes.direct.get(address, [])
        got = direct + self.routes.indirect.get(address, [])
        if not got:
            return Payer(address, count, paid, *[_NOTHING] * 4)
        # Old money counts only past what it paid in that time, or a month of small refunds would
        # outweigh a day's payments.
        outflow = self._outflow(address)
        known = total(m for m in outflow.moves if m.recipient == seller and not m.in_window)
        spent = _ANY if outflow.unread else known
        funded, linked = _covered(payments, got, spent)
        unsure = _covered(payments, got, known)[1] - linked
        directly = _covered(payments, direct, spent)[0]
        return Payer(address, count, paid, funded, directly, linked - funded, unsure)


def _covered(
    payments: Sequence[StablecoinTransfer], got: Sequence[StablecoinTransfer], spent_before: Decimal
) -> tuple[Decimal, Decimal]:
    """How much of the payments the money covered beforehand, and how much in all."""
    credit = max(_NOTHING, total(move for move in got if not move.in_window) - spent_before)
    recent = [move for move in got if move.in_window]
    in_all, beforehand = min(total(payments), credit + total(recent)), _NOTHING
    changes = [(m.place, m.usd) for m in recent] + [(m.place, -m.usd) for m in payments]
    for _, change in sorted(changes, key=lambda pair: pair[0]):
        beforehand += max(_NOTHING, min(-change, credit))
        credit += change
    return min(beforehand, in_all), in_all
