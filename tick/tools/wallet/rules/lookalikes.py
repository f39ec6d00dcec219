"""Addresses made to pass for those that a wallet pays."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tick.domain.activity import Activity, WalletTransaction, WalletTransfer
from tick.tools.wallet.rules.drain import Worth
from tick.tools.wallet.rules.misuse_levels import CLOSE_ENDS, LOOSE_ENDS

Move = tuple[WalletTransaction, WalletTransfer]


@dataclass(frozen=True)
class Lookalike:
    address: str
    payee: str
    """The one that it resembles."""
    unasked: Sequence[Move]
    """Transfers that the wallet did not sign, up to its first payment to this address."""
    payments: Sequence[Move]

    @property
    def is_close(self) -> bool:
        """So alike that it needs no bait to be suspect."""
        return not set(_ends(self.address, CLOSE_ENDS)).isdisjoint(_ends(self.payee, CLOSE_ENDS))


@dataclass(frozen=True)
class PayeeBook:
    payees: int
    lookalikes: Sequence[Lookalike]


def payee_book(activity: Activity, worth: Worth) -> PayeeBook:
    """Only payees are originals: token contracts and routers often share a vanity prefix."""
    paid: defaultdict[str, list[Move]] = defaultdict(list)
    unasked: defaultdict[str, list[Move]] = defaultdict(list)
    for tx in activity.transactions:
        for leg in tx.legs:
            if not (party := leg.counterparty):
                continue
            # A sponsor sends a smart account's payments, and no poisoner can forge real money.
            is_sponsored = activity.runs_code and not leg.is_inflow and worth(leg)
            if tx.signer != activity.wallet and not is_sponsored:
                if party not in paid:
                    unasked[party].append((tx, leg))
            elif leg.amount and not leg.is_inflow and not leg.is_trade:
                paid[party].append((tx, leg))
    first_with: dict[tuple[str, str], str] = {}
    for payee in paid:
        for ends in _ends(payee, LOOSE_ENDS):
            first_with.setdefault(ends, payee)
    found: dict[str, Lookalike] = {}
    for party in {**paid, **unasked}:
        alike = (first_with.get(ends, party) for ends in _ends(party, LOOSE_ENDS))
        if payee := next((each for each in alike if each != party), ""):
            # Whichever was paid first, no real payee starts with a transfer forged in one's name.
            if party in paid and _is_forged(unasked[payee]) and not _is_forged(unasked[party]):
                party, payee = payee, party
            found[party] = Lookalike(party, payee, unasked[party], paid.get(party, ()))
    return PayeeBook(len(paid), list(found.values()))


def _is_forged(unasked: Sequence[Move]) -> bool:
    return any(not leg.is_inflow for _, leg in unasked)


def _ends(address: str, sizes: dict[str, Sequence[tuple[int, int]]]) -> Iterator[tuple[str, str]]:
    text = address.removeprefix("0x")
    for head, tail in sizes["base58" if text == address else "hex"]:
        yield text[:head], text[-tail:]
