"""What each way of reading an EVM wallet's past gives, before it is put together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tick.domain.activity import Leg, Part
from tick.domain.unread import Unread
from tick.sources.evm_calls import ZERO_ADDRESS


class Entry(NamedTuple):
    block: int
    position: int
    """Of the transaction in its block; zero where that is not told."""
    transaction: str
    time: int | None
    leg: Leg


class Cut(NamedTuple):
    part: Part
    block: int
    """The newest that was not read in full."""
    unread: Unread


@dataclass(frozen=True)
class Entries:
    entries: Sequence[Entry] = ()
    cuts: Sequence[Cut] = ()
    senders: dict[str, str] = field(default_factory=dict)
    """By transaction, where the read showed it."""

    @property
    def unread_to(self) -> int:
        return max((cut.block for cut in self.cuts), default=-1)


def leg_of(wallet: str, asset: str, sender: str, recipient: str, amount: int) -> Leg | None:
    """None unless it goes between the wallet and someone else."""
    if (sender == wallet) == (recipient == wallet):
        return None
    party = recipient if sender == wallet else sender
    return Leg(asset, amount, recipient == wallet, None if party == ZERO_ADDRESS else party)
