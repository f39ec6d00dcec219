"""Finds addresses that imitate one that the wallet has paid, and how each got into its history."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from tick.domain.activity import Activity, WalletTransaction, WalletTransfer
from tick.tools.wallet.rules.activity import Worth

# Leading and trailing characters in common. Wallets show both ends, and forgers match as many as
# they can afford. Base58 carries half as much again in each character.
LOOSE_ENDS: dict[str, Sequence[tuple[int, int]]] = {
    "hex": ((3, 4), (4, 3), (2, 5)),
    "base58": ((4, 1), (3, 2), (2, 3), (1, 4)),
}
# With no bait to go on, a match must be rare among a thousand honest payees.
CLOSE_ENDS: dict[str, Sequence[tuple[int, int]]] = {
    "hex": ((3, 4),),
    "base58": ((4, 2), (3, 3), (2, 4)),
}
# Poisoners pay up to a few dollars, to get past wallets that hide dust.
BAIT_USD = Decimal(10)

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


@dataclass(frozen=True)
class Poisoning:
    activity: Activity
    payees: int
    baited: Sequence[Lookalike]
    """They came into the history by an empty, tiny or worthless transfer."""
    unbaited: Sequence[Lookalike]
    """Paid, and very much alike, with no bait to be seen."""
    paid_usd: Mapping[str, Decimal]
    """By look-alike."""


def poisoning_of(activity: Activity, worth: Worth) -> Poisoning:
    book = payee_book(activity, worth)
    baited, unbaited = [], []
    for each in book.lookalikes:
        if any(worth(leg) <= BAIT_USD for _, leg in each.unasked):
            baited.append(each)
        elif each.payments and each.is_close:
            unbaited.append(each)
    paid = {
        each.address: sum((worth(leg) for _, leg in each.payments), Decimal(0))
        for each in book.lookalikes
    }
    return Poisoning(activity, book.payees, baited, unbaited, paid)
