"""Where one transaction's tokens started and ended, whatever routers passed them on."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

from tick.chains.evm.history.moves import TransferLog

# More than any router needs. It keeps the work linear in a transaction built to be slow.
_MOST_INTERMEDIARIES = 4


class TransferPath(NamedTuple):
    """Tokens that went from `origin` to `recipient` in one transaction, over one or more hops."""

    origin: str
    recipient: str
    amount: int
    first_log: int
    last_log: int
    """`first_log` and `last_log` are the log indexes of the first and the last hop."""
    intermediaries: tuple[str, ...] = ()


def trace_paths(moves: Iterable[TransferLog], ends: Container[str]) -> list[TransferPath]:
    """Join one transaction's transfers into paths. A path always stops at one of `ends`."""
    ended: list[TransferPath] = []
    held: dict[str, list[TransferPath]] = defaultdict(list)
    for move in moves:
        sender, recipient, rest = move.sender, move.recipient, move.amount
        if sender == recipient:
            continue
        parts, lots = [], held.get(sender, [])
        while rest and lots:
            lot = lots.pop()
            amount = min(rest, lot.amount)
            intermediaries = (*lot.intermediaries, sender)
            parts.append(
                TransferPath(
                    lot.origin, recipient, amount, lot.first_log, move.log_index, intermediaries
                )
            )
            rest -= amount
            if lot.amount > amount:
                lots.append(lot._replace(amount=lot.amount - amount))
        if rest:
            parts.append(TransferPath(sender, recipient, rest, move.log_index, move.log_index))
        for part in parts:
            stays = recipient in ends or len(part.intermediaries) == _MOST_INTERMEDIARIES
            (ended if stays else held[recipient]).append(part)
    ended += (lot for lots in held.values() for lot in lots)
    return sorted(ended, key=lambda path: path.last_log)
