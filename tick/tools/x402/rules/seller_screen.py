"""Which of the seller's money reached whom, within two hops."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate

from tick.domain.activity import PartyKind
from tick.domain.unread import Unread
from tick.domain.x402 import SellerPayments, StablecoinTransfer, WalletTransfers, total_usd
from tick.tools.shared.rules.funding_graph import (
    FundingGraph,
    LinkReason,
    WalletGroups,
    WalletLink,
    is_hub_payee,
)

Moves = dict[str, list[StablecoinTransfer]]
MOST_TEST_WALLETS = 3
"""A developer tests a service from a few wallets, and funds them without disguise."""
_NOT_TRACED = Unread("the seller has more payers than one check traces", "Check it elsewhere too.")
_NOTHING, _ANY = Decimal(0), Decimal("Infinity")
_NOT_FOLLOWED = WalletTransfers(
    (), Unread("the seller pays more wallets than one check follows", "Check it elsewhere too.")
)


def by_recipient(moves: Iterable[StablecoinTransfer]) -> Moves:
    found: Moves = defaultdict(list)
    for move in moves:
        found[move.recipient].append(move)
    return dict(found)


@dataclass(frozen=True)
class SellerFlows:
    """The seller's money for two hops forward, and its payers' for two hops back."""

    seller: str
    sales: SellerPayments
    outflows: Mapping[str, WalletTransfers]
    """Of the seller, and of those that were read among its payees and payers."""
    kinds: Mapping[str, PartyKind] = field(default_factory=dict)
    exchanges: Collection[str] = ()
    """The listed ones among all who were sent money."""
    funders: Mapping[str, str | Unread | None] = field(default_factory=dict)
    """Of the largest payers, and of their funders."""


class _SellerPayouts:
    def __init__(self, trail: SellerFlows) -> None:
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
                spare = total_usd(self.direct[payee]) - total_usd(self.payments.get(payee, ()))
                if (part := min(Decimal(1), spare / total_usd(onward))) > 0:
                    passed += [replace(move, usd=move.usd * part) for move in onward]
        return by_recipient(passed)

    def _to_payers(self, payee: str) -> list[StablecoinTransfer]:
        outflow, others = self._trail.outflows.get(payee), (payee, self._trail.seller)
        moves = outflow.moves if outflow else ()
        return [m for m in moves if m.recipient in self.payments and m.recipient not in others]

    def _is_hub(self, payee: str) -> bool:
        if payee in self._trail.exchanges:
            return True
        outflow, kind = self._trail.outflows.get(payee), self._trail.kinds.get(payee)
        return outflow is not None and is_hub_payee(
            kind, outflow, self.payments, self.direct[payee], self._to_payers(payee)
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


class SellerScreen:
    def __init__(self, trail: SellerFlows) -> None:
        self.trail, self.routes = trail, _SellerPayouts(trail)
        self.payers = sorted(map(self._payer, self.routes.payments), key=lambda p: -p.paid)
        self.volume = total_usd(trail.sales.payments)
        self.funded = sum((payer.funded for payer in self.payers), _NOTHING)
        self.returned = sum((payer.returned for payer in self.payers), _NOTHING)
        self.linked = self.funded + self.returned
        self.independent = [payer for payer in self.payers if payer.is_independent]
        """Of the seller."""
        graph = FundingGraph(trail.funders, _NOT_TRACED)
        wallets = [payer.address for payer in self.independent]
        self.customers = _group_by_funder(wallets, trail.funders)
        """Those, with the wallets of one private funder together."""
        self.untraced = {each: why for each in wallets if (why := graph.why_untraced(each))}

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
            to_itself = total_usd(m for m in own.moves if m.recipient == m.sender and m.in_window)
            return max(_NOTHING, to_itself + sum(map(self._at_large, direct)) - self.linked)
        lost = (payee for payee in self.routes.go_betweens if self._outflow(payee).unread)
        unsure = sum(payer.unsure for payer in self.payers)
        return sum((total_usd(direct[payee]) for payee in lost), _NOTHING) + unsure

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
        outflow, given = self._outflow(payee), total_usd(self.routes.direct[payee])
        onward = total_usd(m for m in outflow.moves if m.recipient not in self.trail.exchanges)
        return given if outflow.unread else min(given, onward)

    def _own_and_few(self, amounts: dict[str, Decimal]) -> Decimal:
        own = amounts.pop(self.trail.seller, _NOTHING)
        return own + sum(sorted(amounts.values())[-MOST_TEST_WALLETS:])

    def _outflow(self, wallet: str) -> WalletTransfers:
        return self.trail.outflows.get(wallet, _NOT_FOLLOWED)

    def _payer(self, address: str) -> Payer:
        payments, seller = self.routes.payments[address], self.trail.seller
        count, paid = len(payments), total_usd(payments)
        if address == seller:
            return Payer(address, count, paid, paid, paid, _NOTHING, _NOTHING)
        direct = self.routes.direct.get(address, [])
        got = direct + self.routes.indirect.get(address, [])
        if not got:
            return Payer(address, count, paid, *[_NOTHING] * 4)
        # Old money counts only past what it paid in that time, or a month of small refunds would
        # outweigh a day's payments.
        outflow = self._outflow(address)
        known = total_usd(m for m in outflow.moves if m.recipient == seller and not m.in_window)
        spent = _ANY if outflow.unread else known
        funded, linked = _covered(payments, got, spent)
        unsure = _covered(payments, got, known)[1] - linked
        directly = _covered(payments, direct, spent)[0]
        return Payer(address, count, paid, funded, directly, linked - funded, unsure)


def main_funding(
    received: WalletTransfers, spent: Decimal, seller: str
) -> StablecoinTransfer | Unread | None:
    """The largest transfer to a wallet. None where it mostly spent older money, or the seller's."""
    if received.unread and not received.is_sample:
        return received.unread
    moves = [move for move in received.moves if move.sender not in (seller, move.recipient)]
    if 2 * total_usd(moves) > spent:
        return max(moves, key=lambda move: move.usd)
    return received.unread


def _group_by_funder(
    payers: Iterable[str], funders: Mapping[str, str | Unread | None]
) -> list[list[str]]:
    groups = WalletGroups()
    groups.add(
        WalletLink(funder, wallet, LinkReason.STABLECOIN_FUNDING)
        for wallet, funder in funders.items()
        if isinstance(funder, str)
    )
    members = defaultdict(list)
    for payer in payers:
        members[groups.of(payer)].append(payer)
    return list(members.values())


def _covered(
    payments: Sequence[StablecoinTransfer], got: Sequence[StablecoinTransfer], spent_before: Decimal
) -> tuple[Decimal, Decimal]:
    """How much of the payments the money covered beforehand, and how much in all."""
    credit = max(_NOTHING, total_usd(move for move in got if not move.in_window) - spent_before)
    recent = [move for move in got if move.in_window]
    in_all, beforehand = min(total_usd(payments), credit + total_usd(recent)), _NOTHING
    changes = [(m.place, m.usd) for m in recent] + [(m.place, -m.usd) for m in payments]
    for _, change in sorted(changes, key=lambda pair: pair[0]):
        beforehand += max(_NOTHING, min(-change, credit))
        credit += change
    return min(beforehand, in_all), in_all
