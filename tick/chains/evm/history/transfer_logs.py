"""Queries and decodes ERC-20 Transfer logs, and follows tokens through intermediaries."""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable
from typing import NamedTuple

from tick.chains.evm.rpc import erc20
from tick.chains.evm.rpc.calls import ZERO_ADDRESS
from tick.chains.evm.rpc.logs.query import LogQuery, MinedLog

# More than any router needs. It keeps the work linear in a transaction built to be slow.
_MOST_INTERMEDIARIES = 4


class TransferLog(NamedTuple):
    """A compact Transfer log. It is decoded by hand, as the ABI decoder is too slow for a scan."""

    block: int
    log_index: int
    time: int | None
    transaction: str
    position: int
    """The transaction's index in its block."""
    token: str
    sender: str
    recipient: str
    amount: int


def transfer_query(
    tokens: str | Collection[str], senders: Collection[str] = (), recipients: Collection[str] = ()
) -> LogQuery:
    parties = [[as_topic(address) for address in sorted(side)] for side in (senders, recipients)]
    while parties and not parties[-1]:
        parties.pop()
    return LogQuery(tokens, [erc20.TRANSFERRED.topic, *parties])


def as_topic(address: str) -> bytes:
    return bytes.fromhex(address[2:]).rjust(32, b"\0")


def decode_transfers(logs: Iterable[MinedLog]) -> list[TransferLog]:
    """Decode Transfer logs, leaving out zero amounts, which anyone can log in anyone's name."""
    return [
        TransferLog(
            log.block,
            log.index,
            log.time,
            log.transaction,
            log.position,
            sys.intern(log.address),
            sys.intern("0x" + log.topics[1][12:].hex()),
            sys.intern("0x" + log.topics[2][12:].hex()),
            amount,
        )
        for log in logs
        if len(log.topics) == 3
        and log.topics[0] == erc20.TRANSFERRED.topic
        and (amount := int.from_bytes(log.data[:32]))
    ]


def net_amounts(transfers: Iterable[TransferLog]) -> Counter[str]:
    """Return each party's net gain. The zero address's loss is what was minted and not burned."""
    net = Counter[str]()
    for transfer in transfers:
        net[transfer.sender] -= transfer.amount
        net[transfer.recipient] += transfer.amount
    return net


def minted(transfers: Iterable[TransferLog]) -> int:
    return sum(transfer.amount for transfer in transfers if transfer.sender == ZERO_ADDRESS)


class TransferPath(NamedTuple):
    """Tokens that went from `origin` to `recipient` in one transaction, over one or more hops."""

    origin: str
    recipient: str
    amount: int
    first_log: int
    last_log: int
    """`first_log` and `last_log` are the log indexes of the first and the last hop."""
    intermediaries: tuple[str, ...] = ()


def trace_paths(transfers: Iterable[TransferLog], ends: Container[str]) -> list[TransferPath]:
    """Join one transaction's transfers into paths. A path always stops at one of `ends`."""
    ended: list[TransferPath] = []
    held: dict[str, list[TransferPath]] = defaultdict(list)
    for transfer in transfers:
        sender, recipient, rest = transfer.sender, transfer.recipient, transfer.amount
        if sender == recipient:
            continue
        parts, lots = [], held.get(sender, [])
        while rest and lots:
            lot = lots.pop()
            amount = min(rest, lot.amount)
            intermediaries = (*lot.intermediaries, sender)
            parts.append(
                TransferPath(
                    lot.origin, recipient, amount, lot.first_log, transfer.log_index, intermediaries
                )
            )
            rest -= amount
            if lot.amount > amount:
                lots.append(lot._replace(amount=lot.amount - amount))
        if rest:
            parts.append(
                TransferPath(sender, recipient, rest, transfer.log_index, transfer.log_index)
            )
        for part in parts:
            stays = recipient in ends or len(part.intermediaries) == _MOST_INTERMEDIARIES
            (ended if stays else held[recipient]).append(part)
    ended += (lot for lots in held.values() for lot in lots)
    return sorted(ended, key=lambda path: path.last_log)
