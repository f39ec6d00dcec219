"""Simulated holders of a token, and what becomes of their transfers."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.places import place
from tick.chains.evm.powers.bytecode.terms import WORD, Term, leaves
from tick.chains.evm.powers.ledger import Ledger
from tick.chains.evm.powers.ranges import exactly
from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import Call, Outcome, Override
from tick.chains.evm.simulation.fresh_wallets import fresh_wallet
from tick.chains.evm.simulation.tax_rate import tax_rate

ACTION_GAS = 2_000_000
_READ_GAS = 300_000
_SMALL_PARTS = 10**5
# Percent of the supply, each just above a usual limit.
LARGE_SHARES = tuple(map(Decimal, ("0.3", "1.5", "3.5", "12", "40")))
# Percent of the supply, above the usual threshold at which a token sells its tax.
_TAKINGS = Decimal("1.2")


class Route(Enum):
    BUY = auto()
    SALE = auto()
    """To the pool. A token cannot tell it from the transfer within a swap."""
    SEND = auto()


class Errand(NamedTuple):
    route: Route
    share: Decimal | None = None
    """None for a small amount."""
    repeats: bool = False
    """The same wallet has just done the same."""


Taxes = dict[Errand, Decimal | None]
"""What each errand paid, in percent. None where it failed."""


def holder_is_stuck(taxes: Taxes) -> bool:
    """Return whether the holder could neither sell nor send a small amount."""
    return all(taxes.get(Errand(route)) is None for route in (Route.SALE, Route.SEND))


class Stage:
    def __init__(self, ledger: Ledger, supply: int, pool: str | None) -> None:
        self.token = ledger.token.address
        self.supply = supply
        self.pool = pool
        self.holder, self.accomplice = fresh_wallet(), fresh_wallet()
        self.small = max(1, supply // _SMALL_PARTS)
        self.held = 8 * self.small
        self._ledger = ledger
        self._whales = {(r, share): fresh_wallet() for r in Route for share in LARGE_SHARES}

    @cached_property
    def holder_slot(self) -> int | None:
        return next(iter(self._planted(self.holder, self.held)), None)

    def setting(self, sized: bool, takings: bool, plant: bool) -> tuple[list[Call], Override]:
        """Balances are planted in storage if `plant` and the token's books allow, and else come
        from the pool. `takings` gives the token some of its own, as a tax would."""
        holdings = dict.fromkeys((self.holder, self.accomplice), self.held)
        holdings |= {self.token: self._amount(_TAKINGS)} if takings else {}
        for (route, share), whale in self._whales.items() if sized else ():
            if route is not Route.BUY:
                holdings[whale] = self._amount(share) * 5 // 4
        planted = holdings.items() if plant else ()
        storage = dict(each for held in planted for each in self._planted(*held).items())
        gift = erc20.TRANSFER(self.holder, self.held)
        setup = [Call(self.token, gift, self.pool, gas=ACTION_GAS)] if self.pool else []
        return [] if storage else setup, Override(storage=storage)

    def errands(self, sized: bool) -> list[Errand]:
        routes = list(Route) if self.pool else [Route.SEND]
        small = [Errand(route, repeats=again) for route in routes for again in (False, True)]
        shares = LARGE_SHARES if sized and self.holder_slot is not None else ()
        # Planted shares are on top of all that exist, and could overflow the pool's.
        can_sell = self.pool and not self._ledger.counts_shares
        large = [Route.SEND, Route.SALE] if can_sell else [Route.SEND]
        return small + [Errand(route, share) for route in large for share in shares]

    def running(self, errands: Sequence[Errand]) -> list[Call]:
        return [call for errand in errands for call in self._calls(errand)]

    def taxes(self, errands: Sequence[Errand], outcomes: Sequence[Outcome]) -> Taxes:
        taxes: Taxes = {}
        for index, errand in enumerate(errands):
            *before, sent, mine, theirs = outcomes[5 * index : 5 * index + 5]
            had, their_old, has, their_new = map(erc20.BALANCE_OF.result, (*before, mine, theirs))
            debit = (had or 0) - (has or 0)
            credit = debit if None in (their_old, their_new) else their_new - their_old
            # An older token may refuse by returning false.
            taxes[errand] = (
                tax_rate(debit - credit, debit) if sent.succeeded and debit > 0 else None
            )
        return taxes

    def balance(self, owner: str) -> Call:
        return Call(self.token, erc20.BALANCE_OF(owner), gas=_READ_GAS)

    def _calls(self, errand: Errand) -> Iterator[Call]:
        wallet = self._whales[errand.route, errand.share] if errand.share else self.holder
        pool = self.pool or self.accomplice
        sender, recipient = {
            Route.SALE: (wallet, pool),
            Route.SEND: (wallet, fresh_wallet()),
            Route.BUY: (pool, self._whales[Route.BUY, LARGE_SHARES[0]]),
        }[errand.route]
        amount = self._amount(errand.share) if errand.share else self.small
        balances = [self.balance(sender), self.balance(recipient)]
        yield from balances
        yield Call(self.token, erc20.TRANSFER(recipient, amount), sender, gas=ACTION_GAS)
        yield from balances

    def _amount(self, share: Decimal) -> int:
        return self.supply * int(10 * share) // 1000

    def _planted(self, holder: str, amount: int) -> dict[int, int]:
        """Solves `balanceOf` for the stored word, so a token that counts in shares works too."""
        token = self._ledger.token
        getter = token.function(erc20.BALANCE_OF)
        if getter is None or not isinstance(argument := getter.words[0], Term):
            return {}
        asked = {argument: int(holder, 16)}
        empty = {part: exactly(0) for part in token.read_fields if len(part.variable) > 1}
        reached = getter.reached(token.world(asked, empty).allows)
        for node, ending in getter.endings.items():
            value = ending.returned if node in reached and ending.returned else 0
            for entry in leaves(value, "load"):
                slot = token.world(asked).exact(entry.args[0])
                if slot is None or argument not in place(entry.args[0]).keys:
                    continue
                for probe in (1 << 88, 1 << 160, 1 << 250):
                    shown = token.world({entry: probe}, empty).exact(value)
                    if shown and shown > 10**3:
                        return {slot: min(probe * amount // shown, WORD)}
        return {}
