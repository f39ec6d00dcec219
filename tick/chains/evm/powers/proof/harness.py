"""Sets up simulated holders of a token, and measures the outcome of their transfers."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from tick.chains.evm.powers.bytecode.intervals import exactly
from tick.chains.evm.powers.bytecode.storage_layout import locate
from tick.chains.evm.powers.bytecode.terms import WORD, Term, leaves
from tick.chains.evm.powers.token_model import TokenModel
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
_ACCRUED_TAX = Decimal("1.2")


class TransferRoute(Enum):
    BUY = auto()
    SALE = auto()
    """A transfer to the pool. A token cannot tell it from the transfer within a swap."""
    SEND = auto()


class TestTransfer(NamedTuple):
    route: TransferRoute
    share: Decimal | None = None
    """Percent of the supply, or None for a small amount."""
    repeats: bool = False
    """Whether it repeats the wallet's previous transfer, which reveals a cooldown."""


TransferResults = dict[TestTransfer, Decimal | None]
"""The tax that each test transfer paid, in percent, or None if the transfer failed."""


def holder_is_stuck(taxes: TransferResults) -> bool:
    """Return whether the holder could neither sell nor send a small amount."""
    return all(
        taxes.get(TestTransfer(route)) is None for route in (TransferRoute.SALE, TransferRoute.SEND)
    )


class Harness:
    """The test wallets of one token, and the calls that fund them and make their transfers."""

    def __init__(self, model: TokenModel, supply: int, pool: str | None) -> None:
        self.token = model.token.address
        self.supply = supply
        self.pool = pool
        self.holder, self.second_wallet = fresh_wallet(), fresh_wallet()
        self.small = max(1, supply // _SMALL_PARTS)
        self.held = 8 * self.small
        self._model = model
        self._whales = {(r, share): fresh_wallet() for r in TransferRoute for share in LARGE_SHARES}

    @cached_property
    def holder_slot(self) -> int | None:
        return next(iter(self._balance_storage(self.holder, self.held)), None)

    def setup(self, sized: bool, accrued_tax: bool, override: bool) -> tuple[list[Call], Override]:
        """Return the calls and the storage override that fund the test wallets.

        Balances are written to storage if `override` is set and their slots are known, and are
        otherwise sent from the pool. `accrued_tax` also gives the token's contract a balance, as
        collected tax would.
        """
        holdings = dict.fromkeys((self.holder, self.second_wallet), self.held)
        holdings |= {self.token: self._amount(_ACCRUED_TAX)} if accrued_tax else {}
        for (route, share), whale in self._whales.items() if sized else ():
            if route is not TransferRoute.BUY:
                holdings[whale] = self._amount(share) * 5 // 4
        overridden = holdings.items() if override else ()
        storage = dict(each for held in overridden for each in self._balance_storage(*held).items())
        gift = erc20.TRANSFER(self.holder, self.held)
        setup = [Call(self.token, gift, self.pool, gas=ACTION_GAS)] if self.pool else []
        return [] if storage else setup, Override(storage=storage)

    def transfers(self, sized: bool) -> list[TestTransfer]:
        routes = list(TransferRoute) if self.pool else [TransferRoute.SEND]
        small = [TestTransfer(route, repeats=again) for route in routes for again in (False, True)]
        shares = LARGE_SHARES if sized and self.holder_slot is not None else ()
        # Overridden shares add to all that exist, and could overflow the pool's balance.
        can_sell = self.pool and not self._model.counts_shares
        large = [TransferRoute.SEND, TransferRoute.SALE] if can_sell else [TransferRoute.SEND]
        return small + [TestTransfer(route, share) for route in large for share in shares]

    def calls_for(self, transfers: Sequence[TestTransfer]) -> list[Call]:
        return [call for transfer in transfers for call in self._calls(transfer)]

    def taxes(
        self, transfers: Sequence[TestTransfer], outcomes: Sequence[Outcome]
    ) -> TransferResults:
        """Read each transfer's tax from the five calls that `calls_for` made for it."""
        taxes: TransferResults = {}
        for index, transfer in enumerate(transfers):
            *before, sent, mine, theirs = outcomes[5 * index : 5 * index + 5]
            had, their_old, has, their_new = map(erc20.BALANCE_OF.result, (*before, mine, theirs))
            debit = (had or 0) - (has or 0)
            credit = debit if None in (their_old, their_new) else their_new - their_old
            # Check the debit too, since an older token may fail by returning false.
            taxes[transfer] = (
                tax_rate(debit - credit, debit) if sent.succeeded and debit > 0 else None
            )
        return taxes

    def balance(self, owner: str) -> Call:
        return Call(self.token, erc20.BALANCE_OF(owner), gas=_READ_GAS)

    def _calls(self, transfer: TestTransfer) -> Iterator[Call]:
        wallet = self._whales[transfer.route, transfer.share] if transfer.share else self.holder
        pool = self.pool or self.second_wallet
        sender, recipient = {
            TransferRoute.SALE: (wallet, pool),
            TransferRoute.SEND: (wallet, fresh_wallet()),
            TransferRoute.BUY: (pool, self._whales[TransferRoute.BUY, LARGE_SHARES[0]]),
        }[transfer.route]
        amount = self._amount(transfer.share) if transfer.share else self.small
        balances = [self.balance(sender), self.balance(recipient)]
        yield from balances
        yield Call(self.token, erc20.TRANSFER(recipient, amount), sender, gas=ACTION_GAS)
        yield from balances

    def _amount(self, share: Decimal) -> int:
        return self.supply * int(10 * share) // 1000

    def _balance_storage(self, holder: str, amount: int) -> dict[int, int]:
        """Return the storage that gives `holder` this balance.

        It solves `balanceOf` for the stored word, so it also works for a token that counts in
        shares.
        """
        token = self._model.token
        getter = token.function(erc20.BALANCE_OF)
        if getter is None or not isinstance(argument := getter.words[0], Term):
            return {}
        asked = {argument: int(holder, 16)}
        empty = {field: exactly(0) for field in token.read_fields if len(field.variable) > 1}
        reached = getter.reached(token.env_now(asked, empty).allows)
        for node, ending in getter.endings.items():
            value = ending.returned if node in reached and ending.returned else 0
            for entry in leaves(value, "load"):
                slot = token.env_now(asked).exact(entry.args[0])
                if slot is None or argument not in locate(entry.args[0]).keys:
                    continue
                for probe in (1 << 88, 1 << 160, 1 << 250):
                    shown = token.env_now({entry: probe}, empty).exact(value)
                    if shown and shown > 10**3:
                        return {slot: min(probe * amount // shown, WORD)}
        return {}
