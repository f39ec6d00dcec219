"""What each way of reading an EVM wallet's past gives, before it is put together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.query import MinedLog
from tick.domain.activity import TransferKind, WalletTransfer
from tick.domain.unread import Unread


class Entry(NamedTuple):
    block: int
    position: int
    """Of the transaction in its block; zero where that is not told."""
    transaction: str
    time: int | None
    transfer: WalletTransfer


class Cut(NamedTuple):
    kind: TransferKind
    block: int
    """The newest that was not read in full."""
    unread: Unread


@dataclass(frozen=True)
class Entries:
    entries: Sequence[Entry] = ()
    cuts: Sequence[Cut] = ()
    senders: dict[str, str] = field(default_factory=dict)
    """By transaction, where the read showed it."""
    logs: Sequence[MinedLog] = ()
    """From the receipts that the read came across."""
    nonce: int | None = None
    """The wallet's, at the block of the cut, where state showed it and the wallet had no code."""

    @property
    def unread_to(self) -> int:
        return max((cut.block for cut in self.cuts), default=-1)

    @property
    def shortfall(self) -> tuple[int, int]:
        """Least for the read that reaches furthest back, and then for the one that found most."""
        return self.unread_to, -len(self.entries)


def leg_of(
    wallet: str, asset: str, sender: str, recipient: str, amount: int
) -> WalletTransfer | None:
    """None unless it goes between the wallet and someone else."""
    if (sender == wallet) == (recipient == wallet):
        return None
    party = recipient if sender == wallet else sender
    return WalletTransfer(
        asset, amount, recipient == wallet, None if party == ZERO_ADDRESS else party
    )


def entries_in(wallet: str, logs: Iterable[MinedLog]) -> list[Entry]:
    entries = []
    for log in logs:
        if len(log.topics) == 3 and log.topics[0] == erc20.TRANSFERRED.topic:
            sender, recipient = ("0x" + topic[12:].hex() for topic in log.topics[1:])
            if transfer := leg_of(
                wallet, log.address, sender, recipient, int.from_bytes(log.data[:32])
            ):
                entries.append(Entry(log.block, log.position, log.transaction, log.time, transfer))
    return entries
